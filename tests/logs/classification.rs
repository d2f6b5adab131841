//! Which words get an annotation, and what it says. Words come from public logs unless a test builds them.

use super::support::*;
use objtag::logs::Assumption;

#[test]
fn exceptions_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/exceptions.log"));
    let expected = [
        "1: string \"Intel Iris\"?",
        "2: long 11?",
        "3: int 1?",
        "4: long 5?",
        "5: SwiftPlaceholder",
        "6: Isa",
        "7: obfuscated",
        "9: SwiftPlaceholder",
    ];
    assert_eq!(summarize(&annotations), expected);
    for annotation in &annotations[..3] {
        assert_eq!(
            annotation.interpretations[0].assumptions,
            [Assumption::Unobfuscated]
        );
    }
    assert_eq!(
        annotations[3].to_string(),
        "long 5, if on x86_64 macOS 10.8"
    );
    assert!(annotations[4].to_string().contains(": a data race;"));
    assert!(
        annotations[6]
            .to_string()
            .starts_with("obfuscated string, sent objectForKey:; needs a key")
    );
}

#[test]
fn two_processes_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/two-processes.log"));
    assert_eq!(
        summarize(&annotations),
        [
            "1: string \"123\"",
            "2: index path [0]",
            "3: int 10",
            "4: obfuscated"
        ]
    );
    assert_eq!(annotations[1].obfuscator, Some(OBFUSCATOR));
}

#[test]
fn debugger_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/debugger.txt"));
    let id = "9: object ID with key 1, entity record 0";
    assert_eq!(
        summarize(&annotations),
        ["3: int 123", "5: string \"123\"", "8: long 1100", id]
    );
    assert_eq!(
        (annotations[0].obfuscator, annotations[2].obfuscator),
        (Some(0x56b1_9f9c_2784_8d66), Some(0))
    );
}

#[test]
fn lion_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/lion.crash"));
    assert_eq!(
        summarize(&annotations),
        ["6: long 433611", "12: long 433611", "13: long 433611"]
    );
    assert_eq!(
        annotations[0].to_string(),
        "long 433611, used as an address"
    );
}

#[test]
fn modern_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/modern.ips"));
    assert_eq!(summarize(&annotations), ["6: SwiftPlaceholder"]);
    assert!(annotations[0].to_string().contains("plus 0x10"));
}

#[test]
fn word_without_context_needs_strong_evidence_or_known_obfuscator() {
    assert_annotations("s = 0xa000000000000611, code 0x127", &["1: string \"a\"?"]);
    assert_annotations("0x6115 NSTaggedPointerString", &["1: string \"a\"?"]);
    let log = format!("{INT_10:#x} {:#x}", INTEL_IRIS ^ OBFUSCATOR);
    assert_annotations(&log, &[]);
    assert_eq!(
        summarize(&annotate_with(None, Some(OBFUSCATOR), &log)),
        ["1: int 10", "1: string \"Intel Iris\"?"]
    );
}

#[test]
fn note_lists_the_value_in_each_possible_layout() {
    // The first word is tagged in every layout. They differ by 2^44, where each has a number's value.
    let word = 0x9d86_4a09_dabb_7821_u64;
    let log = format!(
        "(__NSCFNumber *) {word:#x} (long)0\n{}",
        format_number_exception(word ^ 1 << 44)
    );
    let note = annotate(&log)[1].to_string();
    for shift in [8, 4, 7] {
        assert!(
            note.contains(&format!("long {}, if on ", 1_u64 << (44 - shift))),
            "{note}"
        );
    }
}

#[test]
fn class_name_is_found_in_markup() {
    for class in ["\\_\\_NSCFNumber", "<strong>NSCFNumber", "NSCFNumber"] {
        assert!(
            annotate(format_exception(class, INT_10))[0]
                .to_string()
                .starts_with("obfuscated number"),
            "{class}"
        );
    }
}

#[test]
fn constant_string_needs_no_obfuscator() {
    let line = format_exception("__NSCFConstantString", 0xc000_0001_0012_3457);
    assert_annotations(
        &format!("{ARM_HEADER}{line}"),
        &["3: constant CFString at 0x100123450"],
    );
    // Without the class, the word could be obfuscated in the other layouts.
    assert!(annotate(&line)[0].is_certain());
    assert_eq!(
        collect_notes(line.replace("__NSCFConstantString", "Demo")),
        ["constant CFString at 0x100123450, if on arm64 iOS 14+, arm64 macOS 11+"]
    );
}

#[test]
fn note_escapes_control_characters() {
    // ESC [ 2 J
    let annotations = annotate_with(
        Some("x86_64-apple-macos10.12"),
        None,
        format_string_exception(0x4a_325b_1b45),
    );
    assert_eq!(annotations[0].to_string(), r#"string "\u{1b}[2J""#);
}
