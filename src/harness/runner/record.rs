//! `check --write-known-failures`: executes the vectors and one fuzz run twice, and records their failures.
//!
//! Only what can be reproduced is recorded. A flaky reply, an incomplete run or a failing exit status
//! rejects the recording.

use super::check::{CheckOptions, compare_vectors, run_vectors, triage_vectors};
use super::fuzz_run::FuzzRun;
use super::vector_plan::VectorPlan;
use crate::harness::baseline::{
    Baseline, FullRecording, FuzzConfig, KnownFailures, PartialRecording, RunKind,
};
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::executor::{ErrorLimits, Executor};
use crate::harness::generator::random::Generator;
use crate::harness::report::{Problem, Report};
use crate::harness::triage::BugMatcher;
use crate::harness::verdict::CaseResult;
use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

/// The fuzz run to record. Each default is the value in the existing file, or else [`FuzzConfig::default`].
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordOptions {
    /// The seed.
    pub seed: Option<u32>,
    /// The number of cases, which is capped at [`FuzzConfig::MAX_CASE_COUNT`].
    pub cases: Option<u32>,
}

/// The result of [`record`].
#[derive(Clone, Debug)]
pub enum RecordOutcome {
    /// Both runs had the same failures.
    Reproducible(Recording),
    /// The failures cannot be recorded. The report says why, and does not pass.
    Rejected(Report),
}

/// Reproducible failures, ready to be written to a known-failures file.
#[derive(Clone, Debug)]
pub struct Recording {
    run: RecordingRun,
    run_kind: RunKind,
    /// It is `None` if a filter or custom vectors narrowed the run.
    fuzz_config: Option<FuzzConfig>,
}

/// One execution of the vectors and the fuzz run.
#[derive(Clone, Debug)]
struct RecordingRun {
    vector_report: Report,
    fuzz_failures: Vec<CaseResult>,
}

impl RecordingRun {
    fn failures(&self) -> impl Iterator<Item = &CaseResult> {
        self.vector_report
            .results
            .iter()
            .filter(|result| result.is_failure())
            .chain(&self.fuzz_failures)
    }
}

impl Recording {
    /// Writes the failures to `known_failures`. Returns the report of the vectors against the updated
    /// file, with a note on how many failures were fixed, changed and added.
    pub fn apply_to(self, known_failures: &mut KnownFailures) -> Report {
        let RecordingRun {
            vector_report: Report {
                config, results, ..
            },
            fuzz_failures,
        } = self.run;
        let old = &known_failures.baseline;
        let new = match self.fuzz_config {
            Some(fuzz_config) => {
                let bugs = BugMatcher::new(
                    &config,
                    &Vec::from_iter(results.iter().chain(&fuzz_failures)),
                )
                .all_bugs();
                let recording = FullRecording {
                    vector_results: &results,
                    fuzz_config,
                    fuzz_failures: &fuzz_failures,
                    bugs: &bugs,
                };
                old.with_full_recording(&config, &recording)
            }
            None => {
                let recording = PartialRecording {
                    results: &results,
                    has_custom_vectors: self.run_kind == RunKind::CustomVectors,
                };
                old.with_partial_recording(&config, &recording)
            }
        };
        let mut report = compare_vectors(&config, &new, self.run_kind, results);
        report
            .notes
            .push(format!("Recorded. {}", old.summarize_changes(&new)));
        known_failures.baseline = new;
        report
    }
}

/// One problem for each group that has a failure in only one of two runs.
fn find_flaky_groups<'a>(
    first: impl Iterator<Item = &'a CaseResult>,
    second: impl Iterator<Item = &'a CaseResult>,
) -> Vec<Problem> {
    let to_key = |failure: &CaseResult| {
        (
            failure.input().to_string(),
            failure.outcome().to_recorded_reply(),
        )
    };
    let failures = first
        .map(|failure| (failure, 1))
        .chain(second.map(|failure| (failure, -1)));
    let failures = Vec::from_iter(failures.map(|(failure, sign)| (to_key(failure), failure, sign)));
    let mut count_differences = HashMap::<_, i64>::new();
    for (key, _, sign) in &failures {
        *count_differences.entry(key).or_default() += sign;
    }
    let mut examples = BTreeMap::new();
    for (_, failure, _) in failures
        .iter()
        .filter(|(key, ..)| count_differences[key] != 0)
    {
        examples
            .entry(failure.group())
            .or_insert_with(|| failure.describe_exchange());
    }
    examples
        .into_iter()
        .map(|(group, example)| Problem::Flaky { group, example })
        .collect()
}

/// What both runs of a recording share.
struct Recorder<'a> {
    options: &'a CheckOptions,
    config: RunConfig,
    /// It has the skips and no failure, so that every failure counts toward the limits and is reported.
    baseline: Baseline,
    plan: VectorPlan,
    fuzz_config: Option<FuzzConfig>,
}

