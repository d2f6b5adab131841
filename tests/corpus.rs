//! Replays the fuzzers' seeds and saved crashes, without libFuzzer.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// The corpora that are committed. Each has a subdirectory for each fuzz target that has inputs.
const CORPUS_DIRECTORIES: [&str; 2] = ["fuzz/seeds", "fuzz/findings"];

/// Lists the entries of `directory`, which need not exist.
fn list_paths(directory: &str) -> Vec<PathBuf> {
    fs::read_dir(directory)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn list_file_stems(directory: &str) -> BTreeSet<String> {
    list_paths(directory)
        .iter()
        .map(|path| path.file_stem().unwrap().to_str().unwrap().into())
        .collect()
}

#[test]
fn seeds_and_saved_crashes_pass() {
    let mut input_count = 0;
    for property in properties::ALL {
        for directory in CORPUS_DIRECTORIES {
            for path in list_paths(&format!("{directory}/{}", property.name)) {
                println!("{}", path.display());
                (property.run)(&fs::read(path).unwrap());
                input_count += 1;
            }
        }
    }
    assert!(input_count > 100);
}

#[test]
fn fuzz_targets_and_corpus_directories_are_named_after_properties() {
    let names = BTreeSet::from_iter(properties::ALL.iter().map(|property| property.name.into()));
    assert_eq!(list_file_stems("fuzz/fuzz_targets"), names);
    for directory in CORPUS_DIRECTORIES {
        assert!(list_file_stems(directory).is_subset(&names), "{directory}");
    }
}
