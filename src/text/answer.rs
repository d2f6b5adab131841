//! [`Answer`], with its syntax in JSON, in the adapter protocol and in reports.

use super::answer_macros::{answers, field};
use super::input::EncodeInput;
use super::protocol::{FieldReader, FieldWriter};
use super::serde_string::{DisplayFromStr, Double, Hex, Optional, StringCodec};
use super::value::format_double;
use crate::{DecodeError, Envelope, Kind, NumberType, ObjectId, Value};
use std::fmt;

answers! {
    values {
        /// A number, with its C type.
        Number(number) {
            #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
            #[serde(with = "Optional::<DisplayFromStr>")]
            ty: Option<NumberType> as write_number_type / read_number_type or "?"
                = Some(number.ty()),
            #[serde(with = "DisplayFromStr")]
            value: i128 as write_integer / read_integer = number.value().into(),
        }
        /// A string.
        String(text) {
            value: String as write_string / read_string = text.as_str().into(),
        }
        /// A date, as the bits of its double.
        Date(date) {
            #[serde(rename = "value", with = "Double")]
            bits: u64 as write_word / read_word = date.seconds().to_bits(),
        }
        /// An index path.
        IndexPath(path) {
            value: Vec<u64> as write_list / read_list = path.indexes().iter().map(|&index| index.into()).collect(),
        }
        /// The members of an index set, ascending.
        IndexSet(set) {
            value: Vec<u64> as write_list / read_list = set.members().map(u64::from).collect(),
        }
        /// A Core Data object ID.
        ObjectId(id) {
            #[serde(rename = "value", with = "DisplayFromStr")]
            key: u64 as write_integer / read_integer = id.key,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            index: Option<u64> as write_integer / read_integer or "?"
                = Some(id.index.into()),
            #[serde(default, skip_serializing_if = "Option::is_none")]
            temporary: Option<bool> as write_bool / read_bool or "?"
                = Some(id.temporary),
        }
        /// The index of a built-in method signature.
        MethodSignature(index) {
            #[serde(with = "DisplayFromStr")]
            value: u64 as write_integer / read_integer = index,
        }
        /// A `UTType`: its file extension, and whether its parent is `UTTypePackage` and not `UTTypeData`.
        UtType(ty) {
            value: String as write_string / read_string = ty.extension().into(),
            parent: bool as write_bool / read_bool = ty.is_package(),
        }
        /// A string whose bytes are elsewhere in memory.
        IndirectString(string) {
            #[serde(with = "Hex")]
            address: u64 as write_word / read_word = string.address,
            length: u64 as write_integer / read_integer = string.length.into(),
        }
        /// A string in a mapped property list.
        MappedString(string) {
            offset: u64 as write_integer / read_integer = string.offset.into(),
            mapping: u64 as write_integer / read_integer = string.mapping.into(),
            length: u64 as write_integer / read_integer = string.length.into(),
            utf16: bool as write_bool / read_bool = string.utf16,
        }
        /// A pointer to a constant `CFString`.
        ConstantString(address) {
            #[serde(with = "Hex")]
            address: u64 as write_word / read_word = address,
        }
        /// An XPC `uint64`.
        XpcUint64(value) {
            #[serde(with = "DisplayFromStr")]
            value: u64 as write_integer / read_integer = value,
        }
        /// An XPC `int64`.
        XpcInt64(value) {
            #[serde(with = "DisplayFromStr")]
            value: i64 as write_integer / read_integer = value,
        }
    }
    others {
        /// A date in whole seconds since 2001, rounded down.
        DateSeconds "date-seconds" of Date {
            #[serde(with = "DisplayFromStr")]
            value: i64 as write_integer / read_integer,
        }
        /// The number of members of an index set.
        IndexSetSize "index-set-size" of IndexSet {
            value: u64 as write_integer / read_integer,
        }
        /// The implementation does not handle the request. If it declared the request, the case fails.
        Unsupported "unsupported"
        /// The word is not a tagged pointer.
        Untagged "untagged"
        /// The word is tagged, but the implementation does not decode its kind.
        Opaque "opaque"
        /// The word is tagged, but its payload is rejected.
        Invalid "invalid"
        /// The value is not tagged.
        Heap "heap"
        /// The word of an encoded value. It is `None` in a vector whose source shows only that the value is tagged.
        Word "word" {
            #[serde(default, skip_serializing_if = "Option::is_none", with = "Optional::<Hex>")]
            word: Option<u64> as write_word / read_word or "?",
        }
        /// The tag and the payload, zero-extended and sign-extended.
        Envelope "envelope" {
            tag: u16 as write_integer / read_integer,
            #[serde(with = "Hex")]
            payload: u64 as write_word / read_word,
            #[serde(default, skip_serializing_if = "Option::is_none", with = "Optional::<DisplayFromStr>")]
            signed: Option<i64> as write_integer / read_integer or "?",
        }
        /// The indexes into the class tables. Here `None` means that the tag is not extended.
        Slot "slot" {
            basic: u64 as write_integer / read_integer,
            extended: Option<u64> as write_integer / read_integer or "-",
        }
        /// The name of a word's class. Here `None` means that its entry in the table is empty.
        Class "class" {
            name: Option<String> as write_symbol / read_symbol or "-",
        }
    }
}

