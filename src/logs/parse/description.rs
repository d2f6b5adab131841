//! The parser of values as Foundation, libxpc and LLDB print them next to a word.

use super::bytes::{
    find_line_end, is_identifier_byte, is_line_break, parse_decimal, rsplit_while, split_while,
    strip_phrase_prefix, strip_phrase_suffix, trim_start_while,
};
use crate::inference::ValueConstraint;
use crate::text::EncodeInput;
use crate::{Date, Kind};

/// The most lines over which a description may be wrapped.
const MAX_DESCRIPTION_LINES: usize = 4;

/// The length of the longest tagged string.
const MAX_STRING_LENGTH: usize = 11;

/// CFShow's name of each number type, and ours.
#[rustfmt::skip]
const CF_NUMBER_TYPES: [(&str, &str); 6] = [
    ("SInt8", "char"), ("SInt16", "short"), ("SInt32", "int"), ("SInt64", "long"),
    ("Float32", "float"), ("Float64", "double"),
];

/// What LLDB prints before an integer in an Objective-C or a Swift frame, and our name of its type.
#[rustfmt::skip]
const LLDB_NUMBER_TYPES: [(&str, &str); 9] = [
    ("(char)", "char"), ("(short)", "short"), ("(int)", "int"), ("(long)", "long"),
    ("Int8(", "char"), ("UInt8(", "char"), ("Int16(", "short"), ("Int32(", "int"), ("Int64(", "long"),
];

/// Parses the value in the text `after` a word. `label` is the text before the word, without separators.
pub fn parse_trailing_value(
    kind: Option<Kind>,
    label: &[u8],
    after: &[u8],
) -> Option<ValueConstraint> {
    // Add one line at a time, so that a complete value does not absorb the digits of the next line.
    let mut rest = after;
    for _ in 0..MAX_DESCRIPTION_LINES {
        let line = trim_start_while(rest, is_line_break);
        rest = &line[find_line_end(line, 0)..];
        // A next line that has only digits is the rest of a wrapped number.
        let (digits, after_digits) = split_while(trim_start_while(rest, is_line_break), |byte| {
            byte.is_ascii_digit()
        });
        let is_wrapped_number =
            !digits.is_empty() && after_digits.first().is_none_or(|&byte| is_line_break(byte));
        let text = &after[..after.len()
            - if is_wrapped_number {
                after_digits.len()
            } else {
                rest.len()
            }];
        let value = parse_xpc_integer(label, text).or_else(|| parse_value(kind, text));
        if value.is_some() || rest.is_empty() {
            return value;
        }
    }
    None
}

/// Parses the value that `text` starts with. `kind` is that of the class that the line names.
pub fn parse_value(kind: Option<Kind>, text: &[u8]) -> Option<ValueConstraint> {
    // CFShow prints the allocator between the word and the fields.
    let allocator = strip_phrase_prefix(text, "[0");
    let text = allocator.map_or(text, |allocator| {
        trim_start_while(allocator, |byte| byte != b']')
    });
    let text = trim_start_while(text, |byte| {
        byte.is_ascii_whitespace() || b"<>]".contains(&byte)
    });
    let input = if let Some(fields) = strip_phrase_prefix(text, "{") {
        parse_index_path(fields)
            .or_else(|| parse_cf_number(fields))
            .or_else(|| parse_string(strip_phrase_prefix(fields, "contents =")?))
    } else if let Some(fields) = strip_phrase_prefix(text, "[number of indexes:") {
        parse_index_set(fields)
    } else if let Some(url) = strip_phrase_prefix(text, "x-coredata://") {
        return parse_primary_key(url);
    } else if kind == Some(Kind::Date) {
        return parse_lldb_date(text);
    } else if let Some(literal) = strip_phrase_prefix(text, "@") {
        parse_string(literal)
    } else if kind == Some(Kind::String)
        && let Some(string) = parse_string(text)
    {
        Some(string)
    } else {
        return parse_lldb_number(text);
    };
    input.map(ValueConstraint::Exact)
}

/// Parses `>: 6`, which follows `<uint64: WORD` or `<int64: WORD`.
fn parse_xpc_integer(label: &[u8], text: &[u8]) -> Option<ValueConstraint> {
    let (value, rest) = parse_decimal::<i128>(strip_phrase_prefix(text, ">:")?)?;
    let input = match strip_phrase_suffix(strip_phrase_suffix(label, "int64")?, "u") {
        Some(_) => EncodeInput::XpcUint64(value.try_into().ok()?),
        None => EncodeInput::XpcInt64(value.try_into().ok()?),
    };
    // If the digits continue as a time or a name, some of them belong to the next line.
    let is_complete = rest
        .first()
        .is_none_or(|&byte| !is_identifier_byte(byte) && !b"-:.".contains(&byte));
    is_complete.then_some(ValueConstraint::Exact(input))
}

/// Parses `STORE/Entity/p1>`.
fn parse_primary_key(url: &[u8]) -> Option<ValueConstraint> {
    let (path, after_path) = split_while(url, |byte| !b"> ;)\"".contains(&byte));
    let (_, last_component) = rsplit_while(path, |byte| byte != b'/');
    let (key, after_key) = parse_decimal(strip_phrase_prefix(last_component, "p")?)?;
    (after_key.is_empty() && !after_path.is_empty()).then_some(ValueConstraint::PrimaryKey(key))
}

