//! Statements about the value of a word, which may be partial.

use crate::text::EncodeInput;
use crate::{
    Date, EncodeError, Envelope, Format, FormatVersion, Kind, Object, ObjectId, ParameterError,
    Tag, Target, Value,
};
use std::fmt;
use std::sync::LazyLock;

/// The tags that belong to a class whose payload has no public format, such as `UIColor`.
const OPAQUE_CLASS_TAGS: [u16; 5] = [0, 16, 17, 18, 26];

/// The payload bits that hold a number's type.
pub(super) const NUMBER_TYPE_MASK: u64 = 0xf;

/// What a word is known to hold. All variants but [`Self::Exact`] are partial.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ValueConstraint {
    /// This type and value.
    Exact(EncodeInput),
    /// Any object of this kind.
    Class(Kind),
    /// Any object with this tag, whose payload has no public format.
    Tag(u16),
    /// This number, of any type.
    Number(i64),
    /// What LLDB prints as `(short)`: this short, or a float with these low 16 bits.
    LldbShort(i16),
    /// An object ID with this primary key.
    PrimaryKey(u64),
    /// A date that rounds down to this many seconds since 2001.
    DateSeconds(i64),
}

/// The reason why a word cannot satisfy a [`ValueConstraint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConstraintError {
    /// The word lacks the tag bit.
    #[error("the word is not a tagged pointer on this target")]
    Untagged,
    /// The value does not fit in a word.
    #[error("the value is never tagged: {0}")]
    Encode(#[from] EncodeError),
    /// The raw tag or payload is invalid.
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    /// The word and the value imply an obfuscator or a permutation that is not possible.
    #[error("the word does not encode the value under any obfuscator of this target")]
    Mismatch,
}

/// The payloads that a constraint allows in one format.
pub(super) struct PayloadSet {
    /// One member of the set.
    pub base: Envelope,
    /// The payload bits in which the other members may differ from `base`.
    pub variable_mask: u64,
    /// For a number of unknown type, a bit set of the possible values of [`NUMBER_TYPE_MASK`].
    pub type_codes: Option<u16>,
}

impl PayloadSet {
    fn new(base: Envelope, variable_mask: u64) -> Self {
        Self {
            base,
            variable_mask,
            type_codes: None,
        }
    }

