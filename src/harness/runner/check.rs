//! `check`: executes vectors, compares the results with the known failures, and triages the rest.

use super::vector_plan::VectorPlan;
use super::{describe_version_mismatch, list_baseline_problems, make_config};
use crate::harness::baseline::{Baseline, KnownFailures, RunKind};
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::executor::{ErrorBudget, ErrorLimits, ExecutionMode, Executor};
use crate::harness::filter::Filter;
use crate::harness::input::TestInput;
use crate::harness::report::{Problem, Report};
use crate::harness::triage::{KnownBuckets, ProbeRunner, Triage, TriageInput};
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::Vector;
use std::time::Instant;

/// What [`check`] runs. The default is every golden vector.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Vectors to run in place of the golden ones.
    pub vectors: Option<Vec<Vector>>,
    /// Which of their cases to run.
    pub filter: Filter,
    /// The failures that are expected, and the cases to skip.
    pub known_failures: KnownFailures,
    /// Whether to shrink the example of each finding.
    pub shrink: bool,
}

impl CheckOptions {
    /// Whether the run has every golden vector of its suite version.
    pub(super) fn is_full_run(&self) -> bool {
        self.vectors.is_none() && self.filter.selects_all()
    }

    pub(super) fn make_plan(
        &self,
        executor: &dyn Executor,
        config: &RunConfig,
        baseline: &Baseline,
    ) -> Result<VectorPlan, RunError> {
        let plan = VectorPlan::new(config, baseline, self.vectors.as_deref(), &self.filter)?;
        if executor.is_subprocess() {
            plan.check_request_lengths()?;
        }
        Ok(plan)
    }
}

/// Runs vectors against `executor`, and triages its failures.
pub fn check(executor: &mut impl Executor, options: &CheckOptions) -> Report {
    check_with_probe_count(executor, options, 0)
}

/// As [`check`], but triage's limit on requests is at least `min_probe_count`.
pub(super) fn check_with_probe_count(
    executor: &mut dyn Executor,
    options: &CheckOptions,
    min_probe_count: usize,
) -> Report {
    let (start, baseline) = (Instant::now(), &options.known_failures.baseline);
    let prepared = make_config(
        executor.declaration(),
        options.filter.suite_version,
        baseline,
    )
    .and_then(|config| Ok((options.make_plan(executor, &config, baseline)?, config)));
    let (plan, config) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Report::from_error(executor.declaration(), error),
    };
    let sequences = plan.sequences.clone();
    let mut report = run_vectors(executor, &config, baseline, plan, ErrorLimits::DEFAULT);
    triage_vectors(
        executor,
        baseline,
        options,
        &sequences,
        min_probe_count,
        &mut report,
    );
    report
        .notes
        .extend(describe_version_mismatch(&config, baseline));
    // A live process cannot be restarted, so it has stayed alive for triage.
    if config.capabilities.process.is_some() {
        report
            .execution_problems
            .extend(executor.shutdown().map(Problem::ExitError));
    }
    report.elapsed = start.elapsed();
    report
}

/// Executes `plan`, and compares the results with `baseline`. The report has no unexpected findings yet.
pub(super) fn run_vectors(
    executor: &mut dyn Executor,
    config: &RunConfig,
    baseline: &Baseline,
    plan: VectorPlan,
    limits: ErrorLimits,
) -> Report {
    let VectorPlan {
        run_kind,
        cases,
        mut outcomes,
        sequences,
    } = plan;
    let mut budget = ErrorBudget::new(
        config,
        limits,
        baseline.count_known_errors(config, run_kind, &cases),
    );
    let mut problems = Vec::new();
    let run_result = sequences.iter().try_for_each(|sequence| {
        let mut inputs = sequence.iter().map(|&index| TestInput::from(&cases[index]));
        let mut indexes = sequence.iter();
        let unattributed_error = executor.execute(
            ExecutionMode::Sequential,
            &mut budget,
            &mut inputs,
            &mut |_, outcome| {
                outcomes[*indexes.next().expect("each input has one outcome")] = outcome;
            },
        )?;
        problems.extend(unattributed_error.map(Problem::UnattributedError));
        // A leak checker reports at exit, so the process that executed the cases must exit normally.
        if config.capabilities.process.is_none() {
            problems.extend(executor.shutdown().map(Problem::ExitError));
        }
        Ok(())
    });
    let results = cases
        .into_iter()
        .zip(outcomes)
        .map(|(case, outcome)| CaseResult::new(config, case, outcome));
    let mut report = compare_vectors(config, baseline, run_kind, results.collect());
    (report.error, report.execution_problems) = (run_result.err(), problems);
    report
}

/// The report of `results` against `baseline`. It is a pure function.
pub(super) fn compare_vectors(
    config: &RunConfig,
    baseline: &Baseline,
    run_kind: RunKind,
    results: Vec<CaseResult>,
) -> Report {
    let comparison = baseline.compare(config, run_kind, &results);
    let (mut report, mut known_buckets) = (Report::new(config, None), KnownBuckets::default());
    for (result, &verdict) in results.iter().zip(&comparison.verdicts) {
        report
            .counts
            .add(result.case().setting.target(), result.group(), verdict);
        known_buckets.add(config, baseline, result, verdict);
    }
    // A user may select only cases without a value, such as a saved failure on an untagged word.
    let has_untested_value = |result: &CaseResult| {
        result.case().expected.kind().is_some()
            && (!result.verdict().was_executed() || result.verdict() == Verdict::Declined)
    };
    report.has_no_tested_value = !results.iter().any(|result| result.has_tested_value(config))
        && results.iter().any(has_untested_value);
    report.findings = known_buckets.findings(config);
    report
        .baseline_problems
        .extend(list_baseline_problems(&comparison));
    (report.results, report.verdicts) = (results, comparison.verdicts);
    report
}

/// Adds to `report` a finding for each bucket of unexpected failures. `sequences` are those of its plan.
pub(super) fn triage_vectors(
    executor: &mut dyn Executor,
    baseline: &Baseline,
    options: &CheckOptions,
    sequences: &[Vec<usize>],
    min_probe_count: usize,
    report: &mut Report,
) {
    let (config, results) = (&report.config, &report.results);
    let find_history = |failure: &CaseResult| {
        let is_failure = |&index: &usize| results[index].case().id == failure.case().id;
        let preceding = sequences
            .iter()
            .find_map(|sequence| Some(&sequence[..sequence.iter().position(is_failure)?]));
        // The adapter was restarted after the last error.
        let since_restart = preceding
            .unwrap_or_default()
            .rsplit(|&index| results[index].outcome().error().is_some())
            .next();
        let executed = since_restart
            .into_iter()
            .flatten()
            .map(|&index| &results[index])
            .filter(|result| result.verdict().was_executed());
        executed.map(CaseResult::input).collect()
    };
    let input = TriageInput {
        failures: report
            .cases()
            .filter(|(_, verdict)| verdict.is_failure())
            .map(|(result, _)| result)
            .collect(),
        results,
        has_golden_vectors: options.is_full_run(),
        find_history: &find_history,
        should_shrink: options.shrink,
    };
    let probe_count = min_probe_count.max(report.total().executed_count() as usize);
    let mut runner = ProbeRunner::new(executor, config, baseline, probe_count, results)
        .with_error(report.error.clone());
    let mut triage = Triage::new(config, baseline);
    triage.add(&mut runner, &input);
    let (findings, was_interrupted) = (triage.findings(), runner.was_interrupted());
    if was_interrupted {
        report.error = Some(RunError::Interrupted);
    }
    report.add_unexpected_findings(findings);
}
