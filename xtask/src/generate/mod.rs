//! Generates the files that follow from `spec/`: the derived vectors, the fuzzers' seeds and two pages.
//!
//! The seeds and the pages depend on the derived vectors. They use the newly generated ones, and not
//! those embedded in the library, so one run updates everything.

mod builder;
mod pages;
mod seeds;
mod templates;

use crate::repository;
use anyhow::{Context, Result, ensure};
use objtag::suite::{VERSION, Vector, find_erratum, parse_vectors};
use std::collections::HashMap;
use std::fs;
use std::process::ExitCode;

const DERIVED_PATH: &str = "spec/vectors/derived.jsonl";
/// The vector files that are not generated, in the order in which the library embeds them.
const RECORDED_PATHS: [&str; 3] = [
    "spec/vectors/observed.jsonl",
    "spec/vectors/envelope.jsonl",
    "spec/vectors/emulated.jsonl",
];

struct GeneratedFile {
    /// Relative to the root of the repository.
    path: String,
    contents: Vec<u8>,
}

impl GeneratedFile {
    fn new(path: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            contents: contents.into(),
        }
    }

    fn is_up_to_date(&self) -> bool {
        fs::read(repository::get_root().join(&self.path))
            .is_ok_and(|actual| actual == self.contents)
    }
}

/// Returns the new text of the derived vector file, given its `current_text`.
///
/// The lines of released suite versions are kept unchanged, even if an erratum withdraws them. Every
/// other vector of `generated` follows them. It is an error if a released vector that is not withdrawn
/// is missing from `generated`, or differs there.
fn render_derived_file(current_text: &str, generated: &[Vector]) -> Result<String> {
    let mut unreleased = HashMap::new();
    for vector in generated {
        let is_unique = unreleased.insert(&vector.id, vector).is_none();
        ensure!(is_unique, "two templates have the ID {}", vector.id);
    }
    let mut text = String::new();
    let current = parse_vectors(current_text).context(DERIVED_PATH)?;
    for released in current.iter().filter(|old| old.since_version < VERSION) {
        let line = released.to_json();
        let regenerated = unreleased.remove(&released.id).map(|vector| Vector {
            since_version: released.since_version,
            // After a regrade, another rule may have the weakest evidence.
            rule: released.rule,
            ..vector.clone()
        });
        let regenerated = regenerated.map_or("no vector".into(), |vector| vector.to_json());
        ensure!(
            regenerated == line || find_erratum(&released.id).is_some(),
            "a released vector changed and spec/errata.toml does not list it\n\
             released:  {line}\ngenerated: {regenerated}"
        );
        text += &(line + "\n");
    }
    let added = generated
        .iter()
        .filter(|vector| unreleased.contains_key(&vector.id));
    text.extend(added.map(|vector| vector.to_json() + "\n"));
    Ok(text)
}

fn generate_files() -> Result<Vec<GeneratedFile>> {
    let derived_text = render_derived_file(
        &repository::read_text(DERIVED_PATH)?,
        &templates::build_vectors(),
    )?;
    let mut all_vectors = Vec::new();
    for path in RECORDED_PATHS {
        all_vectors.extend(parse_vectors(&repository::read_text(path)?).context(path)?);
    }
    all_vectors.extend(parse_vectors(&derived_text)?);
    let (golden, withdrawn): (Vec<_>, Vec<_>) = all_vectors
        .into_iter()
        .partition(|vector| find_erratum(&vector.id).is_none());

    let mut files = vec![
        GeneratedFile::new(DERIVED_PATH, derived_text),
        GeneratedFile::new("docs/format.md", pages::render_format_page(&golden)),
        GeneratedFile::new("docs/errata.md", pages::render_errata_page(&withdrawn)),
    ];
    files.extend(seeds::generate_seeds(&golden));
    Ok(files)
}

pub fn run() -> Result<ExitCode> {
    for file in generate_files()? {
        if !file.is_up_to_date() {
            let path = repository::get_root().join(&file.path);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, file.contents)
                .with_context(|| format!("cannot write {}", file.path))?;
            println!("updated {}", file.path);
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_files_are_up_to_date() {
        for file in generate_files().unwrap() {
            let path = &file.path;
            assert!(file.is_up_to_date(), "{path}: run `cargo xtask generate`");
        }
    }

    #[test]
    fn render_derived_file_rejects_change_to_released_vector() {
        let derived_text = repository::read_text(DERIVED_PATH).unwrap();
        let first_line = format!("{}\n", derived_text.lines().next().unwrap());
        let mut vectors = parse_vectors(&first_line).unwrap();
        assert_eq!(
            render_derived_file(&first_line, &vectors).unwrap(),
            first_line
        );

        vectors[0].canonical ^= true;
        assert!(render_derived_file(&first_line, &vectors).is_err());
        assert!(render_derived_file(&first_line, &[]).is_err());
    }
}
