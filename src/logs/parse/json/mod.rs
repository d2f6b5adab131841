//! The parser of JSON values in a log.
//!
//! It reads one line at a time and keeps what it has found, so a value that is truncated or damaged
//! still gives everything before that point. This file has the syntax, and `report` the meaning.

mod report;
mod tokenizer;

use super::bytes::{
    is_line_break, is_quote_prefix_byte, strip_quote_prefix, trim_end_while, trim_start_while,
};
use super::document::Document;
use super::header::CrashHeader;
use crate::logs::record::Position;
use report::{Path, ReportBuilder};
use tokenizer::{State, Token, Tokenizer};

/// The maximum nesting depth, which no crash report exceeds. It bounds the memory for a log full of brackets.
const MAX_DEPTH: usize = 32;

/// Returns whether `byte` is a space, a part of a byte order mark, or punctuation between array elements.
fn may_precede_object(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0xef | 0xbb | 0xbf | b'[' | b'}' | b',')
}

/// Returns whether the `{` at `index` is the first thing on its line, other than quote marks and array punctuation.
pub fn is_object_start(text: &[u8], index: usize) -> bool {
    trim_end_while(&text[..index], |byte| {
        may_precede_object(byte) || is_quote_prefix_byte(byte)
    })
    .last()
    .is_none_or(|&byte| is_line_break(byte))
}

/// Returns the index of the `{` that `text` starts with, after any punctuation of an array.
pub fn find_object_start(text: &[u8]) -> Option<usize> {
    let rest = trim_start_while(strip_quote_prefix(text), may_precede_object);
    rest.starts_with(b"{").then_some(text.len() - rest.len())
}

/// The kind of token that the grammar allows next.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Name,
    Colon,
    Value,
    Comma,
}

/// An open object or array.
struct Container {
    is_array: bool,
    /// The index of the current member or element.
    index: usize,
    /// Where the name of the current member starts in [`JsonParser::names`].
    name_start: usize,
    /// The position of the current member's name. An array has that of the member that it is in.
    member_position: Position,
}

pub struct JsonParser {
    start_offset: u64,
    tokenizer: Tokenizer,
    expected: Expected,
    containers: Vec<Container>,
    /// The names of the current members of all open objects, concatenated.
    names: Vec<u8>,
    /// Whether this parses one member whose object is missing, and not a whole object.
    is_fragment: bool,
    report: ReportBuilder,
}

/// Why the parser stopped reading a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// The value continues on the next line.
    Incomplete,
    Complete,
    SyntaxError,
}

impl JsonParser {
    /// Creates a parser for the object that starts at `start`.
    pub fn new(start: Position) -> Self {
        Self {
            start_offset: start.offset,
            tokenizer: Tokenizer::default(),
            expected: Expected::Value,
            containers: Vec::new(),
            names: Vec::new(),
            is_fragment: false,
            report: ReportBuilder::default(),
        }
    }

    /// Creates a parser for the member whose name starts at `start`.
    pub fn for_fragment(start: Position) -> Self {
        let mut parser = Self {
            is_fragment: true,
            ..Self::new(start)
        };
        parser.open_container(false, start);
        parser
    }

    pub fn start_offset(&self) -> u64 {
        self.start_offset
    }

    /// Returns whether the last line ended within a string or a literal.
    pub fn is_in_token(&self) -> bool {
        self.tokenizer.state != State::BetweenTokens
    }

    /// Returns whether the parser is inside an object in an array, which may be an event.
    pub fn is_in_array_element(&self) -> bool {
        self.containers
            .windows(2)
            .any(|pair| pair[0].is_array && !pair[1].is_array)
    }

    /// Parses `input`, which ends at `end`, and removes what it has consumed.
    pub fn parse(&mut self, input: &mut &[u8], end: Position) -> Status {
        loop {
            let unconsumed = *input;
            let is_valid = match self.tokenizer.read_token(input, end) {
                Some(token) => self.parse_token(token),
                None if self.tokenizer.state == State::InLiteral
                    && self.expected != Expected::Value =>
                {
                    false
                }
                None => return Status::Incomplete,
            };
            if !is_valid {
                // The token may be the start of another value.
                *input = unconsumed;
                return Status::SyntaxError;
            }
            if self.expected == Expected::Comma
                && self.containers.len() == usize::from(self.is_fragment)
            {
                return Status::Complete;
            }
        }
    }

