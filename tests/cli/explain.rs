//! `objtag explain`.

use crate::common::run_binary;
use objtag::harness::bugs;
use objtag::suite;

const DECODER_HEADER: &str = include_str!("../../adapters/templates/c-decoder/objtag_decoder.h");

/// Runs `objtag explain NAMES...` and returns the output for each name, which starts with `heading`.
fn explain_all(heading: &str, names: &[&str]) -> Vec<String> {
    let run = run_binary(&format!("explain {}", names.join(" ")));
    assert_eq!(run.status, 0, "{run:?}");
    let output = format!("\n{}", run.stdout);
    let separator = format!("\n{heading} ");
    let sections = Vec::from_iter(output.split(&separator).skip(1).map(String::from));
    assert_eq!(sections.len(), names.len());
    sections
}

fn list_rule_ids_in_header() -> Vec<&'static str> {
    let lists = DECODER_HEADER.split("Rules: ").skip(1);
    lists
        .flat_map(|list| {
            list.split_once("*/")
                .unwrap()
                .0
                .split([',', ' ', '*', '\n'])
        })
        .filter(|id| !id.is_empty())
        .collect()
}

#[test]
fn header_lists_only_existing_rules() {
    let rule_ids = list_rule_ids_in_header();
    assert!(rule_ids.contains(&"number.fields"));
    for id in rule_ids {
        assert!(suite::find_rule(id).is_some(), "{id}");
    }
}

#[test]
fn explain_prints_every_rule_with_its_code_or_a_notice() {
    let rule_ids = Vec::from_iter(suite::rules().iter().map(|rule| rule.id.as_str()));
    let implemented_ids = list_rule_ids_in_header();
    for (id, section) in rule_ids.iter().zip(explain_all("rule", &rule_ids)) {
        assert!(
            section.starts_with(&format!("{id}\n  statement ")),
            "{section}"
        );
        assert!(section.contains("\n  evidence "), "{section}");
        let is_implemented = implemented_ids.contains(id);
        assert_eq!(
            section.contains("static inline"),
            is_implemented,
            "{section}"
        );
        assert_eq!(
            section.contains("does not implement"),
            !is_implemented,
            "{section}"
        );
        assert!(!section.contains("Rules:"), "{section}");
    }
}

#[test]
fn explain_prints_every_bug_with_its_rule_and_a_failing_example() {
    let names = Vec::from_iter(bugs::all().map(|bug| bug.name));
    for (bug, section) in bugs::all().zip(explain_all("bug", &names)) {
        assert!(
            section.starts_with(&format!("{}\n  cause ", bug.name)),
            "{section}"
        );
        assert!(
            section.contains(&format!("\nrule {}\n", bug.rule)),
            "{section}"
        );
        assert!(section.contains("\n  actual "), "{section}");
    }
}

#[test]
fn explain_prints_fields_steps_and_code_of_a_rule() {
    let output = run_binary("explain date.new").stdout;
    for expected in [
        "bits 58..52: exponent",
        "bias = 1007",
        "source: LLDB 19.1.7",
        "\n  steps ",
        "objtag_signed_bits_(payload, 52, 7) + 0x3ef",
    ] {
        assert!(output.contains(expected), "{expected}: {output}");
    }
    assert!(!output.contains("objtag_read_number_"), "{output}");
}

#[test]
fn explain_without_a_name_lists_rules_and_bugs() {
    let output = run_binary("explain").stdout;
    let names = Vec::from_iter(output.lines());
    assert_eq!(names.len(), suite::rules().len() + bugs::all().count());
    assert!(names.contains(&"string.six-bit") && names.contains(&"zero-extended"));
}

#[test]
fn explain_rejects_an_unknown_name_with_suggestions() {
    for (name, expected) in [
        ("number.feilds", "Similar names: number.fields"),
        ("Zero_Extended", "Similar names: zero-extended"),
        ("six-bit", "string.six-bit"),
        (
            "\u{1b}[2J",
            r#"named "\u{1b}[2J". `objtag explain` lists all names"#,
        ),
    ] {
        let run = run_binary(&format!("explain date.new {name}"));
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run:?}");
        assert!(run.stderr.contains(expected), "{run:?}");
    }
}
