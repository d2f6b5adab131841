//! Logs that exceed a buffer or a limit.

use super::support::*;
use objtag::logs::{Annotator, MAX_LINE_BYTES, MAX_PROCESSES, OutputFormat, Warning};
use serde_json::json;
use std::io::{self, Cursor, Read};

/// Returns the notes and the warnings for `log` when it is read as a file is.
fn annotate_file(log: &str) -> (Vec<String>, Vec<Warning>) {
    let annotator = create_annotator(Some("x86_64-apple-macos12"), None);
    let mut output = Vec::new();
    let warnings = annotator.annotate_seekable(
        Cursor::new(log),
        OutputFormat::Json { file: None },
        &mut output,
    );
    (parse_notes(&output), warnings.unwrap())
}

#[test]
fn line_explains_an_earlier_one_in_another_chunk() {
    let filler = "Demo[7:1] nothing happened at 0x1001\n".repeat(10_000);
    let log = include_str!("samples/two-processes.log").replace('\n', &format!("\n{filler}"));
    let mut output = Vec::new();
    Annotator::default()
        .annotate_seekable(
            Cursor::new(log),
            OutputFormat::Json { file: None },
            &mut output,
        )
        .unwrap();
    let objects = parse_json_lines(&output);
    let actual: Vec<_> = objects
        .iter()
        .map(|object| json!([object["line"], object["value"]]))
        .collect();
    assert_eq!(
        json!(actual),
        json!([[1, "123"], [10_002, [0]], [20_003, "10"], [30_004, null]])
    );
}

#[test]
fn last_line_explains_more_words_than_the_cache_holds() {
    // The cache counts the length of a free-form line for each of its words, so these need 50 MB.
    let line = format_line("10:00:00", &format!("{INT_10:#x}{:480}", " ").repeat(100));
    let log = line.repeat(10) + &format_line("10:00:00", REVEALING_LINE);
    let (notes, warnings) = annotate_file(&log);
    assert_eq!((notes.len(), warnings), (11, vec![]));
    assert_eq!(notes[..10], ["int 10"; 10]);
}

#[test]
fn process_table_evicts_least_recently_used() {
    let exception = format_number_exception(INT_10);
    let mut log = format_line("10:00:00", REVEALING_LINE);
    for pid in 1000..1000 + MAX_PROCESSES * 2 {
        log += &format!("A[{pid}:1] objc_debug_taggedpointer_obfuscator = {OBFUSCATOR:#x}\n");
        if pid % 5000 == 0 {
            log += &format_line("10:00:00", &exception);
        }
    }
    log += &format!(
        "{}A[1000:1] {exception}\n",
        format_line("10:00:00", &exception)
    );
    let (notes, warnings) = annotate_file(&log);
    assert_eq!(
        notes[notes.len() - 2..],
        [
            "int 10",
            &format!("obfuscated number, sent count; {NEEDS_KEY}")
        ]
    );
    assert_eq!(warnings, [Warning::TooManyProcesses]);
}

#[test]
fn json_export_beyond_the_size_limit_loses_no_event() {
    let key = format!("{INT_10:#x}=int:10");
    let exception = format_string_exception(INTEL_IRIS ^ OBFUSCATOR);
    let event = format!(
        "{{\n\"value\": \"{exception}\",\n\"padding\": \"{:1$}\",\n\"objtag\": \"{key}\"\n}}",
        "", 60_000
    );
    let log = format!("{{\"events\": [\n{}\n]}}\n", vec![event; 300].join(",\n"));
    assert!(log.len() > 17 << 20);
    assert_eq!(annotate_file(&log).0, ["string \"Intel Iris\""; 300]);
}

/// A parser that reread the buffered text after each read would take minutes here.
#[test]
fn stream_of_pretty_printed_json_may_arrive_in_small_reads() {
    struct SmallReads<'a>(&'a [u8]);
    impl Read for SmallReads<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(64).read(buffer)
        }
    }
    let padding = format!(
        "\"padding\": [\n{}0],\n\"crash\"",
        "        1,\n".repeat(100_000)
    );
    let log = include_str!("samples/kscrash.json").replace("\"crash\"", &padding);
    assert_eq!(
        annotate_stream(SmallReads(log.as_bytes())).0,
        ["string \"1\", in x24 of crashed thread 0"]
    );
}

#[test]
fn line_beyond_the_limit_is_an_error_after_the_preceding_lines() {
    let log = b"first\n".chain(io::repeat(b'.').take(MAX_LINE_BYTES as u64 + 1));
    let mut output = Vec::new();
    let error = Annotator::default()
        .annotate_stream(log, OutputFormat::Text, &mut output)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 2 is longer than the limit of 256 MiB"
    );
    assert_eq!(output, b"first\n");
}

#[test]
fn elements_of_an_endless_array_are_written_as_they_end() {
    /// Copies the output so far when it is read, which is when a pipe would block.
    struct OutputProbe<'a>(&'a tempfile::NamedTempFile, &'a mut String);
    impl Read for OutputProbe<'_> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            *self.1 = std::fs::read_to_string(self.0)?;
            Ok(0)
        }
    }
    let element = format!(
        "{{\n  \"eventMessage\" : \"{}\"\n}}",
        format_number_exception(0x127)
    );
    let (output, mut output_before_end) = (tempfile::NamedTempFile::new().unwrap(), String::new());
    let log = Cursor::new(format!("[{element},{element},{{\n"))
        .chain(OutputProbe(&output, &mut output_before_end));
    Annotator::default()
        .annotate_stream(log, OutputFormat::Text, output.as_file())
        .unwrap();
    assert_eq!(output_before_end.matches("int 1").count(), 2);
}
