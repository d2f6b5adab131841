//! `fuzz`: its cases, what it finds, and what it saves.

use super::support::*;
use crate::common::assert_snapshot;
use objtag::harness::{self, FuzzOptions};
use objtag::suite::{Answer, Request, Setting, VERSION};
use std::process::Stdio;

/// The cases of a run, as text.
fn list_cases(declaration_lines: &[&str], options: &FuzzOptions) -> Vec<String> {
    let mut cases = Vec::new();
    let record_case = |setting: &Setting, request: &Request, answer| {
        cases.push(format!("{setting}: {request}"));
        answer
    };
    harness::fuzz(
        &mut make_stub(declaration_lines, record_case),
        options,
        |_| (),
    )
    .assert_passed();
    cases
}

#[test]
fn seed_determines_the_cases_and_shards_partition_them() {
    let list = |lines, seed, shard: &str| {
        list_cases(
            lines,
            &FuzzOptions {
                seed,
                cases: Some(3000),
                shard: shard.parse().unwrap(),
                ..FuzzOptions::default()
            },
        )
    };
    let mut whole = list(&[], 7, "1/1");
    assert!(whole.len() == 3000 && whole == list(&[], 7, "1/1") && whole != list(&[], 8, "1/1"));
    let mut shards = ["1/3", "2/3", "3/3"]
        .map(|shard| list(&[], 7, shard))
        .concat();
    whole.sort();
    shards.sort();
    assert_eq!(whole, shards);

    assert_eq!(list(&["max-processes 2"], 7, "4/4").len(), 750);
    let is_same_process = |a: &String, b: &String| a.split(':').next() == b.split(':').next();
    assert_eq!(
        list(&["max-processes 2"], 7, "1/1")
            .chunk_by(is_same_process)
            .count(),
        2
    );
}

/// Stored digests depend on these cases, so the line of a released version never changes.
#[test]
fn cases_of_each_suite_version_are_frozen() {
    let format_digest = |version| {
        let cases = list_cases(
            &[],
            &FuzzOptions {
                seed: 1,
                cases: Some(20_000),
                suite_version: Some(version),
                ..FuzzOptions::default()
            },
        );
        assert_eq!(
            cases.iter().any(|case| case.contains("os27.0")),
            version > 1
        );
        let fnv1a_step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!(
            "version {version}: {:016x}\n",
            cases
                .concat()
                .bytes()
                .fold(0xcbf2_9ce4_8422_2325, fnv1a_step)
        )
    };
    assert_snapshot(
        "fuzz_versions",
        &String::from_iter((1..=VERSION).map(format_digest)),
    );
}

#[test]
fn findings_are_named_and_shrunk() {
    let report = run_fuzz(
        &mut make_reference_with_bugs(&[
            "eight-bit-string-reversed",
            "number-cut-to-32-bits",
            "bool-tagged",
        ]),
        20_000,
    );
    assert_eq!(report.findings.len(), 3, "{report}");
    for finding in &report.findings {
        assert!(finding.example.case().setting.is_unobfuscated());
        match (finding.bug.unwrap().name, &finding.example.case().expected) {
            // Two characters are the fewest that have an order.
            ("eight-bit-string-reversed", Answer::String { value }) => assert_eq!(value.len(), 2),
            ("number-cut-to-32-bits", Answer::Number { value, .. }) => {
                assert!([1 << 31, -(1 << 31) - 1].contains(value), "{value}")
            }
            other => assert_eq!(other, ("bool-tagged", &Answer::Heap)),
        }
    }
}

#[test]
fn common_values_are_swept_early() {
    let mut decoder = make_decoder(|answer| match answer {
        Answer::Number { ty, value: 1000 } => Answer::Number { ty, value: 1001 },
        Answer::String { value } if value == "null" => Answer::Invalid,
        other => other,
    });
    let report = run_fuzz(&mut decoder, 10_000);
    let mut conditions = Vec::from_iter(
        report
            .findings
            .iter()
            .map(|finding| finding.conditions_description.as_str()),
    );
    conditions.sort_unstable();
    assert_eq!(
        conditions,
        [
            "decode of numbers with the value 1000",
            "decode of strings with the value \"null\""
        ]
    );
}

