//! Conversion between words and envelopes, which applies a process's layout and obfuscation.

use super::bits::extract_bits;
use super::{
    Date, DecodeError, EncodeError, Envelope, Format, Kind, Layout, Number, Object, ParameterError,
    Permutation, Tag, TaggedString, Value, const_try,
};

/// The codec for the words of one running process: its format, obfuscator and permutation.
///
/// ```
/// use objtag::{Object, Process, Target};
///
/// let target: Target = "x86_64-apple-macos10.14".parse()?;
/// let process = Process::new(target.format()).with_obfuscator(0x56b1_9f9c_2784_8d66)?;
///
/// assert_eq!(process.decode(0x56b1_9f9c_14b6_bc53)?.to_string(), r#"string "123""#);
/// assert_eq!(process.encode(Object::Int(123))?, 0x56b1_9f9c_2784_f641);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    format: Format,
    obfuscator: u64,
    permutation: Permutation,
    // The remaining fields are computed from those three, and cached for speed.
    tag_bit: u64,
    tag_shift: u32,
    payload_shift: u32,
    /// The tag number for each value of the tag field.
    inverse_permutation: [u8; 8],
    /// The results of [`Self::tag_pattern`] for a number, a string and a date.
    tag_patterns: [u64; 3],
}

/// The indexes of a word's class in the runtime's class tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The index into the basic class table.
    pub basic: u8,
    /// The index into the extended class table, if the word has an extended tag.
    pub extended: Option<u8>,
}

impl Process {
    /// Creates a process with obfuscator 0 and the identity permutation.
    ///
    /// From macOS 10.14 and iOS 12 real processes are obfuscated, so call [`Self::with_obfuscator`]
    /// and [`Self::with_permutation`] too. Without them, their words decode to wrong values.
    pub const fn new(format: Format) -> Self {
        Self::unchecked(format, 0, Permutation::IDENTITY)
    }

    pub(crate) const fn unchecked(
        format: Format,
        obfuscator: u64,
        permutation: Permutation,
    ) -> Self {
        let (tag_bit, tag_shift, payload_shift) = match format.layout() {
            Some(layout) => (
                layout.tag_bit(),
                layout.tag_shift(),
                layout.payload_shift(false),
            ),
            None => (0, 0, 0),
        };
        let (mut inverse_permutation, mut number) = ([0; 8], 0);
        while number != 8 {
            inverse_permutation[permutation.entries()[number] as usize] = number as u8;
            number += 1;
        }
        let process = Self {
            format,
            obfuscator,
            permutation,
            tag_bit,
            tag_shift,
            payload_shift,
            inverse_permutation,
            tag_patterns: [0; 3],
        };
        let tag_patterns = [
            process.tag_pattern(Kind::Number),
            process.tag_pattern(Kind::String),
            process.tag_pattern(Kind::Date),
        ];
        Self {
            tag_patterns,
            ..process
        }
    }

    /// The mask of the tag bit and the tag field.
    const fn tag_mask(&self) -> u64 {
        self.tag_bit + (7 << self.tag_shift)
    }

    /// The value of `word & self.tag_mask()` for every word of `kind`. If the format has no tag for
    /// `kind`, it is a value that no word matches.
    const fn tag_pattern(&self, kind: Kind) -> u64 {
        match Tag::for_kind(self.format, kind) {
            Some(tag) => self.pack_envelope(Envelope::unchecked(tag, 0)) & self.tag_mask(),
            None => u64::MAX,
        }
    }

    /// Sets the obfuscator, which is the value of `objc_debug_taggedpointer_obfuscator`.
    ///
    /// # Errors
    ///
    /// If `obfuscator` has a bit outside [`Format::obfuscator_mask`].
    pub const fn with_obfuscator(self, obfuscator: u64) -> Result<Self, ParameterError> {
        if obfuscator & !self.format.obfuscator_mask() != 0 {
            return Err(ParameterError::InvalidObfuscator {
                obfuscator,
                format: self.format,
            });
        }
        Ok(Self::unchecked(self.format, obfuscator, self.permutation))
    }

    /// Sets the permutation, which is the value of `objc_debug_tag60_permutations`.
    ///
    /// # Errors
    ///
    /// If `permutation` is not the identity, and the layout is not the split layout.
    pub const fn with_permutation(self, permutation: Permutation) -> Result<Self, ParameterError> {
        if self.format.has_permutation() {
            Ok(Self::unchecked(self.format, self.obfuscator, permutation))
        } else if permutation.is_identity() {
            Ok(self)
        } else {
            Err(ParameterError::PermutationUnsupported)
        }
    }

    /// The format.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// The obfuscator.
    pub const fn obfuscator(&self) -> u64 {
        self.obfuscator
    }

    /// The permutation.
    pub const fn permutation(&self) -> Permutation {
        self.permutation
    }

