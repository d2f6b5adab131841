//! Crash reports: their targets, threads and registers.

use super::support::*;
use serde_json::json;
use std::io::Read;

const KSCRASH: &str = include_str!("samples/kscrash.json");
/// The note of its one tagged pointer, which is 11529215046068470545 in decimal.
const KSCRASH_NOTE: &str = "string \"1\", in x24 of crashed thread 0";

#[test]
fn kscrash_sample_has_the_expected_annotations() {
    assert_annotations(KSCRASH, &["5: string \"1\""]);
    assert_eq!(collect_notes(KSCRASH), [KSCRASH_NOTE]);
}

#[test]
fn stream_waits_for_the_end_of_a_json_report() {
    let (head, tail) = KSCRASH.as_bytes().split_at(KSCRASH.find("\"x0\"").unwrap());
    assert_eq!(annotate_stream(head.chain(tail)).0, [KSCRASH_NOTE]);
}

#[test]
fn reformatted_or_pasted_json_gives_the_same_note() {
    // This sorts the members, so the system comes after the threads.
    let sorted: serde_json::Value = serde_json::from_str(KSCRASH).unwrap();
    for log in [
        format!("{sorted}"),
        format!("{sorted:#}"),
        format!(
            "It crashes:\n\n    {}\nWhy?",
            KSCRASH.replace('\n', "\n    ")
        ),
        KSCRASH.replace('"', "&quot;"),
        KSCRASH.replace("071", "071.0"),
        KSCRASH.replace("-69", "\"-69").replace("071", "071\""),
        KSCRASH.replace(
            "\"crash\"",
            &format!("\"padding\": [{}0],\n\"crash\"", "1,\n".repeat(200_000)),
        ),
    ] {
        assert_eq!(collect_notes(&log), [KSCRASH_NOTE]);
    }
    assert_eq!(collect_notes(KSCRASH.repeat(2)), [KSCRASH_NOTE; 2]);
}

#[test]
fn json_may_have_nonstandard_literals() {
    for value in [
        "NaN",
        "-Infinity",
        "[1, nan]",
        "<redacted>",
        "0x10",
        "1.2.3",
    ] {
        for key in ["\"system\"", "\"crash\"", "\"registers\"", "\"x24\""] {
            let log = KSCRASH.replace(key, &format!("\"odd\": {value}, {key}"));
            assert_eq!(collect_notes(&log), [KSCRASH_NOTE], "{log}");
        }
    }
}

#[test]
fn json_may_be_wrapped_within_any_token() {
    let padding = r#""path": "\/usr\/lib \"a\" \\", "#.repeat(60);
    let report = KSCRASH
        .replace('\n', "")
        .replace("\"crash\"", &format!("{padding}\"crash\""));
    for width in 20..200 {
        let lines = report
            .as_bytes()
            .chunks(width)
            .map(|line| str::from_utf8(line).unwrap());
        let log = lines.collect::<Vec<_>>().join("\n");
        assert_eq!(collect_notes(&log), [KSCRASH_NOTE], "{log}");
    }
}

#[test]
fn register_after_a_syntax_error_has_no_thread() {
    let log = KSCRASH.replace("\"threads\": [", "\"threads\": [ ... ,");
    assert_eq!(collect_notes(&log), ["string \"1\", in x24"]);
}

#[test]
fn truncated_json_gives_its_complete_registers() {
    let register_end = KSCRASH.find("071").unwrap() + 3;
    for end in 0..KSCRASH.len() {
        assert_eq!(
            collect_notes(&KSCRASH[..end]),
            [KSCRASH_NOTE][..usize::from(end > register_end)],
            "{}",
            &KSCRASH[..end]
        );
    }
    let registers = &KSCRASH[KSCRASH.find("\"registers\"").unwrap()..];
    assert_eq!(
        collect_notes(registers),
        ["string \"1\", in x24, if unobfuscated"]
    );
}

