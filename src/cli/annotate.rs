//! `objtag annotate`.

use crate::process::ProcessArgs;
use crate::{Status, print_error, stdio};
use objtag::logs::{Annotator, LogError, OutputFormat, Warning};
use objtag::text::escape_control;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "\
It reads NSLog and unified logs, LLDB sessions, .crash and .ips reports, and the exports of
Crashlytics, Sentry, Bugsnag and KSCrash. The target comes from a report's header, and each process's
obfuscator from its recovery key (see --recipe) or from a line that prints a word with its value. In a
file, that obfuscator also decodes the words on earlier lines. A pipe is annotated as it arrives.

Examples:
  objtag annotate Demo.ips
  objtag annotate --recipe > objtag_key.h
  log stream --process Demo | objtag annotate --target arm64-apple-macos15")]
pub struct AnnotateArgs {
    #[command(flatten)]
    process: ProcessArgs,

    /// Print only the annotations, one JSON object per line
    #[arg(long)]
    json: bool,

    /// Print the C header with which an app adds a recovery key to its crash reports
    #[arg(long, exclusive = true)]
    recipe: bool,

    /// The logs, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn run(args: AnnotateArgs) -> anyhow::Result<Status> {
    if args.recipe {
        io::stdout().write_all(include_bytes!("../../adapters/foundation/objtag_key.h"))?;
        return Ok(Status::Success);
    }
    let annotator = Annotator::new(args.process.to_constraints()?);
    let mut output = stdio::open_stdout()?;
    let mut status = Status::Success;
    for path in &args.files {
        let path = Some(path.as_path()).filter(|&path| path != "-");
        let file_name = path.map(Path::to_string_lossy);
        let label = escape_control(file_name.as_deref().unwrap_or("standard input"));
        let format = if args.json {
            OutputFormat::Json {
                file: file_name.as_deref(),
            }
        } else {
            OutputFormat::Text
        };
        match annotate_file(&annotator, path, format, &mut output) {
            Ok(warnings) => {
                for warning in warnings {
                    print_error(format_args!("{label}: {warning}"));
                }
            }
            Err(LogError::Write(error)) => return Err(error.into()),
            Err(error) => {
                print_error(format_args!("{label}: {error}"));
                status = Status::Error;
            }
        }
    }
    Ok(status)
}

/// Annotates the file at `path`, or standard input for `None`.
fn annotate_file(
    annotator: &Annotator,
    path: Option<&Path>,
    format: OutputFormat<'_>,
    output: impl Write,
) -> Result<Vec<Warning>, LogError> {
    let log = path
        .map_or_else(stdio::open_stdin, File::open)
        .map_err(LogError::Read)?;
    stdio::check_distinct_from_stdout(&log).map_err(LogError::Read)?;
    if is_seekable(&log).map_err(LogError::Read)? {
        annotator.annotate_seekable(log, format, output)
    } else {
        annotator.annotate_stream(log, format, output)
    }
}

/// Returns whether `log` has a known length. Virtual files, such as those in `/proc`, report 0.
fn is_seekable(log: &File) -> io::Result<bool> {
    Ok(stdio::is_regular_file(log)? && log.metadata()?.len() > 0)
}
