//! A case with its outcome and its verdict.

use super::{FailureKind, FailureSignature, Verdict, alternatives};
use crate::Target;
use crate::harness::bugs::Prediction;
use crate::harness::config::RunConfig;
use crate::harness::group::{CaseGroup, Component};
use crate::harness::input::TestInput;
use crate::harness::outcome::{ExecutionErrorKind, Outcome};
use crate::harness::targets::to_major_release;
use crate::suite::{Answer, Case, Operation, Request, Vector, oracle};
use std::borrow::Cow;

/// A case with its outcome and its verdict. It is immutable.
#[derive(Clone, Debug)]
pub struct CaseResult {
    case: Case,
    outcome: Outcome,
    verdict: Verdict,
    group: CaseGroup,
    is_normative: bool,
}

/// Whether `actual` agrees with `expected`, in the parts that the implementation declared that it knows.
#[inline]
pub(in crate::harness) fn answer_matches(
    config: &RunConfig,
    request: &Request,
    expected: &Answer,
    actual: &Answer,
) -> bool {
    let is_tagged_only = || {
        config
            .capabilities
            .tagged_only
            .contains(&request.operation())
    };
    let is_undeclared_kind = || {
        expected
            .kind()
            .is_some_and(|kind| !config.declares_kind(kind))
    };
    match actual {
        Answer::Word { word: None } | Answer::Opaque | Answer::Invalid if is_tagged_only() => {
            !matches!(expected, Answer::Untagged | Answer::Heap)
        }
        Answer::Word { word: None } => false,
        Answer::Opaque | Answer::Invalid if is_undeclared_kind() => true,
        _ => expected.matches(actual),
    }
}

fn compute_verdict(config: &RunConfig, case: &Case, outcome: &Outcome) -> Verdict {
    let actual = match outcome {
        Outcome::Undeclared => return Verdict::Undeclared,
        Outcome::Skipped => return Verdict::Skipped,
        Outcome::NotRun => return Verdict::NotRun,
        Outcome::Error(error) => match error.kind {
            ExecutionErrorKind::Crash => return Verdict::Crash,
            ExecutionErrorKind::Timeout => return Verdict::Timeout,
            ExecutionErrorKind::ProtocolError => return Verdict::ProtocolError,
        },
        Outcome::Answer(Answer::Unsupported) => return Verdict::Declined,
        Outcome::Answer(answer) => answer,
    };
    let matches_actual =
        |expected: &Answer| answer_matches(config, &case.request, expected, actual);
    // Some vectors expect only a tagged word, and so would otherwise match any word.
    let format = case.setting.process().format();
    let is_untagged_word =
        matches!(*actual, Answer::Word { word: Some(word) } if !format.is_tagged(word));
    if matches_actual(&case.expected) && !is_untagged_word {
        Verdict::Pass
    } else if alternatives::is_allowed(case, config.suite_version, actual, matches_actual) {
        Verdict::Advisory
    } else {
        Verdict::Mismatch
    }
}

/// Whether `answer` says that the word or the value is not one that the implementation handles.
pub(in crate::harness) fn is_rejection(answer: &Answer) -> bool {
    matches!(
        answer,
        Answer::Untagged | Answer::Opaque | Answer::Invalid | Answer::Heap
    )
}

/// The 64-bit FNV-1a hash. Files store it, and the standard library's hash may change between releases.
pub(in crate::harness) fn compute_fnv1a_hash(text: &str) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
}

impl CaseResult {
    pub(in crate::harness) fn new(config: &RunConfig, case: Case, outcome: Outcome) -> Self {
        Self {
            verdict: compute_verdict(config, &case, &outcome),
            group: config.classify(&case.setting, &case.request),
            is_normative: alternatives::is_normative(&case, config.suite_version),
            case,
            outcome,
        }
    }

    /// The result of a generated input, whose expected reply comes from the oracle.
    pub(in crate::harness) fn from_input(
        config: &RunConfig,
        input: &TestInput,
        outcome: Outcome,
    ) -> Self {
        Self::new(
            config,
            oracle::build_case(&input.setting, input.request.clone()),
            outcome,
        )
    }

