//! `objtag decode`, and the options and errors that it shares with `encode`.

use super::support::format_transcript;
use crate::common::{OBJTAG, assert_snapshot, run_binary, run_binary_with_input};
use objtag::text::parse_target_description;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

const SIERRA: &str = "--target=x86_64-apple-macos10.12";

fn run_json(command_line: &str) -> Value {
    serde_json::from_str(&run_binary(command_line).stdout).unwrap()
}

#[test]
fn single_word_is_printed_with_its_bit_fields() {
    assert_snapshot(
        "cli_decode",
        &format_transcript(&[
            "decode 0x1ab2004f6942ca5",
            "decode --target x86_64-apple-macos10.14 --obfuscator 0x56b19f9c27848d66 0x56b19f9c14b6bc53",
            "decode --target x86_64-apple-macos10.14 0x56b19f9c14b6bc53",
            "decode --target arm64-apple-ios15 --obfuscator 0x108f24b6ac48ae0 0x8108f24b6bc48251",
            "decode --target arm64-apple-ios11 0xe41c1b9566170df5",
            "decode --target arm64-apple-ios18 0xc0000001df033eff",
            "decode --target x86_64-apple-macos10.12 0x8000000000000037",
            "decode --target x86_64-apple-macos10.12 0x167",
            "decode --target armv7-apple-ios9 0x127",
            "decode 0x5c7 0x6000006965a0",
            "decode --target x86_64-apple-macos10.12 0x676e700df",
            "decode --target arm64-apple-ios12 --obfuscator 0 0xe2d4dc9380000000",
            "decode --target arm64-apple-ios17 0x8000000000000000",
        ]),
    );
}

#[test]
fn obfuscated_ranks_above_uncommon_values() {
    let out = run_binary("decode 0x9b1c3d7c09e1029e").stdout;
    assert_eq!(
        out.lines().nth(2),
        Some("an obfuscated tagged pointer"),
        "{out}"
    );
    assert!(!out.contains("tag bit"), "{out}");
    // No obfuscator leaves so many zeros.
    assert_eq!(
        run_json("decode --json 0x676e700df")["readings"][0]["kind"],
        "ut-type"
    );
}

#[test]
fn swift_placeholder_is_identified_without_a_target() {
    assert!(
        run_binary("decode 0x8000000000000000")
            .stdout
            .lines()
            .nth(1)
            .unwrap()
            .contains("Swift's placeholder")
    );
}

#[test]
fn swift_string_words_are_identified() {
    assert!(
        run_binary("decode 0xd00000000000001a")
            .stdout
            .contains("first word of a Swift String of 26 bytes")
    );
    assert!(
        run_binary("decode 0x80000001003827c0")
            .stdout
            .contains("probably the second word of a Swift String")
    );
    assert!(
        !run_binary("decode 0xd00000000014000a")
            .stdout
            .contains("Swift")
    );
}

#[test]
fn canonical_is_false_if_unknown_and_true_if_opaque() {
    let get_canonical = |rest| run_json(&format!("decode --json {rest}"))["canonical"].clone();
    assert_eq!(
        get_canonical("--target x86_64-apple-macos10.12 0xff09f"),
        true
    );
    assert_eq!(get_canonical("--target x86_64-apple-macos12 0x127"), false);
    assert_eq!(get_canonical("0x127"), false);
}

#[test]
fn invalid_input_gives_one_error_line_and_status_2() {
    let lines = [
        "decode 0xzz",
        "decode 0x1ffffffffffffffff",
        "decode 1234567890123456",
        "decode \x1b[2J",
        "decode --target arm64-ios 1",
        "decode --obfuscator g 1",
        "decode --target arm64-apple-ios17 --obfuscator 7 1",
        "decode --target arm64-apple-ios17 --permutation 0,0,1,2,3,4,5,7 1",
        "decode --target arm64-apple-ios13 --permutation 1,0,2,3,4,5,6,7 1",
        "encode --target arm64-apple-ios17 char 128",
        "encode --target arm64-apple-ios17 float 1e39",
        "encode --target arm64-apple-ios17 date yesterday",
        "encode --target arm64-apple-ios17 raw 7:0",
        "encode --target arm64-apple-ios17 data 1",
    ];
    for run in lines.map(run_binary) {
        assert_eq!(
            (run.status, run.stdout.as_str(), run.stderr.lines().count()),
            (2, "", 1),
            "{run:?}"
        );
    }
    let errors = lines.map(|line| run_binary(line).stderr).concat();
    assert_snapshot("cli_errors", &errors);
}

