//! Turns unexpected failures into findings. It never changes whether a run passes.
//!
//! 1. Probe: execute the golden vectors that the run lacks, and symbolize each distinct crash.
//! 2. Classify: match catalogued bugs, and assign each failure to a bucket. This is pure.
//! 3. For each new bucket: reproduce its example in a new process, probe other targets and values, and shrink.
//! 4. Describe each bucket as a [`Finding`]. This is pure.
//!
//! Counts, and not durations, bound the additional requests. So the findings do not depend on the machine.

mod bucket;
mod bug_match;
mod classifier;
mod conditions;
mod derivation;
mod finding;
mod known;
mod probe_runner;
mod probes;

pub(super) use bug_match::BugMatcher;
pub use derivation::derive_steps;
pub(super) use derivation::find_word;
pub use finding::{Finding, FindingStatus};
pub(super) use known::KnownBuckets;
pub(super) use probe_runner::ProbeRunner;

use super::baseline::Baseline;
use super::config::RunConfig;
use super::input::TestInput;
use super::shrink::{minimize_sequence, minimize_value};
use super::verdict::CaseResult;
use bucket::Bucket;
use classifier::{BucketKey, Classifier, CrashSites};
use std::collections::{BTreeMap, BTreeSet};

/// At most `count` of `items`, evenly spaced.
fn sample_evenly<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |index| &items[index * items.len() / count])
}

/// The results that [`Triage::add`] takes in: a whole `check`, or one round of `fuzz`.
pub(super) struct TriageInput<'a> {
    /// The failures that are neither known nor inconclusive.
    pub failures: Vec<&'a CaseResult>,
    /// Those failures, the known ones, and at least a sample of the passes.
    pub results: &'a [CaseResult],
    /// Whether `results` has every golden vector.
    pub has_golden_vectors: bool,
    /// The inputs that the same adapter process received before a failure.
    pub find_history: &'a dyn Fn(&CaseResult) -> Vec<TestInput>,
    pub should_shrink: bool,
}

/// The triage of one run. A fuzz run adds failures to it after each round.
pub(super) struct Triage<'a> {
    config: &'a RunConfig,
    baseline: &'a Baseline,
    crash_sites: CrashSites,
    /// It is built from the first results that have a failure.
    classifier: Option<Classifier>,
    probe_results: Vec<CaseResult>,
    buckets: BTreeMap<BucketKey, Bucket>,
    /// The keys whose example did not reproduce. Their failures go to [`BucketKey::Unstable`].
    unstable_keys: BTreeSet<BucketKey>,
}

impl<'a> Triage<'a> {
    pub fn new(config: &'a RunConfig, baseline: &'a Baseline) -> Self {
        Self {
            config,
            baseline,
            crash_sites: CrashSites::default(),
            classifier: None,
            probe_results: Vec::new(),
            buckets: BTreeMap::new(),
            unstable_keys: BTreeSet::new(),
        }
    }

    /// Assigns the failures of `input` to buckets, and returns a finding for each bucket that is new.
    pub fn add(&mut self, runner: &mut ProbeRunner<'_>, input: &TriageInput<'_>) -> Vec<Finding> {
        if input.failures.is_empty() {
            return Vec::new();
        }
        if self.classifier.is_none() {
            self.build_classifier(runner, input);
        }
        self.crash_sites
            .symbolize(runner, input.failures.iter().copied());

        // A failure that several bugs affect is counted for the last of them, and is evidence for all.
        let (mut failures_by_key, mut shared_failures) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for &failure in &input.failures {
            let mut keys = self.classify(failure);
            let is_shared = keys.len() > 1;
            failures_by_key
                .entry(keys.pop().expect("a failure has a key"))
                .or_default()
                .push((failure, is_shared));
            shared_failures.extend(keys.into_iter().map(|key| (key, failure)));
        }
        let mut new_buckets = BTreeMap::new();
        for (key, failures) in failures_by_key {
            let is_new = self.add_to_bucket(runner, &key, &failures, input);
            let key = self.resolve_key(key);
            if is_new {
                new_buckets.insert(
                    key,
                    Vec::from_iter(failures.iter().map(|&(failure, _)| failure)),
                );
            }
        }
        for (key, failure) in shared_failures {
            self.add_evidence(key, failure);
        }

        if !new_buckets.is_empty() {
            self.probe_buckets(runner, &new_buckets);
        }
        for (key, failures) in &new_buckets {
            self.shrink_and_set_example(runner, key, failures, input);
        }
        new_buckets
            .keys()
            .map(|key| self.buckets[key].to_finding(self.config, key))
            .collect()
    }

