//! Recording failures, and running against the recording.

use super::support::*;
use crate::common::{Run, assert_snapshot};
use rayon::prelude::*;

impl TestDir {
    /// Records `adapter` to `@known`.
    fn try_record(&self, options: &str, adapter: &str) -> Run {
        self.run(&format!(
            "check --cases 20000 {options} --write-known-failures @known -- {adapter}"
        ))
    }

    #[track_caller]
    fn record(&self, adapter: &str) {
        assert_run(&self.try_record("", adapter), 0, &["Recorded."]);
    }

    fn run_with_known(&self, command: &str, adapter: &str) -> Run {
        self.run(&format!("{command} --known-failures @known -- {adapter}"))
    }

    /// Runs `check` and the recorded `fuzz`, and asserts that each has `status` and prints `fragments`.
    #[track_caller]
    fn assert_job(&self, adapter: &str, status: i32, fragments: &[&str]) {
        for command in ["check", "fuzz"] {
            assert_run(&self.run_with_known(command, adapter), status, fragments);
        }
    }
}

/// The `[[skip]]` entries that a rejected recording suggests.
pub fn extract_skip_entries(report: &str) -> String {
    let entries = report
        .split("\n\n")
        .filter(|paragraph| paragraph.starts_with("[[skip]]"));
    entries.map(|entry| format!("{entry}\n")).collect()
}

#[test]
fn recorded_bug_passes_and_a_second_bug_fails() {
    let bugs = [
        "mac-is-intel",
        "types-off-by-one",
        "short-buffer",
        "old-dates",
        "stale-cache",
        "crash-after-2000",
        "after-1000",
        "crash-on-tag-8",
    ];
    (0..bugs.len()).into_par_iter().for_each(|index| {
        let (directory, bug, second_bug) =
            (TestDir::new(), bugs[index], bugs[(index + 1) % bugs.len()]);
        directory.record(&format!("FAULTY {bug}"));
        directory.assert_job(&format!("FAULTY {bug}"), 0, &[" known"]);
        directory.assert_job(&format!("FAULTY {bug} {second_bug}"), 1, &[]);
    });
}

#[test]
fn fix_is_an_unexpected_pass_and_changes_only_its_own_lines() {
    let directory = TestDir::new();
    directory.record("FAULTY zero-extends short-buffer");
    let before = directory.read("known");
    directory.assert_job(
        "FAULTY short-buffer",
        1,
        &["0 failed", " unexpected passes,", "--write-known-failures"],
    );

    let run = directory.try_record("", "FAULTY short-buffer");
    let fixed_count = before
        .lines()
        .filter(|line| line.contains(":decode\" = \"number"))
        .count();
    assert_run(
        &run,
        0,
        &[&format!(
            "Failures of vectors: {fixed_count} fixed, 0 changed, 0 added."
        )],
    );
    let is_about_numbers = |line: &&str| line.contains("number") || *line == "[bugs]";
    let other_lines = |text: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|line| !is_about_numbers(line) && !line.is_empty())
                .map(String::from),
        )
    };
    assert_eq!(other_lines(&before), other_lines(&directory.read("known")));
    assert!(!directory.read("known").contains("number"));
}

#[test]
fn irreproducible_recording_is_rejected_until_its_cases_are_skipped() {
    [
        (
            "inject=flaky,2,1,0",
            "flaky replies: two identical runs differ in \"decode string\"",
        ),
        (
            "hang-on-length-10",
            "cases of \"decode string\" were not run",
        ),
        (
            "inject=crash,2,1,0",
            "cases of \"decode string\" were not run",
        ),
    ]
    .par_iter()
    .for_each(|(bug, message)| {
        let (directory, adapter) = (TestDir::new(), format!("FAULTY {bug}"));
        let run = directory.try_record("--timeout 1s", &adapter);
        assert_run(&run, 1, &[message, "The recording is rejected"]);
        assert!(!std::fs::exists(directory.path("known")).unwrap());

        let skip = extract_skip_entries(&run.stdout);
        directory.write("known", &skip);
        directory.record(&adapter);
        assert!(directory.read("known").contains(&skip));
        directory.assert_job(
            &format!("{adapter} short-buffer"),
            0,
            &["  skipped  ", " skipped"],
        );
        directory.assert_job(
            &format!("{adapter} zero-extends"),
            1,
            &["bug zero-extended"],
        );
    });
}

