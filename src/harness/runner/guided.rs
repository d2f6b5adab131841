//! Coverage-guided fuzzing in the implementation's own process.

use super::check::{CheckOptions, check_with_probe_count};
use super::make_config;
use crate::harness::baseline::{Baseline, KnownFailures};
use crate::harness::capabilities::Capabilities;
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::executor::{Executor, Implementation, execute_in_process};
use crate::harness::filter::Filter;
use crate::harness::generator::fuzzer_input::InputDecoder;
use crate::harness::group::CaseGroup;
use crate::harness::input::TestInput;
use crate::harness::outcome::Outcome;
use crate::harness::report::Report;
use crate::harness::verdict::{CaseResult, FailureKind, Verdict, answer_matches};
use crate::harness::{fs, vector_file};
use crate::suite::run_reference;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fmt};

/// How many requests triage may send. It is enough for every golden vector, and for shrinking.
const PROBE_COUNT: usize = 100_000;

/// Why a [`GuidedFuzzer`] cannot be created.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GuidedSetupError {
    /// The known-failures file cannot be read or parsed.
    #[error("cannot read {path:?}: {cause}")]
    KnownFailures {
        /// Its path.
        path: PathBuf,
        /// The error from reading or parsing it.
        cause: io::Error,
    },
    /// The environment variable is not a number.
    #[error("OBJTAG_SUITE_VERSION is not a number: {0}")]
    SuiteVersionSyntax(#[from] std::num::ParseIntError),
    /// The suite version is out of range.
    #[error(transparent)]
    Config(#[from] RunError),
}

/// Converts a fuzzer's inputs to cases, and matches their failures as [`fuzz`](super::fuzz::fuzz) does
/// on a seed that is not the recorded one.
pub struct GuidedFuzzer {
    config: RunConfig,
    input_decoder: InputDecoder,
    known_failures: KnownFailures,
    /// The groups with a recorded crash or timeout.
    crashing_groups: BTreeSet<CaseGroup>,
    inconclusive_count: AtomicU64,
}

impl GuidedFuzzer {
    /// A fuzzer for an implementation that declares `capabilities`, with the options of `objtag fuzz`.
    ///
    /// # Errors
    ///
    /// If the known-failures file cannot be read, or the suite version is unknown.
    pub fn new(
        capabilities: Capabilities,
        known_failures_path: Option<&Path>,
        suite_version: Option<u32>,
    ) -> Result<Self, GuidedSetupError> {
        let read = |path: &Path| {
            let parsed = fs::read_text(path)
                .and_then(|text| text.parse::<KnownFailures>().map_err(io::Error::other));
            parsed.map_err(|cause| GuidedSetupError::KnownFailures {
                path: path.into(),
                cause,
            })
        };
        let known_failures = known_failures_path
            .map(read)
            .transpose()?
            .unwrap_or_default();
        let config = make_config(capabilities, suite_version, &known_failures.baseline)?;
        let fatal_signatures =
            (known_failures.baseline.inconclusive_signatures()).filter(|signature| {
                matches!(signature.kind, FailureKind::Crash | FailureKind::Timeout)
            });
        Ok(Self {
            input_decoder: InputDecoder::new(&config),
            crashing_groups: fatal_signatures.map(|signature| signature.group).collect(),
            inconclusive_count: AtomicU64::new(0),
            config,
            known_failures,
        })
    }

    /// As [`Self::new`], with the options in `OBJTAG_KNOWN_FAILURES` and `OBJTAG_SUITE_VERSION`.
    ///
    /// # Errors
    ///
    /// If either variable has an invalid value.
    pub fn from_environment(capabilities: Capabilities) -> Result<Self, GuidedSetupError> {
        let suite_version = env::var("OBJTAG_SUITE_VERSION")
            .ok()
            .map(|text| text.parse())
            .transpose()?;
        Self::new(
            capabilities,
            env::var_os("OBJTAG_KNOWN_FAILURES")
                .as_deref()
                .map(Path::new),
            suite_version,
        )
    }

    fn baseline(&self) -> &Baseline {
        &self.known_failures.baseline
    }

    /// The case that `bytes` encode, unless it is undeclared or skipped.
    pub fn decode_input(&self, bytes: &[u8]) -> Option<TestInput> {
        self.input_decoder
            .decode(&self.config, bytes)
            .filter(|input| !self.baseline().skips_input(&self.config, input))
    }

    /// Whether a crash or a timeout is recorded for the group of `input`. In C, that would end the fuzzer.
    pub fn is_in_crashing_group(&self, input: &TestInput) -> bool {
        !self.crashing_groups.is_empty()
            && self
                .crashing_groups
                .contains(&self.config.classify(&input.setting, &input.request))
    }

    /// The names of the groups for which [`Self::is_in_crashing_group`] holds, such as `decode string`.
    pub fn crashing_groups(&self) -> impl Iterator<Item = impl fmt::Display> {
        self.crashing_groups.iter()
    }

    /// Whether `outcome` is a failure that is neither known nor inconclusive.
    ///
    /// A fuzzer has no final report, so this prints the count of inconclusive failures to standard error
    /// each time that it doubles.
    pub fn is_new_failure(&self, input: &TestInput, outcome: Outcome) -> bool {
        let is_expected = |actual| {
            answer_matches(
                &self.config,
                &input.request,
                &run_reference(input.setting.process(), &input.request),
                actual,
            )
        };
        if outcome.answer().is_some_and(is_expected) {
            return false;
        }
        let result = CaseResult::from_input(&self.config, input, outcome);
        if !result.is_failure() {
            return false;
        }
        let verdict = self
            .baseline()
            .classify_unrecorded_failure(&self.config, &result);
        if verdict == Verdict::Inconclusive {
            let count = self.inconclusive_count.fetch_add(1, Ordering::Relaxed) + 1;
            if count.is_power_of_two() {
                let _ = writeln!(
                    io::stderr(),
                    "objtag: at least {count} inconclusive failures, such as \"{}\"",
                    result.signatures()[0]
                );
            }
        }
        verdict.is_failure()
    }

    /// Executes `input` again, triages and shrinks its failure, and appends that to the vectors at `path`.
    ///
    /// # Errors
    ///
    /// If the vectors cannot be saved.
    pub fn triage_and_save(
        &self,
        executor: &mut impl Executor,
        input: &TestInput,
        path: &Path,
    ) -> io::Result<Report> {
        let mut vector = CaseResult::from_input(&self.config, input, Outcome::NotRun).to_vector();
        vector.since_version = self.config.suite_version;
        let options = CheckOptions {
            vectors: Some(vec![vector]),
            filter: Filter {
                suite_version: Some(self.config.suite_version),
                ..Filter::default()
            },
            known_failures: self.known_failures.clone(),
            shrink: true,
        };
        let report = check_with_probe_count(executor, &options, PROBE_COUNT);
        let vectors = Vec::from_iter(
            report
                .unexpected_findings()
                .flat_map(|finding| finding.to_vectors()),
        );
        if !vectors.is_empty() {
            vector_file::append_vectors(path, vectors)?;
        }
        Ok(report)
    }
}

/// Runs the case that `bytes` encode. It is the whole body of a cargo-fuzz target.
///
/// `OBJTAG_KNOWN_FAILURES` can name a known-failures file, and `OBJTAG_SUITE_VERSION` can pin the version.
///
/// # Panics
///
/// With the report, if the case fails. Its shrunk vector is first appended to `objtag-failures.jsonl`.
pub fn guided(implementation: &mut impl Implementation, bytes: &[u8]) {
    static FUZZER: OnceLock<GuidedFuzzer> = OnceLock::new();
    let fuzzer = FUZZER.get_or_init(|| {
        GuidedFuzzer::from_environment(implementation.capabilities())
            .unwrap_or_else(|error| panic!("{error}"))
    });
    let Some(input) = fuzzer.decode_input(bytes) else {
        return;
    };
    // libFuzzer keeps only the latest comparisons, so the reference runs before the implementation.
    let expected = run_reference(input.setting.process(), &input.request);
    let outcome = execute_in_process(implementation, &input);
    if outcome.answer() != Some(&expected) && fuzzer.is_new_failure(&input, outcome) {
        match fuzzer.triage_and_save(implementation, &input, "objtag-failures.jsonl".as_ref()) {
            Ok(report) => panic!("\n{report}"),
            Err(error) => panic!("cannot save a failure: {error}"),
        }
    }
}
