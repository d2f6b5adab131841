//! `NSNumber`.
//!
//! ```text
//! from 10.9    [59..4 signed value][3 preserved][2..0 type]
//! preserved    [59..6 signed value][5..4 ?][3 = 1][2..0 type]
//! 10.7, 10.8   [59..4 signed value][3..2 type][1..0 = 00]
//! ```

use super::bits::{BitField, Label};
use super::{
    EncodeError, Format, FormatVersion, NoncanonicalError, PayloadError, const_try, string_enum,
};

const VALUE: BitField = BitField::new(59, 4, "value");
const PRESERVED: BitField = BitField::new(3, 3, "preserved");
const TYPE: BitField = BitField::new(2, 0, "type");
const PRESERVED_VALUE: BitField = BitField::new(59, 6, "value");
const OLD_TYPE: BitField = BitField::new(3, 0, "type");

/// The exclusive upper bound of a tagged number's absolute value.
const LIMIT: u64 = 1 << 55;

string_enum! {
    /// The C type of a tagged number. An unsigned value is stored as the next wider signed type.
    pub enum NumberType {
        /// 8 bits.
        Char = "char",
        /// 16 bits.
        Short = "short",
        /// 32 bits.
        Int = "int",
        /// 64 bits.
        Long = "long",
        /// A whole `float`.
        Float = "float",
        /// A whole `double`.
        Double = "double",
    }
}

impl NumberType {
    /// Every type, in the order of their codes.
    pub const ALL: [Self; 6] = [
        Self::Char,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
    ];

    const fn can_represent(self, value: i64) -> bool {
        value
            == match self {
                Self::Char => value as i8 as i64,
                Self::Short => value as i16 as i64,
                Self::Int => value as i32 as i64,
                Self::Long => value,
                Self::Float => value as f32 as i64,
                Self::Double => value as f64 as i64,
            }
    }
}

/// A tagged number. Floats and doubles are tagged only when whole, so the value is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    value: i64,
    ty: NumberType,
    preserved: bool,
}

impl Number {
    /// The value. As in Apple's decoder, it is not narrowed to the type.
    pub const fn value(self) -> i64 {
        self.value
    }

    /// The C type.
    pub const fn ty(self) -> NumberType {
        self.ty
    }

    /// Whether the preserved bit is set, which no known encoder does.
    pub const fn is_preserved(self) -> bool {
        self.preserved
    }

    pub(super) fn fields(self, format: Format) -> impl Iterator<Item = BitField> {
        let (type_field, other_fields): (_, &[_]) =
            match (format.is_at_least(FormatVersion::Mavericks), self.preserved) {
                (false, _) => (OLD_TYPE, &[VALUE]),
                (true, false) => (TYPE, &[VALUE, PRESERVED]),
                (true, true) => (
                    TYPE,
                    const { &[PRESERVED_VALUE, BitField::new(5, 4, "unknown"), PRESERVED] },
                ),
            };
        other_fields.iter().copied().chain([BitField {
            label: Label::Type(self.ty),
            ..type_field
        }])
    }

    #[inline]
    pub(super) const fn decode(format: Format, payload: u64) -> Result<Self, PayloadError> {
        let (code, value, preserved) = match OLD_TYPE.extract(payload) {
            code @ 0..=5 if format.is_at_least(FormatVersion::Mavericks) => {
                (code, VALUE.extract_signed(payload), false)
            }
            8..=13 if format.is_at_least(FormatVersion::HighSierra) => (
                TYPE.extract(payload),
                PRESERVED_VALUE.extract_signed(payload),
                true,
            ),
            old_code @ (0 | 4 | 8 | 12) if !format.is_at_least(FormatVersion::Mavericks) => {
                (old_code / 4, VALUE.extract_signed(payload), false)
            }
            nibble => return Err(PayloadError::InvalidNumberType(nibble as u8)),
        };
        Ok(Self {
            value,
            ty: NumberType::ALL[code as usize],
            preserved,
        })
    }

    pub(super) const fn check(self, format: Format) -> Result<(), NoncanonicalError> {
        if self.preserved {
            return Err(NoncanonicalError::PreservedBitSet);
        }
        if !self.ty.can_represent(self.value) {
            return Err(NoncanonicalError::OutOfRangeForType(self.ty));
        }
        const_try!(
            encode(format, self.ty, self.value),
            NoncanonicalError::NeverTagged
        );
        Ok(())
    }
}

#[inline]
pub(super) const fn encode(format: Format, ty: NumberType, value: i64) -> Result<u64, EncodeError> {
    if value.unsigned_abs() >= LIMIT {
        return Err(EncodeError::NumberOutOfRange);
    }
    let code = if format.is_at_least(FormatVersion::Mavericks) {
        ty as u64
    } else {
        ty as u64 * 4
    };
    Ok(VALUE.insert(value as u64) + code)
}

#[inline]
pub(super) const fn encode_float(
    format: Format,
    ty: NumberType,
    value: f64,
) -> Result<u64, EncodeError> {
    let integer = value as i64;
    if !format.is_at_least(FormatVersion::Mavericks) {
        Err(EncodeError::FloatsUnsupported)
    } else if !value.is_finite() {
        Err(EncodeError::NotFinite)
    } else if value.abs() >= LIMIT as f64 {
        Err(EncodeError::NumberOutOfRange)
    } else if integer as f64 != value {
        Err(EncodeError::NonIntegral)
    } else if integer == 0 && value.is_sign_negative() {
        Err(EncodeError::NegativeZero)
    } else {
        encode(format, ty, integer)
    }
}
