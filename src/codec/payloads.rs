//! The tables of payload kinds and of objects. Macros generate [`Kind`], [`Value`] and [`Object`] from them.

use super::bits::BitField;
use super::{
    Date, EncodeError, Envelope, Format, FormatVersion, IndexPath, IndexSet, IndirectString,
    MappedString, NoncanonicalError, Number, NumberType, ObjectId, PayloadError, TaggedString,
    UtType, const_try, number, string, xpc,
};
use core::fmt;

/// Generates `Kind` and `Value` from the table of payload kinds. Each entry has:
///
/// - `name`: its name in JSON and in the protocol;
/// - `tag_name`: the class or framework to which the runtime assigns its tag;
/// - `classes`: the class of its tagged objects, then other names that logs use for them;
/// - `tag`: its tag number and the format version that introduced it, latest first;
/// - `decode`: the expression that decodes `payload` in `format`;
/// - `check`: the expression that checks that `payload` is canonical, omitted if every payload is;
/// - `fields`: the bit fields of the value;
/// - `display`: the arguments of `write!` for `Display`.
macro_rules! payloads {
    (|$format:ident, $payload:ident| $(
        $(#[$doc:meta])+
        $kind:ident($value:ident: $ty:ty) {
            name: $name:literal,
            tag_name: $tag_name:literal,
            classes: $classes:expr,
            tag: $($tag:literal from $version:ident $(if $condition:expr)?),+;
            decode: $decode:expr,
            $(check: $check:expr,)?
            fields: $fields:expr,
            display: ($($display:tt)+),
        }
    )+) => {
        /// The kind of value in a payload.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])+ $kind,)+
            /// A payload with no public format.
            Opaque,
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &'static [Self] = &[$(Self::$kind,)+ Self::Opaque];

            /// The name used in JSON and in the adapter protocol, such as `index-path`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)+ Self::Opaque => "opaque" }
            }

            /// The Objective-C class of tagged objects of this kind, followed by the other names that
            /// logs and debuggers use for them. It is empty for [`Self::Opaque`].
            pub const fn class_names(self) -> &'static [&'static str] {
                match self { $(Self::$kind => &$classes,)+ Self::Opaque => &[] }
            }

            pub(super) const fn tag_name(self) -> Option<&'static str> {
                match self { $(Self::$kind => Some($tag_name),)+ Self::Opaque => None }
            }

            /// Returns the kind that has tag `number` in any release. No tag has ever had two kinds.
            pub(super) const fn from_tag_number(number: u16) -> Self {
                match number { $($($tag)|+ => Self::$kind,)+ _ => Self::Opaque }
            }

            /// The number of this kind's tag, if the format has one.
            #[inline]
            pub(super) const fn tag_number(self, $format: Format) -> Option<u16> {
                match self {
                    $($(Self::$kind if $format.is_at_least(FormatVersion::$version) $(&& $condition)? => Some($tag),)+)+
                    _ => None,
                }
            }
        }

        /// The result of decoding a word. `Display` escapes control characters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Value {
            $($(#[$doc])+ $kind($ty),)+
            /// A payload with no public format.
            Opaque(Envelope),
        }

        #[allow(unused_variables, reason = "each entry uses only what it needs")]
        impl Value {
            #[inline(always)]
            pub(super) const fn decode(envelope: Envelope) -> Result<Self, PayloadError> {
                let ($format, $payload) = (envelope.tag().format(), envelope.payload());
                Ok(match envelope.tag().kind() {
                    $(Kind::$kind => Self::$kind($decode),)+
                    Kind::Opaque => Self::Opaque(envelope),
                })
            }

            /// Checks that this value, which was decoded from the given payload, encodes to that payload.
            #[inline]
            pub(crate) const fn check_canonical(self, $format: Format, $payload: u64) -> Result<(), NoncanonicalError> {
                match self { $($(Self::$kind($value) => $check,)?)+ _ => Ok(()) }
            }

            /// Calls `visit` with each bit field of this value's payload.
            pub(crate) fn visit_fields(self, $format: Format, visit: impl FnMut(BitField)) {
                match self {
                    $(Self::$kind($value) => $fields.into_iter().for_each(visit),)+
                    Self::Opaque(envelope) => [envelope.payload_field()].into_iter().for_each(visit),
                }
            }
        }

        impl fmt::Display for Value {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$kind($value) => write!(f, $($display)+),)+
                    Self::Opaque(opaque) => write!(f, "{}, payload {:#x}", opaque.tag(), opaque.payload()),
                }
            }
        }
    };
}

