//! The errors that prevent a run from starting, or abort it.

use super::filter::FilterError;
use super::outcome::ExecutionError;
use super::protocol::MAX_LINE_BYTES;
use crate::Target;
use crate::suite::VERSION;

/// Why a run did not start, or ended before its last case. The messages are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A signal interrupted the run.
    #[error("interrupted")]
    Interrupted,

    /// The suite version is out of range.
    #[error("suite version {0} is unknown: expected 1 to {VERSION}")]
    UnknownSuiteVersion(u32),

    /// The list of custom vectors is empty.
    #[error("there are no vectors to run")]
    NoVectors,

    /// A filter selects no case.
    #[error(transparent)]
    Filter(#[from] FilterError),

    /// The request of the custom vector with this case ID does not fit on one line.
    #[error(
        "case {0} is too long for the protocol, whose lines have at most {MAX_LINE_BYTES} bytes"
    )]
    RequestTooLong(String),

    /// The adapter's command has no program.
    #[error("the adapter's command is empty")]
    EmptyCommand,

    /// The operating system could not start the adapter.
    #[error("cannot start the adapter {program}: {reason}")]
    Spawn {
        /// The quoted name of the program.
        program: String,
        /// The operating system's error.
        reason: String,
    },

    /// The adapter did not send a valid declaration.
    #[error("no declaration from the adapter {program}: it {error}")]
    Handshake {
        /// The quoted name of the program.
        program: String,
        /// What the adapter did instead.
        error: Box<ExecutionError>,
    },

    /// Two builds of the adapter declare different operations, kinds or options.
    #[error("the builds of an adapter may differ only in their names and targets")]
    IncompatibleBuilds,

    /// Two builds of the adapter declare this target.
    #[error("two builds of the adapter declare {0}: give each build its own targets")]
    OverlappingBuilds(Target),

    /// The adapter is a live process, and a restart changed its obfuscator or permutation.
    #[error(
        "the adapter declared a different `process` after a restart, so its cases cannot be repeated"
    )]
    LiveProcessChanged,

    /// The run reached its limit of unexpected timeouts, or the adapter never replied to any case.
    #[error(
        "run aborted after {error_count} crashes, timeouts or protocol errors. Last error: the adapter {last_error}"
    )]
    TooManyErrors {
        /// The number of errors.
        error_count: u64,
        /// The last of them.
        last_error: Box<ExecutionError>,
    },

    /// objtag's codec and its oracle disagree about a generated case.
    #[error(
        "this is a bug in objtag, not in your implementation: for {input}, the codec returns {codec} \
         and the oracle returns {oracle}. Please report it"
    )]
    OracleMismatch {
        /// The process and the request.
        input: String,
        /// The codec's reply.
        codec: String,
        /// The oracle's reply.
        oracle: String,
    },
}
