//! `objtag check`.

use crate::files::{self, Access, FileUse};
use crate::{Status, filter_args::FilterArgs, print_error, run_args::RunArgs};
use anyhow::{Context, ensure};
use objtag::harness::{
    CheckOptions, Executor, Finding, FuzzConfig, KnownFailures, RecordOptions, RecordOutcome,
    Recording, Reference, Report, RunError, check, fs, record,
};
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const NOT_LIVE_MESSAGE: &str =
    "--save-observed needs an adapter that declares its process and build";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  objtag check
  objtag check --kind number,string --html report.html -- python3 my_adapter.py")]
pub struct CheckArgs {
    /// Run the vectors in this file in place of the golden ones
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,

    /// Record in this file the failures of the vectors and of one fuzz run
    #[arg(long, value_name = "FILE", conflicts_with = "known_failures")]
    write_known_failures: Option<PathBuf>,

    /// With --write-known-failures: the size of the fuzz run [default: as in the file, or 100000]
    #[arg(long, value_name = "N", requires = "write_known_failures", value_parser = clap::value_parser!(u32).range(..=i64::from(FuzzConfig::MAX_CASE_COUNT)))]
    cases: Option<u32>,

    /// With --write-known-failures: the seed of the fuzz run [default: as in the file, or 1]
    #[arg(long, requires = "write_known_failures")]
    seed: Option<u32>,

    /// Shrink an example of each finding, and append it to this file for --vectors
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Append the replies of a live process to this file, as observed vectors
    #[arg(long, value_name = "FILE")]
    save_observed: Option<PathBuf>,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    filter: FilterArgs,
}

impl CheckArgs {
    /// Reports every error in the command line that can be found before the run.
    fn validate(&self) -> anyhow::Result<()> {
        if !self.run.has_adapter() {
            // An unset shell variable leaves a bare `--`, which must not test the reference.
            let has_separator = std::env::args_os().any(|argument| argument == "--");
            ensure!(!has_separator, "expected the adapter's command after --");
            ensure!(
                self.write_known_failures.is_none(),
                "--write-known-failures needs the adapter's command after --"
            );
            ensure!(self.save_observed.is_none(), NOT_LIVE_MESSAGE);
        }
        self.run.check_files([
            FileUse::from_option(
                "--write-known-failures",
                self.write_known_failures.as_deref(),
                Access::Replace,
            ),
            FileUse::from_option("--vectors", self.vectors.as_deref(), Access::Vectors),
            FileUse::from_option("--save", self.save.as_deref(), Access::Vectors),
            FileUse::from_option(
                "--save-observed",
                self.save_observed.as_deref(),
                Access::Vectors,
            ),
        ])?;
        self.save
            .iter()
            .chain(&self.save_observed)
            .try_for_each(|path| files::check_appendable(path))
    }

    fn to_options(&self) -> anyhow::Result<CheckOptions> {
        Ok(CheckOptions {
            vectors: self
                .vectors
                .as_deref()
                .map(files::read_vectors)
                .transpose()?,
            filter: self.filter.clone().into(),
            known_failures: match &self.write_known_failures {
                Some(path) => files::read_known_failures_for_update(path)?,
                None => self.run.read_known_failures()?,
            },
            shrink: self.save.is_some(),
        })
    }

    fn run_adapter(
        &self,
        adapter: &mut impl Executor,
        options: &CheckOptions,
    ) -> anyhow::Result<Report> {
        let declaration = adapter.declaration();
        let is_live = declaration.process.is_some() && declaration.build.is_some();
        ensure!(is_live || self.save_observed.is_none(), NOT_LIVE_MESSAGE);
        let Some(path) = &self.write_known_failures else {
            return Ok(check(adapter, options));
        };
        match record(
            adapter,
            options,
            RecordOptions {
                seed: self.seed,
                cases: self.cases,
            },
        ) {
            RecordOutcome::Reproducible(recording) => write_recording(path, recording),
            RecordOutcome::Rejected(report) => Ok(report),
        }
    }
}

fn write_recording(path: &Path, recording: Recording) -> anyhow::Result<Report> {
    // The file is read again, since the user or another run may have changed it during this run.
    let result = fs::edit_file(path, |text| {
        let mut known_failures: KnownFailures = text.parse().map_err(io::Error::other)?;
        let report = recording.apply_to(&mut known_failures);
        *text = known_failures.to_string();
        Ok(report)
    });
    result.with_context(|| format!("cannot write {path:?}"))
}

fn save_findings(path: &Path, report: &Report) -> anyhow::Result<()> {
    let vectors = Vec::from_iter(report.unexpected_findings().flat_map(Finding::to_vectors));
    if !vectors.is_empty() {
        files::append_vectors(path, vectors)?;
    }
    Ok(())
}

fn save_observed(path: &Path, report: &Report) -> anyhow::Result<Status> {
    let vectors = report.to_observed_vectors().context(NOT_LIVE_MESSAGE)?;
    let count = vectors.len();
    let conflicting_ids = files::append_vectors(path, vectors)?;
    print_error(format_args!("{count} observed vectors are in {path:?}"));
    for id in &conflicting_ids {
        print_error(format_args!(
            "conflict: this build gave a different reply to {id} before. Both replies are kept"
        ));
    }
    Ok(Status::from_success(conflicting_ids.is_empty()))
}

pub fn run(args: CheckArgs) -> anyhow::Result<Status> {
    args.validate()?;
    let options = args.to_options()?;
    let report = match args.run.has_adapter() {
        true => args.run.with_adapter(NonZeroUsize::MIN, |adapter| {
            args.run_adapter(adapter, &options)
        })??,
        false => check(&mut Reference::default(), &options),
    };
    if let (Some(error), 0) = (&report.error, report.total().total_count()) {
        return Err(error.clone().into());
    }

    // Each output is attempted even if another fails.
    let save_result = args
        .save
        .as_deref()
        .map(|path| save_findings(path, &report))
        .transpose();
    let observed_result = args
        .save_observed
        .as_deref()
        .map(|path| save_observed(path, &report))
        .transpose();
    let mut status = args.run.output_report(&report)?;
    save_result?;
    // A rejected recording exits with 1, also if too many errors aborted its run.

    if args.write_known_failures.is_some()
        && matches!(report.error, Some(RunError::TooManyErrors { .. }))
    {
        status = Status::Failure;
    }
    Ok(status.max(observed_result?.unwrap_or(Status::Success)))
}
