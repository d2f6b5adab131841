//! The commands. Each calls the other modules in order: generator, executor, verdict, baseline, triage.

pub(super) mod check;
pub(super) mod fuzz;
mod fuzz_run;
pub(super) mod guided;
pub(super) mod record;
mod vector_plan;

use super::baseline::{Baseline, Comparison};
use super::capabilities::Capabilities;
use super::config::RunConfig;
use super::error::RunError;
use super::report::Problem;

/// The suite version is the user's, or else the one that the baseline was recorded with, or else the latest.
fn make_config(
    capabilities: Capabilities,
    suite_version: Option<u32>,
    baseline: &Baseline,
) -> Result<RunConfig, RunError> {
    RunConfig::new(capabilities, suite_version.or(baseline.suite_version()))
}

/// A note for the report if the baseline is from another suite version than the run's.
fn describe_version_mismatch(config: &RunConfig, baseline: &Baseline) -> Option<String> {
    let recorded = baseline
        .suite_version()
        .filter(|&recorded| recorded != config.suite_version)?;
    Some(format!(
        "The known failures were recorded with suite version {recorded}, so their digests do not apply to this run. \
         Record them again, or pass --suite-version {recorded}."
    ))
}

fn list_baseline_problems(comparison: &Comparison) -> impl Iterator<Item = Problem> {
    let unexpected_passes = comparison
        .unexpected_passes
        .iter()
        .cloned()
        .map(Problem::UnexpectedPass);
    unexpected_passes.chain(
        comparison
            .digest_changes
            .iter()
            .copied()
            .map(Problem::DigestChanged),
    )
}