    /// One finding for each bucket. Those that affect typical values on current systems come first.
    pub fn findings(&self) -> Vec<Finding> {
        let mut buckets = Vec::from_iter(&self.buckets);
        buckets.sort_by_key(|(_, bucket)| std::cmp::Reverse(bucket.severity()));
        buckets
            .into_iter()
            .map(|(key, bucket)| bucket.to_finding(self.config, key))
            .collect()
    }

    fn build_classifier(&mut self, runner: &mut ProbeRunner<'_>, input: &TriageInput<'_>) {
        if !input.has_golden_vectors {
            let cases = probes::select_golden_cases(
                self.config,
                &input.failures,
                runner.remaining_count() / 2,
            );
            self.probe_results = runner.execute_with_crash_limit(cases);
        }
        let evidence = Vec::from_iter(input.results.iter().chain(&self.probe_results));
        self.classifier = Some(Classifier::new(self.config, &evidence, &input.failures));
    }

    fn classify(&self, failure: &CaseResult) -> Vec<BucketKey> {
        let classifier = self
            .classifier
            .as_ref()
            .expect("`add` builds the classifier first");
        classifier.classify(self.config, &self.crash_sites, failure)
    }

    /// Whether the result of a probe is a failure that the baseline does not account for.
    fn is_new_failure(&self, result: &CaseResult) -> bool {
        result.is_failure()
            && self
                .baseline
                .classify_unrecorded_failure(self.config, result)
                .is_failure()
    }

    fn resolve_key(&self, key: BucketKey) -> BucketKey {
        if self.unstable_keys.contains(&key) {
            BucketKey::Unstable
        } else {
            key
        }
    }

    /// Counts `failures`, each with whether several bugs affect it. Returns whether their bucket is new.
    fn add_to_bucket(
        &mut self,
        runner: &mut ProbeRunner<'_>,
        key: &BucketKey,
        failures: &[(&CaseResult, bool)],
        input: &TriageInput<'_>,
    ) -> bool {
        let mut new_bucket = None;
        if !self.buckets.contains_key(key) && !self.unstable_keys.contains(key) {
            let ranked = failures.iter().min_by_key(|&&(failure, is_shared)| {
                let may_be_known = self.baseline.is_in_vector_digest(self.config, failure);
                (may_be_known, is_shared, bucket::rank_example(failure))
            });
            let (example, _) = *ranked.expect("a key has a failure");
            let mut bucket = Bucket::new(example.clone());
            match runner.execute_isolated(example.case().clone()) {
                Some(result)
                    if result.outcome().to_recorded_reply()
                        != example.outcome().to_recorded_reply() =>
                {
                    self.unstable_keys.insert(key.clone());
                    bucket.is_unstable = true;
                    if !self.buckets.contains_key(&BucketKey::Unstable) {
                        bucket.preceding_cases = self.find_preceding_cases(
                            runner,
                            example,
                            &(input.find_history)(example),
                        );
                    }
                }
                // A sanitizer's report is now symbolized.
                Some(result) => bucket.example = result,
                None => {}
            }
            new_bucket = Some(bucket);
        }
        let key = self.resolve_key(key.clone());
        let is_new = !self.buckets.contains_key(&key);
        let bucket = self
            .buckets
            .entry(key)
            .or_insert_with(|| new_bucket.expect("the bucket was just created"));
        failures
            .iter()
            .for_each(|(failure, _)| bucket.add_failure(failure));
        is_new
    }

