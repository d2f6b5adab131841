//! The outcome of executing one case, before it is compared with the expected reply.

use crate::suite::Answer;
use std::fmt;

/// The outcome of executing one case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The implementation replied.
    Answer(Answer),
    /// It crashed, timed out or violated the protocol.
    Error(Box<ExecutionError>),
    /// The case was not sent, because it is outside the implementation's declaration.
    Undeclared,
    /// The case was not sent, because a `[[skip]]` entry excludes it.
    Skipped,
    /// The case was not sent, because the run is incomplete.
    NotRun,
}

impl Outcome {
    /// The reply, if there was one.
    #[inline]
    pub fn answer(&self) -> Option<&Answer> {
        match self {
            Self::Answer(answer) => Some(answer),
            _ => None,
        }
    }

    /// The crash, timeout or protocol error, if there was one.
    pub fn error(&self) -> Option<&ExecutionError> {
        match self {
            Self::Error(error) => Some(error),
            _ => None,
        }
    }

    /// The text that a known-failures file stores: the reply in the protocol's syntax, or the kind of
    /// error. It is empty if the case was not sent. Two outcomes count as equal if this text is equal.
    pub(super) fn to_recorded_reply(&self) -> String {
        match self {
            Self::Answer(answer) => {
                let mut reply = Vec::new();
                answer.write_reply(&mut reply);
                String::from_utf8_lossy(&reply).into()
            }
            Self::Error(error) => error.kind.to_string(),
            Self::Undeclared | Self::Skipped | Self::NotRun => String::new(),
        }
    }
}

/// The reason why an implementation gave no valid reply. Known-failures files store these names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum ExecutionErrorKind {
    /// The process exited, or the Rust implementation panicked.
    Crash,
    /// No reply arrived within the timeout.
    Timeout,
    /// The reply was malformed.
    #[strum(serialize = "protocol error")]
    ProtocolError,
}

/// A crash, timeout or protocol error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExecutionError {
    /// Which of the three it is.
    pub kind: ExecutionErrorKind,
    /// What happened, with an excerpt of the adapter's standard error. It is safe to print.
    pub message: String,
    pub(super) crash_site: Option<CrashSite>,
}

/// What a sanitizer or a language runtime reported about a crash. Triage buckets crashes by this.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CrashSite {
    /// The type of error, such as `IndexError` or `heap-buffer-overflow (AddressSanitizer)`.
    pub error_type: String,
    /// `FILE:LINE` of the innermost frame in the user's own code.
    pub location: Option<String>,
    /// The module offsets of the innermost frames, if the sanitizer did not symbolize them.
    pub frame_offsets: Option<String>,
    /// The compiler flag that disables the sanitizer check, if there is one.
    pub compiler_flag: Option<&'static str>,
}

impl fmt::Display for CrashSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{} at {location}", self.error_type),
            None => f.write_str(&self.error_type),
        }
    }
}
