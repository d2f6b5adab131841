//! Payloads that can be decoded but not encoded, because they depend on the state of the process.

use super::PayloadError;
use super::bits::BitField;
use core::fmt;

/// A `UTType` that is identified by its file extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UtType {
    extension: [u8; 8],
    is_package: bool,
}

impl UtType {
    pub(super) const FIELDS: [BitField; 2] = [
        BitField::new(48, 48, "parent"),
        BitField::new(47, 0, "file extension"),
    ];

    /// The file extension: up to six bytes.
    pub const fn extension(&self) -> &str {
        let length = 8 - u64::from_le_bytes(self.extension).leading_zeros() / 8;
        match str::from_utf8(self.extension.split_at(length as usize).0) {
            Ok(extension) => extension,
            Err(_) => "",
        }
    }

    /// Whether the parent type is `UTTypePackage`. Otherwise it is `UTTypeData`.
    pub const fn is_package(self) -> bool {
        self.is_package
    }

    pub(super) const fn parent_name(self) -> &'static str {
        if self.is_package {
            "UTTypePackage"
        } else {
            "UTTypeData"
        }
    }

    pub(super) const fn decode(payload: u64) -> Result<Self, PayloadError> {
        let [parent, extension] = Self::FIELDS;
        let (stored, mut bytes, mut length) = (extension.extract(payload).to_le_bytes(), [0; 8], 0);
        // Apple's decoder stops at the first zero byte. The field has six bytes, so `stored` has one.
        while stored[length] != 0 {
            bytes[length] = stored[length];
            length += 1;
        }
        if str::from_utf8(&bytes).is_err() {
            return Err(PayloadError::ExtensionNotUtf8);
        }
        Ok(Self {
            extension: bytes,
            is_package: parent.extract(payload) == 1,
        })
    }

    pub(super) const fn encode(self) -> u64 {
        let [parent, extension] = Self::FIELDS;
        parent.insert(self.is_package as u64) + extension.insert(u64::from_le_bytes(self.extension))
    }
}

/// A string whose ASCII bytes are in the process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndirectString {
    /// The address of the bytes.
    pub address: u64,
    /// The number of bytes.
    pub length: u16,
}

impl IndirectString {
    pub(super) const FIELDS: [BitField; 2] = [
        BitField::new(59, 47, "length"),
        BitField::new(46, 0, "address"),
    ];

    pub(super) const fn decode(payload: u64) -> Self {
        let [length, address] = Self::FIELDS;
        Self {
            address: address.extract(payload),
            length: length.extract(payload) as u16,
        }
    }
}

/// A string in a property list file that the process has mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MappedString {
    /// The offset of the string in the file.
    pub offset: u32,
    /// The index of the file among the process's mapped property lists.
    pub mapping: u16,
    /// The length of the string.
    pub length: u16,
    /// Whether it is stored as UTF-16.
    pub utf16: bool,
}

impl MappedString {
    pub(super) const FIELDS: [BitField; 4] = [
        BitField::new(51, 24, "offset"),
        BitField::new(23, 14, "mapping"),
        BitField::new(13, 1, "length"),
        BitField::new(0, 0, "UTF-16"),
    ];

    pub(super) const fn decode(payload: u64) -> Self {
        let [offset, mapping, length, utf16] = Self::FIELDS;
        Self {
            offset: offset.extract(payload) as u32,
            mapping: mapping.extract(payload) as u16,
            length: length.extract(payload) as u16,
            utf16: utf16.extract(payload) == 1,
        }
    }
}

impl fmt::Display for MappedString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            offset,
            mapping,
            length,
            utf16,
        } = *self;
        let encoding = if utf16 { "UTF-16 " } else { "" };
        write!(
            f,
            "mapped {encoding}string of length {length} at offset {offset} of mapping {mapping}"
        )
    }
}
