//! `objtag encode`.

use super::support::format_transcript;
use crate::common::{assert_snapshot, run_binary_with_input};

#[test]
fn encode_prints_a_word_or_a_reason() {
    assert_snapshot(
        "cli_encode",
        &format_transcript(&[
            "encode --target x86_64-apple-macos10.12 long -5",
            "encode --target arm64-apple-ios15 string 04111111111",
            "encode --target arm64-apple-ios15 --obfuscator 0 --json string abcdefghij",
            "encode --target arm64-apple-ios15 --obfuscator 0x108f24b6ac48ae0 --permutation ?,?,?,?,1,?,?,7 index-path 1,1",
            "encode --target arm64-apple-ios15 --obfuscator 0x108f24b6ac48ae0 index-path 1,1",
            "encode --target arm64-apple-ios15 --obfuscator 0 --json date 1970-01-01T00:00:00Z",
            "encode --target arm64-apple-ios15 --obfuscator 0 date -0.0",
            "encode --target x86_64-apple-macos10.12 float 16777217",
            "encode --target x86_64-apple-macos10.12 object-id 1,0,0",
            "encode --target x86_64-apple-macos10.12 raw 17:0xff",
            "encode --target x86_64-apple-macos10.12 date 0.1",
            "encode --target x86_64-apple-macos10.12 --json date 0.1",
            "encode --target x86_64-apple-macos10.12 bool true",
            "encode --target arm64-apple-ios17 date 63113904000",
            "encode int 1",
            "encode --json string a",
        ]),
    );
}

#[test]
fn empty_string_is_reported_as_a_constant() {
    let run = run_binary_with_input(&["encode", "--target=macOS 10.12", "string", ""], "");
    assert_eq!(
        run.stdout,
        "string \"\" is not tagged: the empty string is a constant object\n"
    );
}

#[test]
fn rounding_is_reported_exactly_when_it_occurs() {
    for (type_name, value, is_rounded) in [
        ("double", " 5", false),
        ("double", "+5.00", false),
        ("double", "1.5e3", false),
        ("double", "9007199254740992.0", false),
        ("double", "9007199254740993.0", true),
        ("double", "9007199254740993", true),
        ("double", "9.007199254740993e15", true),
        ("double", "0.99999999999999999999", true),
        ("float", "16777216 ", false),
        ("float", "16777217.0", true),
        ("float", "1e10", false),
        ("float", "1e11", true),
        ("date", "700000000.25", false),
        ("date", "700000000.123456789", true),
        ("date", "2020-12-21T08:52:54.5Z", false),
        ("date", "2020-12-21 16:52:54 +0800", false),
        ("date", "2020-12-21T08:52:54.123456789Z", true),
    ] {
        let run = run_binary_with_input(
            &[
                "encode",
                "--target=iOS 17",
                "--obfuscator=0",
                type_name,
                value,
            ],
            "",
        );
        assert_eq!(
            (run.status, run.stderr.contains("stored as")),
            (0, is_rounded),
            "{type_name} {value}"
        );
    }
}
