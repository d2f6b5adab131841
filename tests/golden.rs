//! Runs the reference implementation on the golden vectors. It needs only the `std` feature.

use objtag::suite::{Case, Request, Vector, golden_vectors, run_reference};

fn assert_passes(cases: impl Iterator<Item = Case>) {
    for case in cases {
        let answer = run_reference(case.setting.process(), &case.request);
        assert!(
            case.accepts(&answer),
            "{}: expected {}, got {answer}",
            case.id,
            case.expected
        );
    }
}

fn iter_golden_cases() -> impl Iterator<Item = Case> {
    golden_vectors().iter().flat_map(Vector::cases)
}

#[test]
fn reference_passes_required_cases() {
    assert_passes(iter_golden_cases().filter(|case| !case.is_advisory()));
}

#[test]
fn reference_passes_advisory_cases() {
    assert_passes(iter_golden_cases().filter(Case::is_advisory));
}

#[test]
fn check_canonical_matches_vectors() {
    for case in iter_golden_cases() {
        if let Request::Decode(word) = case.request {
            let check = case
                .setting
                .process()
                .unpack(word)
                .map_or(Ok(()), |envelope| envelope.check_canonical());
            assert_eq!(check.is_ok(), case.canonical, "{}: {check:?}", case.id);
        }
    }
}

#[test]
fn parse_vectors_accepts_version_1_invalid_32_bit_triple() {
    let vectors =
        objtag::suite::parse_vectors(include_str!("stored/vectors-1-platforms.jsonl")).unwrap();
    assert!(!vectors.is_empty());
    assert_passes(vectors.iter().flat_map(Vector::cases));
}
