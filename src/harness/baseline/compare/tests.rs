//! Table tests: each row is a run's results, and the comparison that they must give.

use super::*;
use crate::harness::baseline::{FullRecording, FuzzConfig};
use crate::harness::testing::{make_config, parse_result};
use Verdict::{Crash, Inconclusive, Known, Mismatch, NotRun, Pass};

/// `zero-extended` predicts this reply to the word for -1.
const PREDICTED: &str = "decode 0xffffffffffffff27 -> number int 72057594037927935";
/// No catalogued bug predicts this reply to the word for "a".
const UNPREDICTED: &str = "decode 0x6115 -> string x7a";

/// Each exchange is `[ID = ]REQUEST -> REPLY`, on x86_64 macOS 13.
fn parse_results(exchanges: &[&str]) -> Vec<CaseResult> {
    let parse = |exchange: &&str| {
        parse_result(
            &make_config(&[]),
            &exchange.replace("decode ", "x86_64-apple-macos13: decode "),
        )
    };
    exchanges.iter().map(parse).collect()
}

fn record(vectors: &[&str], fuzz_failures: &[&str]) -> Baseline {
    let recording = FullRecording {
        vector_results: &parse_results(vectors),
        fuzz_config: FuzzConfig::default(),
        fuzz_failures: &parse_results(fuzz_failures),
        bugs: &[bugs::find_by_name("zero-extended").unwrap()],
    };
    Baseline::default().with_full_recording(&make_config(&[]), &recording)
}

fn compare(baseline: &Baseline, run_kind: RunKind, exchanges: &[&str]) -> Comparison {
    baseline.compare(&make_config(&[]), run_kind, &parse_results(exchanges))
}

#[test]
fn vector_is_known_only_with_its_recorded_reply() {
    let baseline = record(&["a = decode 0x127 -> number int 5"], &[]);
    for (exchange, verdict, unexpected_pass_count) in [
        ("a = decode 0x127 -> number int 5", Known, 0),
        ("a = decode 0x127 -> number int 6", Mismatch, 0),
        ("a = decode 0x127 -> crash", Crash, 0),
        ("a = decode 0x127 -> number int 1", Pass, 1),
        ("a = decode 0x127 -> not run", NotRun, 0),
        ("b = decode 0x127 -> number int 5", Mismatch, 0),
        (&format!("b = {PREDICTED}"), Mismatch, 0),
    ] {
        let comparison = compare(&baseline, RunKind::GoldenVectors, &[exchange]);
        assert_eq!(comparison.verdicts, [verdict], "{exchange}");
        assert_eq!(
            comparison.unexpected_passes.len(),
            unexpected_pass_count,
            "{exchange}"
        );
    }
}

#[test]
fn recorded_fuzz_run_must_reproduce_every_digest() {
    let baseline = record(&[], &[PREDICTED, UNPREDICTED]);
    let other_number = "decode 0x127 -> number int 5";
    for (exchanges, verdicts, changed_counts) in [
        (&[PREDICTED, UNPREDICTED][..], &[Known, Known][..], &[][..]),
        (&[PREDICTED], &[Known], &[0]),
        (
            &[PREDICTED, "decode 0x6115 -> string x79"],
            &[Known, Mismatch],
            &[1],
        ),
        (
            &[PREDICTED, other_number, UNPREDICTED],
            &[Known, Mismatch, Known],
            &[2],
        ),
        (
            &[PREDICTED, UNPREDICTED, "decode 0x127 -> crash"],
            &[Known, Known, Crash],
            &[],
        ),
    ] {
        let comparison = compare(&baseline, RunKind::RecordedFuzz, exchanges);
        assert_eq!(comparison.verdicts, verdicts, "{exchanges:?}");
        let actual_counts = Vec::from_iter(
            comparison
                .digest_changes
                .iter()
                .map(|change| change.actual_count),
        );
        assert_eq!(actual_counts, changed_counts, "{exchanges:?}");
    }
}

#[test]
fn retargeted_vectors_must_reproduce_the_digest_of_their_platform() {
    let recorded = format!("release/a = {UNPREDICTED}");
    let baseline = record(&[&recorded], &[]);
    for (exchange, verdict, change_count) in [
        (recorded.as_str(), Known, 0),
        ("release/a = decode 0x6115 -> string x79", Mismatch, 1),
        ("release/a = decode 0x6115 -> string x61", Pass, 1),
        // The run has no case of the recorded group, as after `--kind number`.
        ("release/b = decode 0x127 -> number int 1", Pass, 0),
    ] {
        let comparison = compare(&baseline, RunKind::GoldenVectors, &[exchange]);
        assert_eq!(comparison.verdicts, [verdict], "{exchange}");
        assert_eq!(comparison.digest_changes.len(), change_count, "{exchange}");
    }
}

#[test]
fn other_fuzz_run_matches_predictions_and_then_unpredicted_signatures() {
    let baseline = record(&[], &[PREDICTED, UNPREDICTED]);
    for (exchange, verdict) in [
        (
            "decode 0xfffffffffffffe27 -> number int 72057594037927934",
            Known,
        ),
        // The signature is recorded, but only for failures that the bug predicts.
        ("decode 0x127 -> number int 5", Mismatch),
        ("decode 0x6215 -> string x7a", Inconclusive),
        ("decode 0x6215 -> date 0x0", Mismatch),
        ("decode 0x6215 -> crash", Crash),
    ] {
        let expected = Comparison {
            verdicts: vec![verdict],
            ..Comparison::default()
        };
        assert_eq!(
            compare(&baseline, RunKind::OtherFuzz, &[exchange]),
            expected,
            "{exchange}"
        );
    }
}

#[test]
fn digests_of_another_suite_version_match_nothing() {
    let config = RunConfig {
        suite_version: 3,
        ..make_config(&[])
    };
    let results = parse_results(&[&format!("release/a = {UNPREDICTED}")]);
    let baseline = record(&[&format!("release/a = {UNPREDICTED}")], &[]);
    assert_eq!(
        baseline
            .compare(&config, RunKind::GoldenVectors, &results)
            .verdicts,
        [Mismatch]
    );
}
