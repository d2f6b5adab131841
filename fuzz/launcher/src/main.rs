//! `fuzz/guided`: runs libFuzzer on an adapter, and passes a failing input to the harness for triage.

mod build;

use anyhow::{Context, bail};
use clap::Parser;
use objtag::harness::{Adapter, AdapterOptions, Executor, GuidedFuzzer, fs::check_writable};
use objtag::text::{escape_control, parse_duration};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

/// Builds a C, C++ or Objective-C adapter with coverage and sanitizers, and fuzzes it against the reference
#[derive(Parser)]
#[command(
    name = "fuzz/guided",
    after_help = "\
It stops at the first finding. Exit status: 0 for none, 1 for a finding, 2 if it could not run.

Example:
  fuzz/guided --time 8h -- adapter.c decoder.c -Iinclude"
)]
struct Args {
    /// How long to run, such as 30s, 10m or 8h
    #[arg(long, default_value = "60s", value_parser = parse_duration)]
    time: Duration,

    /// The fuzzer's seed [default: random]
    #[arg(long)]
    seed: Option<u32>,

    /// The directory in which the fuzzer keeps its corpus
    #[arg(long, value_name = "DIR", default_value = "objtag-corpus")]
    corpus: PathBuf,

    /// The file to append the shrunk failure to, for `objtag check --vectors`
    #[arg(long, value_name = "FILE", default_value = "objtag-failures.jsonl")]
    save: PathBuf,

    /// The known-failures file
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// Exclude what later versions of the suite added
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(objtag::suite::VERSION)))]
    suite_version: Option<u32>,

    /// The sources, and any other arguments for clang
    #[arg(last = true, required = true, value_name = "CC-ARGUMENTS")]
    arguments: Vec<OsString>,
}

/// Returns `ASAN_OPTIONS` for the fuzzer. `user_options` go last, so that they take precedence.
fn build_asan_options(user_options: Option<OsString>) -> OsString {
    let mut options = OsString::from(concat!(
        // The harness allocates for every case, and a stack trace of each allocation would dominate the time.
        "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=8:",
        // libFuzzer is built without the sanitizer, and shares libc++'s containers with an adapter
        // that is built with it. Their annotations of a vector's unused capacity then disagree.
        "detect_container_overflow=0:",
    ));
    options.extend(user_options);
    options
}

impl Args {
    /// Runs `fuzzer` for `duration`, or until it writes a failing input to `artifact_path`.
    /// Returns its standard error.
    fn run_fuzzer(
        &self,
        fuzzer: &Path,
        artifact_path: &Path,
        duration: Duration,
    ) -> anyhow::Result<String> {
        let arguments = [
            format!("-max_total_time={}", duration.as_secs().max(1)),
            format!("-seed={}", self.seed.unwrap_or(0)),
            format!("-exact_artifact_path={}", artifact_path.display()),
            // Value profiling rewards each matching bit of a comparison, so any constant is reachable.
            "-max_len=64\n-len_control=0\n-use_value_profile=1\n-timeout=5\n-detect_leaks=0".into(),
            "-verbosity=0\n-print_final_stats=1".into(),
            std::path::absolute(&self.corpus)?.display().to_string(),
        ];
        let mut command = Command::new(fuzzer);
        command
            .env("OBJTAG_FUZZER_ARGUMENTS", arguments.join("\n"))
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.env(
            "ASAN_OPTIONS",
            build_asan_options(env::var_os("ASAN_OPTIONS")),
        );
        command.envs(
            self.known_failures
                .iter()
                .map(|path| ("OBJTAG_KNOWN_FAILURES", path)),
        );
        command.envs(
            self.suite_version
                .map(|version| ("OBJTAG_SUITE_VERSION", version.to_string())),
        );
        Ok(String::from_utf8_lossy(&command.output()?.stderr).into())
    }
}

/// The first lines of the fuzzer's log, without libFuzzer's status messages.
fn format_log_excerpt(log: &str) -> String {
    let lines = Vec::from_iter(
        log.lines()
            .filter(|line| !line.starts_with("INFO:"))
            .take(30)
            .map(escape_control),
    );
    lines.join("\n")
}

/// Returns whether the run passed.
fn run(args: &Args) -> anyhow::Result<bool> {
    check_writable(&args.save).with_context(|| format!("cannot write {:?}", args.save))?;
    let temp_directory = tempfile::tempdir()?;
    let build::Executables { fuzzer, adapter } =
        build::build_executables(&args.arguments, temp_directory.path())?;
    fs::create_dir_all(&args.corpus).with_context(|| format!("cannot create {:?}", args.corpus))?;
    let options = AdapterOptions::default();
    let interrupt = options.interrupt.clone();
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupt.clone())?;
    let mut adapter = Adapter::start(vec![vec![adapter.into()]], options)?;
    let guided_fuzzer = GuidedFuzzer::new(
        adapter.declaration(),
        args.known_failures.as_deref(),
        args.suite_version,
    )?;

    let start_time = Instant::now();
    let artifact_path = temp_directory.path().join("artifact");
    let log = args.run_fuzzer(&fuzzer, &artifact_path, args.time)?;
    let seconds = start_time.elapsed().as_secs_f64();
    let executed_count = log.lines().find_map(|line| {
        line.strip_prefix("stat::number_of_executed_units:")?
            .trim()
            .parse::<u64>()
            .ok()
    });
    let case_count = executed_count.unwrap_or(0);
    // `GuidedFuzzer` prints the count of inconclusive failures as it grows.
    if let Some(line) = log
        .lines()
        .rfind(|line| line.starts_with("objtag: at least "))
    {
        println!("{}", escape_control(line));
    }

    if let Some(input) = fs::read(&artifact_path)
        .ok()
        .and_then(|bytes| guided_fuzzer.decode_input(&bytes))
    {
        let report = guided_fuzzer.triage_and_save(&mut adapter, &input, &args.save)?;
        if report.unexpected_findings().next().is_some() {
            print!("{report}");
            println!("found after {case_count} cases and {seconds:.1} s");
            println!(
                "replay it with: objtag check --vectors {:?} -- ADAPTER",
                args.save
            );
        } else {
            println!("{}", format_log_excerpt(&log));
            println!(
                "FAIL: the failure is order-dependent. `objtag fuzz` can find the sequence of requests"
            );
        }
        return Ok(false);
    }
    if interrupt.load(std::sync::atomic::Ordering::Relaxed) {
        bail!("interrupted after {case_count} cases");
    }
    if executed_count.is_none() || artifact_path.exists() {
        bail!(
            "the fuzzer exited without a failing input. The adapter must call objtag_serve from a current objtag_adapter.h; `objtag init c DIR` writes one.\n{}",
            format_log_excerpt(&log)
        );
    }
    for group in guided_fuzzer.crashing_groups() {
        println!(
            "\"{group}\" has a known crash or timeout, so it was not tested. `objtag fuzz` tests it."
        );
    }
    println!(
        "PASS: {case_count} cases, {:.0} per second",
        case_count as f64 / seconds
    );
    Ok(true)
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("fuzz/guided: {error:#}");
            ExitCode::from(2)
        }
    }
}
