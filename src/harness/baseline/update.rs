//! Builds the baseline that results from a recording, and summarizes what changed.

use super::digest::{DigestScope, Digests, add_failure};
use super::{Baseline, CustomFailure, FuzzConfig};
use crate::harness::bugs::{self, Bug};
use crate::harness::config::RunConfig;
use crate::harness::generator::is_recorded_as_digest;
use crate::harness::targets::Platform;
use crate::harness::verdict::CaseResult;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

/// The results of every golden vector and of the fuzz run.
pub(in crate::harness) struct FullRecording<'a> {
    pub vector_results: &'a [CaseResult],
    pub fuzz_config: FuzzConfig,
    pub fuzz_failures: &'a [CaseResult],
    pub bugs: &'a [&'static Bug],
}

/// The results of the vectors that a filter or `--vectors` selected.
pub(in crate::harness) struct PartialRecording<'a> {
    pub results: &'a [CaseResult],
    pub has_custom_vectors: bool,
}

fn describe_example(failure: &CaseResult) -> String {
    let actual = failure
        .answer()
        .map_or_else(|| failure.verdict().to_string(), ToString::to_string);
    format!("expected {}, actual {actual}", failure.case().expected)
}

fn get_platform_scope(result: &CaseResult) -> DigestScope {
    DigestScope::Platform(Platform::from(result.case().setting.target()))
}

impl Baseline {
    /// Replaces everything but the user's skips and the failures of custom vectors.
    pub fn with_full_recording(&self, config: &RunConfig, recording: &FullRecording<'_>) -> Self {
        let mut baseline = Self {
            suite_version: Some(config.suite_version),
            fuzz_config: Some(recording.fuzz_config),
            bugs: bugs::all()
                .filter(|bug| recording.bugs.contains(bug))
                .collect(),
            inconclusive: BTreeMap::new(),
            digests: Digests::new(),
            replies: BTreeMap::new(),
            ..self.without_converted_skips()
        };
        let vector_failures = recording
            .vector_results
            .iter()
            .filter(|result| result.is_failure());
        for failure in vector_failures.clone() {
            let id = &failure.case().id;
            if is_recorded_as_digest(id) {
                add_failure(&mut baseline.digests, get_platform_scope(failure), failure);
            } else {
                baseline
                    .replies
                    .insert(id.clone(), failure.outcome().to_recorded_reply());
            }
        }
        for failure in recording.fuzz_failures {
            add_failure(&mut baseline.digests, DigestScope::Fuzz, failure);
        }
        for failure in vector_failures.chain(recording.fuzz_failures) {
            if !baseline.predicts(config, failure) {
                for signature in failure.signatures() {
                    baseline
                        .inconclusive
                        .entry(signature)
                        .or_insert_with(|| describe_example(failure));
                }
            }
        }
        // A custom vector can share its ID with a golden one, whose reply is now recorded.
        for result in recording.vector_results {
            baseline.custom_failures.remove(&result.case().id);
        }
        baseline
    }

    /// Changes only the entries of the cases that were executed. It never changes a digest, since a digest
    /// also covers cases that the user did not select.
    pub fn with_partial_recording(
        &self,
        config: &RunConfig,
        recording: &PartialRecording<'_>,
    ) -> Self {
        let mut baseline = self.clone();
        baseline.suite_version.get_or_insert(config.suite_version);
        for result in recording
            .results
            .iter()
            .filter(|result| result.verdict().was_executed())
        {
            let (id, reply) = (&result.case().id, result.outcome().to_recorded_reply());
            let was_listed = baseline.replies.remove(id).is_some();
            baseline.custom_failures.remove(id);
            if !result.is_failure() {
                continue;
            }
            if recording.has_custom_vectors && !was_listed {
                let inconclusive = result
                    .signatures()
                    .into_iter()
                    .filter(|_| !self.predicts(config, result))
                    .collect();
                baseline.custom_failures.insert(
                    id.clone(),
                    CustomFailure {
                        reply,
                        inconclusive,
                    },
                );
            } else if was_listed
                || !is_recorded_as_digest(id)
                || !self.has_digest(config, get_platform_scope(result), result.group())
            {
                baseline.replies.insert(id.clone(), reply);
            }
        }
        baseline
    }

    fn replies_by_id(&self) -> BTreeMap<&String, &String> {
        let custom = self
            .custom_failures
            .iter()
            .map(|(id, failure)| (id, &failure.reply));
        self.replies.iter().chain(custom).collect()
    }

    /// How the failures in `new` differ from those in `self`.
    pub fn summarize_changes(&self, new: &Self) -> ChangeSummary {
        let mut summary = ChangeSummary::default();
        let (old_replies, new_replies) = (self.replies_by_id(), new.replies_by_id());
        // Version 3 lists each `release/` vector, and a full recording moves those into digests.
        let mut moved_count = 0;
        for (id, old_reply) in &old_replies {
            match new_replies.get(id) {
                None if is_recorded_as_digest(id) => moved_count += 1,
                None => summary.vectors.fixed += 1,
                Some(new_reply) => summary.vectors.changed += u64::from(new_reply != old_reply),
            }
        }
        summary.vectors.added = new_replies
            .keys()
            .filter(|id| !old_replies.contains_key(*id))
            .count() as u64;

        let added_keys = new
            .digests
            .keys()
            .filter(|key| !self.digests.contains_key(key));
        for key in self.digests.keys().chain(added_keys) {
            let [old, new] =
                [self, new].map(|baseline| baseline.digests.get(key).copied().unwrap_or_default());
            let difference = u64::from(old.count.abs_diff(new.count));
            match new.count.cmp(&old.count) {
                Ordering::Less => summary.digests.fixed += difference,
                Ordering::Greater => summary.digests.added += difference,
                Ordering::Equal if old != new => summary.digests.changed += u64::from(new.count),
                Ordering::Equal => {}
            }
        }
        let still_failing_count = summary.digests.added.min(moved_count);
        summary.digests.added -= still_failing_count;
        summary.digests.fixed += moved_count - still_failing_count;
        summary
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct ChangeCounts {
    fixed: u64,
    changed: u64,
    added: u64,
}

impl fmt::Display for ChangeCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} fixed, {} changed, {} added",
            self.fixed, self.changed, self.added
        )
    }
}

/// How many failures a recording fixed, changed and added. `Display` gives one human-readable line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::harness) struct ChangeSummary {
    vectors: ChangeCounts,
    /// The net change of each digest's count. If a digest differs only in its hash, all of its failures
    /// count as changed.
    digests: ChangeCounts,
}

impl fmt::Display for ChangeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Failures of vectors: {}. Failures in digests: {}.",
            self.vectors, self.digests
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::harness::KnownFailures;

    #[test]
    fn failure_that_moves_into_a_digest_is_neither_fixed_nor_added() {
        let parse = |text: &str| text.parse::<KnownFailures>().unwrap().baseline;
        let old = parse(
            r#"[vectors]
            "release/arm64-ios18.0/int:decode" = "invalid"
            "release/arm64-ios18.0/float:decode" = "invalid""#,
        );
        let new = parse(
            r#"suite-version = 4
            fuzz-seed = 1
            fuzz-cases = 0

            digests."arm64-apple-ios: decode number kind" = { count = 1, digest = "0000000000000001" }"#,
        );
        assert_eq!(
            old.summarize_changes(&new).to_string(),
            "Failures of vectors: 0 fixed, 0 changed, 0 added. Failures in digests: 1 fixed, 0 changed, 0 added."
        );
    }
}
