//! `NSTaggedPointerString`. The length alone selects one of three packings.
//!
//! ```text
//! [59..4 characters][3..0 length]
//!
//! length 0..7     8 bits each   ASCII                       first character lowest
//! length 8..9     6 bits each   the 64 of the table         last character lowest
//! length 10..11   5 bits each   the first 32 of the table   last character lowest
//! ```
//!
//! No loop in the fast paths depends on the length. Its exit branch would be mispredicted, which costs
//! more than processing a few extra characters.

use super::bits::{BitField, Label, make_low_mask};
use super::{EncodeError, Format, PayloadError, const_try};
use core::fmt;

const CHARACTERS: BitField = BitField::new(59, 4, "characters");
const LENGTH: BitField = BitField::new(3, 0, "length");

/// The characters of the packed strings. The code of a character is its index.
pub(super) const TABLE: &[u8; 64] =
    b"eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";

/// The top bit of every byte, which ASCII leaves clear.
const NON_ASCII_BITS: u64 = 0x8080_8080_8080_8080;

/// The number of bits for each character of a string of this length.
const fn get_character_width(length: u32) -> u32 {
    match length {
        0..=7 => 8,
        8..=9 => 6,
        _ => 5,
    }
}

/// The ASCII text of a tagged string. It may contain NUL and other control characters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TaggedString {
    /// The text, padded with zeros. The last byte is the length.
    bytes: [u8; 16],
}

impl TaggedString {
    /// The text as bytes.
    #[inline]
    pub const fn as_bytes(&self) -> &[u8] {
        self.bytes.split_at(self.bytes[15] as usize).0
    }

    /// The text.
    #[inline]
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.as_bytes()) {
            Ok(text) => text,
            Err(_) => "",
        }
    }

    #[inline(always)]
    pub(super) const fn decode(format: Format, payload: u64) -> Result<Self, PayloadError> {
        let (codes, length) = (CHARACTERS.extract(payload), LENGTH.extract(payload) as u32);
        let text = match length {
            0..=7 => const_try!(unpack_ascii(codes, length)),
            8..=11 => unpack_codes::<11>(format.string_table(), codes, length),
            // A longer string is non-canonical, but Apple's decoder does not check the length.
            12.. => unpack_codes::<15>(format.string_table(), codes, length),
        };
        Ok(Self {
            bytes: (text + ((length as u128) << 120)).to_le_bytes(),
        })
    }

    pub(super) fn fields(self) -> impl Iterator<Item = BitField> {
        let length = self.as_bytes().len() as u32;
        let width = get_character_width(length);
        let characters = (0..length)
            .filter(move |_| length <= 11)
            .map(move |position| {
                let field_index = if length <= 7 {
                    position
                } else {
                    length - 1 - position
                };
                BitField {
                    label: Label::Character(self.bytes[position as usize].into()),
                    low: CHARACTERS.low + width * field_index,
                    width,
                }
            });
        characters
            .chain((length > 11).then_some(CHARACTERS))
            .chain([LENGTH])
    }
}

impl fmt::Debug for TaggedString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Returns the bytes of an eight-bit string, first character lowest.
#[inline(always)]
const fn unpack_ascii(codes: u64, length: u32) -> Result<u128, PayloadError> {
    let text = codes & make_low_mask(8 * length);
    if text & NON_ASCII_BITS == 0 {
        Ok(text as u128)
    } else {
        Err(PayloadError::NotAscii)
    }
}

/// Returns the bytes of a six-bit or five-bit string, first character lowest.
///
/// It decodes `MAX_LENGTH` characters, and then drops those beyond `length`.
#[inline(always)]
const fn unpack_codes<const MAX_LENGTH: u32>(
    table: &[u8; 64],
    mut codes: u64,
    length: u32,
) -> u128 {
    let width = get_character_width(length);
    let (mut text, mut count) = (0, 0);
    while count < MAX_LENGTH {
        text = (text << 8) + table[(codes & make_low_mask(width)) as usize] as u128;
        codes >>= width;
        count += 1;
    }
    text >> (8 * (MAX_LENGTH - length))
}

