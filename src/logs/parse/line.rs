//! Iteration over the lines of a chunk.

use super::bytes::{SOFT_BREAK, find_line_end, find_line_start};
use super::lexer::{Token, TokenKind, TokenizedChunk};
use crate::logs::record::Position;
use memchr::{memchr, memchr2};
use std::ops::Range;

/// A line of the unescaped text. An escaped line break also ends one, so a line of the log may have several.
pub struct Line<'a> {
    /// The unescaped text of the whole chunk, to which all indexes refer.
    pub chunk_text: &'a [u8],
    pub range: Range<usize>,
    pub position: Position,
    pub tokens: &'a [Token],
    /// The lines without tokens between the previous line and this one.
    pub skipped_text: &'a [u8],
    /// The chunk as it is in the log.
    chunk_bytes: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn text(&self) -> &'a [u8] {
        &self.chunk_text[self.range.clone()]
    }

    /// Returns whether this starts a line of the log, and does not follow an escaped line break.
    pub fn starts_original_line(&self) -> bool {
        matches!(
            self.chunk_bytes[..self.range.start],
            [] | [.., b'\n' | b'\r']
        )
    }

    /// Returns the rest of the log's line from the start of this one, with its escapes.
    pub fn to_original(&self) -> &'a [u8] {
        let rest = &self.chunk_bytes[self.range.start..];
        &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    }

    pub fn find_token(&self, kind: TokenKind) -> Option<&'a Token> {
        self.tokens.iter().find(|token| token.kind == kind)
    }

    /// Returns the position in the log of an `index` within the line.
    pub fn to_position(&self, index: usize) -> Position {
        Position {
            offset: self.position.offset + (index - self.range.start) as u64,
            ..self.position
        }
    }
}

pub struct Lines<'a> {
    tokenized: &'a TokenizedChunk<'a>,
    /// The tokens of the remaining lines.
    tokens: &'a [Token],
    next_start: usize,
    /// The number of the line that contains `counted_index`.
    line_number: u64,
    counted_index: usize,
    /// The byte by which lines are numbered.
    newline: u8,
}

impl<'a> Lines<'a> {
    pub fn new(tokenized: &'a TokenizedChunk<'a>, first_line_number: u64) -> Self {
        let chunk = tokenized.chunk;
        // Lines are numbered as grep numbers them, unless the whole log has no line feed.
        let has_line_feed =
            chunk.offset > 0 || chunk.lines.start > 0 || memchr(b'\n', chunk.bytes()).is_some();
        Self {
            tokenized,
            tokens: &tokenized.tokens,
            next_start: chunk.lines.start,
            line_number: first_line_number,
            counted_index: chunk.lines.start,
            newline: if has_line_feed { b'\n' } else { b'\r' },
        }
    }

    /// Returns the next line if `needs_every_line` is set, and otherwise the next line that has a token.
    pub fn next_line(&mut self, needs_every_line: bool) -> Option<Line<'a>> {
        let TokenizedChunk { chunk, text, .. } = self.tokenized;
        let remaining = self.remaining_text();
        let skipped_length = match self.tokens.first() {
            _ if needs_every_line && !remaining.is_empty() => 0,
            Some(token) => find_line_start(remaining, token.range.start - self.next_start),
            None => return None,
        };
        let start = self.next_start + skipped_length;
        let end = find_line_end(text, start);
        // Skip the padding of an unescaped line at once.
        let padding_length = text[end..]
            .iter()
            .take_while(|&&byte| byte == SOFT_BREAK)
            .count();
        self.next_start = end + padding_length.max(1);

        let token_count = self
            .tokens
            .iter()
            .take_while(|token| token.range.start < end)
            .count();
        Some(Line {
            chunk_text: text,
            range: start..end,
            position: Position {
                offset: chunk.offset + start as u64,
                line: self.count_lines_to(start),
            },
            tokens: self.tokens.split_off(..token_count)?,
            skipped_text: &remaining[..skipped_length],
            chunk_bytes: chunk.bytes(),
        })
    }

    pub fn remaining_text(&self) -> &'a [u8] {
        self.tokenized
            .text
            .get(self.next_start..self.tokenized.chunk.lines.end)
            .unwrap_or_default()
    }

    /// Returns the number of the line that follows the chunk's last line break.
    pub fn into_last_line_number(mut self) -> u64 {
        self.count_lines_to(self.tokenized.chunk.lines.end)
    }

    /// Returns the number of the line that contains `index`.
    fn count_lines_to(&mut self, index: usize) -> u64 {
        let uncounted = &self.tokenized.chunk.bytes()[self.counted_index..index];
        self.line_number += bytecount::count(uncounted, self.newline) as u64;
        self.counted_index = index;
        self.line_number
    }
}