#[test]
fn recording_is_rejected_for_a_failing_exit_status_or_an_empty_run() {
    let directory = TestDir::new();
    directory.write("known", "version = 4\n");
    assert_run(
        &directory.try_record("", "FAULTY exit-status-3"),
        1,
        &["It must exit with status 0"],
    );
    let declines_all = "FAULTY inject=decline,2,1,0 inject=decline,3,1,0 inject=decline,6,1,0";
    assert_run(
        &directory.try_record("", declines_all),
        1,
        &["no value was tested"],
    );
    assert_eq!(directory.read("known"), "version = 4\n");
}

#[test]
fn live_process_with_failures_cannot_be_recorded() {
    let directory = TestDir::new();
    let record_live = |bug_options| {
        // The shell's process ID gives each launch a different obfuscator.
        let script = make_declaring_script(
            "process arm64-apple-macos15.2 0x'$$'0 6,5,4,3,2,1,0,7",
            bug_options,
        );
        directory.run_with_script("check --cases 1000 --write-known-failures @known", &script)
    };
    assert_run(
        &record_live("--bug bool-tagged"),
        1,
        &["[[skip]]\noperation = \"encode\"\nkind = \"number\""],
    );
    assert_run(&record_live(""), 0, &["Recorded."]);
}

#[test]
fn skip_applies_only_to_its_targets() {
    let directory = TestDir::new();
    directory.write("known", "[[skip]]\noperation = 'decode'\nkind = 'envelope'\ntargets = ['arm64-apple-macos']\nreason = ''");
    assert_run(
        &directory.run_with_known("check", "FAULTY crash-on-tag-40-mac"),
        0,
        &[" skipped"],
    );
    assert_run(
        &directory.run_with_known("check", "FAULTY crash-on-tag-8"),
        1,
        &[],
    );
}

#[test]
fn recorded_crashes_count_toward_no_limit() {
    let (directory, adapter) = (TestDir::new(), "FAULTY crash-on-tens");
    assert_run(
        &directory.run(&format!(
            "check --cases 5000 --write-known-failures @known -- {adapter}"
        )),
        0,
        &["Recorded."],
    );
    for command in ["check --json", "fuzz --json", "fuzz --json --seed 2"] {
        let report = parse_json(&directory.run_with_known(command, adapter));
        assert_eq!(
            (&report["passed"], &report["total"]["not-run"]),
            (&true.into(), &0.into()),
            "{command}"
        );
    }
    assert!(
        parse_json(&directory.run_with_known("fuzz --json", adapter))["total"]["known"]
            .as_u64()
            .unwrap()
            > 100
    );
}

#[test]
fn recorded_hang_matches_under_any_timeout() {
    let (directory, adapter) = (TestDir::new(), "FAULTY hang-on-int-777");
    let run = directory.run(&format!(
        "check --cases 7000 --timeout 1s --write-known-failures @known -- {adapter}"
    ));
    assert_run(&run, 0, &["Recorded."]);
    assert_run(
        &directory.run_with_known("fuzz --timeout 700ms", adapter),
        0,
        &["known decode number timeout"],
    );
}

#[test]
fn named_bug_matches_only_its_predictions_on_other_seeds() {
    let directory = TestDir::new();
    directory.record("FAULTY zero-extends");
    for command in [
        "fuzz --seed 2 --cases 30000",
        "fuzz --seed 2 --cases 30000 --time 60s",
    ] {
        assert_run(
            &directory.run_with_known(command, "FAULTY zero-extends"),
            0,
            &["known bug zero-extended"],
        );
        assert_run(
            &directory.run_with_known(command, "FAULTY zero-extends negates-777"),
            1,
            &["with the value 777"],
        );
    }
    assert_run(
        &directory.run_with_known("fuzz --time 1s", "FAULTY slow-numbers types-off-by-one"),
        1,
        &["wrong replies"],
    );
}

#[test]
fn unnamed_bug_is_inconclusive_on_other_seeds() {
    let directory = TestDir::new();
    directory.record("FAULTY short-buffer");
    let command = "fuzz --seed 2 --cases 30000";
    assert_run(
        &directory.run_with_known(command, "FAULTY short-buffer"),
        0,
        &["inconclusive decode string value", " inconclusive,"],
    );
    assert_run(
        &directory.run_with_known(command, "FAULTY short-buffer negates-777"),
        1,
        &["with the value 777"],
    );
}

