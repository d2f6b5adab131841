//! What a report shows, in each of its formats.

use super::support::*;
use crate::common::assert_snapshot;
use objtag::suite::{Answer, Request, Setting};
use rayon::prelude::*;
use serde_json::json;

#[test]
fn each_sample_bug_is_one_finding_within_the_size_limit() {
    let bugs = [
        "mac-is-intel",
        "types-off-by-one",
        "short-buffer",
        "old-dates",
        "rejects-one",
        "crash-on-tag-40-mac",
        "stale-cache",
        "crash-after-2000",
    ];
    let reports: Vec<_> = bugs
        .par_iter()
        .map(|bug| run_objtag(&format!("check -- FAULTY {bug}")).stdout)
        .collect();
    for report in &reports {
        assert!(
            report.matches("\n  cause ").count() == 1 && report.lines().count() <= 45,
            "{report}"
        );
    }
    // Linux may add a note about the core dump to the exit status.
    assert_snapshot(
        "findings",
        &reports.join("\n").replace(" (core dumped)", ""),
    );
}

#[test]
fn json_has_the_documented_keys() {
    let list_keys = |value: &serde_json::Value| {
        Vec::from_iter(value.as_object().unwrap().keys().cloned()).join(" ")
    };
    for command in ["check", "fuzz --seed 1 --cases 20000"] {
        let run = run_objtag(&format!("{command} --json -- FAULTY mac-is-intel"));
        let (report, finding) = (parse_json(&run), parse_only_finding(&run));
        assert_eq!(
            list_keys(&report),
            "areas cases groups implementation notes passed problems rules seed suite_version total"
        );
        assert_eq!(
            list_keys(&report["total"]),
            "advisory crash declined inconclusive known not-run pass protocol-error skipped timeout unstable unsupported wrong"
        );
        assert_eq!(
            list_keys(&finding),
            "affects bug cases cause count earlier fails fix grade inconclusive known passes rule smallest steps when where"
        );
        assert_eq!(
            list_keys(&finding["smallest"]),
            "actual expected id process request rule verdict"
        );
        assert_eq!(
            (&finding["bug"], &finding["affects"]),
            (&json!("mac-is-intel"), &json!(["arm64-apple-macos15"]))
        );
        assert!(
            finding["cases"]
                .as_array()
                .unwrap()
                .contains(&finding["smallest"]["id"])
        );
    }
}

#[test]
fn passes_show_the_implementations_own_reply() {
    let report = run_check(&mut make_decoder(|answer| match answer {
        Answer::Number { value, .. } => Answer::Number {
            ty: None,
            value: value + i128::from(value == 1),
        },
        other => other,
    }));
    let text = report.to_string();
    let passes_line = text
        .lines()
        .find(|line| line.starts_with("  passes"))
        .unwrap();
    assert!(passes_line.contains(": number "), "{text}");
}

#[test]
fn table_shows_not_run_where_a_filter_selected_nothing() {
    let run = run_objtag("check --kind number --target arm64-apple-macos -- FAULTY");
    let rows = Vec::from_iter(
        run.stdout
            .lines()
            .skip(3)
            .take(2)
            .map(|row| Vec::from_iter(row.split_whitespace()).join(" ")),
    );
    assert_eq!(
        rows,
        [
            "x86_64 macOS 15, arm64 iOS 17 to 18 not run not run not run not run",
            "arm64 macOS 15 pass not run not run not run"
        ],
        "{}",
        run.stdout
    );
}

#[test]
fn declaration_without_obfuscation_gets_a_note() {
    let text = run_check(&mut make_stub(
        &["obfuscation no", "operations decode"],
        |_: &Setting, _: &Request, answer| answer,
    ))
    .to_string();
    assert!(text.contains("those were not tested"), "{text}");
}

#[test]
fn junit_has_one_test_for_a_vector_and_all_its_copies() {
    let directory = TestDir::new();
    assert_run(
        &directory
            .run("check --id tag.modern/tag-40/split --junit @xml -- FAULTY crash-on-tag-40-mac"),
        1,
        &[],
    );
    let xml = directory.read("xml");
    let test_case = xml
        .split("<testcase name=\"tag.modern/tag-40/split:decode\"")
        .nth(1)
        .unwrap();
    assert!(
        test_case
            .split("</testcase>")
            .next()
            .unwrap()
            .contains("--target arm64-apple-macos15.0"),
        "{xml}"
    );
    assert!(
        xml.contains(r#"failures="0" errors="2""#) && xml.contains("\n  cause "),
        "{xml}"
    );
    assert!(
        xml.lines()
            .filter(|line| line.trim_start().starts_with("<test"))
            .all(|element| element.contains(" time=\""))
    );
}

#[test]
fn adapter_output_is_escaped_in_every_format() {
    let directory = TestDir::new();
    let hostile_text = "<script>\\033]]> ##[error]x ##vso[task.complete]";
    let script = make_failing_script(&format!("printf '{hostile_text}\\n::error::x' >&2; exit"))
        .replace("name sh", &format!("name ::error::{hostile_text}"));
    let filter = "--id observed/founding-1";
    let run = directory.run_with_script(
        &format!("check {filter} --trace --verbose --html @html --junit @xml --markdown @md"),
        &script,
    );
    let json = directory
        .run_with_script(&format!("check {filter} --json"), &script)
        .stdout;
    let startup_error = run_with_script("check", &format!("printf '{hostile_text}' >&2")).stderr;
    let [html, xml, markdown] = ["html", "xml", "md"].map(|name| directory.read(name));

    for text in [
        &run.stdout,
        &run.stderr,
        &json,
        &startup_error,
        &html,
        &xml,
        &markdown,
    ] {
        assert!(
            text.contains("script")
                && !text.contains(['\x1b'])
                && !text.contains("##[")
                && !text.contains("##vso["),
            "{text}"
        );
        assert!(
            !text.lines().any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
    assert!(
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["implementation"]
            .as_str()
            .unwrap()
            .contains("##[error]")
    );
    // An indented line of Markdown is code.
    let markdown_prose =
        String::from_iter(markdown.lines().filter(|line| !line.starts_with("    ")));
    assert!(
        [&html, &xml, &markdown_prose]
            .iter()
            .all(|text| !text.contains("<script"))
    );
    assert!(html.contains(r##"href="#finding-1""##) && html.contains(r#"id="finding-1""#));
}

#[test]
fn table_merges_the_incomplete_cells_of_a_column() {
    let run = run_objtag("check -- FAULTY inject=crash,3,3,1 inject=crash,2,3,1 zero-extends");
    let rows = Vec::from_iter(run.stdout.lines().filter(|line| line.contains("  fail ")));
    let [row] = rows[..] else {
        panic!("{}", run.stdout)
    };
    assert!(row.starts_with("every declared target"), "{}", run.stdout);
    assert_eq!(row.matches('+').count(), 2, "{}", run.stdout);
    assert_run(&run, 1, &["In a column with +, some cases were not run"]);
}
