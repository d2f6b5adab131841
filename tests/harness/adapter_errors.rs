//! Adapters that do not start, or that crash, hang or violate the protocol.

use super::support::*;
use crate::common::{OBJTAG, Run, assert_snapshot};
use objtag::suite::Answer;
use serde_json::json;
use std::process::{Command, Stdio};

/// Selects the word for 123, and two untagged words.
const CHECK_THREE_CASES: &str =
    "check --json --id observed/founding-1/int,observed/founding-1/pointer";

/// The verdicts that occur among the declared cases, with their counts.
fn count_verdicts(run: &Run) -> serde_json::Value {
    let mut counts = parse_json(run)["total"].as_object().unwrap().clone();
    counts.retain(|verdict, count| *count != 0 && verdict != "unsupported");
    counts.into()
}

#[test]
fn adapter_without_valid_declaration_reports_one_error() {
    let scripts = [
        "echo 'cannot load library' >&2; exit 3",
        "exec sleep 60",
        "exec cat",
        "exec yes",
        "echo protocol 1; exec yes name flood",
        "yes | tr -d '\\n'",
        "echo protocol 2; sleep 60",
        "printf 'protocol 1\\nready\\n'; sleep 60",
        "printf 'protocol 1\\nkinds nmber\\n'; sleep 60",
        "printf '\\033[2J' >&2; printf '\\033[2J\\n'; sleep 60",
    ];
    let run_script = |script| {
        run_with_script(
            if script == "exec sleep 60" {
                "check --timeout 0.1"
            } else {
                "check"
            },
            script,
        )
    };
    let mut runs = Vec::from(scripts.map(run_script));
    runs.push(run_objtag("check -- ./no-such-adapter"));
    assert!(
        runs.iter()
            .all(|run| run.status == 2 && run.stdout.is_empty()),
        "{runs:?}"
    );
    assert_snapshot(
        "check_broken_adapters",
        &String::from_iter(runs.iter().map(|run| run.stderr.as_str())),
    );

    let flood = run_with_script("check --timeout 0.1", "exec yes >&2");
    assert!(flood.status == 2 && flood.stderr.len() < 1000, "{flood:?}");
}

#[test]
fn error_is_attributed_to_its_case_and_the_run_continues() {
    for (command, verdict) in [
        ("kill -SEGV $$", "crash"),
        ("exit 0", "crash"),
        ("sleep 60", "timeout"),
        ("echo $serial banana", "protocol-error"),
        ("echo $serial heap", "protocol-error"),
        ("yes", "protocol-error"),
    ] {
        let timeout = if verdict == "timeout" { 1 } else { 5 };
        let run = run_with_script(
            &format!("{CHECK_THREE_CASES} --timeout {timeout}"),
            &make_failing_script(command),
        );
        assert_eq!(
            (run.status, count_verdicts(&run)),
            (1, json!({ verdict: 1, "pass": 2 })),
            "{command}"
        );
        let example = &parse_only_finding(&run)["smallest"];
        assert_eq!(example["id"], "observed/founding-1/int-123:decode");
        assert!(
            example["actual"]
                .as_str()
                .unwrap()
                .contains("diagnostic output")
        );
    }
}

#[test]
fn report_of_a_hang_does_not_depend_on_the_timeout() {
    let run_with_timeout = |timeout| {
        run_objtag(&format!(
            "check --json --kind string --timeout {timeout} -- FAULTY hang-on-length-10"
        ))
    };
    let (first, second) = rayon::join(|| run_with_timeout("700ms"), || run_with_timeout("1s"));
    assert_eq!(first.stdout, second.stdout);
    assert_eq!(
        (first.status, &parse_json(&first)["total"]["timeout"]),
        (1, &json!(2))
    );
}

#[test]
fn batch_that_is_slower_than_the_timeout_is_not_a_hang() {
    // The fast cases come first and grow the batches. A batch of the numbers then takes over a second.
    let run = run_objtag("fuzz --cases 2500 --seed 1 --timeout 500ms -- FAULTY slow-numbers");
    assert_run(&run, 0, &["PASS"]);
}

#[test]
fn flaky_crash_fails_the_run_although_all_cases_pass() {
    let directory = TestDir::new();
    let crash_once = format!(
        "mkdir {:?} && exit 9; echo $serial number int 123",
        directory.path("crashed")
    );
    let run = run_with_script(CHECK_THREE_CASES, &make_failing_script(&crash_once));
    assert_run(&run, 1, &["flaky crash, which did not recur"]);
    assert_eq!(count_verdicts(&run), json!({ "pass": 3 }));
}

#[test]
fn failing_exit_status_fails_the_run() {
    for command in ["check", "fuzz --cases 100"] {
        assert_run(
            &run_objtag(&format!("{command} -- FAULTY exit-status-3")),
            1,
            &["exit status: 3 after its last case"],
        );
    }
}

#[test]
fn adapter_that_never_replies_aborts_the_run() {
    let script = "read greeting; printf 'protocol 1\\nname sh\\noperations decode\\nready\\n'; read serial process; echo $serial ok; read request";
    assert_run(
        &run_with_script("check", script),
        2,
        &["run aborted after 100 crashes", "not run"],
    );
}

#[test]
fn frequent_crash_stops_its_group_and_is_reported_first() {
    let run = run_objtag("check -- FAULTY crash-on-dates zero-extends");
    assert_run(
        &run,
        1,
        &[
            "1. crash: 100 cases",
            "Fix this first",
            "2. bug zero-extended",
            "cases of \"decode date\" were not run",
        ],
    );
}

