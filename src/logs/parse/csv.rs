//! The parser of exports in CSV and similar tables that have a column for the key. Each row is one event.

use super::document::{Document, Event};
use super::key::{find_last_identifier, is_key_name, parse_named_value};
use crate::inference::FormatSet;
use crate::logs::record::Position;
use crate::logs::recovery_key::RecoveryKey;
use csv_core::ReadFieldResult;

const DELIMITERS: [u8; 4] = *b",\t;|";

/// Splits lines into cells. A quoted cell may continue on the next line.
struct RowReader {
    reader: csv_core::Reader,
    /// The contents of the row's cells, concatenated.
    contents: Vec<u8>,
    /// The end of each complete cell in `contents`.
    cell_ends: Vec<usize>,
}

impl RowReader {
    fn new(delimiter: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            reader,
            contents: Vec::new(),
            cell_ends: Vec::new(),
        }
    }

    /// Reads a line without its line break. Returns whether it completes the row.
    fn read_line(&mut self, line: &[u8]) -> bool {
        let mut length = self.contents.len();
        self.contents.resize(length + line.len() + 1, 0);
        let mut is_complete = false;
        for mut input in [line, b"\n"] {
            while !input.is_empty() {
                let (result, read, written) =
                    self.reader.read_field(input, &mut self.contents[length..]);
                input = &input[read..];
                length += written;
                if let ReadFieldResult::Field { record_end } = result {
                    self.cell_ends.push(length);
                    is_complete = record_end;
                }
            }
        }
        self.contents.truncate(length);
        is_complete
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [&0].into_iter().chain(&self.cell_ends);
        starts
            .zip(&self.cell_ends)
            .map(|(&start, &end)| self.contents[start..end].trim_ascii())
    }

    fn clear(&mut self) {
        self.contents.clear();
        self.cell_ends.clear();
    }
}

/// A table whose header has been read.
pub struct CsvParser {
    column_names: Vec<Vec<u8>>,
    row: RowReader,
    /// The start of a row that has an unclosed quote.
    open_row_start: Option<Position>,
}

pub enum CsvLine {
    /// The line completes this row.
    Row(Document),
    /// The line is blank, is a horizontal rule, or ends within a quoted cell.
    Incomplete,
    /// The table ended before this line's row.
    NotInTable,
}

impl CsvParser {
    /// Starts a table, if `line` lists at least two column names and one of them is that of a key.
    pub fn from_header(line: &[u8]) -> Option<Self> {
        let delimiter = DELIMITERS
            .into_iter()
            .find(|&delimiter| is_header(line, delimiter))?;
        let mut row = RowReader::new(delimiter);
        row.read_line(line).then_some(())?;
        let column_names = row.cells().map(Vec::from).collect();
        row.clear();
        Some(Self {
            column_names,
            row,
            open_row_start: None,
        })
    }

    /// Returns the offset of the row that has an unclosed quote, if there is one.
    pub fn open_row_offset(&self) -> Option<u64> {
        self.open_row_start.map(|start| start.offset)
    }

    /// Parses the next `line`, exactly as it is in the log.
    pub fn parse_line(&mut self, line: &[u8], position: Position) -> CsvLine {
        if self.open_row_start.is_none() && !line.iter().any(u8::is_ascii_alphanumeric) {
            return CsvLine::Incomplete;
        }
        let start = self.open_row_start.take().unwrap_or(position);
        if !self.row.read_line(line) {
            self.open_row_start = Some(start);
            return CsvLine::Incomplete;
        }
        if !(2..=self.column_names.len()).contains(&self.row.cell_ends.len()) {
            return CsvLine::NotInTable;
        }
        let mut key = RecoveryKey::default();
        for (name, cell) in self.column_names.iter().zip(self.row.cells()) {
            key.merge(parse_named_value(name, cell));
        }
        self.row.clear();
        let end_offset = position.offset + line.len() as u64;
        CsvLine::Row(Document {
            range: start.offset..end_offset,
            events: vec![Event {
                start,
                end_offset,
                formats: FormatSet::all(),
                key,
            }],
            ..Document::default()
        })
    }
}

/// Returns whether `line` is a header with this `delimiter`. It ignores quoting, because building a
/// reader for every line that mentions a key would take too long.
fn is_header(line: &[u8], delimiter: u8) -> bool {
    let names = || {
        line.split(|&byte| byte == delimiter)
            .map(<[u8]>::trim_ascii)
    };
    let has_key_column = names().any(|name| !name.contains(&b' ') && is_key_name(name));
    let name_count = names()
        .filter(|name| !find_last_identifier(name).is_empty())
        .count();
    // In a table with one key on each row, the value is next to the name.
    let has_value = names().any(|name| matches!(name, [b'0'..=b'9', ..] | [b'"', b'0'..=b'9', ..]));
    has_key_column && name_count >= 2 && !has_value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn header_needs_a_key_column_and_no_value() {
        for (line, expected) in [
            ("id,title,tags[objtag]", true),
            ("\"metaData.app.objtag\";Message", true),
            ("| OBJTAG | REASON |", true),
            ("objtag", false),
            ("\"objtag\",", false),
            ("I ran objtag, and it failed", false),
            ("objtag,0x127=int:1", false),
            ("\"objtag\",\"0x127=int:1\"", false),
            ("id,title", false),
        ] {
            assert_eq!(
                CsvParser::from_header(line.as_bytes()).is_some(),
                expected,
                "{line}"
            );
        }
    }

    #[test]
    fn quoted_cell_continues_on_next_line() {
        let mut parser = CsvParser::from_header(b"stack,objtag").unwrap();
        let mut parse =
            |line: &str, offset| parser.parse_line(line.as_bytes(), Position { offset, line: 0 });
        assert!(matches!(parse("\"a, \"\"b\"\"", 100), CsvLine::Incomplete));
        let CsvLine::Row(row) = parse("c\",0x127=int:1", 110) else {
            panic!("the second line must complete the row");
        };
        assert_eq!((row.range, row.events[0].key.len()), (100..124, 1));
        assert!(matches!(parse("The end", 125), CsvLine::NotInTable));
    }
}
