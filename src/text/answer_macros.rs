//! The macros that generate `Answer` and its protocol code from the table in `answer.rs`.

/// Writes, reads or compares one field. A trailing `"?"` or `"-"` is the protocol's text for `None`.
///
/// `"?"` means that the field is unknown, so it matches any value. `"-"` means that it is absent.
macro_rules! field {
    (write $writer:ident, $value:ident, $method:ident) => {
        $writer.$method($value)
    };
    (write $writer:ident, $value:ident, $method:ident $none:tt) => {
        match $value {
            Some(value) => $writer.$method(value),
            None => $writer.write_raw(concat!(" ", $none)),
        }
    };
    (read $reader:ident, $method:ident) => {
        $reader.$method()?
    };
    (read $reader:ident, $method:ident $none:tt) => {
        $reader.read_optional($none, |reader| reader.$method())?
    };
    (matches $left:expr, $right:expr, "?") => {
        $left.is_none() || $right.is_none() || $left == $right
    };
    (matches $left:expr, $right:expr $(, "-")?) => {
        $left == $right
    };
}
pub(super) use field;

/// Generates `Answer` from a table.
///
/// Each entry of `values` is named after a [`Kind`](crate::Kind). A field is written as
/// `NAME: TYPE as WRITE / READ or NONE = EXPRESSION`:
///
/// - `WRITE` and `READ` are the methods of `FieldWriter` and `FieldReader` for its protocol field;
/// - `or NONE`, for an `Option`, is the text for `None`;
/// - `EXPRESSION` computes the field from the [`Value`](crate::Value).
///
/// Each entry of `others` has its name in the protocol, optionally `of KIND`, and fields without expressions.
macro_rules! answers {
    (
        values {$(
            $(#[$doc:meta])+ $kind:ident($value:ident) {
                $($(#[$json:meta])* $field:ident: $ty:ty as $write:ident / $read:ident $(or $none:tt)? = $expression:expr,)+
            }
        )+}
        others { $($others:tt)+ }
    ) => {
        answers! {
            $($(#[$doc])+ $kind (Kind::$kind.name()) of $kind {
                $($(#[$json])* $field: $ty as $write / $read $(or $none)?,)+
            })+
            $($others)+
        }

        impl From<Result<Value, DecodeError>> for Answer {
            #[inline]
            fn from(decoded: Result<Value, DecodeError>) -> Self {
                match decoded {
                    $(Ok(Value::$kind($value)) => Self::$kind { $($field: $expression),+ },)+
                    Ok(Value::Opaque(_)) => Self::Opaque,
                    Err(DecodeError::Untagged) => Self::Untagged,
                    Err(DecodeError::Invalid(_)) => Self::Invalid,
                }
            }
        }
    };
    ($(
        $(#[$doc:meta])+ $answer:ident $name:tt $(of $kind:ident)?
        $({ $($(#[$json:meta])* $field:ident: $ty:ty as $write:ident / $read:ident $(or $none:tt)?,)+ })?
    )+) => {
        /// An implementation's reply to a request. A field is `None` if the implementation does not know it.
        ///
        /// The variants and their fields are the replies of the adapter protocol.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
        #[serde(tag = "kind", rename_all = "kebab-case")]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the fields are described with their variants")]
        pub enum Answer {
            $($(#[$doc])+ $answer $({ $($(#[$json])* $field: $ty),+ })?,)+
            /// A number that has a fractional part or is too large for a word, as the bits of a double.
            Fraction {
                #[serde(rename = "value", with = "Double")]
                bits: u64,
            },
        }

        #[allow(unused_parens, reason = "the name of a value is in parentheses to make it one token")]
        impl Answer {
            /// The kind of the decoded value, or `None` if this answer is not a decoded value.
            pub fn kind(&self) -> Option<Kind> {
                match self {
                    $($(Self::$answer { .. } => Some(Kind::$kind),)?)+
                    Self::Fraction { .. } => Some(Kind::Number),
                    _ => None,
                }
            }

            #[inline]
            fn write_fields(&self, writer: &mut FieldWriter<'_>) {
                match self {
                    $(Self::$answer { $($($field),+)? } => {
                        writer.write_raw($name);
                        $($(field!(write writer, $field, $write $($none)?);)+)?
                    })+
                    Self::Fraction { bits } => {
                        writer.write_raw(&format!("number ? {:?}", f64::from_bits(*bits)));
                    }
                }
            }

            #[inline]
            fn read_fields(name: &[u8], reader: &mut FieldReader<'_>) -> Option<Self> {
                $(if name == $name.as_bytes() {
                    return Some(Self::$answer { $($($field: field!(read reader, $read $($none)?)),+)? });
                })+
                None
            }

            /// Whether the two answers are equal, ignoring each field that is unknown in either.
            #[inline]
            fn fields_match(&self, other: &Self) -> bool {
                match self {
                    $($(Self::$answer { $($field),+ } => $(
                        matches!(other, Self::$answer { $field: other_value, .. }
                            if field!(matches $field, other_value $(, $none)?))
                    )&&+,)?)+
                    _ => self == other,
                }
            }
        }
    };
}
pub(super) use answers;
