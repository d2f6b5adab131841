//! Executes cases: in this process for a Rust [`Implementation`], or in subprocesses for an [`Adapter`].
//!
//! An executor returns each case's [`Outcome`]. It does not know the expected replies.

mod adapter;
mod budget;
mod connection;
mod crash_report;
mod in_process;
mod pipeline;
mod process;

pub use adapter::{Adapter, AdapterOptions};
pub use budget::ErrorBudget;
pub(super) use budget::{ErrorCounts, ErrorLimits};
pub use in_process::Implementation;
pub(super) use in_process::execute_in_process;

use super::capabilities::Capabilities;
use super::error::RunError;
use super::input::TestInput;
use super::outcome::{ExecutionError, Outcome};

/// How a call of [`Executor::execute`] uses an adapter's processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecutionMode {
    /// The run's own cases, distributed over the `--jobs` processes. `--trace` shows them.
    Parallel,
    /// The run's own cases in one process, so that order-dependent replies are reproducible.
    Sequential,
    /// Additional requests from triage, in one process and without tracing.
    Probe,
    /// As `Probe`, but sanitizers symbolize their stack traces, which makes a crash much slower.
    Symbolize,
}

/// Something that can be tested: any [`Implementation`], or an [`Adapter`].
///
/// Other crates use it as a bound, and do not implement it.
pub trait Executor {
    /// What the implementation supports.
    fn declaration(&self) -> Capabilities;

    /// Executes `inputs`, and passes each outcome to `on_outcome` in the same order. The inputs of a
    /// group that has exhausted `budget` are not sent.
    ///
    /// Returns a crash that occurred but could not be attributed to any input, if there was one.
    #[doc(hidden)]
    fn execute(
        &mut self,
        mode: ExecutionMode,
        budget: &mut ErrorBudget,
        inputs: &mut dyn Iterator<Item = TestInput>,
        on_outcome: &mut dyn FnMut(&TestInput, Outcome),
    ) -> Result<Option<ExecutionError>, RunError>;

    /// Whether requests go through the line protocol, which limits their length.
    #[doc(hidden)]
    fn is_subprocess(&self) -> bool;

    /// Discards the state that earlier requests left behind. It has no effect on a live process.
    #[doc(hidden)]
    fn restart(&mut self);

    /// Lets the implementation exit normally, and returns an error if its exit status is not 0.
    /// The next call of `execute` starts it again.
    #[doc(hidden)]
    fn shutdown(&mut self) -> Option<ExecutionError>;
}