impl<'a> Recorder<'a> {
    fn new(
        executor: &dyn Executor,
        options: &'a CheckOptions,
        record_options: RecordOptions,
    ) -> Result<Self, RunError> {
        let existing = &options.known_failures.baseline;
        if !options.is_full_run() {
            let config = super::make_config(
                executor.declaration(),
                options.filter.suite_version,
                existing,
            )?;
            let plan = options.make_plan(executor, &config, existing)?;
            return Ok(Self {
                options,
                config,
                baseline: existing.to_skips_only(),
                plan,
                fuzz_config: None,
            });
        }
        let config = RunConfig::new(executor.declaration(), options.filter.suite_version)?;
        let baseline = existing.without_converted_skips().to_skips_only();
        let plan = options.make_plan(executor, &config, &baseline)?;
        let default = existing.fuzz_config().unwrap_or_default();
        let fuzz_config = FuzzConfig {
            seed: record_options.seed.unwrap_or(default.seed),
            case_count: record_options
                .cases
                .unwrap_or(default.case_count)
                .min(FuzzConfig::MAX_CASE_COUNT),
        };
        Ok(Self {
            options,
            config,
            baseline,
            plan,
            fuzz_config: Some(fuzz_config),
        })
    }

    fn triage_vectors(&self, executor: &mut dyn Executor, mut report: Report) -> Report {
        triage_vectors(
            executor,
            &self.baseline,
            self.options,
            &self.plan.sequences,
            0,
            &mut report,
        );
        report
    }

    /// The failures of the fuzz run, or its report if it is incomplete or unreliable.
    fn execute_fuzz_run(
        &self,
        executor: &mut dyn Executor,
        fuzz_config: FuzzConfig,
    ) -> ControlFlow<Report, Vec<CaseResult>> {
        let indexes = 0..u64::from(fuzz_config.case_count);
        let generator = Generator::new(&self.config, fuzz_config.seed.into(), Some(indexes.end));
        let mut run = FuzzRun::new(
            &self.config,
            &self.baseline,
            &generator,
            RunKind::RecordedFuzz,
            ErrorLimits::RECORDING,
        );
        let round = run.execute(executor, indexes.clone());
        let verdicts = run.compare(&round);
        run.report
            .execution_problems
            .extend(executor.shutdown().map(Problem::ExitError));
        if run.report.is_complete_and_reliable() || indexes.is_empty() {
            return ControlFlow::Continue(
                round
                    .results
                    .into_iter()
                    .filter(CaseResult::is_failure)
                    .collect(),
            );
        }
        run.triage(executor, &round, &verdicts, indexes, None);
        ControlFlow::Break(run.into_report())
    }

    /// Executes the vectors and the fuzz run, or stops with the report of an incomplete or unreliable step.
    fn execute_once(&self, executor: &mut dyn Executor) -> ControlFlow<Report, RecordingRun> {
        let mut vector_report = run_vectors(
            executor,
            &self.config,
            &self.baseline,
            self.plan.clone(),
            ErrorLimits::RECORDING,
        );
        // `run_vectors` leaves a live process running, and no fuzz run follows to end it.
        if self.fuzz_config.is_none() {
            vector_report
                .execution_problems
                .extend(executor.shutdown().map(Problem::ExitError));
        }
        if !vector_report.is_complete_and_reliable() {
            return ControlFlow::Break(self.triage_vectors(executor, vector_report));
        }
        let fuzz_failures = match self.fuzz_config {
            Some(fuzz_config) => self.execute_fuzz_run(executor, fuzz_config)?,
            None => Vec::new(),
        };
        ControlFlow::Continue(RecordingRun {
            vector_report,
            fuzz_failures,
        })
    }

    fn execute_twice(&self, executor: &mut dyn Executor) -> ControlFlow<Report, RecordingRun> {
        let first = self.execute_once(executor)?;
        let flaky_groups = match self.execute_once(executor) {
            ControlFlow::Continue(second) => find_flaky_groups(first.failures(), second.failures()),
            // A live process has other cases after each launch, so none of its failures is reproducible.
            ControlFlow::Break(report) if report.error == Some(RunError::LiveProcessChanged) => {
                find_flaky_groups(first.failures(), [].into_iter())
            }
            ControlFlow::Break(report) => return ControlFlow::Break(report),
        };
        if flaky_groups.is_empty() {
            return ControlFlow::Continue(first);
        }
        let mut report = self.triage_vectors(executor, first.vector_report);
        report.execution_problems.extend(flaky_groups);
        ControlFlow::Break(report)
    }
}

/// Executes the cases of `options` twice. An unfiltered run of the golden vectors includes a fuzz run.
pub fn record(
    executor: &mut impl Executor,
    options: &CheckOptions,
    record_options: RecordOptions,
) -> RecordOutcome {
    let recorder = match Recorder::new(executor, options, record_options) {
        Ok(recorder) => recorder,
        Err(error) => {
            return RecordOutcome::Rejected(Report::from_error(executor.declaration(), error));
        }
    };
    match recorder.execute_twice(executor) {
        ControlFlow::Continue(run) => RecordOutcome::Reproducible(Recording {
            run,
            run_kind: recorder.plan.run_kind,
            fuzz_config: recorder.fuzz_config,
        }),
        ControlFlow::Break(mut report) => {
            report
                .notes
                .push("The recording is rejected, so the known-failures file is unchanged.".into());
            RecordOutcome::Rejected(report)
        }
    }
}
