//! The parser of recovery keys, as crash reporting services display them.
//!
//! A key is named `objtag` and holds facts, or has the name of the runtime's variable and holds the
//! obfuscator. Facts are recognised by their syntax, so they need no name.

use super::bytes::{
    contains, find_text_after, is_identifier_byte, rsplit_while, split_while, trim_end_while,
    trim_start_while,
};
use super::hex_word::starts_with_ellipsis;
use crate::inference::Fact;
use crate::inference::heuristics::may_be_random;
use crate::logs::recovery_key::{KeyEntry, RecoveryKey};
use crate::text::parse_word;
use crate::text::word::may_be_tagged;

pub const OBFUSCATOR_VARIABLE: &str = "objc_debug_taggedpointer_obfuscator";

/// The maximum length of a value that a crash reporting service stores. It keeps a long line's parse time linear.
pub const MAX_VALUE_BYTES: usize = 1024;

/// Parses the value of a JSON member or a table cell called `name`. The result is usually empty.
pub fn parse_named_value(name: &[u8], value: &[u8]) -> RecoveryKey {
    let value = &value[..value.len().min(MAX_VALUE_BYTES)];
    let key = if Fact::is_at_start(value.trim_ascii_start()) {
        Some(parse_facts(value))
    } else if has_name(name, OBFUSCATOR_VARIABLE) {
        parse_obfuscator(value).map(RecoveryKey::from_obfuscator)
    } else if is_key_name(name) {
        // There may be markup around the facts.
        (1..value.len())
            .find_map(|index| Some(parse_inline_facts(&value[..index], &value[index..])?.0))
    } else {
        None
    };
    key.unwrap_or_default()
}

/// Parses the facts that `text` starts with, and returns them with their length in bytes.
///
/// A string value may end in any character, so the end is found from the delimiter that `before` ends with.
pub fn parse_inline_facts(before: &[u8], text: &[u8]) -> Option<(RecoveryKey, usize)> {
    if !Fact::is_at_start(text) {
        return None;
    }
    let closing_delimiter = match trim_end_while(before, |byte| byte == b' ').last() {
        // A star that a space follows closes a bold name, and does not open a bold value.
        Some(b'*') if before.ends_with(b"*") => b'*',
        Some(&delimiter @ (b'"' | b'\'' | b'`' | b',' | b';' | b'|')) => delimiter,
        Some(b'>') => b'<',
        Some(b'(') => b')',
        Some(b'[') => b']',
        _ => b'\t',
    };
    let text = &text[..text.len().min(MAX_VALUE_BYTES)];
    let (value, _) = split_while(text, |byte| byte != closing_delimiter && byte != b'\t');
    let value = value.strip_suffix(b"\\").unwrap_or(value).trim_ascii_end();
    let key = parse_facts(value);
    (!key.is_empty()).then_some((key, value.len()))
}

/// Parses a list of facts, and drops those that are malformed or describe a heap object.
fn parse_facts(list: &[u8]) -> RecoveryKey {
    let list = String::from_utf8_lossy(list);
    let facts = Fact::split_list(&list)
        .into_iter()
        .filter_map(|fact| fact.parse::<Fact>().ok());
    RecoveryKey::new(
        facts
            .filter(|fact| may_be_tagged(fact.word))
            .map(KeyEntry::Fact)
            .collect(),
    )
}

/// Returns the last identifier in a name such as `tags[objtag]` or `metaData.app.objtag`.
pub fn find_last_identifier(name: &[u8]) -> &[u8] {
    rsplit_while(
        trim_end_while(name, |byte| !is_identifier_byte(byte)),
        is_identifier_byte,
    )
    .1
}

fn has_name(name: &[u8], expected: &str) -> bool {
    find_last_identifier(name).eq_ignore_ascii_case(expected.as_bytes())
}

pub fn is_key_name(name: &[u8]) -> bool {
    has_name(name, "objtag") || has_name(name, OBFUSCATOR_VARIABLE)
}

/// Returns whether JSON, Markdown or a table may put `byte` between a name and its value.
fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"=:\"'`*|,\\>".contains(&byte)
}

/// Parses the obfuscator that follows the variable's name in `line`.
pub fn parse_variable_value(line: &[u8]) -> Option<u64> {
    parse_obfuscator(find_text_after(line, OBFUSCATOR_VARIABLE)?)
}

/// Returns whether `line` ends with the variable's name as a label, so that the next line may have the value.
pub fn ends_with_variable_label(line: &[u8]) -> bool {
    find_text_after(line, OBFUSCATOR_VARIABLE)
        .is_some_and(|rest| rest.iter().copied().all(is_separator))
        && !contains(line, "(lldb)")
}

/// Parses the obfuscator that `text` starts with, after any separators and the word `value`.
///
/// Returns `None` if it may have lost digits, or cannot be an obfuscator that the runtime drew.
pub fn parse_obfuscator(text: &[u8]) -> Option<u64> {
    let text = trim_start_while(text, is_separator);
    let text = trim_start_while(text.strip_prefix(b"value").unwrap_or(text), is_separator);
    let (digits, rest) = split_while(text, is_identifier_byte);
    // Up to 16 decimal digits could be hex, and JavaScript rounds a longer number to end in zeros.
    let is_exact_decimal = digits == b"0" || digits.len() > 16 && !digits.ends_with(b"00");
    let is_unambiguous = is_exact_decimal || digits.iter().any(u8::is_ascii_alphabetic);
    let is_source_code = rest.starts_with(b";");
    if !is_unambiguous || is_source_code || starts_with_ellipsis(rest) {
        return None;
    }
    let obfuscator = parse_word(str::from_utf8(digits).ok()?).ok()?;
    (obfuscator == 0 || may_be_random(obfuscator)).then_some(obfuscator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_facts_end_at_matching_delimiter() {
        let facts = ["0x127=int:1", "0x62206135=string:a b"];
        let value = facts.join(" ");
        let expected = RecoveryKey::new(
            facts
                .map(|fact| KeyEntry::Fact(fact.parse().unwrap()))
                .into(),
        );
        for (before, after) in [
            ("objtag: ", ""),
            ("objtag\t", "\tCopy"),
            ("'objtag': '", "', 'level': 'fatal'"),
            ("\\\"objtag\\\":\\\"", "\\\"}"),
            ("| objtag | ", " | fatal |"),
            ("<td>", "</td>"),
            ("objtag: **", "**"),
            ("1,", ",fatal"),
        ] {
            let actual =
                parse_inline_facts(before.as_bytes(), format!("{value}{after}").as_bytes());
            assert_eq!(actual, Some((expected.clone(), value.len())), "{before}");
        }
    }

    #[test]
    fn parse_obfuscator_rejects_truncated_and_rounded_values() {
        for (text, expected) in [
            ("0x17091168476…", None),
            ("0x17091168476...", None),
            ("1659877077468225000", None),
            ("1709116847619008", None),
            ("0x10", None),
            ("\": \"0x1709116847619dc8\"", Some(0x1709_1168_4761_9dc8)),
            (
                "\", \"value\": \"1709116847619DC8\"",
                Some(0x1709_1168_4761_9dc8),
            ),
            (" = 1659877077468224968", Some(1_659_877_077_468_224_968)),
        ] {
            assert_eq!(parse_obfuscator(text.as_bytes()), expected, "{text}");
        }
    }
}
