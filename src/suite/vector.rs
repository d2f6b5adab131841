//! Vectors: the stored form of test cases.

use super::{Answer, Case, Origin, Request, Rule, Setting, find_erratum, find_rule};
use crate::text::serde_string::{Hex, Optional, StringCodec};
use crate::text::{EncodeInput, escape_control};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::LazyLock;

/// The version of the suite. It increases whenever a release adds vectors or changes a rule.
pub const VERSION: u32 = 4;

const FILES: [&str; 4] = [
    include_str!("../../spec/vectors/observed.jsonl"),
    include_str!("../../spec/vectors/envelope.jsonl"),
    include_str!("../../spec/vectors/emulated.jsonl"),
    include_str!("../../spec/vectors/derived.jsonl"),
];

/// Whether a vector tests decoding, encoding or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Decoding `word` gives `expected`.
    Decode,
    /// Encoding `input` gives `word`, or a heap object.
    Encode,
    /// Both directions.
    Both,
}

/// A line of a vector file. `spec/vector.schema.json` describes it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Vector {
    /// The ID, which never changes and is never reused.
    pub id: String,
    /// The suite version that added it.
    #[serde(rename = "since")]
    pub since_version: u32,
    /// The rule that it tests.
    #[serde(with = "RuleId")]
    pub rule: &'static Rule,
    /// Whether it tests decoding, encoding or both.
    pub direction: Direction,
    /// The source of the expected answer.
    pub origin: Origin,
    /// The target and its obfuscation.
    #[serde(rename = "process")]
    pub setting: Setting,
    /// The word. It is `None` if the source shows only whether the input was tagged.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        with = "Optional::<Hex>"
    )]
    pub word: Option<u64>,
    /// The expected result of decoding `word`.
    #[serde(rename = "reading", default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Answer>,
    /// The input to encode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<EncodeInput>,
    /// Whether `input` is expected not to be tagged.
    #[serde(rename = "heap", default, skip_serializing_if = "std::ops::Not::not")]
    pub expects_heap: bool,
    /// False if no object encodes to `word`.
    pub canonical: bool,
    /// The publication or program from which the vector was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
    /// A free-form comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// Serializes a rule as its ID.
struct RuleId;

impl StringCodec<&'static Rule> for RuleId {
    fn format(rule: &&'static Rule) -> String {
        rule.id.clone()
    }

    fn parse(id: &str) -> Result<&'static Rule, String> {
        find_rule(id).ok_or_else(|| format!("there is no rule {id:?}"))
    }
}

impl Vector {
    /// Creates a vector that has `case`.
    pub fn from_case(case: &Case) -> Self {
        let (direction, word, expected, input) = match (&case.request, &case.expected) {
            (Request::Encode(input), Answer::Word { word }) => {
                (Direction::Encode, *word, None, Some(input.clone()))
            }
            (Request::Encode(input), _) => (Direction::Encode, None, None, Some(input.clone())),
            (request, expected) => (
                Direction::Decode,
                request.word(),
                Some(expected.clone()),
                None,
            ),
        };
        Self {
            id: case.vector_id().into(),
            since_version: case.since_version,
            rule: case.rule,
            direction,
            origin: case.origin,
            setting: case.setting,
            word,
            expected,
            input,
            expects_heap: case.expected == Answer::Heap,
            canonical: case.canonical,
            credit: None,
            note: None,
        }
    }

    /// Returns one case for each operation whose answer the vector determines.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        let word_requests: &[fn(u64) -> Request] = match self.expected {
            Some(Answer::Envelope { .. }) => &[Request::Unpack],
            Some(Answer::Slot { .. }) => &[Request::Slot],
            Some(Answer::Class { .. }) => &[Request::Class],
            Some(Answer::Untagged) => &[
                Request::Decode,
                Request::Unpack,
                Request::Slot,
                Request::Class,
            ],
            _ => &[Request::Decode],
        };
        let word_cases = word_requests
            .iter()
            .filter_map(|request| Some((request(self.word?), self.expected.clone()?)))
            // An operation that is newer than the vector must not add a case to a released suite version.
            .filter(|(request, _)| {
                request.operation().since_version() <= self.since_version
                    || self.expected != Some(Answer::Untagged)
            });
        let encode_answer = if self.expects_heap {
            Answer::Heap
        } else {
            Answer::Word { word: self.word }
        };
        let encode_case = self
            .input
            .clone()
            .map(|input| (Request::Encode(input), encode_answer));
        word_cases
            .chain(encode_case)
            .map(|(request, expected)| Case {
                id: [&self.id, request.operation().name()].join(":"),
                since_version: self.since_version,
                rule: self.rule,
                origin: self.origin,
                canonical: self.canonical,
                setting: self.setting,
                request,
                expected,
            })
    }

    /// Formats the vector as a line of a vector file, without a line terminator.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a vector has only string keys")
    }

    fn validate(&self) -> Result<(), &'static str> {
        if self.id.is_empty()
            || !self
                .id
                .bytes()
                .all(|c| c.is_ascii_alphanumeric() || b"./_+-".contains(&c))
        {
            return Err("`id` must consist of one or more letters, digits and . / _ + -");
        }
        let can_decode = self.word.is_some() && self.expected.is_some();
        match (self.direction, can_decode, &self.expected, &self.input) {
            (_, _, Some(Answer::Unsupported | Answer::Heap | Answer::Word { .. }), _) => {
                Err("the kind of `reading` must not be unsupported, heap or word")
            }
            (Direction::Decode, true, _, None) | (Direction::Encode, _, None, Some(_)) => Ok(()),
            (Direction::Both, true, _, Some(_)) => Ok(()),
            _ => Err(
                "`direction` does not match the keys: decode needs `word` and `reading`, encode needs `input`, and both needs all three",
            ),
        }
    }
}

/// An invalid line in a vector file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct VectorError {
    line: usize,
    reason: String,
}

/// Parses a vector file, which has one JSON object per line.
///
/// # Errors
///
/// At the first line that is not a valid vector, or that repeats an ID.
pub fn parse_vectors(text: &str) -> Result<Vec<Vector>, VectorError> {
    let mut ids = HashSet::new();
    let mut parse = |line: &str| {
        let vector: Vector = serde_json::from_str(line).map_err(|error| {
            escape_control(&error.to_string().replace(" at line 1 column", " at column"))
        })?;
        vector.validate()?;
        if ids.insert(vector.id.clone()) {
            Ok(vector)
        } else {
            Err(format!("the id {} is used twice", vector.id))
        }
    };
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, text)| !text.trim().is_empty());
    lines
        .map(|(line, text)| parse(text).map_err(|reason| VectorError { line, reason }))
        .collect()
}

/// The golden vectors, without those that an [`Erratum`](super::Erratum) withdraws.
pub fn golden_vectors() -> &'static [Vector] {
    static VECTORS: LazyLock<Vec<Vector>> = LazyLock::new(|| {
        // Every run loads these, so they are not validated here. The tests call `parse_vectors` on them.
        let lines = Vec::from_iter(FILES.iter().flat_map(|text| text.lines()));
        let parse_line = |line| {
            serde_json::from_str::<Vector>(line).expect("the embedded spec/vectors files are valid")
        };
        let mut vectors = Vec::from_iter(lines.into_iter().map(parse_line));
        vectors.retain(|vector| find_erratum(&vector.id).is_none());
        vectors
    });
    &VECTORS
}