#[test]
fn later_rounds_add_to_the_findings_of_the_first() {
    let (report, mut reported_count) = (run_fuzz(&mut make_number_decoder(i128::abs), 1000), 0);
    let options = FuzzOptions {
        seed: 1,
        cases: Some(140_000),
        ..FuzzOptions::default()
    };
    let long_report = harness::fuzz(&mut make_number_decoder(i128::abs), &options, |_| {
        reported_count += 1
    });
    assert_eq!(
        (reported_count, long_report.findings.len()),
        (report.findings.len(), report.findings.len()),
        "{long_report}"
    );
    assert_eq!(
        long_report
            .findings
            .iter()
            .map(|finding| finding.failure_count)
            .sum::<u64>(),
        long_report.total().failed_count()
    );
    assert_eq!(long_report.total().total_count(), 140_000);
}

#[test]
fn job_count_does_not_change_the_report() {
    let directory = TestDir::new();
    let run = |jobs| {
        directory.run(&format!("fuzz --cases 30000 --seed 5 --json --jobs {jobs} --save @{jobs} -- FAULTY short-buffer crash-on-tag-8"))
    };
    let (one, three) = (run(1), run(3));
    assert_eq!(parse_json(&one)["groups"].as_array().unwrap().len(), 2);
    assert_eq!(
        (one.stdout, directory.read("1")),
        (three.stdout, directory.read("3"))
    );
}

#[test]
fn time_limit_may_be_arbitrarily_long() {
    assert_run(
        &run_objtag(
            "fuzz --time 9223372036854775807 --timeout 9223372036854775807 --cases 100 -- FAULTY",
        ),
        0,
        &[],
    );
}

#[test]
fn hang_at_the_time_limit_is_still_reported() {
    let run = run_objtag("fuzz --seed 1 --time 1s --timeout 1500ms -- FAULTY inject=hang,2,1,0");
    assert_run(&run, 1, &["1. timeout"]);
}

#[test]
fn saved_failures_replay_and_existing_lines_are_kept() {
    let directory = TestDir::new();
    let existing = run_objtag("vectors --id observed/founding-1/int-123")
        .stdout
        .replacen('{', r#"{"ticket":7,"#, 1);
    directory.write("saved", existing.trim_end());
    for (bug, line_count) in [
        ("zero-extended", 2),
        ("zero-extended", 2),
        ("bool-tagged", 3),
    ] {
        assert_run(
            &directory.run(&format!(
                "fuzz --cases 5000 --seed 3 -- OBJTAG adapter --bug {bug}"
            )),
            1,
            &[bug],
        );
        assert!(directory.read("saved").starts_with(&existing));
        assert_eq!(directory.read("saved").lines().count(), line_count);
        assert_run(
            &directory.run(&format!(
                "check --vectors @saved -- OBJTAG adapter --bug {bug}"
            )),
            1,
            &[&format!("bug {bug}")],
        );
    }
    assert_run(&directory.run("check --vectors @saved"), 0, &[]);
}

#[test]
fn saved_crash_or_sequence_replays() {
    for (bug, line_count, verdict) in [
        ("crash-on-tag-8", 1, "crash"),
        ("stale-cache", 2, "unstable"),
    ] {
        let directory = TestDir::new();
        assert_run(
            &directory.run(&format!("fuzz --seed 1 -- FAULTY {bug}")),
            1,
            &[],
        );
        assert_eq!(directory.read("saved").lines().count(), line_count);
        let total =
            &parse_json(&directory.run(&format!("check --json --vectors @saved -- FAULTY {bug}")))
                ["total"];
        assert_eq!([&total[verdict], &total["wrong"]], [1, 0]);
    }
}

#[test]
fn concurrent_writers_of_one_file_lose_no_vector() {
    let directory = TestDir::new();
    let path = directory.path("saved");
    std::thread::scope(|scope| {
        for vectors in objtag::suite::golden_vectors()[..32].chunks(4) {
            scope.spawn(|| {
                vectors.iter().for_each(|vector| {
                    _ = harness::append_vectors(path.as_ref(), vec![vector.clone()]).unwrap()
                })
            });
        }
    });
    assert_eq!(directory.read("saved").lines().count(), 32);
}

#[test]
fn killed_run_has_saved_its_findings() {
    let directory = TestDir::new();
    let mut child = directory
        .make_command("fuzz --time 8h -- FAULTY zero-extends")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| {
        std::fs::exists(directory.path("saved"))
            .unwrap()
            .then_some(())
    });
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(directory.read("saved").contains("zero-extended"));
}

#[test]
fn value_counts_as_tested_after_a_long_start_without_tagged_pointers() {
    // With this seed, the first of the four processes has no tagged pointers.
    let options = objtag::harness::FuzzOptions {
        seed: 14,
        cases: Some(20_000),
        ..Default::default()
    };
    objtag::harness::fuzz(
        &mut make_stub(&["max-processes 4"], keep_reply),
        &options,
        |_| (),
    )
    .assert_passed();
}
