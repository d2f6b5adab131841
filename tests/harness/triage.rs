//! Triage reports one finding for each bug, and names a catalogued bug only if it predicts the actual replies.

use super::support::*;
use objtag::harness::{
    self, CheckOptions, Filter, Finding, Implementation, Reference, Verdict, bugs,
};
use objtag::suite::{Answer, Request, Setting, find_rule, run_reference};
use objtag::{Arch, Kind, Layout, NumberType, Process};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// Runs `check` and returns its only finding, which must match no catalogued bug.
#[track_caller]
fn expect_unnamed_finding(mut implementation: impl Implementation) -> Finding {
    let mut report = run_check(&mut implementation);
    assert_eq!(list_bug_names(&report), ["?"], "{report}");
    report.findings.remove(0)
}

/// The reference with the bugs `names` injected. For speed, it declares `max-processes`, which disables the
/// per-platform copies of the vectors.
fn inject_bugs(names: &[&str]) -> impl Implementation + use<> {
    make_stub(&["max-processes 1000"], keep_reply).with_bugs(names)
}

#[test]
fn vectors_detect_and_identify_every_catalogued_bug() {
    let all_bugs = Vec::from_iter(bugs::all());
    assert!(all_bugs.len() >= 60 && BTreeSet::from_iter(&all_bugs).len() == all_bugs.len());
    let misnamed = all_bugs.par_iter().filter_map(|&bug| {
        assert!(find_rule(bug.rule).is_some(), "{}", bug.rule);
        let report = run_check(&mut inject_bugs(&[bug.name]));
        (report.passed() || list_bug_names(&report) != [bug.name])
            .then(|| format!("{}: {:?}", bug.name, list_bug_names(&report)))
    });
    assert_eq!(misnamed.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn several_bugs_are_each_named() {
    [
        &["no-obfuscator", "old-dates-only", "zero-extended"][..],
        &["no-obfuscator", "no-split-layout", "old-dates-only"],
        &["low-bit-test", "old-dates-only"],
        &["mac-is-intel", "old-dates-only"],
        &[
            "bool-tagged",
            "minimum-tagged",
            "packed-string-reversed",
            "permutation-backwards",
        ],
        &[
            "date-low-bits-dropped",
            "date-old-test-first",
            "double-not-shown",
            "float-as-short",
            "string-cut-at-nul",
        ],
    ]
    .par_iter()
    .for_each(|&names| {
        assert_eq!(
            list_bug_names(&run_check(&mut make_reference_with_bugs(names))),
            names
        )
    });
}

#[test]
fn split_layout_on_old_arm64_is_named_whether_or_not_the_tag_is_deobfuscated() {
    let split_process = Process::new(
        "arm64-apple-ios14"
            .parse::<objtag::Target>()
            .unwrap()
            .format(),
    );
    for obfuscator_mask in [!(1 << 63), !(1 << 63 | 7)] {
        let use_split_layout = |setting: &Setting, request: &Request, answer| {
            let (process, word) = (setting.process(), request.word().unwrap());
            let envelope = split_process.unpack(word ^ process.obfuscator() & obfuscator_mask);
            match envelope.filter(|_| process.format().layout() == Some(Layout::Msb)) {
                Some(envelope) => match process.pack(envelope.tag().number(), envelope.payload()) {
                    Ok(word) => run_reference(process, &Request::Decode(word)),
                    Err(_) => Answer::Opaque,
                },
                None => answer,
            }
        };
        let report = run_check(&mut make_stub(
            &["operations decode", "targets arm64-apple-ios"],
            use_split_layout,
        ));
        assert_eq!(list_bug_names(&report), ["split-on-all-arm64"], "{report}");
    }
}

#[test]
fn conditions_give_the_failing_values_or_their_range() {
    let reject = |predicate: fn(&Answer) -> bool| {
        make_decoder(move |answer| {
            if predicate(&answer) {
                Answer::Invalid
            } else {
                answer
            }
        })
    };
    let finding = expect_unnamed_finding(reject(|answer| {
        matches!(answer, Answer::Number { value: 1, .. })
    }));
    assert_eq!(
        (&*finding.cause, &*finding.conditions_description),
        (
            "The reply is always `invalid`.",
            "decode of numbers with the value 1"
        )
    );

    let finding = expect_unnamed_finding(reject(
        |answer| matches!(answer, Answer::Date { bits } if (788_918_400.0..820_454_400.0).contains(&f64::from_bits(*bits))),
    ));
    let conditions = finding.conditions_description;
    assert!(
        conditions.starts_with("decode of dates from 2026-01-")
            && conditions.contains("Z to 2026-12-"),
        "{conditions}"
    );

    // `double-not-shown` predicts half of these, and is not the cause.
    let finding = expect_unnamed_finding(reject(|answer| {
        matches!(
            answer,
            Answer::Number {
                ty: Some(NumberType::Float | NumberType::Double),
                ..
            }
        )
    }));
    assert!(
        finding
            .conditions_description
            .starts_with("decode of numbers of type double or float from ")
    );
}

#[test]
fn bug_is_not_named_for_a_similar_but_different_behavior() {
    // This truncates to 31 bits, and `number-cut-to-32-bits` to 32.
    expect_unnamed_finding(make_number_decoder(|value| value << 97 >> 97));
    for kind in [Kind::String, Kind::Number] {
        expect_unnamed_finding(make_decoder(|answer| {
            if answer.kind() == Some(kind) {
                Answer::Invalid
            } else {
                answer
            }
        }));
    }
}

#[test]
fn generic_bug_describes_an_uncatalogued_envelope_bug() {
    let keep_payload_obfuscated = |setting: &Setting, request: &Request, answer| {
        let (process, word) = (setting.process(), request.word().unwrap());
        let Some(tag) = process
            .unpack(word)
            .map(|envelope| envelope.tag())
            .filter(|_| !process.format().skips_obfuscation(word))
        else {
            return answer;
        };
        let payload = (word
            >> process
                .format()
                .layout()
                .unwrap()
                .payload_shift(tag.is_extended()))
            % (1 << tag.payload_bits());
        run_reference(
            process,
            &Request::Decode(process.pack(tag.number(), payload).unwrap()),
        )
    };
    let finding =
        expect_unnamed_finding(make_stub(&["operations decode"], keep_payload_obfuscated));
    assert_eq!(
        finding.cause,
        "The tag is deobfuscated, but the payload is not."
    );
}

#[test]
fn bug_on_one_release_is_reported_for_that_release() {
    let mut msb_decoder = make_reference_with_bugs(&["no-split-layout"]);
    let use_msb_on_14 = |setting: &Setting, request: &Request, answer| {
        if setting.target().version().major == 14 {
            msb_decoder.answer(setting, request)
        } else {
            answer
        }
    };
    let finding = expect_unnamed_finding(make_stub(
        &["operations decode", "targets arm64-apple-ios"],
        use_msb_on_14,
    ));
    assert_eq!(
        (&*finding.targets_description, &*finding.cause),
        (
            "arm64 iOS 14",
            "The msb layout is used, as on arm64 before iOS 14."
        )
    );
}

#[test]
fn conditions_name_arm64e_if_only_arm64e_fails() {
    let reject_arm64e = |setting: &Setting, _: &Request, answer| {
        if setting.target().arch() == Arch::Arm64e {
            Answer::Untagged
        } else {
            answer
        }
    };
    assert!(
        expect_unnamed_finding(make_stub(&["operations decode"], reject_arm64e))
            .conditions_description
            .ends_with("on arm64e")
    );
}

#[test]
fn bug_is_named_in_an_implementation_with_one_operation() {
    for (line, bug) in [
        ("operations unpack", "catalyst-as-msb"),
        ("operations slot", "slot-is-tag-field"),
    ] {
        assert_eq!(
            list_bug_names(&run_check(
                &mut make_stub(&[line], keep_reply).with_bugs(&[bug])
            )),
            [bug]
        );
    }
}

#[test]
fn filter_does_not_change_the_identified_bug() {
    for (bug, filter) in [
        (
            "no-obfuscator",
            Filter {
                kinds: vec![Kind::Date],
                ..Filter::default()
            },
        ),
        (
            "no-packed-strings",
            Filter {
                rules: vec!["string.five-bit".into()],
                ..Filter::default()
            },
        ),
        (
            "mac-is-intel",
            Filter {
                ids: vec!["release/arm64-macos14.0/int".into()],
                ..Filter::default()
            },
        ),
        (
            "mac-or-catalyst-is-intel",
            Filter {
                ids: vec!["release/arm64-macos14.0/int".into()],
                ..Filter::default()
            },
        ),
    ] {
        let report = harness::check(
            &mut make_reference_with_bugs(&[bug]),
            &CheckOptions {
                filter,
                ..CheckOptions::default()
            },
        );
        assert_eq!(list_bug_names(&report), [bug]);
    }
}

#[test]
fn triage_of_one_case_sends_a_bounded_number_of_requests() {
    let mut request_count = 0;
    let count_request = |_: &Setting, _: &Request, answer| {
        request_count += 1;
        answer
    };
    let filter = Filter {
        ids: vec!["release/arm64-macos14.0/negative:decode".into()],
        ..Filter::default()
    };
    let options = CheckOptions {
        filter,
        shrink: true,
        ..CheckOptions::default()
    };
    assert_eq!(
        harness::check(
            &mut make_stub(&[], count_request).with_bugs(&["zero-extended"]),
            &options
        )
        .total()
        .failed_count(),
        1
    );
    // The case itself, 200 probes, and the example and its shrunk form in isolation.
    assert!(request_count <= 203, "{request_count}");
}

#[test]
fn rejecting_payloads_corrupted_by_an_envelope_bug_is_not_a_second_finding() {
    [
        "no-obfuscator",
        "permutation-ignored",
        "permutation-backwards",
        "no-split-layout",
        "simulator-as-lsb",
    ]
    .par_iter()
    .for_each(|&bug| {
        let reject_long_strings = |_: &Setting, _: &Request, answer| match answer {
            Answer::String { value } if value.len() > 11 => Answer::Invalid,
            other => other,
        };
        let mut decoder = make_stub(&["operations decode"], reject_long_strings).with_bugs(&[bug]);
        assert_eq!(list_bug_names(&run_check(&mut decoder)), [bug]);
        assert_eq!(list_bug_names(&run_fuzz(&mut decoder, 10_000)), [bug]);
    });
}

#[test]
fn undecoded_kinds_do_not_prevent_bug_identification() {
    let decode_only_strings = |_: &Setting, _: &Request, answer: Answer| {
        if answer.kind().is_some_and(|kind| kind != Kind::String) {
            Answer::Opaque
        } else {
            answer
        }
    };
    let stub = make_stub(
        &["operations decode", "kinds number string date"],
        decode_only_strings,
    );
    let report = run_check(&mut stub.with_bugs(&["no-obfuscator", "no-split-layout"]));
    assert_eq!(
        list_bug_names(&report),
        ["?", "?", "no-obfuscator", "no-split-layout"],
        "{report}"
    );
}

#[test]
fn vector_that_contradicts_the_reference_matches_no_bug() {
    let mut vector = objtag::suite::golden_vectors()[1].clone();
    vector.expected = Some(Answer::String {
        value: "321".into(),
    });
    let options = CheckOptions {
        vectors: Some(vec![vector]),
        ..CheckOptions::default()
    };
    assert_eq!(
        list_bug_names(&harness::check(&mut Reference::default(), &options)),
        ["?"]
    );
}

#[test]
fn decoder_with_partial_replies_passes_and_its_bugs_are_identified() {
    let omit_details = |_: &Setting, _: &Request, answer| match answer {
        Answer::Number { value, .. } => Answer::Number { ty: None, value },
        Answer::Date { bits } => Answer::DateSeconds {
            value: f64::from_bits(bits).floor() as i64,
        },
        Answer::String { .. } | Answer::Untagged => answer,
        _ => Answer::Opaque,
    };
    let make_decoder = || {
        make_stub(
            &[
                "operations decode",
                "kinds number string date",
                "targets arm64-apple-macos13",
            ],
            omit_details,
        )
    };
    let report = run_check(&mut make_decoder());
    assert!(
        report.passed() && report.total().count(Verdict::Pass) > 500,
        "{report}"
    );
    for bug in [
        "zero-extended",
        "permutation-ignored",
        "no-obfuscator",
        "date-low-bits-dropped",
        "extended-tag-as-basic",
    ] {
        assert_eq!(
            list_bug_names(&run_check(&mut make_decoder().with_bugs(&[bug]))),
            [bug]
        );
    }
}

#[test]
fn findings_that_affect_current_systems_are_sorted_first() {
    let report = run_check(&mut inject_bugs(&[
        "legacy-number-zero",
        "minimum-tagged",
        "float-as-short",
    ]));
    let names = Vec::from_iter(
        report
            .findings
            .iter()
            .map(|finding| finding.bug.unwrap().name),
    );
    assert_eq!(
        names,
        ["float-as-short", "minimum-tagged", "legacy-number-zero"]
    );
}

#[test]
fn order_dependent_failure_is_reported_with_its_minimal_sequence() {
    let finding = parse_only_finding(&run_objtag("check --json -- FAULTY after-1000"));
    assert_eq!(finding["smallest"]["verdict"], "unstable");
    let [preceding] = &finding["earlier"].as_array().unwrap()[..] else {
        panic!("{finding}")
    };
    assert!(
        preceding["expected"].as_str().unwrap().ends_with(" 1000"),
        "{preceding}"
    );
}

#[test]
fn failure_that_never_recurs_is_flaky() {
    assert_run(
        &run_objtag("check -- FAULTY inject=flaky,2,10,0"),
        1,
        &["1. flaky"],
    );
}

#[test]
fn table_does_not_depend_on_the_kinds_that_corrupted_words_decode_as() {
    let lines = [
        "operations decode",
        "kinds number string date",
        "targets arm64-apple-ios14..",
    ];
    let bugs = ["no-obfuscator", "no-split-layout", "old-dates-only"];
    let report = run_check(&mut make_stub(&lines, keep_reply).with_bugs(&bugs));
    let text = report.to_string();
    let rows = Vec::from_iter(text.lines().filter(|line| line.contains("  fail ")));
    let [row] = rows[..] else { panic!("{text}") };
    let finding_counts = row
        .split("fail ")
        .skip(1)
        .map(|cell| cell.split(',').count());
    assert_eq!(Vec::from_iter(finding_counts), [2, 2, 3, 2], "{text}");
}
