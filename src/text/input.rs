//! [`EncodeInput`], with its syntax on the command line, in JSON and in the adapter protocol.

use super::ParseError;
use super::protocol::{FieldReader, FieldWriter};
use super::value::*;
use crate::{Object, ObjectId, Process};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;

/// Generates `EncodeInput` from the table below. Each entry has:
///
/// - a variant of [`Object`], with its owned type;
/// - the name of the type in text;
/// - unless it is an integer: the methods that write and read its protocol field, and the functions that
///   format and parse its value;
/// - for parse errors: a noun phrase for the type, and the expected syntax.
macro_rules! inputs {
    (
        integers { $($integer:ident($width:ty): $name:literal, $noun:literal, $expected:literal;)+ }
        others { $($others:tt)+ }
    ) => {
        inputs! { $($integer($width): $name, write_integer, read_integer, format_display, parse_integer, $noun, $expected;)+ $($others)+ }

        impl EncodeInput {
            /// Creates an integer of the type named `ty`. Returns `None` if that type cannot represent `value`.
            pub fn from_integer(ty: &str, value: i128) -> Option<Self> {
                match ty { $($name => value.try_into().ok().map(Self::$integer),)+ _ => None }
            }

            /// The value, if the type is an integer type.
            pub fn as_integer(&self) -> Option<i128> {
                match *self { $(Self::$integer(value) => Some(value.into()),)+ _ => None }
            }
        }
    };
    ($(
        $input:ident($ty:ty): $name:literal, $write:ident, $read:ident, $format:ident, $parse:ident,
        $noun:literal, $expected:literal;
    )+) => {
        /// The argument of an encode request: an owned [`Object`], or a raw envelope.
        ///
        /// ```
        /// use objtag::text::EncodeInput;
        ///
        /// assert_eq!(EncodeInput::parse("date", "2001-01-01T00:01:00Z"), Ok(EncodeInput::Date(60.0)));
        /// assert_eq!(EncodeInput::parse("date", "2001-01-01 01:01:00 +0100"), Ok(EncodeInput::Date(60.0)));
        /// assert_eq!(EncodeInput::IndexPath(vec![0, 1]).format_value(), "0,1");
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the variants are those of `Object`")]
        pub enum EncodeInput {
            $($input($ty),)+
            Raw { tag: u16, payload: u64 },
        }

        impl EncodeInput {
            /// The name of each type.
            pub const TYPES: &'static [&'static str] = &[$($name,)+ "raw"];

            /// Parses `value` as the type named `ty`.
            ///
            /// # Errors
            ///
            /// If `ty` is not in [`Self::TYPES`], or `value` is invalid or out of range for it.
            pub fn parse(ty: &str, value: &str) -> Result<Self, ParseError> {
                let (input, text, noun, expected) = match ty {
                    $($name => ($parse(value).map(Self::$input), value, $noun, $expected),)+
                    "raw" => {
                        let input = parse_envelope(value).map(|(tag, payload)| Self::Raw { tag, payload });
                        (input, value, "an envelope", "TAG:PAYLOAD such as 17:0xff")
                    }
                    _ => (None, ty, "a type", concat!("one of ", $($name, " ",)+ "raw")),
                };
                input.ok_or_else(|| ParseError::new(text, noun, format!("expected {expected}")))
            }

            /// The name of the type, as [`Self::parse`] accepts it.
            pub fn type_name(&self) -> &'static str {
                match self { $(Self::$input(_) => $name,)+ Self::Raw { .. } => "raw" }
            }

            /// Formats the value in the syntax of [`Self::parse`], without loss of precision.
            pub fn format_value(&self) -> String {
                match self {
                    $(Self::$input(value) => $format(value),)+
                    Self::Raw { tag, payload } => format!("{tag}:{payload:#x}"),
                }
            }

            /// The object to encode, or `None` for a raw envelope.
            #[inline]
            pub fn as_object(&self) -> Option<Object<'_>> {
                match self {
                    $(Self::$input(value) => Some(Object::$input(inputs!(borrow $read value))),)+
                    Self::Raw { .. } => None,
                }
            }

            #[inline]
            pub(crate) fn write_fields(&self, writer: &mut FieldWriter<'_>) {
                match self {
                    $(Self::$input(value) => writer.write_raw($name).$write(value),)+
                    Self::Raw { tag, payload } => writer.write_raw("raw").write_integer(tag).write_word(payload),
                };
            }

            #[inline]
            pub(crate) fn read_fields(reader: &mut FieldReader<'_>) -> Option<Self> {
                match str::from_utf8(reader.next_field()).ok()? {
                    $($name => reader.$read().map(Self::$input),)+
                    "raw" => Some(Self::Raw { tag: reader.read_integer()?, payload: reader.read_word()? }),
                    _ => None,
                }
            }
        }
    };
    (borrow read_string $value:ident) => { $value };
    (borrow read_list $value:ident) => { $value };
    (borrow $copy_type:ident $value:ident) => { *$value };
}

