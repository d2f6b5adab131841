//! The steps of a fuzz run, which `fuzz` and recording share. Passing cases are only counted.

use super::list_baseline_problems;
use crate::harness::baseline::{Baseline, RunKind};
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::executor::{ErrorBudget, ErrorLimits, ExecutionMode, Executor};
use crate::harness::generator::random::Generator;
use crate::harness::input::TestInput;
use crate::harness::outcome::Outcome;
use crate::harness::report::{CountsByTarget, Problem, Report};
use crate::harness::triage::{Finding, KnownBuckets, ProbeRunner, Triage, TriageInput};
use crate::harness::verdict::{CaseResult, Verdict, answer_matches};
use crate::suite::{Answer, run_reference};
use std::time::Instant;

/// The oracle cross-checks the codec on this many cases at the start of a run, and on every mismatch.
const CROSS_CHECKED_COUNT: u64 = 4096;

/// The results of one call of [`FuzzRun::execute`].
#[derive(Default)]
pub(super) struct Round {
    /// Every failure, and the cross-checked passes. They are not counted in the report yet.
    pub results: Vec<CaseResult>,
    executed_count: usize,
}

pub(super) struct FuzzRun<'a> {
    config: &'a RunConfig,
    baseline: &'a Baseline,
    generator: &'a Generator<'a>,
    run_kind: RunKind,
    budget: ErrorBudget,
    triage: Triage<'a>,
    known_buckets: KnownBuckets,
    executed_count: u64,
    pub report: Report,
}

/// Fails if the oracle, which gave `result` its expected reply, disagrees with `codec_reply`.
fn cross_check(result: &CaseResult, codec_reply: &Answer) -> Result<(), RunError> {
    let case = result.case();
    match case.expected == *codec_reply {
        true => Ok(()),
        false => Err(RunError::OracleMismatch {
            input: format!("{} with {}", case.request, case.setting),
            codec: codec_reply.to_string(),
            oracle: case.expected.to_string(),
        }),
    }
}

impl<'a> FuzzRun<'a> {
    pub fn new(
        config: &'a RunConfig,
        baseline: &'a Baseline,
        generator: &'a Generator<'a>,
        run_kind: RunKind,
        limits: ErrorLimits,
    ) -> Self {
        let mut report = Report::new(config, Some(generator.seed()));
        report.has_no_tested_value = true;
        Self {
            config,
            baseline,
            generator,
            run_kind,
            budget: ErrorBudget::new(
                config,
                limits,
                baseline.count_known_errors(config, run_kind, []),
            ),
            triage: Triage::new(config, baseline),
            known_buckets: KnownBuckets::default(),
            executed_count: 0,
            report,
        }
    }

    /// Executes the cases with these `indexes`, and counts the passes that are not cross-checked.
    pub fn execute(
        &mut self,
        executor: &mut dyn Executor,
        indexes: impl Iterator<Item = u64>,
    ) -> Round {
        let (config, baseline) = (self.config, self.baseline);
        let mut skipped_counts = CountsByTarget::default();
        let mut inputs = self.generator.generate(indexes).filter(|input| {
            let is_skipped = baseline.skips_input(config, input);
            if is_skipped {
                skipped_counts.add(
                    input.setting.target(),
                    config.classify(&input.setting, &input.request),
                    Verdict::Skipped,
                );
            }
            !is_skipped
        });

        let (mut round, mut cross_check_result) = (Round::default(), Ok(()));
        let mut on_outcome = |input: &TestInput, outcome: Outcome| {
            let TestInput { setting, request } = input;
            let group = config.classify(setting, request);
            if outcome == Outcome::NotRun {
                return self
                    .report
                    .counts
                    .add(setting.target(), group, Verdict::NotRun);
            }
            self.executed_count += 1;
            round.executed_count += 1;
            // The codec is much faster than the oracle, and is enough to recognize a correct reply.
            let codec_reply = run_reference(setting.process(), request);
            let is_sampled = self.executed_count <= CROSS_CHECKED_COUNT;
            if !is_sampled
                && !self.report.has_no_tested_value
                && outcome
                    .answer()
                    .is_some_and(|actual| answer_matches(config, request, &codec_reply, actual))
            {
                return self
                    .report
                    .counts
                    .add(setting.target(), group, Verdict::Pass);
            }
            let result = CaseResult::from_input(config, input, outcome);
            if cross_check_result.is_ok() {
                cross_check_result = cross_check(&result, &codec_reply);
            }
            self.report.has_no_tested_value =
                self.report.has_no_tested_value && !result.has_tested_value(config);
            match result.is_failure() || is_sampled {
                true => round.results.push(result),
                false => self
                    .report
                    .counts
                    .add(setting.target(), group, result.verdict()),
            }
        };
        let mode = if self.run_kind == RunKind::RecordedFuzz {
            ExecutionMode::Sequential
        } else {
            ExecutionMode::Parallel
        };
        let execute_result = executor.execute(mode, &mut self.budget, &mut inputs, &mut on_outcome);
        drop(inputs);

        self.report.counts.merge(&skipped_counts);
        match cross_check_result.and(execute_result) {
            Ok(Some(error)) if self.report.execution_problems.is_empty() => self
                .report
                .execution_problems
                .push(Problem::UnattributedError(error)),
            Ok(_) => {}
            Err(error) => self.report.error = Some(error),
        }
        round
    }

