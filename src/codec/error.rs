//! The errors of the codec.

use super::{Format, Kind, NumberType, Tag, error_enum};
use core::fmt;

error_enum! {
    /// An invalid argument to a constructor of a process, a permutation, a tag or an envelope.
    #[non_exhaustive]
    pub enum ParameterError {
        InvalidObfuscator { obfuscator: u64, format: Format } =>
            "obfuscator {obfuscator:#x} {detail}",
            detail = ObfuscatorErrorDetail { obfuscator, mask: format.obfuscator_mask() };
        InvalidPermutation(entries: [u8; 8]) => "permutation {entries:?} must be 0 to 6 in some order, then 7";
        PermutationUnsupported => "this target does not permute tags: only arm64 does, from iOS 14 and macOS 11";
        InvalidTag { number: u16, format: Format } =>
            "there is no tag {number}: this target has {tags}", tags = match format.layout() {
                None => "no tagged pointers",
                Some(_) if format.has_extended_tags() => "tags 0 to 6 and 8 to 263",
                Some(_) => "tags 0 to 7",
            };
        PayloadTooWide { tag: Tag, payload: u64 } =>
            "payload {payload:#x} is wider than the {bits} bits of {tag}", bits = tag.payload_bits();
    }
}

/// Formats the reason why `obfuscator` is invalid in a format that allows only the bits of `mask`.
struct ObfuscatorErrorDetail {
    obfuscator: u64,
    mask: u64,
}

impl fmt::Display for ObfuscatorErrorDetail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mask == 0 {
            return f.write_str("must be 0: this target does not obfuscate");
        }
        let invalid_bits = self.obfuscator & !self.mask;
        write!(
            f,
            "has bits {invalid_bits:#x}, which this target always clears"
        )
    }
}

error_enum! {
    /// Why an object cannot be tagged. The system allocates it on the heap, or uses a constant object.
    #[non_exhaustive]
    pub enum EncodeError {
        NoTaggedPointers => "this target has no tagged pointers";
        UnsupportedKind(kind: Kind) => "this release has no known tagged {kind} format";
        ConstantBool => "a BOOL is one of two constant objects";
        FloatsUnsupported => "OS X 10.7 and 10.8 do not tag floats or doubles";
        NumberOutOfRange => "a number must lie strictly between -2^55 and 2^55";
        NonIntegral => "a float or double must be a whole number";
        NotFinite => "NaN and the infinities are not whole numbers";
        NegativeZero => "-0.0 would lose its sign as an integer";
        EmptyString => "the empty string is a constant object";
        NotAscii => "a string must be ASCII";
        StringTooLong(length: usize) => "string length {length} exceeds the maximum of 11";
        UnencodableCharacter { length: u8, bits: u8, character: char } =>
            "{length} characters need the {bits}-bit table, which lacks {character:?}",
            bits = if bits == 5 { "five" } else { "six" };
        DateLowBitsSet => "the old date format requires the low four bits of the double to be zero";
        DateOutOfRange => "a date must be zero, or at least 2^-80 and under 2^48 seconds from 2001";
        DateCollision => "the date 2^-16 would have the same payload as the date 0";
        DistantDate => "distantPast and distantFuture are constant objects";
        IndexPathTooLong { length: usize, max: u8 } => "index path length {length} exceeds the maximum of {max}";
        IndexOutOfRange { index: u64, max: u32 } => "index {index} exceeds the maximum of {max}";
        ObjectIdKeyOutOfRange(key: u64) => "primary key {key} needs more than 42 bits";
        XpcUint64OutOfRange => "an XPC uint64 must be under 2^52";
        XpcInt64OutOfRange => "an XPC int64 must lie strictly between -2^51 and 2^51";
    }
}

error_enum! {
    /// Why a payload cannot be decoded.
    #[non_exhaustive]
    pub enum PayloadError {
        InvalidNumberType(code: u8) => "{code} is not a number type on this target";
        NotAscii => "the string has a byte outside ASCII";
        InvalidIndexPathMarker(marker: u8) => "the low three bits of an index path must be 6, not {marker}";
        IndexPathTooLong(length: u8) => "index path length {length} exceeds the maximum for this target";
        ExtensionNotUtf8 => "the UTType's file extension is not UTF-8";
    }
}

error_enum! {
    /// Why a word is non-canonical, which means that no object encodes to it.
    ///
    /// Apple's decoder accepts every such word, except for [`Self::Invalid`].
    #[non_exhaustive]
    pub enum NoncanonicalError {
        Invalid(reason: PayloadError) => "{reason}";
        NeverTagged(reason: EncodeError) => "this value is never tagged: {reason}";
        OutOfRangeForType(ty: NumberType) => "the type {ty} cannot represent this value";
        PreservedBitSet => "the preserved bit (payload bit 3) is set";
        EmptyExtension => "the UTType's file extension is empty";
        UnusedBitsSet(bits: u64) => "the unused payload bits {bits:#x} are set";
    }
}

error_enum! {
    /// Why a word cannot be decoded: it is an ordinary pointer, or its payload is invalid.
    pub enum DecodeError {
        Untagged => "not a tagged pointer";
        Invalid(reason: PayloadError) => "{reason}";
    }
}
