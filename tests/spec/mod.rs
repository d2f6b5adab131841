//! The rules, the vectors and the errata are consistent with each other.
//!
//! The tests of `xtask` check that the generated vectors and pages are up to date.

mod class_tables;
mod coverage;

use crate::common;
use objtag::suite::{
    self, Grade, Origin, VERSION, Vector, find_erratum, golden_vectors, oracle, rules,
};
use std::collections::HashSet;
use std::fs;
use std::process::Command;

fn filter_by_origin(origin: Origin) -> impl Iterator<Item = &'static Vector> {
    golden_vectors()
        .iter()
        .filter(move |vector| vector.origin == origin)
}

/// Every vector that was ever released, withdrawn or not.
fn load_released_vectors() -> Vec<Vector> {
    let read = |name| fs::read_to_string(format!("spec/vectors/{name}.jsonl")).unwrap();
    suite::parse_vectors(
        &["observed", "envelope", "emulated", "derived"]
            .map(read)
            .concat(),
    )
    .unwrap()
}

fn compute_digest<'a>(vectors: impl Iterator<Item = &'a Vector>) -> String {
    let mut lines: Vec<_> = vectors
        .flat_map(Vector::cases)
        .map(|case| {
            format!(
                "{} {} {} {}",
                case.id, case.setting, case.request, case.expected
            )
        })
        .collect();
    lines.sort();
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!(
        "{} cases, digest {:016x}",
        lines.len(),
        lines.concat().bytes().fold(0xcbf2_9ce4_8422_2325, fnv)
    )
}

/// Users store IDs and pin versions, so the `version N` line of a released version must never change. The
/// indented lines under it change only when an erratum is is_in_version.
#[test]
fn released_versions_are_frozen() {
    let released = load_released_vectors();
    assert!(
        released
            .iter()
            .all(|vector| (1..=VERSION).contains(&vector.since_version))
    );
    let mut text = String::new();
    for version in 1..=VERSION {
        let is_in_version = |vector: &&Vector| vector.since_version == version;
        let withdrawn = || {
            released
                .iter()
                .filter(is_in_version)
                .filter(|vector| find_erratum(&vector.id).is_some())
        };
        let in_force = || golden_vectors().iter().filter(is_in_version);
        assert_eq!(
            compute_digest(in_force().chain(withdrawn())),
            compute_digest(released.iter().filter(is_in_version))
        );
        text += &format!(
            "version {version}: {}\n",
            compute_digest(released.iter().filter(is_in_version))
        );
        if withdrawn().next().is_some() {
            text += &format!(
                "  withdrawn: {}\n  in force: {}\n",
                compute_digest(withdrawn()),
                compute_digest(in_force())
            );
        }
    }
    common::assert_snapshot("suite_versions", &text);
}

#[test]
fn each_erratum_names_released_vector_that_contradicts_rules() {
    let released = load_released_vectors();
    let listed: toml::Table = toml::from_str(include_str!("../../spec/errata.toml")).unwrap();
    for id in listed.keys() {
        let (vector, erratum) = (
            released.iter().find(|vector| vector.id == *id).unwrap(),
            find_erratum(id).unwrap(),
        );
        assert!(
            vector.since_version < erratum.since_version && erratum.since_version <= VERSION,
            "{id}"
        );
        let is_wrong = |case: suite::Case| {
            let derived = oracle::build_case(&case.setting, case.request.clone());
            !case.accepts(&derived.expected) || case.canonical != derived.canonical
        };
        assert!(vector.cases().any(is_wrong), "{id}");
        assert!(
            erratum
                .replaced_by
                .iter()
                .all(|id| golden_vectors().iter().any(|vector| vector.id == *id)),
            "{id}"
        );
    }
}

