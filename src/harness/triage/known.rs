//! Groups the known and the inconclusive failures of a run for the report. It executes nothing.

use super::bucket::{Bucket, rank_example};
use super::finding::{Finding, FindingStatus};
use crate::harness::baseline::Baseline;
use crate::harness::bugs::{self, Bug};
use crate::harness::config::RunConfig;
use crate::harness::verdict::{CaseResult, FailureSignature, Verdict};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KnownKey {
    /// A listed bug predicts the reply.
    Bug(&'static Bug),
    /// The reply is recorded, and no listed bug predicts it.
    Recorded(FailureSignature),
    Inconclusive(FailureSignature),
}

#[derive(Default)]
pub(in crate::harness) struct KnownBuckets(BTreeMap<KnownKey, Bucket>);

impl KnownBuckets {
    /// Counts `result` if its `verdict` after the comparison is `Known` or `Inconclusive`.
    pub fn add(
        &mut self,
        config: &RunConfig,
        baseline: &Baseline,
        result: &CaseResult,
        verdict: Verdict,
    ) {
        let mut keys = Vec::new();
        match verdict {
            Verdict::Inconclusive => keys.push(KnownKey::Inconclusive(result.signatures()[0])),
            Verdict::Known if baseline.predicts(config, result) => {
                let causes = bugs::find_causes(baseline.bugs(), result.case());
                keys.extend(causes.into_iter().map(KnownKey::Bug));
            }
            Verdict::Known => {}
            _ => return,
        }
        // A failure with several causes is counted for the last of them, and is evidence for all.
        let last_key = keys
            .pop()
            .unwrap_or_else(|| KnownKey::Recorded(result.signatures()[0]));
        for key in keys {
            self.get_bucket(key, result).add_evidence(result);
        }
        let bucket = self.get_bucket(last_key, result);
        if bucket.failure_count == 0 || rank_example(result) < rank_example(&bucket.example) {
            (bucket.example, bucket.rule) = (result.clone(), result.case().rule);
        }
        bucket.add_failure(result);
    }

    fn get_bucket(&mut self, key: KnownKey, result: &CaseResult) -> &mut Bucket {
        self.0
            .entry(key)
            .or_insert_with(|| Bucket::new(result.clone()))
    }

    pub fn findings(&self, config: &RunConfig) -> Vec<Finding> {
        let to_finding = |(key, bucket): (&KnownKey, &Bucket)| match *key {
            KnownKey::Bug(bug) => Finding {
                status: FindingStatus::Known,
                ..bucket.describe_bug(config, bug)
            },
            KnownKey::Recorded(signature) => Finding {
                status: FindingStatus::Known,
                ..bucket.describe(
                    config,
                    signature.to_string(),
                    "These are the recorded replies.".into(),
                )
            },
            KnownKey::Inconclusive(signature) => {
                let cause =
                    "The recording has failures with this signature that no listed bug predicts.";
                Finding {
                    status: FindingStatus::Inconclusive,
                    ..bucket.describe(config, signature.to_string(), cause.into())
                }
            }
        };
        let counted = self.0.iter().filter(|(_, bucket)| bucket.failure_count > 0);
        counted.map(to_finding).collect()
    }
}
