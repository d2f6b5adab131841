//! Permutations with unknown entries.

use super::ParseError;
use crate::Permutation;
use std::{fmt, str::FromStr};

/// A [`Permutation`] that may have unknown entries, written as `3,?,6,?,?,?,?,7`. By default all are unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialPermutation([Option<u8>; 7]);

impl PartialPermutation {
    /// Creates a permutation from the entries for tags 0 to 6. If six are known, it deduces the seventh.
    ///
    /// Returns `None` if an entry is above 6 or occurs twice.
    pub fn new(mut entries: [Option<u8>; 7]) -> Option<Self> {
        let mut unused: u8 = 0b111_1111;
        for &entry in entries.iter().flatten() {
            unused ^= 1_u8
                .checked_shl(entry.into())
                .filter(|bit| unused & bit != 0)?;
        }
        if unused.count_ones() == 1 {
            entries = entries.map(|entry| entry.or(Some(unused.ilog2() as u8)));
        }
        Some(Self(entries))
    }

    /// The value of the tag field for each of the tags 0 to 7, or `None` where it is unknown.
    pub fn entries(self) -> [Option<u8>; 8] {
        let [a, b, c, d, e, f, g] = self.0;
        [a, b, c, d, e, f, g, Some(7)]
    }

    /// Returns the permutation, if every entry is known.
    pub fn to_permutation(self) -> Option<Permutation> {
        Permutation::new(self.entries().map(|entry| entry.unwrap_or(u8::MAX))).ok()
    }

    /// Returns the tags that a word could have if its tag field is `entry`.
    pub fn candidate_tags(self, entry: u8) -> impl Iterator<Item = u16> {
        let entries = self.entries();
        let known_tag = entries.iter().position(|&known| known == Some(entry));
        let tags = known_tag.map_or(0..7, |tag| tag as u16..tag as u16 + 1);
        tags.filter(move |&tag| known_tag.is_some() || entries[usize::from(tag)].is_none())
    }
}

impl From<Permutation> for PartialPermutation {
    fn from(permutation: Permutation) -> Self {
        let [entries @ .., _] = permutation.entries();
        Self(entries.map(Some))
    }
}

impl FromStr for PartialPermutation {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse_entry = |entry: &str| match entry.trim() {
            "?" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let entries: Option<Vec<_>> = text
            .trim()
            .trim_matches(['[', ']'])
            .split(',')
            .map(parse_entry)
            .collect();
        let parsed = match entries.as_deref() {
            Some(&[a, b, c, d, e, f, g, Some(7) | None]) => Self::new([a, b, c, d, e, f, g]),
            _ => None,
        };
        let expected = "expected 0 to 6 in some order and then 7, as in 3,0,6,1,5,2,4,7, with ? for an unknown entry";
        parsed.ok_or_else(|| ParseError::new(text, "a permutation", expected))
    }
}

impl fmt::Display for PartialPermutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .entries()
                .map(|entry| entry.map_or("?".into(), |entry| entry.to_string()))
                .join(","),
        )
    }
}
