//! `check` and `vectors`: which cases are selected, and where they run.

use super::support::*;
use crate::common::assert_snapshot;
use objtag::harness::{self, CheckOptions, FuzzOptions, Reference, RunError};
use serde_json::json;
use std::process::Command;

#[test]
fn reference_passes_in_process_and_as_an_adapter() {
    let in_process = run_objtag("check");
    assert_run(&in_process, 0, &[]);
    assert_snapshot("check", &in_process.stdout);
    assert_eq!(
        run_objtag("check -- OBJTAG adapter").stdout,
        in_process.stdout
    );
    assert_run(
        &run_objtag("fuzz --cases 30000 --seed 1 -- OBJTAG adapter"),
        0,
        &[],
    );
}

#[test]
fn vectors_run_on_every_platform_build_and_target_selection() {
    let adapter = "FAULTY crash-on-tag-40-mac targets=arm64-apple-macos,arm64-apple-ios14..";
    for (line, affects) in [
        (format!("check --json -- {adapter}"), "arm64-apple-macos11.."),
        (format!("check --json --target arm64-apple-macos12 -- {adapter}"), "arm64-apple-macos11.."),
        (
            "check --json -- FAULTY targets=arm64-apple-macos14.. ::: FAULTY crash-on-tag-40-mac targets=arm64-apple-macos11..13".into(),
            "arm64-apple-macos11..13",
        ),
    ] {
        assert_eq!(parse_only_finding(&run_objtag(&line))["affects"], json!([affects]), "{line}");
    }
    assert_run(
        &run_objtag(&format!("check --target arm64-apple-ios -- {adapter}")),
        0,
        &[],
    );
    // Earlier suite versions do not change.
    assert_run(
        &run_objtag(&format!("check --suite-version 3 -- {adapter}")),
        0,
        &[],
    );
}

#[test]
fn builds_with_overlapping_targets_are_rejected() {
    let run =
        run_objtag("check -- FAULTY targets=arm64-apple-ios ::: FAULTY targets=arm64-apple-ios17");
    assert_run(
        &run,
        2,
        &["two builds of the adapter declare arm64-apple-ios17"],
    );
}

#[test]
fn live_process_gets_retargeted_cases_and_its_replies_can_be_saved() {
    let directory = TestDir::new();
    let run_live = |obfuscator: &str, bug_options: &str| {
        let lines =
            format!("process arm64-apple-macos15.2 {obfuscator} 6,5,4,3,2,1,0,7\\nbuild mock");
        directory.run_with_script(
            "check --kind date --save-observed @observed",
            &make_declaring_script(&lines, bug_options),
        )
    };
    assert_run(&run_live("0x1234560", ""), 0, &[]);
    let saved_text = directory.read("observed");
    let saved = objtag::suite::parse_vectors(&saved_text).unwrap();
    assert!(
        saved.len() > 100
            && saved
                .iter()
                .all(|vector| vector.credit.as_ref().unwrap().ends_with("build mock"))
    );
    assert_run(&directory.run("check --vectors @observed"), 0, &[]);
    assert_run(
        &directory.run("check --save-observed @observed"),
        2,
        &["declares its process"],
    );

    // A different obfuscator is no conflict. A different reply is one.
    assert_run(&run_live("0x7654320", ""), 0, &[]);
    assert_eq!(directory.read("observed"), saved_text);
    assert_run(
        &run_live("0x7654320", "--bug date-collision"),
        1,
        &["different reply to observed/mock/date.collision"],
    );
    assert_eq!(
        directory
            .read("observed")
            .strip_prefix(&saved_text)
            .unwrap()
            .lines()
            .count(),
        1
    );
}

#[test]
fn filters_select_exported_cases() {
    const ID: usize = 0;
    const SINCE: usize = 1;
    const RULE: usize = 2;
    const GRADE: usize = 3;
    const TARGET: usize = 5;
    const REQUEST: usize = 8;
    const REPLY: usize = 9;
    const OTHER_KIND: usize = 10;
    let assert_rows = |filter: &str, predicate: fn(&[&str]) -> bool| {
        let table = run_objtag(&format!("vectors --format tsv {filter}")).stdout;
        let rows = Vec::from_iter(
            table
                .lines()
                .skip(1)
                .map(|row| Vec::from_iter(row.split('\t'))),
        );
        assert!(
            !rows.is_empty() && rows.iter().all(|row| predicate(row)),
            "{filter}"
        );
    };
    assert_rows("--id objc4/lsb/", |row| row[ID].starts_with("objc4/lsb/"));
    assert_rows("--rule date,number.bool", |row| {
        row[RULE].starts_with("date.") || row[RULE] == "number.bool"
    });
    assert_rows("--grade observed,source", |row| {
        ["observed", "source"].contains(&row[GRADE])
    });
    assert_rows("--kind index-set", |row| {
        row[REQUEST].contains("index-set")
            || row[REPLY].contains("index-set")
            || row[OTHER_KIND] == "1"
    });
    assert_rows("--target arm64-apple-ios8..9", |row| {
        row[TARGET].starts_with("arm64-apple-ios8.") || row[TARGET].starts_with("arm64-apple-ios9.")
    });
    assert_rows("--target x86_64-apple-ios13..-simulator", |row| {
        row[TARGET].ends_with("-simulator")
    });
    assert_rows("--suite-version 1", |row| row[SINCE] == "1");
}

#[test]
fn filter_that_selects_nothing_is_rejected() {
    for (line, message) in [
        ("check --", "expected the adapter's command"),
        (
            "check --id number.fields,nosuch",
            "objtag: --id \"nosuch\" matches no case\n",
        ),
        ("check --id number.fields,", "--id \"\" matches no case"),
        ("vectors --id number,nosuch", "matches no case"),
        (
            "check --kind date --rule number",
            "no case matches all of the filters",
        ),
        ("check --rule nosuch", "expected a rule"),
        ("check --suite-version 999", "999"),
    ] {
        let run = run_objtag(line);
        assert_run(&run, 2, &[message]);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn unknown_suite_version_is_an_error_in_the_library() {
    for version in [0, objtag::suite::VERSION + 1] {
        let mut check_options = CheckOptions::default();
        check_options.filter.suite_version = Some(version);
        let fuzz_options = FuzzOptions {
            suite_version: Some(version),
            cases: Some(1),
            ..FuzzOptions::default()
        };
        for report in [
            harness::check(&mut Reference::default(), &check_options),
            harness::fuzz(&mut Reference::default(), &fuzz_options, |_| ()),
        ] {
            assert_eq!(
                (report.passed(), report.error),
                (false, Some(RunError::UnknownSuiteVersion(version)))
            );
        }
    }
}

#[test]
fn exported_c_header_compiles_and_tests_a_decoder() {
    let directory = TestDir::new();
    directory.write("objtag_vectors.h", &run_objtag("vectors --format c").stdout);
    let mut compiler = Command::new("cc");
    compiler.args([
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pedantic",
        "tests/uses_header.c",
    ]);
    assert!(
        compiler
            .args(["-I", &directory.path(""), "-o", &directory.path("program")])
            .status()
            .unwrap()
            .success()
    );
    let output = Command::new(directory.path("program")).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}
