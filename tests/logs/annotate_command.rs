//! `objtag annotate`: files, pipes, encodings and errors.

use super::support::*;
use crate::common::{OBJTAG, assert_snapshot};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};
use tempfile::NamedTempFile;

const SAMPLES: [&str; 8] = [
    "debugger.txt",
    "exceptions.log",
    "kscrash.json",
    "lion.crash",
    "modern.ips",
    "pasted.log",
    "two-processes.log",
    "variables.txt",
];

/// Runs `objtag annotate` in the samples' directory, with `input` on a pipe.
fn run_annotate(args: &[&str], input: &[u8]) -> Output {
    let mut command = assert_cmd::Command::new(OBJTAG);
    command
        .current_dir("tests/logs/samples")
        .arg("annotate")
        .args(args)
        .write_stdin(input)
        .output()
        .unwrap()
}

fn run_successfully(args: &[&str]) -> String {
    let output = run_annotate(args, b"");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

fn create_file(contents: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    file
}

/// Annotates a file with the contents `log`, from which standard input is redirected.
fn annotate_redirected(log: &[u8], args: &[&str]) -> Vec<u8> {
    let stdin = create_file(log).reopen().unwrap();
    let output = Command::new(OBJTAG)
        .arg("annotate")
        .args(args)
        .stdin(stdin)
        .output()
        .unwrap();
    assert!(output.status.success());
    output.stdout
}

fn read_sample(name: &str) -> String {
    fs::read_to_string(format!("tests/logs/samples/{name}")).unwrap()
}

#[test]
fn samples_as_text_and_json() {
    assert_snapshot("logs_annotate", &run_successfully(&SAMPLES));
    assert_snapshot(
        "logs_annotate_json",
        &run_successfully(&[&["--json"][..], &SAMPLES].concat()),
    );
}

/// Converts each hex word to upper case, including its `0X`.
fn uppercase_words(log: &str) -> String {
    let mut parts = log.split("0x");
    let mut result = parts.next().unwrap().to_owned();
    for part in parts {
        let (digits, rest) = part.split_at(
            part.find(|c: char| !c.is_ascii_hexdigit())
                .unwrap_or(part.len()),
        );
        result += &format!("0X{}{rest}", digits.to_uppercase());
    }
    result
}

#[test]
fn encoding_and_line_endings_do_not_change_the_annotations() {
    for name in SAMPLES {
        let log = read_sample(name);
        let encode_utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{log}")
                .encode_utf16()
                .flat_map(to_bytes)
                .collect()
        };
        // Invalid bytes between tokens would be a syntax error in JSON.
        let line_ending: &[u8] = if log.starts_with('{') {
            b" \n"
        } else {
            b" \xff\xc3\0\n"
        };
        let variants: [Vec<u8>; 9] = [
            log.replace('\n', "\r").into(),
            log.replace(' ', "\u{a0}").into(),
            log.replace('\n', "\r\n").into(),
            format!("\u{feff}{log}").into(),
            encode_utf16(u16::to_le_bytes),
            encode_utf16(u16::to_be_bytes),
            log.lines()
                .flat_map(|line| [line.as_bytes(), line_ending].concat())
                .collect(),
            uppercase_words(&log).into(),
            log.trim_end().into(),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(annotate(variant), annotate(&log), "{name}, variant {index}");
        }
    }
}

#[test]
fn utf16_is_written_as_utf8() {
    let log = read_sample("two-processes.log");
    let utf16: Vec<u8> = format!("\u{feff}{log}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        annotate_redirected(&utf16, &[]),
        annotate_redirected(log.as_bytes(), &[])
    );
}

#[test]
fn every_byte_is_copied_and_notes_precede_line_endings() {
    let line: &[u8] =
        b"\xff\0 -[__NSCFNumber length]: unrecognized selector sent to instance 0x127";
    let filler = vec![b'.'; 3 << 20];
    let build_log = |note: &[u8]| {
        [
            b"\xef\xbb\xbf",
            line,
            note,
            b"\r\n",
            &filler,
            line,
            note,
            b"\n\n",
            line,
            note,
        ]
        .concat()
    };
    let (log, expected) = (
        build_log(b""),
        build_log(b"  [objtag 0x127: int 1, if unobfuscated]"),
    );
    assert!(annotate_redirected(&log, &[]) == expected);
    assert!(run_annotate(&[], &log).stdout == expected);
}

#[test]
fn pipe_is_annotated_line_by_line() {
    let mut child = Command::new(OBJTAG)
        .arg("annotate")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut output_lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let expected_notes = [
        "obfuscated string",
        "index path [0]",
        "int 10]",
        "obfuscated number",
    ];
    for (line, note) in read_sample("two-processes.log").lines().zip(expected_notes) {
        // Truncated JSON must not delay the line after it.
        writeln!(stdin, "{{\"truncated\": \"sho\n{line}").unwrap();
        let actual = output_lines.nth(1).unwrap().unwrap();
        assert!(
            actual.starts_with(line) && actual.contains(note),
            "{actual}"
        );
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn header_that_contradicts_the_target_is_a_warning() {
    let output = run_annotate(&["--target", "iOS 17", "lion.crash"], b"");
    let expected =
        "objtag: lion.crash: the log is from x86_64 macOS 10.7, which contradicts --target\n";
    assert_eq!(
        (output.status.code(), str::from_utf8(&output.stderr)),
        (Some(0), Ok(expected))
    );
}

#[test]
fn missing_file_does_not_stop_the_others() {
    let output = run_annotate(&["absent.log", "-"], b"text\n");
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(2), &b"text\n"[..])
    );
    let expected = format!(
        "objtag: absent.log: {}\n",
        File::open("absent.log").unwrap_err()
    );
    assert_eq!(str::from_utf8(&output.stderr), Ok(&*expected));
}

#[test]
fn output_that_is_appended_to_the_input_is_rejected() {
    let file = create_file(b"0x127\n");
    let path = file.path().to_str().unwrap();
    for args in [&["annotate", path][..], &["annotate"], &["decode"]] {
        let stdout = File::options().append(true).open(path).unwrap();
        let output = Command::new(OBJTAG)
            .args(args)
            .stdin(file.reopen().unwrap())
            .stdout(stdout)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{args:?}");
        assert!(
            output
                .stderr
                .ends_with(b"the input file is also the output file\n")
        );
        assert_eq!(fs::read(path).unwrap(), b"0x127\n");
    }
}

#[test]
fn closed_output_ends_the_command_successfully() {
    let file = create_file(
        format_line("10:00:00", REVEALING_LINE)
            .repeat(50_000)
            .as_bytes(),
    );
    let mut command = Command::new(OBJTAG);
    let mut child = command
        .arg("annotate")
        .arg(file.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn recipe_prints_the_key_header() {
    let expected = fs::read_to_string("adapters/foundation/objtag_key.h").unwrap();
    assert_eq!(run_successfully(&["--recipe"]), expected);
}
