//! Executes a Rust [`Implementation`] in this process, and converts its panics into crashes.

use super::crash_report::parse_file_and_line;
use super::{ErrorBudget, ExecutionMode, Executor};
use crate::harness::capabilities::Capabilities;
use crate::harness::error::RunError;
use crate::harness::input::TestInput;
use crate::harness::outcome::{CrashSite, ExecutionError, ExecutionErrorKind, Outcome};
use crate::suite::{Answer, Request, Setting};
use crate::text::escape_control;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// An implementation in Rust. A panic counts as a crash. The [module](crate::harness) has an example.
pub trait Implementation {
    /// What it supports.
    fn capabilities(&self) -> Capabilities;

    /// Its reply to `request` in the process `setting`.
    fn answer(&mut self, setting: &Setting, request: &Request) -> Answer;

    /// Discards all state from earlier requests, as restarting an adapter does. An implementation with
    /// a cache needs this, or its order-dependent failures cannot be reproduced or recorded.
    fn reset(&mut self) {}
}

thread_local! {
    /// Whether this thread is inside [`Implementation::answer`].
    static IS_EXECUTING: Cell<bool> = const { Cell::new(false) };
    /// Where that call panicked.
    static PANIC_LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Wraps the process's panic hook. A panic inside [`Implementation::answer`] only stores its location:
/// the default hook would print it, and libFuzzer's would abort. Other panics reach the previous hook.
fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IS_EXECUTING.get() {
            true => PANIC_LOCATION.set(info.location().map(ToString::to_string)),
            false => previous_hook(info),
        }));
    });
}

/// Executes one input.
#[inline]
pub(in crate::harness) fn execute_in_process(
    implementation: &mut impl Implementation,
    input: &TestInput,
) -> Outcome {
    install_panic_hook();
    IS_EXECUTING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(|| {
        implementation.answer(&input.setting, &input.request)
    }));
    IS_EXECUTING.set(false);
    result.map_or_else(|payload| convert_panic(&*payload), Outcome::Answer)
}

fn convert_panic(payload: &(dyn std::any::Any + Send)) -> Outcome {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref().copied());
    Outcome::Error(Box::new(ExecutionError {
        kind: ExecutionErrorKind::Crash,
        message: format!(
            "panicked: {}",
            escape_control(text.unwrap_or("(no message)"))
        ),
        crash_site: Some(CrashSite {
            error_type: "panic".into(),
            location: PANIC_LOCATION
                .take()
                .as_deref()
                .and_then(parse_file_and_line),
            ..CrashSite::default()
        }),
    }))
}

impl<T: Implementation> Executor for T {
    fn declaration(&self) -> Capabilities {
        self.capabilities()
    }

    fn execute(
        &mut self,
        _: ExecutionMode,
        budget: &mut ErrorBudget,
        inputs: &mut dyn Iterator<Item = TestInput>,
        on_outcome: &mut dyn FnMut(&TestInput, Outcome),
    ) -> Result<Option<ExecutionError>, RunError> {
        for input in inputs {
            let outcome = match budget.allows(&input) {
                true => execute_in_process(self, &input),
                false => Outcome::NotRun,
            };
            if let Some(error) = outcome.error() {
                budget.record_error(&input, error)?;
            }
            on_outcome(&input, outcome);
        }
        Ok(None)
    }

    fn is_subprocess(&self) -> bool {
        false
    }

    fn restart(&mut self) {
        self.reset();
    }

    fn shutdown(&mut self) -> Option<ExecutionError> {
        self.reset();
        None
    }
}
