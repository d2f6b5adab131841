//! `objtag vectors` with `--kind` and `--suite-version`, and vector files from earlier releases.

use crate::common::run_binary;
use serde_json::Value;
use std::collections::BTreeSet;

const EXPORT_NUMBERS: &str = "vectors --kind number --target arm64-apple-ios18";

fn export_tsv_rows(options: &str) -> Vec<Vec<String>> {
    let out = run_binary(&format!("{EXPORT_NUMBERS} --format tsv{options}")).stdout;
    let split_row = |line: &str| line.split('\t').map(String::from).collect();
    out.lines().map(split_row).collect()
}

fn get_first_word(text: &str) -> &str {
    text.split(' ').next().unwrap()
}

#[test]
fn tsv_marks_other_kinds_and_has_only_their_decode_cases() {
    let rows = export_tsv_rows("");
    assert_eq!(rows[0][8..], ["request", "reply", "other_kind"]);
    let collect_first_words = |mark: &str, column: usize| {
        let marked = rows.iter().filter(|row| row[10] == mark);
        BTreeSet::from_iter(marked.map(|row| get_first_word(&row[column])))
    };
    assert_eq!(
        collect_first_words("0", 9),
        ["heap", "invalid", "number", "word"].into()
    );
    assert_eq!(collect_first_words("1", 8), ["decode"].into());
    let others = collect_first_words("1", 9);
    assert!(others.is_superset(&["string", "date", "xpc-int64", "opaque"].into()));
    assert!(!others.contains("number") && !others.contains("untagged"));
}

#[test]
fn tsv_c_and_jsonl_mark_same_cases_as_other_kind() {
    let rows = export_tsv_rows("");
    let marked = rows.iter().filter(|row| row[10] == "1");
    let marked = Vec::from_iter(marked.map(|row| row[0].as_str()));

    let header = run_binary(&format!("{EXPORT_NUMBERS} --format c")).stdout;
    let in_header = header.lines().filter(|line| line.ends_with(", 1},"));
    let in_header = in_header.map(|line| line.split('"').nth(1).unwrap());
    assert_eq!(Vec::from_iter(in_header), marked);

    let lines = run_binary(EXPORT_NUMBERS).stdout;
    let is_marked =
        |line: &&str| serde_json::from_str::<Value>(line).unwrap()["other_kind"] == true;
    let lines = Vec::from_iter(lines.lines().filter(is_marked)).join("\n");
    let vectors = objtag::suite::parse_vectors(&lines).unwrap();
    let cases = vectors.iter().flat_map(|vector| vector.cases());
    assert_eq!(Vec::from_iter(cases.map(|case| case.id)), marked);
}

#[cfg(unix)]
#[test]
fn manual_c_example_passes_and_detects_missing_tag_check() {
    use std::{fs, process::Command};
    let manual = include_str!("../../docs/validating.md");
    let section = manual.split_once("## Exported vectors").unwrap().1;
    let extract_between = |start, end| {
        section
            .split_once(start)
            .unwrap()
            .1
            .split_once(end)
            .unwrap()
            .0
    };
    let directory = tempfile::tempdir().unwrap();
    let header = run_binary(extract_between("```sh\nobjtag ", " >")).stdout;
    fs::write(directory.path().join("objtag_vectors.h"), header).unwrap();
    let compile_and_run = |source: &str| {
        fs::write(directory.path().join("test.c"), source).unwrap();
        let mut compile = Command::new("cc");
        compile
            .args(["-o", "test", "test.c"])
            .current_dir(&directory);
        assert!(compile.status().unwrap().success());
        Command::new(directory.path().join("test"))
            .output()
            .unwrap()
            .status
            .success()
    };
    let source = extract_between("```c\n", "```");
    assert!(compile_and_run(source));
    assert!(!compile_and_run(
        &source.replace("(deobfuscated & 0xf) == 7", "deobfuscated & 1")
    ));
}

#[test]
fn version_2_export_has_no_other_kinds() {
    let rows = export_tsv_rows(" --suite-version 2");
    assert!(rows.iter().all(|row| row.len() == 10));
    let replies = BTreeSet::from_iter(rows[1..].iter().map(|row| get_first_word(&row[9])));
    assert_eq!(replies, ["heap", "invalid", "number", "word"].into());
    let header = run_binary(&format!("{EXPORT_NUMBERS} --format c --suite-version 2")).stdout;
    assert!(header.contains("OBJTAG_SUITE_VERSION 2\n") && !header.contains("other_kind"));
}

#[test]
fn emulated_vectors_have_credit_and_are_not_graded_observed() {
    let lines = run_binary("vectors --id emulated/").stdout;
    let mut grades = BTreeSet::new();
    for line in lines.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        assert!(vector["origin"] == "emulated" && vector["credit"].is_string());
        grades.insert(vector["grade"].as_str().unwrap().to_owned());
    }
    assert_eq!(Vec::from_iter(grades), ["emulated", "inferred"]);
    let graded = run_binary("vectors --id emulated/ --grade emulated").stdout;
    // The three vectors with a negative object ID key belong to an inferred rule.
    assert_eq!(graded.lines().count(), lines.lines().count() - 3);
}

/// Suite version 2 saved these failures of decoders with bugs. Some have answers that version 3 corrects.
#[test]
fn reference_passes_vectors_saved_by_version_2() {
    let count = include_str!("../stored/vectors-2.jsonl").lines().count();
    let run = run_binary("check --vectors tests/stored/vectors-2.jsonl --json");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.status, 0, "{}", run.stdout);
    assert!(report["cases"].as_array().unwrap().len() >= count);
}
