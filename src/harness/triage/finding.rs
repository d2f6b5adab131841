//! Describes a bucket as a finding.

use super::bucket::Bucket;
use super::classifier::BucketKey;
use super::derivation::derive_steps;
use crate::Target;
use crate::harness::bugs::Bug;
use crate::harness::config::RunConfig;
use crate::harness::generator::SEQUENCE_ID_PREFIX;
use crate::harness::group::CaseGroup;
use crate::harness::outcome::ExecutionErrorKind;
use crate::harness::phrases::{describe_targets, join_with_conjunction};
use crate::harness::targets::TargetRange;
use crate::harness::verdict::{CaseResult, compute_fnv1a_hash};
use crate::suite::{self, Answer, Operation, Rule, Vector};
use std::collections::BTreeSet;

/// How the failures of a finding relate to the known-failures file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingStatus {
    /// They fail the run.
    Unexpected,
    /// They match the file.
    Known,
    /// The file cannot decide whether they are new. They do not fail the run.
    Inconclusive,
}

/// The failures that appear to have one cause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A short name, such as `bug zero-extended` or `crash`.
    pub label: String,
    /// Whether it fails the run.
    pub status: FindingStatus,
    /// What the implementation does, in one sentence.
    pub cause: String,
    /// The catalogued bug that predicts the replies.
    pub bug: Option<&'static Bug>,
    /// The targets on which a failure was seen, as human-readable text.
    pub targets_description: String,
    /// The operations and the values that fail, as human-readable text.
    pub conditions_description: String,
    /// What to do about it, if more is known than the rule.
    pub fix: Option<String>,
    /// The rule that determines the part of the reply that is incorrect.
    pub rule: &'static Rule,
    /// The IDs of the failing vectors. For generated cases, only the ID of the example.
    pub case_ids: Vec<String>,
    /// How many of the run's cases fail.
    pub failure_count: u64,
    /// The clearest failure.
    pub example: CaseResult,
    /// The cases that must precede the example, if it is order-dependent.
    pub preceding_cases: Vec<CaseResult>,
    /// Whether the example had a different outcome in a new process.
    pub(in crate::harness) is_unstable: bool,
    /// The derivation of the example's expected reply. It is empty if the format is not at issue.
    pub(in crate::harness) steps: Vec<String>,
    pub(super) suite_version: u32,
    pub(in crate::harness) other_failures: Vec<CaseResult>,
    pub(in crate::harness) nearest_passes: Vec<CaseResult>,
    /// Each release and group in which a failure was seen.
    pub(in crate::harness) affected: BTreeSet<(Target, CaseGroup)>,
}

impl Finding {
    /// The releases on which a failure was seen.
    pub fn affected_targets(&self) -> Vec<TargetRange> {
        TargetRange::from_releases(&self.affected.iter().map(|&(release, _)| release).collect())
    }

    /// The example, after any preceding cases, as vectors that `check` can replay.
    pub fn to_vectors(&self) -> Vec<Vector> {
        let results = self.preceding_cases.iter().chain([&self.example]);
        let mut vectors = Vec::from_iter(results.clone().map(|result| Vector {
            note: Some(self.cause.clone()),
            // A later version would exclude the vector from a replay with the run's `--suite-version`.
            since_version: result.case().since_version.min(self.suite_version),
            ..result.to_vector()
        }));
        if vectors.len() > 1 {
            let requests = results
                .map(|result| format!("{} {}", result.case().setting, result.case().request));
            let sequence_name = compute_fnv1a_hash(&String::from_iter(requests));
            for (number, vector) in (1..).zip(&mut vectors) {
                vector.id = format!("{SEQUENCE_ID_PREFIX}{sequence_name:016x}/{number}");
            }
        }
        vectors
    }
}

impl Bucket {
    /// The parts of a finding that do not depend on its cause.
    pub(super) fn describe(&self, config: &RunConfig, label: String, cause: String) -> Finding {
        let releases = self.affected.iter().map(|&(release, _)| release).collect();
        Finding {
            label,
            status: FindingStatus::Unexpected,
            cause,
            bug: None,
            targets_description: describe_targets(&releases, &config.releases()),
            conditions_description: self.conditions.to_string(),
            fix: None,
            rule: self.rule,
            case_ids: if self.case_ids.is_empty() {
                vec![self.example.id().into()]
            } else {
                self.case_ids.clone()
            },
            failure_count: self.failure_count,
            example: self.example.clone(),
            preceding_cases: self.preceding_cases.clone(),
            is_unstable: self.is_unstable,
            steps: Vec::new(),
            suite_version: config.suite_version,
            other_failures: Vec::new(),
            nearest_passes: Vec::new(),
            affected: self.affected.clone(),
        }
    }

