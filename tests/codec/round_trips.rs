//! Round trips: encoding an object and decoding the word gives the original value.

use crate::common::{make_obfuscated_processes, make_unobfuscated_process};
use objtag::{Object, ObjectId, Process};

/// Asserts that `object` encodes to a canonical word, whose decoded value displays as `expected`.
#[track_caller]
fn assert_round_trip_in(process: &Process, object: Object<'_>, expected: &str) {
    let word = process.encode(object).unwrap();
    assert_eq!(process.decode(word).unwrap().to_string(), expected);
    assert_eq!(process.unpack(word).unwrap().check_canonical(), Ok(()));
}

/// Asserts the round trip in an obfuscated process of each layout.
#[track_caller]
fn assert_round_trip(object: Object<'_>, expected: &str) {
    for process in make_obfuscated_processes() {
        assert_round_trip_in(&process, object, expected);
    }
}

#[test]
fn same_value_encodes_differently_in_each_layout() {
    assert_eq!(
        make_unobfuscated_process("x86_64-apple-macos15").encode(Object::Int(1)),
        Ok(0x0000_0000_0000_0127)
    );
    assert_eq!(
        make_unobfuscated_process("arm64-apple-ios13").encode(Object::Int(1)),
        Ok(0xb000_0000_0000_0012)
    );
    assert_eq!(
        make_unobfuscated_process("arm64-apple-ios14").encode(Object::Int(1)),
        Ok(0x8000_0000_0000_0093)
    );
}

#[test]
fn signed_integers_keep_their_type() {
    assert_round_trip(Object::Char(-128), "char -128");
    assert_round_trip(Object::Short(32767), "short 32767");
    assert_round_trip(Object::Int(-1), "int -1");
    assert_round_trip(Object::Long(1 << 40), "long 1099511627776");
}

#[test]
fn unsigned_integers_decode_as_next_wider_type() {
    assert_round_trip(Object::UChar(255), "short 255");
    assert_round_trip(Object::UShort(65535), "int 65535");
    assert_round_trip(Object::UInt(4_294_967_295), "long 4294967295");
    assert_round_trip(Object::ULong(7), "long 7");
}

#[test]
fn whole_floats_and_doubles_round_trip() {
    assert_round_trip(Object::Float(100_000.0), "float 100000");
    assert_round_trip(Object::Double(-3.0), "double -3");
    assert_round_trip(Object::Double(0.0), "double 0");
}

#[test]
fn numbers_round_trip_on_10_7_and_10_8() {
    assert_eq!(
        make_unobfuscated_process("x86_64-apple-macos10.7").encode(Object::Int(1)),
        Ok(0x183)
    );
    assert_eq!(
        make_unobfuscated_process("x86_64-apple-macos10.8").encode(Object::Long(1)),
        Ok(0x1c7)
    );
    assert_round_trip_in(
        &make_unobfuscated_process("x86_64-apple-macos10.7"),
        Object::Short(-2),
        "short -2",
    );
    assert_round_trip_in(
        &make_unobfuscated_process("x86_64-apple-macos10.8"),
        Object::Long(3),
        "long 3",
    );
}

#[test]
fn strings_round_trip_in_each_packing() {
    assert_round_trip(Object::String("a\0b{~}"), r#"string "a\0b{~}""#);
    assert_round_trip(Object::String("NSObject"), r#"string "NSObject""#);
    assert_round_trip(Object::String("Intel Iris"), r#"string "Intel Iris""#);
}

#[test]
fn dates_round_trip_without_precision_loss() {
    assert_round_trip(Object::Date(0.0), "date 0.0 s since 2001");
    assert_round_trip(
        Object::Date(594_717_890.881_815),
        "date 594717890.881815 s since 2001",
    );
    assert_round_trip(Object::Date(-0.000_001), "date -1e-6 s since 2001");
}

#[test]
fn negative_zero_date_does_not_round_trip() {
    assert_eq!(
        make_unobfuscated_process("x86_64-apple-macos15").encode(Object::Date(-0.0)),
        Ok(0xffff_ffff_ffff_fffd)
    );
    assert_round_trip(
        Object::Date(-0.0),
        "date -1.5258789062499998e-5 s since 2001",
    );
}

#[test]
fn dates_round_trip_in_old_format() {
    assert_eq!(
        make_unobfuscated_process("arm64-apple-ios11").encode(Object::Date(1.0)),
        Ok(0xe3ff_0000_0000_0000)
    );
    assert_round_trip_in(
        &make_unobfuscated_process("arm64-apple-ios11"),
        Object::Date(-978_307_200.0),
        "date -978307200.0 s since 2001",
    );
}

#[test]
fn index_paths_round_trip() {
    assert_round_trip(Object::IndexPath(&[]), "index path []");
    assert_round_trip(
        Object::IndexPath(&[8191, 0, 1, 2]),
        "index path [8191, 0, 1, 2]",
    );
}

#[test]
fn index_paths_round_trip_in_old_format() {
    let process = make_unobfuscated_process("arm64-apple-ios8");
    assert_eq!(
        process.encode(Object::IndexPath(&[0, 1])),
        Ok(0xc000_0000_0000_8016)
    );
    assert_round_trip_in(
        &process,
        Object::IndexPath(&[511, 1, 2, 3, 4, 5]),
        "index path [511, 1, 2, 3, 4, 5]",
    );
}

#[test]
fn index_sets_decode_sorted_and_deduplicated() {
    assert_round_trip(Object::IndexSet(&[51, 0, 51]), "index set {0, 51}");
}

#[test]
fn largest_object_id_round_trips() {
    let largest = ObjectId {
        key: (1 << 42) - 1,
        index: (1 << 17) - 1,
        temporary: true,
    };
    assert_round_trip(
        Object::ObjectId(largest),
        "temporary object ID with key 4398046511103, entity record 131071",
    );
}

#[test]
fn xpc_integers_round_trip() {
    assert_round_trip(Object::XpcUint64(6), "XPC uint64 6");
    assert_round_trip(Object::XpcInt64(-300), "XPC int64 -300");
}

#[test]
fn envelope_round_trips_for_every_tag() {
    for process in make_obfuscated_processes() {
        for tag in (0..=263).filter(|&tag| tag != 7) {
            let envelope = process
                .unpack(process.pack(tag, 0x9_abcd_ef12_3456).unwrap())
                .unwrap();
            assert_eq!(
                (envelope.tag().number(), envelope.payload()),
                (tag, 0x9_abcd_ef12_3456)
            );
        }
    }
}
