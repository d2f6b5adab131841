//! No incorrect reply passes, and no correct reply fails.

use super::support::*;
use objtag::harness::{self, Capabilities, CheckOptions, Implementation, Report, Verdict};
use objtag::suite::{Answer, Request, Setting, oracle};
use objtag::{Date, Kind};
use rayon::prelude::*;

/// The releases for which the evidence does not determine the date format.
const AMBIGUOUS_DATE_TARGETS: &str = "targets arm64-apple-ios12..13 x86_64-apple-macos10.14..10.15";
const TARGETS_OF_ALL_LAYOUTS: &str = "targets x86_64-apple-macos arm64-apple-ios";

fn run_check_and_fuzz(mut implementation: impl Implementation) -> [Report; 2] {
    [
        run_check(&mut implementation),
        run_fuzz(&mut implementation, 5000),
    ]
}

#[track_caller]
fn assert_both_fail(implementation: impl Implementation, fragment: &str) {
    for report in run_check_and_fuzz(implementation) {
        assert!(
            !report.passed() && report.to_string().contains(fragment),
            "{report}"
        );
    }
}

fn check_suite_version(implementation: &mut impl Implementation, suite_version: u32) -> Report {
    let mut options = CheckOptions::default();
    options.filter.suite_version = Some(suite_version);
    harness::check(implementation, &options)
}

#[test]
fn ambiguous_date_format_allows_either_candidate() {
    for bug in ["old-dates-only", "new-dates-only"] {
        for report in run_check_and_fuzz(
            make_stub(&["kinds date", AMBIGUOUS_DATE_TARGETS], keep_reply).with_bugs(&[bug]),
        ) {
            report.assert_passed();
            assert!(report.total().count(Verdict::Advisory) > 0);
        }
    }
}

#[test]
fn ambiguous_format_allows_nothing_else() {
    let lines = ["kinds number date", AMBIGUOUS_DATE_TARGETS];
    let to_unix_time = |_: &Setting, _: &Request, answer| match answer {
        Answer::Date { bits } => Answer::Date {
            bits: (f64::from_bits(bits) + Date::EPOCH as f64).to_bits(),
        },
        other => other,
    };
    assert_both_fail(make_stub(&lines, to_unix_time), "date-given-as-unix-time");
    let reject_dates = |_: &Setting, _: &Request, answer: Answer| {
        if answer.kind() == Some(Kind::Date) {
            Answer::Untagged
        } else {
            answer
        }
    };
    assert_both_fail(
        make_stub(&lines, reject_dates),
        "The reply is always `untagged`",
    );
    let reversed_paths = make_stub(&["targets x86_64-apple-macos10.12"], keep_reply)
        .with_bugs(&["index-path-reversed"]);
    assert_both_fail(reversed_paths, "index-path-reversed");
}

#[test]
fn no_advisory_case_allows_an_arbitrary_reply() {
    let reply_arbitrarily = |setting: &Setting, request: &Request, answer| match request {
        _ if !oracle::build_case(setting, request.clone()).is_advisory() => answer,
        Request::Encode(_) => Answer::Word {
            word: Some(0x8765_4321_0fed_cba9),
        },
        Request::Decode(_) => Answer::Heap,
        _ => Answer::Slot {
            basic: 99,
            extended: None,
        },
    };
    let total = run_check(&mut make_stub(&[], reply_arbitrarily)).total();
    assert!(
        total.count(Verdict::Mismatch) > 500 && total.count(Verdict::Advisory) == 0,
        "{total:?}"
    );
}

#[test]
fn noncanonical_word_may_be_rejected_but_is_still_tagged() {
    let make_decoder = |noncanonical_reply: Answer| {
        make_stub(
            &["operations decode", TARGETS_OF_ALL_LAYOUTS],
            move |setting, request, answer| {
                if oracle::build_case(setting, request.clone()).canonical {
                    answer
                } else {
                    noncanonical_reply.clone()
                }
            },
        )
    };
    run_check_and_fuzz(make_decoder(Answer::Invalid))
        .iter()
        .for_each(Report::assert_passed);
    assert_both_fail(make_decoder(Answer::Untagged), "`untagged`");
}

#[test]
fn declining_a_declared_case_fails_in_every_suite_version() {
    let decline_split_layout = |setting: &Setting, _: &Request, answer| {
        if setting.process().format().has_permutation() {
            Answer::Unsupported
        } else {
            answer
        }
    };
    assert_both_fail(
        make_stub(&[TARGETS_OF_ALL_LAYOUTS], decline_split_layout),
        "is `unsupported`",
    );
    assert!(
        check_suite_version(&mut make_stub(&[], decline_split_layout), 1)
            .total()
            .count(Verdict::Declined)
            > 0
    );
}

