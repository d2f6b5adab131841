//! The results of a run, whether it passed, and the output formats.

mod counts;
mod finding;
#[cfg(feature = "reports")]
mod html;
mod json;
#[cfg(feature = "reports")]
mod junit;
mod markdown;
mod observed;
mod problem;
mod summary;
mod table;
mod terminal;

pub(super) use counts::CountsByTarget;
pub use counts::VerdictCounts;
pub(super) use problem::Problem;

use super::capabilities::Capabilities;
use super::config::RunConfig;
use super::error::RunError;
use super::group::CaseGroup;
use super::triage::{Finding, FindingStatus};
use super::verdict::{CaseResult, Verdict};
use std::time::Duration;

/// The results of [`check`](super::check) or [`fuzz`](super::fuzz).
///
/// `Display` gives the terminal report, and `{:#}` gives it in color.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The failures, grouped by cause. Those that fail the run come first.
    pub findings: Vec<Finding>,
    /// Why the run did not start, or ended early.
    pub error: Option<RunError>,
    /// The seed of a fuzz run.
    pub seed: Option<u64>,
    pub(super) config: RunConfig,
    /// Every selected vector, or for a fuzz run the example of each finding.
    pub(super) results: Vec<CaseResult>,
    /// For each of `results`, its verdict after the comparison with the known failures.
    pub(super) verdicts: Vec<Verdict>,
    pub(super) counts: CountsByTarget,
    /// The differences from the known failures, other than failing cases.
    pub(super) baseline_problems: Vec<Problem>,
    /// Flaky replies, and errors of the adapter that belong to no case.
    pub(super) execution_problems: Vec<Problem>,
    /// Whether the run should have tested some value, and did not.
    pub(super) has_no_tested_value: bool,
    /// Remarks that do not fail the run.
    pub(super) notes: Vec<String>,
    pub(super) elapsed: Duration,
}

impl Report {
    pub(super) fn new(config: &RunConfig, seed: Option<u64>) -> Self {
        let obfuscation_note = "The adapter declares `obfuscation no`. Real processes are obfuscated from macOS 10.14 and iOS 12, and those were not tested.";
        Self {
            findings: Vec::new(),
            error: None,
            seed,
            config: config.clone(),
            results: Vec::new(),
            verdicts: Vec::new(),
            counts: CountsByTarget::default(),
            baseline_problems: Vec::new(),
            execution_problems: Vec::new(),
            has_no_tested_value: false,
            notes: Vec::from_iter(
                (!config.capabilities.obfuscation).then(|| obfuscation_note.into()),
            ),
            elapsed: Duration::ZERO,
        }
    }

    /// The report of a run that did not start.
    pub(super) fn from_error(capabilities: Capabilities, error: RunError) -> Self {
        let config = RunConfig {
            capabilities,
            suite_version: crate::suite::VERSION,
        };
        Self {
            error: Some(error),
            ..Self::new(&config, None)
        }
    }

    /// Puts `findings` from triage before the known ones.
    pub(super) fn add_unexpected_findings(&mut self, mut findings: Vec<Finding>) {
        for Finding { example, .. } in findings.iter().filter(|finding| finding.is_unstable) {
            self.counts.reclassify(
                example.case().setting.target(),
                example.group(),
                example.verdict(),
                Verdict::Unstable,
            );
            let index = self
                .results
                .iter()
                .position(|result| result.case().id == example.case().id);
            index
                .into_iter()
                .for_each(|index| self.verdicts[index] = Verdict::Unstable);
        }

        // The most frequent error in each incomplete group hides other findings, so it comes first.
        let mut blocking = Vec::new();
        for (group, _) in self.find_incomplete_groups() {
            let is_error_in_group = |finding: &Finding| {
                finding.example.answer().is_none()
                    && finding
                        .affected
                        .iter()
                        .any(|&(_, affected)| affected == group)
            };
            let indexes = (0..findings.len()).filter(|&index| is_error_in_group(&findings[index]));
            if !blocking.iter().any(is_error_in_group)
                && let Some(index) = indexes.max_by_key(|&index| findings[index].failure_count)
            {
                blocking.push(findings.remove(index).with_blocking_advice());
            }
        }
        self.findings
            .splice(..0, blocking.into_iter().chain(findings));
    }

