//! Limits on crashes and timeouts, each of which costs a restart.
//!
//! The limits are counts and never durations, so the same cases run on every machine.

use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::group::CaseGroup;
use crate::harness::input::TestInput;
use crate::harness::outcome::{ExecutionError, ExecutionErrorKind};
use std::collections::{BTreeMap, BTreeSet};

/// A number of errors for each group and kind of error.
pub(in crate::harness) type ErrorCounts = BTreeMap<(CaseGroup, ExecutionErrorKind), u64>;

/// How many unexpected errors a run tolerates. Protocol errors have the same limit as crashes.
#[derive(Clone, Copy, Debug)]
pub(in crate::harness) struct ErrorLimits {
    /// A group stops at this many crashes.
    pub crashes_per_group: u64,
    /// A group stops at this many timeouts.
    pub timeouts_per_group: u64,
    /// The whole run stops at this many timeouts.
    pub timeouts_per_run: u64,
}

impl ErrorLimits {
    /// For `check` and `fuzz`.
    pub const DEFAULT: Self = Self {
        crashes_per_group: 100,
        timeouts_per_group: 2,
        timeouts_per_run: 4,
    };

    /// For recording, where every crash is still unexpected.
    pub const RECORDING: Self = Self {
        crashes_per_group: 1000,
        ..Self::DEFAULT
    };
}

/// Counts the errors of a run, and stops each group of cases that reaches its limit.
#[derive(Debug)]
pub struct ErrorBudget {
    config: RunConfig,
    limits: ErrorLimits,
    /// The known errors that have not occurred yet. They count toward no limit.
    remaining_known: ErrorCounts,
    unexpected: ErrorCounts,
    unexpected_timeout_count: u64,
    stopped_groups: BTreeSet<CaseGroup>,
}

impl ErrorBudget {
    pub(in crate::harness) fn new(
        config: &RunConfig,
        limits: ErrorLimits,
        known_errors: ErrorCounts,
    ) -> Self {
        Self {
            config: config.clone(),
            limits,
            remaining_known: known_errors,
            unexpected: ErrorCounts::new(),
            unexpected_timeout_count: 0,
            stopped_groups: BTreeSet::new(),
        }
    }

    /// Whether the group of `input` has not stopped.
    #[inline]
    pub(super) fn allows(&self, input: &TestInput) -> bool {
        self.stopped_groups.is_empty()
            || !self
                .stopped_groups
                .contains(&self.config.classify(&input.setting, &input.request))
    }

    pub(super) fn unexpected_error_count(&self) -> u64 {
        self.unexpected.values().sum()
    }

    /// Counts `error`, which `input` caused. Fails if the run has reached its limit of timeouts.
    pub(super) fn record_error(
        &mut self,
        input: &TestInput,
        error: &ExecutionError,
    ) -> Result<(), RunError> {
        let group = self.config.classify(&input.setting, &input.request);
        if let Some(remaining @ 1..) = self.remaining_known.get_mut(&(group, error.kind)) {
            *remaining -= 1;
            return Ok(());
        }
        let is_timeout = error.kind == ExecutionErrorKind::Timeout;
        let limit = match is_timeout {
            true => self.limits.timeouts_per_group,
            false => self.limits.crashes_per_group,
        };
        let count = self.unexpected.entry((group, error.kind)).or_default();
        *count += 1;
        if *count >= limit {
            self.stopped_groups.insert(group);
        }
        self.unexpected_timeout_count += u64::from(is_timeout);
        if self.unexpected_timeout_count >= self.limits.timeouts_per_run {
            return Err(RunError::TooManyErrors {
                error_count: self.unexpected_error_count(),
                last_error: Box::new(error.clone()),
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, make_error, parse_input};
    use ExecutionErrorKind::{Crash, Timeout};

    const NUMBER: &str = "x86_64-apple-macos13: decode 0x127";
    const STRING: &str = "x86_64-apple-macos13: decode 0x6115";

    /// How many errors of `kind` stop the group of numbers.
    fn count_errors_until_stop(kind: ExecutionErrorKind, known_errors: ErrorCounts) -> u64 {
        let mut budget = ErrorBudget::new(&make_config(&[]), ErrorLimits::DEFAULT, known_errors);
        let (input, mut count) = (parse_input(NUMBER), 0);
        while budget.allows(&input) {
            budget.record_error(&input, &make_error(kind)).unwrap();
            count += 1;
        }
        assert!(budget.allows(&parse_input(STRING)));
        count
    }

    #[test]
    fn group_stops_at_its_limit_and_other_groups_continue() {
        assert_eq!(count_errors_until_stop(Crash, ErrorCounts::new()), 100);
        assert_eq!(count_errors_until_stop(Timeout, ErrorCounts::new()), 2);
    }

    #[test]
    fn known_errors_count_toward_no_limit() {
        let known_errors = ErrorCounts::from([(("decode number".parse().unwrap(), Crash), 500)]);
        assert_eq!(count_errors_until_stop(Crash, known_errors.clone()), 600);
        assert_eq!(count_errors_until_stop(Timeout, known_errors), 2);
    }

    #[test]
    fn fourth_unexpected_timeout_aborts_the_run() {
        let mut budget =
            ErrorBudget::new(&make_config(&[]), ErrorLimits::DEFAULT, ErrorCounts::new());
        let is_aborted = [NUMBER, NUMBER, STRING, STRING].map(|line| {
            budget
                .record_error(&parse_input(line), &make_error(Timeout))
                .is_err()
        });
        assert_eq!(is_aborted, [false, false, false, true]);
    }
}
