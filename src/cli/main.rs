//! The `objtag` command. Each subcommand's file parses arguments and prints; the library does the work.

mod adapter;
mod annotate;
mod check;
mod completions;
mod decode;
mod encode;
mod explain;
mod files;
mod filter_args;
mod fuzz;
mod init;
mod man;
mod process;
mod progress;
mod recover;
mod report_file;
mod run_args;
mod stdio;
mod vectors;

use clap::{CommandFactory, Parser, error::ErrorKind};
use std::io::{self, Write};
use std::process::ExitCode;

/// The reference implementation and conformance suite for Apple's Objective-C tagged pointers
#[derive(Parser)]
#[command(
    name = "objtag",
    version,
    max_term_width = 100,
    after_help = "\
Exit status: 0 for success, 1 for a failed check or another negative result, 2 for bad input or a failure to run.

Example:
  objtag decode 0x1ab2004f6942ca5"
)]
enum Command {
    /// Write an adapter for your decoder, or a complete decoder in C
    Init(init::InitArgs),
    /// Run the golden vectors against an adapter, or against the reference
    Check(check::CheckArgs),
    /// Run generated cases against an adapter, and shrink its failures
    Fuzz(fuzz::FuzzArgs),
    /// Run the reference as an adapter, optionally with catalogued bugs injected
    Adapter(adapter::AdapterArgs),
    /// Print a rule or a catalogued bug, with an example and the C code that implements it
    Explain(explain::ExplainArgs),
    /// Export the golden vectors
    Vectors(vectors::VectorsArgs),
    /// Decode words to their values
    Decode(decode::DecodeArgs),
    /// Encode a value, or explain why it goes to the heap
    Encode(encode::EncodeArgs),
    /// Compute a process's obfuscator from words whose values are known
    Recover(recover::RecoverArgs),
    /// Add a note to each line of a log that holds a tagged pointer
    Annotate(annotate::AnnotateArgs),
    /// Print a script that completes objtag's arguments in a shell
    Completions(completions::CompletionsArgs),
    /// Write the man pages: one for objtag, and one for each command
    Man(man::ManArgs),
}

/// The exit status of a command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// The command ran, and its result is negative, such as a failed check.
    Failure = 1,
    /// The input is invalid, or the command could not run.
    Error = 2,
}

impl Status {
    fn from_success(is_success: bool) -> Self {
        if is_success {
            Self::Success
        } else {
            Self::Failure
        }
    }
}

/// Prints `message` to standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn print_error(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "objtag: {message:#}");
}

fn run() -> anyhow::Result<Status> {
    // With a handler, a write past the file size limit returns an error and does not kill the process.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    let command = match Command::try_parse() {
        Ok(command) => command,
        // Our own parsers name the value and what was expected, on one line.
        Err(error) => match std::error::Error::source(&error) {
            Some(cause)
                if error.kind() == ErrorKind::ValueValidation
                    && cause.is::<objtag::text::ParseError>() =>
            {
                anyhow::bail!("{cause}")
            }
            _ => error.exit(),
        },
    };
    let result = match command {
        // Their exit status is the result of the run, which a closed pipe must not turn into success.
        Command::Check(args) => return check::run(args),
        Command::Fuzz(args) => return fuzz::run(args),
        Command::Init(args) => init::run(args),
        Command::Adapter(args) => adapter::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Vectors(args) => vectors::run(args),
        Command::Completions(args) => completions::run(args, Command::command()),
        Command::Man(args) => man::run(args, Command::command()),
        Command::Decode(args) => decode::run(args),
        Command::Encode(args) => encode::run(args),
        Command::Recover(args) => recover::run(args),
        Command::Annotate(args) => annotate::run(args),
    };
    match result {
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => Ok(Status::Success),
        result => result,
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

fn main() -> ExitCode {
    let status = run().unwrap_or_else(|error| {
        print_error(error);
        Status::Error
    });
    ExitCode::from(status as u8)
}
