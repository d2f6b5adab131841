//! Parsing and formatting of words.

use super::ParseError;
use crate::Layout;

/// The value of each ASCII hex digit, and 0xff for any other byte.
///
/// A table avoids the branch between digits and letters, which random words mispredict.
const HEX_DIGIT_VALUES: [u8; 256] = {
    let mut values = [0xff; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

/// Parses a word in any form that a user may type or paste.
///
/// - `0x` means hex and `0d` decimal. Without a prefix, a word is hex if it has a letter.
/// - Spaces and `_` inside a word are ignored, as are quotes and punctuation around it.
/// - A negative decimal is the word with the same bits.
/// - Other text may surround a `0x` word.
///
/// ```
/// use objtag::text::parse_word;
///
/// assert_eq!(parse_word("0XB000_0000_0000_0012,"), Ok(0xb000_0000_0000_0012));
/// assert_eq!(parse_word("9223372036854775824"), Ok(0x8000_0000_0000_0010));
/// assert_eq!(parse_word("-6917529027641081071"), Ok(0xa000_0000_0000_0311));
/// assert_eq!(parse_word("<NSIndexPath: 0xc000000000000016>"), Ok(0xc000_0000_0000_0016));
/// assert!(parse_word("295\t551").is_err());
/// ```
///
/// # Errors
///
/// If `text` has no word or several that could be tagged, if the word exceeds 64 bits, or if it is
/// exactly 16 decimal digits, which could be hex or decimal.
#[inline]
pub fn parse_word(text: &str) -> Result<u64, ParseError> {
    let digits = text.as_bytes().strip_prefix(b"0x");
    match digits.and_then(parse_hex_digits) {
        Some(word) => Ok(word),
        None => parse_unsigned(text).or_else(|error| extract_word(text).ok_or(error)),
    }
}

/// Parses a number that is always hex, with or without `0x`, such as an obfuscator.
///
/// # Errors
///
/// If `text` is not a hex number of at most 64 bits.
pub fn parse_hex(text: &str) -> Result<u64, ParseError> {
    let parse = |text: &str| parse_hex_digits(text.strip_prefix("0x").unwrap_or(text).as_bytes());
    parse(text)
        .or_else(|| parse(&strip_separators(text)))
        .ok_or_else(|| ParseError::new(text, "a 64-bit hex number", "expected up to 16 hex digits"))
}

/// Returns `text` in lower case, without spaces, underscores or trailing commas.
fn strip_separators(text: &str) -> String {
    let mut stripped = text.trim().trim_end_matches(',').to_ascii_lowercase();
    // A tab or a carriage return separates two fields, so it stays and causes an error.
    stripped.retain(|c| c != '_' && (c.is_control() || !c.is_whitespace()));
    stripped
}

/// Parses a hex or decimal number that makes up all of `text`.
fn parse_unsigned(text: &str) -> Result<u64, ParseError> {
    let error = |expected: &str| ParseError::new(text, "a word", expected);
    let stripped = strip_separators(text);
    let decimal = stripped.strip_prefix("0d").unwrap_or(&stripped);
    let hex = stripped.strip_prefix("0x").unwrap_or(&stripped);
    let word = if !decimal.is_empty() && decimal.bytes().all(|byte| byte.is_ascii_digit()) {
        if stripped.len() == 16 {
            return Err(error(&format!(
                "it could be hex or decimal; write 0x{stripped} or 0d{decimal:0>16}"
            )));
        }
        decimal.parse().ok()
    } else if !hex.is_empty() && hex.bytes().all(is_hex_digit) && stripped != "0d" {
        parse_hex_digits(hex.as_bytes())
    } else {
        return Err(error("expected hex such as 0xb000000000000012, or decimal"));
    };
    word.ok_or_else(|| error("expected at most 64 bits"))
}

/// Finds a word that is negative, in quotes, or the only `0x` word in `text` that could be tagged.
fn extract_word(text: &str) -> Option<u64> {
    let unquoted =
        text.trim_matches(|c: char| c.is_whitespace() || "\"'`‘’“”<>()[].,;:".contains(c));
    if let Ok(negative @ ..0) = unquoted.parse::<i64>() {
        return Some(negative.cast_unsigned());
    }
    if let Ok(word) = parse_unsigned(unquoted) {
        return Some(word);
    }
    let mut words: Vec<u64> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
        .filter(|token| token.starts_with("0x") || token.starts_with("0X"))
        .map(|token| parse_unsigned(token).ok())
        .collect::<Option<_>>()?;
    if words.len() > 1 {
        words.retain(|&word| may_be_tagged(word));
        words.dedup();
    }
    (words.len() == 1).then(|| words[0])
}

/// Returns whether `word` has the tag bit of at least one layout.
#[inline]
pub(crate) fn may_be_tagged(word: u64) -> bool {
    word & (Layout::Lsb.tag_bit() | Layout::Msb.tag_bit()) != 0
}

#[inline]
pub(crate) fn is_hex_digit(byte: u8) -> bool {
    HEX_DIGIT_VALUES[usize::from(byte)] < 16
}

/// Parses one or more hex digits, without a prefix. Returns `None` if they exceed 64 bits.
#[inline]
pub(crate) fn parse_hex_digits(digits: &[u8]) -> Option<u64> {
    let (padding, digits) = digits.split_at(digits.len().saturating_sub(16));
    let (mut number, mut all_values) = (0, 0);
    for &digit in digits {
        let value = HEX_DIGIT_VALUES[usize::from(digit)];
        number = number << 4 | u64::from(value);
        all_values |= value;
    }
    let is_valid =
        all_values < 16 && !digits.is_empty() && padding.iter().all(|&digit| digit == b'0');
    is_valid.then_some(number)
}

/// Appends `0x` and all 16 digits. `write!` would take longer than decoding the word.
#[inline]
pub(crate) fn push_word(out: &mut Vec<u8>, word: u64) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    const PAIRS: [[u8; 2]; 256] = {
        let (mut pairs, mut byte) = ([[0; 2]; 256], 0);
        while byte < 256 {
            pairs[byte] = [DIGITS[byte / 16], DIGITS[byte % 16]];
            byte += 1;
        }
        pairs
    };
    out.extend_from_slice(b"0x");
    out.extend_from_slice(
        word.to_be_bytes()
            .map(|byte| PAIRS[usize::from(byte)])
            .as_flattened(),
    );
}

/// Appends `0x` and the digits, without leading zeros.
#[cfg(feature = "logs")]
#[inline]
pub(crate) fn push_hex(out: &mut Vec<u8>, number: u64) {
    let zeros = (number | 1).leading_zeros() / 4;
    push_word(out, number << (4 * zeros));
    out.truncate(out.len() - zeros as usize);
}

/// Appends a number in decimal.
#[inline]
pub(crate) fn push_integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
