//! Compares each outcome with the expected reply. These are pure functions, and know nothing of the
//! known-failures file.

mod alternatives;
mod case_result;
mod signature;

pub use case_result::CaseResult;
pub(super) use case_result::{answer_matches, compute_fnv1a_hash, is_rejection};
pub(super) use signature::{FailureKind, FailureSignature};

/// How a case ended.
///
/// A [`CaseResult`] has one of the first ten. The last three appear only in a report, in place of the
/// verdict of a failure. The JSON report uses the serialized names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The reply is the expected one.
    Pass,
    /// The reply is not the expected one, but the evidence for the format allows it.
    Advisory,
    /// The reply is any other.
    #[serde(rename = "wrong")]
    Mismatch,
    /// The implementation declared the case, and then replied `unsupported`.
    Declined,
    /// The implementation exited or panicked.
    Crash,
    /// It did not reply in time.
    Timeout,
    /// Its reply was malformed.
    #[strum(serialize = "protocol error")]
    ProtocolError,
    /// The case is outside the implementation's declaration.
    #[serde(rename = "unsupported")]
    Undeclared,
    /// A `[[skip]]` entry excludes the case.
    Skipped,
    /// The run is incomplete.
    #[strum(serialize = "not run")]
    NotRun,
    /// The case failed, and matches the known-failures file.
    Known,
    /// A generated case failed, and the known-failures file cannot decide whether the failure is new.
    Inconclusive,
    /// The case failed, and had a different outcome when triage executed it in a new process.
    Unstable,
}

impl Verdict {
    /// Whether the case was executed and fails the run. `NotRun` fails a run too, as an incomplete one.
    pub fn is_failure(self) -> bool {
        match self {
            Self::Mismatch | Self::Declined | Self::Unstable => true,
            Self::Crash | Self::Timeout | Self::ProtocolError => true,
            Self::Pass | Self::Advisory | Self::Known | Self::Inconclusive => false,
            Self::Undeclared | Self::Skipped | Self::NotRun => false,
        }
    }

    /// Whether the case was sent to the implementation.
    pub fn was_executed(self) -> bool {
        !matches!(self, Self::Undeclared | Self::Skipped | Self::NotRun)
    }
}
