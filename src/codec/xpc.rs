//! XPC's `uint64` and `int64`. The payload is the value itself.

use super::EncodeError;
use super::bits::BitField;

pub(super) const VALUE: BitField = BitField::new(51, 0, "value");

pub(super) const fn encode_unsigned(value: u64) -> Result<u64, EncodeError> {
    if value <= VALUE.max() {
        Ok(value)
    } else {
        Err(EncodeError::XpcUint64OutOfRange)
    }
}

/// The field could hold -2^51, but libxpc allocates that value on the heap.
pub(super) const fn encode_signed(value: i64) -> Result<u64, EncodeError> {
    if value.unsigned_abs() < 1 << 51 {
        Ok(VALUE.insert(value as u64))
    } else {
        Err(EncodeError::XpcInt64OutOfRange)
    }
}
