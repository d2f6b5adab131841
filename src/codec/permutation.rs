//! The permutation that obfuscates the basic tags in the split layout.

use super::ParameterError;
use core::fmt;

/// A permutation of the tags 0 to 6: the tag field of a word holds `entries[tag]`. Entry 7 is always 7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Permutation([u8; 8]);

impl Permutation {
    /// The permutation of a process without obfuscation.
    pub const IDENTITY: Self = Self([0, 1, 2, 3, 4, 5, 6, 7]);

    /// The number of permutations.
    pub const COUNT: u16 = 5040;

    /// Creates a permutation from the bytes of `objc_debug_tag60_permutations`.
    ///
    /// # Errors
    ///
    /// If `entries` are not 0 to 6 in some order, followed by 7.
    pub const fn new(entries: [u8; 8]) -> Result<Self, ParameterError> {
        let mut seen = [false; 7];
        let mut tag = 0;
        while tag < 7 {
            let entry = entries[tag] as usize;
            if entry >= 7 || seen[entry] {
                return Err(ParameterError::InvalidPermutation(entries));
            }
            seen[entry] = true;
            tag += 1;
        }
        if entries[7] == 7 {
            Ok(Self(entries))
        } else {
            Err(ParameterError::InvalidPermutation(entries))
        }
    }

    /// Returns a different permutation for each `index` below [`Self::COUNT`]. Index 0 is the identity.
    pub const fn from_index(mut index: u16) -> Self {
        let mut entries = Self::IDENTITY.0;
        let mut remaining_count = 7;
        while remaining_count != 1 {
            let tag = 7 - remaining_count as usize;
            entries.swap(tag, tag + (index % remaining_count) as usize);
            index /= remaining_count;
            remaining_count -= 1;
        }
        Self(entries)
    }

    /// The value of the tag field for each tag.
    pub const fn entries(self) -> [u8; 8] {
        self.0
    }

    /// Whether this is [`Self::IDENTITY`].
    pub const fn is_identity(self) -> bool {
        u64::from_ne_bytes(self.0) == u64::from_ne_bytes(Self::IDENTITY.0)
    }
}

impl Default for Permutation {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl fmt::Display for Permutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0[..7]
            .iter()
            .try_for_each(|entry| write!(f, "{entry},"))?;
        f.write_str("7")
    }
}