#[test]
fn filtered_check_is_exact_about_retargeted_vectors() {
    let directory = TestDir::new();
    let adapter = "FAULTY targets=arm64-apple-macos,arm64-apple-ios14.. short-buffer";
    directory.record(adapter);
    for filter in [
        "--kind string",
        "--rule string.five-bit",
        "--target arm64-apple-macos",
        "--target arm64-apple-macos12",
        "--id release/arm64e-ios15.0/eleven",
    ] {
        let command = format!("check {filter}");
        assert_run(&directory.run_with_known(&command, adapter), 0, &[" known"]);
        assert_run(
            &directory.run_with_known(&command, &format!("{adapter} inject=flip,2,1,0")),
            1,
            &[],
        );
    }
}

#[test]
fn filtered_recording_writes_no_digest() {
    let directory = TestDir::new();
    directory.record("FAULTY zero-extends");
    let (before, adapter) = (directory.read("known"), "FAULTY zero-extends negates-777");
    assert_run(
        &directory.try_record("--id number.fields", adapter),
        0,
        &["0 fixed, 0 changed, 0 added"],
    );
    assert_eq!(directory.read("known"), before);
    assert_run(
        &directory.run_with_known("fuzz", adapter),
        1,
        &["with the value 777"],
    );
}

#[test]
fn recording_removes_the_failures_of_targets_that_are_no_longer_declared() {
    let directory = TestDir::new();
    directory.record("FAULTY zero-extends");
    directory.record("FAULTY targets=arm64-apple-macos15");
    assert!(
        !directory.read("known").contains("\n["),
        "{}",
        directory.read("known")
    );
}

#[test]
fn custom_vector_stays_recorded_and_makes_its_signature_inconclusive() {
    let (directory, adapter) = (TestDir::new(), "FAULTY negates-777");
    assert_run(
        &directory.run(&format!("fuzz --seed 1 -- {adapter}")),
        1,
        &[],
    );
    assert_run(
        &directory.try_record("--vectors @saved", adapter),
        0,
        &["1 added"],
    );
    // This run is too short to reach the value 777.
    assert_run(
        &directory.run(&format!(
            "check --cases 100 --write-known-failures @known -- {adapter}"
        )),
        0,
        &["0 fixed"],
    );
    assert_run(
        &directory.run_with_known("check --vectors @saved", adapter),
        0,
        &["1 known"],
    );
    assert_run(
        &directory.run_with_known("fuzz --seed 2 --cases 30000", adapter),
        0,
        &[" inconclusive"],
    );
    assert_run(
        &directory.run_with_known("check --vectors @saved", "FAULTY"),
        1,
        &["1 unexpected pass"],
    );
}

#[test]
fn recording_keeps_comments_descriptions_and_line_endings() {
    let directory = TestDir::new();
    directory.record("OBJTAG adapter --bug bool-tagged --bug date-collision");
    let written = directory.read("known");
    assert_snapshot("known_failures", &written);

    let edited = written
        .replace("A BOOL", "Ticket 7: a BOOL")
        .replace("bool-tagged =", "# Above a kept line.\nbool-tagged =")
        .replace(
            "\"number.bool/no/lsb:encode\" = \"word 0x0000000000000007\"",
            "\"number.bool/no/lsb:encode\" = \"\" # On a changed line.",
        )
        .replace(
            "date-collision =",
            "# Above a removed line.\ndate-collision =",
        );
    directory.write(
        "known",
        &format!("\u{feff}{edited}# At the end.\n").replace('\n', "\r\n"),
    );
    directory.record("OBJTAG adapter --bug bool-tagged");
    let updated = directory.read("known");
    assert_eq!(
        updated.matches('\n').count(),
        updated.matches("\r\n").count()
    );
    assert!(!updated.contains("collision"), "{updated}");
    for fragment in [
        "# Above a kept line.\r\nbool-tagged = \"Ticket 7",
        "07\" # On a changed line.",
        "# Above a removed line.",
        "# At the end.",
    ] {
        assert_eq!(
            updated.matches(fragment).count(),
            1,
            "{fragment:?} in {updated}"
        );
    }
}

#[test]
fn invalid_file_is_rejected_with_its_cause() {
    let directory = TestDir::new();
    for (text, message) in [
        ("version = 5", "version 5 is unknown: expected 1 to 4"),
        (
            "version = 4\nsuite-version = 99",
            "suite version 99 is unknown",
        ),
        (
            "[[skip]]\noperation = 'decode'\nkind = 'strng'\nreason = ''",
            "\"strng\" is not a kind",
        ),
        (
            "[[skip]]\noperation = 'decode'\nkinds = 'string'\nreason = ''",
            "line 3: unknown field `kinds`",
        ),
        ("[[skip]]\nreason = ''", "needs `operation` or `cases`"),
        ("[bugs]\nno-such-bug = ''", "bug \"no-such-bug\" is not in"),
        (
            "version = 2\n[[failure]]\ncause = ''\nscopes = [{ targets = [], when = ['kind = numbr'] }]",
            "\"numbr\" is not a kind",
        ),
    ] {
        directory.write("known", text);
        assert_run(&directory.try_record("", "FAULTY"), 2, &[message]);
        assert_eq!(directory.read("known"), text);
    }
}

