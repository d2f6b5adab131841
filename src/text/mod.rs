//! Parsing and formatting of words, targets, permutations and values.

pub(crate) mod answer;
mod answer_macros;
mod diagram;
mod input;
mod permutation;
pub(crate) mod protocol;
pub(crate) mod serde_string;
pub(crate) mod target;
pub(crate) mod value;
pub(crate) mod word;

pub use diagram::{Field, bit_fields, render_diagram, unobfuscated_word};
pub use input::EncodeInput;
pub use permutation::PartialPermutation;
pub use target::{parse_target, parse_target_description};
pub use value::parse_timestamp;
#[cfg(feature = "logs")]
pub(crate) use word::push_hex;
pub use word::{parse_hex, parse_word};
pub(crate) use word::{parse_hex_digits, push_integer, push_word};

/// An error in parsing text. The message quotes the text, escaped and truncated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text} is not {noun}: {expected}")]
pub struct ParseError {
    text: String,
    noun: &'static str,
    expected: String,
}

impl ParseError {
    pub(crate) fn new(text: &str, noun: &'static str, expected: impl ToString) -> Self {
        Self {
            text: quote_truncated(text),
            noun,
            expected: expected.to_string(),
        }
    }
}

/// Quotes untrusted `text` for an error message. It is escaped, and truncated to 80 characters.
pub(crate) fn quote_truncated(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Escapes the control characters and other unprintable characters of untrusted `text`, for a terminal.
pub fn escape_control(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\'' | '\\' => escaped.push(c),
            _ => escaped.extend(c.escape_debug()),
        }
    }
    escaped
}

/// Parses a duration, such as `8h`. A number without a unit means seconds.
///
/// # Errors
///
/// If `text` is not a positive duration.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, &'static str> {
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    let duration = format!("{text}{unit}")
        .parse::<jiff::SignedDuration>()
        .ok()
        .filter(|time| time.is_positive());
    duration
        .map(|time| time.unsigned_abs())
        .ok_or("expected a time such as 30s, 10m or 8h")
}