    /// Widens the set to the type of each of `numbers` that can be tagged.
    fn with_number_types(self, numbers: &[Option<Object<'_>>]) -> Self {
        let format = self.base.tag().format();
        let type_codes = numbers
            .iter()
            .filter_map(|&number| Envelope::encode(format, number?).ok())
            .fold(0, |codes, envelope| {
                codes | 1 << (envelope.payload() & NUMBER_TYPE_MASK)
            });
        Self {
            base: self.base,
            variable_mask: self.variable_mask | NUMBER_TYPE_MASK,
            type_codes: Some(type_codes),
        }
    }

    /// Returns the payloads of the dates from `seconds` up to the next second.
    fn for_date_seconds(format: Format, seconds: i64) -> Result<Self, EncodeError> {
        let start = seconds as f64;
        if matches!(seconds, -1 | 0) && format.is_at_least(FormatVersion::Catalina) {
            // The new format's exponent wraps within these two seconds, so only the sign is fixed.
            let base = Envelope::encode(format, Object::Date(start))?;
            return Ok(Self::new(base, (1 << 59) - 1));
        }
        // The old format tags only doubles whose low four bits are zero.
        let encode = |seconds: f64| {
            Envelope::encode(
                format,
                Object::Date(f64::from_bits(seconds.to_bits() & !0xf)),
            )
        };
        let first = encode(start)?;
        let last = encode((start + 1.0).next_down())?;
        let differing_bits = first.payload() ^ last.payload() | 0xf;
        // Negative zero also rounds down to zero.
        let sign_bit = u64::from(seconds == 0) << 59;
        Ok(Self::new(
            first,
            u64::MAX >> differing_bits.leading_zeros() | sign_bit,
        ))
    }
}

static CLASSES: LazyLock<Vec<(&str, ValueConstraint)>> = LazyLock::new(|| {
    let mut classes = Vec::new();
    for &kind in Kind::ALL {
        let names = kind
            .class_names()
            .iter()
            .map(|name| name.trim_start_matches('_'));
        classes.extend(names.map(|name| (name, ValueConstraint::Class(kind))));
    }
    for number in OPAQUE_CLASS_TAGS {
        let tag = Target::macos_and_ios_releases()
            .filter_map(|target| Tag::new(target.format(), number).ok())
            .find(|tag| tag.name().is_some());
        let names = tag
            .into_iter()
            .flat_map(|tag| [tag.name(), tag.class_name()])
            .flatten();
        classes
            .extend(names.map(|name| (name.trim_start_matches('_'), ValueConstraint::Tag(number))));
    }
    classes
});

impl ValueConstraint {
    /// Returns each name of a tagged class, without leading underscores, and the constraint that it implies.
    pub(crate) fn class_names() -> &'static [(&'static str, Self)] {
        &CLASSES
    }

    /// Looks up a class by its name. Core Data appends a suffix to its names, as in `_NSObjectID_64_0`.
    pub(super) fn from_class_name(name: &str) -> Option<Self> {
        let name = name.trim_start_matches('_');
        let (_, class) = CLASSES.iter().find(|(known, _)| {
            name.strip_prefix(known)
                .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('_'))
        })?;
        Some(class.clone())
    }

    /// Returns the part of the value of `envelope` that does not depend on the payload bits in
    /// `unknown_mask`, if there is such a part.
    pub(super) fn from_partial_payload(envelope: Envelope, unknown_mask: u64) -> Option<Self> {
        let constraint = match envelope.decode().ok()? {
            Value::Number(number) => Self::Number(number.value()),
            Value::ObjectId(id) => Self::PrimaryKey(id.key),
            Value::Date(date) => Self::DateSeconds(date.seconds().floor() as i64),
            _ => return None,
        };
        let payloads = constraint.to_payload_set(envelope.tag().format()).ok()?;
        (unknown_mask & !payloads.variable_mask == 0).then_some(constraint)
    }

    /// Returns the kind of the object, or `None` for a raw envelope.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Exact(input) => input.as_object()?.kind(),
            Self::Class(kind) => *kind,
            Self::Tag(_) => Kind::Opaque,
            Self::Number(_) | Self::LldbShort(_) => Kind::Number,
            Self::PrimaryKey(_) => Kind::ObjectId,
            Self::DateSeconds(_) => Kind::Date,
        })
    }

    /// Returns whether this constrains at least a part of the value, and not only the class.
    pub(crate) fn has_value(&self) -> bool {
        !matches!(self, Self::Class(_) | Self::Tag(_))
    }

    /// Returns the constraint on the class alone, or `None` for a raw envelope.
    pub(crate) fn to_class(&self) -> Option<Self> {
        match self {
            Self::Tag(number) => Some(Self::Tag(*number)),
            _ => self.kind().map(Self::Class),
        }
    }

    /// Returns the name of the class in messages, such as `index path`.
    pub(crate) fn class_label(&self) -> &'static str {
        match self.kind() {
            Some(Kind::IndexPath) => "index path",
            Some(Kind::IndexSet) => "index set",
            Some(Kind::ObjectId) => "object ID",
            Some(Kind::MethodSignature) => "method signature",
            Some(Kind::UtType) => "UTType",
            Some(Kind::IndirectString) => "indirect string",
            Some(Kind::MappedString) => "mapped string",
            Some(Kind::ConstantString) => "constant string",
            Some(Kind::XpcUint64) => "XPC uint64",
            Some(Kind::XpcInt64) => "XPC int64",
            Some(Kind::Opaque) | None => {
                let entry = CLASSES.iter().find(|(_, class)| class == self);
                entry.map_or("tagged pointer", |(name, _)| name)
            }
            Some(kind) => kind.name(),
        }
    }

    #[inline]
    pub(super) fn to_payload_set(&self, format: Format) -> Result<PayloadSet, ConstraintError> {
        let encode = |object| Envelope::encode(format, object);
        Ok(match *self {
            Self::Exact(EncodeInput::Raw { tag, payload }) => {
                PayloadSet::new(Envelope::new(Tag::new(format, tag)?, payload)?, 0)
            }
            Self::Exact(ref input) => {
                let object = input
                    .as_object()
                    .expect("only a raw envelope has no object");
                PayloadSet::new(encode(object)?, 0)
            }
            Self::Class(kind) => {
                let tag = Tag::for_kind(format, kind).ok_or(EncodeError::UnsupportedKind(kind))?;
                PayloadSet::new(Envelope::new(tag, 0)?, u64::MAX)
            }
            Self::Tag(number) => {
                PayloadSet::new(Envelope::new(Tag::new(format, number)?, 0)?, u64::MAX)
            }
            Self::Number(value) => PayloadSet::new(encode(Object::Long(value))?, 0)
                .with_number_types(&[
                    value.try_into().ok().map(Object::Char),
                    value.try_into().ok().map(Object::Short),
                    value.try_into().ok().map(Object::Int),
                    Some(Object::Long(value)),
                    (value as f32 as i64 == value).then_some(Object::Float(value as f32)),
                    (value as f64 as i64 == value).then_some(Object::Double(value as f64)),
                ]),
            Self::LldbShort(value) => {
                let (short, float) = (Object::Short(value), Object::Float(value.into()));
                // The payload's low 20 bits are the type and the 16 bits that LLDB prints.
                PayloadSet::new(encode(short)?, u64::MAX << 20)
                    .with_number_types(&[Some(short), Some(float)])
            }
            Self::PrimaryKey(key) => {
                let encode_key = |key| {
                    encode(Object::ObjectId(ObjectId {
                        key,
                        index: 0,
                        temporary: false,
                    }))
                };
                let bits_below_key = encode_key(1)?.payload() - 1;
                PayloadSet::new(encode_key(key)?, bits_below_key)
            }
            Self::DateSeconds(seconds) => PayloadSet::for_date_seconds(format, seconds)?,
        })
    }
}

