//! Recognition of a hex word that may be a tagged pointer.

use super::bytes::{
    is_line_break, split_while, strip_quote_prefix, trim_end_while, trim_start_while,
};
use crate::text::word::{is_hex_digit, may_be_tagged, parse_hex_digits};
use std::ops::{Range, RangeInclusive};

/// The number of digits of a word that uses its top byte, as every obfuscated word does.
const FULL_DIGIT_COUNTS: RangeInclusive<usize> = 15..=16;

/// A run of at most this many digits at the start of a line could be a year or a frame number.
const MAX_AMBIGUOUS_DIGITS: usize = 4;

/// No terminal or editor wraps a line that is shorter than this.
const MIN_WRAPPED_LINE_BYTES: usize = 32;

/// The unified log's thread and activity IDs have at most this many digits.
const MAX_COLUMN_DIGITS: usize = 9;

/// Parses the word whose `0x` has its `x` at `x_index`, and returns the word and its range.
///
/// Returns `None` if there is no whole word there, or if it cannot be a tagged pointer.
pub fn parse_hex_word(text: &[u8], x_index: usize) -> Option<(u64, Range<usize>)> {
    let before = trim_end_while(&text[..x_index], is_line_break).strip_suffix(b"0")?;
    let (digits, rest) = split_while(&text[x_index + 1..], is_hex_digit);
    let is_log_column = digits.len() <= MAX_COLUMN_DIGITS
        && rest.starts_with(b"  ")
        && matches!(before, [.., b' ' | b'0'..=b'9', b' ']);
    if is_log_column || digits.len() > *FULL_DIGIT_COUNTS.end() {
        return None;
    }
    let through_digits = &text[..text.len() - rest.len()];
    let (word, rest) = match parse_continuation(through_digits, digits.len(), rest) {
        Some((more_digits, rest)) => (parse_hex_digits(&[digits, more_digits].concat())?, rest),
        None if is_truncated(digits, rest) => return None,
        None => (parse_hex_digits(digits)?, rest),
    };
    let is_inside_token = before
        .last()
        .into_iter()
        .chain(rest.first())
        .any(u8::is_ascii_alphanumeric);
    (may_be_tagged(word) && !is_inside_token)
        .then_some((word, before.len()..text.len() - rest.len()))
}

/// Returns the digits with which a wrapped word continues on the next line, and the text after them.
fn parse_continuation<'a>(
    through_digits: &[u8],
    digit_count: usize,
    rest: &'a [u8],
) -> Option<(&'a [u8], &'a [u8])> {
    rest.first().filter(|&&byte| is_line_break(byte))?;
    let next_line = strip_quote_prefix(trim_start_while(rest, is_line_break));
    let (more_digits, rest) = split_while(next_line, is_hex_digit);
    if more_digits.is_empty() || !FULL_DIGIT_COUNTS.contains(&(digit_count + more_digits.len())) {
        return None;
    }
    let ends_like_word = matches!(
        rest,
        [] | [b'\'' | b'"' | b'>', ..] | [b' ', b'(' | b'<' | b'@' | b'[', ..]
    ) || is_line_break(rest[0]);
    let mut line_bytes = through_digits.iter().rev().take(MIN_WRAPPED_LINE_BYTES);
    let follows_long_line = !line_bytes.any(|&byte| is_line_break(byte));
    (more_digits.len() > MAX_AMBIGUOUS_DIGITS || ends_like_word && follows_long_line)
        .then_some((more_digits, rest))
}

/// Returns whether an ellipsis has replaced the word's last digits, as in the title of an issue.
fn is_truncated(digits: &[u8], rest: &[u8]) -> bool {
    digits.len() < *FULL_DIGIT_COUNTS.end() && starts_with_ellipsis(rest)
}

pub fn starts_with_ellipsis(text: &[u8]) -> bool {
    text.starts_with(b"...") || text.starts_with("…".as_bytes())
}
