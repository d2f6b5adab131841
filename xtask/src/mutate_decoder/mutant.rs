//! Lists the mutations of an example decoder, and builds mutants.

use crate::repository;
use anyhow::Result;
use objtag::harness::{Adapter, AdapterOptions};
use regex_lite::{Captures, Regex};
use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

const OPERATOR_REPLACEMENTS: [(&str, &str); 16] = [
    (" < ", " <= "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" == ", " != "),
    (" != ", " == "),
    (" << ", " >> "),
    (" >> ", " << "),
    (" && ", " || "),
    (" || ", " && "),
    (" and ", " or "),
    (" & ", " | "),
    (" | ", " & "),
    (" ^ ", " | "),
    (" + ", " - "),
    (" - ", " + "),
];

/// The C example calls nothing from this comment to the end of the header.
const UNUSED_C_CODE_START: &str = "/* Copies the string in `word`";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    C,
    Python,
}

/// One replacement in a decoder's source.
#[derive(Clone, Debug)]
pub struct Mutation {
    pub range: Range<usize>,
    replacement: String,
}

/// An example adapter, with the source of its decoder.
pub struct ExampleDecoder {
    language: Language,
    pub source: String,
}

/// An adapter with mutations. Dropping it deletes its files.
pub struct Mutant {
    pub command: Vec<OsString>,
    _directory: TempDir,
}

impl ExampleDecoder {
    pub fn read(language: Language) -> Result<Self> {
        let mut source = repository::read_text(match language {
            Language::C => "adapters/templates/c-decoder/objtag_decoder.h",
            Language::Python => "adapters/examples/python/codec.py",
        })?;
        if let Some(start) = source.find(UNUSED_C_CODE_START) {
            source.replace_range(start.., "#endif\n");
        }
        Ok(Self { language, source })
    }

    /// Each constant incremented and decremented, and each operator replaced, outside comments and strings.
    pub fn list_mutations(&self) -> Result<Vec<Mutation>> {
        let comment_or_string = Regex::new(r#"(?s)/\*.*?\*/|""".*?"""|"[^"\n]*"|#[^\n]*"#)?;
        let code = comment_or_string.replace_all(&self.source, |text: &Captures<'_>| {
            "_".repeat(text[0].len())
        });
        let mut mutations = Vec::new();
        for constant in Regex::new(r"\b(0x[0-9a-fA-F]+|[0-9]+)\b")?.find_iter(&code) {
            let value = match constant.as_str().strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16)?,
                None => constant.as_str().parse()?,
            };
            let neighbors = [value.checked_add(1), value.checked_sub(1)]
                .into_iter()
                .flatten();
            mutations.extend(neighbors.map(|value| Mutation {
                range: constant.range(),
                replacement: value.to_string(),
            }));
        }
        for (operator, replacement) in OPERATOR_REPLACEMENTS {
            let starts = code.match_indices(operator).map(|(start, _)| start);
            mutations.extend(starts.map(|start| Mutation {
                range: start..start + operator.len(),
                replacement: replacement.into(),
            }));
        }
        mutations.sort_by_key(|mutation| mutation.range.start);
        Ok(mutations)
    }

    /// The adapter with `mutations`, which must not overlap, or `None` if it does not compile.
    pub fn build_mutant(&self, mutations: &[&Mutation]) -> Result<Option<Mutant>> {
        let (mut mutations, mut source) = (mutations.to_vec(), self.source.clone());
        mutations.sort_by_key(|mutation| mutation.range.start);
        for mutation in mutations.iter().rev() {
            source.replace_range(mutation.range.clone(), &mutation.replacement);
        }

        let directory = tempfile::tempdir()?;
        let (path, adapters) = (directory.path(), repository::get_root().join("adapters"));
        let command = match self.language {
            Language::C => {
                fs::write(path.join("objtag_decoder.h"), source)?;
                let mut compiler = Command::new("cc");
                compiler
                    .current_dir(path)
                    .args(["-w", "-I.", "-o", "adapter", "-I"]);
                compiler
                    .arg(adapters.join("templates/c"))
                    .arg(adapters.join("examples/c/adapter.c"));
                compiler
                    .output()?
                    .status
                    .success()
                    .then(|| vec![path.join("adapter").into()])
            }
            Language::Python => {
                fs::write(path.join("codec.py"), source)?;
                fs::copy(
                    adapters.join("templates/python/objtag_adapter.py"),
                    path.join("objtag_adapter.py"),
                )?;
                fs::copy(
                    adapters.join("examples/python/adapter.py"),
                    path.join("adapter.py"),
                )?;
                Some(vec![
                    "python3".into(),
                    "-S".into(),
                    path.join("adapter.py").into(),
                ])
            }
        };
        Ok(command.map(|command| Mutant {
            command,
            _directory: directory,
        }))
    }

    /// The line that `mutation` changes, with the change in brackets.
    pub fn describe(&self, Mutation { range, replacement }: &Mutation) -> String {
        let before = self.source[..range.start]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        let after = self.source[range.end..].lines().next().unwrap_or_default();
        format!(
            "{}[{} -> {replacement}]{after}",
            before.trim_start(),
            &self.source[range.clone()]
        )
    }
}

/// The adapter that `command` runs, or `None` if it does not start.
pub fn start_adapter(command: Vec<OsString>) -> Option<Adapter> {
    let options = AdapterOptions {
        timeout: Duration::from_secs(2),
        ..AdapterOptions::default()
    };
    Adapter::start(vec![command], options).ok()
}