#[test]
fn each_json_format_gives_target_thread_and_register() {
    let ips = r#"{"bug_type":"309","os_version":"iPhone OS 11.4 (15F79)"}
{"cpuType":"ARM-64","osVersion":{"train":"iPhone OS 11.4"},"threads":[
{"threadState":{"x":[{"value":0},{"value":11529215046068470545}]}},
{"threadState":{"x":[{"value":11529215046068470545}]},"triggered":true}]}"#;
    assert_eq!(
        collect_notes(ips),
        [
            "string \"1\", in x1 of thread 0",
            "string \"1\", in x0 of crashed thread 1"
        ]
    );

    let sentry = r#"{"contexts":{"device":{"arch":"arm64"},"os":{"name":"iOS","version":"10.2"}},
"threads":{"values":[{"crashed":true,"stacktrace":{"registers":{"x24":"0xa000000000000311"}}}]}}"#;
    assert_eq!(collect_notes(sentry), [KSCRASH_NOTE]);

    let bugsnag = r#"{"exceptions":[{"message":"-[__NSCFNumber length]: unrecognized selector sent to instance 0xb000000000000012"}],
"device":{"osName":"iOS","osVersion":"11.0"}}"#;
    assert_eq!(collect_notes(bugsnag), ["int 1"]);

    let stack = KSCRASH.replace(
        "\"crashed\": true",
        r#""index":3,"notable_addresses":{"stack@0x16fd19068":{"address":-5764607523034234862}}"#,
    );
    assert_eq!(
        collect_notes(&stack),
        [
            "int 1, in the stack of thread 3",
            "string \"1\", in x24 of thread 3"
        ]
    );
}

#[test]
fn simulator_report_has_the_simulator_format() {
    let kscrash = KSCRASH
        .replace("arm64", "x86")
        .replace("x24", "rdi")
        .replace("x0", "rax");
    assert_eq!(
        collect_notes(&kscrash),
        ["string \"1\", in rdi of crashed thread 0"]
    );

    let annotate_ips = |platform| {
        collect_notes(format!(
            r#"{{"platform":{platform},"os_version":"macOS 13.4 (22F66)"}}
{{"cpuType":"X86-64","threads":[{{"threadState":{{"rdi":{{"value":11529215046068470546}},"rsi":{{"value":12682136550675316754}}}}}}]}}"#
        ))
    };
    assert_eq!(
        (annotate_ips(7), annotate_ips(1)),
        (
            vec!["int 1, in rsi of thread 0, if unobfuscated".into()],
            vec![]
        )
    );
}

#[test]
fn random_bits_masks_and_integers_in_registers_get_no_note() {
    // The x8 and x9 of an abort, a stack guard, two masks, a flagged address and an integer.
    let words = "0xe3e68c37e41b1559 0xe3f5efb68b7c6559 0xeb1a636bd19c00ae 0xfffff0003ffff800 0xfffff0007fc00003 \
                 0x8000600000230903 0x000000000b2ff637";
    for word in words.split(' ') {
        for (cpu, register, systems) in [
            ("ARM-64", "x8", ["iOS 10", "iOS 13", "iOS 17"]),
            ("X86-64", "r9", ["macOS 10.12", "macOS 10.14", "macOS 14"]),
        ] {
            for system in systems {
                let log = format!("Code Type: {cpu}\nOS Version: {system}\n{register}: {word}");
                assert_eq!(collect_notes(&log), NO_NOTES, "{log}");
            }
        }
    }
}

