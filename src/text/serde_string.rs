//! Serde adapters that store a value as a JSON string, for use in `#[serde(with = "...")]`.
//!
//! Vectors store 64-bit integers and doubles as strings, because many JSON parsers would round them.

use super::parse_hex;
use super::value::{format_double, parse_double};
use crate::{NumberType, Target};
use serde::de::{Error, Visitor};
use serde::{Deserializer, Serializer};
use std::fmt;

/// A conversion between `T` and a string.
pub(crate) trait StringCodec<T> {
    fn format(value: &T) -> String;
    fn parse(text: &str) -> Result<T, String>;

    fn serialize<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&Self::format(value))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(ParsingVisitor(Self::parse))
    }
}

/// Parses a borrowed string. Every run loads the golden vectors, so an allocation for each is measurable.
struct ParsingVisitor<T>(fn(&str) -> Result<T, String>);

impl<T> Visitor<'_> for ParsingVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }
}

/// A `u64` in hex, with `0x`.
pub(crate) struct Hex;

impl StringCodec<u64> for Hex {
    fn format(value: &u64) -> String {
        format!("{value:#x}")
    }

    fn parse(text: &str) -> Result<u64, String> {
        parse_hex(text).map_err(|error| error.to_string())
    }
}

/// A value in the format of its `Display` implementation.
pub(crate) struct DisplayFromStr;

impl<T: itoa::Integer + ToString + std::str::FromStr<Err: fmt::Display>> StringCodec<T>
    for DisplayFromStr
{
    fn format(value: &T) -> String {
        value.to_string()
    }

    fn parse(text: &str) -> Result<T, String> {
        text.parse().map_err(|error| format!("{text:?}: {error}"))
    }
}

impl StringCodec<Target> for DisplayFromStr {
    fn format(target: &Target) -> String {
        target.to_string()
    }

    /// Files saved by suite version 1 may pair a 32-bit architecture with an OS that never ran on it.
    /// No 32-bit process has tagged pointers, so any valid target of that architecture is equivalent.
    fn parse(text: &str) -> Result<Target, String> {
        let fallback_triple = || match text.split_once("-apple-") {
            Some(("i386", _)) => "i386-apple-macos",
            Some(("armv7", _)) => "armv7-apple-ios",
            Some(("armv7k", _)) => "armv7k-apple-watchos",
            Some(("arm64_32", _)) => "arm64_32-apple-watchos",
            _ => text,
        };
        text.parse()
            .or_else(|_| fallback_triple().parse())
            .map_err(|error| format!("{text:?}: {error}"))
    }
}

/// A double that is stored as its bits in memory, and as a decimal in JSON.
pub(crate) struct Double;

impl StringCodec<u64> for Double {
    fn format(bits: &u64) -> String {
        format_double(&f64::from_bits(*bits))
    }

    fn parse(text: &str) -> Result<u64, String> {
        parse_double(text)
            .map(f64::to_bits)
            .ok_or_else(|| format!("{text:?} is not a double"))
    }
}

impl StringCodec<NumberType> for DisplayFromStr {
    fn format(ty: &NumberType) -> String {
        ty.to_string()
    }

    fn parse(text: &str) -> Result<NumberType, String> {
        NumberType::from_name(text.as_bytes())
            .ok_or_else(|| format!("{text:?} is not a number type"))
    }
}

/// Applies `S` to an `Option`. The field must be skipped when it is `None`.
pub(crate) struct Optional<S>(S);

impl<T, S: StringCodec<T>> StringCodec<Option<T>> for Optional<S> {
    fn format(value: &Option<T>) -> String {
        value.as_ref().map(S::format).unwrap_or_default()
    }

    fn parse(text: &str) -> Result<Option<T>, String> {
        S::parse(text).map(Some)
    }
}
