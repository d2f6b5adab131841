//! Measures `objtag annotate` on generated logs. It needs ripgrep and GNU time.
//!
//! | `cargo bench --bench annotate -- ...` | Result |
//! |---|---|
//! | (nothing) | Both of the next two |
//! | `ripgrep [MB...]` | The time on two text logs, compared with ripgrep and `cat` |
//! | `scaling [MB...]` | The time and the memory for each input format and size, from a file and from a pipe |
//! | `generate KIND MB` | One of the logs on standard output, for profiling |

mod generate;

use anyhow::{Context, Result, bail, ensure};
use generate::{LogKind, write_log};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use tempfile::NamedTempFile;

const OBJTAG: &[&str] = &[env!("CARGO_BIN_EXE_objtag"), "annotate"];
const RIPGREP: &[&str] = &[
    "rg",
    "--no-config",
    "--passthru",
    "-r",
    "<$0>",
    "0x[0-9a-f]+",
];
const CAT: &[&str] = &["cat"];

const COMPARISON_RUNS: usize = 15;
const SCALING_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    File,
    Pipe,
}

#[derive(Clone, Copy)]
struct Measurement {
    wall_seconds: f64,
    cpu_seconds: f64,
    peak_megabytes: f64,
}

impl Measurement {
    /// Returns the median of each field.
    fn from_runs(runs: &[Self]) -> Self {
        let find_median = |field: fn(&Self) -> f64| {
            let mut values: Vec<f64> = runs.iter().map(field).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Self {
            wall_seconds: find_median(|run| run.wall_seconds),
            cpu_seconds: find_median(|run| run.cpu_seconds),
            peak_megabytes: find_median(|run| run.peak_megabytes),
        }
    }

    fn format_times(self) -> String {
        format!("{:.3} s, {:.2} s", self.wall_seconds, self.cpu_seconds)
    }
}

/// Runs `command` on `log`, and reads its output through a pipe.
fn measure(command: &[&str], log: &Path, source: Source) -> Result<Measurement> {
    let mut timed = Command::new("time");
    timed
        .args(["-f", "%U %S %M"])
        .args(command)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let start = Instant::now();
    let mut cat = None;
    if source == Source::Pipe {
        let cat = cat.insert(
            Command::new("cat")
                .arg(log)
                .stdout(Stdio::piped())
                .spawn()?,
        );
        timed.stdin(cat.stdout.take().context("cat has no pipe")?);
    } else {
        timed.arg(log);
    }
    let mut child = timed.spawn().context("cannot run GNU time")?;
    let mut stdout = child.stdout.take().context("the command has no pipe")?;
    let mut buffer = vec![0; 128 << 10];
    let mut output_length = 0;
    while let length @ 1.. = stdout.read(&mut buffer)? {
        output_length += length as u64;
    }
    let output = child.wait_with_output()?;
    let wall_seconds = start.elapsed().as_secs_f64();
    cat.map(|mut cat| cat.wait()).transpose()?;

    let report = String::from_utf8(output.stderr)?;
    let is_complete = output.status.success() && output_length >= log.metadata()?.len();
    ensure!(
        is_complete,
        "{} wrote {output_length} bytes and reported: {report}",
        command[0]
    );
    let fields = report
        .lines()
        .last()
        .unwrap_or_default()
        .split(' ')
        .map(str::parse);
    let [user_seconds, system_seconds, peak_kibibytes] =
        fields.collect::<Result<Vec<f64>, _>>()?[..]
    else {
        bail!("unexpected report from GNU time: {report}");
    };
    let (cpu_seconds, peak_megabytes) =
        (user_seconds + system_seconds, peak_kibibytes * 1024.0 / 1e6);
    Ok(Measurement {
        wall_seconds,
        cpu_seconds,
        peak_megabytes,
    })
}

fn create_log(kind: LogKind, megabytes: usize) -> Result<NamedTempFile> {
    let log = NamedTempFile::new()?;
    write_log(kind, megabytes * 1_000_000, log.as_file())?;
    log.as_file().sync_all()?;
    Ok(log)
}

fn compare_with_ripgrep(sizes: &[usize]) -> Result<()> {
    println!(
        "Wall and CPU time: medians of {COMPARISON_RUNS} interleaved runs, without --target\n"
    );
    println!("| Log | MB | objtag | rg | cat | Times faster than rg | Peak memory |");
    for kind in [LogKind::NsLog, LogKind::Unified] {
        for &size in sizes {
            let log = create_log(kind, size)?;
            let mut runs = [OBJTAG, RIPGREP, CAT].map(|command| (command, Vec::new()));
            for _ in 0..COMPARISON_RUNS {
                for (command, measurements) in &mut runs {
                    measurements.push(measure(command, log.path(), Source::File)?);
                }
            }
            let medians = runs.map(|(_, measurements)| Measurement::from_runs(&measurements));
            let [objtag, ripgrep, _] = medians;
            println!(
                "| {kind:?} | {size} | {} | {:.1}, {:.1} | {:.0} MB |",
                medians.map(Measurement::format_times).join(" | "),
                ripgrep.wall_seconds / objtag.wall_seconds,
                ripgrep.cpu_seconds / objtag.cpu_seconds,
                objtag.peak_megabytes,
            );
        }
    }
    Ok(())
}

fn measure_scaling(sizes: &[usize]) -> Result<()> {
    println!(
        "Wall time, CPU time and peak memory: medians of {SCALING_RUNS} runs, at {sizes:?} MB\n"
    );
    for kind in LogKind::ALL {
        let logs = sizes
            .iter()
            .map(|&size| create_log(kind, size))
            .collect::<Result<Vec<_>>>()?;
        for source in [Source::File, Source::Pipe] {
            print!("| {kind:?} | {source:?} |");
            for log in &logs {
                let runs = (0..SCALING_RUNS).map(|_| measure(OBJTAG, log.path(), source));
                let median = Measurement::from_runs(&runs.collect::<Result<Vec<_>>>()?);
                print!(
                    " {}, {:.0} MB |",
                    median.format_times(),
                    median.peak_megabytes
                );
            }
            println!();
        }
    }
    Ok(())
}

fn parse_sizes(arguments: &[&str], default: &[usize]) -> Result<Vec<usize>> {
    if arguments.is_empty() {
        return Ok(default.to_vec());
    }
    arguments
        .iter()
        .map(|size| size.parse().context("expected a size in MB"))
        .collect()
}

fn run(arguments: &[&str]) -> Result<()> {
    match arguments {
        [] => run(&["ripgrep"]).and_then(|()| run(&["scaling"])),
        ["ripgrep", sizes @ ..] => compare_with_ripgrep(&parse_sizes(sizes, &[200])?),
        ["scaling", sizes @ ..] => measure_scaling(&parse_sizes(sizes, &[20, 200])?),
        ["generate", name, size] => {
            let kind = LogKind::ALL
                .into_iter()
                .find(|kind| format!("{kind:?}") == *name);
            let kind = kind.with_context(|| format!("expected one of {:?}", LogKind::ALL))?;
            Ok(write_log(
                kind,
                size.parse::<usize>()? * 1_000_000,
                io::stdout().lock(),
            )?)
        }
        _ => bail!("expected `ripgrep [MB...]`, `scaling [MB...]` or `generate KIND MB`"),
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    run(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
}
