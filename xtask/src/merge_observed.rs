//! Merges a file that `objtag check --save-observed` wrote into the golden vectors, and lists the rules
//! that it confirms or refutes.
//!
//! An observation that refutes a rule is not merged, so that the suite never contradicts itself. The
//! exit status is then 1: correct the rule, and merge the file again.

use crate::repository;
use anyhow::{Context, Result, ensure};
use objtag::suite::{Origin, VERSION, Vector, oracle, parse_vectors, rules};
use objtag::text::escape_control;
use std::collections::HashMap;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

const GOLDEN_PATH: &str = "spec/vectors/observed.jsonl";
/// The Foundation adapter puts this in the credit when it runs against its mock library.
const MOCK_MARKER: &str = "not an Apple system";
const MAX_EXAMPLES_PER_RULE: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// The file that `objtag check --save-observed` wrote
    source: PathBuf,
    /// The vector file to append to [default: spec/vectors/observed.jsonl]
    destination: Option<PathBuf>,
}

/// What the observations say about one rule.
#[derive(Debug, Default)]
struct Evidence {
    agreement_count: usize,
    /// A description of each observation that contradicts the rule.
    contradictions: Vec<String>,
}

#[derive(Debug, Default)]
struct MergeReport {
    evidence_by_rule: HashMap<&'static str, Evidence>,
    added_count: usize,
    duplicate_count: usize,
    rejected_count: usize,
}

impl MergeReport {
    /// Records the evidence of each case of `vector`. Returns whether all of them agree with the rules.
    fn record_evidence(&mut self, vector: &Vector) -> bool {
        let mut all_agree = true;
        for observed in vector.cases() {
            // A contradiction counts against the weakest rule that the oracle used. An agreement
            // counts for that rule, and for the vector's own.
            let derived = oracle::build_case(&observed.setting, observed.request.clone());
            let evidence = self.evidence_by_rule.entry(&derived.rule.id).or_default();
            if !observed.accepts(&derived.expected) {
                evidence.contradictions.push(format!(
                    "{} gave {}, not {}, with {}",
                    observed.request, observed.expected, derived.expected, observed.setting
                ));
                all_agree = false;
                continue;
            }
            evidence.agreement_count += 1;
            let rule = observed.rule;
            if rule.id != derived.rule.id && rule.targets.includes(observed.setting.target()) {
                let evidence = self.evidence_by_rule.entry(&rule.id).or_default();
                evidence.agreement_count += 1;
            }
        }
        all_agree
    }
}

impl fmt::Display for MergeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for rule in rules() {
            let Some(evidence) = self.evidence_by_rule.get(rule.id.as_str()) else {
                continue;
            };
            let verdict = if evidence.contradictions.is_empty() {
                "confirms"
            } else {
                "REFUTES"
            };
            writeln!(
                f,
                "{verdict:9}{:28}{:10}{} agree, {} disagree",
                rule.id,
                rule.grade,
                evidence.agreement_count,
                evidence.contradictions.len()
            )?;
            for example in evidence.contradictions.iter().take(MAX_EXAMPLES_PER_RULE) {
                writeln!(f, "    {}", escape_control(example))?;
            }
        }
        writeln!(
            f,
            "{} vectors added, {} already present, {} rejected",
            self.added_count, self.duplicate_count, self.rejected_count
        )
    }
}

/// Returns the vectors of `observed` that agree with the rules and are not in `existing`.
fn select_new_vectors(observed: Vec<Vector>, existing: Vec<Vector>) -> (Vec<Vector>, MergeReport) {
    let mut targets_by_id: HashMap<_, _> = existing
        .into_iter()
        .map(|vector| (vector.id, vector.setting.target()))
        .collect();
    let mut report = MergeReport::default();
    let mut new_vectors = Vec::new();
    for mut vector in observed {
        if !report.record_evidence(&vector) {
            report.rejected_count += 1;
            continue;
        }
        // An ID names the OS build, and one build runs on several targets.
        let target = vector.setting.target();
        let existing_target = targets_by_id.get(&vector.id);
        if existing_target.is_some_and(|&existing| existing != target) {
            vector.id = format!("{}/{target}", vector.id);
        }
        if targets_by_id.insert(vector.id.clone(), target).is_some() {
            report.duplicate_count += 1;
            continue;
        }
        report.added_count += 1;
        new_vectors.push(Vector {
            since_version: VERSION,
            // A note records a disagreement with the rules of the release that saved the file.
            note: None,
            ..vector
        });
    }
    (new_vectors, report)
}

/// Rejects a vector that is not a credited observation. If `is_golden`, also rejects one from the mock.
fn validate_observation(vector: &Vector, is_golden: bool) -> Result<()> {
    let id = &vector.id;
    let credit = vector.credit.as_deref();
    let credit = credit
        .filter(|_| vector.origin == Origin::Observed)
        .with_context(|| format!("vector {id} is not an observation with a credit"))?;
    ensure!(
        !(is_golden && credit.contains(MOCK_MARKER)),
        "vector {id} comes from the mock library, so it cannot be a golden vector"
    );
    Ok(())
}

/// Returns the text of the vector file at `path`, and its vectors.
fn read_vector_file(path: &Path) -> Result<(String, Vec<Vector>)> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
    let text = text.trim_start_matches('\u{feff}');
    let vectors = parse_vectors(text).with_context(|| format!("cannot parse {path:?}"))?;
    Ok((text.into(), vectors))
}

fn merge_files(source: &Path, destination: &Path) -> Result<MergeReport> {
    let (_, observed) = read_vector_file(source)?;
    let (mut text, existing) = read_vector_file(destination)?;
    let destination = destination.canonicalize()?;
    let is_golden = destination == repository::get_root().join(GOLDEN_PATH).canonicalize()?;
    for vector in &observed {
        validate_observation(vector, is_golden)?;
    }

    let (new_vectors, report) = select_new_vectors(observed, existing);
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.extend(new_vectors.iter().map(|vector| vector.to_json() + "\n"));

    // The file is replaced atomically, so an interrupted merge loses no observation.
    let mut replacement = tempfile::NamedTempFile::new_in(destination.with_file_name(""))?;
    replacement.write_all(text.as_bytes())?;
    let permissions = destination.metadata()?.permissions();
    replacement.as_file().set_permissions(permissions)?;
    replacement.persist(&destination)?;
    Ok(report)
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let golden_path = repository::get_root().join(GOLDEN_PATH);
    let destination = options.destination.as_ref().unwrap_or(&golden_path);
    let report = merge_files(&options.source, destination)?;
    print!("{report}");
    Ok(ExitCode::from(u8::from(report.rejected_count > 0)))
}

#[cfg(test)]
mod tests;
