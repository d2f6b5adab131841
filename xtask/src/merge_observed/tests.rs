use super::*;
use objtag::suite::run_reference;
use tempfile::NamedTempFile;

/// The fixtures are lines that `--save-observed` wrote for the Foundation adapter on its mock library.
const ARM: &str = "arm64.jsonl";
const INTEL: &str = "x86_64.jsonl";
/// As `ARM`, with the first two characters of the string table swapped.
const CHANGED_TABLE: &str = "arm64-changed-table.jsonl";

fn locate_fixture(name: &str) -> PathBuf {
    repository::get_root().join("xtask/fixtures").join(name)
}

fn merge_fixture(name: &str, destination: &NamedTempFile) -> MergeReport {
    merge_files(&locate_fixture(name), destination.path()).unwrap()
}

fn count_vectors(path: &Path) -> usize {
    read_vector_file(path).unwrap().1.len()
}

fn assert_has_line(report: &MergeReport, prefix: &str) {
    let normalize_spaces = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = report.to_string();
    let mut lines = text.lines().map(normalize_spaces);
    assert!(lines.any(|line| line.starts_with(prefix)), "{report}");
}

fn assert_reference_passes(path: &Path) {
    let (_, vectors) = read_vector_file(path).unwrap();
    for case in vectors.iter().flat_map(Vector::cases) {
        let actual = run_reference(case.setting.process(), &case.request);
        assert!(case.accepts(&actual), "{}", case.id);
    }
}

#[test]
fn agreeing_observations_confirm_their_rules_and_are_merged_once() {
    let destination = NamedTempFile::new().unwrap();
    let report = merge_fixture(ARM, &destination);
    assert_eq!(report.rejected_count, 0);
    assert_has_line(&report, "confirms number.whole-range reversed");
    assert_has_line(&report, "confirms xpc.int64-range emulated");
    assert_eq!(
        count_vectors(destination.path()),
        count_vectors(&locate_fixture(ARM))
    );
    assert_has_line(&merge_fixture(ARM, &destination), "0 vectors added");
    assert_reference_passes(destination.path());
}

#[test]
fn one_build_on_two_targets_gives_two_sets_of_vectors() {
    let destination = NamedTempFile::new().unwrap();
    for name in [ARM, INTEL, ARM, INTEL] {
        merge_fixture(name, &destination);
    }
    assert_eq!(
        count_vectors(destination.path()),
        count_vectors(&locate_fixture(ARM)) + count_vectors(&locate_fixture(INTEL))
    );
}

#[test]
fn contradicting_observations_refute_their_rule_and_are_not_merged() {
    let destination = NamedTempFile::new().unwrap();
    let report = merge_fixture(CHANGED_TABLE, &destination);
    assert_has_line(&report, "REFUTES string.six-bit observed");
    assert_has_line(&report, "confirms number.whole-range");
    assert!(report.added_count > 0 && report.rejected_count > 0);
    assert_eq!(count_vectors(destination.path()), report.added_count);
    assert_reference_passes(destination.path());
}

#[test]
fn mock_observations_are_rejected_for_the_golden_file() {
    let golden_path = repository::get_root().join(GOLDEN_PATH);
    let error = merge_files(&locate_fixture(ARM), &golden_path).unwrap_err();
    assert!(error.to_string().contains("comes from the mock library"));
}

#[test]
fn derived_vectors_are_rejected() {
    let source = repository::get_root().join("spec/vectors/derived.jsonl");
    let destination = NamedTempFile::new().unwrap();
    let error = merge_files(&source, destination.path()).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("is not an observation with a credit")
    );
}
