//! Helpers and example data for the log reader's tests.

use objtag::inference::{Interpretation, ProcessConstraints};
use objtag::logs::{Annotation, Annotator, OutputFormat, Warning};
use objtag::{Permutation, Process, Target};
use serde_json::Value;

/// The obfuscator of the process in `samples/two-processes.log`, which has the lsb layout.
pub const OBFUSCATOR: u64 = 0x29f4_f1b6_3faa_ee54;

/// A description that reveals [`OBFUSCATOR`].
pub const REVEALING_LINE: &str = "<NSIndexPath: 0x29f4f1b63faaeebd> {length = 1, path = 0}";

/// The int 10 under [`OBFUSCATOR`].
pub const INT_10: u64 = 0x29f4_f1b6_3faa_e473;

/// The unobfuscated string "Intel Iris". It has too few zero bits to confirm an obfuscator.
pub const INTEL_IRIS: u64 = 0x01ab_2004_f694_2ca5;

pub const NEEDS_KEY: &str = "needs a key: see annotate --recipe";

pub const ARM_HEADER: &str = "Code Type: ARM-64 (Native)\nOS Version: iPhone OS 17.2 (21C62)\n";

pub const NO_NOTES: [&str; 0] = [];

pub fn create_annotator(target: Option<&str>, obfuscator: Option<u64>) -> Annotator {
    let target = target.map(|triple| triple.parse().unwrap());
    Annotator::new(ProcessConstraints::new(target, obfuscator, None).unwrap())
}

pub fn annotate_with(
    target: Option<&str>,
    obfuscator: Option<u64>,
    log: impl AsRef<[u8]>,
) -> Vec<Annotation> {
    create_annotator(target, obfuscator)
        .annotate_slice(log.as_ref())
        .unwrap()
}

pub fn annotate(log: impl AsRef<[u8]>) -> Vec<Annotation> {
    annotate_with(None, None, log)
}

pub fn to_notes(annotations: &[Annotation]) -> Vec<String> {
    annotations.iter().map(Annotation::to_string).collect()
}

pub fn collect_notes(log: impl AsRef<[u8]>) -> Vec<String> {
    to_notes(&annotate(log))
}

pub fn collect_notes_for(target: &str, log: impl AsRef<[u8]>) -> Vec<String> {
    to_notes(&annotate_with(Some(target), None, log))
}

/// Returns the notes and the warnings for `log` when it is read as a pipe is.
pub fn annotate_stream(log: impl std::io::Read) -> (Vec<String>, Vec<Warning>) {
    let mut output = Vec::new();
    let warnings =
        Annotator::default().annotate_stream(log, OutputFormat::Json { file: None }, &mut output);
    (parse_notes(&output), warnings.unwrap())
}

pub fn parse_json_lines(output: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(output)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

pub fn parse_notes(json_lines: &[u8]) -> Vec<String> {
    parse_json_lines(json_lines)
        .iter()
        .map(|object| object["note"].as_str().unwrap().into())
        .collect()
}

pub fn list_interpretations(annotation: &Annotation) -> impl Iterator<Item = &Interpretation> {
    annotation
        .interpretations
        .iter()
        .map(|conditional| &conditional.interpretation)
}

/// Formats each annotation as `LINE: VALUE`, followed by `?` unless it is certain.
pub fn summarize(annotations: &[Annotation]) -> Vec<String> {
    let summarize_value = |annotation: &Annotation| match annotation.false_positive {
        Some(kind) => format!("{kind:?}"),
        None if annotation.conflict.is_some() => "conflict".into(),
        None if !annotation.has_value() => "obfuscated".into(),
        None => {
            let values: Vec<_> = list_interpretations(annotation)
                .map(ToString::to_string)
                .collect();
            values.join(" or ") + if annotation.is_certain() { "" } else { "?" }
        }
    };
    annotations
        .iter()
        .map(|annotation| format!("{}: {}", annotation.line, summarize_value(annotation)))
        .collect()
}

#[track_caller]
pub fn assert_annotations(log: &str, expected: &[&str]) {
    assert_eq!(summarize(&annotate(log)), expected, "{log}");
}

/// Returns the exception for an unrecognized selector that was sent to `word`.
pub fn format_exception(class: &str, word: u64) -> String {
    format!("-[{class} count]: unrecognized selector sent to instance {word:#x}")
}

pub fn format_number_exception(word: u64) -> String {
    format_exception("__NSCFNumber", word)
}

pub fn format_string_exception(word: u64) -> String {
    format_exception("NSTaggedPointerString", word)
}

/// Returns an NSLog line of the process `Demo[300]`.
pub fn format_line(time: &str, message: &str) -> String {
    format!("2020-12-21 {time}.101 Demo[300:1] {message}\n")
}

/// Returns a process of `target` with a random obfuscator and permutation.
pub fn launch_process(rng: &mut fastrand::Rng, target: Target) -> Process {
    let format = target.format();
    let permutation_index = if format.has_permutation() {
        rng.u16(..Permutation::COUNT)
    } else {
        0
    };
    let process = Process::new(format)
        .with_obfuscator(rng.u64(..) & format.obfuscator_mask())
        .unwrap();
    process
        .with_permutation(Permutation::from_index(permutation_index))
        .unwrap()
}

/// Runs each command line, and returns it with its output and its exit status.
pub fn format_transcript(command_lines: &[&str]) -> String {
    let format_run = |line: &&str| {
        let run = crate::common::run_binary(line);
        format!(
            "$ objtag {line}\n{}{}exit {}\n\n",
            run.stdout, run.stderr, run.status
        )
    };
    command_lines.iter().map(format_run).collect()
}
