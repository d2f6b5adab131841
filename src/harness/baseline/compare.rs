//! Decides which failures are known. Everything here is a pure function of the baseline and the results.

use super::Baseline;
use super::digest::{Digest, DigestKey, DigestScope, Digests, add_failure};
use crate::harness::bugs;
use crate::harness::config::RunConfig;
use crate::harness::executor::ErrorCounts;
use crate::harness::generator::{is_recorded_as_digest, is_selection_copy};
use crate::harness::targets::Platform;
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::Case;
use std::collections::HashSet;

/// Which cases a run executed, which decides how its failures are matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::harness) enum RunKind {
    /// Golden vectors. If a case is part of a digest, all other cases of that digest are present.
    GoldenVectors,
    /// The user's own vectors.
    CustomVectors,
    /// The whole fuzz run that was recorded.
    RecordedFuzz,
    /// Any other generated cases.
    OtherFuzz,
}

/// A recorded digest that the run did not reproduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::harness) struct DigestChange {
    pub key: DigestKey,
    pub recorded_count: u32,
    pub actual_count: u32,
}

/// The result of [`Baseline::compare`]. Each unexpected pass and each digest change fails the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::harness) struct Comparison {
    /// For each result, its own verdict, or `Known` or `Inconclusive` in place of a failure.
    pub verdicts: Vec<Verdict>,
    /// The IDs of the cases that have a recorded reply, and no longer fail.
    pub unexpected_passes: Vec<String>,
    pub digest_changes: Vec<DigestChange>,
}

impl Baseline {
    /// Compares the `results` of a run with the baseline. For a fuzz run, `results` may omit
    /// the passing cases.
    pub fn compare(
        &self,
        config: &RunConfig,
        run_kind: RunKind,
        results: &[CaseResult],
    ) -> Comparison {
        let recorded = self.select_digests(config, run_kind, results);
        let mut actual = Digests::new();
        for failure in results
            .iter()
            .filter(|result| result.is_failure() && !recorded.is_empty())
        {
            if let Some(scope) = self.find_digest_scope(run_kind, failure.case()) {
                add_failure(&mut actual, scope, failure);
            }
        }

        let compute_verdict = |result: &CaseResult| {
            if !result.is_failure() {
                return result.verdict();
            }
            let is_known = match (run_kind, self.find_digest_scope(run_kind, result.case())) {
                (RunKind::OtherFuzz, _) => return self.classify_unrecorded_failure(config, result),
                (_, None) if self.matches_recorded_reply(result) => true,
                (RunKind::GoldenVectors, None) if is_selection_copy(&result.case().id) => {
                    return self.classify_unrecorded_failure(config, result);
                }
                (_, None) => false,
                (_, Some(scope)) => {
                    let keys = Vec::from_iter(
                        result
                            .signatures()
                            .into_iter()
                            .map(|signature| DigestKey { scope, signature }),
                    );
                    // A changed digest fails the run by itself. Treating the predicted failures as known
                    // lets the report show only the others.
                    keys.iter().all(|key| recorded.contains_key(key))
                        && (keys.iter().all(|key| recorded.get(key) == actual.get(key))
                            || self.predicts(config, result))
                }
            };
            if is_known {
                Verdict::Known
            } else {
                result.verdict()
            }
        };
        let find_change = |(&key, recorded): (&DigestKey, &Digest)| {
            let actual = actual.get(&key).copied().unwrap_or_default();
            (actual != *recorded).then_some(DigestChange {
                key,
                recorded_count: recorded.count,
                actual_count: actual.count,
            })
        };
        let unexpected_passes = results
            .iter()
            .filter(|result| self.is_unexpected_pass(result));
        Comparison {
            verdicts: results.iter().map(compute_verdict).collect(),
            unexpected_passes: unexpected_passes.map(|result| result.id().into()).collect(),
            digest_changes: recorded.iter().filter_map(find_change).collect(),
        }
    }

    /// The verdict for a `failure` whose case is not part of the recording.
    pub fn classify_unrecorded_failure(&self, config: &RunConfig, failure: &CaseResult) -> Verdict {
        let is_inconclusive = |signature| {
            self.inconclusive_signatures()
                .any(|other| other == signature)
        };
        if self.predicts(config, failure) {
            Verdict::Known
        } else if failure.signatures().into_iter().all(is_inconclusive) {
            Verdict::Inconclusive
        } else {
            failure.verdict()
        }
    }

