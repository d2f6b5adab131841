//! Facts, and the `WORD=TYPE:VALUE` syntax of `objtag recover`.

use super::ValueConstraint;
use crate::Kind;
use crate::text::{EncodeInput, ParseError, parse_word};
use std::str::FromStr;

/// A word, and what it is known to hold.
///
/// It parses from `WORD=TYPE:VALUE` and the other forms that `objtag recover` accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// The word, as the process printed it.
    pub word: u64,
    /// What the word holds.
    pub constraint: ValueConstraint,
}

impl Fact {
    /// Splits a space-separated list into the text of each fact. A value may contain spaces too.
    ///
    /// ```
    /// use objtag::inference::Fact;
    ///
    /// let facts = Fact::split_list("0x62206135=string:a b 0x127=int:1");
    /// assert_eq!(facts, ["0x62206135=string:a b", "0x127=int:1"]);
    /// ```
    pub fn split_list(list: &str) -> Vec<&str> {
        let list = list.trim_start();
        let mut facts = Vec::new();
        let mut start = 0;
        for (index, space) in list.match_indices(char::is_whitespace) {
            let next_start = index + space.len();
            if Self::is_at_start(&list.as_bytes()[next_start..]) {
                facts.push(&list[start..index]);
                start = next_start;
            }
        }
        facts.push(&list[start..]);
        facts
    }

    /// Returns whether `text` starts like `0x9709116847619d5a=int`.
    pub(crate) fn is_at_start(text: &[u8]) -> bool {
        let [b'0', b'x' | b'X', rest @ ..] = text else {
            return false;
        };
        let digit_count = rest
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
        matches!(
            rest[digit_count..],
            [b'=', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]
        )
    }
}

impl FromStr for Fact {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let Some((word, value)) = text.split_once('=') else {
            let expected = "expected WORD=TYPE:VALUE, such as 0x56b19f9c2784f641=int:123";
            return Err(ParseError::new(text, "a fact", expected));
        };
        let word = parse_word(word)?;
        let constraint = match value.trim_start().split_once(':') {
            Some((type_name, value)) => parse_typed_value(type_name, value)?,
            None => parse_class(value.trim_start())?,
        };
        Ok(Self { word, constraint })
    }
}

fn parse_typed_value(type_name: &str, value: &str) -> Result<ValueConstraint, ParseError> {
    Ok(match type_name {
        "class" => parse_class(value)?,
        "known-short" => ValueConstraint::Exact(EncodeInput::parse("short", value)?),
        "number" => {
            ValueConstraint::Number(parse_decimal(value, "a whole number of up to 64 bits")?)
        }
        // Core Data prints the primary key 13 as `p13`.
        "object-id" if !value.contains(',') => {
            let digits = value.trim().strip_prefix('p').unwrap_or(value);
            ValueConstraint::PrimaryKey(parse_decimal(digits, "a primary key")?)
        }
        // Foundation prints an index path as `0 - 1`.
        "index-path" => {
            ValueConstraint::Exact(EncodeInput::parse(type_name, &value.replace(" - ", ","))?)
        }
        _ => match EncodeInput::parse(type_name, value)? {
            EncodeInput::Short(value) => ValueConstraint::LldbShort(value),
            EncodeInput::Date(seconds) if value.contains(':') => {
                ValueConstraint::DateSeconds(seconds.floor() as i64)
            }
            input => ValueConstraint::Exact(input),
        },
    })
}

fn parse_decimal<T: FromStr>(text: &str, what: &'static str) -> Result<T, ParseError> {
    text.trim()
        .parse()
        .map_err(|_| ParseError::new(text, what, "expected decimal digits"))
}

/// Parses the name of a kind (`string`), of a number type (`int`) or of a class (`__NSCFNumber`).
fn parse_class(name: &str) -> Result<ValueConstraint, ParseError> {
    let kind = Kind::ALL.iter().copied().find(|kind| kind.name() == name);
    let kind = kind.or_else(|| Some(EncodeInput::parse(name, "0").ok()?.as_object()?.kind()));
    if let Some(kind) = kind.filter(|&kind| kind != Kind::Opaque) {
        return Ok(ValueConstraint::Class(kind));
    }
    let expected = "expected TYPE:VALUE such as int:42, or a class such as string or __NSCFNumber";
    ValueConstraint::from_class_name(name)
        .ok_or_else(|| ParseError::new(name, "a value or a class", expected))
}
