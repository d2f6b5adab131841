//! One way to decode a word.

use super::value_constraint::{ValueConstraint, to_timestamp};
use crate::{Envelope, Value};
use std::fmt;

/// What a word holds. `Display` writes one line, with control characters escaped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Interpretation {
    /// The word is not a tagged pointer.
    Untagged,
    /// The word is tagged, and the obfuscator is unknown.
    Obfuscated,
    /// The word is tagged, and the known bits of the obfuscator give this part of its value.
    Partial(ValueConstraint),
    /// The word is tagged, and has this tag and payload.
    Tagged(Envelope),
}

impl Interpretation {
    /// Returns whether the word decodes to a complete or a partial value.
    #[inline]
    pub fn has_value(&self) -> bool {
        match self {
            Self::Untagged | Self::Obfuscated => false,
            Self::Partial(_) => true,
            Self::Tagged(envelope) => envelope.decode().is_ok(),
        }
    }
}

impl fmt::Display for Interpretation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untagged => f.write_str("not a tagged pointer"),
            Self::Obfuscated => f.write_str("an obfuscated tagged pointer"),
            Self::Partial(constraint) => constraint.fmt(f),
            Self::Tagged(envelope) => write_envelope(f, *envelope),
        }
    }
}

fn write_envelope(f: &mut fmt::Formatter<'_>, envelope: Envelope) -> fmt::Result {
    let value = match envelope.decode() {
        Ok(value) => value,
        Err(error) => return write!(f, "invalid for {}: {error}", envelope.tag()),
    };
    if let Value::Date(date) = value
        && !date.seconds().is_nan()
        && let Some(timestamp) = to_timestamp(date.seconds().floor() as i64)
    {
        write!(f, "date {timestamp} ({:?} s since 2001)", date.seconds())?;
    } else {
        fmt::Display::fmt(&value, f)?;
    }
    match value.check_canonical(envelope.tag().format(), envelope.payload()) {
        Ok(()) => Ok(()),
        Err(error) => write!(f, " (not canonical: {error})"),
    }
}
