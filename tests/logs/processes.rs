//! Which lines belong to one process, and which of them reveal its obfuscator.

use super::support::*;

const LAUNCH: &str = "Process 300 launched: 'Demo' (x86_64)\n";

#[test]
fn each_prefix_format_identifies_the_process() {
    let prefixes = [
        "2020-12-21 16:52:54.101 My Demo[PID:60b] ",
        "> 2020-12-21 16:52:54.101271+0800 Demo[PID:1656480] [General] ",
        "[job 7] Demo[PID:1] ",
        "Dec  1 16:52:54 iPhone Demo(UIKitCore)[PID] <Error>: ",
        "2020-12-21 16:52:54.101 E  Demo[PID:1a2b] [com.example:ui] ",
        "2020-12-21 16:52:54.101271+0800 0x1a37     Default     0x127                PID    0    Demo: (AppKit) ",
        "a.log:2020-12-21 16:52:54.101271+0800 0x1a37     Default     0x0     PID    0    Demo: ",
        "a.log:7:2020-12-21 16:52:54.101271+0800 0x1a37     Default     0x0     PID    0    Demo: ",
        "Demo[PID] <Notice>: ",
        "Demo{Foundation}[PID] <NOTICE>: ",
        "error 16:52:54.101271+0800 DemoPID ",
        "error\t16:52:54.101271+0800\tDemoPID\t",
        "{\"timestamp\":\"2020-12-21 16:52:54.101271+0800\",\"processID\":PID,\"eventMessage\":\"",
    ];
    for prefix in prefixes {
        let line = |pid, message: &str| format!("{}{message}\n", prefix.replace("PID", pid));
        let log = line("300", &format_number_exception(INT_10))
            + &line("301", &format_number_exception(INT_10))
            + &line("300", REVEALING_LINE);
        assert_annotations(&log, &["1: int 10", "2: obfuscated", "3: index path [0]"]);
    }
}

#[test]
fn line_without_prefix_continues_previous_process() {
    let log = format!(
        "Demo[300:1] (\n{REVEALING_LINE}\n)\nDemo[301:1] a\n{0}\nDemo[300:1] b\nc\n{0}",
        format_number_exception(INT_10)
    );
    assert_annotations(&log, &["2: index path [0]", "5: obfuscated", "8: int 10"]);
}

#[test]
fn each_description_format_reveals_the_obfuscator() {
    let descriptions = [
        "&lt;NSIndexPath: 0x29f4f1b63faaeebd&gt; {length = 1, path = 0}",
        "<NSIndexPath: 0x29f4f1b63faaee3d> {length = 0, path = }",
        "<CFNumber 0x29f4f1b63faae473 [0x7fff9a53baf0]>{value = +10, type = kCFNumberSInt32Type}",
        "<CFString 0x29f4f1b60c98df61 [0x7fff9a53baf0]>{contents = \"123\"}",
        "(NSTaggedPointerString *) $4 = 0x29f4f1b60c98df61 @\"123\"",
        "(NSString *) 0x29f4f1b60c98df61 @\"123\"",
        "count = (__NSCFNumber *) 0x29f4f1b63faae473 (int)10",
        "count\t__NSCFNumber *\t(int)10\t0x29f4f1b63faae473",
        "name\tNSTaggedPointerString *\t@\"123\"\t0x29f4f1b60c98df61",
        "(lldb) p/x objc_debug_taggedpointer_obfuscator\n(uintptr_t) $0 = 0x29f4f1b63faaee54",
        "(lldb) p objc_debug_taggedpointer_obfuscator\r\n(void *) 0x29f4f1b63faaee54",
        "(lldb) po (uintptr_t)objc_debug_taggedpointer_obfuscator\nDECIMAL",
        "(lldb) p/x (long)objc_debug_taggedpointer_obfuscator\n(long) 0x29f4f1b63faaee54",
        "(lldb) expr -l objc -f x -- (uintptr_t)objc_debug_taggedpointer_obfuscator\n(uintptr_t) $0 = 0x29f4f1b63faaee54",
        "(lldb) p/x *(unsigned long long *)&objc_debug_taggedpointer_obfuscator\n0x29f4f1b63faaee54",
        "(__NSCFNumber) $R0 = 0x29f4f1b63faae473 Int32(10)",
        "n\t__NSCFNumber *\tInt64(10)\t0x29f4f1b63faae463",
        "(NSTaggedPointerString) $R1 = 0x29f4f1b60c98df61 \"123\"",
        "objc_debug_taggedpointer_obfuscator = 0x29f4f1b63faaee54",
    ];
    for description in descriptions {
        let description = description.replace("DECIMAL", &OBFUSCATOR.to_string());
        let annotations = annotate(format!(
            "{LAUNCH}{}\n{description}",
            format_string_exception(INTEL_IRIS ^ OBFUSCATOR)
        ));
        assert_eq!(
            summarize(&annotations)[0],
            "2: string \"Intel Iris\"",
            "{description}"
        );
    }
}

