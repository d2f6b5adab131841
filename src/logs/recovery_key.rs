//! The key that an app adds to its crash reports, from which its obfuscator can be recovered.

use crate::inference::{Fact, FormatSet, ProcessConstraints};

/// The most entries that one event's keys may have. It bounds the time to apply them.
const MAX_ENTRIES: usize = 64;

/// A key needs this many entries before one may be ignored, so that two others still check each other.
const MIN_ENTRIES_TO_IGNORE_ONE: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum KeyEntry {
    Obfuscator(u64),
    Fact(Fact),
}

/// All that the keys of one event state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RecoveryKey {
    entries: Vec<KeyEntry>,
}

impl RecoveryKey {
    pub fn new(entries: Vec<KeyEntry>) -> Self {
        Self { entries }
    }

    pub fn from_obfuscator(obfuscator: u64) -> Self {
        Self::new(vec![KeyEntry::Obfuscator(obfuscator)])
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has_obfuscator(&self, obfuscator: u64) -> bool {
        self.entries.contains(&KeyEntry::Obfuscator(obfuscator))
    }

    /// Adds the entries of another key of the same event.
    pub fn merge(&mut self, other: Self) {
        for entry in other.entries {
            if self.len() < MAX_ENTRIES && !self.entries.contains(&entry) {
                self.entries.push(entry);
            }
        }
    }

    /// Adds this key to `constraints`, or returns `None` if they conflict in all of `formats`.
    ///
    /// A web page may truncate a value, so one conflicting entry of a long enough key is ignored.
    pub fn apply_to(
        &self,
        constraints: &ProcessConstraints,
        formats: FormatSet,
    ) -> Option<ProcessConstraints> {
        let apply_except = |ignored_index: Option<usize>| {
            let mut result = constraints.clone();
            for (index, entry) in self.entries.iter().enumerate() {
                result = match entry {
                    _ if Some(index) == ignored_index => continue,
                    KeyEntry::Obfuscator(obfuscator) => {
                        result.with_obfuscator(formats, *obfuscator)?
                    }
                    KeyEntry::Fact(fact) => result
                        .with_word(formats, fact.word, &fact.constraint)
                        .ok()?,
                };
            }
            Some(result.prefer_unobfuscated())
        };
        match apply_except(None) {
            None if self.len() >= MIN_ENTRIES_TO_IGNORE_ONE => (0..self.len())
                .rev()
                .find_map(|index| apply_except(Some(index))),
            result => result,
        }
    }
}