payloads! { |format, payload|
    /// An `NSNumber`.
    Number(number: Number) {
        name: "number",
        tag_name: "NSNumber",
        classes: ["__NSCFNumber", "NSNumber", "CFNumber"],
        tag: 3 from MountainLion, 1 from Lion;
        decode: const_try!(Number::decode(format, payload)),
        check: number.check(format),
        fields: number.fields(format),
        display: ("{} {}", number.ty(), number.value()),
    }
    /// An `NSString` whose characters are in the word.
    String(text: TaggedString) {
        name: "string",
        tag_name: "NSString",
        classes: ["NSTaggedPointerString"],
        tag: 2 from Yosemite;
        decode: const_try!(TaggedString::decode(format, payload)),
        check: check_round_trip(payload, string::encode(text.as_bytes())),
        fields: text.fields(),
        display: ("string {text:?}"),
    }
    /// An `NSDate`.
    Date(date: Date) {
        name: "date",
        tag_name: "NSDate",
        classes: ["__NSTaggedDate", "NSDate", "CFDate"],
        tag: 6 from Lion;
        decode: Date::decode(format, payload),
        check: check_round_trip(payload, Date::encode(format, date.seconds())),
        fields: Date::fields(format),
        display: ("date {:?} s since 2001", date.seconds()),
    }
    /// An `NSIndexPath`.
    IndexPath(path: IndexPath) {
        name: "index-path",
        tag_name: "NSIndexPath",
        classes: ["NSIndexPath"],
        tag: 4 from Mavericks;
        decode: const_try!(IndexPath::decode(format, payload)),
        check: check_round_trip(payload, path.reencode(format)),
        fields: path.fields(format),
        display: ("index path {:?}", path.indexes()),
    }
    /// An `NSIndexSet`.
    IndexSet(set: IndexSet) {
        name: "index-set",
        tag_name: "NSIndexSet",
        classes: ["NSIndexSet"],
        tag: 19 from Sonoma;
        decode: IndexSet::decode(payload),
        fields: [IndexSet::MEMBERS],
        display: ("index set {set:?}"),
    }
    /// An `NSManagedObjectID`.
    ObjectId(id: ObjectId) {
        name: "object-id",
        tag_name: "NSManagedObjectID",
        classes: ["NSManagedObjectID", "_NSCoreDataTaggedObjectID", "_NSObjectID"],
        tag: 5 from Mavericks;
        decode: ObjectId::decode(payload),
        fields: ObjectId::FIELDS,
        display: ("{id}"),
    }
    /// An `NSMethodSignature`: an index into a table that is built into the OS.
    MethodSignature(index: u64) {
        name: "method-signature",
        tag_name: "NSMethodSignature",
        classes: ["NSMethodSignature"],
        tag: 20 from Sierra;
        decode: payload,
        fields: [BitField::new(51, 0, "payload")],
        display: ("built-in method signature {index}"),
    }
    /// A `UTType`.
    UtType(ty: UtType) {
        name: "ut-type",
        tag_name: "UTTypeRecord",
        classes: ["UTTypeRecord", "_UTTaggedType"],
        tag: 21 from Sierra;
        decode: const_try!(UtType::decode(payload)),
        check: if ty.extension().is_empty() { Err(NoncanonicalError::EmptyExtension) } else { check_round_trip(payload, Ok(ty.encode())) },
        fields: UtType::FIELDS,
        display: ("UTType for extension {:?}, a child of {}", ty.extension(), ty.parent_name()),
    }
    /// An `NSString` whose characters are elsewhere in the process's memory.
    IndirectString(string: IndirectString) {
        name: "indirect-string",
        tag_name: "indirect NSString",
        classes: ["NSIndirectTaggedPointerString"],
        tag: 0 from Tahoe;
        decode: IndirectString::decode(payload),
        check: if string.length == 0 { Err(NoncanonicalError::NeverTagged(EncodeError::EmptyString)) } else { Ok(()) },
        fields: IndirectString::FIELDS,
        display: ("indirect string of {} bytes at {:#x}", string.length, string.address),
    }
    /// An `NSString` in a mapped property list.
    MappedString(string: MappedString) {
        name: "mapped-string",
        tag_name: "Foundation",
        classes: ["_NSBPlistMappedString"],
        tag: 22 from Sierra;
        decode: MappedString::decode(payload),
        fields: MappedString::FIELDS,
        display: ("{string}"),
    }
    /// The address of a constant `CFString`.
    ConstantString(address: u64) {
        name: "constant-string",
        tag_name: "constant CFString",
        classes: ["__NSCFConstantString"],
        tag: 136 from BigSur if format.has_permutation();
        decode: payload << 3,
        fields: [BitField::new(51, 0, "payload")],
        display: ("constant CFString at {address:#x}"),
    }
    /// An XPC `uint64`.
    XpcUint64(value: u64) {
        name: "xpc-uint64",
        tag_name: "XPC",
        classes: ["OS_xpc_uint64"],
        tag: 12 from Mojave;
        decode: xpc::VALUE.extract(payload),
        fields: [xpc::VALUE],
        display: ("XPC uint64 {value}"),
    }
    /// An XPC `int64`.
    XpcInt64(value: i64) {
        name: "xpc-int64",
        tag_name: "XPC",
        classes: ["OS_xpc_int64"],
        tag: 13 from Catalina;
        decode: xpc::VALUE.extract_signed(payload),
        check: check_round_trip(payload, xpc::encode_signed(value)),
        fields: [xpc::VALUE],
        display: ("XPC int64 {value}"),
    }
}