#[test]
fn partial_or_computed_value_does_not_reveal_the_obfuscator() {
    let lines = [
        // float 100000
        format!("(__NSCFNumber *) $0 = {:#x} (short)-31072", OBFUSCATOR ^ 0x186_a047),
        format!("id: {:#x} <x-coredata://0783522F/Item/p1>", OBFUSCATOR ^ 0x40_000b),
        "(__NSTaggedDate *) $1 = 0x4d875790d0fff49 2020-12-21 08:52:54 UTC".into(),
        "(lldb) p/x n ^ objc_debug_taggedpointer_obfuscator\n(unsigned long) $9 = 0x29f4f1b63faaee54".into(),
        "(lldb) p/x (int)objc_debug_taggedpointer_obfuscator\n(int) 0x3faaee54".into(),
        "(lldb) p/o objc_debug_taggedpointer_obfuscator\n(uintptr_t) 07752567124".into(),
        format!("(__NSCFNumber) $R0 = {:#x} Int16(-31072)", OBFUSCATOR ^ 0x186_a047),
        "objc_debug_taggedpointer_obfuscator = 0;".into(),
    ];
    for line in lines {
        assert_eq!(
            summarize(&annotate(format!(
                "{}\n{line}",
                format_number_exception(INT_10)
            )))[0],
            "1: obfuscated",
            "{line}"
        );
    }
}

#[test]
fn class_name_resolves_unknown_permutation_entry() {
    // The obfuscator is 0x108f24b6ac48ae0, and 4 stands for a number.
    let word = 0x8000_0000_0000_0094 ^ 0x0108_f24b_6ac4_8ae0_u64;
    let log = format!(
        "<NSIndexPath: 0x8108f24b6bc48251> {{length = 2, path = 1 - 1}}\n x0 = {word:#x}\n{}",
        format_number_exception(word)
    );
    let annotations = annotate_with(Some("arm64-apple-ios15"), None, &log);
    assert_eq!(summarize(&annotations)[2], "3: int 1");
    assert!(
        !annotations[1].is_certain()
            && annotations[1]
                .to_string()
                .contains("int 1, in x0, if its class is __NSCFNumber"),
        "{}",
        annotations[1]
    );
}

#[test]
fn index_path_in_old_format_does_not_imply_obfuscation() {
    let log = format!(
        "<NSIndexPath: 0xc000000000008016> {{length = 2, path = 0 - 1}}\n{}",
        format_number_exception(0xb000_0000_0000_00b3)
    );
    assert_annotations(&log, &["1: index path [0, 1]", "2: long 11"]);
    let note = annotate(format_exception("NSIndexPath", 0xc000_0000_0000_8016))[0].to_string();
    assert!(
        note.contains("[0, 1], if on arm64 iOS 7 to 8")
            && note.contains("[128, 0], if unobfuscated"),
        "{note}"
    );
}

