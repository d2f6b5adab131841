//! The words that real systems printed in four published articles about tagged pointers.
//!
//! `spec/vectors/observed.jsonl` has their credits, under the IDs that start with `observed/founding-`.

use crate::common;
use crate::common::make_unobfuscated_process;
use objtag::{DecodeError, EncodeError, Object, Process};

/// Asserts that `object` encodes to `word`, and that `word` decodes to a value that displays as `expected`.
#[track_caller]
fn assert_encodes_to(process: &Process, object: Object<'_>, word: u64, expected: &str) {
    assert_eq!(process.encode(object), Ok(word));
    assert_eq!(process.decode(word).unwrap().to_string(), expected);
}

/// The process of the first article, on macOS 10.14. The obfuscator follows from its word for 123.
fn make_article_process() -> Process {
    make_unobfuscated_process("x86_64-apple-macos10.14")
        .with_obfuscator(0x56b1_9f9c_2784_8d66)
        .unwrap()
}

#[test]
fn one_obfuscator_decodes_number_and_string_of_same_process() {
    assert_encodes_to(
        &make_article_process(),
        Object::Int(123),
        0x56b1_9f9c_2784_f641,
        "int 123",
    );
    assert_encodes_to(
        &make_article_process(),
        Object::String("123"),
        0x56b1_9f9c_14b6_bc53,
        r#"string "123""#,
    );
}

#[test]
fn string_literal_is_untagged() {
    assert_eq!(
        make_article_process().decode(0x1_0000_1058),
        Err(DecodeError::Untagged)
    );
}

#[test]
fn intel_simulator_uses_msb_layout() {
    let process = make_unobfuscated_process("x86_64-apple-ios13-simulator");
    assert_encodes_to(&process, Object::Int(1), 0xb000_0000_0000_0012, "int 1");
    assert_encodes_to(
        &process,
        Object::String("0"),
        0xa000_0000_0000_0301,
        r#"string "0""#,
    );
}

#[test]
fn abcdefghi_is_tagged_and_abcdefghij_is_not() {
    let process = make_unobfuscated_process("x86_64-apple-ios13-simulator");
    assert!(process.encode(Object::String("abcdefghi")).is_ok());
    assert!(process.encode(Object::String("abcdefghij")).is_err());
}

#[test]
fn number_word_includes_type_code() {
    let process = make_unobfuscated_process("x86_64-apple-macos10.12");
    assert_encodes_to(&process, Object::Char(1), 0x107, "char 1");
    assert_encodes_to(&process, Object::Int(1), 0x127, "int 1");
    assert_encodes_to(&process, Object::Long(1), 0x137, "long 1");
    assert_encodes_to(&process, Object::Float(1.0), 0x147, "float 1");
}

#[test]
fn largest_tagged_long_is_2_pow_55_minus_1() {
    let process = make_unobfuscated_process("x86_64-apple-macos10.12");
    assert_encodes_to(
        &process,
        Object::Long((1 << 55) - 1),
        0x7fff_ffff_ffff_ff37,
        "long 36028797018963967",
    );
    assert_eq!(
        process.encode(Object::Long(1 << 55)),
        Err(EncodeError::NumberOutOfRange)
    );
}

#[test]
fn emoji_string_is_not_tagged() {
    assert_eq!(
        make_unobfuscated_process("arm64-apple-ios13").encode(Object::String("💔💕")),
        Err(EncodeError::NotAscii)
    );
}

#[test]
#[cfg(feature = "std")]
fn reference_passes_all_article_vectors() {
    use objtag::suite::Request;

    let vectors = objtag::suite::golden_vectors()
        .iter()
        .filter(|vector| vector.id.starts_with("observed/founding-"));
    let mut table = String::new();
    for case in vectors.flat_map(|vector| vector.cases()) {
        let answer = objtag::suite::run_reference(case.setting.process(), &case.request);
        assert!(case.accepts(&answer), "{}", case.id);
        if matches!(case.request, Request::Decode(_) | Request::Encode(_)) {
            table += &format!(
                "{:36}{:36}{}\n",
                case.setting.target().to_string(),
                case.request.to_string(),
                case.expected
            );
        }
    }
    common::assert_snapshot("published_examples", &table);
}
