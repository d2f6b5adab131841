//! Finds the catalogued bugs that explain an implementation's replies.
//!
//! Starting from the reference, it greedily adds the bug that increases the number of predicted replies
//! the most. It then removes each bug that a normative result (one whose case has exactly one correct
//! reply) contradicts. It also removes a bug if every reply that it predicts also occurs in a failure
//! of the same group that no bug explains.

use super::sample_evenly;
use crate::harness::bugs::{self, Bug};
use crate::harness::config::RunConfig;
use crate::harness::group::Component;
use crate::harness::input::TestInput;
use crate::harness::verdict::{CaseResult, Verdict, is_rejection};
use crate::suite::{Answer, Operation, Request};
use crate::{Kind, Layout};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The number of unexplained failures to sample for each signature. A bug is scored only if it predicts
/// at least one sampled failure.
const FAILURE_SAMPLE_SIZE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PredictionMatch {
    /// The bugs give exactly this reply.
    Exact,
    /// The bugs corrupt the word into one for which several replies are plausible, including this one.
    Unconstrained,
    Mismatch,
}

/// Compares the reply of `result` with what `bugs` predict. `faulty_kinds` are the kinds that fail for
/// other reasons, so any reply is plausible for a word that `bugs` corrupt into one of them.
pub(super) fn match_prediction(
    config: &RunConfig,
    bugs: &[&Bug],
    result: &CaseResult,
    faulty_kinds: &[Kind],
) -> PredictionMatch {
    let case = result.case();
    let prediction = bugs::predict_case(bugs, case);
    if result.is_predicted_by(config, &prediction) {
        return PredictionMatch::Exact;
    }
    let is_unconstrained = match (prediction.corrupted_envelope, result.answer()) {
        (_, None | Some(Answer::Unsupported)) => false,
        _ if prediction.is_ambiguous => true,
        (Some(envelope), _) if faulty_kinds.contains(&envelope.tag().kind()) => true,
        (Some(envelope), _) => case
            .setting
            .process()
            .pack(envelope.tag().number(), envelope.payload())
            .is_ok_and(|word| {
                let input = TestInput {
                    setting: case.setting,
                    request: Request::Decode(word),
                };
                CaseResult::from_input(config, &input, result.outcome().clone()).verdict()
                    == Verdict::Advisory
            }),
        // An ordinary pointer that is mistaken for a tagged one has no predictable slot or class.
        (None, Some(Answer::Slot { .. } | Answer::Class { .. })) => {
            case.expected == Answer::Untagged && prediction.answer != Answer::Untagged
        }
        (None, _) => false,
    };
    if is_unconstrained {
        PredictionMatch::Unconstrained
    } else {
        PredictionMatch::Mismatch
    }
}

/// One operation in one layout. Most implementations have separate code for each, and so separate bugs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CodePath {
    operation: Operation,
    layout: Option<Layout>,
}

impl From<&CaseResult> for CodePath {
    fn from(result: &CaseResult) -> Self {
        Self {
            operation: result.group().operation,
            layout: result.case().setting.process().format().layout(),
        }
    }
}

type ResultsByPath<'a> = BTreeMap<CodePath, Vec<&'a CaseResult>>;

/// A number of predicted replies. Scores are compared by `value_count` first, because many bugs
/// predict a rejection (see [`is_rejection`]) by chance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    value_count: isize,
    rejection_count: isize,
}

impl Score {
    fn measure(config: &RunConfig, bugs: &[&Bug], results: &[&CaseResult]) -> Self {
        let mut score = Self::default();
        for result in results
            .iter()
            .filter(|result| is_predicted(config, bugs, result))
        {
            match result.answer().is_some_and(is_rejection) {
                true => score.rejection_count += 1,
                false => score.value_count += 1,
            }
        }
        score
    }

    /// `self + factor * other`.
    fn add_scaled(self, factor: isize, other: Self) -> Self {
        Self {
            value_count: self.value_count + factor * other.value_count,
            rejection_count: self.rejection_count + factor * other.rejection_count,
        }
    }
}

/// The bugs of one code path.
#[derive(Default)]
struct BugSet {
    /// In the order in which they were added.
    bugs: Vec<&'static Bug>,

    /// The result of `find_faulty_kinds` for all code paths: the kinds that fail for reasons other than
    /// the matched bugs.
    faulty_kinds: Vec<Kind>,
}

fn is_predicted(config: &RunConfig, bugs: &[&Bug], result: &CaseResult) -> bool {
    result.is_predicted_by(config, &bugs::predict_case(bugs, result.case()))
}

