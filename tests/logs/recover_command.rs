//! `objtag recover`.

use crate::common::{assert_snapshot, run_binary_with_input};
use serde_json::{Value, json};

const MOJAVE: &str = "x86_64-apple-macos10.14";

/// Returns the exit status, standard output and standard error.
fn run_objtag(args: &[&str]) -> (i32, String, String) {
    let run = run_binary_with_input(args, "");
    (run.status, run.stdout, run.stderr)
}

fn run_successfully(args: &[&str]) -> String {
    let (status, stdout, stderr) = run_objtag(args);
    assert_eq!((status, &*stderr), (0, ""));
    stdout
}

fn recover_json(target: &str, facts: &[&str]) -> Value {
    serde_json::from_str(&run_successfully(
        &[&["recover", "--json", "--target", target], facts].concat(),
    ))
    .unwrap()
}

#[test]
fn printed_flags_are_accepted_by_decode() {
    let flags = run_successfully(&["recover", "--target", MOJAVE, "0x56b19f9c2784f641=int:123"]);
    assert_eq!(
        flags,
        "--target x86_64-apple-macos10.14 --obfuscator 0x56b19f9c27848d66\n"
    );

    let flags = run_successfully(&[
        "recover",
        "--target",
        "arm64-apple-ios15",
        "0x8108f24b6bc48251=index-path:1,1",
    ]);
    assert_eq!(
        flags,
        "--target arm64-apple-ios15.0 --obfuscator 0x0108f24b6ac48ae0 --permutation '?,?,?,?,1,?,?,7'\n"
    );
    let flags = flags.replace('\'', "");
    let args: Vec<_> = ["decode", "0x8108f24b68c48251"]
        .into_iter()
        .chain(flags.split_whitespace())
        .collect();
    assert!(run_successfully(&args).contains("index path [1, 2]"));
}

#[test]
fn partial_facts_give_exactly_the_bits_that_they_determine() {
    // By the lsb layout, in the process whose obfuscator is 0x29f4f1b63faaee54.
    let cases: [(&[&str], u64); 7] = [
        (&["0x29f4f1b63faae473=__NSCFNumber"], 0xf),
        (&["0x29f4f1b63faae473=number:10"], !0x70),
        // Too large for any type but long and double, whose codes are 3 and 5.
        (&["0x29f4f0b63faaef63=number:4294967297"], !0x60),
        // Short and float are 1 and 4.
        (&["0x29f4f1b63e2c4e13=short:-31072"], 0xff_ffaf),
        (&["0x29f4f1b63feaee5f=object-id:1"], !0x3f_fff0),
        // 2^29 to 2^30 seconds leave 23 bits of fraction.
        (
            &["0x4d875790d0fff49=date:2020-12-21T08:52:54Z"],
            !0x7ff_fff0,
        ),
        (&["0x29f4f1b63faaef43=known-short:1"], !0),
    ];
    for (facts, known_bits) in cases {
        let result = recover_json("x86_64-apple-macos10.15", facts);
        assert_eq!(
            result["known_bits"],
            format!("{known_bits:#018x}"),
            "{facts:?}"
        );
        assert_eq!(
            result["partial_obfuscator"],
            format!("{:#018x}", 0x29f4_f1b6_3faa_ee54 & known_bits)
        );
        assert_eq!(result["obfuscator"].is_null(), known_bits != !0);
    }
    let result = recover_json(
        "arm64-apple-ios15",
        &["0x8108f24b6bc48251=index-path", "0x8108f24b6ac48a74=number"],
    );
    assert_eq!(
        result["permutation"],
        json!([null, null, null, 4, 1, null, null, 7])
    );
    assert_snapshot(
        "logs_recover_partial",
        &run_successfully(&[
            "recover",
            "--target",
            "arm64-apple-ios15",
            "0x8108f24b6ac48a6c=short:1",
        ]),
    );
}

#[test]
fn numbers_without_types_can_determine_the_obfuscator() {
    // 1 as each of the six types leaves the type digit 0 or 1; a long or a double determines it.
    let facts = ["0x107", "0x117", "0x127", "0x137", "0x147", "0x157"]
        .map(|word| format!("{word}=number:1"));
    let mut facts = facts.each_ref().map(String::as_str).to_vec();
    assert_eq!(
        recover_json(MOJAVE, &facts)["known_bits"],
        "0xffffffffffffffef"
    );
    facts.push("0x10000000137=number:4294967297");
    assert_eq!(
        recover_json(MOJAVE, &facts)["obfuscator"],
        "0x0000000000000000"
    );
}

#[test]
fn error_names_the_conflicting_or_malformed_facts() {
    let run_failing = |facts: &[&str]| {
        let (status, stdout, stderr) =
            run_objtag(&[&["recover", "--target", MOJAVE], facts].concat());
        assert!(stdout.is_empty());
        format!("{status} {stderr}")
    };
    let failures = [
        run_failing(&[
            "0x56b19f9c2784f641=int:123",
            "0x56b19f9c14b6bc53=string",
            "0x19ec25e574ba1459=int:1",
        ]),
        run_failing(&["0x100001058=string:123"]),
        run_failing(&["0x56b19f9c14b6bc53=string:abcdefghij"]),
        run_failing(&["0x127"]),
        run_failing(&["0x127=integer"]),
        run_failing(&["0x127=number:1.5"]),
    ];
    assert_eq!(
        failures.each_ref().map(|run_failing| &run_failing[..1]),
        ["1", "1", "1", "2", "2", "2"]
    );
    assert_snapshot("logs_recover_errors", &failures.concat());
}

#[test]
fn facts_can_determine_the_layout() {
    let key = "0x9709116847619d5a=int:1 0x970911684761bbc1=string:L";
    for (facts, flags, releases) in [
        (
            "0x56b19f9c2784f641=int:123",
            "0x56b19f9c27848d66",
            "x86_64 macOS 10.14+",
        ),
        (
            key,
            "0x1709116847619dc8 --permutation '?,?,1,2,?,?,?,7'",
            "arm64 iOS 14+, arm64 macOS 11+",
        ),
    ] {
        let expected = (
            0,
            format!("--obfuscator {flags}\n"),
            format!("objtag: the facts fit {releases}\n"),
        );
        assert_eq!(run_objtag(&["recover", facts]), expected);
    }
    let unobfuscated = run_objtag(&["recover", "0xb000000000000012=int:1"]).1;
    assert_eq!(unobfuscated, "--obfuscator 0x0000000000000000\n");
    // This word is tagged in the msb layout too.
    assert!(
        run_successfully(&["recover", "0x9709116847619d5a=int:1"])
            .contains("needs        --target, or")
    );
}

#[test]
fn fact_may_name_any_tagged_class() {
    // In the split layout, an extended tag gives bits 62 to 55.
    for class in [
        "NSMethodSignature",
        "_NSBPlistMappedString",
        "OS_xpc_uint64",
        "UIColor",
    ] {
        let result = recover_json(
            "arm64-apple-ios26",
            &[&format!("0x8f177d05a62f079f={class}")],
        );
        assert_eq!(result["known_bits"], "0xff80000000000007", "{class}");
    }
}

#[test]
fn values_may_be_written_as_apple_prints_them() {
    for (apple, canonical) in [
        ("index-path:0 - 1", "index-path:0,1"),
        ("object-id:p13", "object-id:13"),
    ] {
        let [actual, expected] = [apple, canonical]
            .map(|value| recover_json(MOJAVE, &[&format!("0x9eb6fc73f647a0b1={value}")]));
        assert_eq!(actual, expected);
    }
}
