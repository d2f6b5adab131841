//! Writes annotations as JSON, or as notes at the ends of the log's lines.

use super::annotation::Annotation;
use super::error::LogError;
use super::record::Batch;
use crate::text::push_hex;
use std::io::{self, IoSlice, Read, Write};

const TYPICAL_NOTE_BYTES: usize = 80;

/// The form of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat<'a> {
    /// The log, with a note at the end of the line of each annotation.
    Text,
    /// One JSON object on a line for each annotation.
    Json {
        /// The value of each object's `file` member, which is omitted for `None`.
        file: Option<&'a str>,
    },
}

/// The formatted annotations of consecutive whole lines.
pub(super) struct FormattedBatch {
    notes: Vec<u8>,
    /// For each note, the offset of its word in the log and its length in `notes`.
    insertions: Vec<(u64, usize)>,
    /// The offset in the log at which the last line ends.
    end_offset: u64,
}

impl FormattedBatch {
    /// Creates an empty result for `batch`.
    pub fn new(batch: &Batch) -> Self {
        Self {
            notes: Vec::with_capacity(batch.records.len() * TYPICAL_NOTE_BYTES),
            insertions: Vec::with_capacity(batch.records.len()),
            end_offset: batch.end_offset,
        }
    }

    /// Appends the annotation of the word at `offset`.
    pub fn push(&mut self, offset: u64, annotation: &Annotation, format: OutputFormat) {
        let notes = &mut self.notes;
        let start = notes.len();
        match format {
            OutputFormat::Text => {
                notes.extend(b"  [objtag ");
                push_hex(notes, annotation.word);
                notes.extend(b": ");
                write!(notes, "{annotation}").expect("writing to a Vec cannot fail");
                notes.push(b']');
            }
            OutputFormat::Json { file } => {
                annotation.write_json(file, notes);
                notes.push(b'\n');
            }
        }
        self.insertions.push((offset, notes.len() - start));
    }
}

pub(super) struct Writer<W> {
    output: W,
    copies_log: bool,
    /// The offset in the log up to which the output is complete.
    offset: u64,
    buffer: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W, format: OutputFormat) -> Self {
        Self {
            output,
            copies_log: format == OutputFormat::Text,
            offset: 0,
            buffer: Vec::new(),
        }
    }

    /// Writes the next batch. For [`OutputFormat::Text`], it reads the batch's lines from `log`.
    pub fn write_batch(
        &mut self,
        batch: &FormattedBatch,
        log: &mut impl Read,
    ) -> Result<(), LogError> {
        let start_offset = std::mem::replace(&mut self.offset, batch.end_offset);
        let mut slices = if self.copies_log {
            let length = (batch.end_offset - start_offset) as usize;
            self.buffer.resize(self.buffer.len().max(length), 0);
            log.read_exact(&mut self.buffer[..length])
                .map_err(LogError::Read)?;
            interleave_notes(&self.buffer[..length], start_offset, batch)
        } else {
            vec![IoSlice::new(&batch.notes)]
        };
        write_slices(&mut self.output, &mut slices).map_err(LogError::Write)
    }
}

/// Returns the parts of `lines`, which start at `start_offset`, with each note at the end of its line.
fn interleave_notes<'a>(
    lines: &'a [u8],
    start_offset: u64,
    batch: &'a FormattedBatch,
) -> Vec<IoSlice<'a>> {
    let mut slices = Vec::with_capacity(2 * batch.insertions.len() + 1);
    let (mut copied, mut notes) = (0, &batch.notes[..]);
    for &(offset, note_length) in &batch.insertions {
        let index = copied.max((offset - start_offset) as usize);
        let line_end = memchr::memchr2(b'\n', b'\r', &lines[index..])
            .map_or(lines.len(), |length| index + length);
        let (note, remaining_notes) = notes.split_at(note_length);
        slices.extend([&lines[copied..line_end], note].map(IoSlice::new));
        (copied, notes) = (line_end, remaining_notes);
    }
    slices.push(IoSlice::new(&lines[copied..]));
    slices
}

/// Writes and flushes all of `slices`.
fn write_slices(output: &mut impl Write, mut slices: &mut [IoSlice]) -> io::Result<()> {
    IoSlice::advance_slices(&mut slices, 0);
    while !slices.is_empty() {
        match output.write_vectored(slices) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(length) => IoSlice::advance_slices(&mut slices, length),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    output.flush()
}
