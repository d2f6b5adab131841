//! The values that a word may hold, collected over the formats that its process may have.

use super::heuristics::count_evidence_bits;
use super::obfuscation::PartialObfuscation;
use super::{FormatSet, Interpretation, ValueConstraint};
use crate::{Envelope, Kind, Process, Tag, Value};

/// With this many bits of the obfuscator unknown, not even a part of a value can be decoded.
const MAX_UNKNOWN_BITS: u32 = 32;

/// One value that a word may hold.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub envelope: Envelope,
    /// `None` if the payload is invalid or opaque.
    pub value: Option<Value>,
    /// The known part of the value, if some bits of the payload are unknown.
    pub partial_value: Option<ValueConstraint>,
    pub is_canonical: bool,
    /// The result of [`count_evidence_bits`], or 0 if the value is not canonical.
    pub evidence_bits: u32,
    /// The formats in which the word has this value.
    pub formats: FormatSet,
    /// The formats in which it has this value if the unknown obfuscator is zero.
    pub formats_if_unobfuscated: FormatSet,
    /// The word's tag field, if the permutation does not determine its tag.
    pub unresolved_tag_field: Option<u16>,
}

impl Candidate {
    pub fn to_interpretation(&self) -> Interpretation {
        match &self.partial_value {
            Some(partial_value) => Interpretation::Partial(partial_value.clone()),
            None => Interpretation::Tagged(self.envelope),
        }
    }
}

/// Everything that a word may be.
#[derive(Default)]
pub(crate) struct Candidates {
    pub list: Vec<Candidate>,
    /// The formats in which too little of the obfuscator is known to decode the word.
    pub obfuscated_formats: FormatSet,
    pub untagged_formats: FormatSet,
}

impl Candidates {
    /// Adds the values that the tagged `word` may hold in `formats`, which all decode it as
    /// the process `unobfuscated` does.
    pub(super) fn add_formats(
        &mut self,
        formats: FormatSet,
        unobfuscated: &Process,
        obfuscation: PartialObfuscation,
        word: u64,
    ) {
        let format = unobfuscated.format();
        let (obfuscator, unknown_mask) = if format.skips_obfuscation(word) {
            (0, 0)
        } else {
            (obfuscation.known_value, !obfuscation.known_mask)
        };
        let deobfuscated = (word ^ obfuscator) & !unknown_mask;
        if unknown_mask == 0 {
            for_each_envelope(
                unobfuscated,
                obfuscation,
                deobfuscated,
                |envelope, tag_field| {
                    self.find_or_insert(envelope, None, tag_field).formats |= formats;
                },
            );
            return;
        }

        let mut has_partial_value = false;
        if let Some(layout) = format.layout()
            && unknown_mask.count_ones() < MAX_UNKNOWN_BITS
        {
            let unknown_payload_mask = unknown_mask.rotate_right(layout.payload_shift(false));
            for_each_envelope(
                unobfuscated,
                obfuscation,
                deobfuscated,
                |envelope, tag_field| {
                    let value =
                        ValueConstraint::from_partial_payload(envelope, unknown_payload_mask);
                    if value.is_some() {
                        self.find_or_insert(envelope, value, tag_field).formats |= formats;
                        has_partial_value = true;
                    }
                },
            );
        }
        if has_partial_value {
            return;
        }

        self.obfuscated_formats |= formats;
        if let Some(disabled) = obfuscation.with_obfuscator(0) {
            for_each_envelope(unobfuscated, disabled, word, |envelope, tag_field| {
                let candidate = self.find_or_insert(envelope, None, tag_field);
                candidate.formats_if_unobfuscated |= formats;
            });
        }
    }

    /// Returns the candidate that equals these parts in all but the format, adding it if necessary.
    fn find_or_insert(
        &mut self,
        envelope: Envelope,
        partial_value: Option<ValueConstraint>,
        unresolved_tag_field: Option<u16>,
    ) -> &mut Candidate {
        let (tag, payload) = (envelope.tag(), envelope.payload());
        let decoded = envelope.decode().ok();
        let is_canonical = partial_value.is_some()
            || decoded.is_some_and(|value| value.check_canonical(tag.format(), payload).is_ok());
        let value = decoded.filter(|_| tag.kind() != Kind::Opaque);
        let is_equal = |other: &Candidate| {
            let other_tag = other.envelope.tag();
            other.envelope.payload() == payload
                && other_tag.number() == tag.number()
                && other_tag.kind() == tag.kind()
                && (value.is_some() || other_tag.name() == tag.name())
                && other.value == value
                && other.partial_value == partial_value
                && other.is_canonical == is_canonical
                && other.unresolved_tag_field == unresolved_tag_field
        };
        if let Some(index) = self.list.iter().position(is_equal) {
            return &mut self.list[index];
        }
        let evidence_bits = match &value {
            Some(value) if is_canonical => count_evidence_bits(envelope, value),
            _ => 0,
        };
        self.list.push_mut(Candidate {
            envelope,
            value,
            partial_value,
            is_canonical,
            evidence_bits,
            formats: FormatSet::EMPTY,
            formats_if_unobfuscated: FormatSet::EMPTY,
            unresolved_tag_field,
        })
    }
}

/// Unpacks a word whose XOR has been undone, once for each tag that the permutation allows.
///
/// `visit` receives each envelope with its [`Candidate::unresolved_tag_field`].
fn for_each_envelope(
    unobfuscated: &Process,
    obfuscation: PartialObfuscation,
    word: u64,
    mut visit: impl FnMut(Envelope, Option<u16>),
) {
    let format = unobfuscated.format();
    let Some(envelope) = unobfuscated.unpack(word) else {
        return;
    };
    if !format.has_permutation() || envelope.tag().is_extended() {
        return visit(envelope, None);
    }
    let tag_field = envelope.tag().number();
    let is_resolved = obfuscation
        .permutation
        .entries()
        .contains(&Some(tag_field as u8));
    for number in obfuscation.permutation.candidate_tags(tag_field as u8) {
        if let Ok(retagged) =
            Tag::new(format, number).and_then(|tag| Envelope::new(tag, envelope.payload()))
        {
            visit(retagged, (!is_resolved).then_some(tag_field));
        }
    }
}
