//! Executes the additional requests of triage, up to a fixed count.

use crate::harness::baseline::Baseline;
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::executor::{ErrorBudget, ErrorCounts, ErrorLimits, ExecutionMode, Executor};
use crate::harness::group::CaseGroup;
use crate::harness::input::TestInput;
use crate::harness::outcome::Outcome;
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::{Case, oracle};
use std::collections::BTreeSet;
use std::time::Instant;

/// Triage may send as many requests as the run did, or this many if that is more. It keeps a small run
/// of a slow adapter short: at 20 ms a request, triage adds at most four seconds.
const MIN_PROBE_COUNT: usize = 200;

/// The limit for crashes in probes that are not expected to crash.
const MAX_UNEXPECTED_CRASHES: u64 = 4;

/// Executes probes. After a timeout, an error or the deadline, it executes nothing more.
pub(in crate::harness) struct ProbeRunner<'a> {
    executor: &'a mut dyn Executor,
    config: &'a RunConfig,
    baseline: &'a Baseline,
    remaining_count: usize,
    /// The end of `fuzz --time`.
    deadline: Option<Instant>,
    /// The groups that timed out in the run. Each further timeout would cost seconds.
    timed_out_groups: BTreeSet<CaseGroup>,
    error: Option<RunError>,
}

impl<'a> ProbeRunner<'a> {
    /// A runner for the triage of `executed_count` cases, of which `results` has every timeout.
    pub fn new(
        executor: &'a mut dyn Executor,
        config: &'a RunConfig,
        baseline: &'a Baseline,
        executed_count: usize,
        results: &[CaseResult],
    ) -> Self {
        let timeouts = results
            .iter()
            .filter(|result| result.verdict() == Verdict::Timeout);
        Self {
            executor,
            config,
            baseline,
            remaining_count: executed_count.max(MIN_PROBE_COUNT),
            deadline: None,
            timed_out_groups: timeouts.map(CaseResult::group).collect(),
            error: None,
        }
    }

    pub fn with_deadline(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// If the run itself was aborted by `error`, no probe is executed.
    pub fn with_error(self, error: Option<RunError>) -> Self {
        Self { error, ..self }
    }

    /// An interrupt ends the run. Any other error of a probe only ends triage.
    pub fn was_interrupted(&self) -> bool {
        self.error == Some(RunError::Interrupted)
    }

    pub(super) fn remaining_count(&self) -> usize {
        self.remaining_count
    }

    fn is_allowed(&self, case: &Case) -> bool {
        let group = self.config.classify(&case.setting, &case.request);
        self.config.declares(&case.setting, &case.request)
            && !self
                .baseline
                .is_skipped(group, case.setting.target(), &case.id)
            && !self.timed_out_groups.contains(&group)
    }

    /// The outcomes of a prefix of `inputs`.
    fn execute(
        &mut self,
        mode: ExecutionMode,
        max_crashes: u64,
        inputs: &[TestInput],
    ) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        if self.error.is_none() {
            let limits = ErrorLimits {
                crashes_per_group: max_crashes,
                timeouts_per_group: 1,
                timeouts_per_run: 1,
            };
            let mut budget = ErrorBudget::new(self.config, limits, ErrorCounts::new());
            let deadline = self.deadline;
            let mut inputs = inputs
                .iter()
                .cloned()
                .take_while(|_| deadline.is_none_or(|deadline| Instant::now() < deadline));
            self.error = self
                .executor
                .execute(mode, &mut budget, &mut inputs, &mut |_, outcome| {
                    outcomes.push(outcome)
                })
                .err();
        }
        outcomes
    }

    fn execute_cases(&mut self, mut cases: Vec<Case>, max_crashes: u64) -> Vec<CaseResult> {
        cases.retain(|case| self.is_allowed(case));
        cases.truncate(self.remaining_count);
        cases.sort_by_key(|case| case.setting.sort_key());
        self.remaining_count -= cases.len();
        let outcomes = self.execute(
            ExecutionMode::Probe,
            max_crashes,
            &Vec::from_iter(cases.iter().map(TestInput::from)),
        );
        cases
            .into_iter()
            .zip(outcomes)
            .map(|(case, outcome)| CaseResult::new(self.config, case, outcome))
            .collect()
    }

    /// Executes `cases` in a new process, and gives up on a group after a few crashes.
    pub(super) fn execute_with_crash_limit(&mut self, cases: Vec<Case>) -> Vec<CaseResult> {
        self.executor.restart();
        self.execute_cases(cases, MAX_UNEXPECTED_CRASHES)
    }

    /// Executes all of `cases`, however many crash.
    pub(super) fn execute_expecting_crashes(&mut self, cases: Vec<Case>) -> Vec<CaseResult> {
        self.execute_cases(cases, u64::MAX)
    }

    pub(super) fn execute_one(&mut self, input: &TestInput) -> Option<CaseResult> {
        self.execute_expecting_crashes(vec![oracle::build_case(
            &input.setting,
            input.request.clone(),
        )])
        .pop()
    }

    /// Executes `case` as the first request of a new process, with symbolized stack traces. This happens
    /// a few times for each bucket, and is not counted.
    pub(super) fn execute_isolated(&mut self, case: Case) -> Option<CaseResult> {
        if !self.is_allowed(&case) {
            return None;
        }
        self.executor.restart();
        let outcome = self
            .execute(ExecutionMode::Symbolize, 1, &[TestInput::from(&case)])
            .pop()?;
        Some(CaseResult::new(self.config, case, outcome))
    }

    /// Executes all of `inputs` in order in a new process, unless that exceeds the remaining count.
    pub(super) fn execute_sequence(&mut self, inputs: &[TestInput]) -> Option<Vec<Outcome>> {
        self.remaining_count = self.remaining_count.checked_sub(inputs.len())?;
        self.executor.restart();
        Some(self.execute(ExecutionMode::Probe, MAX_UNEXPECTED_CRASHES, inputs))
            .filter(|outcomes| outcomes.len() == inputs.len())
    }
}
