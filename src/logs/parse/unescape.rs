//! Removal of the escapes that JSON, HTML, Markdown and terminals add to a log.

use super::bytes::{SOFT_BREAK, is_line_break};
use memchr::{memchr, memchr2, memchr3};

/// The first byte of a terminal's colour code.
const ESCAPE: u8 = 0x1b;

/// The first byte of a no-break space in UTF-8.
const NO_BREAK_SPACE_LEAD: u8 = 0xc2;

/// Returns a copy of `text` without escapes and colour codes, or `None` if it has none.
///
/// Each line is padded to its original length with [`SOFT_BREAK`], so every line keeps its offset.
/// Bytes that are not UTF-8 are copied unchanged.
pub fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let find_colour_code =
        |from: usize| memchr(ESCAPE, &text[from..]).map_or(text.len(), |index| from + index);
    let mut result: Option<Vec<u8>> = None;
    let mut next_colour_code = find_colour_code(0);
    let mut end = 0;
    loop {
        if next_colour_code < end {
            next_colour_code = find_colour_code(end);
        }
        let start = memchr3(
            b'&',
            b'\\',
            NO_BREAK_SPACE_LEAD,
            &text[end..next_colour_code],
        )
        .map_or(next_colour_code, |index| end + index);
        if start == text.len() {
            return result;
        }
        end = memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |index| start + index);
        let unescaped = unescape_line(&text[start..end]);
        // Two HTML entities are shorter than the characters that they stand for.
        if unescaped.len() < end - start {
            let line = &mut result.get_or_insert_with(|| text.to_vec())[start..end];
            let (content, padding) = line.split_at_mut(unescaped.len());
            content.copy_from_slice(&unescaped);
            padding.fill(SOFT_BREAK);
        }
    }
}

fn unescape_line(line: &[u8]) -> Vec<u8> {
    // The parts of a JSON line must keep their delimiters, so there a quote stays escaped.
    let quote = if line.contains(&b'"') { "\\\"" } else { "\"" };
    let mut result = Vec::with_capacity(line.len());
    for segment in line.utf8_chunks() {
        let mut text = unescape_backslashes(segment.valid(), quote);
        if text.contains('&') {
            text = decode_html_entities(&text, quote);
        }
        if text.contains(char::from(ESCAPE)) {
            text = anstream::adapter::strip_str(&text).to_string();
        }
        if text.contains('\u{a0}') {
            text = text.replace('\u{a0}', " ");
        }
        result.extend(text.bytes().map(|byte| {
            if is_line_break(byte) {
                SOFT_BREAK
            } else {
                byte
            }
        }));
        result.extend(segment.invalid());
    }
    result
}

/// Decodes the escapes of JSON and Markdown, except `\"` and `\\`, on which a JSON parser depends.
fn unescape_backslashes(mut text: &str, quote: &str) -> String {
    let mut result = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        result.push_str(before);
        let mut length = 1;
        match after.chars().next() {
            Some('n' | 'r') => result.push('\n'),
            Some('t') => result.push('\t'),
            Some('\\') => result.push_str("\\\\"),
            Some(literal @ ('/' | '_' | '*' | '<' | '>' | '[' | ']')) => result.push(literal),
            Some('u') if let Some(character) = parse_code_point(&after[1..]) => {
                length = 5;
                match character {
                    '"' => result.push_str(quote),
                    '\\' => result.push_str("\\\\"),
                    _ => result.push(character),
                }
            }
            _ => {
                length = 0;
                result.push('\\');
            }
        }
        text = &after[length..];
    }
    result + text
}

/// Parses the four hex digits that follow `\u`.
fn parse_code_point(text: &str) -> Option<char> {
    let code = crate::text::parse_hex_digits(text.as_bytes().get(..4)?)?;
    char::from_u32(code as u32)
}

/// Decodes HTML entities, and writes `quote` for one that stands for `"`.
fn decode_html_entities(text: &str, quote: &str) -> String {
    let parts = text
        .split('"')
        .map(|part| html_escape::decode_html_entities(part).replace('"', quote));
    parts.collect::<Vec<_>>().join("\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unescape_keeps_line_offsets_and_invalid_bytes() {
        let cases: [(&[u8], &[u8]); 5] = [
            (b"&lt;a&gt;\nb", b"<a>\x0c\x0c\x0c\x0c\x0c\x0c\nb"),
            (b"&amp; caf\xe9 0x27", b"& caf\xe9 0x27\x0c\x0c\x0c\x0c"),
            (br#"a\nb\"\\"#, b"a\x0cb\\\"\\\\\x0c"),
            (br#""&quot;""#, b"\"\\\"\"\x0c\x0c\x0c\x0c"),
            (b"\x1b[1ma", b"a\x0c\x0c\x0c\x0c"),
        ];
        for (text, expected) in cases {
            assert_eq!(unescape(text).as_deref(), Some(expected));
        }
        assert_eq!(unescape(b"R&D caf\xe9 &nGt;"), None);
    }
}