/// Parses `length = 2, path = 0 - 1}`.
fn parse_index_path(fields: &[u8]) -> Option<EncodeInput> {
    let (length, rest) = parse_decimal::<u8>(strip_phrase_prefix(fields, "length =")?)?;
    let mut rest = strip_phrase_prefix(rest, ", path =")?;
    let mut indexes = Vec::new();
    for _ in 0..length {
        if !indexes.is_empty() {
            rest = strip_phrase_prefix(rest, "-")?;
        }
        let (index, after_index) = parse_decimal(rest)?;
        indexes.push(index);
        rest = after_index;
    }
    strip_phrase_prefix(rest, "}").map(|_| EncodeInput::IndexPath(indexes))
}

/// Parses `3 (in 2 ranges), indexes: (0 2-3)]`.
fn parse_index_set(fields: &[u8]) -> Option<EncodeInput> {
    let (member_count, rest) = parse_decimal::<u8>(fields)?;
    let (range_count, rest) = parse_decimal::<u8>(strip_phrase_prefix(rest, "(in")?)?;
    let mut rest = strip_phrase_prefix(rest, "ranges), indexes: (")?;
    let mut members = Vec::new();
    for _ in 0..range_count {
        let (first, after_first) = parse_decimal::<u8>(rest)?;
        let (last, after_last) = strip_phrase_prefix(after_first, "-")
            .map_or(Some((first, after_first)), parse_decimal)?;
        members.extend((first..=last).map(u64::from));
        rest = after_last;
    }
    // A line break between two members joins them into one, which the count reveals.
    let is_complete =
        strip_phrase_prefix(rest, ")").is_some() && members.len() == usize::from(member_count);
    is_complete.then_some(EncodeInput::IndexSet(members))
}

/// Parses `value = +1100, type = kCFNumberSInt64Type}`.
fn parse_cf_number(fields: &[u8]) -> Option<EncodeInput> {
    let (value, mut rest) = parse_decimal::<i64>(strip_phrase_prefix(fields, "value =")?)?;
    if let Some(fraction) = strip_phrase_prefix(rest, ".") {
        rest = trim_start_while(fraction, |byte| byte == b'0' || is_line_break(byte));
    }
    let rest = strip_phrase_prefix(rest, ", type = kCFNumber")?;
    let (_, type_name) = CF_NUMBER_TYPES
        .iter()
        .find(|(name, _)| strip_phrase_prefix(rest, name).is_some())?;
    EncodeInput::parse(type_name, &value.to_string()).ok()
}

/// Parses a quoted string that is short enough to be tagged. Printers differ in their escapes, so a
/// string with one is rejected.
fn parse_string(text: &[u8]) -> Option<EncodeInput> {
    let text = text.trim_ascii_start();
    let quotes = [("\"", "\""), ("\\\"", "\\\""), ("“", "”")];
    let (open, close) = quotes
        .into_iter()
        .find(|(open, _)| text.starts_with(open.as_bytes()))?;
    let is_literal = |byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    let (content, rest) = split_while(&text[open.len()..], is_literal);
    let has_inner_quote = rest
        .strip_prefix(close.as_bytes())?
        .first()
        .is_some_and(|&byte| is_identifier_byte(byte));
    (!has_inner_quote && content.len() <= MAX_STRING_LENGTH)
        .then(|| EncodeInput::String(String::from_utf8_lossy(content).into()))
}

/// Parses `(int)123` or `Int32(123)`.
fn parse_lldb_number(text: &[u8]) -> Option<ValueConstraint> {
    let (digits, type_name) = LLDB_NUMBER_TYPES
        .iter()
        .find_map(|(prefix, type_name)| Some((strip_phrase_prefix(text, prefix)?, type_name)))?;
    let (value, rest) = parse_decimal(digits)?;
    // `(int) 123` is the result of the next command, and `(int)0x7b` is not decimal.
    if digits.starts_with(b" ") || rest.starts_with(b"x") {
        return None;
    }
    Some(match EncodeInput::from_integer(type_name, value)? {
        EncodeInput::Short(value) => ValueConstraint::LldbShort(value),
        input => ValueConstraint::Exact(input),
    })
}

/// Parses `2020-12-21 08:52:54 UTC`.
fn parse_lldb_date(text: &[u8]) -> Option<ValueConstraint> {
    let (date_time, zone) = text.split_at_checked("2020-12-21 08:52:54".len())?;
    strip_phrase_prefix(zone, "UTC").or(strip_phrase_prefix(zone, "+0000"))?;
    let date_time = str::from_utf8(date_time)
        .ok()?
        .replace(char::is_whitespace, " ");
    let timestamp = jiff::tz::Offset::UTC
        .to_timestamp(date_time.parse().ok()?)
        .ok()?;
    let seconds = timestamp.as_second() - Date::EPOCH;
    // Before 2001, LLDB can be off by a second.
    (seconds > 0).then_some(ValueConstraint::DateSeconds(seconds))
}