impl Answer {
    /// Returns an input that encodes to this value, or `None` if a necessary field is unknown.
    pub fn to_input(&self) -> Option<EncodeInput> {
        Some(match *self {
            Self::Number {
                ty: Some(NumberType::Float),
                value,
            } => EncodeInput::Float(value as f32),
            Self::Number {
                ty: Some(NumberType::Double),
                value,
            } => EncodeInput::Double(value as f64),
            Self::Number {
                ty: Some(ty),
                value,
            } => EncodeInput::from_integer(ty.name(), value)?,
            Self::String { ref value } => EncodeInput::String(value.clone()),
            Self::Date { bits } => EncodeInput::Date(f64::from_bits(bits)),
            Self::IndexPath { ref value } => EncodeInput::IndexPath(value.clone()),
            Self::IndexSet { ref value } => EncodeInput::IndexSet(value.clone()),
            Self::ObjectId {
                key,
                index: Some(index),
                temporary: Some(temporary),
            } => EncodeInput::ObjectId(ObjectId {
                key,
                index: index.try_into().ok()?,
                temporary,
            }),
            Self::XpcUint64 { value } => EncodeInput::XpcUint64(value),
            Self::XpcInt64 { value } => EncodeInput::XpcInt64(value),
            Self::Envelope { tag, payload, .. } => EncodeInput::Raw { tag, payload },
            _ => return None,
        })
    }

    /// Whether the two answers are equal in every detail that both have. A date matches its whole
    /// seconds, and an index set matches its size.
    #[inline]
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Date { bits }, Self::DateSeconds { value })
            | (Self::DateSeconds { value }, Self::Date { bits }) => {
                let seconds = f64::from_bits(*bits);
                !seconds.is_nan() && seconds.floor() as i128 == i128::from(*value)
            }
            (Self::IndexSet { value: members }, Self::IndexSetSize { value })
            | (Self::IndexSetSize { value }, Self::IndexSet { value: members }) => {
                members.len() as u64 == *value
            }
            // Both mean that the word is tagged and has no decoded value.
            (Self::Opaque | Self::Invalid, Self::Opaque | Self::Invalid) => true,
            _ => self.fields_match(other),
        }
    }

    /// Appends the reply to `out`, without a serial number or a line terminator.
    #[inline]
    pub fn write_reply(&self, out: &mut Vec<u8>) {
        match self {
            // The protocol has these two fields in the opposite order to JSON.
            Self::UtType { value, parent } => {
                _ = FieldWriter(out)
                    .write_raw("ut-type")
                    .write_bool(parent)
                    .write_string(value)
            }
            _ => self.write_fields(&mut FieldWriter(out)),
        }
    }

    /// Parses a reply without its serial number. Returns `None` if it is malformed.
    #[inline]
    pub fn parse_reply(line: &[u8]) -> Option<Self> {
        let mut reader = FieldReader(line);
        let answer = match reader.next_field() {
            b"number" => Self::parse_number(
                reader.read_optional("?", |reader| reader.read_number_type())?,
                reader.next_field(),
            )?,
            b"ut-type" => Self::UtType {
                parent: reader.read_bool()?,
                value: reader.read_string()?,
            },
            name => Self::read_fields(name, &mut reader)?,
        };
        reader.is_empty().then_some(answer)
    }

    /// Parses the value of a `number` reply. A decoder with a bug in its floats may send any double.
    #[inline]
    fn parse_number(ty: Option<NumberType>, field: &[u8]) -> Option<Self> {
        if let Some(value) = FieldReader(field).read_integer() {
            return Some(Self::Number { ty, value });
        }
        let double: f64 = str::from_utf8(field).ok()?.parse().ok()?;
        if double.fract() == 0.0 && double.abs() < i64::MAX as f64 {
            return Some(Self::Number {
                ty,
                value: double as i128,
            });
        }
        Some(Self::Fraction {
            bits: if double.is_nan() { f64::NAN } else { double }.to_bits(),
        })
    }
}

impl From<Envelope> for Answer {
    fn from(envelope: Envelope) -> Self {
        let (tag, payload) = (envelope.tag().number(), envelope.payload());
        Self::Envelope {
            tag,
            payload,
            signed: Some(envelope.signed_payload()),
        }
    }
}

/// Formats the answer for a report, with control characters escaped.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { ty, value } => {
                write!(f, "{} {value}", ty.map_or("number", NumberType::name))
            }
            Self::String { value } => write!(f, "string {value:?}"),
            Self::Date { bits } => write!(f, "date {}", format_double(&f64::from_bits(*bits))),
            Self::Word { word: Some(word) } => write!(f, "{word:#018x}"),
            Self::Class { name: Some(name) } => write!(f, "class {}", super::escape_control(name)),
            Self::Word { word: None } => f.write_str("a tagged word"),
            Self::Envelope {
                tag,
                payload,
                signed,
            } => {
                write!(f, "tag {tag}, payload {payload:#x}")?;
                signed
                    .iter()
                    .try_for_each(|signed| write!(f, ", signed {signed}"))
            }
            _ => {
                let mut line = Vec::new();
                self.write_reply(&mut line);
                f.write_str(&String::from_utf8_lossy(&line))
            }
        }
    }
}