#[test]
fn json_has_the_documented_fields() {
    assert_eq!(
        run_json(&format!("decode --json {SIERRA} 0x7fffffffffffff37")),
        json!({"word": "0x7fffffffffffff37", "tag": 3, "payload": "0x7fffffffffffff3", "kind": "number", "type": "long", "value": "36028797018963967", "canonical": true})
    );
    assert_eq!(
        run_json("decode --json --target arm64-apple-ios8 0xc000000000008016")["value"],
        json!([0, 1])
    );
    assert_eq!(
        run_json(&format!("decode --json {SIERRA} 0x1b002235"))["value"],
        "\"\0\x1b"
    );
    assert_eq!(
        run_json("decode --json --target arm64-apple-ios17 0x8000000000000093")["kind"],
        "obfuscated"
    );
    let ambiguous = run_json("decode --json 0x1ab2004f6942ca5");
    assert_eq!(
        (&ambiguous["kind"], &ambiguous["readings"][0]["value"]),
        (&json!("ambiguous"), &json!("Intel Iris"))
    );
    assert!(
        ambiguous["readings"][0]["assumes"]
            .as_str()
            .unwrap()
            .contains("if unobfuscated")
    );
    assert_eq!(
        run_json(&format!("encode --json {SIERRA} int 1"))["word"],
        "0x0000000000000127"
    );
}

#[test]
fn json_is_well_formed_for_every_vector() {
    let words: String = objtag::suite::golden_vectors()
        .iter()
        .filter_map(|vector| vector.word)
        .map(|word| format!("{word:#x}\n"))
        .collect();
    for target in ["arm64-apple-ios26", "x86_64-apple-macos10.14"] {
        let run = run_binary_with_input(
            &["decode", "--json", "--obfuscator=0", "--target", target],
            words.as_str(),
        );
        assert_eq!(
            run.stdout
                .lines()
                .filter(|line| serde_json::from_str::<Value>(line).is_ok())
                .count(),
            words.lines().count()
        );
    }
}

#[test]
fn words_may_have_separators_and_any_encoding() {
    let pasted = "\u{feff}0x127\r\n\r\n0X127,\n  0x0000 0000_0000 0127\n295\n0d295\n\t\n0x00000000000000000127";
    let utf16: Vec<u8> = pasted.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [pasted.into(), utf16] {
        let run = run_binary_with_input(&["decode", SIERRA], input);
        assert_eq!(
            (run.status, run.stdout),
            (0, "0x0000000000000127  int 1\n".repeat(6))
        );
    }
    assert!(
        run_binary("decode --target arm64-apple-ios11 B000000000000012")
            .stdout
            .contains("int 1")
    );
}

#[test]
fn word_is_extracted_from_surrounding_text() {
    let decode = |word| run_binary_with_input(&["decode", "--target", "iOS 10.2", word], "");
    for word in [
        "-6917529027641081071",
        "0xa000000000000311'",
        "\"11529215046068470545\"",
        "<NSString: 0xa000000000000311>",
        "<CFString 0xa000000000000311 [0x1b6cf2bb8]>",
    ] {
        assert!(
            decode(word)
                .stdout
                .starts_with("0xa000000000000311  string \"1\"\n"),
            "{word}"
        );
    }
    for word in [
        "0xa000000000000311 0xb000000000000012",
        "<NSString: 0xa00000000000031z>",
        "-0x311",
        "1.5",
    ] {
        assert_eq!(
            run_binary_with_input(&["decode", "--", word], "").status,
            2,
            "{word}"
        );
    }
}