impl BugSet {
    fn find_active_bugs(&self, result: &CaseResult) -> Vec<&'static Bug> {
        bugs::find_active(&self.bugs, result.case())
    }

    fn is_contradicted_by(&self, config: &RunConfig, result: &CaseResult) -> bool {
        match_prediction(config, &self.bugs, result, &self.faulty_kinds)
            == PredictionMatch::Mismatch
    }

    fn with_bug(&self, bug: &'static Bug) -> Vec<&'static Bug> {
        [&self.bugs[..], &[bug]].concat()
    }

    /// For each bug that would increase the score on `results`, the size of the increase.
    fn score_candidates(
        &self,
        config: &RunConfig,
        results: &[&CaseResult],
    ) -> BTreeMap<&'static Bug, Score> {
        let mut unexplained_by_signatures = BTreeMap::<_, Vec<_>>::new();
        for &failure in results
            .iter()
            .filter(|result| result.is_failure() && self.is_contradicted_by(config, result))
        {
            unexplained_by_signatures
                .entry(failure.signatures())
                .or_default()
                .push(failure);
        }
        let screened = Vec::from_iter(
            unexplained_by_signatures
                .values()
                .flat_map(|failures| sample_evenly(failures, FAILURE_SAMPLE_SIZE)),
        );
        let current = std::cell::LazyCell::new(|| Score::measure(config, &self.bugs, results));
        let score = |bug: &'static Bug| {
            let candidate = self.with_bug(bug);
            let passes_screening = screened
                .iter()
                .any(|failure| is_predicted(config, &candidate, failure));
            let increase = passes_screening
                .then(|| Score::measure(config, &candidate, results).add_scaled(-1, *current))?;
            (increase > Score::default()).then_some((bug, increase))
        };
        bugs::all()
            .filter(|bug| !self.bugs.contains(bug))
            .filter_map(score)
            .collect()
    }

    /// The kinds that have a normative failure which no bug of this set affects.
    fn find_faulty_kinds(&self, results: &[&CaseResult]) -> Vec<Kind> {
        let unaffected = results.iter().filter(|result| {
            result.is_failure() && result.is_normative() && self.find_active_bugs(result).is_empty()
        });
        let components = BTreeSet::from_iter(unaffected.map(|failure| failure.group().component));
        // An unmatched bug in the envelope could cause the failures of every kind.
        if components.contains(&Component::Envelope) {
            return Vec::new();
        }
        components.into_iter().filter_map(Component::kind).collect()
    }

    /// The most recently added bug that a normative result contradicts. It returns only one, because
    /// the other bugs may no longer be contradicted after its removal.
    fn find_contradicted_bug(
        &self,
        config: &RunConfig,
        results: &[&CaseResult],
    ) -> Option<&'static Bug> {
        if self.bugs.is_empty() {
            return None;
        }
        let contradictions = results
            .iter()
            .filter(|result| result.is_normative() && self.is_contradicted_by(config, result));
        let contradicted =
            BTreeSet::from_iter(contradictions.flat_map(|result| self.find_active_bugs(result)));
        self.bugs
            .iter()
            .copied()
            .rfind(|bug| contradicted.contains(bug))
    }
}

/// The catalogued bugs of an implementation, for each code path.
pub(in crate::harness) struct BugMatcher(BTreeMap<CodePath, BugSet>);

impl BugMatcher {
    pub fn new(config: &RunConfig, evidence: &[&CaseResult]) -> Self {
        let mut results = ResultsByPath::new();
        for &result in evidence {
            if result.verdict() == Verdict::Mismatch
                || (result.verdict() == Verdict::Pass && result.is_normative())
            {
                results
                    .entry(CodePath::from(result))
                    .or_default()
                    .push(result);
            }
        }
        let mut matcher = Self(
            results
                .keys()
                .map(|&path| (path, BugSet::default()))
                .collect(),
        );
        matcher.add_best_candidates(config, &results);
        while matcher.remove_unconfirmed_bugs(config, &results) {}
        matcher
    }

