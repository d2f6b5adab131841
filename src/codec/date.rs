//! `NSDate`: a double, in seconds since 2001.
//!
//! The old payload is the double without its low four bits. The new one, from macOS 10.15 and iOS 13,
//! keeps the whole fraction and shortens the exponent instead.

use super::bits::{BitField, make_low_mask};
use super::{EncodeError, Format, FormatVersion};
use core::fmt;

const OLD_FIELDS: [BitField; 3] = [
    BitField::new(59, 59, "sign"),
    BitField::new(58, 48, "exponent"),
    BitField::new(47, 0, "fraction"),
];

const SIGN: BitField = BitField::new(59, 59, "sign");
/// Two's complement. Adding [`BIAS`] gives the double's exponent field.
const EXPONENT: BitField = BitField::new(58, 52, "exponent");
const FRACTION: BitField = BitField::new(51, 0, "fraction");
const BIAS: i64 = 0x3ef;

const DOUBLE_SIGN: BitField = BitField::new(63, 63, "sign");
const DOUBLE_EXPONENT: BitField = BitField::new(62, 52, "exponent");

/// A tagged date. Two are equal when their doubles have the same bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Date {
    bits: u64,
}

impl Date {
    /// The Unix time of 2001-01-01 00:00:00 UTC, the reference date of `NSDate`.
    pub const EPOCH: i64 = 978_307_200;
    /// The seconds of `distantPast` and `distantFuture`.
    pub(crate) const DISTANT: [f64; 2] = [-63_114_076_800.0, 63_113_904_000.0];

    /// The seconds since 2001-01-01 00:00:00 UTC.
    pub const fn seconds(self) -> f64 {
        f64::from_bits(self.bits)
    }

    pub(super) fn fields(format: Format) -> [BitField; 3] {
        if format.is_at_least(FormatVersion::Catalina) {
            [SIGN, EXPONENT, FRACTION]
        } else {
            OLD_FIELDS
        }
    }

    #[inline]
    pub(super) const fn decode(format: Format, payload: u64) -> Self {
        if !format.is_at_least(FormatVersion::Catalina) || payload == 0 {
            return Self { bits: payload << 4 };
        }
        let exponent = DOUBLE_EXPONENT.insert((EXPONENT.extract_signed(payload) + BIAS) as u64);
        Self {
            bits: DOUBLE_SIGN.insert(SIGN.extract(payload)) + exponent + FRACTION.extract(payload),
        }
    }

    pub(super) const fn encode(format: Format, seconds: f64) -> Result<u64, EncodeError> {
        let bits = seconds.to_bits();
        if !format.is_at_least(FormatVersion::Catalina) {
            return if bits.trailing_zeros() >= 4 {
                Ok(bits >> 4)
            } else {
                Err(EncodeError::DateLowBitsSet)
            };
        }
        if seconds == 0.0 {
            // Apple's decoder treats the payload of -0.0 as an ordinary date, just above -2^-16.
            return Ok(if seconds.is_sign_negative() {
                make_low_mask(60)
            } else {
                0
            });
        }
        if seconds == Self::DISTANT[0] || seconds == Self::DISTANT[1] {
            return Err(EncodeError::DistantDate);
        }
        let exponent @ -64..=63 = DOUBLE_EXPONENT.extract(bits) as i64 - BIAS else {
            return Err(EncodeError::DateOutOfRange);
        };
        match SIGN.insert(DOUBLE_SIGN.extract(bits))
            + EXPONENT.insert(exponent as u64)
            + FRACTION.insert(bits)
        {
            0 => Err(EncodeError::DateCollision),
            payload => Ok(payload),
        }
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Date").field(&self.seconds()).finish()
    }
}
