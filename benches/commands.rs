//! Compares the commands with their baselines: `cargo bench --bench commands`.
//!
//! It needs `cc`, Python and GNU time.

mod common;

use common::{compile_c, generate_word, print_row};
use objtag::suite::Setting;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const OBJTAG: &str = env!("CARGO_BIN_EXE_objtag");
const C_DECODER_DIRECTORY: &str = "adapters/templates/c-decoder";

/// Builds a command from `arguments` that are separated by spaces.
fn build_command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    // Cargo's library path would slow the start of every program.
    command
        .args(arguments.split_whitespace())
        .env_remove("LD_LIBRARY_PATH")
        .env(
            "PYTHONPATH",
            "adapters/templates/python:adapters/examples/python",
        );
    command
}

/// Runs `command` with its output read through a pipe, and returns the seconds from start to exit.
fn time_command(command: &mut Command, input: Option<&Path>, expected_status: i32) -> f64 {
    command
        .stdin(input.map_or(Stdio::null(), |path| File::open(path).unwrap().into()))
        .stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut output = io::BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    io::copy(&mut output, &mut io::sink()).unwrap();
    let status = child.wait().unwrap();
    assert_eq!(status.code(), Some(expected_status), "{command:?}");
    start.elapsed().as_secs_f64()
}

fn measure_median(run_count: usize, run: impl FnMut() -> f64) -> f64 {
    let mut times: Vec<_> = std::iter::repeat_with(run).take(run_count).collect();
    times.sort_by(f64::total_cmp);
    times[run_count / 2]
}

/// Returns the median seconds of `run_count` successful runs of `program`.
fn time_program(
    run_count: usize,
    program: impl AsRef<OsStr>,
    arguments: &str,
    input: Option<&Path>,
) -> f64 {
    measure_median(run_count, || {
        time_command(&mut build_command(&program, arguments), input, 0)
    })
}

struct Benchmark {
    directory: tempfile::TempDir,
    rng: fastrand::Rng,
    setting: Setting,
    /// The name and the peak resident megabytes of each run whose memory was measured.
    memory_rows: Vec<(String, f64)>,
}

impl Benchmark {
    fn record_peak_memory(&mut self, name: String, arguments: &str, input: Option<&Path>) {
        let report_path = self.directory.path().join("memory");
        let mut command = build_command("time", "-f %M -o");
        command
            .arg(&report_path)
            .arg(OBJTAG)
            .args(arguments.split(' '));
        time_command(&mut command, input, 0);
        let kilobytes: f64 = fs::read_to_string(report_path)
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        self.memory_rows.push((name, kilobytes / 1024.0));
    }

    /// Compiles the example adapter with the `objtag_decoder.h` of `decoder_directory`.
    fn compile_c_adapter(&self, name: &str, decoder_directory: &Path) -> PathBuf {
        let include_flag = format!("-I{}", decoder_directory.display());
        let source = "adapters/examples/c/adapter.c";
        let arguments = ["-Iadapters/templates/c", &include_flag, source];
        compile_c(self.directory.path(), name, &arguments)
    }

    /// Compares `decode --json` with a Python script.
    fn measure_decode_stream(&mut self, word_count: u32) {
        let setting = self.setting;
        let input_path = self.directory.path().join("words");
        let mut file = BufWriter::new(File::create(&input_path).unwrap());
        for _ in 0..word_count {
            let word = generate_word(&mut self.rng, &setting, "nsd");
            writeln!(file, "{word:#018x}").unwrap();
        }
        file.flush().unwrap();

        let name = format!("`decode --json`, {word_count} words");
        let arguments = format!("decode --json {setting}");
        let script_arguments = format!(
            "benches/baselines/decode_json.py {}",
            setting.format_fields()
        );
        let objtag = time_program(5, OBJTAG, &arguments, Some(&input_path));
        let baseline = time_program(1, "python3", &script_arguments, Some(&input_path));
        print_row(&name, objtag * 1e3, baseline * 1e3, "ms");
        self.record_peak_memory(name, &arguments, Some(&input_path));
    }

