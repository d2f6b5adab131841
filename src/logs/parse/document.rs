//! Assigns the records of a JSON value or a CSV row to the events that it contains.
//!
//! The text parsers find the words of every line, whatever its format. The JSON and CSV parsers add
//! what only the structure shows: which words and keys belong to one event, and the registers.

use crate::inference::FormatSet;
use crate::logs::record::{Attribution, Content, Origin, Position, ProcessId, Record, WordMatch};
use crate::logs::recovery_key::RecoveryKey;
use std::ops::Range;

/// One crash in an export. It is a process of its own, to which only its own key applies.
pub struct Event {
    pub start: Position,
    pub end_offset: u64,
    pub formats: FormatSet,
    pub key: RecoveryKey,
}

impl Event {
    fn to_origin(&self) -> Origin {
        Origin::new(
            ProcessId::Event(self.start.offset),
            Attribution::Event,
            self.formats,
        )
    }
}

/// A JSON value or a CSV row.
#[derive(Default)]
pub struct Document {
    /// Its offsets in the log.
    pub range: Range<u64>,
    /// The process of the records outside its events, if it starts or continues a crash report.
    pub report_origin: Option<Origin>,
    /// In order, and not nested.
    pub events: Vec<Event>,
    /// In order, the ranges of the issue titles. A title may be the message of any event of the issue.
    pub titles: Vec<Range<u64>>,
    /// The registers and fault addresses that its structure identifies.
    pub words: Vec<(Position, WordMatch)>,
}

impl Document {
    /// Returns whether the document neither adds a record nor changes one.
    pub fn is_empty(&self) -> bool {
        self.report_origin.is_none() && self.events.is_empty() && self.words.is_empty()
    }

    /// Returns the event that contains `offset`.
    fn find_event(&self, offset: u64) -> Option<&Event> {
        let index = self
            .events
            .partition_point(|event| event.end_offset <= offset);
        self.events
            .get(index)
            .filter(|event| event.start.offset <= offset)
    }

    /// Returns the origin of a record at `offset`, to which the text parsers gave `text_origin`.
    fn find_origin(&self, offset: u64, text_origin: Origin) -> Origin {
        let Some(event) = self.find_event(offset) else {
            // A report may quote log lines of other processes.
            let has_own_pid = matches!(text_origin.process, ProcessId::Prefixed { .. })
                && text_origin.attribution == Attribution::Explicit;
            return self
                .report_origin
                .filter(|_| !has_own_pid)
                .unwrap_or(text_origin);
        };
        let mut origin = event.to_origin();
        let index = self.titles.partition_point(|title| title.end <= offset);
        if self
            .titles
            .get(index)
            .is_some_and(|title| title.contains(&offset))
        {
            origin.attribution = Attribution::Assumed;
        }
        origin
    }

    /// Returns whether the text parsers' `record` repeats a key or a register of this document.
    fn is_duplicate(&self, record: &Record, sorted_words: &[u64]) -> bool {
        let key = self
            .find_event(record.position.offset)
            .map(|event| &event.key);
        match &record.content {
            Content::Key(_) => key.is_some_and(|key| !key.is_empty()),
            Content::Word(WordMatch { word, register, .. }) => {
                key.is_some_and(|key| key.has_obfuscator(*word))
                    || register.is_some() && sorted_words.binary_search(word).is_ok()
            }
        }
    }

    /// Appends the document's own records, and `text_records` with their corrected origins, to `output`.
    pub fn merge_records(
        mut self,
        text_records: impl Iterator<Item = Record>,
        origin: Origin,
        output: &mut Vec<Record>,
    ) {
        let first_index = output.len();
        let mut sorted_words: Vec<u64> = self
            .words
            .iter()
            .map(|(_, word_match)| word_match.word)
            .collect();
        sorted_words.sort_unstable();
        let structural_records =
            std::mem::take(&mut self.words)
                .into_iter()
                .map(|(position, word_match)| Record {
                    position,
                    origin,
                    content: Content::Word(word_match),
                });
        let text_records = text_records.filter(|record| !self.is_duplicate(record, &sorted_words));
        output.extend(structural_records.chain(text_records).map(|record| Record {
            origin: self.find_origin(record.position.offset, record.origin),
            ..record
        }));
        // A key takes the position of its event's start, so that in a stream it precedes the event's words.
        let events_with_keys = self
            .events
            .into_iter()
            .filter(|event| !event.key.is_empty());
        output.extend(events_with_keys.map(|event| Record {
            position: event.start,
            origin: event.to_origin(),
            content: Content::Key(event.key),
        }));
        output[first_index..].sort_by_key(|record| {
            (
                record.position.offset,
                matches!(record.content, Content::Word(_)),
            )
        });
    }
}
