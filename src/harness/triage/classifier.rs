//! Assigns each failure to a bucket. The failures of one bucket become one finding.

use super::bug_match::{BugMatcher, PredictionMatch, match_prediction};
use super::probe_runner::ProbeRunner;
use crate::Layout;
use crate::harness::bugs::{self, Bug};
use crate::harness::config::RunConfig;
use crate::harness::group::Component;
use crate::harness::outcome::{CrashSite, ExecutionErrorKind};
use crate::harness::targets::Platform;
use crate::harness::verdict::{CaseResult, Verdict, is_rejection};
use crate::suite::Operation;
use std::collections::{BTreeMap, BTreeSet};

/// The maximum number of crashes that are repeated to symbolize them. Each can take a second.
const MAX_SYMBOLIZED_CRASHES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BucketKey {
    /// A crash at one site, a timeout or a protocol error.
    Error(ExecutionErrorKind, Option<CrashSite>),
    /// Failures whose example has a different outcome in a new process.
    Unstable,
    /// The reply is `unsupported`.
    Declined,
    /// The catalogued bug predicts the reply.
    Bug(&'static Bug),
    /// The generic bug predicts the reply, on the targets that fail.
    GenericBug(&'static Bug),
    /// Any other incorrect reply from this component.
    Mismatch(Component),
}

/// Maps the unsymbolized site of a crash to its file and line.
#[derive(Default)]
pub(super) struct CrashSites(BTreeMap<CrashSite, Option<CrashSite>>);

fn find_crash_site(result: &CaseResult) -> Option<&CrashSite> {
    result.outcome().error()?.crash_site.as_ref()
}

impl CrashSites {
    /// Repeats one of `results` for each unsymbolized site that is new.
    pub fn symbolize<'a>(
        &mut self,
        runner: &mut ProbeRunner<'_>,
        results: impl Iterator<Item = &'a CaseResult>,
    ) {
        for result in results {
            if let Some(site) = find_crash_site(result)
                && site.frame_offsets.is_some()
                && !self.0.contains_key(site)
                && self.0.len() < MAX_SYMBOLIZED_CRASHES
            {
                let repeated = runner.execute_isolated(result.case().clone());
                self.0.insert(
                    site.clone(),
                    repeated.as_ref().and_then(find_crash_site).cloned(),
                );
            }
        }
    }

    /// `site` with its file and line if they are known. Offsets differ between builds, so they are removed.
    fn resolve(&self, site: &CrashSite) -> CrashSite {
        let site = self.0.get(site).and_then(Option::as_ref).unwrap_or(site);
        CrashSite {
            frame_offsets: None,
            ..site.clone()
        }
    }
}

/// What the results of a run imply about the cause of any one failure.
pub(super) struct Classifier {
    bug_matcher: BugMatcher,
    /// The generic bug that predicts every failure that no catalogued bug does.
    generic_bug: Option<&'static Bug>,
    /// Where the envelope's own cases fail. The failures of every kind there have that cause.
    broken_envelopes: BTreeSet<EnvelopeScope>,
}

/// The cases that an implementation is likely to pack or unpack with the same code.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EnvelopeScope {
    platform: Platform,
    layout: Option<Layout>,
    is_encoding: bool,
}

impl From<&CaseResult> for EnvelopeScope {
    fn from(result: &CaseResult) -> Self {
        Self {
            platform: result.release().into(),
            layout: result.release().format().layout(),
            is_encoding: result.group().operation == Operation::Encode,
        }
    }
}

/// The generic bug that agrees with all `failures`, and with the passes of their operations and releases.
fn find_generic_bug(
    config: &RunConfig,
    evidence: &[&CaseResult],
    failures: &[&CaseResult],
) -> Option<&'static Bug> {
    let to_scope = |result: &CaseResult| (result.group().operation, result.release());
    let failing_scopes = BTreeSet::from_iter(failures.iter().map(|failure| to_scope(failure)));
    let is_comparable_pass = |result: &&&CaseResult| {
        result.verdict() == Verdict::Pass
            && result.is_normative()
            && failing_scopes.contains(&to_scope(result))
    };
    bugs::list_generic_bugs().iter().find(|&bug| {
        let compare = |result: &CaseResult| match_prediction(config, &[bug], result, &[]);
        // Many bugs predict a rejection, so only a value counts as confirmation.
        let confirms = |failure: &&CaseResult| {
            compare(failure) == PredictionMatch::Exact
                && !failure.answer().is_some_and(is_rejection)
        };
        let mut results = failures
            .iter()
            .chain(evidence.iter().filter(is_comparable_pass));
        results.all(|result| compare(result) != PredictionMatch::Mismatch)
            && failures.iter().any(confirms)
    })
}

