//! Faulty adapters and implementations, and ways to run them.

use crate::common::{OBJTAG, Run, run_binary_with_input};
use objtag::harness::{
    self, Capabilities, CheckOptions, FuzzOptions, Implementation, Reference, Report, bugs,
};
use objtag::suite::{Answer, Operation, Request, Setting};
use serde_json::Value;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

/// Compiles `fixtures/faulty_adapter.c`, and returns the path of the program.
fn build_fixture(name: &str, flags: &[&str]) -> String {
    let directory = env!("CARGO_TARGET_TMPDIR");
    // Another test process may be running the previous build, so the new one is renamed over it.
    let (temporary, path) = (
        format!("{directory}/{name}.{}", std::process::id()),
        format!("{directory}/{name}"),
    );
    let source = "tests/harness/fixtures/faulty_adapter.c";
    assert!(
        Command::new("cc")
            .args(flags)
            .args([source, "-o", &temporary])
            .status()
            .unwrap()
            .success()
    );
    fs::rename(temporary, &path).unwrap();
    path
}

pub static FAULTY_ADAPTER: LazyLock<String> = LazyLock::new(|| build_fixture("faulty", &["-O1"]));
pub static SANITIZED_ADAPTER: LazyLock<String> =
    LazyLock::new(|| build_fixture("sanitized", &["-g", "-fsanitize=address,undefined"]));

/// A temporary directory, and a way to run objtag on files in it.
pub struct TestDir(tempfile::TempDir);

impl TestDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Splits `line` at spaces. `@NAME` is a file in this directory, and `FAULTY`, `SANITIZED` and `OBJTAG`
    /// are those programs. `fuzz` saves to `@saved` unless the line says otherwise.
    fn expand_arguments(&self, line: &str) -> Vec<String> {
        let line = if line.contains("--save") {
            line.into()
        } else {
            line.replacen("fuzz ", "fuzz --save @saved ", 1)
        };
        let expand = |word: &str| match word {
            "FAULTY" => FAULTY_ADAPTER.clone(),
            "SANITIZED" => SANITIZED_ADAPTER.clone(),
            "OBJTAG" => OBJTAG.into(),
            _ => word
                .strip_prefix('@')
                .map_or(word.into(), |name| self.path(name)),
        };
        line.split_whitespace().map(expand).collect()
    }

    pub fn run(&self, line: &str) -> Run {
        run_binary_with_input(
            &Vec::from_iter(self.expand_arguments(line).iter().map(String::as_str)),
            "",
        )
    }

    /// Runs `line` on an adapter that is the shell `script`, in which `$0` is objtag.
    pub fn run_with_script(&self, line: &str, script: &str) -> Run {
        let arguments = self.expand_arguments(line);
        let arguments = arguments
            .iter()
            .map(String::as_str)
            .chain(["--", "sh", "-c", script, OBJTAG]);
        run_binary_with_input(&Vec::from_iter(arguments), "")
    }

    /// A command for `line`, for a test that signals or kills objtag.
    pub fn make_command(&self, line: &str) -> Command {
        let mut command = Command::new(OBJTAG);
        command.args(self.expand_arguments(line));
        command
    }
}

pub fn run_objtag(line: &str) -> Run {
    TestDir::new().run(line)
}

pub fn run_with_script(line: &str, script: &str) -> Run {
    TestDir::new().run_with_script(line, script)
}

pub fn parse_json(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}

/// The only finding in the JSON report of `run`.
#[track_caller]
pub fn parse_only_finding(run: &Run) -> Value {
    let groups = parse_json(run)["groups"].take();
    assert_eq!(groups.as_array().unwrap().len(), 1, "{groups}");
    groups[0].clone()
}

/// Asserts the exit status of `run`, and that its output contains each of `fragments`.
#[track_caller]
pub fn assert_run(run: &Run, status: i32, fragments: &[&str]) {
    let output = format!("{}{}", run.stdout, run.stderr);
    assert_eq!(run.status, status, "{output}");
    for fragment in fragments {
        assert!(
            output.contains(fragment),
            "{fragment:?} is not in:\n{output}"
        );
    }
}