#[test]
fn target_selection_runs_every_vector_with_a_recording_too() {
    let directory = TestDir::new();
    let adapter = "FAULTY targets=arm64-apple-macos12..15 zero-extends short-buffer";
    directory.record(adapter);
    let command = "check --json --target arm64-apple-macos12";
    let report = parse_json(&directory.run_with_known(command, adapter));
    let count = |verdict: &str| report["total"][verdict].as_u64().unwrap();
    assert!(
        report["passed"] == true
            && count("pass") > 1000
            && count("known") > 0
            && count("inconclusive") > 0,
        "{}",
        report["total"]
    );
}

#[test]
fn known_crashes_do_not_abort_a_run_that_has_no_reply() {
    let directory = TestDir::new();
    let adapter = "FAULTY targets=x86_64-apple-macos15 crash-on-dates";
    assert_run(
        &directory.run(&format!(
            "check --cases 0 --write-known-failures @known -- {adapter}"
        )),
        0,
        &["Recorded."],
    );
    assert_run(
        &directory.run_with_known("check --kind date", adapter),
        0,
        &[" known"],
    );
}

#[test]
fn known_crash_does_not_hide_an_earlier_flaky_one() {
    let directory = TestDir::new();
    directory.record("FAULTY crash-on-tag-8");
    let (adapter, marker) = (&*FAULTY_ADAPTER, directory.path("marker"));
    let script = format!(
        "mkdir {marker} 2>/dev/null || exec {adapter} crash-on-tag-8
        read greeting; echo $greeting | {adapter}; read request; exit 9"
    );
    assert_run(
        &directory.run_with_script("check --known-failures @known", &script),
        1,
        &["flaky crash"],
    );
}

#[test]
fn saved_failure_is_replayed_with_the_suite_version_that_found_it() {
    let directory = TestDir::new();
    let run = directory.run("fuzz --suite-version 3 --cases 2000 --seed 1 -- FAULTY zero-extends");
    assert_run(&run, 1, &[]);
    let run = directory.run("check --suite-version 3 --vectors @saved -- FAULTY zero-extends");
    assert_run(&run, 1, &[" 1 failed"]);
}

#[test]
fn custom_vector_is_not_excluded_by_the_recorded_suite_version() {
    let directory = TestDir::new();
    directory.write("known", "suite-version = 3\n");
    assert_run(
        &directory.run("fuzz --cases 2000 --seed 1 -- FAULTY zero-extends"),
        1,
        &[],
    );
    let run = directory.run_with_known("check --vectors @saved", "FAULTY zero-extends");
    assert_run(&run, 1, &[" 1 failed"]);
}

#[test]
fn custom_vectors_with_golden_ids_change_no_digest() {
    let directory = TestDir::new();
    directory.record("FAULTY zero-extends");
    directory.write(
        "vectors",
        &run_objtag("vectors --id release/ --kind number").stdout,
    );
    assert_run(
        &directory.try_record("--vectors @vectors", "FAULTY zero-extends"),
        0,
        &["Recorded."],
    );
    directory.assert_job("FAULTY zero-extends", 0, &[" known"]);
}

#[test]
fn digests_without_their_parameters_are_rejected() {
    let directory = TestDir::new();
    directory.record("FAULTY short-buffer");
    let text = directory.read("known");
    for key in ["suite-version", "fuzz-seed", "fuzz-cases"] {
        directory.write("known", &text.replace(key, "#"));
        assert_run(
            &directory.run_with_known("fuzz", "FAULTY"),
            2,
            &["[digests] needs"],
        );
    }
}

#[test]
fn example_of_a_changed_digest_is_not_a_recorded_failure() {
    let directory = TestDir::new();
    directory.record("FAULTY short-buffer");
    let adapter = "FAULTY short-buffer inject=flip,2,100,1";
    let report = parse_json(&directory.run_with_known("check --json", adapter));
    let finding = &report["groups"][0];
    assert_eq!(finding["known"], false);
    let example_id = finding["smallest"]["id"].as_str().unwrap();
    // With the recorded bug alone, the example must pass.
    let command = format!("check --id {example_id} -- FAULTY short-buffer");
    assert_run(&directory.run(&command), 0, &[]);
}