#[test]
fn oracle_passes_every_golden_case() {
    for case in golden_vectors().iter().flat_map(Vector::cases) {
        let derived = oracle::build_case(&case.setting, case.request.clone());
        assert!(
            case.accepts(&derived.expected),
            "{}: the rules give {}",
            case.id,
            derived.expected
        );
        assert!(
            case.origin == Origin::Observed || case.is_advisory() || !derived.is_advisory(),
            "{} depends on {}",
            case.id,
            derived.rule.id
        );
    }
    // The Foundation adapter puts this text in the credit when it runs against its mock library.
    assert!(
        !golden_vectors()
            .iter()
            .flat_map(|vector| &vector.credit)
            .any(|credit| credit.contains("not an Apple system"))
    );
    assert_eq!(
        filter_by_origin(Origin::Observed)
            .filter(|vector| vector.since_version == 1)
            .count(),
        229
    );
    assert!(
        filter_by_origin(Origin::Observed)
            .filter(|vector| vector.since_version == 2)
            .count()
            >= 135
    );
    assert_eq!(filter_by_origin(Origin::Computed).count(), 360);
    assert_eq!(filter_by_origin(Origin::Emulated).count(), 434);
    assert_eq!(
        golden_vectors()
            .iter()
            .filter(|vector| vector.id.starts_with("observed/founding-"))
            .count(),
        29
    );
}

#[test]
fn ids_are_unique() {
    let mut ids = HashSet::new();
    for id in golden_vectors()
        .iter()
        .map(|vector| &vector.id)
        .chain(rules().iter().map(|rule| &rule.id))
    {
        assert!(ids.insert(id), "{id}");
    }
}

#[test]
fn every_rule_has_a_vector_or_a_named_test() {
    let rule_count_on_disk: usize = fs::read_dir("spec/rules")
        .unwrap()
        .map(|file| {
            fs::read_to_string(file.unwrap().path())
                .unwrap()
                .matches("[[rule]]")
                .count()
        })
        .sum();
    assert_eq!(
        rules().len(),
        rule_count_on_disk,
        "a file of spec/rules is not embedded"
    );
    let listing = Command::new(std::env::current_exe().unwrap())
        .arg("--list")
        .output()
        .unwrap();
    let test_names: HashSet<_> = str::from_utf8(&listing.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .collect();
    for rule in rules() {
        assert!(
            !rule.tests.is_empty()
                || golden_vectors()
                    .iter()
                    .any(|vector| vector.rule.id == rule.id),
            "{}",
            rule.id
        );
        for test in &rule.tests {
            assert!(test_names.contains(test.as_str()), "{}: {test}", rule.id);
        }
    }
}

#[test]
fn parse_vectors_rejects_unknown_rule() {
    let line = golden_vectors()[0]
        .to_json()
        .replace(&golden_vectors()[0].rule.id, "number.unknown");
    assert!(
        suite::parse_vectors(&line)
            .unwrap_err()
            .to_string()
            .contains(r#"there is no rule "number.unknown""#)
    );
}

#[test]
fn jsonl_export_round_trips() {
    let mut text = Vec::new();
    suite::export::ExportOptions::default()
        .write_jsonl(golden_vectors(), &mut text)
        .unwrap();
    let reparsed = suite::parse_vectors(str::from_utf8(&text).unwrap()).unwrap();
    assert!(
        reparsed
            .iter()
            .map(Vector::to_json)
            .eq(golden_vectors().iter().map(Vector::to_json))
    );
}

/// `.ci/run` checks every vector against the schema. This test finds a missing kind or type without Python.
#[test]
fn schema_lists_every_kind_and_type() {
    let schema = include_str!("../../spec/vector.schema.json");
    let kinds = objtag::Kind::ALL.iter().map(|kind| kind.name());
    for name in kinds.chain(objtag::text::EncodeInput::TYPES.iter().copied()) {
        assert!(schema.contains(&format!("{name:?}")), "{name}");
    }
}

#[test]
fn boundary_vectors_match_snapshot() {
    let mut table = String::new();
    for vector in filter_by_origin(Origin::Derived).filter(|vector| vector.id.ends_with("/lsb")) {
        let is_boundary = ["/below-", "/on-", "/above-"]
            .iter()
            .any(|side| vector.id.contains(side));
        if let (true, Some(case)) = (is_boundary, vector.cases().last()) {
            let inferred = if case.rule.grade == Grade::Inferred {
                " (inferred)"
            } else {
                ""
            };
            table += &format!(
                "{:<48} {} -> {}{inferred}\n",
                vector.id, case.request, case.expected
            );
        }
    }
    common::assert_snapshot("boundaries", &table);
}