    /// Extends the targets and the conditions of an existing bucket, without counting `failure`.
    fn add_evidence(&mut self, key: BucketKey, failure: &CaseResult) {
        if let Some(bucket) = self.buckets.get_mut(&key) {
            bucket.add_evidence(failure);
        }
    }

    /// The shortest part of `history` after which `failure` recurs. It is empty if the failure is flaky.
    fn find_preceding_cases(
        &self,
        runner: &mut ProbeRunner<'_>,
        failure: &CaseResult,
        history: &[TestInput],
    ) -> Vec<CaseResult> {
        let (failing_input, recorded_reply) =
            (failure.input(), failure.outcome().to_recorded_reply());
        let mut outcomes = Vec::new();
        let sequence = minimize_sequence(history, &failing_input, |preceding| {
            let replayed = runner
                .execute_sequence(&[preceding, std::slice::from_ref(&failing_input)].concat())?;
            let reproduces = replayed.last()?.to_recorded_reply() == recorded_reply;
            if reproduces {
                outcomes = replayed;
            }
            Some(reproduces)
        });
        let exchanges = sequence.iter().flatten().zip(outcomes);
        exchanges
            .map(|(input, outcome)| CaseResult::from_input(self.config, input, outcome))
            .collect()
    }

    /// Finds out on which other releases, and for which other values, the failures of each new bucket occur.
    fn probe_buckets(
        &mut self,
        runner: &mut ProbeRunner<'_>,
        new_buckets: &BTreeMap<BucketKey, Vec<&CaseResult>>,
    ) {
        // The two kinds of probe together use at most half of the remaining count.
        let limit = runner.remaining_count() / 4 / new_buckets.len();
        let mut cases = Vec::new();
        for (key, failures) in new_buckets
            .iter()
            .filter(|(key, _)| **key != BucketKey::Unstable)
        {
            cases.extend(probes::list_target_probes(self.config, failures, limit));
            if matches!(key, BucketKey::Mismatch(_)) {
                cases.extend(probes::list_value_probes(
                    self.config,
                    &self.buckets[key].example,
                    limit,
                ));
            }
        }
        let results = runner.execute_expecting_crashes(cases);
        self.crash_sites.symbolize(runner, results.iter());
        self.probe_results.extend(results);

        let failures = self
            .probe_results
            .iter()
            .filter(|result| self.is_new_failure(result));
        let evidence =
            Vec::from_iter(failures.map(|failure| (self.classify(failure), failure.clone())));
        for (keys, failure) in evidence {
            keys.into_iter()
                .for_each(|key| self.add_evidence(key, &failure));
        }
    }

    /// Shrinks the example of a new bucket, and selects the results to show beside it.
    fn shrink_and_set_example(
        &mut self,
        runner: &mut ProbeRunner<'_>,
        key: &BucketKey,
        failures: &[&CaseResult],
        input: &TriageInput<'_>,
    ) {
        let (mut example, mut shrink_passes) = (self.buckets[key].example.clone(), Vec::new());
        if input.should_shrink && *key != BucketKey::Unstable {
            let is_same_failure = |result: &CaseResult| {
                result.is_failure()
                    && self.classify(result).last() == Some(key)
                    && (result.is_normative() || !example.is_normative())
                    && (self.is_new_failure(result) || !self.is_new_failure(&example))
            };
            let smallest = minimize_value(&example, |candidate| {
                let result = runner.execute_one(candidate)?;
                if is_same_failure(&result) {
                    return Some(result);
                }
                shrink_passes.push(result);
                None
            });
            let confirmed = runner
                .execute_isolated(smallest.case().clone())
                .filter(is_same_failure);
            example = confirmed.unwrap_or(example);
        }
        let results = input
            .results
            .iter()
            .chain(&self.probe_results)
            .chain(&shrink_passes);
        let bucket = self
            .buckets
            .get_mut(key)
            .expect("the bucket was just created");
        bucket.set_example(example, failures, results);
    }
}
