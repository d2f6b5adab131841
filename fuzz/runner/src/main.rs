//! The program behind `fuzz/overnight`: it builds the fuzz targets, runs them and prints a report.
//!
//! The working directory must be the root of the repository.

mod scheduler;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use scheduler::{Scheduler, Target};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Fuzz every target on all cores, and save the corpus in fuzz/corpus for the next run.
///
/// Exit status: 0 for a clean run, 1 if a target crashed, 2 if it could not run.
#[derive(Parser)]
#[command(
    bin_name = "fuzz/overnight",
    after_help = "Example: fuzz/overnight --time 8h"
)]
struct Options {
    /// How long to run, such as 30s, 10m or 8h
    #[arg(long, default_value = "8h", value_parser = parse_duration)]
    time: u64,

    /// Divide the targets into N shards, and fuzz shard I
    #[arg(long, default_value = "1/1", value_name = "I/N", value_parser = parse_shard)]
    shard: (usize, usize),

    /// How many cores to use [default: all]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,

    /// Fuzz only these targets
    #[arg(long, num_args = 1.., value_name = "TARGET")]
    only: Vec<String>,

    /// Start from an empty corpus, and do not save it
    #[arg(long)]
    empty_corpus: bool,

    /// Stop at the first crash
    #[arg(long)]
    fail_fast: bool,
}

/// Parses a duration such as `8h` into seconds.
fn parse_duration(text: &str) -> Result<u64> {
    let parse_with_unit = |(unit, seconds)| {
        text.strip_suffix(unit)?
            .parse::<u32>()
            .ok()
            .map(|n| u64::from(n) * seconds)
    };
    let seconds = [('s', 1), ('m', 60), ('h', 3600)]
        .into_iter()
        .find_map(parse_with_unit);
    seconds
        .filter(|&seconds| seconds > 0)
        .context("expected a time such as 30s, 10m or 8h")
}

fn parse_shard(text: &str) -> Result<(usize, usize)> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .context("expected I/N with I from 1 to N")
}

/// Returns the names of the targets in this shard. If there are more shards than targets, a target is in
/// several shards.
fn select_targets(options: &Options) -> Result<Vec<String>> {
    let mut all_names = Vec::new();
    for entry in std::fs::read_dir("fuzz/fuzz_targets").context("cannot list fuzz/fuzz_targets")? {
        all_names.extend(
            entry?
                .file_name()
                .to_string_lossy()
                .strip_suffix(".rs")
                .map(String::from),
        );
    }
    all_names.sort();
    if let Some(name) = options.only.iter().find(|name| !all_names.contains(name)) {
        bail!(
            "unknown target {name:?}: expected one of {}",
            all_names.join(" ")
        );
    }
    let names = if options.only.is_empty() {
        &all_names
    } else {
        &options.only
    };
    let (index, count) = options.shard;
    Ok(names
        .iter()
        .skip((index - 1) % names.len())
        .step_by(count)
        .cloned()
        .collect())
}

/// Builds the fuzz targets, and returns the directory of their executables.
fn build_targets() -> Result<PathBuf> {
    let command_succeeds = |program: &str, arguments: &[&str]| {
        Command::new(program)
            .args(arguments)
            .output()
            .is_ok_and(|output| output.status.success())
    };
    let run_cargo = |arguments: &[&str]| {
        Command::new("cargo")
            .args(arguments)
            .status()
            .is_ok_and(|s| s.success())
    };

    let compiler = std::env::var("CXX").unwrap_or("c++".into());
    ensure!(
        command_succeeds(&compiler, &["--version"]),
        "{compiler} is missing: install a C++ compiler"
    );
    if !command_succeeds("cargo", &["fuzz", "--version"]) {
        ensure!(
            run_cargo(&["install", "--locked", "cargo-fuzz"]),
            "could not install cargo-fuzz"
        );
    }
    let host = Command::new("rustc")
        .args(["--print", "host-tuple"])
        .output()
        .context("cannot run rustc")?;
    let host = str::from_utf8(&host.stdout)?.trim();
    // Sanitizers need nightly, and find nothing in a crate without unsafe code.
    let build_arguments = [
        "fuzz",
        "build",
        "--sanitizer",
        "none",
        "--target",
        host,
        "--target-dir",
        "fuzz/target",
    ];
    ensure!(run_cargo(&build_arguments), "cargo fuzz build failed");
    Ok(Path::new("fuzz/target").join(host).join("release"))
}

fn print_report(targets: &[Target]) {
    println!(
        "\n{:16}{:>16}{:>12}{:>10}{:>10}",
        "target", "executions", "per second", "coverage", "crashes"
    );
    for Target {
        name,
        execution_count,
        seconds,
        coverage,
        crash,
        ..
    } in targets
    {
        let (rate, crash_count) = (
            *execution_count as f64 / seconds.max(0.001),
            u8::from(crash.is_some()),
        );
        println!("{name:16}{execution_count:16}{rate:12.0}{coverage:10}{crash_count:10}");
    }
    for Target { name, crash, .. } in targets {
        let Some(crash) = crash else { continue };
        let bytes: Vec<_> = crash
            .input
            .iter()
            .take(64)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        println!("\n{name}: {:?}", crash.message);
        println!("  input      {}", bytes.join(" "));
        println!(
            "  reproduce  cargo fuzz run --sanitizer none {name} {}",
            crash.path.display()
        );
    }
}

fn run(options: Options) -> Result<ExitCode> {
    let names = select_targets(&options)?;
    let jobs = options
        .jobs
        .or(std::thread::available_parallelism().ok())
        .map_or(1, usize::from);
    let executable_directory = build_targets()?;
    println!(
        "fuzzing {} targets on {jobs} cores for {} s",
        names.len(),
        options.time
    );
    let targets = Scheduler::run(&options, names, executable_directory, jobs)?;
    print_report(&targets);
    Ok(u8::from(targets.iter().any(|target| target.crash.is_some())).into())
}

fn main() -> ExitCode {
    run(Options::parse()).unwrap_or_else(|error| {
        eprintln!("overnight: {error:#}");
        ExitCode::from(2)
    })
}