    /// Decodes `word` as Apple's decoder does.
    ///
    /// That decoder also accepts non-canonical words. To detect those, use [`Self::unpack`] and
    /// [`Envelope::check_canonical`].
    ///
    /// # Errors
    ///
    /// If `word` is not tagged, or its payload is invalid.
    #[inline(always)]
    pub const fn decode(&self, word: u64) -> Result<Value, DecodeError> {
        // Fast path for the three common kinds. Without an `Envelope`, a number decodes twice as fast.
        let [number, string, date] = self.tag_patterns;
        let (tag_pattern, payload) = (
            word & self.tag_mask(),
            extract_bits(word ^ self.obfuscator, self.payload_shift, 60),
        );
        if tag_pattern == number {
            Ok(Value::Number(const_try!(
                Number::decode(self.format, payload),
                DecodeError::Invalid
            )))
        } else if tag_pattern == string {
            Ok(Value::String(const_try!(
                TaggedString::decode(self.format, payload),
                DecodeError::Invalid
            )))
        } else if tag_pattern == date {
            Ok(Value::Date(Date::decode(self.format, payload)))
        } else {
            self.decode_slow(word)
        }
    }

    #[inline(never)]
    const fn decode_slow(&self, word: u64) -> Result<Value, DecodeError> {
        match self.unpack(word) {
            Some(envelope) => Ok(const_try!(envelope.decode(), DecodeError::Invalid)),
            None => Err(DecodeError::Untagged),
        }
    }

    /// Returns the word that the system creates for `object`.
    ///
    /// # Errors
    ///
    /// If the system does not tag `object`.
    #[inline(always)]
    pub const fn encode(&self, object: Object<'_>) -> Result<u64, EncodeError> {
        let envelope = const_try!(Envelope::encode(self.format, object));
        Ok(self.pack_envelope(envelope))
    }

    /// Returns the tag and payload of `word`, or `None` if it is not tagged.
    #[inline]
    pub const fn unpack(&self, word: u64) -> Option<Envelope> {
        if word & self.tag_bit == 0 {
            return None;
        }
        let deobfuscated = word ^ self.obfuscator;
        let number =
            self.inverse_permutation[extract_bits(deobfuscated, self.tag_shift, 3) as usize] as u16;
        if number == Tag::EXTENDED_MARKER
            && self.format.has_extended_tags()
            && let Some(layout) = self.format.layout()
        {
            return Some(self.unpack_extended(layout, word));
        }
        Some(Envelope::unchecked(
            Tag::unchecked(self.format, number),
            extract_bits(deobfuscated, self.payload_shift, 60),
        ))
    }

    const fn unpack_extended(&self, layout: Layout, word: u64) -> Envelope {
        let deobfuscated = self.xor_extended(word);
        let number =
            extract_bits(deobfuscated, layout.extended_tag_shift(), 8) as u16 + Tag::FIRST_EXTENDED;
        let tag = Tag::unchecked(self.format, number);
        Envelope::unchecked(
            tag,
            extract_bits(deobfuscated, layout.payload_shift(true), tag.payload_bits()),
        )
    }

    /// Returns the word that holds `payload` under the tag numbered `tag`.
    ///
    /// # Errors
    ///
    /// If the format has no such tag, or `payload` is too wide for the tag.
    #[inline]
    pub const fn pack(&self, tag: u16, payload: u64) -> Result<u64, ParameterError> {
        let tag = const_try!(Tag::new(self.format, tag));
        let envelope = const_try!(Envelope::new(tag, payload));
        Ok(self.pack_envelope(envelope))
    }

    #[inline]
    const fn pack_envelope(&self, envelope: Envelope) -> u64 {
        let (tag, payload) = (envelope.tag(), envelope.payload());
        match self.format.layout() {
            Some(layout) if tag.is_extended() => {
                let marker = (Tag::EXTENDED_MARKER as u64) << self.tag_shift;
                let number =
                    ((tag.number() - Tag::FIRST_EXTENDED) as u64) << layout.extended_tag_shift();
                self.xor_extended(
                    self.tag_bit + marker + number + (payload << layout.payload_shift(true)),
                )
            }
            _ => {
                let number = (self.permutation.entries()[tag.number() as usize % 8] as u64)
                    << self.tag_shift;
                (self.tag_bit + number + (payload << self.payload_shift)) ^ self.obfuscator
            }
        }
    }

    /// Applies or removes the obfuscator of a word with an extended tag.
    const fn xor_extended(&self, word: u64) -> u64 {
        if self.format.skips_obfuscation(word) {
            word
        } else {
            word ^ self.obfuscator
        }
    }

    /// Returns the class slots of `word`, or `None` if it is not tagged. As in Apple's runtime, they are
    /// bits of the obfuscated word.
    #[inline]
    pub const fn slot(&self, word: u64) -> Option<Slot> {
        let (Some(layout), Some(envelope)) = (self.format.layout(), self.unpack(word)) else {
            return None;
        };
        let extended = extract_bits(word, layout.extended_tag_shift(), 8) as u8;
        Some(Slot {
            basic: layout.slot_field().extract(word) as u8,
            extended: if envelope.tag().is_extended() {
                Some(extended)
            } else {
                None
            },
        })
    }
}