/// A script that runs the reference with `bug_options`, and adds `lines` to its declaration.
pub fn make_declaring_script(lines: &str, bug_options: &str) -> String {
    format!(
        "$0 adapter {bug_options} | {{ while read -r line && [ \"$line\" != ready ]; do echo \"$line\"; done; printf '{lines}\\nready\\n'; exec cat; }}"
    )
}

/// A script for one release that replies `untagged` to every word, but runs `command` on the word for 123
/// in the vector `observed/founding-1/int-123`.
pub fn make_failing_script(command: &str) -> String {
    format!(
        "read greeting; printf 'protocol 1\\nname sh\\noperations decode\\ntargets x86_64-apple-macos10.14\\nready\\n'
        while read serial operation word rest; do case $operation$word in
            process*) echo $serial ok ;;
            decode0x56b19f9c2784f641) echo 'diagnostic output' >&2; {command} ;;
            decode*) echo $serial untagged ;;
        esac; done"
    )
}

pub fn wait_until<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let sleep = |_| std::thread::sleep(Duration::from_millis(10));
    (0..12_000)
        .map(sleep)
        .find_map(|()| poll())
        .expect("the condition did not hold within two minutes")
}

pub fn make_reference_with_bugs(names: &[&str]) -> Reference {
    Reference {
        injected_bugs: names
            .iter()
            .map(|name| bugs::find_by_name(name).unwrap())
            .collect(),
    }
}

/// The reference, with its own declaration and a function that can change each reply.
pub struct StubImplementation<F> {
    capabilities: Capabilities,
    reference: Reference,
    change_reply: F,
}

impl<F> StubImplementation<F> {
    pub fn with_bugs(self, names: &[&str]) -> Self {
        Self {
            reference: make_reference_with_bugs(names),
            ..self
        }
    }
}

impl<F: FnMut(&Setting, &Request, Answer) -> Answer> Implementation for StubImplementation<F> {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn answer(&mut self, setting: &Setting, request: &Request) -> Answer {
        (self.change_reply)(setting, request, self.reference.answer(setting, request))
    }
}

/// A stub that declares every operation, and then `declaration_lines`.
pub fn make_stub<F: FnMut(&Setting, &Request, Answer) -> Answer>(
    declaration_lines: &[&str],
    change_reply: F,
) -> StubImplementation<F> {
    let mut capabilities = Capabilities::new("stub", Operation::ALL.iter().copied());
    for line in declaration_lines {
        capabilities.parse_line(line).unwrap();
    }
    StubImplementation {
        capabilities,
        reference: Reference::default(),
        change_reply,
    }
}

pub fn keep_reply(_: &Setting, _: &Request, answer: Answer) -> Answer {
    answer
}

/// A decoder for the three layouts that applies `change_reply` to each correct reply.
pub fn make_decoder(mut change_reply: impl FnMut(Answer) -> Answer) -> impl Implementation {
    let lines = [
        "operations decode",
        "targets x86_64-apple-macos arm64-apple-ios",
    ];
    make_stub(&lines, move |_, _, answer| change_reply(answer))
}

pub fn make_number_decoder(change_value: fn(i128) -> i128) -> impl Implementation {
    make_decoder(move |answer| match answer {
        Answer::Number { ty, value } => Answer::Number {
            ty,
            value: change_value(value),
        },
        other => other,
    })
}

pub fn run_check(implementation: &mut impl Implementation) -> Report {
    harness::check(implementation, &CheckOptions::default())
}

pub fn run_fuzz(implementation: &mut impl Implementation, case_count: u64) -> Report {
    let options = FuzzOptions {
        seed: 1,
        cases: Some(case_count),
        ..FuzzOptions::default()
    };
    harness::fuzz(implementation, &options, |_| ())
}

/// The bug of each finding in sorted order, with `?` for a finding that has none.
pub fn list_bug_names(report: &Report) -> Vec<&'static str> {
    let mut names = Vec::from_iter(
        report
            .findings
            .iter()
            .map(|finding| finding.bug.map_or("?", |bug| bug.name)),
    );
    names.sort_unstable();
    names
}
