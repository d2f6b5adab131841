//! Files that earlier releases wrote. They are in `tests/stored`, and must work in every later release.

use super::support::*;
use objtag::Layout;
use objtag::harness::{
    self, CheckOptions, FuzzOptions, Implementation, KnownFailures, RecordOptions, RecordOutcome,
    Report, Verdict,
};
use objtag::suite::{Answer, Request, Setting};
use rayon::prelude::*;

fn read_stored(name: &str) -> String {
    std::fs::read_to_string(format!("tests/stored/known-failures-{name}.toml")).unwrap()
}

/// Runs `check`, and the `fuzz` run with which the stored files were recorded.
fn run_job(
    implementation: &mut impl Implementation,
    known_failures: &KnownFailures,
) -> [Report; 2] {
    let check_options = CheckOptions {
        known_failures: known_failures.clone(),
        ..CheckOptions::default()
    };
    let fuzz_options = FuzzOptions {
        seed: 1,
        cases: Some(20_000),
        known_failures: known_failures.clone(),
        ..FuzzOptions::default()
    };
    [
        harness::check(implementation, &check_options),
        harness::fuzz(implementation, &fuzz_options, |_| ()),
    ]
}

/// The decoder of the files `2`, `3` and `3-inherited`. It crashes on tag 8 in the lsb layout, and drops
/// the last character of "era".
fn make_stored_decoder(bugs: &[&str]) -> impl Implementation + use<> {
    let lines = [
        "operations decode unpack slot",
        "kinds number string date index-path index-set object-id xpc-uint64 xpc-int64",
    ];
    let change_reply = |setting: &Setting, request: &Request, answer| {
        let process = setting.process();
        let is_lsb = process.format().layout() == Some(Layout::Lsb);
        match (request, answer) {
            (Request::Decode(word), _)
                if is_lsb && (word ^ process.obfuscator()) & 0xfff == 0xf =>
            {
                panic!("tag 8")
            }
            (_, Answer::String { value }) if value == "era" => {
                Answer::String { value: "er".into() }
            }
            (_, answer) => answer,
        }
    };
    make_stub(&lines, change_reply).with_bugs(bugs)
}

#[test]
fn version_1_file_skips_its_cases_and_matches_its_bugs() {
    let known_failures = read_stored("1").parse().unwrap();
    let [check, fuzz] = run_job(
        &mut make_reference_with_bugs(&["bool-tagged", "date-collision"]),
        &known_failures,
    );
    assert!(
        check.passed() && check.total().count(Verdict::Skipped) >= 19,
        "{check}"
    );
    assert!(
        fuzz.passed() && fuzz.total().count(Verdict::Known) > 0,
        "{fuzz}"
    );
    for report in run_job(
        &mut make_reference_with_bugs(&["bool-tagged", "date-collision", "unsigned-not-widened"]),
        &known_failures,
    ) {
        assert!(
            !report.passed() && list_bug_names(&report).contains(&"unsigned-not-widened"),
            "{report}"
        );
    }
}

#[test]
fn version_2_and_3_files_match_their_replies_and_no_second_bug() {
    [
        ("2", Verdict::Inconclusive),
        ("3-inherited", Verdict::Inconclusive),
        ("3", Verdict::Known),
    ]
    .par_iter()
    .for_each(|&(name, fuzz_verdict)| {
        let (text, known_failures) = (read_stored(name), read_stored(name).parse().unwrap());
        let [check, fuzz] = run_job(&mut make_stored_decoder(&[]), &known_failures);
        assert!(
            check.passed()
                && check.total().count(Verdict::Known) == text.matches(" -> ").count() as u64,
            "{name}: {check}"
        );
        assert!(
            fuzz.passed() && fuzz.total().count(fuzz_verdict) > 0,
            "{name}: {fuzz}"
        );
        for report in run_job(
            &mut make_stored_decoder(&["zero-extended"]),
            &known_failures,
        ) {
            assert!(
                !report.passed() && list_bug_names(&report).contains(&"zero-extended"),
                "{name}: {report}"
            );
        }
    });
}