#[inline(always)]
pub(super) const fn encode(text: &[u8]) -> Result<u64, EncodeError> {
    let codes = match text.len() {
        1..=7 => pack_ascii(text),
        8..=11 => pack_codes(text),
        _ => None,
    };
    match codes {
        Some(codes) => Ok(CHARACTERS.insert(codes) + LENGTH.insert(text.len() as u64)),
        None => Err(classify_error(text)),
    }
}

/// Packs 1 to 7 bytes, first byte lowest. Returns `None` if they are not ASCII.
///
/// The first, middle and last byte cover the lengths 1 to 3. The first four and the last four bytes cover
/// the lengths 4 to 7. Where these overlap, they have the same bits.
#[inline(always)]
const fn pack_ascii(text: &[u8]) -> Option<u64> {
    let positions = [0, text.len() / 2, text.len() - 1];
    let (mut codes, mut index) = (0, 0);
    while index < positions.len() {
        codes |= (text[positions[index]] as u64) << (8 * positions[index]);
        index += 1;
    }

    // A shorter text is replaced by zeros. An `if` would compile to an unpredictable branch.
    let text = [&[0; 4], text][(text.len() >= 4) as usize];
    if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
        codes |= u32::from_le_bytes(*head) as u64;
        codes |= (u32::from_le_bytes(*tail) as u64) << (8 * (text.len() - 4));
    }
    if codes & NON_ASCII_BITS == 0 {
        Some(codes)
    } else {
        None
    }
}

/// Packs the codes of 8 to 11 characters, last character lowest. Returns `None` if a character has no code.
///
/// The first eight and the last three characters cover these lengths. Where they overlap, they have the
/// same bits.
#[inline(always)]
const fn pack_codes(text: &[u8]) -> Option<u64> {
    let (Some(head), Some(tail)) = (text.first_chunk::<8>(), text.last_chunk::<3>()) else {
        return None;
    };
    let length = text.len() as u32;
    let width = get_character_width(length);
    let codes = pack_chunk(head, width) << (width * (length - 8)) | pack_chunk(tail, width);
    if codes <= CHARACTERS.max() {
        Some(codes)
    } else {
        None
    }
}

/// Packs the codes of `chunk`, last character lowest. A missing code is -1, and so sets all higher bits.
#[inline(always)]
const fn pack_chunk<const N: usize>(chunk: &[u8; N], width: u32) -> u64 {
    let (mut codes, mut position) = (0, 0);
    while position < N {
        codes = codes << width | look_up_code(chunk[position], width) as u64;
        position += 1;
    }
    codes
}

/// Returns the code of `character` in the packing with `width` bits, 5 or 6. Returns -1 if it has none.
#[inline(always)]
const fn look_up_code(character: u8, width: u32) -> i8 {
    const fn invert_table(width: u32) -> [i8; 256] {
        let (mut codes, mut code) = ([-1; 256], 0);
        while code < 1 << width {
            codes[TABLE[code] as usize] = code as i8;
            code += 1;
        }
        codes
    }
    const CODES: &[[i8; 256]; 2] = &[invert_table(5), invert_table(6)];
    CODES[(width == 6) as usize][character as usize]
}

/// Returns the reason why `text` cannot be tagged. The caller has found that it cannot.
#[cold]
const fn classify_error(text: &[u8]) -> EncodeError {
    if !text.is_ascii() {
        return EncodeError::NotAscii;
    }
    if text.len() > 11 {
        return EncodeError::StringTooLong(text.len());
    }
    let width = get_character_width(text.len() as u32);
    let mut remaining = text;
    while let [byte, rest @ ..] = remaining {
        if look_up_code(*byte, width) == -1 {
            return EncodeError::UnencodableCharacter {
                length: text.len() as u8,
                bits: width as u8,
                character: *byte as char,
            };
        }
        remaining = rest;
    }
    EncodeError::EmptyString
}
