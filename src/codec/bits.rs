//! Bit fields. Each payload declares its fields once, and uses them to decode, to encode and for diagrams.

use super::NumberType;
use core::fmt;

/// A contiguous range of bits.
#[derive(Clone, Copy)]
pub(crate) struct BitField {
    pub label: Label,
    /// The index of the least significant bit.
    pub low: u32,
    pub width: u32,
}

/// The label of a field in a diagram.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    Name(&'static str),
    Type(NumberType),
    Character(char),
    Index(usize),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Type(ty) => write!(f, "type: {ty}"),
            Self::Character(character) => write!(f, "{character:?}"),
            Self::Index(position) => write!(f, "index {position}"),
        }
    }
}

/// Returns a mask of the low `width` bits. `width` must be less than 64.
pub(super) const fn make_low_mask(width: u32) -> u64 {
    (1 << width) - 1
}

/// Returns the `width` bits of `word` that start at bit `low`.
pub(super) const fn extract_bits(word: u64, low: u32, width: u32) -> u64 {
    (word >> low) & make_low_mask(width)
}

impl BitField {
    /// The field from bit `high` down to bit `low`, inclusive.
    pub(super) const fn new(high: u32, low: u32, name: &'static str) -> Self {
        Self {
            label: Label::Name(name),
            low,
            width: high - low + 1,
        }
    }

    /// The largest unsigned value that fits in the field.
    pub(crate) const fn max(self) -> u64 {
        make_low_mask(self.width)
    }

    /// Returns the field's value in `payload`, zero-extended.
    pub(super) const fn extract(self, payload: u64) -> u64 {
        extract_bits(payload, self.low, self.width)
    }

    /// Returns the field's value in `payload`, sign-extended.
    pub(super) const fn extract_signed(self, payload: u64) -> i64 {
        (payload << (64 - self.width - self.low)) as i64 >> (64 - self.width)
    }

    /// Truncates `value` to the field's width, and shifts it into position. A payload is the sum of
    /// these results for its fields.
    pub(super) const fn insert(self, value: u64) -> u64 {
        (value & self.max()) << self.low
    }
}
