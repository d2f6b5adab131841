//! Tests whether an annotation reports a decoded value unconditionally or with an assumption.

use super::support::*;

/// The string "Intel Iris" under [`OBFUSCATOR`].
const LONG_STRING_LINE: &str = "(NSTaggedPointerString *) 0x285fd1b2c93ec2f1";
const CERTAIN_NOTE: &str = "string \"Intel Iris\"";
const CONDITIONAL_NOTE: &str =
    "string \"Intel Iris\", if this process is the one that revealed its obfuscator further up";

fn collect_notes_with(target: &str, obfuscator: u64, log: &str) -> Vec<String> {
    to_notes(&annotate_with(Some(target), Some(obfuscator), log))
}

#[test]
fn value_is_conditional_unless_both_lines_identify_their_process() {
    let (nslog, console) = ("Demo[300:1] ", "error\t16:52:54.1\tDemo\t");
    for (first, second, expected) in [
        (nslog, nslog, CERTAIN_NOTE),
        ("Process 300 launched: 'Demo' (x86_64)\n", "", CERTAIN_NOTE),
        ("Process: Demo [300]\n", "", CERTAIN_NOTE),
        (
            "Process: Demo [300]\n",
            "child's exit code: 1\n",
            CERTAIN_NOTE,
        ),
        ("", "", CONDITIONAL_NOTE),
        ("Demo|300| ", "Other|301| ", CONDITIONAL_NOTE),
        (nslog, "Crash from another user:\n", CONDITIONAL_NOTE),
        ("Demo[300:1] a\n", nslog, CONDITIONAL_NOTE),
        (console, console, CONDITIONAL_NOTE),
    ] {
        // A line between two copies of `REVEALING_LINE` may still come from a different process.
        let log = format!("{first}{REVEALING_LINE}\n{second}{LONG_STRING_LINE}\n");
        assert_eq!(
            collect_notes_for("x86_64-apple-macos12", &log)[1],
            expected,
            "{log}"
        );
        let log = format!("{log}{REVEALING_LINE}");
        assert_eq!(
            collect_notes_for("x86_64-apple-macos12", &log)[1],
            expected,
            "{log}"
        );
    }
}

#[test]
fn process_assumption_is_omitted_when_value_does_not_depend_on_it() {
    let log = format!(
        "{REVEALING_LINE}\n(__NSCFNumber *) 0x29f4f1b63faae473\n{LONG_STRING_LINE} @\"Intel Iris\""
    );
    let stated = format!("{CERTAIN_NOTE}, so the obfuscator is {OBFUSCATOR:#x}");
    assert_eq!(
        collect_notes_for("x86_64-apple-macos12", &log)[1..],
        ["int 10", &stated]
    );
    assert_eq!(
        collect_notes_with(
            "x86_64-apple-macos12",
            OBFUSCATOR,
            &format!("{REVEALING_LINE}\n{LONG_STRING_LINE}")
        )[1],
        CERTAIN_NOTE
    );
    let log = "(__NSCFNumber *) 0x127 (int)1\n(NSTaggedPointerString *) 0x1ab2004f6942ca5";
    assert_eq!(
        collect_notes_for("x86_64-apple-macos10.13", log)[1],
        CERTAIN_NOTE
    );
}

#[test]
fn negative_debugger_result_gives_the_obfuscator() {
    let log = format!(
        "(lldb) p (long)objc_debug_taggedpointer_obfuscator\n(long) {}\n(__NSCFNumber *) 0xa9f4f1b63faae473",
        (OBFUSCATOR | 1 << 63).cast_signed()
    );
    assert_eq!(collect_notes_for("x86_64-apple-macos12", &log), ["int 10"]);
}

#[test]
fn small_register_value_needs_evidence_from_its_report() {
    let registers = "rax: 0x0000000000000437  r9: 0xffffffffffffff37  r11: 0x0000000000000247";
    let collect_notes = |log: &str| collect_notes_for("x86_64-apple-macos10.13", log);
    assert_eq!(
        collect_notes(&format!("{registers}\ngot 0xffffffffffffff37")),
        NO_NOTES
    );

    let exception = "-[__NSCFNumber length]: unrecognized selector sent to instance 0x437";
    assert_eq!(
        collect_notes(&format!("{exception}\n{registers}")),
        ["long 4", "long 4, in rax"]
    );
    assert_eq!(
        collect_notes(&format!("{exception}\nProcess: Demo [300]\n{registers}")),
        ["long 4"]
    );
    assert_eq!(
        collect_notes(&format!(
            "KERN_INVALID_ADDRESS at 0x0000000000000437\n{registers}"
        )),
        ["long 4, used as an address, if this word is an object"]
    );
}

#[test]
fn uncommon_date_is_conditional_where_its_format_is_inferred() {
    // 700000000 seconds in the new format, and then in the old.
    let log = "(__NSTaggedDate *) 0xe2d4dc9380000000\n(__NSTaggedDate *) 0xe41c4dc938000000";
    for (target, expected) in [
        ("arm64-apple-ios11", [false, false]),
        ("arm64-apple-ios12", [true, false]),
        ("arm64-apple-ios13", [false, true]),
        ("x86_64-apple-ios14-simulator", [false, false]),
    ] {
        let notes = collect_notes_with(target, 0, log);
        let is_conditional = notes
            .iter()
            .map(|note| note.ends_with("if the date format inferred for this release is right"));
        assert_eq!(is_conditional.collect::<Vec<_>>(), expected, "{notes:?}");
    }
}
