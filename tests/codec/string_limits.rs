//! Which strings are tagged: up to 7 characters of ASCII, 9 of the table, or 11 of its first half.

use crate::common;
use crate::common::make_unobfuscated_process;
use objtag::{EncodeError, Kind, Object};

fn encode(text: &str) -> Result<u64, EncodeError> {
    make_unobfuscated_process("x86_64-apple-macos10.12").encode(Object::String(text))
}

fn decode(word: u64) -> String {
    make_unobfuscated_process("x86_64-apple-macos10.12")
        .decode(word)
        .unwrap()
        .to_string()
}

#[test]
fn up_to_7_characters_can_be_any_ascii() {
    assert_eq!(encode("q"), Ok(0x7115));
    assert_eq!(encode("qqqqqq\x7f"), Ok(0x7f71_7171_7171_7175));
}

#[test]
fn from_8_characters_each_must_be_in_the_table() {
    assert_eq!(
        encode("qqqqqqqq"),
        Err(EncodeError::UnencodableCharacter {
            length: 8,
            bits: 6,
            character: 'q'
        })
    );
    assert_eq!(encode("XXXXXXXX"), Ok(0x00ff_ffff_ffff_ff85));
}

#[test]
fn up_to_9_characters_can_use_the_whole_table() {
    assert_eq!(encode("XXXXXXXXX"), Ok(0x3fff_ffff_ffff_ff95));
    assert!(encode("abcdefghi").is_ok());
}

#[test]
fn from_10_characters_each_must_be_in_the_first_half_of_the_table() {
    // '3' is entry 31, and 'b' is entry 32.
    assert_eq!(encode("3333333333"), Ok(0x03ff_ffff_ffff_ffa5));
    assert_eq!(
        encode("abcdefghij"),
        Err(EncodeError::UnencodableCharacter {
            length: 10,
            bits: 5,
            character: 'b'
        })
    );
}

#[test]
fn unencodable_characters_are_rejected_at_every_pair_of_positions() {
    for length in 8..=11 {
        for (first, second) in (0..length).flat_map(|i| (i..length).map(move |j| (i, j))) {
            let text: String = (0..length)
                .map(|position| {
                    if position == first || position == second {
                        'q'
                    } else {
                        'e'
                    }
                })
                .collect();
            assert!(encode(&text).is_err(), "{text}");
        }
    }
}

#[test]
fn up_to_11_characters_are_tagged() {
    assert_eq!(encode("33333333333"), Ok(0x7fff_ffff_ffff_ffb5));
    assert_eq!(encode("cdefghijklm"), Ok(0x3940_8eaa_1b48_46b5));
}

#[test]
fn from_12_characters_nothing_is_tagged() {
    assert_eq!(encode("eeeeeeeeeeee"), Err(EncodeError::StringTooLong(12)));
}

#[test]
fn nothing_outside_ascii_is_tagged() {
    for text in ["é", "eilotré", "eilotrm.apdné"] {
        assert_eq!(encode(text), Err(EncodeError::NotAscii));
    }
}

#[test]
fn the_empty_string_is_not_tagged() {
    assert_eq!(encode(""), Err(EncodeError::EmptyString));
}

#[test]
fn no_string_is_tagged_before_10_10() {
    assert_eq!(
        make_unobfuscated_process("x86_64-apple-macos10.9").encode(Object::String("a")),
        Err(EncodeError::UnsupportedKind(Kind::String))
    );
}

#[test]
fn decode_accepts_length_over_11() {
    assert_eq!(decode(0x1c5), r#"string "eeeeeeeeeeei""#);
    assert_eq!(decode(0x8000_0000_0000_01f5), r#"string "eeeieeeeeeeeeei""#);
}

#[test]
fn boundary_values_match_snapshot() {
    let process = make_unobfuscated_process("x86_64-apple-macos10.12");
    // 'q' is not in the table, 'b' is in its second half, and 'a' is in its first half.
    let texts = ["q", "b", "a"]
        .into_iter()
        .flat_map(|character| (7..=12).map(|length| character.repeat(length)));
    let rows: String = texts
        .map(|text| common::format_encoding_row(&process, Object::String(&text)))
        .collect();
    common::assert_snapshot("string_limits", &rows);
}
