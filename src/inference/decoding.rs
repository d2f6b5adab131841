//! The result of decoding a word without any context: all of its interpretations, ranked.

use super::candidate::{Candidate, Candidates};
use super::heuristics::{MAPPED_ADDRESSES, MIN_EVIDENCE_BITS, may_be_random};
use super::{FormatSet, Interpretation};
use std::cmp::Reverse;
use std::fmt;

/// Every interpretation that a word may have. `Display` writes one line.
#[derive(Clone, Debug, PartialEq)]
pub enum Decoding {
    /// The word has one interpretation.
    Unique(Interpretation),
    /// The interpretation depends on the target or the permutation, which is unknown.
    Ambiguous {
        /// The payload, if only the permutation is unknown.
        payload: Option<u64>,
        /// The possible interpretations, with the most likely first.
        alternatives: Vec<Alternative>,
    },
}

/// One interpretation of an ambiguous word.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    /// What the word holds if the assumption is true.
    pub interpretation: Interpretation,
    /// What must be true of the process.
    pub assumption: TargetAssumption,
}

/// The target and the permutation entry under which an [`Alternative`] holds.
///
/// Both sets of formats are empty if the target is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetAssumption {
    /// The formats in which it holds.
    pub formats: FormatSet,
    /// The formats in which it holds if the obfuscator is zero.
    pub formats_if_unobfuscated: FormatSet,
    /// The word's tag field, and the tag that the permutation must map to it.
    pub permutation_entry: Option<(u16, u16)>,
}

/// How likely a program is to have produced a candidate, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Plausibility {
    Canonical,
    Opaque,
    Noncanonical,
    Invalid,
}

impl Plausibility {
    fn from_candidate(candidate: &Candidate) -> Self {
        let tag = candidate.envelope.tag();
        // Basic tags other than 0 are opaque only in releases that do not use them yet.
        let is_tag_in_use = tag.name().is_some() && (tag.is_extended() || tag.number() == 0);
        if candidate.is_canonical && candidate.value.is_some() {
            Self::Canonical
        } else if candidate.is_canonical && is_tag_in_use {
            Self::Opaque
        } else if candidate.envelope.decode().is_ok() {
            Self::Noncanonical
        } else {
            Self::Invalid
        }
    }
}

impl Decoding {
    pub(super) fn from_candidates(
        word: u64,
        candidates: Candidates,
        is_target_known: bool,
    ) -> Self {
        let Candidates {
            mut list,
            obfuscated_formats,
            untagged_formats,
        } = candidates;
        let may_be_obfuscated = !obfuscated_formats.is_empty();
        match &list[..] {
            [] if !may_be_obfuscated => return Self::Unique(Interpretation::Untagged),
            _ if is_target_known && may_be_obfuscated => {
                return Self::Unique(Interpretation::Obfuscated);
            }
            [only] if is_target_known && only.unresolved_tag_field.is_none() => {
                return Self::Unique(only.to_interpretation());
            }
            _ => {}
        }
        rank_candidates(&mut list);

        let mut alternatives: Vec<_> = list
            .iter()
            .map(|candidate| Alternative::from_candidate(candidate, is_target_known))
            .collect();
        if may_be_obfuscated {
            // A random word is more likely to be obfuscated than to hold an uncommon value.
            let is_random =
                may_be_random(word) && word.cast_signed().unsigned_abs() >= MAPPED_ADDRESSES.end;
            let index = list.partition_point(|candidate| !is_random || is_common(candidate));
            alternatives.insert(
                index,
                Alternative::new(Interpretation::Obfuscated, obfuscated_formats),
            );
        }
        if !untagged_formats.is_empty() {
            alternatives.push(Alternative::new(Interpretation::Untagged, untagged_formats));
        }
        let payload = is_target_known.then(|| list[0].envelope.payload());
        Self::Ambiguous {
            payload,
            alternatives,
        }
    }

    /// Returns whether at least one interpretation gives a value.
    #[inline]
    pub fn has_value(&self) -> bool {
        match self {
            Self::Unique(interpretation) => interpretation.has_value(),
            Self::Ambiguous { alternatives, .. } => alternatives
                .iter()
                .any(|alternative| alternative.interpretation.has_value()),
        }
    }
}

fn is_common(candidate: &Candidate) -> bool {
    candidate.evidence_bits >= MIN_EVIDENCE_BITS
}

/// Sorts the most likely candidate first. Removes those that no program produces, if there are others.
fn rank_candidates(candidates: &mut Vec<Candidate>) {
    let best_plausibility = candidates.iter().map(Plausibility::from_candidate).min();
    let cutoff = best_plausibility.max(Some(Plausibility::Opaque));
    candidates.retain(|candidate| Some(Plausibility::from_candidate(candidate)) <= cutoff);
    candidates.sort_by_key(|candidate| {
        let evidence_bits = is_common(candidate).then_some(candidate.evidence_bits);
        (
            Reverse(evidence_bits),
            Plausibility::from_candidate(candidate),
        )
    });
}

impl Alternative {
    fn new(interpretation: Interpretation, formats: FormatSet) -> Self {
        let assumption = TargetAssumption {
            formats,
            ..TargetAssumption::default()
        };
        Self {
            interpretation,
            assumption,
        }
    }

    fn from_candidate(candidate: &Candidate, is_target_known: bool) -> Self {
        let tag = candidate.envelope.tag().number();
        let mut assumption = TargetAssumption {
            permutation_entry: candidate
                .unresolved_tag_field
                .map(|tag_field| (tag_field, tag)),
            ..TargetAssumption::default()
        };
        if !is_target_known {
            assumption.formats = candidate.formats;
            assumption.formats_if_unobfuscated = candidate.formats_if_unobfuscated;
        }
        Self {
            interpretation: candidate.to_interpretation(),
            assumption,
        }
    }
}

impl fmt::Display for TargetAssumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.formats.fmt(f)?;
        if !self.formats_if_unobfuscated.is_empty() {
            let separator = if self.formats.is_empty() { "" } else { "; " };
            write!(
                f,
                "{separator}if unobfuscated, {}",
                self.formats_if_unobfuscated
            )?;
        }
        if let Some((tag_field, tag)) = self.permutation_entry {
            let has_releases = !(self.formats | self.formats_if_unobfuscated).is_empty();
            let separator = if has_releases { ", if " } else { "" };
            write!(
                f,
                "{separator}{tag_field} in the tag field stands for tag {tag}"
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Decoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unique(interpretation) => interpretation.fmt(f),
            Self::Ambiguous { alternatives, .. } => {
                for (index, alternative) in alternatives.iter().enumerate() {
                    let Alternative {
                        interpretation,
                        assumption,
                    } = alternative;
                    let separator = if index == 0 { "" } else { ", or " };
                    write!(f, "{separator}{interpretation} [{assumption}]")?;
                }
                Ok(())
            }
        }
    }
}