#[test]
fn target_description_needs_architecture_only_if_ambiguous() {
    for (words, triple) in [
        ("iOS 10.2", "arm64-apple-ios10.2"),
        ("iPhone OS 17.2.1 (21C66)", "arm64-apple-ios17.2"),
        ("iOS 12 simulator", "x86_64-apple-ios12.0-simulator"),
        (
            "iOS 17 Simulator on Apple silicon",
            "arm64-apple-ios17.0-simulator",
        ),
        ("Mac OS X 10.13.6", "x86_64-apple-macos10.13"),
        ("macOS 14 Intel", "x86_64-apple-macos14.0"),
        ("x86_64 macOS 14", "x86_64-apple-macos14.0"),
        ("macOS Sonoma 14.1 (M2)", "arm64-apple-macos14.1"),
        ("watchOS 10 arm64_32", "arm64_32-apple-watchos10.0"),
        ("watchOS 8 armv7k", "armv7k-apple-watchos8.0"),
        ("ios15", "arm64-apple-ios15.0"),
        ("x86_64-apple-ios15-macabi", "x86_64-apple-ios15.0-macabi"),
    ] {
        assert_eq!(
            parse_target_description(words).map(|target| target.to_string()),
            Ok(triple.into()),
            "{words}"
        );
    }
    for words in ["macOS 14", "iOS 17 simulator"] {
        assert!(
            parse_target_description(words)
                .unwrap_err()
                .to_string()
                .ends_with("add Intel or arm64"),
            "{words}"
        );
    }
    for words in [
        "macOS 10",
        "macOS 10.15 arm64",
        "iOS 17 Android",
        "Windows 11",
        "iOS 17-simulator",
    ] {
        assert!(parse_target_description(words).is_err(), "{words}");
    }
}

#[test]
fn invalid_line_does_not_stop_the_others() {
    let input = [
        b"0x127\nnonsense\n\xff\n",
        &[b'1'; 200_000][..],
        b"\n0x227\nbad!",
    ]
    .concat();
    let run = run_binary_with_input(&["decode", SIERRA], input);
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (2, "0x0000000000000127  int 1\n0x0000000000000227  int 2\n")
    );
    let numbers: Vec<_> = run
        .stderr
        .lines()
        .map(|line| line.split(": ").nth(1).unwrap())
        .collect();
    assert_eq!(numbers, ["line 2", "line 3", "line 4", "line 6"]);
}

#[test]
fn control_characters_are_escaped() {
    let run = run_binary(&format!("decode {SIERRA} 0x4a325b1b45"));
    assert!(
        run.stdout.contains(r#""\u{1b}[2J""#) && !run.stdout.contains('\x1b'),
        "{}",
        run.stdout
    );
}

#[test]
fn colour_follows_the_environment() {
    let is_coloured = |no_color: &str| {
        let output = Command::new(OBJTAG)
            .args(["decode", SIERRA, "0x127"])
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert!(is_coloured("") && !is_coloured("1"));
}

#[test]
fn pipe_is_decoded_line_by_line_and_may_close() {
    let mut command = Command::new(OBJTAG);
    let mut child = command
        .args(["decode", SIERRA])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut line) = (child.stdin.take().unwrap(), String::new());
    input.write_all(b"0x127\n").unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "0x0000000000000127  int 1\n");
    while input.write_all(b"0x227\n").is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn class_is_the_objective_c_class() {
    // These have the extended tags 12, 13 and 22 in the lsb layout.
    for (word, class) in [
        ("0x604f", "OS_xpc_uint64"),
        ("0x605f", "OS_xpc_int64"),
        ("0x300800b0ef", "_NSBPlistMappedString"),
    ] {
        let stdout = run_binary(&format!(
            "decode --target x86_64-apple-macos14 --obfuscator 0 {word}"
        ))
        .stdout;
        assert!(stdout.contains(&format!("class    {class}, ")), "{stdout}");
    }
}

#[test]
fn json_date_has_the_format_of_a_vector() {
    // In the old format, a date's payload is its double without the low four bits, which hold the tag.
    for (bits, expected) in [
        (1e16_f64.to_bits(), "1e16"),
        (0x7ff8 << 48, "nan:0x7ff8000000000000"),
    ] {
        assert_eq!(
            run_json(&format!("decode --json {SIERRA} {:#x}", bits | 0xd))["value"],
            expected
        );
    }
}