#[test]
fn decoder_receives_undeclared_kinds_from_suite_version_3() {
    let misread_numbers = |_: &Setting, _: &Request, answer| match answer {
        Answer::Number { .. } => Answer::String { value: "*".into() },
        other => other,
    };
    let lines = ["operations decode", "kinds string", TARGETS_OF_ALL_LAYOUTS];
    assert_both_fail(make_stub(&lines, misread_numbers), "decode of numbers");
    check_suite_version(&mut make_stub(&lines, misread_numbers), 2).assert_passed();
}

#[test]
fn run_that_tests_no_value_fails() {
    assert_both_fail(make_decoder(|_| Answer::Unsupported), "nothing was tested");
    assert_both_fail(
        make_decoder(|answer| {
            if answer == Answer::Untagged {
                answer
            } else {
                Answer::Unsupported
            }
        }),
        "no value was tested",
    );
    for lines in [
        [
            "operations decode",
            "kinds ut-type",
            "targets x86_64-apple-macos10.12",
        ],
        ["operations decode", "kinds raw", TARGETS_OF_ALL_LAYOUTS],
    ] {
        assert_both_fail(make_stub(&lines, keep_reply), "no value was tested");
    }
}

#[test]
fn reference_passes_under_any_valid_declaration() {
    let releases = [
        "macos10.16",
        "macos16",
        "ios19",
        "watchos12",
        "xros3",
        "ios13.7..14.2",
        "tvos26.1..",
        "ios7-simulator",
        "ios30",
    ];
    let targets = ["arm64", "x86_64"]
        .into_iter()
        .flat_map(|arch| releases.map(|release| format!("targets {arch}-apple-{release}")));
    let other_lines = [
        "obfuscation no",
        "max-processes 1",
        "kinds date",
        "operations slot",
        "tagged-only decode",
        "process arm64e-apple-ios19.0 0x18 1,0,2,3,4,5,6,7",
    ];
    Vec::from_iter(targets.chain(other_lines.map(String::from)))
        .par_iter()
        .for_each(|line| {
            for report in run_check_and_fuzz(make_stub(&[line], keep_reply)) {
                assert!(
                    report.passed() && report.total().count(Verdict::Advisory) == 0,
                    "{line}\n{report}"
                );
            }
        });
    assert!(
        Capabilities::new("", [])
            .parse_line("targets armv7k-apple-macos26")
            .is_err()
    );
}

#[test]
fn tagged_only_implementation_is_tested_only_on_whether_words_are_tagged() {
    let omit_values = |_: &Setting, _: &Request, answer| match answer {
        Answer::Untagged | Answer::Heap => answer,
        Answer::Word { .. } => Answer::Word { word: None },
        _ => Answer::Opaque,
    };
    let lines = [
        "operations decode encode",
        "tagged-only decode encode",
        TARGETS_OF_ALL_LAYOUTS,
    ];
    for report in run_check_and_fuzz(make_stub(&lines, omit_values)) {
        report.assert_passed();
        assert!(
            report
                .to_string()
                .contains("not run  not run  not run  not run      pass\n"),
            "{report}"
        );
    }
    assert_both_fail(
        make_stub(&["operations encode", TARGETS_OF_ALL_LAYOUTS], omit_values),
        "declare `tagged-only encode`",
    );
    for report in run_check_and_fuzz(
        make_stub(&lines, omit_values).with_bugs(&["strings-over-nine-to-heap", "minimum-tagged"]),
    ) {
        let text = report.to_string();
        assert!(
            text.contains("strings-over-nine-to-heap") && !text.contains("tagged-only"),
            "{text}"
        );
    }
}

#[test]
fn fraction_is_a_mismatch_and_not_a_protocol_error() {
    for text in [
        "1.5",
        "nan",
        "-inf",
        "1e+300",
        "340282366920938463463374607431768211456",
    ] {
        let fraction = Answer::parse_reply(format!("number float {text}").as_bytes()).unwrap();
        assert!(!fraction.matches(&Answer::Number { ty: None, value: 1 }));
    }
    let run = run_objtag("check --json --kind number -- OBJTAG adapter --bug float-as-ieee-bits");
    assert_eq!(parse_only_finding(&run)["bug"], "float-as-ieee-bits");
}

#[test]
fn index_sets_are_required_on_ios_17_but_not_on_mac_catalyst_17() {
    let hide_index_set = |_: &Setting, _: &Request, answer: Answer| match answer {
        Answer::IndexSet { .. } => Answer::Opaque,
        other => other,
    };
    for (targets, should_pass) in [
        ("targets arm64-apple-ios17", false),
        ("targets x86_64-apple-ios17-macabi", true),
        ("targets arm64-apple-ios17-macabi", true),
    ] {
        let declaration = ["operations decode", "kinds number index-set", targets];
        for report in run_check_and_fuzz(make_stub(&declaration, hide_index_set)) {
            assert_eq!(report.passed(), should_pass, "{report}");
        }
    }
}
