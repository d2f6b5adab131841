//! `objtag decode`.

use crate::process::{ProcessArgs, find_inferred_rule};
use crate::{Status, print_error, stdio};
use anstream::AutoStream;
use anyhow::Context;
use encoding_rs_io::DecodeReaderBytesBuilder;
use objtag::inference::{Alternative, Decoding, Interpretation, ProcessConstraints, SwiftWord};
use objtag::suite::Request;
use objtag::text::{bit_fields, parse_word, render_diagram, unobfuscated_word};
use objtag::{Envelope, Process, Target};
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};

/// The maximum length of a line of standard input.
const MAX_LINE_BYTES: usize = 4096;

const BUFFER_BYTES: usize = 256 << 10;

const OBFUSCATOR_HINT: &str =
    "  needs    --obfuscator, from `p/x objc_debug_taggedpointer_obfuscator` in lldb or from
           `objtag recover`; it is 0 if obfuscation was off";

#[derive(clap::Args)]
#[command(after_help = "\
For one word, it prints a diagram of the bit fields. For several, it prints one line each. Without
--target, it lists every possible interpretation with its assumption.

Examples:
  objtag decode 0x1ab2004f6942ca5
  objtag decode --target x86_64-apple-macos10.14 --obfuscator 0x56b19f9c27848d66 0x56b19f9c14b6bc53")]
pub struct DecodeArgs {
    #[command(flatten)]
    process: ProcessArgs,

    /// Print one JSON object per line
    #[arg(long)]
    json: bool,

    /// Hex or decimal words. If there are none, they are read from standard input, one per line
    #[arg(value_name = "WORD", allow_negative_numbers = true)]
    words: Vec<String>,
}

pub fn run(args: DecodeArgs) -> anyhow::Result<Status> {
    let constraints = args.process.to_constraints()?;
    if let [word] = &args.words[..]
        && !args.json
    {
        let word = parse_word(word)?;
        let decoding = constraints.decode(word);
        let mut text = Vec::new();
        write_details(&mut text, word, &decoding, args.process.target)?;
        AutoStream::auto(io::stdout()).write_all(&text)?;
        return Ok(Status::from_success(decoding.has_value()));
    }
    let mut printer = LinePrinter {
        process: constraints.to_process(),
        constraints,
        is_json: args.json,
        buffer: Vec::new(),
        output: stdio::open_stdout()?,
        status: Status::Success,
    };
    if args.words.is_empty() {
        stdio::check_distinct_from_stdout(&stdio::open_stdin()?).context("standard input")?;
        printer.print_lines(io::stdin())?;
    }
    for word in &args.words {
        match parse_word(word) {
            Ok(word) => printer.print_word(word)?,
            Err(error) => printer.print_error(error)?,
        }
    }
    printer.flush()?;
    Ok(printer.status)
}

/// Prints one line for each word.
struct LinePrinter<W> {
    constraints: ProcessConstraints,
    /// The process, if `constraints` determine it. It decodes much faster.
    process: Option<Process>,
    is_json: bool,
    buffer: Vec<u8>,
    output: W,
    status: Status,
}

impl<W: Write> LinePrinter<W> {
    fn print_word(&mut self, word: u64) -> io::Result<()> {
        let decoding = match &self.process {
            Some(process) => Decoding::Unique(
                process
                    .unpack(word)
                    .map_or(Interpretation::Untagged, Interpretation::Tagged),
            ),
            None => self.constraints.decode(word),
        };
        self.status = self.status.max(Status::from_success(decoding.has_value()));
        if self.is_json {
            decoding.write_json(word, &mut self.buffer);
            self.buffer.push(b'\n');
        } else {
            writeln!(self.buffer, "{word:#018x}  {decoding}")?;
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.buffer)?;
        self.buffer.clear();
        self.output.flush()
    }

    fn print_error(&mut self, message: impl Display) -> io::Result<()> {
        self.status = Status::Error;
        self.flush()?;
        print_error(message);
        Ok(())
    }

