//! Parsing and formatting of values in the syntax of the command line and of vector files.
//!
//! Parsers ignore white space around a value, except for strings. Formatters produce the shortest text that
//! parses to the same bits.

use super::parse_hex;
use crate::{Date, ObjectId};

pub fn format_display(value: &impl ToString) -> String {
    value.to_string()
}

/// Formats a NaN with its bits, as in `nan:0x7fc00000`.
pub fn format_float(value: &f32) -> String {
    if value.is_nan() {
        format!("nan:{:#x}", value.to_bits())
    } else {
        format!("{value:?}")
    }
}

/// Formats a NaN with its bits, as [`format_float`] does.
pub fn format_double(value: &f64) -> String {
    if value.is_nan() {
        format!("nan:{:#x}", value.to_bits())
    } else {
        format!("{value:?}")
    }
}

pub fn format_list(indexes: &[u64]) -> String {
    indexes
        .iter()
        .map(u64::to_string)
        .collect::<Vec<_>>()
        .join(",")
}

pub fn format_object_id(id: &crate::ObjectId) -> String {
    format!("{},{},{}", id.key, id.index, u8::from(id.temporary))
}

/// Parses a decimal or `0x` integer. Returns `None` if it does not fit in `T`.
pub fn parse_integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let (sign, digits) = text
        .trim()
        .strip_prefix('-')
        .map_or((1, text.trim()), |digits| (-1, digits));
    let is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    let magnitude: u64 = if is_hex {
        parse_hex(digits).ok()?
    } else {
        digits.replace('_', "").parse().ok()?
    };
    (sign * i128::from(magnitude)).try_into().ok()
}

/// Whether `text` overflowed or underflowed to `value`. `str::parse` reports neither as an error.
fn is_out_of_range(text: &str, value: f64) -> bool {
    let mut significand = text.chars().take_while(|c| !matches!(c, 'e' | 'E'));
    (value == 0.0 || value.is_infinite()) && significand.any(|c| matches!(c, '1'..='9'))
}

pub fn parse_float(text: &str) -> Option<f32> {
    match text.trim().strip_prefix("nan:") {
        Some(bits) => Some(f32::from_bits(parse_integer(bits)?)).filter(|value| value.is_nan()),
        None => text
            .trim()
            .parse()
            .ok()
            .filter(|&value: &f32| !is_out_of_range(text, value.into())),
    }
}

pub fn parse_double(text: &str) -> Option<f64> {
    match text.trim().strip_prefix("nan:") {
        Some(bits) => Some(f64::from_bits(parse_integer(bits)?)).filter(|value| value.is_nan()),
        None => text
            .trim()
            .parse()
            .ok()
            .filter(|&value| !is_out_of_range(text, value)),
    }
}

/// Parses a timestamp with a UTC offset, in RFC 3339 or as `NSLog` prints it, into nanoseconds since 2001.
pub fn parse_timestamp(text: &str) -> Option<i128> {
    // NSLog puts a space before the offset.
    let normalized = text.trim().replace(" +", "+").replace(" -", "-");
    let timestamp: jiff::Timestamp = normalized.parse().ok()?;
    Some(timestamp.as_nanosecond() - i128::from(Date::EPOCH) * 1_000_000_000)
}

/// Parses seconds since 2001, or a timestamp.
pub fn parse_date(text: &str) -> Option<f64> {
    // Parsing a decimal rounds only once, so a timestamp and its value in seconds give the same double.
    parse_double(text).or_else(|| format!("{}e-9", parse_timestamp(text)?).parse().ok())
}

pub fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

pub fn parse_string(text: &str) -> Option<String> {
    Some(text.into())
}

pub fn parse_list(text: &str) -> Option<Vec<u64>> {
    text.trim()
        .split_terminator(',')
        .map(parse_integer)
        .collect()
}

pub fn parse_object_id(text: &str) -> Option<ObjectId> {
    let [key, index, temporary] = text.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(ObjectId {
        key: parse_integer(key)?,
        index: parse_integer(index)?,
        temporary: parse_bool(temporary)?,
    })
}

/// Parses `TAG:PAYLOAD`.
pub fn parse_envelope(text: &str) -> Option<(u16, u64)> {
    let (tag, payload) = text.split_once(':')?;
    Some((parse_integer(tag)?, parse_integer(payload)?))
}