/// Converts seconds since 2001 to a timestamp, if its year has at most four digits.
pub(super) fn to_timestamp(seconds: i64) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(seconds.checked_add(Date::EPOCH)?).ok()
}

impl fmt::Display for ValueConstraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(input) => input.fmt(f),
            Self::Class(_) | Self::Tag(_) => f.write_str(self.class_label()),
            Self::Number(value) => write!(f, "number {value}"),
            Self::LldbShort(value) => write!(f, "short {value}"),
            Self::PrimaryKey(key) => write!(f, "object ID with key {key}"),
            Self::DateSeconds(seconds) => match to_timestamp(*seconds) {
                Some(timestamp) => write!(f, "date {timestamp}"),
                None => write!(f, "date {seconds} s since 2001"),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_class_name_accepts_the_class_of_every_tag() {
        let is_class = |name: &&str| {
            ["_", "NS", "UI", "CG", "OS_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        for format in Target::macos_and_ios_releases().map(Target::format) {
            for tag in (0..264).filter_map(|number| Tag::new(format, number).ok()) {
                let Some(name) = tag.class_name().filter(is_class) else {
                    continue;
                };
                let expected = match tag.kind() {
                    // These tags are assigned in releases that do not use them yet.
                    Kind::Opaque
                        if matches!(name, "NSString" | "NSIndexSet" | "NSManagedObjectID") =>
                    {
                        continue;
                    }
                    Kind::Opaque => ValueConstraint::Tag(tag.number()),
                    kind => ValueConstraint::Class(kind),
                };
                assert_eq!(
                    ValueConstraint::from_class_name(name),
                    Some(expected),
                    "{tag}"
                );
            }
        }
    }
}
