//! The result of classifying one word of a log.

use super::record::{CrashThread, WordContext, WordMatch};
use crate::Tag;
use crate::inference::{FormatSet, Interpretation, ValueConstraint};
use std::cmp::Ordering;

/// A word in a log that is, may be, or only looks like a tagged pointer.
///
/// `Display` writes its note, on one line and with control characters escaped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Annotation {
    /// The line number, from 1.
    pub line: u64,
    /// The word.
    pub word: u64,
    /// What the word may hold, with the most likely first. There is at least one.
    pub interpretations: Vec<ConditionalInterpretation>,
    /// The class or the value that the line states.
    pub stated: Option<ValueConstraint>,
    /// The likely cause, if the interpretation contradicts `stated`.
    pub conflict: Option<Conflict>,
    /// What the word really is, if it only looks tagged.
    pub false_positive: Option<FalsePositiveKind>,
    /// The obfuscator of the word's process, if this line reveals it.
    pub obfuscator: Option<u64>,
    /// The selector of the message that was sent to the word.
    pub selector: Option<String>,
    /// The register that held the word, or `stack`.
    pub register: Option<&'static str>,
    /// The thread of that register.
    pub thread: Option<CrashThread>,
    /// Whether the word is the address of a memory fault.
    pub is_fault_address: bool,
    /// How to learn more about the word.
    pub hint: Option<Hint>,
}

/// An interpretation, and what must be true for it to hold.
#[derive(Clone, Debug, PartialEq)]
pub struct ConditionalInterpretation {
    /// What the word holds.
    pub interpretation: Interpretation,
    /// The assumptions, all of which must be true.
    pub assumptions: Vec<Assumption>,
}

/// Something that an interpretation depends on, and that the log does not prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assumption {
    /// The obfuscator is zero.
    Unobfuscated,
    /// The process has one of these formats.
    Formats(FormatSet),
    /// The permutation gives the word this tag.
    Tag(Tag),
    /// The word belongs to the process whose obfuscator another record of the log reveals.
    SameProcess {
        /// The line of that record, compared with the line of the word.
        evidence_line: Ordering,
    },
    /// The word's process has the obfuscator that the caller gave.
    GivenObfuscator,
    /// The date format changed in the release that the rule `date.release` infers.
    InferredDateFormat,
    /// The word is an object, and not other data.
    IsObject,
}

/// Why a word may contradict what its line states, other than the line being wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conflict {
    /// The given or detected target is wrong.
    WrongTarget,
    /// The process is obfuscated, although the word does not look so.
    Obfuscated,
}

/// A word that is used as an object and has the tag bit, but is not a tagged pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FalsePositiveKind {
    /// What Swift stores in a Dictionary or Set while it modifies it, or an address just above that.
    SwiftPlaceholder,
    /// The first word of an object on x86_64.
    Isa,
    /// A small integer.
    SmallInteger,
}

/// How to learn more about a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// The app must add a key to its reports.
    NeedsKey,
    /// As [`Self::NeedsKey`], but the developer printed this word, and may know its value.
    NeedsKeyOrValue,
    /// The obfuscator would follow from this line if the target were known.
    NeedsTarget,
    /// The word contradicts the known obfuscator, so it may belong to another process.
    OtherProcess,
}

impl ConditionalInterpretation {
    pub(super) fn new(interpretation: Interpretation, assumption: Option<Assumption>) -> Self {
        Self {
            interpretation,
            assumptions: Vec::from_iter(assumption),
        }
    }
}

impl Annotation {
    pub(super) fn new(
        line: u64,
        word_match: WordMatch,
        interpretations: Vec<ConditionalInterpretation>,
    ) -> Self {
        Self {
            line,
            word: word_match.word,
            interpretations,
            stated: word_match.stated,
            conflict: None,
            false_positive: None,
            obfuscator: None,
            selector: word_match.selector.map(String::from),
            register: word_match.register.map(|register| register.name),
            thread: word_match.thread,
            is_fault_address: word_match.context == WordContext::FaultAddress,
            hint: None,
        }
    }

    /// Returns whether the word has one value, which depends on no assumption.
    pub fn is_certain(&self) -> bool {
        let is_unconditional =
            matches!(&self.interpretations[..], [only] if only.assumptions.is_empty());
        is_unconditional && self.has_value() && self.conflict.is_none()
    }

    /// Returns whether at least one interpretation gives a value, or a part of one.
    pub fn has_value(&self) -> bool {
        self.interpretations
            .iter()
            .any(|conditional| conditional.interpretation.has_value())
    }

    /// Returns whether the word cannot be decoded without its obfuscator.
    pub fn is_obfuscated(&self) -> bool {
        matches!(&self.interpretations[..], [only] if only.interpretation == Interpretation::Obfuscated)
    }

    /// Returns a key that is greater for the more informative of two annotations of one word.
    pub(super) fn to_priority(&self) -> impl Ord + use<> {
        [
            self.conflict.is_some(),
            self.is_certain(),
            self.has_value(),
            self.stated.is_some(),
            self.selector.is_some(),
            self.is_fault_address,
            self.obfuscator.is_some(),
        ]
    }
}