impl Classifier {
    /// `evidence` has every result, and `failures` those that are unexpected.
    pub fn new(config: &RunConfig, evidence: &[&CaseResult], failures: &[&CaseResult]) -> Self {
        let bug_matcher = BugMatcher::new(config, evidence);
        let is_unexplained = |failure: &&CaseResult| {
            failure.verdict() == Verdict::Mismatch
                && bug_matcher.find_bugs(config, failure).is_empty()
        };
        let unexplained = Vec::from_iter(failures.iter().copied().filter(is_unexplained));
        // No payload is read after a class lookup, so its failures say nothing about the kinds.
        let breaks_envelope = |failure: &&&CaseResult| {
            let group = failure.group();
            group.component == Component::Envelope
                && !matches!(group.operation, Operation::Slot | Operation::Class)
        };
        Self {
            generic_bug: find_generic_bug(config, evidence, &unexplained),
            broken_envelopes: unexplained
                .iter()
                .filter(breaks_envelope)
                .map(|&failure| failure.into())
                .collect(),
            bug_matcher,
        }
    }

    /// The buckets of `failure`. There are several only if several catalogued bugs affect its reply.
    pub fn classify(
        &self,
        config: &RunConfig,
        crash_sites: &CrashSites,
        failure: &CaseResult,
    ) -> Vec<BucketKey> {
        if let Some(error) = failure.outcome().error() {
            return vec![BucketKey::Error(
                error.kind,
                error
                    .crash_site
                    .as_ref()
                    .map(|site| crash_sites.resolve(site)),
            )];
        }
        if failure.verdict() == Verdict::Declined {
            return vec![BucketKey::Declined];
        }
        let bugs = self.bug_matcher.find_bugs(config, failure);
        if !bugs.is_empty() {
            return bugs.into_iter().map(BucketKey::Bug).collect();
        }
        let agrees = |bug: &&Bug| {
            match_prediction(config, &[bug], failure, &[]) != PredictionMatch::Mismatch
        };
        vec![match self.generic_bug.filter(agrees) {
            Some(bug) => BucketKey::GenericBug(bug),
            None if self.broken_envelopes.contains(&failure.into()) => {
                BucketKey::Mismatch(Component::Envelope)
            }
            None => BucketKey::Mismatch(failure.group().component),
        }]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, parse_result};

    /// The bucket of each failure among `exchanges`, which are on x86_64.
    fn classify(exchanges: &[&str]) -> Vec<&'static str> {
        let config = make_config(&[]);
        let results = Vec::from_iter(
            exchanges
                .iter()
                .map(|line| parse_result(&config, &format!("x86_64-apple-{line}"))),
        );
        let failures = Vec::from_iter(results.iter().filter(|result| result.is_failure()));
        let classifier = Classifier::new(&config, &Vec::from_iter(&results), &failures);
        let keys = failures
            .iter()
            .flat_map(|failure| classifier.classify(&config, &CrashSites::default(), failure));
        keys.map(|key| match key {
            BucketKey::Bug(bug) | BucketKey::GenericBug(bug) => bug.name,
            BucketKey::Mismatch(component) => component.name(),
            other => panic!("{other:?}"),
        })
        .collect()
    }

    #[test]
    fn mismatch_is_bucketed_by_kind_unless_the_envelope_fails_on_its_platform() {
        let (number, string) = (
            "macos13: decode 0x127 -> number int 9",
            "ios17-macabi: decode 0x6115 -> string x7a",
        );
        assert_eq!(classify(&[number, string]), ["number", "string"]);
        let untagged = "macos13: decode 0x1000 -> number int 5";
        assert_eq!(
            classify(&[untagged, number, string]),
            ["envelope", "envelope", "string"]
        );
        assert_eq!(
            classify(&["macos13: slot 0x127 -> slot 9 -", number]),
            ["envelope", "number"]
        );
    }

    #[test]
    fn bug_is_matched_unless_a_normative_result_contradicts_it() {
        let unsigned = "macos13: decode 0xffffffffffffff27 -> number int 72057594037927935";
        assert_eq!(classify(&[unsigned]), ["zero-extended"]);
        assert_eq!(
            classify(&[
                unsigned,
                "macos13: decode 0xfffffffffffffe27 -> number int -2"
            ]),
            ["number"]
        );
        assert_eq!(
            classify(&[
                unsigned,
                "macos13: decode 0xfffffffffffffe27 -> number int 7"
            ]),
            ["number", "number"]
        );
    }

    #[test]
    fn bug_is_not_matched_on_a_reply_that_unexplained_failures_share() {
        let (int, double) = (
            "macos13: decode 0x127 -> number int 1",
            "macos13: decode 0x157 -> invalid",
        );
        assert_eq!(classify(&[int, double]), ["double-not-shown"]);
        assert_eq!(
            classify(&[int, double, "macos13: decode 0x147 -> invalid"]),
            ["number", "number"]
        );
    }
}
