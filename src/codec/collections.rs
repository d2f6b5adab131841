//! `NSIndexPath` and `NSIndexSet`.
//!
//! ```text
//! old path   [59..6 six 9-bit indexes, first lowest][5..3 length][2..0 = 6]
//! new path   [59..8 four 13-bit indexes, first lowest][7..6 = 0][5..3 length][2..0 = 6]
//! set        bit n is set when n is a member
//! ```

use super::bits::{BitField, Label};
use super::{EncodeError, Format, FormatVersion, PayloadError};
use core::fmt;

const LENGTH: BitField = BitField::new(5, 3, "length");
const MARKER: BitField = BitField::new(2, 0, "always 6");

/// The maximum number of indexes in a path.
const fn get_max_path_length(format: Format) -> u8 {
    if format.is_at_least(FormatVersion::ElCapitan) {
        4
    } else {
        6
    }
}

/// The field of the index at `position` in a path.
const fn get_index_field(format: Format, position: usize) -> BitField {
    let (start, width) = if format.is_at_least(FormatVersion::ElCapitan) {
        (8, 13)
    } else {
        (6, 9)
    };
    BitField {
        label: Label::Index(position),
        low: start + width * position as u32,
        width,
    }
}

/// A tagged index path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndexPath {
    indexes: [u16; 6],
    length: u8,
}

impl IndexPath {
    /// The indexes, outermost first.
    pub const fn indexes(&self) -> &[u16] {
        self.indexes.split_at(self.length as usize).0
    }

    pub(super) fn fields(self, format: Format) -> impl Iterator<Item = BitField> {
        (0..self.length.into())
            .map(move |position| get_index_field(format, position))
            .chain([LENGTH, MARKER])
    }

    pub(super) const fn decode(format: Format, payload: u64) -> Result<Self, PayloadError> {
        let (marker, length) = (MARKER.extract(payload) as u8, LENGTH.extract(payload) as u8);
        if marker != 6 {
            return Err(PayloadError::InvalidIndexPathMarker(marker));
        }
        if length > get_max_path_length(format) {
            return Err(PayloadError::IndexPathTooLong(length));
        }
        let (mut indexes, mut position) = ([0; 6], 0);
        while position < length as usize {
            indexes[position] = get_index_field(format, position).extract(payload) as u16;
            position += 1;
        }
        Ok(Self { indexes, length })
    }

    pub(super) const fn encode(format: Format, indexes: &[u64]) -> Result<u64, EncodeError> {
        if indexes.len() > get_max_path_length(format) as usize {
            return Err(EncodeError::IndexPathTooLong {
                length: indexes.len(),
                max: get_max_path_length(format),
            });
        }
        let (mut payload, mut position) =
            (LENGTH.insert(indexes.len() as u64) + MARKER.insert(6), 0);
        while position < indexes.len() {
            let field = get_index_field(format, position);
            if indexes[position] > field.max() {
                return Err(EncodeError::IndexOutOfRange {
                    index: indexes[position],
                    max: field.max() as u32,
                });
            }
            payload += field.insert(indexes[position]);
            position += 1;
        }
        Ok(payload)
    }

    /// Encodes the indexes of this path.
    pub(super) const fn reencode(self, format: Format) -> Result<u64, EncodeError> {
        let [a, b, c, d, e, f] = self.indexes;
        let indexes = [a as u64, b as u64, c as u64, d as u64, e as u64, f as u64];
        Self::encode(format, indexes.split_at(self.length as usize).0)
    }
}

/// A tagged index set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IndexSet {
    bits: u64,
}

impl IndexSet {
    const MAX: u8 = 51;
    pub(super) const MEMBERS: BitField = BitField::new(Self::MAX as u32, 0, "members");

    /// The members, ascending.
    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..=Self::MAX).filter(move |member| self.bits >> member & 1 == 1)
    }

    pub(super) const fn decode(payload: u64) -> Self {
        Self { bits: payload }
    }

    pub(super) const fn encode(mut members: &[u64]) -> Result<u64, EncodeError> {
        let mut payload = 0;
        while let [member, rest @ ..] = members {
            if *member > Self::MAX as u64 {
                return Err(EncodeError::IndexOutOfRange {
                    index: *member,
                    max: Self::MAX as u32,
                });
            }
            payload |= 1 << *member;
            members = rest;
        }
        Ok(payload)
    }
}

impl fmt::Debug for IndexSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.members()).finish()
    }
}
