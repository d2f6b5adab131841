//! A running summary of the failures that share a cause. Its size does not grow with a fuzz run.

use super::conditions::FailureConditions;
use super::derivation::{find_deciding_rule, find_word};
use super::sample_evenly;
use crate::harness::generator::RELEASE_ID_PREFIX;
use crate::harness::group::{CaseGroup, Component};
use crate::harness::verdict::{CaseResult, FailureKind, Verdict};
use crate::suite::{Answer, Operation, Origin, Rule};
use crate::{FormatVersion, Kind, Target};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

const OTHER_FAILURE_COUNT: usize = 3;
const NEAREST_PASS_COUNT: usize = 2;
/// How many failures are examined to choose the rule that a finding cites.
const RULE_SAMPLE_SIZE: usize = 256;
/// The oldest format that counts as current when findings are ordered.
const OLDEST_CURRENT_FORMAT: FormatVersion = FormatVersion::Sonoma;

pub(super) struct Bucket {
    pub example: CaseResult,
    /// Whether `example` had a different outcome in a new process.
    pub is_unstable: bool,
    /// The cases that must precede an order-dependent example.
    pub preceding_cases: Vec<CaseResult>,
    pub other_failures: Vec<CaseResult>,
    pub nearest_passes: Vec<CaseResult>,
    pub rule: &'static Rule,

    // These describe the run's own failures.
    pub failure_count: u64,
    pub case_ids: Vec<String>,

    // These also describe the failures of probes.
    pub affected: BTreeSet<(Target, CaseGroup)>,
    pub conditions: FailureConditions,
    pub failure_kinds: BTreeSet<FailureKind>,
    /// The reply, if every failure has the same one.
    pub common_reply: Option<Answer>,
    current_format_failure_count: u64,
    current_format_typical_count: u64,
}

/// Whether the value is one that real programs hold.
fn has_typical_value(result: &CaseResult) -> bool {
    result.case().origin == Origin::Observed || result.case().id.starts_with(RELEASE_ID_PREFIX)
}

/// Orders failures so that the clearest example comes first.
pub(super) fn rank_example(failure: &CaseResult) -> impl Ord + use<> {
    let case = failure.case();
    let is_trivial = match &case.expected {
        Answer::Number { value, .. } => *value == 0,
        Answer::Date { bits } => *bits == 0,
        Answer::String { value } => value.is_empty(),
        other => other.kind().is_none(),
    };
    let is_familiar_kind = matches!(
        failure.group().component,
        Component::Payload(Kind::Number | Kind::String)
    );
    let format_version = case.setting.process().format().version();
    let relevance = (
        is_familiar_kind,
        case.origin == Origin::Observed,
        has_typical_value(failure),
        format_version,
    );
    (
        !case.canonical,
        !failure.is_normative(),
        is_trivial,
        failure.group().operation,
        Reverse(relevance),
        case.id.len(),
    )
}

/// Orders results by how many bits of their tags and payloads differ from `example`, and then by process.
fn measure_distance(result: &CaseResult, example: &CaseResult) -> impl Ord + use<> {
    let to_bits = |result: &CaseResult| {
        let word = find_word(result.case()).unwrap_or_default();
        let envelope = result.case().setting.process().unpack(word);
        envelope.map_or(word.into(), |envelope| {
            u128::from(envelope.tag().number()) << 64 | u128::from(envelope.payload())
        })
    };
    (
        (to_bits(result) ^ to_bits(example)).count_ones(),
        result.case().setting != example.case().setting,
        result.release() != example.release(),
    )
}

/// The first `count` of `results` that have different values.
fn take_distinct<'a>(
    results: impl IntoIterator<Item = &'a CaseResult>,
    count: usize,
) -> Vec<CaseResult> {
    let mut seen = HashSet::new();
    let is_new = |result: &&CaseResult| match result.group().operation {
        Operation::Encode => seen.insert(result.case().request.to_string()),
        _ => seen.insert(result.case().expected.to_string()),
    };
    results
        .into_iter()
        .filter(is_new)
        .take(count)
        .cloned()
        .collect()
}

impl Bucket {
    /// A bucket whose `example` is not counted yet.
    pub fn new(example: CaseResult) -> Self {
        Self {
            is_unstable: false,
            preceding_cases: Vec::new(),
            other_failures: Vec::new(),
            nearest_passes: Vec::new(),
            rule: example.case().rule,
            failure_count: 0,
            case_ids: Vec::new(),
            affected: BTreeSet::new(),
            conditions: FailureConditions::default(),
            failure_kinds: BTreeSet::new(),
            common_reply: example.answer().cloned(),
            current_format_failure_count: 0,
            current_format_typical_count: 0,
            example,
        }
    }

    /// Counts a failure of the run.
    pub fn add_failure(&mut self, failure: &CaseResult) {
        self.failure_count += 1;
        self.case_ids
            .extend(Some(failure.case().id.clone()).filter(|id| !id.is_empty()));
        self.add_evidence(failure);
    }

    /// Extends the description with `failure`, without counting it.
    pub fn add_evidence(&mut self, failure: &CaseResult) {
        self.affected.insert((failure.release(), failure.group()));
        self.failure_kinds
            .extend(failure.signatures().iter().map(|signature| signature.kind));
        self.common_reply
            .take_if(|reply| Some(&*reply) != failure.answer());
        // A word that nothing produces has no meaningful value.
        if failure.is_normative() || !self.example.is_normative() {
            self.conditions.add(failure.case());
        }
        if failure
            .case()
            .setting
            .process()
            .format()
            .is_at_least(OLDEST_CURRENT_FORMAT)
        {
            self.current_format_failure_count += 1;
            self.current_format_typical_count += u64::from(has_typical_value(failure));
        }
    }

    /// Sets the example, a few more of `failures`, and the passes among `results` that are most like it.
    pub fn set_example<'a>(
        &mut self,
        example: CaseResult,
        failures: &[&CaseResult],
        results: impl Iterator<Item = &'a CaseResult>,
    ) {
        let mut ranked = failures.to_vec();
        ranked.sort_by_cached_key(|failure| {
            (
                failure.case().setting != example.case().setting,
                rank_example(failure),
            )
        });
        self.other_failures = take_distinct(
            [&example].into_iter().chain(ranked),
            1 + OTHER_FAILURE_COUNT,
        )
        .split_off(1);

        let is_comparable = |result: &&CaseResult| {
            result.verdict() == Verdict::Pass
                && result.is_normative()
                && result.group() == example.group()
        };
        let mut passes = Vec::from_iter(results.filter(is_comparable));
        passes.sort_by_cached_key(|pass| measure_distance(pass, &example));
        self.nearest_passes = take_distinct(passes, NEAREST_PASS_COUNT);

        self.rule = find_deciding_rule(
            &example,
            &Vec::from_iter(sample_evenly(failures, RULE_SAMPLE_SIZE).copied()),
        );
        self.add_evidence(&example);
        self.example = example;
    }

    /// A larger value means a more important finding.
    pub fn severity(&self) -> impl Ord + use<> {
        let is_error = self.example.answer().is_none() || self.is_unstable;
        (
            self.current_format_typical_count > 0,
            is_error && self.current_format_failure_count > 0,
            self.current_format_typical_count,
            self.current_format_failure_count,
        )
    }
}