inputs! {
    integers {
        Char(i8): "char", "a char", "an integer from -128 to 127";
        Short(i16): "short", "a short", "an integer from -32768 to 32767";
        Int(i32): "int", "an int", "an integer from -2^31 to 2^31 - 1";
        Long(i64): "long", "a long", "an integer from -2^63 to 2^63 - 1";
        UChar(u8): "uchar", "a uchar", "an integer from 0 to 255";
        UShort(u16): "ushort", "a ushort", "an integer from 0 to 65535";
        UInt(u32): "uint", "a uint", "an integer from 0 to 2^32 - 1";
        ULong(u64): "ulong", "a ulong", "an integer from 0 to 2^64 - 1";
        XpcUint64(u64): "xpc-uint64", "an XPC uint64", "an integer from 0 to 2^64 - 1";
        XpcInt64(i64): "xpc-int64", "an XPC int64", "an integer from -2^63 to 2^63 - 1";
    }
    others {
        Float(f32): "float", write_float, read_float, format_float, parse_float,
            "a float", "a number within its range, inf or nan";
        Double(f64): "double", write_double, read_double, format_double, parse_double,
            "a double", "a number within its range, inf or nan";
        Bool(bool): "bool", write_bool, read_bool, format_display, parse_bool,
            "a bool", "true or false";
        String(String): "string", write_string, read_string, format_display, parse_string,
            "a string", "any text";
        Date(f64): "date", write_double, read_double, format_double, parse_date,
            "a date", "seconds since 2001, or a time such as 2020-12-21T08:52:54Z";
        IndexPath(Vec<u64>): "index-path", write_list, read_list, format_list, parse_list,
            "an index path", "indexes such as 0,1";
        IndexSet(Vec<u64>): "index-set", write_list, read_list, format_list, parse_list,
            "an index set", "indexes such as 0,1";
        ObjectId(ObjectId): "object-id", write_object_id, read_object_id, format_object_id, parse_object_id,
            "an object ID", "KEY,INDEX,TEMPORARY such as 1,0,0";
    }
}

impl EncodeInput {
    /// Returns the word for this input in `process`, or `None` if it cannot be tagged.
    #[inline]
    pub fn encode(&self, process: &Process) -> Option<u64> {
        match *self {
            Self::Raw { tag, payload } => process.pack(tag, payload).ok(),
            _ => process.encode(self.as_object()?).ok(),
        }
    }
}

impl fmt::Display for EncodeInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(text) => write!(f, "string {text:?}"),
            Self::IndexPath(indexes) | Self::IndexSet(indexes) => {
                write!(f, "{} {indexes:?}", self.type_name())
            }
            _ => write!(f, "{} {}", self.type_name(), self.format_value()),
        }
    }
}

/// The JSON representation of an [`EncodeInput`].
#[derive(Deserialize, Serialize)]
struct InputRepr<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    value: Cow<'a, str>,
}

impl Serialize for EncodeInput {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        InputRepr {
            r#type: self.type_name().into(),
            value: self.format_value().into(),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for EncodeInput {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let repr = InputRepr::deserialize(deserializer)?;
        Self::parse(&repr.r#type, &repr.value).map_err(D::Error::custom)
    }
}