    /// The case. A generated case has an empty `id` field, so use [`Self::id`].
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// What the implementation did.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The verdict against the expected reply, regardless of any known-failures file.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The ID of the case. For a generated case, it is derived from the process and the request.
    pub fn id(&self) -> Cow<'_, str> {
        let Case {
            id,
            setting,
            request,
            rule,
            ..
        } = &self.case;
        if !id.is_empty() {
            return id.into();
        }
        let hash = compute_fnv1a_hash(&format!("{setting} {request}"));
        format!(
            "fuzz/{}/{hash:016x}:{}",
            rule.id,
            request.operation().name()
        )
        .into()
    }

    /// The reply, if there was one.
    pub fn answer(&self) -> Option<&Answer> {
        self.outcome.answer()
    }

    /// Whether the case failed, regardless of any known-failures file.
    pub fn is_failure(&self) -> bool {
        self.verdict.is_failure()
    }

    /// The reply or the error, as human-readable text.
    pub fn describe_outcome(&self) -> String {
        match &self.outcome {
            Outcome::Answer(answer) => answer.to_string(),
            Outcome::Error(error) => error.message.clone(),
            _ => self.verdict.to_string(),
        }
    }

    /// The case as a vector, which `check` can replay.
    pub(in crate::harness) fn to_vector(&self) -> Vector {
        Vector::from_case(&Case {
            id: self.id().into(),
            ..self.case.clone()
        })
    }

    pub(in crate::harness) fn input(&self) -> TestInput {
        TestInput::from(&self.case)
    }

    pub(in crate::harness) fn group(&self) -> CaseGroup {
        self.group
    }

    /// Whether the case has exactly one correct reply.
    pub(in crate::harness) fn is_normative(&self) -> bool {
        self.is_normative
    }

    /// The major release of the case's target.
    pub(in crate::harness) fn release(&self) -> Target {
        to_major_release(self.case.setting.target())
    }

    /// The signatures of a failure.
    pub(in crate::harness) fn signatures(&self) -> Vec<FailureSignature> {
        let kinds = FailureKind::from_difference(&self.case.expected, &self.outcome);
        kinds
            .into_iter()
            .map(|kind| FailureSignature {
                group: self.group,
                kind,
            })
            .collect()
    }

    /// Whether the reply is the one in `prediction`.
    pub(in crate::harness) fn is_predicted_by(
        &self,
        config: &RunConfig,
        prediction: &Prediction,
    ) -> bool {
        match (&prediction.answer, self.answer()) {
            (_, None) => false,
            // An adapter may truncate a fraction, to reply with an integer.
            (&Answer::Fraction { bits }, Some(&Answer::Number { value, .. })) => {
                value == i128::from(f64::from_bits(bits) as i64)
            }
            (predicted, Some(actual)) => {
                answer_matches(config, &self.case.request, predicted, actual)
            }
        }
    }

    /// Whether the implementation received a case that it cannot pass by rejecting it, and did not decline.
    pub(in crate::harness) fn has_tested_value(&self, config: &RunConfig) -> bool {
        if !self.verdict.was_executed()
            || self.verdict == Verdict::Declined
            || is_rejection(&self.case.expected)
        {
            return false;
        }
        let rejection = match self.group {
            CaseGroup {
                operation: Operation::Decode,
                component: Component::Envelope,
            } => return false,
            CaseGroup {
                operation: Operation::Encode,
                ..
            } => Answer::Heap,
            _ => Answer::Opaque,
        };
        let matches_rejection = |allowed: &Answer| allowed.matches(&rejection);
        self.is_normative
            || !alternatives::is_allowed(
                &self.case,
                config.suite_version,
                &rejection,
                matches_rejection,
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, parse_result};

    #[test]
    fn verdict_follows_the_reply_and_the_declared_kinds() {
        let config = make_config(&["kinds number"]);
        for (line, expected) in [
            ("macos13: decode 0x127 -> number int 1", Verdict::Pass),
            ("macos13: decode 0x127 -> opaque", Verdict::Mismatch),
            ("macos13: decode 0x127 -> unsupported", Verdict::Declined),
            ("macos13: decode 0x127 -> crash", Verdict::Crash),
            // This word is the string "a", and strings are not declared.
            ("macos13: decode 0x6115 -> opaque", Verdict::Pass),
            ("macos13: decode 0x6115 -> string x61", Verdict::Pass),
            ("macos13: decode 0x6115 -> string x62", Verdict::Mismatch),
            ("macos13: decode 0x6115 -> number ? 97", Verdict::Mismatch),
            ("macos13: decode 0x6115 -> untagged", Verdict::Mismatch),
            // This release tags no strings.
            (
                "macos10.9: decode 0xe915 -> string xc3a9",
                Verdict::Advisory,
            ),
            (
                "macos10.9: decode 0xe915 -> number ? 233",
                Verdict::Mismatch,
            ),
        ] {
            assert_eq!(
                parse_result(&config, &format!("x86_64-apple-{line}")).verdict,
                expected,
                "{line}"
            );
        }
    }

    #[test]
    fn rules_from_later_suite_versions_allow_their_alternatives() {
        // Suite version 2 corrected the encoding of the date -0.0.
        let line = "arm64-apple-ios13: encode date 0x8000000000000000 -> word 0xe000000000000000";
        for (suite_version, expected) in [(1, Verdict::Advisory), (2, Verdict::Mismatch)] {
            let config = RunConfig {
                suite_version,
                ..make_config(&[])
            };
            assert_eq!(parse_result(&config, line).verdict, expected);
        }
    }
}
