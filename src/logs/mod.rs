//! Finding tagged pointers in logs and crash reports, and recovering their obfuscator.
//!
//! [`recover`] computes what known values imply about a process. An [`Annotator`] finds such values
//! in a log by itself, and uses them to decode the log's other words.

// The stages, in the order in which data passes through them:
//
// 1. `chunk` splits the log into whole lines, and `parse` turns them into records (`record`).
// 2. `process_table` solves each process from its keys and printed values. For a file, `lookahead`
//    runs these two stages ahead of the others.
// 3. `classifier` and `candidate_set` decode each word, and produce an `annotation`.
// 4. `note` formats it, and `writer` inserts it into a copy of the log.

mod annotation;
mod annotator;
mod batches;
mod candidate_set;
mod chunk;
mod classifier;
mod error;
mod lookahead;
mod note;
mod parse;
mod process_table;
mod record;
mod recover;
mod recovery_key;
mod shared_file;
mod writer;

pub use annotation::{
    Annotation, Assumption, ConditionalInterpretation, Conflict, FalsePositiveKind, Hint,
};
pub use annotator::Annotator;
pub use error::{LogError, MAX_LINE_BYTES, MAX_PROCESSES, Warning};
pub use record::CrashThread;
pub use recover::{ConflictError, recover};
pub use writer::OutputFormat;
