//! Errors and warnings of the log reader.

use crate::inference::FormatSet;
use std::{fmt, io};

/// The maximum length of a line.
pub const MAX_LINE_BYTES: usize = 256 << 20;

/// How many processes with a known obfuscator are retained, both before and after the current line.
pub const MAX_PROCESSES: usize = 16_384;

/// The reason why a log could not be annotated to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// Reading the log failed.
    #[error(transparent)]
    Read(io::Error),
    /// Writing the output failed.
    #[error(transparent)]
    Write(io::Error),
    /// A line is longer than [`MAX_LINE_BYTES`].
    #[error("line {line} is longer than the limit of {limit} MiB", limit = MAX_LINE_BYTES >> 20)]
    LineTooLong {
        /// The line number, from 1.
        line: u64,
    },
}

/// A problem with a log that may have cost some annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// A report's header or a launch line contradicts the given target.
    TargetMismatch {
        /// The formats that the log allows.
        formats: FormatSet,
    },
    /// A key contradicts itself or the target. Only the first such key is reported.
    InvalidKey {
        /// The line of the key, or the first line of its event.
        line: u64,
    },
    /// The log reveals the obfuscators of more than [`MAX_PROCESSES`] processes.
    TooManyProcesses,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TargetMismatch { formats } if formats.is_empty() => {
                f.write_str("the log is from a 32-bit process, which contradicts --target")
            }
            Self::TargetMismatch { formats } => {
                write!(f, "the log is from {formats}, which contradicts --target")
            }
            Self::InvalidKey { line } => {
                write!(
                    f,
                    "a key contradicts itself or the target, and was not used: see line {line}"
                )
            }
            Self::TooManyProcesses => write!(
                f,
                "over {MAX_PROCESSES} processes reveal an obfuscator, so each obfuscator was used \
                 only for the lines within that many processes of it"
            ),
        }
    }
}
