//! Failure signatures: the operation, the component and what differs, such as `decode number value`.

use crate::Kind;
use crate::harness::group::CaseGroup;
use crate::harness::outcome::{ExecutionErrorKind, Outcome};
use crate::suite::Answer;
use crate::text::ParseError;
use std::{fmt, mem, str::FromStr};

/// What differs between an outcome and the expected reply. Known-failures files store these names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub(in crate::harness) enum FailureKind {
    /// Whether the word is tagged, or which kind it has.
    Kind,
    /// The C type of a number.
    Type,
    Value,
    /// The reply is `unsupported`.
    Declined,
    Crash,
    Timeout,
    #[strum(serialize = "protocol error")]
    ProtocolError,
}

impl FailureKind {
    /// The kinds of a reply that is valid but incorrect.
    pub const MISMATCHES: [Self; 3] = [Self::Kind, Self::Type, Self::Value];

    pub fn to_error_kind(self) -> Option<ExecutionErrorKind> {
        match self {
            Self::Crash => Some(ExecutionErrorKind::Crash),
            Self::Timeout => Some(ExecutionErrorKind::Timeout),
            Self::ProtocolError => Some(ExecutionErrorKind::ProtocolError),
            Self::Kind | Self::Type | Self::Value | Self::Declined => None,
        }
    }

    /// What differs between `expected` and `outcome`. Stored digests depend on this, so it must not change.
    pub(super) fn from_difference(expected: &Answer, outcome: &Outcome) -> Vec<Self> {
        match outcome {
            Outcome::Answer(actual) => compare_answers(expected, actual).to_vec(),
            Outcome::Error(error) => match error.kind {
                ExecutionErrorKind::Crash => vec![Self::Crash],
                ExecutionErrorKind::Timeout => vec![Self::Timeout],
                ExecutionErrorKind::ProtocolError => vec![Self::ProtocolError],
            },
            Outcome::Undeclared | Outcome::Skipped | Outcome::NotRun => Vec::new(),
        }
    }
}

fn compare_answers(expected: &Answer, actual: &Answer) -> &'static [FailureKind] {
    use FailureKind::{Declined, Type, Value};
    const KIND: FailureKind = FailureKind::Kind;
    match (expected, actual) {
        (_, Answer::Unsupported) => &[Declined],
        (
            Answer::Number {
                ty: Some(ty),
                value,
            },
            Answer::Number {
                ty: Some(actual_type),
                value: actual_value,
            },
        ) if ty != actual_type => {
            if value == actual_value {
                &[Type]
            } else {
                &[Type, Value]
            }
        }
        (
            Answer::Envelope { tag, .. },
            Answer::Envelope {
                tag: actual_tag, ..
            },
        ) if tag != actual_tag => &[KIND, Value],
        _ => match (expected.kind(), actual.kind()) {
            (Some(kind), Some(actual_kind)) if kind == actual_kind => &[Value],
            // A value of a different kind differs in every part.
            (Some(Kind::Number), Some(_)) => &[KIND, Type, Value],
            (Some(_), Some(_)) => &[KIND, Value],
            _ if mem::discriminant(expected) == mem::discriminant(actual) => &[Value],
            _ => &[KIND],
        },
    }
}

/// A group of cases, and what differs in a failure of one of them. A failure can have several signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::harness) struct FailureSignature {
    pub group: CaseGroup,
    pub kind: FailureKind,
}

impl fmt::Display for FailureSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.group, self.kind)
    }
}

impl FromStr for FailureSignature {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse = || {
            let (second_space, _) = text.match_indices(' ').nth(1)?;
            Some(Self {
                group: text[..second_space].parse().ok()?,
                kind: text[second_space + 1..].parse().ok()?,
            })
        };
        let expected = "expected one such as \"decode number value\"";
        parse().ok_or_else(|| ParseError::new(text, "a failure signature", expected))
    }
}

#[cfg(test)]
mod tests {
    use crate::harness::testing::{make_config, parse_result};

    #[test]
    fn failure_has_one_signature_for_each_part_that_differs() {
        for (exchange, expected) in [
            ("decode 0x127 -> number int 2", "decode number value"),
            ("decode 0x127 -> number long 1", "decode number type"),
            ("decode 0x127 -> invalid", "decode number kind"),
            ("decode 0x127 -> unsupported", "decode number declined"),
            (
                "decode 0x127 -> protocol error",
                "decode number protocol error",
            ),
            (
                "decode 0x6115 -> date 0x0",
                "decode string kind, decode string value",
            ),
            ("decode 0x10 -> opaque", "decode envelope kind"),
            ("encode int 1 -> heap", "encode number kind"),
            ("encode int 1 -> word 0x227", "encode number value"),
            ("slot 0x127 -> slot 3 -", "slot envelope value"),
        ] {
            let result = parse_result(
                &make_config(&[]),
                &format!("x86_64-apple-macos13: {exchange}"),
            );
            let parsed = Vec::from_iter(expected.split(", ").map(|text| text.parse().unwrap()));
            assert_eq!(result.signatures(), parsed, "{exchange}");
            assert_eq!(
                Vec::from_iter(parsed.iter().map(ToString::to_string)).join(", "),
                expected
            );
        }
    }
}
