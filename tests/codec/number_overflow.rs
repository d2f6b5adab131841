//! The boundaries at which a number is too large to be tagged.

use crate::common;
use crate::common::make_unobfuscated_process;
use objtag::{EncodeError, NoncanonicalError, NumberType, Object};

fn encode(object: Object<'_>) -> Result<u64, EncodeError> {
    make_unobfuscated_process("x86_64-apple-macos15").encode(object)
}

fn check_canonical(word: u64) -> Result<(), NoncanonicalError> {
    make_unobfuscated_process("x86_64-apple-macos15")
        .unpack(word)
        .unwrap()
        .check_canonical()
}

#[test]
fn int_min_and_max_are_tagged() {
    assert_eq!(encode(Object::Int(i32::MAX)), Ok(0x0000_007f_ffff_ff27));
    assert_eq!(encode(Object::Int(i32::MIN)), Ok(0xffff_ff80_0000_0027));
}

#[test]
fn long_is_not_tagged_from_2_pow_55() {
    assert_eq!(
        encode(Object::Long(36_028_797_018_963_967)),
        Ok(0x7fff_ffff_ffff_ff37)
    );
    assert_eq!(
        encode(Object::Long(36_028_797_018_963_968)),
        Err(EncodeError::NumberOutOfRange)
    );
}

#[test]
fn minus_2_pow_55_fits_field_but_is_not_tagged() {
    assert_eq!(
        encode(Object::Long(-36_028_797_018_963_967)),
        Ok(0x8000_0000_0000_0137)
    );
    assert_eq!(
        encode(Object::Long(-36_028_797_018_963_968)),
        Err(EncodeError::NumberOutOfRange)
    );
    assert_eq!(
        check_canonical(0x8000_0000_0000_0037),
        Err(NoncanonicalError::NeverTagged(
            EncodeError::NumberOutOfRange
        ))
    );
}

#[test]
fn unsigned_long_max_does_not_wrap_to_negative() {
    assert_eq!(
        encode(Object::ULong(u64::MAX)),
        Err(EncodeError::NumberOutOfRange)
    );
}

#[test]
fn double_has_same_range_as_long() {
    assert_eq!(
        encode(Object::Double(36_028_797_018_963_964.0)),
        Ok(0x7fff_ffff_ffff_fc57)
    );
    assert_eq!(
        encode(Object::Double(36_028_797_018_963_968.0)),
        Err(EncodeError::NumberOutOfRange)
    );
    assert_eq!(
        encode(Object::Double(1e300)),
        Err(EncodeError::NumberOutOfRange)
    );
}

#[test]
fn non_integral_float_is_not_tagged() {
    assert_eq!(encode(Object::Float(0.5)), Err(EncodeError::NonIntegral));
    assert_eq!(
        encode(Object::Double(f64::INFINITY)),
        Err(EncodeError::NotFinite)
    );
    assert_eq!(encode(Object::Double(-0.0)), Err(EncodeError::NegativeZero));
}

#[test]
fn value_out_of_range_for_type_is_noncanonical() {
    assert_eq!(
        check_canonical(0x8007),
        Err(NoncanonicalError::OutOfRangeForType(NumberType::Char))
    );
}

#[test]
fn xpc_uint64_is_not_tagged_from_2_pow_52() {
    assert_eq!(
        encode(Object::XpcUint64(4_503_599_627_370_495)),
        Ok(0xffff_ffff_ffff_f04f)
    );
    assert_eq!(
        encode(Object::XpcUint64(4_503_599_627_370_496)),
        Err(EncodeError::XpcUint64OutOfRange)
    );
}

#[test]
fn xpc_int64_is_not_tagged_from_magnitude_2_pow_51() {
    assert_eq!(
        encode(Object::XpcInt64(2_251_799_813_685_247)),
        Ok(0x7fff_ffff_ffff_f05f)
    );
    assert_eq!(
        encode(Object::XpcInt64(2_251_799_813_685_248)),
        Err(EncodeError::XpcInt64OutOfRange)
    );
    assert_eq!(
        encode(Object::XpcInt64(-2_251_799_813_685_247)),
        Ok(0x8000_0000_0000_105f)
    );
    assert_eq!(
        encode(Object::XpcInt64(-2_251_799_813_685_248)),
        Err(EncodeError::XpcInt64OutOfRange)
    );
}

#[test]
fn boundary_values_match_snapshot() {
    let boundary_values =
        |limit: i64| [-limit - 1, -limit, -limit + 1, limit - 1, limit, limit + 1];
    let objects = (boundary_values(1 << 55).map(Object::Long).into_iter())
        .chain([(1 << 55) - 1, 1 << 55].map(Object::ULong))
        .chain(
            [(1_u64 << 55) as f32]
                .into_iter()
                .flat_map(|end| [end.next_down(), end])
                .map(Object::Float),
        )
        .chain([(1 << 52) - 1, 1 << 52].map(Object::XpcUint64))
        .chain(boundary_values(1 << 51).map(Object::XpcInt64));
    let process = make_unobfuscated_process("x86_64-apple-macos15");
    common::assert_snapshot(
        "number_limits",
        &objects
            .map(|object| common::format_encoding_row(&process, object))
            .collect::<String>(),
    );
}