#[test]
fn version_3_files_with_irreproducible_entries_match_an_unchanged_decoder_and_no_second_bug() {
    [
        ("3-varying", "flaky-last-byte negates-777", " skipped"),
        ("3-untested", "crash-on-dates", " skipped"),
        ("3-witness", "after-1000", " known"),
    ]
    .par_iter()
    .for_each(|(name, bugs, summary_fragment)| {
        for command in ["check", "fuzz --cases 20000 --seed 1"] {
            let line = format!("{command} --suite-version 3 --known-failures tests/stored/known-failures-{name}.toml -- FAULTY targets=x86_64-apple-macos15 {bugs}");
            assert_run(&run_objtag(&line), 0, &[summary_fragment]);
            assert_run(&run_objtag(&format!("{line} zero-extends")), 1, &["decode of numbers"]);
        }
    });
}

#[test]
fn skip_can_be_added_to_an_old_file() {
    let directory = TestDir::new();
    let skip = "[[skip]]\noperation = \"decode\"\nkind = \"date\"\nreason = \"ticket 7\"\n";
    directory.write(
        "known",
        &format!("# A comment.\n{}\n{skip}", read_stored("3-untested")),
    );
    assert_run(
        &directory.run("check --write-known-failures @known -- FAULTY crash-on-dates"),
        0,
        &[" skipped"],
    );
    let text = directory.read("known");
    assert!(
        text.contains(skip)
            && text.matches("[[skip]]\n").count() == 1
            && text.contains("# A comment.\nversion = 4\n"),
        "{text}"
    );
}

#[test]
fn recording_replaces_converted_skips_with_exact_replies() {
    // The erratum withdrew this vector, so its entry must not remain as a custom one.
    let withdrawn = "\"date.negative-zero/stored/lsb:encode\",\n    \"number.bool/no/lsb:encode\"";
    assert!(objtag::suite::find_erratum("date.negative-zero/stored/lsb").is_some());
    let text = read_stored("1")
        .replace("\"number.bool/no/lsb:encode\"", withdrawn)
        .replace("A BOOL", "Ticket 7: a BOOL");
    let mut options = CheckOptions {
        known_failures: text.parse().unwrap(),
        ..CheckOptions::default()
    };
    let mut implementation = make_reference_with_bugs(&["bool-tagged", "date-collision"]);
    let outcome = harness::record(
        &mut implementation,
        &options,
        RecordOptions {
            seed: None,
            cases: Some(20_000),
        },
    );
    let RecordOutcome::Reproducible(recording) = outcome else {
        panic!("{outcome:?}")
    };
    recording
        .apply_to(&mut options.known_failures)
        .assert_passed();

    let upgraded = options.known_failures.to_string();
    assert!(
        upgraded.contains("lsb:encode\" = \"word 0x") && upgraded.contains("# Ticket 7"),
        "{upgraded}"
    );
    assert!(
        !upgraded.contains("[[skip]]\n") && !upgraded.contains("negative-zero"),
        "{upgraded}"
    );
    run_job(&mut implementation, &upgraded.parse().unwrap())
        .iter()
        .for_each(Report::assert_passed);
}

#[test]
fn version_4_file_matches_an_unchanged_decoder_and_no_second_bug() {
    for command in ["check", "fuzz"] {
        let line = format!(
            "{command} --known-failures tests/stored/known-failures-4.toml -- FAULTY crash-on-tag-8 old-dates rejects-one targets=x86_64-apple-macos15,x86_64-apple-ios18-macabi"
        );
        assert_run(&run_objtag(&line), 0, &[" known", " skipped"]);
        assert_run(
            &run_objtag(&format!("{line} zero-extends")),
            1,
            &["bug zero-extended"],
        );
    }
}

#[test]
fn version_1_vector_file_still_passes() {
    assert_run(
        &run_objtag("check --vectors tests/stored/vectors-1.jsonl"),
        0,
        &[],
    );
}

#[test]
fn converted_skip_outlasts_only_a_filtered_recording() {
    let directory = TestDir::new();
    directory.write("known", &read_stored("3-varying"));
    for (options, has_skip) in [
        ("--id observed --kind number", true),
        ("--cases 1000", false),
    ] {
        let run = directory.run(&format!(
            "check {options} --write-known-failures @known -- FAULTY"
        ));
        assert_run(&run, 0, &["Recorded."]);
        assert_eq!(directory.read("known").contains("[[skip]]\n"), has_skip);
    }
}
