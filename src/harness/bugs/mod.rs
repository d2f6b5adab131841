//! The catalogue of realistic bugs. Each is a small change to one step of the reference.
//!
//! Known-failures files store these names, so a name is never changed or removed.

mod class;
mod encoding;
mod envelope;
mod generic;
mod lldb;
mod model;
mod payload;
mod prediction;

pub(super) use generic::list_generic_bugs;
pub(super) use model::DecoderModel;
pub(super) use prediction::{Prediction, find_active, find_causes, predict, predict_case};

use crate::suite::{Answer, Request};
use crate::{Envelope, FormatVersion, Kind, Layout, Process, Target};
use std::cmp::Ordering;

/// A bug that implementations have. Bugs are compared by name.
#[derive(Debug)]
pub struct Bug {
    /// Its name, such as `no-obfuscator`.
    pub name: &'static str,
    /// What the implementation does.
    pub description: &'static str,
    /// What it should do.
    pub fix: &'static str,
    /// The ID of the rule that it violates.
    pub rule: &'static str,
    change: Change,
}

/// The step of the reference that a bug changes. A function that returns an `Option` returns `None`
/// where the bug has no effect.
#[derive(Debug)]
enum Change {
    /// It alters the word before anything reads it.
    Word(fn(u64) -> u64),
    /// It uses this layout on the targets for which the function holds.
    Layout(Layout, fn(Target) -> bool),
    /// It uses the tags and payloads of this format version, for one kind or for all.
    FormatVersion(FormatVersion, Option<Kind>),
    /// It uses the format of the release that is this many years later.
    ReleaseOffset(isize),
    /// It uses a different obfuscator or permutation.
    Process(fn(&Process) -> Option<Process>),
    /// It decides with the function whether a word is tagged on a target.
    TagTest(fn(Target, u64) -> Option<bool>),
    /// It unpacks a word to a different envelope. The function also receives the correct one.
    Unpack(fn(&Process, u64, Option<Envelope>) -> Option<Option<Envelope>>),
    /// It decodes an envelope to a different reply.
    Decode(fn(Envelope, &Answer) -> Option<Answer>),
    /// It changes the final reply to any request.
    Reply(fn(&Process, &Request, &Answer) -> Option<Answer>),
}

/// Every bug. If two explain the same failures, triage names the earlier one.
pub fn all() -> impl Iterator<Item = &'static Bug> {
    [
        lldb::BUGS,
        payload::BUGS,
        encoding::BUGS,
        class::BUGS,
        envelope::BUGS,
    ]
    .into_iter()
    .flatten()
}

/// The bug with this name.
pub fn find_by_name(name: &str) -> Option<&'static Bug> {
    all().find(|bug| bug.name == name)
}

impl Bug {
    /// Whether it yields the wrong tag or payload, so that the rest of the decoder receives a corrupted envelope.
    pub(super) fn corrupts_envelope(&self) -> bool {
        !matches!(
            self.change,
            Change::FormatVersion(..) | Change::Decode(_) | Change::Reply(_)
        )
    }
}

impl Ord for Bug {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(other.name)
    }
}

impl PartialOrd for Bug {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Bug {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Bug {}
