//! The reasons for a run to fail, other than a failing case.

use crate::harness::baseline::{DigestChange, Skip};
use crate::harness::error::RunError;
use crate::harness::group::CaseGroup;
use crate::harness::outcome::ExecutionError;
use crate::text::escape_control;
use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Debug)]
pub(in crate::harness) enum Problem {
    /// The case with this ID has a recorded reply, and no longer fails.
    UnexpectedPass(String),
    DigestChanged(DigestChange),
    /// A crash that did not recur when its requests were replayed.
    UnattributedError(ExecutionError),
    /// The adapter's exit status after its last case was not 0.
    ExitError(ExecutionError),
    /// The group reached its limit of errors.
    Incomplete {
        group: CaseGroup,
        not_run_count: u64,
    },
    /// Two identical runs of a recording gave different replies in the group.
    Flaky {
        group: CaseGroup,
        example: String,
    },
    NothingTested,
    NoValueTested,
    Aborted(RunError),
}

fn write_skip_advice(f: &mut fmt::Formatter<'_>, group: CaseGroup, reason: &str) -> fmt::Result {
    let entry = Skip::for_group(group, reason).to_string();
    write!(
        f,
        " To exclude these cases instead, add this to the known-failures file:\n\n{entry}"
    )
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnexpectedPass(id) => write!(f, "unexpected pass: {}", escape_control(id)),
            Self::DigestChanged(DigestChange { key, recorded_count, actual_count }) => match actual_count.cmp(recorded_count) {
                Ordering::Less => write!(f, "unexpected passes: \"{key}\" has {actual_count} failures, and {recorded_count} are recorded"),
                Ordering::Greater => write!(f, "new failures: \"{key}\" has {actual_count}, and {recorded_count} are recorded"),
                Ordering::Equal => write!(f, "changed failures: \"{key}\" has the recorded count {actual_count}, but a different hash"),
            },
            Self::UnattributedError(error) => {
                write!(f, "flaky {}, which did not recur when the requests were replayed: the adapter {error}", error.kind)
            }
            Self::ExitError(error) => write!(
                f,
                "the adapter {error}\nIt must exit with status 0 at the end of its input. If a leak is reported, free the \
                 memory or set ASAN_OPTIONS=detect_leaks=0."
            ),
            Self::Incomplete { group, not_run_count } => {
                write!(f, "incomplete run: {not_run_count} cases of \"{group}\" were not run, after too many crashes, timeouts or protocol errors.\nFix those first.")?;
                write_skip_advice(f, *group, "crashes or hangs too often")
            }
            Self::Flaky { group, example } => {
                write!(
                    f,
                    "flaky replies: two identical runs differ in \"{group}\". This failure is in only one of them:\n  {example}\n\
                     The usual cause is uninitialized memory or a missing NUL terminator. In C, build with \
                     -ftrivial-auto-var-init=pattern.\nFix that first."
                )?;
                write_skip_advice(f, *group, "flaky replies")
            }
            Self::NothingTested => f.write_str("nothing was tested"),
            Self::NoValueTested => f.write_str(
                "no value was tested: no declared kind is known to be tagged on a declared target, or each was declined or skipped",
            ),
            Self::Aborted(error) => error.fmt(f),
        }
    }
}
