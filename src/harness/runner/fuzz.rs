//! `fuzz`: executes generated cases in rounds, and triages each round before the next.

use super::fuzz_run::FuzzRun;
use super::{describe_version_mismatch, make_config};
use crate::harness::baseline::{Baseline, KnownFailures, RunKind};
use crate::harness::config::RunConfig;
use crate::harness::executor::{ErrorLimits, Executor};
use crate::harness::generator::random::Generator;
use crate::harness::report::{Problem, Report};
use crate::harness::triage::Finding;
use crate::text::ParseError;
use std::str::FromStr;
use std::time::{Duration, Instant};

/// The number of cases in a round. It bounds the memory of a run, and the delay until a finding is saved.
const ROUND_SIZE: usize = 1 << 17;
/// The last quarter of a time limit, up to this much, is kept free in case there are failures to triage.
const MAX_TRIAGE_RESERVE: Duration = Duration::from_secs(10);

/// One of several equal parts of a run, written `1/4` to `4/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text
            .split_once('/')
            .map(|(number, count)| (number.parse::<u32>(), count.parse::<u32>()))
        {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Self {
                index: u64::from(number) - 1,
                count: count.into(),
            }),
            _ => Err(ParseError::new(
                text,
                "a shard",
                "expected I/N with I from 1 to N",
            )),
        }
    }
}

/// What [`fuzz`] runs. It stops at whichever limit comes first.
#[derive(Clone, Debug, Default)]
pub struct FuzzOptions {
    /// The same seed, case limit, suite version and declaration give the same cases.
    pub seed: u64,
    /// How many cases to run, over all shards.
    pub cases: Option<u64>,
    /// How long to send requests, including those of triage. Replies in flight are still awaited.
    pub time: Option<Duration>,
    /// The part of the cases to run.
    pub shard: Shard,
    /// The failures that are expected, and the cases to skip.
    pub known_failures: KnownFailures,
    /// Excludes what later suite versions added. The default is that of `known_failures`, or else the latest.
    pub suite_version: Option<u32>,
}

impl FuzzOptions {
    fn find_run_kind(&self, config: &RunConfig, baseline: &Baseline) -> RunKind {
        let is_recorded = baseline.fuzz_config().is_some_and(|recorded| {
            (self.seed, self.cases) == (recorded.seed.into(), Some(recorded.case_count.into()))
                && (self.time, self.shard) == (None, Shard::default())
                && baseline.suite_version() == Some(config.suite_version)
        });
        if is_recorded {
            RunKind::RecordedFuzz
        } else {
            RunKind::OtherFuzz
        }
    }
}

/// Runs generated cases against `executor`. `on_finding` receives each new finding, with a shrunk example,
/// as soon as its round has been triaged.
pub fn fuzz(
    executor: &mut impl Executor,
    options: &FuzzOptions,
    mut on_finding: impl FnMut(&Finding),
) -> Report {
    match make_config(
        executor.declaration(),
        options.suite_version,
        &options.known_failures.baseline,
    ) {
        Ok(config) => run_rounds(executor, &config, options, &mut on_finding),
        Err(error) => Report::from_error(executor.declaration(), error),
    }
}

fn is_before_deadline(deadline: Option<Instant>) -> bool {
    deadline.is_none_or(|deadline| Instant::now() < deadline)
}

fn run_rounds(
    executor: &mut dyn Executor,
    config: &RunConfig,
    options: &FuzzOptions,
    on_finding: &mut dyn FnMut(&Finding),
) -> Report {
    let (start, baseline) = (Instant::now(), &options.known_failures.baseline);
    // A time that is too long to represent is no limit.
    let deadline = options.time.and_then(|time| start.checked_add(time));
    let reserve_start = options
        .time
        .and_then(|time| start.checked_add(time - MAX_TRIAGE_RESERVE.min(time / 4)));

    let run_kind = options.find_run_kind(config, baseline);
    // Digests cover the whole of the recorded run, so it is one round.
    let round_size = if run_kind == RunKind::RecordedFuzz {
        usize::MAX
    } else {
        ROUND_SIZE
    };
    let generator = Generator::new(config, options.seed, options.cases);
    let mut run = FuzzRun::new(config, baseline, &generator, run_kind, ErrorLimits::DEFAULT);
    let mut indexes = (options.shard.index..options.cases.unwrap_or(u64::MAX))
        .step_by(options.shard.count as usize);
    while run.report.error.is_none()
        && indexes.clone().next().is_some()
        && is_before_deadline(deadline)
    {
        let round_indexes = indexes.clone().take(round_size);
        let round_deadline = if is_before_deadline(reserve_start) {
            reserve_start
        } else {
            deadline
        };
        let round = run.execute(
            executor,
            indexes
                .by_ref()
                .take(round_size)
                .take_while(|_| is_before_deadline(round_deadline)),
        );
        let verdicts = run.compare(&round);
        run.triage(executor, &round, &verdicts, round_indexes, deadline)
            .iter()
            .for_each(&mut *on_finding);
    }

    let mut report = run.into_report();
    report
        .execution_problems
        .extend(executor.shutdown().map(Problem::ExitError));
    report
        .notes
        .extend(describe_version_mismatch(config, baseline));
    report.elapsed = start.elapsed();
    report
}
