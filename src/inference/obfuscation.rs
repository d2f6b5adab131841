//! The known part of a process's obfuscator and permutation, under one given format.

use super::value_constraint::{ConstraintError, NUMBER_TYPE_MASK, ValueConstraint};
use crate::text::PartialPermutation;
use crate::{Format, Permutation, Process};

/// The tag field of the split layout, which is permuted and not XORed.
const PERMUTED_TAG_MASK: u64 = 0b111;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PartialObfuscation {
    /// The obfuscator, with zero for each unknown bit.
    pub known_value: u64,
    /// The known bits of the obfuscator, including those that the runtime always clears.
    pub known_mask: u64,
    pub permutation: PartialPermutation,
    /// A bit set of the values that the obfuscator may have in the four bits of a number's type.
    type_nibbles: u16,
}

impl PartialObfuscation {
    /// Returns what holds for every process of `format`.
    pub fn new(format: Format) -> Self {
        let permutation = if format.has_permutation() {
            PartialPermutation::default()
        } else {
            Permutation::IDENTITY.into()
        };
        Self {
            known_value: 0,
            known_mask: !format.obfuscator_mask(),
            permutation,
            type_nibbles: u16::MAX,
        }
    }

    /// Sets the whole obfuscator, or returns `None` if a known bit differs.
    ///
    /// Zero implies the identity permutation, unless a known entry contradicts that.
    pub fn with_obfuscator(self, obfuscator: u64) -> Option<Self> {
        let mut result = self.with_bits(obfuscator, u64::MAX)?;
        let mut entries = (0..).zip(self.permutation.entries());
        if obfuscator == 0 && entries.all(|(tag, entry)| entry.is_none_or(|entry| entry == tag)) {
            result.permutation = Permutation::IDENTITY.into();
        }
        Some(result)
    }

    /// Adds what follows from `word` satisfying `constraint` in the format of `unobfuscated`.
    pub fn with_constraint(
        mut self,
        unobfuscated: &Process,
        word: u64,
        constraint: &ValueConstraint,
    ) -> Result<Self, ConstraintError> {
        let format = unobfuscated.format();
        let Some(layout) = format.layout().filter(|_| format.is_tagged(word)) else {
            return Err(ConstraintError::Untagged);
        };
        let payloads = constraint.to_payload_set(format)?;
        let tag = payloads.base.tag();
        let base_word = unobfuscated.pack(tag.number(), payloads.base.payload())?;
        let payload_mask = (1 << tag.payload_bits()) - 1;
        let payload_shift = layout.payload_shift(tag.is_extended());
        // In these bits, `word ^ base_word` is the obfuscator.
        let mut fixed_mask = !((payloads.variable_mask & payload_mask) << payload_shift);

        if format.skips_obfuscation(base_word) {
            let is_match = (word ^ base_word) & fixed_mask == 0;
            return is_match.then_some(self).ok_or(ConstraintError::Mismatch);
        }
        if format.has_permutation() && !tag.is_extended() {
            self = self
                .with_permutation_entry(tag.number(), (word & PERMUTED_TAG_MASK) as u8)
                .ok_or(ConstraintError::Mismatch)?;
            fixed_mask &= !PERMUTED_TAG_MASK;
        }
        if let Some(type_codes) = payloads.type_codes {
            let word_nibble = word >> payload_shift & NUMBER_TYPE_MASK;
            self.type_nibbles &=
                iterate_nibbles(type_codes).fold(0, |set, code| set | 1 << (code ^ word_nibble));
        }
        self.with_bits(word ^ base_word, fixed_mask)
            .and_then(|result| result.propagate_type_bits(layout.payload_shift(false)))
            .ok_or(ConstraintError::Mismatch)
    }

    /// Sets the obfuscator's bits under `mask` from `value`, or returns `None` if a known bit differs.
    fn with_bits(self, value: u64, mask: u64) -> Option<Self> {
        let is_consistent = (self.known_value ^ value) & self.known_mask & mask == 0;
        is_consistent.then_some(Self {
            known_value: self.known_value | value & mask,
            known_mask: self.known_mask | mask,
            ..self
        })
    }

    fn with_permutation_entry(self, tag: u16, entry: u8) -> Option<Self> {
        let [mut entries @ .., _] = self.permutation.entries();
        let permutation = match entries[usize::from(tag)].replace(entry) {
            Some(previous) => (previous == entry).then_some(self.permutation)?,
            None => PartialPermutation::new(entries)?,
        };
        Some(Self {
            permutation,
            ..self
        })
    }

    /// Sets the obfuscator's bits on which all remaining `type_nibbles` agree. Returns `None` if
    /// none remains.
    fn propagate_type_bits(self, payload_shift: u32) -> Option<Self> {
        if self.type_nibbles == u16::MAX {
            return Some(self);
        }
        let type_mask = NUMBER_TYPE_MASK << payload_shift;
        let (set_in_all, set_in_any) = iterate_nibbles(self.type_nibbles)
            .map(|nibble| nibble << payload_shift)
            .filter(|&bits| self.with_bits(bits, type_mask).is_some())
            .map(|bits| (bits, bits))
            .reduce(|a, b| (a.0 & b.0, a.1 | b.1))?;
        self.with_bits(set_in_all, type_mask & !(set_in_all ^ set_in_any))
    }
}

/// Iterates over the members of a bit set of the values 0 to 15.
fn iterate_nibbles(set: u16) -> impl Iterator<Item = u64> {
    (0..16).filter(move |nibble| set >> nibble & 1 == 1)
}
