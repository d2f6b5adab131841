//! Measures the harness on mutants of an example decoder, whose bugs nobody chose.

mod mutant;
mod triage;
mod vectors;

use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Measurement {
    /// Count how often `check` reports exactly one finding for each injected bug
    Triage(triage::Options),
    /// Fail if a mutant passes `check` and fails `fuzz` in some layout
    Vectors(vectors::Options),
}

pub fn run(measurement: &Measurement) -> Result<ExitCode> {
    match measurement {
        Measurement::Triage(options) => triage::run(options),
        Measurement::Vectors(options) => vectors::run(options),
    }
}
