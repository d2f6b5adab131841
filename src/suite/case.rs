//! Requests, and test cases: a request with its expected answer.

use super::{Answer, Grade, Rule, Setting};
use crate::text::EncodeInput;
use crate::{Kind, Process};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The type of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Decode a word to its value.
    Decode,
    /// Encode a value to its word.
    Encode,
    /// Extract the tag and the payload of a word.
    Unpack,
    /// Compute a word's indexes into the class tables.
    Slot,
    /// Look up a word's class in the tables of [`Setting::runtime`].
    Class,
}

impl Operation {
    /// Every operation.
    pub const ALL: &'static [Self] = &[
        Self::Decode,
        Self::Encode,
        Self::Unpack,
        Self::Slot,
        Self::Class,
    ];

    /// The name in the adapter protocol.
    pub fn name(self) -> &'static str {
        ["decode", "encode", "unpack", "slot", "class"][self as usize]
    }

    /// The suite version that added it.
    pub fn since_version(self) -> u32 {
        if self == Self::Class { 3 } else { 1 }
    }
}

/// An [`Operation`] with its argument.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Request {
    /// Decode this word.
    Decode(u64),
    /// Encode this input.
    Encode(EncodeInput),
    /// Extract the tag and the payload of this word.
    Unpack(u64),
    /// Compute this word's indexes into the class tables.
    Slot(u64),
    /// Look up this word's class in the tables of [`Setting::runtime`].
    Class(u64),
}

impl Request {
    /// The operation.
    pub fn operation(&self) -> Operation {
        match self {
            Self::Decode(_) => Operation::Decode,
            Self::Encode(_) => Operation::Encode,
            Self::Unpack(_) => Operation::Unpack,
            Self::Slot(_) => Operation::Slot,
            Self::Class(_) => Operation::Class,
        }
    }

    /// The word, or `None` for an encode request.
    pub fn word(&self) -> Option<u64> {
        match *self {
            Self::Decode(word) | Self::Unpack(word) | Self::Slot(word) | Self::Class(word) => {
                Some(word)
            }
            Self::Encode(_) => None,
        }
    }

    /// Returns the same operation on `word`. An encode request is returned unchanged.
    #[must_use]
    pub fn with_word(&self, word: u64) -> Self {
        match self {
            Self::Decode(_) => Self::Decode(word),
            Self::Unpack(_) => Self::Unpack(word),
            Self::Slot(_) => Self::Slot(word),
            Self::Class(_) => Self::Class(word),
            Self::Encode(_) => self.clone(),
        }
    }

    /// The kind of payload that is decoded or encoded. A raw envelope counts as opaque.
    pub fn kind(&self, process: &Process) -> Option<Kind> {
        match self {
            Self::Decode(word) => Some(process.unpack(*word)?.tag().kind()),
            Self::Encode(input) => Some(
                input
                    .as_object()
                    .map_or(Kind::Opaque, |object| object.kind()),
            ),
            Self::Unpack(_) | Self::Slot(_) | Self::Class(_) => None,
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encode(input) => write!(f, "encode {input}"),
            Self::Decode(word) | Self::Unpack(word) | Self::Slot(word) | Self::Class(word) => {
                write!(f, "{} {word:#018x}", self.operation().name())
            }
        }
    }
}

/// The source of an expected answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A real system printed it.
    Observed,
    /// Apple's published code computed it.
    Computed,
    /// Apple's own library returned it under an emulator.
    Emulated,
    /// The oracle computed it from the rules.
    Derived,
}

/// A test case: a request in a setting, with the expected answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The vector's ID, a colon and the operation.
    pub id: String,
    /// The suite version that added it.
    pub since_version: u32,
    /// The rule that it tests.
    pub rule: &'static Rule,
    /// The source of the expected answer.
    pub origin: Origin,
    /// False if the request has a word that no object encodes to.
    pub canonical: bool,
    /// The target and its obfuscation.
    pub setting: Setting,
    /// The request.
    pub request: Request,
    /// The expected answer.
    pub expected: Answer,
}

impl Case {
    /// The ID of the vector that it comes from.
    pub fn vector_id(&self) -> &str {
        self.id.split_once(':').map_or(&self.id, |(id, _)| id)
    }

    /// Whether `answer` matches the expected answer.
    pub fn accepts(&self, answer: &Answer) -> bool {
        match (&self.expected, answer) {
            (Answer::Word { word: None }, Answer::Word { word }) => {
                word.is_some_and(|word| self.setting.process().format().is_tagged(word))
            }
            _ => self.expected.matches(answer),
        }
    }

    /// Whether the evidence allows more than one answer: the rule is inferred, or the word is non-canonical.
    pub fn is_advisory(&self) -> bool {
        self.rule.grade == Grade::Inferred || !self.canonical
    }
}