    /// Whether the listed bugs together give exactly the reply of `failure`.
    pub fn predicts(&self, config: &RunConfig, failure: &CaseResult) -> bool {
        !self.bugs.is_empty()
            && failure.is_predicted_by(config, &bugs::predict_case(&self.bugs, failure.case()))
    }

    fn matches_recorded_reply(&self, result: &CaseResult) -> bool {
        self.find_reply(&result.case().id)
            .is_some_and(|reply| reply == result.outcome().to_recorded_reply())
    }

    fn is_unexpected_pass(&self, result: &CaseResult) -> bool {
        // A later objtag may allow a reply that was recorded as a failure. The reply is then unchanged.
        matches!(result.verdict(), Verdict::Pass | Verdict::Advisory)
            && self.find_reply(&result.case().id).is_some()
            && !self.matches_recorded_reply(result)
    }

    /// Whether a digest covers the vector of `failure`. If that digest has changed, `failure` is reported
    /// although it may be one of the recorded failures.
    pub fn is_in_vector_digest(&self, config: &RunConfig, failure: &CaseResult) -> bool {
        self.find_digest_scope(RunKind::GoldenVectors, failure.case())
            .is_some_and(|scope| self.has_digest(config, scope, failure.group()))
    }

    /// The scope of the digests that record `case`, unless it has its own entry or none.
    fn find_digest_scope(&self, run_kind: RunKind, case: &Case) -> Option<DigestScope> {
        match run_kind {
            RunKind::RecordedFuzz => Some(DigestScope::Fuzz),
            RunKind::GoldenVectors
                if is_recorded_as_digest(&case.id) && !self.replies.contains_key(&case.id) =>
            {
                Some(DigestScope::Platform(Platform::from(case.setting.target())))
            }
            _ => None,
        }
    }

    /// The recorded digests that this run must reproduce.
    fn select_digests(
        &self,
        config: &RunConfig,
        run_kind: RunKind,
        results: &[CaseResult],
    ) -> Digests {
        let executed = results
            .iter()
            .filter(|result| !self.digests.is_empty() && result.verdict().was_executed());
        let executed_groups = HashSet::<_>::from_iter(executed.filter_map(|result| {
            Some((
                self.find_digest_scope(run_kind, result.case())?,
                result.group(),
            ))
        }));
        let is_selected = |key: &DigestKey| match key.scope {
            DigestScope::Fuzz => {
                run_kind == RunKind::RecordedFuzz && !self.is_group_skipped(key.signature.group)
            }
            scope => executed_groups.contains(&(scope, key.signature.group)),
        };
        let digests = self
            .find_applicable_digests(config)
            .map(|(&key, &digest)| (key, digest));
        digests.filter(|(key, _)| is_selected(key)).collect()
    }

    /// How many crashes and timeouts a run of `cases` is known to have. They count toward no limit.
    pub fn count_known_errors<'a>(
        &self,
        config: &RunConfig,
        run_kind: RunKind,
        cases: impl IntoIterator<Item = &'a Case>,
    ) -> ErrorCounts {
        let mut counts = ErrorCounts::new();
        let mut add = |group, kind: Option<_>, count: u64| {
            if let Some(kind) = kind {
                let total: &mut u64 = counts.entry((group, kind)).or_default();
                *total = total.saturating_add(count);
            }
        };
        for case in cases {
            if let Some(reply) = self.find_reply(&case.id) {
                add(
                    config.classify(&case.setting, &case.request),
                    reply.parse().ok(),
                    1,
                );
            }
        }
        for (DigestKey { scope, signature }, digest) in self.find_applicable_digests(config) {
            if matches!(
                (run_kind, scope),
                (RunKind::RecordedFuzz, DigestScope::Fuzz)
                    | (RunKind::GoldenVectors, DigestScope::Platform(_))
            ) {
                add(
                    signature.group,
                    signature.kind.to_error_kind(),
                    digest.count.into(),
                );
            }
        }
        for signature in self
            .inconclusive_signatures()
            .filter(|_| run_kind == RunKind::OtherFuzz)
        {
            add(signature.group, signature.kind.to_error_kind(), u64::MAX);
        }
        counts
    }
}

#[cfg(test)]
mod tests;