#[test]
fn obfuscated_register_needs_evidence_from_its_report() {
    let header = "OS Version: iPhone OS 17.2\n";
    let registers = "Thread 2 crashed with ARM Thread State (64-bit):\n\
                     x0: 0xa14b33fc7162aa16 x8: 0xa14b33dcc25bed24 x9: 0xe3f5efb68b7c6559\n";
    let collect_subjects = |middle: &str| {
        let notes = collect_notes(format!("{header}{middle}\n{registers}"));
        notes
            .iter()
            .map(|note| note.split(';').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        collect_subjects(
            "Thread 2 Crashed:\n0   libsystem_kernel.dylib 0x1c3e1a334 __pthread_kill + 8"
        ),
        NO_NOTES
    );
    assert_eq!(
        collect_subjects("Thread 2 Crashed:\n0   libobjc.A.dylib 0x1c3e1a334 objc_msgSend + 32"),
        ["may be an obfuscated tagged pointer, in x0 of crashed thread 2"]
    );
    assert_eq!(
        collect_subjects(
            "-[__NSCFNumber length]: unrecognized selector sent to instance 0xa14b33fc7162aa16"
        ),
        [
            "obfuscated number, sent length",
            "obfuscated number, in x0 of crashed thread 2",
            "obfuscated tagged pointer, in x8 of crashed thread 2"
        ]
    );
}

#[test]
fn quoted_or_coloured_json_gives_the_same_note() {
    let quoted: String = KSCRASH.lines().map(|line| format!("> {line}\n")).collect();
    let coloured = KSCRASH.replace("\"x24\"", "\x1b[34;1m\"x24\"\x1b[0m");
    for log in [quoted, coloured] {
        assert_eq!(collect_notes(&log), [KSCRASH_NOTE], "{log}");
    }
}

#[test]
fn json_report_does_not_inherit_the_header_of_the_previous_one() {
    let header = json!({ "device": { "osName": "iOS", "osVersion": "11.0" } });
    let exception = json!({ "message": format_number_exception(0xb000_0000_0000_0012) });
    for log in [
        format!("{header}\n{exception}"),
        format!("[{header},{exception}]"),
    ] {
        assert_eq!(collect_notes(&log), ["int 1, if unobfuscated"], "{log}");
    }
}

#[test]
fn sentry_x86_is_a_64_bit_intel_process() {
    // The obfuscator is 0x56b19f9c27848d66.
    for (os, is_simulator, key, word) in [
        (
            "iOS",
            true,
            "0xe6b19f9c27848d74=int:1 0xf6b19f9c278489a7=string:L",
            0xe6b1_9f9c_2784_9425,
        ),
        (
            "macOS",
            false,
            "0x56b19f9c27848c41=int:1 0x56b19f9c2784c173=string:L",
            0x56b1_9f9c_2785_1951,
        ),
    ] {
        let event = json!({
            "contexts": {
                "device": { "arch": "x86", "simulator": is_simulator },
                "os": { "name": os, "version": "14.2" },
            },
            "tags": [["objtag", key]],
            "exception": { "values": [{ "value": format_number_exception(word) }] },
        });
        assert_eq!(collect_notes(event.to_string()), ["long 404"], "{event}");
    }
}

#[test]
fn header_of_a_release_that_never_existed_gives_only_the_architecture() {
    let log = format!(
        "Code Type: ARM-64\nOS Version: macOS 10.15\n{}",
        format_number_exception(0xb000_0000_0000_0012)
    );
    assert_eq!(collect_notes(log), ["int 1, if unobfuscated"]);
}

#[test]
fn sentry_lists_the_innermost_frame_last() {
    let build_stacktrace = |functions: [&str; 2]| {
        let frames = functions.map(|function| json!({ "function": function }));
        json!({ "frames": frames, "registers": { "x0": "0xa14b33fc7162aa16" } })
    };
    for (functions, expected_count) in [
        (["main", "objc_msgSend"], 1),
        (["objc_msgSend", "abort"], 0),
    ] {
        let stacktrace = build_stacktrace(functions);
        let threads = json!([
            { "id": 2, "crashed": true, "stacktrace": stacktrace },
            { "id": 3, "crashed": false, "stacktrace": stacktrace },
        ]);
        // These are the SDK's two copies of the stack trace, and the API's form.
        for event in [
            json!({ "threads": { "values": threads } }),
            json!({ "exception": { "values": [{ "thread_id": 2, "stacktrace": stacktrace }] } }),
            json!({ "entries": [{ "type": "threads", "data": { "values": threads } }] }),
        ] {
            let expected = format!(
                "may be an obfuscated tagged pointer, in x0 of crashed thread 2; {NEEDS_KEY}"
            );
            assert_eq!(
                collect_notes(event.to_string()),
                vec![expected; expected_count],
                "{event}"
            );
        }
    }
}

#[test]
fn sentry_relevant_address_is_a_fault_address() {
    let event = json!({ "mechanism": { "data": { "relevant_address": "0x8000000000000010" } } });
    assert_annotations(&event.to_string(), &["1: SwiftPlaceholder"]);
}
