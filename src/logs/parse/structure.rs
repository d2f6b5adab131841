//! Finds where JSON values and CSV tables start and end in a log, and feeds their lines to their parsers.

use super::bytes::strip_quote_prefix;
use super::csv::{CsvLine, CsvParser};
use super::document::Document;
use super::json::{JsonParser, Status, find_object_start};
use super::lexer::TokenKind;
use super::line::Line;
use super::line_prefix::LinePrefix;
use super::text::TextParser;
use crate::inference::FormatSet;
use crate::logs::record::{Origin, Record};

/// The most bytes that a JSON value or a CSV row of several lines may have. The rest is read as text.
/// The limit bounds the memory, since those lines are written only when the value ends.
const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct StructureParser {
    json: Option<JsonParser>,
    table: Option<CsvParser>,
    /// The documents that have ended, each with the origin of the text around it.
    documents: Vec<(Document, Origin)>,
    /// Whether the last JSON value was a complete report, which another value cannot continue.
    follows_json_report: bool,
}

impl StructureParser {
    pub fn needs_every_line(&self) -> bool {
        self.json.is_some() || self.table.is_some()
    }

    /// Returns the offset of the JSON value or the CSV row that has started but not ended.
    pub fn open_document_offset(&self) -> Option<u64> {
        let json_offset = self.json.as_ref().map(JsonParser::start_offset);
        json_offset.or_else(|| self.table.as_ref()?.open_row_offset())
    }

    /// Passes `line` to the open JSON value, if there is one. Returns the part of the line after that value.
    pub fn continue_json<'a>(&mut self, line: &Line<'a>, text: &mut TextParser) -> &'a [u8] {
        if line.starts_original_line() && self.should_abandon_document(line) {
            self.finish(line.position.offset, true, text);
        }
        let mut input = strip_quote_prefix(line.text());
        self.parse_json(line, &mut input, text);
        input
    }

    /// Parses each JSON value that starts in `input`, which is the end of `line`.
    pub fn start_json(&mut self, line: &Line, mut input: &[u8], text: &mut TextParser) {
        let mut fragment_starts = find_fragment_starts(line);
        while self.json.is_none() && self.table.is_none() {
            let index = line.range.end - input.len();
            let (start, parser) = if let Some(length) = find_object_start(input) {
                (
                    index + length,
                    JsonParser::new(line.to_position(index + length)),
                )
            } else if let Some(start) = fragment_starts.find(|&start| start >= index) {
                (start, JsonParser::for_fragment(line.to_position(start)))
            } else {
                return;
            };
            input = &input[start - index..];
            self.json = Some(parser);
            self.parse_json(line, &mut input, text);
        }
    }

    /// Parses `line` as the header of a table, or as a row of the current table.
    pub fn parse_table_line(&mut self, line: &Line, text: &TextParser) {
        if !line.starts_original_line() {
            return;
        }
        let key_name = line
            .find_token(TokenKind::RecoveryKeyName)
            .or(line.find_token(TokenKind::ObfuscatorVariable));
        if key_name.is_some()
            && self.open_document_offset().is_none()
            && self
                .documents
                .last()
                .is_none_or(|(document, _)| document.range.end <= line.position.offset)
            && find_object_start(line.text()).is_none()
            && let Some(table) = CsvParser::from_header(line.to_original())
        {
            self.table = Some(table);
        } else if let Some(table) = &mut self.table {
            match table.parse_line(line.to_original(), line.position) {
                CsvLine::Row(row) => self.documents.push((row, text.find_continuation_origin())),
                CsvLine::Incomplete => {}
                CsvLine::NotInTable => self.table = None,
            }
        }
    }

    /// Ends the open JSON value or table at `end_offset`. `is_delimited` says that whitespace precedes that.
    pub fn finish(&mut self, end_offset: u64, is_delimited: bool, text: &mut TextParser) {
        self.table = None;
        self.finish_json(end_offset, Status::Incomplete, is_delimited, text);
    }

    /// Returns whether the open document is too long, or was truncated in a token before `line`.
    fn should_abandon_document(&self, line: &Line) -> bool {
        let Some(start_offset) = self.open_document_offset() else {
            return false;
        };
        // The limit is higher within an event, so that a long export is divided between two events.
        let is_in_event = self
            .json
            .as_ref()
            .is_some_and(JsonParser::is_in_array_element);
        let limit = if is_in_event {
            2 * MAX_DOCUMENT_BYTES
        } else {
            MAX_DOCUMENT_BYTES
        };
        let starts_other_record = || {
            matches!(line.text(), [b'{'] | [b'{', b'"', ..])
                || LinePrefix::parse(line.text()).is_some()
        };
        line.position.offset - start_offset > limit
            || self.json.as_ref().is_some_and(JsonParser::is_in_token) && starts_other_record()
    }

    /// Passes `input`, which is the end of `line`, to the open JSON value, and removes what that consumes.
    fn parse_json(&mut self, line: &Line, input: &mut &[u8], text: &mut TextParser) {
        let end = line.to_position(line.range.end);
        if let Some(parser) = &mut self.json
            && let status @ (Status::Complete | Status::SyntaxError) = parser.parse(input, end)
        {
            self.finish_json(end.offset - input.len() as u64, status, false, text);
        }
    }

    fn finish_json(
        &mut self,
        end_offset: u64,
        status: Status,
        is_delimited: bool,
        text: &mut TextParser,
    ) {
        let Some(parser) = self.json.take() else {
            return;
        };
        let (mut document, header) = parser.finish(end_offset, is_delimited);
        if self.follows_json_report {
            text.start_section(None, FormatSet::all());
        }
        if !header.is_empty() {
            text.add_header_fields(header);
        }
        let origin = text.find_continuation_origin();
        document.report_origin = (self.follows_json_report || !header.is_empty()).then_some(origin);
        self.follows_json_report =
            status == Status::Complete && !header.is_empty() && header.summary_os.is_none();
        if !document.is_empty() {
            self.documents.push((document, origin));
        }
    }

    /// Applies the documents that have ended to the text parsers' `records`, which are in order.
    pub fn merge_records(&mut self, records: Vec<Record>) -> Vec<Record> {
        if self.documents.is_empty() {
            return records;
        }
        let mut merged = Vec::with_capacity(records.len());
        let mut records = records.into_iter().peekable();
        for (document, origin) in self.documents.drain(..) {
            let std::ops::Range { start, end } = document.range;
            merged.extend(std::iter::from_fn(|| {
                records.next_if(|record| record.position.offset < start)
            }));
            let inner_records =
                std::iter::from_fn(|| records.next_if(|record| record.position.offset < end));
            document.merge_records(inner_records, origin, &mut merged);
        }
        merged.extend(records);
        merged
    }
}

/// Iterates over the opening quotes of the names of register members, which are often pasted without their report.
fn find_fragment_starts(line: &Line) -> impl Iterator<Item = usize> {
    let names = line
        .tokens
        .iter()
        .filter(|token| token.kind == TokenKind::RegistersMember);
    names.filter_map(|token| {
        Some(
            line.range.start
                + memchr::memrchr(b'"', &line.chunk_text[line.range.start..token.range.start])?,
        )
    })
}