    /// Prints the word on each line of `input`, and an error for each line that has none.
    fn print_lines(&mut self, input: impl Read) -> io::Result<()> {
        let utf8 = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let mut input = BufReader::with_capacity(BUFFER_BYTES, utf8);
        let mut line_number = 0;
        loop {
            // Process all complete lines in the buffer at once, or else wait for one line.
            let available = input.fill_buf()?;
            if let Some(last_end) = memchr::memrchr(b'\n', available) {
                let lines = to_text(&available[..=last_end]);
                let mut start = 0;
                for end in memchr::memchr_iter(b'\n', lines.as_bytes()) {
                    line_number += 1;
                    self.print_line(line_number, &lines[start..end])?;
                    start = end + 1;
                }
                input.consume(last_end + 1);
            } else {
                let mut line = Vec::new();
                if input
                    .by_ref()
                    .take(MAX_LINE_BYTES as u64 + 1)
                    .read_until(b'\n', &mut line)?
                    == 0
                {
                    return Ok(());
                }
                line_number += 1;
                self.print_line(line_number, to_text(&line).trim_end_matches('\n'))?;
                if !line.ends_with(b"\n") {
                    input.skip_until(b'\n')?;
                }
            }
            self.flush()?;
        }
    }

    #[inline]
    fn print_line(&mut self, line_number: u64, line: &str) -> io::Result<()> {
        if line.len() > MAX_LINE_BYTES {
            return self.print_error(format_args!(
                "line {line_number}: expected one word, not over {MAX_LINE_BYTES} bytes"
            ));
        }
        match parse_word(line.trim_ascii()) {
            Ok(word) => self.print_word(word),
            Err(_) if line.trim().is_empty() => Ok(()),
            Err(error) => self.print_error(format_args!("line {line_number}: {error}")),
        }
    }
}

/// Like `String::from_utf8_lossy`, but several times faster on valid input.
fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Writes each interpretation of `word`, and the bit fields of the most likely one.
fn write_details(
    output: &mut impl Write,
    word: u64,
    decoding: &Decoding,
    target: Option<Target>,
) -> io::Result<()> {
    let bold = anstyle::Style::new().bold();
    write!(output, "{word:#018x}  ")?;
    match decoding {
        Decoding::Unique(interpretation) => writeln!(output, "{bold}{interpretation}{bold:#}")?,
        Decoding::Ambiguous {
            payload: Some(payload),
            ..
        } => {
            writeln!(
                output,
                "payload {payload:#x}; the tag depends on --permutation"
            )?;
        }
        Decoding::Ambiguous { payload: None, .. } => writeln!(output, "depends on --target")?,
    }
    if let Some(swift_word) = SwiftWord::from_word(word) {
        writeln!(output, "  probably {swift_word}")?;
    }
    match decoding {
        Decoding::Unique(interpretation) => {
            write_remark(output, interpretation, target)?;
            write_fields(output, word, interpretation)?;
        }
        Decoding::Ambiguous { alternatives, .. } => {
            for (index, alternative) in alternatives.iter().enumerate() {
                let Alternative {
                    interpretation,
                    assumption,
                } = alternative;
                writeln!(
                    output,
                    "\n{bold}{interpretation}{bold:#}\n  assumes  {assumption}"
                )?;
                write_remark(output, interpretation, target)?;
                if index == 0 {
                    write_fields(output, word, interpretation)?;
                }
            }
        }
    }
    Ok(())
}

/// Writes how to get the obfuscator, or the inferred rule on which `interpretation` depends.
fn write_remark(
    output: &mut impl Write,
    interpretation: &Interpretation,
    target: Option<Target>,
) -> io::Result<()> {
    let find_rule = |envelope: Envelope| {
        find_inferred_rule(target?, Request::Decode(unobfuscated_word(envelope)))
    };
    match *interpretation {
        Interpretation::Obfuscated => writeln!(output, "{OBFUSCATOR_HINT}"),
        Interpretation::Tagged(envelope) if let Some(rule) = find_rule(envelope) => {
            writeln!(output, "  inferred {}: {}", rule.id, rule.statement)
        }
        _ => Ok(()),
    }
}

/// Writes the class, the payload and the bit fields of a tagged word.
fn write_fields(
    output: &mut impl Write,
    word: u64,
    interpretation: &Interpretation,
) -> io::Result<()> {
    let Interpretation::Tagged(envelope) = *interpretation else {
        return Ok(());
    };
    let tag = envelope.tag();
    writeln!(
        output,
        "  class    {}, tag {}",
        tag.class_name().unwrap_or("unknown"),
        tag.number()
    )?;
    writeln!(output, "  payload  {:#x}", envelope.payload())?;
    let deobfuscated = unobfuscated_word(envelope);
    if deobfuscated != word {
        writeln!(output, "  word     {deobfuscated:#018x} when deobfuscated")?;
    }
    writeln!(output)?;
    for line in render_diagram(&bit_fields(envelope), deobfuscated) {
        writeln!(output, "  {line}")?;
    }
    Ok(())
}
