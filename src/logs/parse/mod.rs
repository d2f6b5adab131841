//! Turns the text of a log into records.
//!
//! One log may mix any of the input formats, so [`Parser`] offers each line to the parser of each:
//!
//! | Module | Format | Result |
//! |---|---|---|
//! | `line_prefix` | NSLog, syslog, `log show`, Console | The line's process and time |
//! | `debugger` | LLDB, Xcode | Where processes start and end, and the obfuscator |
//! | `crash_report` | Apple's text reports | The target, and the thread of each register |
//! | `json` | `.ips`, KSCrash, Crashlytics, Sentry, Bugsnag | Events, keys, the target and registers |
//! | `csv` | Tables with a column for the key | Events and keys |
//! | `word_context`, `key` | Any text | The words and the keys on a line |

mod bytes;
mod class_name;
mod crash_report;
mod csv;
mod debugger;
mod description;
mod document;
mod header;
mod hex_word;
mod json;
mod key;
mod lexer;
mod line;
mod line_prefix;
mod process_tracker;
mod structure;
mod text;
mod unescape;
mod word_context;

pub(super) use lexer::tokenize;

use super::record::{Batch, Record};
use lexer::TokenizedChunk;
use line::Lines;
use structure::StructureParser;
use text::TextParser;

/// Parses the chunks of one log, in order.
#[derive(Default)]
pub(super) struct Parser {
    text: TextParser,
    structure: StructureParser,
    /// The records that an open JSON value or CSV row may still assign to an event.
    pending_records: Vec<Record>,
    /// The end of the last batch.
    batch_end_offset: u64,
    /// The end of the last chunk.
    end_offset: u64,
    ends_with_whitespace: bool,
    line_count: u64,
}

impl Parser {
    /// Returns the number of line breaks so far.
    pub fn line_count(&self) -> u64 {
        self.line_count
    }

    /// Returns the records of all lines that are not part of an open JSON value or CSV row.
    pub fn parse_chunk(&mut self, tokenized: &TokenizedChunk) -> Batch {
        let chunk = tokenized.chunk;
        self.pending_records.reserve(tokenized.tokens.len());
        let mut lines = Lines::new(tokenized, self.line_count + 1);
        while let Some(line) =
            lines.next_line(self.text.needs_every_line() || self.structure.needs_every_line())
        {
            // A value that ends here may have a header, which applies to this line.
            let unparsed = self.structure.continue_json(&line, &mut self.text);
            let has_prefix = self.text.parse_line(&line, &mut self.pending_records);
            self.structure.parse_table_line(&line, &self.text);
            if !has_prefix {
                self.structure.start_json(&line, unparsed, &mut self.text);
            }
        }
        self.text.skip_lines(lines.remaining_text());
        self.line_count = lines.into_last_line_number() - 1;
        self.end_offset = chunk.end_offset();
        self.ends_with_whitespace = chunk
            .line_bytes()
            .last()
            .is_some_and(u8::is_ascii_whitespace);

        let end_offset = match self.structure.open_document_offset() {
            Some(offset) => chunk
                .find_line_start_offset(offset)
                .unwrap_or(self.batch_end_offset),
            None => self.end_offset,
        };
        self.take_batch(end_offset)
    }

    /// Returns the remaining records at the end of the log.
    pub fn finish(&mut self) -> Batch {
        self.structure
            .finish(self.end_offset, self.ends_with_whitespace, &mut self.text);
        self.take_batch(self.end_offset)
    }

    fn take_batch(&mut self, end_offset: u64) -> Batch {
        if end_offset == self.batch_end_offset {
            return Batch {
                records: Vec::new(),
                end_offset,
            };
        }
        self.batch_end_offset = end_offset;
        let mut records = self
            .structure
            .merge_records(std::mem::take(&mut self.pending_records));
        self.pending_records = records
            .split_off(records.partition_point(|record| record.position.offset < end_offset));
        Batch {
            records,
            end_offset,
        }
    }
}