    /// Compares commands that handle one word with an empty C program.
    fn measure_startup(&mut self) {
        let setting = self.setting;
        let empty_program = compile_c(
            self.directory.path(),
            "empty",
            &["benches/baselines/empty.c"],
        );
        let word = generate_word(&mut self.rng, &setting, "s");
        for (name, arguments) in [
            ("`decode WORD`", "decode 0x1ab2004f6942ca5".into()),
            (
                "`decode PROCESS WORD`",
                format!("decode {setting} {word:#x}"),
            ),
            (
                "`encode PROCESS TYPE VALUE`",
                format!("encode {setting} int 1"),
            ),
        ] {
            let objtag = time_program(501, OBJTAG, &arguments, None);
            let baseline = time_program(501, &empty_program, "", None);
            print_row(name, objtag * 1e3, baseline * 1e3, "ms");
        }
    }

    /// Times `check`, and compares `fuzz` with starting one process for each case.
    fn measure_passing_adapters(&mut self) {
        let c_adapter = self.compile_c_adapter("adapter", C_DECODER_DIRECTORY.as_ref());
        let requests_path = self.directory.path().join("case");
        let requests = "objtag 1\n1 process x86_64-apple-macos10.12 0x0 0,1,2,3,4,5,6,7\n2 decode 0x127\nflush\n";
        fs::write(&requests_path, requests).unwrap();
        // The C adapter starts fastest, so it is the strictest baseline for both adapters.
        let baseline = time_program(501, &c_adapter, "", Some(&requests_path));

        for (name, adapter) in [
            ("reference", format!("{OBJTAG} adapter")),
            ("C", c_adapter.display().to_string()),
        ] {
            let fuzz_arguments =
                |case_count: u32| format!("fuzz --cases {case_count} -- {adapter}");
            let seconds_per_case = time_program(3, OBJTAG, &fuzz_arguments(10_000_000), None) / 1e7;
            let row_name = format!("One case of `fuzz`, {name} adapter");
            print_row(&row_name, seconds_per_case * 1e6, baseline * 1e6, "µs");

            let seconds = time_program(11, OBJTAG, &format!("check -- {adapter}"), None);
            println!("| `check`, {name} adapter | {:.2} ms | | |", seconds * 1e3);

            for case_count in [100_000, 10_000_000] {
                let row_name = format!("`fuzz`, {name} adapter, {case_count} cases");
                self.record_peak_memory(row_name, &fuzz_arguments(case_count), None);
            }
        }
    }

    /// Times `check` on C adapters that have a bug, which includes the time for triage.
    fn measure_failing_adapters(&self) {
        let source = fs::read_to_string(format!("{C_DECODER_DIRECTORY}/objtag_decoder.h")).unwrap();
        let directory = self.directory.path();
        for (area, original, replacement) in [
            ("dates", "0x3ef", "0x3ee"),
            ("split layout", "word, 3, 60", "word, 4, 60"),
        ] {
            let mutated_source = source.replace(original, replacement);
            fs::write(directory.join("objtag_decoder.h"), mutated_source).unwrap();
            let adapter = self.compile_c_adapter("mutant", directory);
            let seconds = measure_median(11, || {
                time_command(build_command(OBJTAG, "check --").arg(&adapter), None, 1)
            });
            let milliseconds = seconds * 1e3;
            println!("| `check`, C adapter with a bug in its {area} | {milliseconds:.2} ms | | |");
        }
    }
}

fn measure_parallel_fuzzing() {
    let [one_job, two_jobs] = [1, 2].map(|job_count| {
        let adapter = "python3 adapters/examples/python/adapter.py";
        let arguments = format!("fuzz --cases 2000000 --jobs {job_count} -- {adapter}");
        time_program(3, OBJTAG, &arguments, None)
    });
    let name = "`fuzz --jobs 2` against one job, Python adapter";
    print_row(name, two_jobs, one_job, "s");
}

fn main() {
    let mut rng = fastrand::Rng::new();
    let [_, _, setting] = common::generate_settings(&mut rng);
    let mut benchmark = Benchmark {
        directory: tempfile::tempdir().unwrap(),
        rng,
        setting,
        memory_rows: Vec::new(),
    };
    common::print_table_header();
    benchmark.measure_decode_stream(10_000);
    benchmark.measure_decode_stream(10_000_000);
    benchmark.measure_startup();
    benchmark.measure_passing_adapters();
    benchmark.measure_failing_adapters();
    measure_parallel_fuzzing();

    println!("\n| Operation | Peak memory |\n|---|---|");
    for (name, megabytes) in benchmark.memory_rows {
        println!("| {name} | {megabytes:.1} MB |");
    }
}