#[test]
fn crash_on_one_process_fails_only_its_cases() {
    let script = make_failing_script("true")
        .replace("macos10.14", "macos10.6..10.14")
        .replace(
            "process*)",
            "processx86_64-apple-macos10.12) exit ;; process*)",
        );
    let run = run_with_script(
        "check --json --id observed/founding-3,target.lsb/x86_64-macos10.6/all-ones",
        &script,
    );
    assert_eq!(
        (run.status, count_verdicts(&run)),
        (1, json!({ "crash": 16, "pass": 1 }))
    );
}

#[test]
fn interrupt_keeps_the_results_and_kills_descendants() {
    let directory = TestDir::new();
    let script = make_failing_script(&format!(
        "sleep 60 & echo $! > {:?}; wait",
        directory.path("pid")
    ));
    let mut command = directory.make_command(&format!("{CHECK_THREE_CASES} --timeout 60 -- sh -c"));
    let child = command
        .args([&script, OBJTAG])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = wait_until(|| {
        std::fs::read_to_string(directory.path("pid"))
            .ok()
            .filter(|pid| pid.ends_with('\n'))
    });
    assert!(
        Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );

    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["problems"]),
        (Some(2), &json!(["interrupted"]))
    );
    assert_eq!(
        [&report["total"]["pass"], &report["total"]["not-run"]],
        [2, 1]
    );
    wait_until(|| {
        let state = Command::new("ps")
            .args(["-o", "stat=", "-p", pid.trim()])
            .output()
            .unwrap()
            .stdout;
        state
            .trim_ascii()
            .first()
            .is_none_or(|&state| state == b'Z')
            .then_some(())
    });
}

#[test]
fn trace_shows_requests_and_replies() {
    assert_snapshot(
        "check_trace",
        &run_objtag("check --trace --id observed/founding-1/int-123:decode -- OBJTAG adapter")
            .stderr,
    );
}

#[test]
fn buffered_replies_are_not_counted_as_crashes() {
    let finding = parse_only_finding(&run_objtag(
        "check --json -- FAULTY targets=x86_64-apple-macos15 crash-on-tag-8",
    ));
    assert_eq!(
        finding["cases"],
        json!([
            "tag.modern/tag-8/lsb:decode",
            "tag.modern/tag-8/lsb-obfuscated:decode"
        ])
    );
}

#[test]
fn sanitizer_error_is_one_reproducible_finding_at_the_users_frame() {
    let source = include_str!("fixtures/faulty_adapter.c");
    for (bug, error_type, code) in [
        (
            "overflow-on-length-9",
            "heap-buffer-overflow (AddressSanitizer)",
            "strlen(copy)",
        ),
        (
            "shift-on-tag-8",
            "invalid-shift-exponent (UndefinedBehaviorSanitizer)",
            "1 << (tag * 4)",
        ),
        (
            "crash-on-tag-8",
            "ABRT (AddressSanitizer)",
            "\"crash-on-tag-8\"",
        ),
    ] {
        let filter =
            "--id release/x86_64-macos15.0/nine,release/arm64e-macos15.0/nine,tag.modern/tag-8/";
        let line = format!(
            "check --json {filter} -- SANITIZED targets=x86_64-apple-macos15 {bug} ::: SANITIZED targets=arm64-apple-macos15 {bug}"
        );
        let (first, second) = rayon::join(|| run_objtag(&line), || run_objtag(&line));
        assert_eq!(first.stdout, second.stdout);
        let (finding, line_number) = (
            parse_only_finding(&first),
            1 + source.lines().position(|line| line.contains(code)).unwrap(),
        );
        assert_eq!(
            finding["cause"],
            format!("The implementation crashes: {error_type} at faulty_adapter.c:{line_number}.")
        );
        assert_eq!(
            finding["affects"],
            json!(["x86_64-apple-macos15", "arm64-apple-macos15"])
        );
    }
}

#[test]
fn panic_is_a_crash_with_its_location() {
    let panic_line = line!() + 1;
    let report = run_check(&mut make_decoder(|answer| {
        if answer == Answer::Invalid {
            panic!("boom")
        } else {
            answer
        }
    }));
    let location = report.findings[0]
        .cause
        .strip_prefix("The implementation crashes: panic at adapter_errors.rs:")
        .unwrap();
    assert!(
        (panic_line..panic_line + 5).contains(&location.trim_end_matches('.').parse().unwrap()),
        "{report}"
    );
    assert_eq!(
        report.findings[0].example.describe_outcome(),
        "panicked: boom"
    );
}

#[test]
fn request_that_is_too_long_for_the_protocol_is_rejected() {
    let directory = TestDir::new();
    let vectors = run_objtag("vectors --id string.five-bit/ --kind string").stdout;
    let vector = vectors
        .lines()
        .find(|line| line.contains(r#""heap":true"#))
        .unwrap();
    directory.write(
        "long",
        &vector.replace(
            r#""string","value":""#,
            &format!(r#""string","value":"{}"#, "e".repeat(3000)),
        ),
    );
    assert_run(
        &directory.run("check --vectors @long -- OBJTAG adapter"),
        2,
        &["too long for the protocol"],
    );
    assert_run(&directory.run("check --vectors @long"), 0, &[]);
}

#[test]
fn adapter_that_does_not_exit_fails_the_run() {
    let run = run_with_script(
        "check --id observed/founding-1 --timeout 1s",
        "$0 adapter; sleep 3600",
    );
    assert_run(&run, 1, &["did not exit"]);
}

#[test]
fn closed_pipe_does_not_turn_a_failure_into_success() {
    for line in [
        "check --id observed --markdown /dev/stdout",
        "fuzz --cases 2000 --seed 1 --save /dev/stdout",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let directory = TestDir::new();
        let mut command = directory.make_command(&format!("{line} -- FAULTY zero-extends"));
        assert!(
            !command.stdout(writer).output().unwrap().status.success(),
            "{line}"
        );
    }
}