    /// Each group that stopped after too many errors, with the number of its cases that were not run.
    fn find_incomplete_groups(&self) -> Vec<(CaseGroup, u64)> {
        let error_verdicts = [Verdict::Crash, Verdict::Timeout, Verdict::ProtocolError];
        let by_group = self.counts.sum_by(|_, group| group).into_iter();
        by_group
            .filter(|(_, counts)| {
                error_verdicts
                    .iter()
                    .any(|&verdict| counts.count(verdict) > 0)
            })
            .map(|(group, counts)| (group, counts.count(Verdict::NotRun)))
            .filter(|&(_, not_run_count)| {
                not_run_count > 0 && self.error != Some(RunError::Interrupted)
            })
            .collect()
    }

    /// What the implementation declared.
    pub fn capabilities(&self) -> &Capabilities {
        &self.config.capabilities
    }

    /// Every selected vector, or for a fuzz run the example of each finding. Each comes with its verdict
    /// after the comparison with the known failures.
    pub fn cases(&self) -> impl Iterator<Item = (&CaseResult, Verdict)> {
        self.results.iter().zip(self.verdicts.iter().copied())
    }

    /// The verdicts of all cases.
    pub fn total(&self) -> VerdictCounts {
        self.counts.total()
    }

    /// Why a pass would mean nothing, if the run tested too little.
    fn find_coverage_problem(&self) -> Option<Problem> {
        let total = self.total();
        if total.executed_count() == total.count(Verdict::Declined) {
            Some(Problem::NothingTested)
        } else {
            self.has_no_tested_value.then_some(Problem::NoValueTested)
        }
    }

    /// Whether every case that is declared and not skipped was executed.
    fn is_complete(&self) -> bool {
        self.error.is_none() && self.total().count(Verdict::NotRun) == 0
    }

    /// Whether the results can be relied on, whatever their verdicts are.
    pub(super) fn is_complete_and_reliable(&self) -> bool {
        self.is_complete()
            && self.execution_problems.is_empty()
            && self.find_coverage_problem().is_none()
    }

    /// Whether the run is complete, tested some value, and matches the expected or the recorded replies.
    pub fn passed(&self) -> bool {
        self.is_complete_and_reliable()
            && self.total().failed_count() == 0
            && self.baseline_problems.is_empty()
    }

    /// For use in a test.
    ///
    /// # Panics
    ///
    /// With the whole report, unless the run [passed](Self::passed).
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "\n{self}");
    }

    /// The differences from the known failures. An incomplete run cannot reproduce any digest.
    fn list_baseline_problems(&self) -> impl Iterator<Item = &Problem> {
        let is_complete = self.is_complete();
        self.baseline_problems
            .iter()
            .filter(move |problem| is_complete || !matches!(problem, Problem::DigestChanged(_)))
    }

    /// Everything that fails the run besides its failing cases, as human-readable text.
    pub fn list_problems(&self) -> Vec<String> {
        let incomplete = self
            .find_incomplete_groups()
            .into_iter()
            .map(|(group, not_run_count)| Problem::Incomplete {
                group,
                not_run_count,
            });
        let last = self
            .error
            .clone()
            .map(Problem::Aborted)
            .or_else(|| self.find_coverage_problem());
        let problems = self
            .list_baseline_problems()
            .chain(&self.execution_problems)
            .cloned()
            .chain(incomplete)
            .chain(last);
        problems.map(|problem| problem.to_string()).collect()
    }

    /// The findings that fail the run.
    pub fn unexpected_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.status == FindingStatus::Unexpected)
    }
}
