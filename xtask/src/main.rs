//! Maintenance tools for this repository. `cargo xtask --help` lists them.

mod exhaustive;
mod generate;
mod inject_codec_bugs;
mod merge_observed;
mod mutate_codec;
mod mutate_decoder;
mod repository;

use clap::Parser;
use std::process::ExitCode;

/// Maintenance tools for objtag. Use `cargo xtask-release` for an optimized build.
///
/// Exit status: 0 on success, 1 if the task's check failed, 2 if the task could not run.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Generate the derived vectors, the fuzzers' seeds, docs/format.md and docs/errata.md from spec/
    Generate,
    /// Merge a file from `objtag check --save-observed` into the golden vectors
    MergeObserved(merge_observed::Options),
    /// Check the codec's properties on every int, float, short string, tag and date exponent
    Exhaustive,
    /// Inject bugs into a copy of the codec, and measure how soon the fuzzers find each
    InjectCodecBugs,
    /// Run cargo-mutants on the codec, and fail if a mutant survives
    MutateCodec(mutate_codec::Options),
    /// Measure triage, or the coverage of the vectors, on mutants of an example decoder
    #[command(subcommand)]
    MutateDecoder(mutate_decoder::Measurement),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Generate => generate::run(),
        Task::MergeObserved(options) => merge_observed::run(&options),
        Task::Exhaustive => exhaustive::run(),
        Task::InjectCodecBugs => inject_codec_bugs::run(),
        Task::MutateCodec(options) => mutate_codec::run(&options),
        Task::MutateDecoder(measurement) => mutate_decoder::run(&measurement),
    };
    result.unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::from(2)
    })
}