    /// Compares `round` with the baseline and counts it. Returns the verdict of each of its results.
    pub fn compare(&mut self, round: &Round) -> Vec<Verdict> {
        let comparison = self
            .baseline
            .compare(self.config, self.run_kind, &round.results);
        for (result, &verdict) in round.results.iter().zip(&comparison.verdicts) {
            self.report
                .counts
                .add(result.case().setting.target(), result.group(), verdict);
            self.known_buckets
                .add(self.config, self.baseline, result, verdict);
        }
        self.report
            .baseline_problems
            .extend(list_baseline_problems(&comparison));
        comparison.verdicts
    }

    /// Triages the unexpected failures of `round`, whose cases had `indexes`. Returns the new findings.
    pub fn triage(
        &mut self,
        executor: &mut dyn Executor,
        round: &Round,
        verdicts: &[Verdict],
        indexes: impl Iterator<Item = u64> + Clone,
        deadline: Option<Instant>,
    ) -> Vec<Finding> {
        let find_history = |failure: &CaseResult| {
            let mut inputs = Vec::from_iter(
                self.generator
                    .generate(indexes.clone())
                    .filter(|input| !self.baseline.skips_input(self.config, input)),
            );
            let failing_input = failure.input();
            inputs.truncate(
                inputs
                    .iter()
                    .rposition(|input| *input == failing_input)
                    .unwrap_or(0),
            );
            // The adapter was restarted after the last error.
            let errors = Vec::from_iter(
                round
                    .results
                    .iter()
                    .filter(|result| result.outcome().error().is_some())
                    .map(CaseResult::input),
            );
            inputs
                .rsplit(|input| errors.contains(input))
                .next()
                .unwrap_or_default()
                .to_vec()
        };
        let input = TriageInput {
            failures: round
                .results
                .iter()
                .zip(verdicts)
                .filter(|(_, verdict)| verdict.is_failure())
                .map(|(result, _)| result)
                .collect(),
            results: &round.results,
            has_golden_vectors: false,
            find_history: &find_history,
            should_shrink: true,
        };
        let mut runner = ProbeRunner::new(
            executor,
            self.config,
            self.baseline,
            round.executed_count,
            &round.results,
        )
        .with_deadline(deadline)
        .with_error(self.report.error.clone());
        let new_findings = self.triage.add(&mut runner, &input);
        if runner.was_interrupted() {
            self.report.error = Some(RunError::Interrupted);
        }
        new_findings
    }

    pub fn into_report(mut self) -> Report {
        self.report.findings = self.known_buckets.findings(self.config);
        self.report.add_unexpected_findings(self.triage.findings());
        let examples = self
            .report
            .findings
            .iter()
            .map(|finding| (finding.example.clone(), finding.example_verdict()));
        (self.report.results, self.report.verdicts) = examples.unzip();
        self.report
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, parse_result};

    #[test]
    fn cross_check_fails_only_if_the_codec_and_the_oracle_disagree() {
        let result = parse_result(
            &make_config(&[]),
            "x86_64-apple-macos10.12: decode 0x127 -> opaque",
        );
        assert!(matches!(
            cross_check(&result, &Answer::Opaque),
            Err(RunError::OracleMismatch { .. })
        ));
        assert_eq!(
            cross_check(&result, &Answer::parse_reply(b"number int 1").unwrap()),
            Ok(())
        );
    }
}
