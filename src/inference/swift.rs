//! Words of the Swift runtime that look like tagged pointers.

use super::heuristics::MAPPED_ADDRESSES;
use std::fmt;

/// The offsets of the first 16 fields of an object, as a mask.
const FIELD_OFFSET_MASK: u64 = 0x78;

/// A shorter String is stored inline, and a longer one is rare.
const OUT_OF_LINE_STRING_LENGTHS: std::ops::Range<u64> = 16..1 << 18;

/// A word that has the tag bit, but is more likely to be a value of the Swift runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SwiftWord {
    /// The placeholder that Swift stores in a Dictionary or Set while it modifies it.
    Placeholder {
        /// The offset of the field that was accessed through the placeholder.
        offset: u64,
    },
    /// The first word of an ASCII String: its flags and its length.
    StringCount {
        /// The length in bytes.
        length: u64,
    },
    /// The second word of a String literal: its flags and the address of its characters.
    StringObject,
}

impl SwiftWord {
    /// Returns what `word` is likely to be, if it has the bit pattern of one of these.
    pub fn from_word(word: u64) -> Option<Self> {
        let (flags, rest) = (word >> 60, word & u64::MAX >> 4);
        match flags {
            0x8 if rest & !FIELD_OFFSET_MASK == 0 => Some(Self::Placeholder { offset: rest }),
            0x8 if MAPPED_ADDRESSES.contains(&rest) && rest % 16 == 0 => Some(Self::StringObject),
            0xd | 0xf if OUT_OF_LINE_STRING_LENGTHS.contains(&rest) => {
                Some(Self::StringCount { length: rest })
            }
            _ => None,
        }
    }
}

impl fmt::Display for SwiftWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Placeholder { offset } => {
                f.write_str("Swift's placeholder in a Dictionary or Set that is being changed")?;
                if offset != 0 {
                    write!(f, ", plus {offset:#x}")?;
                }
                f.write_str(": a data race")
            }
            Self::StringCount { length } => {
                write!(f, "the first word of a Swift String of {length} bytes")
            }
            Self::StringObject => {
                f.write_str("the second word of a Swift String, which points to a literal")
            }
        }
    }
}