    /// Every bug that some code path has.
    pub fn all_bugs(&self) -> Vec<&'static Bug> {
        Vec::from_iter(BTreeSet::from_iter(
            self.0.values().flat_map(|set| set.bugs.iter().copied()),
        ))
    }

    /// The bugs that explain the incorrect reply of `failure`.
    pub(super) fn find_bugs(&self, config: &RunConfig, failure: &CaseResult) -> Vec<&'static Bug> {
        // A non-normative case has no single correct reply, so it cannot contradict a bug's prediction.
        let explains =
            |set: &&BugSet| !failure.is_normative() || !set.is_contradicted_by(config, failure);
        let set = self
            .0
            .get(&CodePath::from(failure))
            .filter(|set| !set.bugs.is_empty())
            .filter(explains);
        set.map(|set| bugs::find_causes(&set.bugs, failure.case()))
            .unwrap_or_default()
    }

    fn add_best_candidates(&mut self, config: &RunConfig, results: &ResultsByPath<'_>) {
        let mut scores = BTreeMap::from_iter(
            self.0
                .iter()
                .map(|(&path, set)| (path, set.score_candidates(config, &results[&path]))),
        );
        loop {
            let total_score = |bug: &Bug| {
                scores
                    .values()
                    .filter_map(|scores| scores.get(bug))
                    .fold(Score::default(), |total, &score| total.add_scaled(1, score))
            };
            // `min_by_key` returns the first of equal elements, so a tie goes to the catalogue's order.
            let best_bug = bugs::all().min_by_key(|bug| std::cmp::Reverse(total_score(bug)));
            let Some(best_bug) = best_bug.filter(|bug| total_score(bug) > Score::default()) else {
                return;
            };
            for (path, set) in &mut self.0 {
                if scores[path].contains_key(best_bug) {
                    set.bugs.push(best_bug);
                    scores.insert(*path, set.score_candidates(config, &results[path]));
                }
            }
        }
    }

    /// Removes some of the bugs that the evidence does not support. Returns whether there were any.
    fn remove_unconfirmed_bugs(&mut self, config: &RunConfig, results: &ResultsByPath<'_>) -> bool {
        let faulty_kinds = Vec::from_iter(
            (self.0.iter()).flat_map(|(path, set)| set.find_faulty_kinds(&results[path])),
        );
        let mut unsupported = Vec::new();
        for (&path, set) in &mut self.0 {
            set.faulty_kinds.clone_from(&faulty_kinds);
            let contradicted = set.find_contradicted_bug(config, &results[&path]);
            unsupported.extend(contradicted.map(|bug| (path, bug)));
        }
        if unsupported.is_empty() {
            let distinctive = self.find_distinctive_bugs(config, results);
            let pairs = (self.0.iter())
                .flat_map(|(&path, set)| set.bugs.iter().map(move |&bug| (path, bug)));
            unsupported.extend(pairs.filter(|&(path, bug)| {
                !distinctive.contains(bug)
                    || self.is_contradicted_by_other_operation(config, results, path, bug)
            }));
        }
        for (path, bug) in &unsupported {
            let set = self.0.get_mut(path).expect("each path has a set");
            set.bugs.retain(|other| other != bug);
        }
        !unsupported.is_empty()
    }

    /// Whether another operation in the layout of `path` has an unexplained failure that `bug` would affect.
    fn is_contradicted_by_other_operation(
        &self,
        config: &RunConfig,
        results: &ResultsByPath<'_>,
        path: CodePath,
        bug: &'static Bug,
    ) -> bool {
        let mut others = self
            .0
            .iter()
            .filter(|(other, set)| other.layout == path.layout && !set.bugs.contains(&bug));
        others.any(|(other, set)| {
            let candidate = set.with_bug(bug);
            results[other].iter().any(|result| {
                result.is_normative()
                    && result.is_failure()
                    && set.is_contradicted_by(config, result)
                    && bugs::find_active(&candidate, result.case()).contains(&bug)
            })
        })
    }

    /// The bugs that predict some reply which no unexplained failure of the same group has. Otherwise,
    /// a decoder that rejects every number would be reported as having the bug "doubles are rejected".
    fn find_distinctive_bugs(
        &self,
        config: &RunConfig,
        results: &ResultsByPath<'_>,
    ) -> BTreeSet<&'static Bug> {
        let (mut explained, mut unexplained_replies) = (Vec::new(), HashSet::new());
        for (path, set) in &self.0 {
            for &failure in results[path].iter().filter(|result| result.is_failure()) {
                // All rejections count as one reply.
                let reply = (
                    failure.group(),
                    failure.answer().filter(|answer| !is_rejection(answer)),
                );
                match match_prediction(config, &set.bugs, failure, &set.faulty_kinds) {
                    PredictionMatch::Exact => explained.push((set, failure, reply)),
                    PredictionMatch::Mismatch if failure.is_normative() => {
                        _ = unexplained_replies.insert(reply)
                    }
                    _ => {}
                }
            }
        }
        explained.retain(|(_, _, reply)| !unexplained_replies.contains(reply));
        let confirmed = explained.iter().filter_map(|(set, failure, (_, value))| {
            // A rejection confirms a bug only if that is the only active bug.
            let bugs = set.find_active_bugs(failure);
            (value.is_some() || bugs.len() == 1).then_some(bugs)
        });
        confirmed.flatten().collect()
    }
}
