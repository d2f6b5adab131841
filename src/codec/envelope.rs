//! Conversion between envelopes and values.

use super::bits::BitField;
use super::{
    EncodeError, Format, NoncanonicalError, Object, ParameterError, PayloadError, Tag, Value,
    const_try,
};

/// A tag and its payload: the contents of a word, independent of its layout and obfuscation.
///
/// ```
/// use objtag::{EncodeError, NoncanonicalError, Process, Target};
///
/// let process = Process::new("x86_64-apple-macos10.12".parse::<Target>()?.format());
/// let envelope = process.unpack(0x8000_0000_0000_0037).unwrap();
/// assert_eq!(envelope.tag().number(), 3);
///
/// // -2^55 fits the field and can be decoded, but Foundation never tags it.
/// assert_eq!(envelope.decode()?.to_string(), "long -36028797018963968");
/// assert_eq!(envelope.check_canonical(), Err(NoncanonicalError::NeverTagged(EncodeError::NumberOutOfRange)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    tag: Tag,
    payload: u64,
}

impl Envelope {
    /// Creates the envelope of `payload` under `tag`.
    ///
    /// # Errors
    ///
    /// If `payload` is wider than [`Tag::payload_bits`]. Apple's runtime would truncate it instead.
    pub const fn new(tag: Tag, payload: u64) -> Result<Self, ParameterError> {
        if payload >> tag.payload_bits() == 0 {
            Ok(Self { tag, payload })
        } else {
            Err(ParameterError::PayloadTooWide { tag, payload })
        }
    }

    pub(super) const fn unchecked(tag: Tag, payload: u64) -> Self {
        Self { tag, payload }
    }

    /// Returns the envelope that the system creates for `object` in `format`.
    ///
    /// # Errors
    ///
    /// If the system does not tag `object`.
    #[inline(always)]
    pub const fn encode(format: Format, object: Object<'_>) -> Result<Self, EncodeError> {
        let Some(tag) = Tag::for_kind(format, object.kind()) else {
            return Err(match format.layout() {
                Some(_) => EncodeError::UnsupportedKind(object.kind()),
                None => EncodeError::NoTaggedPointers,
            });
        };
        Ok(Self {
            tag,
            payload: const_try!(object.encode_payload(format)),
        })
    }

    /// The tag.
    pub const fn tag(self) -> Tag {
        self.tag
    }

    /// The payload, zero-extended.
    pub const fn payload(self) -> u64 {
        self.payload
    }

    /// The payload, sign-extended.
    pub const fn signed_payload(self) -> i64 {
        self.payload_field().extract_signed(self.payload)
    }

    /// The whole payload as one field.
    pub(crate) const fn payload_field(self) -> BitField {
        BitField::new(self.tag.payload_bits() - 1, 0, "payload")
    }

    /// Decodes the payload as Apple's decoder does, even if it is non-canonical.
    ///
    /// # Errors
    ///
    /// If the payload is invalid for the tag's kind.
    #[inline(always)]
    pub const fn decode(self) -> Result<Value, PayloadError> {
        Value::decode(self)
    }

    /// Checks that the envelope is canonical: that encoding its value produces this envelope.
    ///
    /// A payload with no public format counts as canonical.
    ///
    /// # Errors
    ///
    /// If the envelope is non-canonical.
    #[inline]
    pub const fn check_canonical(self) -> Result<(), NoncanonicalError> {
        const_try!(self.decode(), NoncanonicalError::Invalid)
            .check_canonical(self.tag.format(), self.payload)
    }
}