    /// The same with more failures and passes, from which a reader can infer a cause that has no name.
    fn describe_with_samples(&self, config: &RunConfig, label: String, cause: String) -> Finding {
        Finding {
            other_failures: self.other_failures.clone(),
            nearest_passes: self.nearest_passes.clone(),
            ..self.describe(config, label, cause)
        }
    }

    pub(super) fn describe_bug(&self, config: &RunConfig, bug: &'static Bug) -> Finding {
        // The rule of a bug in a class lookup may be the one for another layout than the example's.
        let is_lookup = matches!(
            self.example.group().operation,
            Operation::Slot | Operation::Class
        );
        let rule = suite::find_rule(bug.rule).filter(|rule| !is_lookup || rule.area() == "class");
        Finding {
            bug: Some(bug),
            fix: Some(bug.fix.into()),
            rule: rule.unwrap_or(self.rule),
            steps: derive_steps(self.example.case()),
            ..self.describe(config, format!("bug {}", bug.name), bug.description.into())
        }
    }

    fn describe_mismatch(&self, config: &RunConfig, generic_bug: Option<&Bug>) -> Finding {
        let cause = match (generic_bug, &self.common_reply) {
            (Some(bug), _) => bug.description.into(),
            (None, Some(reply)) => format!("The reply is always `{reply}`."),
            (None, None) => format!(
                "The replies have the wrong {}.",
                join_with_conjunction(&self.failure_kinds, "or")
            ),
        };
        let lacks_tagged_only = self.example.answer() == Some(&Answer::Word { word: None })
            && !config.capabilities.tagged_only.contains(&Operation::Encode);
        let tagged_only_hint = "If the implementation knows only whether a value is tagged, declare `tagged-only encode`.";
        Finding {
            fix: generic_bug
                .map(|bug| bug.fix)
                .or(lacks_tagged_only.then_some(tagged_only_hint))
                .map(String::from),
            steps: derive_steps(self.example.case()),
            ..self.describe_with_samples(config, "wrong replies".into(), cause)
        }
    }

    fn describe_unstable(&self, config: &RunConfig) -> Finding {
        let (label, cause, fix) = match self.preceding_cases.is_empty() {
            true => (
                "flaky",
                "The example had a different outcome when it was repeated.",
                "Initialize every buffer and variable, and write exactly one line for each request.",
            ),
            false => (
                "order-dependent",
                "The example fails only after earlier requests.",
                "Keep no state between requests except the process, and clear any cache when the process changes.",
            ),
        };
        Finding {
            targets_description: "no particular target".into(),
            fix: Some(fix.into()),
            ..self.describe(config, label.into(), cause.into())
        }
    }

    pub(super) fn to_finding(&self, config: &RunConfig, key: &BucketKey) -> Finding {
        match key {
            BucketKey::Bug(bug) => self.describe_bug(config, bug),
            BucketKey::GenericBug(bug) => self.describe_mismatch(config, Some(bug)),
            BucketKey::Mismatch(_) => self.describe_mismatch(config, None),
            BucketKey::Unstable => self.describe_unstable(config),
            BucketKey::Declined => Finding {
                fix: Some("Handle these cases, or remove them from the declaration.".into()),
                ..self.describe(
                    config,
                    "declined".into(),
                    "The reply to a declared case is `unsupported`.".into(),
                )
            },
            BucketKey::Error(kind, crash_site) => {
                let cause = match (kind, crash_site) {
                    (_, Some(site)) => format!("The implementation crashes: {site}."),
                    (ExecutionErrorKind::Crash, None) => "The implementation crashes.".into(),
                    (ExecutionErrorKind::Timeout, None) => {
                        "The implementation does not reply within the timeout.".into()
                    }
                    (ExecutionErrorKind::ProtocolError, None) => {
                        "The reply violates the protocol.".into()
                    }
                };
                self.describe_with_samples(config, kind.to_string(), cause)
            }
        }
    }
}
