//! Parsing primitives. They work on bytes, because a log need not be UTF-8.

use memchr::{memchr3, memmem, memrchr3};

/// Stands for a line break that is not in the log itself, such as an escaped `\n`. It ends a line for
/// the parsers, but not for line numbers or notes. It is ASCII whitespace.
pub const SOFT_BREAK: u8 = 0x0c;

pub fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | SOFT_BREAK)
}

pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Returns the start of the line that contains `index`.
pub fn find_line_start(text: &[u8], index: usize) -> usize {
    memrchr3(b'\n', b'\r', SOFT_BREAK, &text[..index]).map_or(0, |line_break| line_break + 1)
}

/// Returns the end of the line that contains `index`, excluding the line break.
pub fn find_line_end(text: &[u8], index: usize) -> usize {
    memchr3(b'\n', b'\r', SOFT_BREAK, &text[index..]).map_or(text.len(), |length| index + length)
}

/// Splits `text` after its longest prefix whose bytes all satisfy `predicate`.
#[inline]
pub fn split_while(text: &[u8], predicate: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(
        text.iter()
            .position(|&byte| !predicate(byte))
            .unwrap_or(text.len()),
    )
}

/// Splits `text` before its longest suffix whose bytes all satisfy `predicate`.
#[inline]
pub fn rsplit_while(text: &[u8], predicate: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(
        text.iter()
            .rposition(|&byte| !predicate(byte))
            .map_or(0, |index| index + 1),
    )
}

/// Splits `text` before the first occurrence of `byte`, or at its end.
pub fn split_at_byte(text: &[u8], byte: u8) -> (&[u8], &[u8]) {
    text.split_at(memchr::memchr(byte, text).unwrap_or(text.len()))
}

/// Removes the leading bytes that satisfy `predicate`.
#[inline]
pub fn trim_start_while(text: &[u8], predicate: impl Fn(u8) -> bool) -> &[u8] {
    split_while(text, predicate).1
}

/// Removes the trailing bytes that satisfy `predicate`.
#[inline]
pub fn trim_end_while(text: &[u8], predicate: impl Fn(u8) -> bool) -> &[u8] {
    rsplit_while(text, predicate).0
}

/// Removes `phrase` from the start of `text`. All whitespace is ignored, so the phrase may be wrapped.
#[inline]
pub fn strip_phrase_prefix<'a>(text: &'a [u8], phrase: &str) -> Option<&'a [u8]> {
    text.strip_prefix(phrase.as_bytes()).or_else(|| {
        let mut expected = phrase.bytes().filter(|&byte| byte != b' ');
        expected.try_fold(text, |rest, byte| {
            rest.trim_ascii_start().strip_prefix(&[byte])
        })
    })
}

/// Removes `phrase` from the end of `text`. All whitespace is ignored, so the phrase may be wrapped.
#[inline]
pub fn strip_phrase_suffix<'a>(text: &'a [u8], phrase: &str) -> Option<&'a [u8]> {
    text.strip_suffix(phrase.as_bytes()).or_else(|| {
        let mut expected = phrase.bytes().rev().filter(|&byte| byte != b' ');
        expected.try_fold(text, |rest, byte| {
            rest.trim_ascii_end().strip_suffix(&[byte])
        })
    })
}

/// Returns the text after the first occurrence of `needle`.
pub fn find_text_after<'a>(text: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    memmem::find(text, needle.as_bytes()).map(|start| &text[start + needle.len()..])
}

pub fn contains(text: &[u8], needle: &str) -> bool {
    find_text_after(text, needle).is_some()
}

/// Parses a decimal integer after optional whitespace, and returns it with the rest of `text`.
///
/// Line breaks between digits are ignored, so the number may be wrapped.
#[inline]
pub fn parse_decimal<T: TryFrom<i128>>(text: &[u8]) -> Option<(T, &[u8])> {
    let (sign, mut rest) = match text.trim_ascii_start() {
        [b'-', rest @ ..] => (-1, rest.trim_ascii_start()),
        [b'+', rest @ ..] => (1, rest.trim_ascii_start()),
        text => (1, text),
    };
    rest.first().filter(|byte| byte.is_ascii_digit())?;
    let mut magnitude = 0_u64;
    while let [byte, tail @ ..] = rest {
        if byte.is_ascii_digit() {
            magnitude = magnitude
                .checked_mul(10)?
                .checked_add((byte - b'0').into())?;
        } else if !is_line_break(*byte) {
            break;
        }
        rest = tail;
    }
    Some(((sign * i128::from(magnitude)).try_into().ok()?, rest))
}

pub fn is_quote_prefix_byte(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'/' | b'#' | b'>' | b'*')
}

/// Removes the comment or quotation marks that `line` starts with, and the spaces around them.
#[inline]
pub fn strip_quote_prefix(line: &[u8]) -> &[u8] {
    let (prefix, rest) = split_while(line, is_quote_prefix_byte);
    if prefix.trim_ascii().is_empty() {
        line
    } else {
        rest
    }
}