#[test]
fn second_obfuscator_indicates_pid_reuse() {
    let second_obfuscator = 0x56b1_9f9c_2784_8d66;
    let messages = [
        REVEALING_LINE.into(),
        format_number_exception(INT_10),
        format_number_exception(second_obfuscator ^ 0x127),
        "(__NSCFNumber *) $0 = 0x56b19f9c2784f641 (int)123".into(),
        format_string_exception(INTEL_IRIS ^ second_obfuscator),
    ];
    let log: String = messages
        .iter()
        .map(|message| format_line("10:00:00", message))
        .collect();
    assert_annotations(
        &log,
        &[
            "1: index path [0]",
            "2: int 10",
            "3: int 1",
            "4: int 123",
            "5: string \"Intel Iris\"",
        ],
    );
}

#[test]
fn possible_pid_reuse_makes_long_values_conditional() {
    let crash = "*** Terminating app due to uncaught exception 'NSRangeException', reason: 'none'";
    for (intervening_message, later_time) in [
        ("", "12:00:01"),
        (crash, "10:01:00"),
        (&format_number_exception(0xb7b3_5d3f_7a9c_edbd), "10:00:00"),
    ] {
        let log =
            format_line("10:00:00", REVEALING_LINE) + &format_line("10:00:00", intervening_message);
        let log =
            log + &format_line(
                later_time,
                &format_string_exception(INTEL_IRIS ^ OBFUSCATOR),
            ) + &format_line(later_time, &format_number_exception(INT_10));
        let annotations = summarize(&annotate(&log));
        assert_eq!(
            annotations[annotations.len() - 2..],
            ["3: string \"Intel Iris\"?", "4: int 10"],
            "{log}"
        );
    }
}

#[test]
fn launch_exit_and_header_start_another_process() {
    for boundary in [
        "Process 300 launched: '/tmp/Demo' (x86_64)",
        "Process 300 exited with status = 0",
        "Process: Demo [300]",
        "Program ended with exit code: 0",
        "Message from debugger: killed",
    ] {
        let log = format!(
            "{LAUNCH}{REVEALING_LINE}\n{boundary}\n{}",
            format_number_exception(INT_10)
        );
        assert_annotations(&log, &["2: index path [0]", "4: obfuscated"]);
    }
}

#[test]
fn debugger_result_applies_to_preceding_exception() {
    let reason = format_string_exception(INTEL_IRIS ^ OBFUSCATOR);
    let log = format!(
        "{LAUNCH}*** Terminating app due to uncaught exception 'NSInvalidArgumentException', reason: '{reason}'\n\
         *** First throw call stack:\n(0x189f68ec5 0x189139a41)\nlibc++abi: terminating at 0x189139a41\n\
         (lldb) p/x objc_debug_taggedpointer_obfuscator\n(uintptr_t) {OBFUSCATOR:#x}\n"
    );
    assert_annotations(&log, &["2: string \"Intel Iris\""]);
}

#[test]
fn each_report_has_the_target_of_its_header() {
    let report = |cpu, os, parent| {
        let words = [
            format_number_exception(0x127),
            format_number_exception(0xb000_0000_0000_0022),
        ]
        .join(" ");
        format!(
            "Process: Demo [1]\nCode Type: {cpu}\nParent Process: {parent} [1]\nOS Version: {os}\n{words}\n"
        )
    };
    let reports = [
        report("X86-64 (Native)", "Mac OS X 10.13.6 (17G65)", "launchd"),
        report("ARM-64", "iPhone OS 11.4 (15F79)", "launchd"),
        report("X86-64 (Translated)", "macOS 14.1 (23B74)", "launchd"),
        // The version is the Mac's, so the simulator may obfuscate.
        report("X86-64 (Native)", "Mac OS X 10.13.6 (17G65)", "launchd_sim"),
        report("ARM (Native)", "iPhone OS 9.3 (13E233)", "launchd"),
    ];
    let mut annotations = annotate(reports.concat());
    annotations.retain(|annotation| annotation.has_value());
    assert_eq!(
        summarize(&annotations),
        ["5: int 1", "10: int 2", "15: int 1?", "20: int 2?"]
    );
}
