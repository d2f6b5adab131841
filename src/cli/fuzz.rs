//! `objtag fuzz`.

use crate::files::{self, Access, FileUse};
use crate::{Status, filter_args::make_suite_version_parser, print_error, run_args::RunArgs};
use objtag::harness::{FuzzConfig, FuzzOptions, Shard, fuzz};
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(mut_arg("adapter", |adapter| adapter.required(true)), after_help = "\
Examples:
  objtag fuzz --cases 1000000 --seed 7 -- ./my-adapter
  objtag fuzz --time 8h --seed 7 --shard 1/4 -- ./my-adapter")]
pub struct FuzzArgs {
    /// How many cases to run, over all shards [default: the recorded number, or 100000; no limit with --time]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,

    /// How long the whole run may take, such as 30s, 10m or 8h
    #[arg(long, value_parser = objtag::text::parse_duration)]
    time: Option<Duration>,

    /// The seed of the cases [default: the recorded one if there is no --cases or --time, or else random]
    #[arg(long)]
    seed: Option<u64>,

    /// Run one of N parts of the cases, from 1/N to N/N. Give all parts the same --seed
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,

    /// How many adapter processes share the cases. The findings are the same for any number
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroU8,

    /// Exclude what later versions of the suite added [default: that of --known-failures, or the latest]
    #[arg(long, value_name = "N", value_parser = make_suite_version_parser())]
    suite_version: Option<u32>,

    /// Where to append the shrunk failures, for `objtag check --vectors`
    #[arg(long, value_name = "FILE", default_value = "objtag-failures.jsonl")]
    save: PathBuf,

    #[command(flatten)]
    run: RunArgs,
}

impl FuzzArgs {
    fn to_options(&self) -> anyhow::Result<FuzzOptions> {
        let known_failures = self.run.read_known_failures()?;
        let recorded = known_failures.fuzz_config();
        let has_limit = self.cases.is_some() || self.time.is_some();
        let recorded_seed = recorded.filter(|_| !has_limit).map(|config| config.seed);
        let FuzzConfig { case_count, .. } = recorded.unwrap_or_default();
        Ok(FuzzOptions {
            seed: self
                .seed
                .unwrap_or_else(|| recorded_seed.unwrap_or_else(|| fastrand::u32(..)).into()),
            cases: if has_limit {
                self.cases
            } else {
                Some(case_count.into())
            },
            time: self.time,
            shard: self.shard,
            known_failures,
            suite_version: self.suite_version,
        })
    }
}

pub fn run(args: FuzzArgs) -> anyhow::Result<Status> {
    let options = args.to_options()?;
    args.run.check_files([FileUse::from_option(
        "--save",
        Some(&args.save),
        Access::Vectors,
    )])?;
    files::check_appendable(&args.save)?;

    let mut save_results = Vec::new();
    let report = args.run.with_adapter(args.jobs.into(), |adapter| {
        fuzz(adapter, &options, |finding| {
            save_results.push(files::append_vectors(&args.save, finding.to_vectors()))
        })
    })?;
    let status = args.run.output_report(&report);
    let saved = save_results
        .into_iter()
        .collect::<anyhow::Result<Vec<_>>>()?;
    if !saved.is_empty() {
        print_error(format_args!(
            "replay the shrunk failures with: objtag check --vectors {:?} -- ADAPTER",
            args.save
        ));
    }
    status
}