    /// Ends the value at `end_offset`. `is_delimited` says that whitespace follows the last input,
    /// without which a number at its end may have lost digits.
    pub fn finish(mut self, end_offset: u64, is_delimited: bool) -> (Document, CrashHeader) {
        if self.tokenizer.state == State::InLiteral && is_delimited {
            self.parse_token(Token::Literal);
        }
        while !self.containers.is_empty() {
            self.close_container(end_offset);
        }
        let (document, header) = self.report.finish();
        (
            Document {
                range: self.start_offset..end_offset,
                ..document
            },
            header,
        )
    }

    /// Returns `false` if the grammar does not allow `token` here.
    fn parse_token(&mut self, token: Token) -> bool {
        let position = self.tokenizer.start;
        let is_in_array = self
            .containers
            .last()
            .is_some_and(|container| container.is_array);
        match (self.expected, token) {
            (Expected::Name, Token::String) => {
                self.start_member(position);
                self.expected = Expected::Colon;
            }
            (Expected::Colon, Token::Punctuation(b':')) => self.expected = Expected::Value,
            (Expected::Value, Token::Punctuation(bracket @ (b'{' | b'[')))
                if self.containers.len() < MAX_DEPTH =>
            {
                self.open_container(bracket == b'[', position);
            }
            // An ellipsis stands for omitted elements, so the indexes after it would be wrong.
            (Expected::Value, Token::Literal)
                if is_in_array && !is_number_or_name(&self.tokenizer.text) =>
            {
                return false;
            }
            (Expected::Value, Token::String | Token::Literal) => {
                self.report.visit_scalar(
                    &to_path(&self.containers, &self.names),
                    &self.tokenizer.text,
                );
                self.expected = Expected::Comma;
            }
            (Expected::Comma, Token::Punctuation(b',')) => {
                self.end_member(position.offset);
                self.expected = if is_in_array {
                    Expected::Value
                } else {
                    Expected::Name
                };
            }
            (Expected::Name | Expected::Comma, Token::Punctuation(b'}')) if !is_in_array => {
                self.close_container(position.offset + 1);
            }
            (Expected::Value | Expected::Comma, Token::Punctuation(b']')) if is_in_array => {
                self.close_container(position.offset + 1);
            }
            _ => return false,
        }
        true
    }

    fn open_container(&mut self, is_array: bool, position: Position) {
        let parent = self.containers.last();
        let member_position = parent.map_or(position, |parent| parent.member_position);
        if !is_array && parent.is_none_or(|parent| parent.is_array) {
            self.report
                .open_item(&to_path(&self.containers, &self.names), position);
        }
        self.containers.push(Container {
            is_array,
            index: 0,
            name_start: self.names.len(),
            member_position,
        });
        self.expected = if is_array {
            Expected::Value
        } else {
            Expected::Name
        };
    }

    fn close_container(&mut self, end_offset: u64) {
        self.end_member(end_offset);
        let is_object = self.containers.pop().is_some_and(|closed| !closed.is_array);
        if is_object && self.containers.last().is_none_or(|parent| parent.is_array) {
            self.report.close_item(end_offset);
        }
        self.expected = Expected::Comma;
    }

    fn start_member(&mut self, position: Position) {
        self.names.extend(&self.tokenizer.text);
        if let Some(object) = self.containers.last_mut() {
            object.member_position = position;
        }
    }

    /// Ends the current member or element.
    fn end_member(&mut self, end_offset: u64) {
        if let Some(container) = self.containers.last_mut() {
            let name = &self.names[container.name_start..];
            self.report
                .end_member(name, container.member_position.offset..end_offset);
            self.names.truncate(container.name_start);
            container.index += 1;
        }
    }
}

fn is_number_or_name(literal: &[u8]) -> bool {
    literal
        .strip_prefix(b"-")
        .unwrap_or(literal)
        .first()
        .is_some_and(u8::is_ascii_alphanumeric)
}

/// Returns the path of the value that the parser is about to read.
fn to_path<'a>(containers: &[Container], mut names: &'a [u8]) -> Path<'a> {
    let innermost = containers.last();
    let mut path = Path {
        names: [b""; 3],
        array_index: containers
            .iter()
            .rfind(|container| container.is_array)
            .map_or(0, |array| array.index),
        is_array_element: innermost.is_some_and(|container| container.is_array),
        is_item_member: matches!(containers, [.., parent, object] if parent.is_array && !object.is_array),
        position: innermost.map_or(Position::default(), |container| container.member_position),
    };
    let objects = containers
        .iter()
        .rev()
        .filter(|container| !container.is_array);
    for (name, object) in path.names.iter_mut().rev().zip(objects) {
        (names, *name) = names.split_at(object.name_start);
    }
    path
}