const _: () = assert!(size_of::<Value>() <= 32);

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Checks that `reencoded`, the result of encoding the value of `payload`, equals `payload`.
const fn check_round_trip(
    payload: u64,
    reencoded: Result<u64, EncodeError>,
) -> Result<(), NoncanonicalError> {
    match const_try!(reencoded, NoncanonicalError::NeverTagged) ^ payload {
        0 => Ok(()),
        bits => Err(NoncanonicalError::UnusedBitsSet(bits)),
    }
}

/// Generates `Object` from the table of objects. Each entry has a variant, its kind, and the expression
/// that encodes its payload.
macro_rules! objects {
    (|$format:ident| $($(#[$doc:meta])+ $object:ident($value:tt: $ty:ty) => $kind:ident: $encode:expr,)+) => {
        /// An object that a program asks the system to create: the input of encoding.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Object<'a> {
            $($(#[$doc])+ $object($ty),)+
        }

        impl Kind {
            /// Whether an [`Object`] can have this kind. The other kinds can only be decoded.
            pub const fn is_encodable(self) -> bool {
                $(matches!(self, Self::$kind))||+
            }
        }

        impl Object<'_> {
            /// The kind of payload that would hold this object.
            #[inline]
            pub const fn kind(self) -> Kind {
                match self { $(Self::$object(_) => Kind::$kind,)+ }
            }

            /// Encodes the payload. The format must have a tag for the object's kind.
            #[inline(always)]
            pub(super) const fn encode_payload(self, $format: Format) -> Result<u64, EncodeError> {
                use NumberType::{Char, Double, Float, Int, Long, Short};
                match self { $(Self::$object($value) => $encode,)+ }
            }
        }
    };
}

objects! { |format|
    /// `numberWithChar:`
    Char(value: i8) => Number: number::encode(format, Char, value as i64),
    /// `numberWithShort:`
    Short(value: i16) => Number: number::encode(format, Short, value as i64),
    /// `numberWithInt:`
    Int(value: i32) => Number: number::encode(format, Int, value as i64),
    /// `numberWithLong:`, `numberWithLongLong:` or `numberWithInteger:`
    Long(value: i64) => Number: number::encode(format, Long, value),
    /// `numberWithUnsignedChar:`
    UChar(value: u8) => Number: number::encode(format, Short, value as i64),
    /// `numberWithUnsignedShort:`
    UShort(value: u16) => Number: number::encode(format, Int, value as i64),
    /// `numberWithUnsignedInt:`
    UInt(value: u32) => Number: number::encode(format, Long, value as i64),
    /// `numberWithUnsignedLong:`, `numberWithUnsignedLongLong:` or `numberWithUnsignedInteger:`
    ULong(value: u64) => Number: number::encode(format, Long, 0_i64.saturating_add_unsigned(value)),
    /// `numberWithFloat:`
    Float(value: f32) => Number: number::encode_float(format, Float, value as f64),
    /// `numberWithDouble:`
    Double(value: f64) => Number: number::encode_float(format, Double, value),
    /// `numberWithBool:`
    Bool(_: bool) => Number: Err(EncodeError::ConstantBool),
    /// An immutable string created at run time.
    String(text: &'a str) => String: string::encode(text.as_bytes()),
    /// A date, in seconds since 2001-01-01 00:00:00 UTC.
    Date(seconds: f64) => Date: Date::encode(format, seconds),
    /// An index path.
    IndexPath(indexes: &'a [u64]) => IndexPath: IndexPath::encode(format, indexes),
    /// The members of an index set, in any order.
    IndexSet(members: &'a [u64]) => IndexSet: IndexSet::encode(members),
    /// A Core Data object ID.
    ObjectId(id: ObjectId) => ObjectId: id.encode(),
    /// `xpc_uint64_create`
    XpcUint64(value: u64) => XpcUint64: xpc::encode_unsigned(value),
    /// `xpc_int64_create`
    XpcInt64(value: i64) => XpcInt64: xpc::encode_signed(value),
}
