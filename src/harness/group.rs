//! Groups of cases that exercise the same code. Error limits, skips and signatures apply per group.

use crate::Kind;
use crate::suite::Operation;
use crate::text::ParseError;
use std::{fmt, str::FromStr};

/// A part of an implementation. A decoder unpacks the envelope, and then reads one kind of payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Component {
    /// The code for one declared kind.
    Payload(Kind),
    /// The code that all kinds share: the layout, the obfuscation, the tag and the class. Untagged words,
    /// opaque tags and undeclared kinds exercise only this.
    Envelope,
}

impl Component {
    pub fn all() -> impl Iterator<Item = Self> {
        let kinds = Kind::ALL.iter().filter(|&&kind| kind != Kind::Opaque);
        kinds
            .map(|&kind| Self::Payload(kind))
            .chain([Self::Envelope])
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Payload(kind) => Some(kind),
            Self::Envelope => None,
        }
    }

    /// The name in reports and known-failures files.
    pub fn name(self) -> &'static str {
        self.kind().map_or("envelope", Kind::name)
    }
}

impl FromStr for Component {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::all()
            .find(|component| component.name() == text)
            .ok_or_else(|| {
                ParseError::new(text, "a kind", "expected one such as string, or envelope")
            })
    }
}

pub(super) fn parse_operation(text: &str) -> Result<Operation, ParseError> {
    let expected = "expected decode, encode, unpack, slot or class";
    (Operation::ALL.iter().copied())
        .find(|operation| operation.name() == text)
        .ok_or_else(|| ParseError::new(text, "an operation", expected))
}

/// The cases of one operation on one component, written as `decode number`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct CaseGroup {
    pub operation: Operation,
    pub component: Component,
}

impl fmt::Display for CaseGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.operation.name(), self.component.name())
    }
}

impl FromStr for CaseGroup {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (operation, component) = text.split_once(' ').unwrap_or((text, ""));
        Ok(Self {
            operation: parse_operation(operation)?,
            component: component.parse()?,
        })
    }
}
