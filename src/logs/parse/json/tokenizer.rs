//! A JSON tokenizer that reads one line at a time, and accepts tokens that are wrapped over lines.
//!
//! General JSON parsers reject what crash reporters and pasting produce: `NaN`, `<redacted>`, and
//! line breaks within tokens.

use crate::logs::parse::bytes::split_while;
use crate::logs::record::Position;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// One of `{}[],:`.
    Punctuation(u8),
    /// A string, whose contents are in [`Tokenizer::text`].
    String,
    /// Any other text up to the next punctuation or quote, such as a number. It is in [`Tokenizer::text`].
    Literal,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    BetweenTokens,
    InString,
    AfterBackslash,
    InLiteral,
}

#[derive(Default)]
pub struct Tokenizer {
    pub state: State,
    /// The text of the current string or literal.
    pub text: Vec<u8>,
    /// The start of the current token.
    pub start: Position,
}

fn is_punctuation(byte: u8) -> bool {
    matches!(byte, b'{' | b'}' | b'[' | b']' | b',' | b':')
}

impl Tokenizer {
    /// Consumes `input` up to the end of the next token. Returns `None` if the input ends first.
    ///
    /// `end` is the position of the end of `input`.
    pub fn read_token(&mut self, input: &mut &[u8], end: Position) -> Option<Token> {
        loop {
            match self.state {
                State::BetweenTokens => {
                    *input = input.trim_ascii_start();
                    self.start = Position {
                        offset: end.offset - input.len() as u64,
                        ..end
                    };
                    self.text.clear();
                    match *input.first()? {
                        byte if is_punctuation(byte) => {
                            return input.split_off_first().copied().map(Token::Punctuation);
                        }
                        b'"' => {
                            input.split_off_first();
                            self.state = State::InString;
                        }
                        _ => self.state = State::InLiteral,
                    }
                }
                State::InString => {
                    let length = memchr::memchr2(b'"', b'\\', input).unwrap_or(input.len());
                    self.text.extend(input.split_off(..length)?);
                    if *input.split_off_first()? == b'"' {
                        self.state = State::BetweenTokens;
                        return Some(Token::String);
                    }
                    self.state = State::AfterBackslash;
                }
                // The lexer has decoded all escapes but `\"` and `\\`.
                State::AfterBackslash => {
                    self.text.push(*input.split_off_first()?);
                    self.state = State::InString;
                }
                State::InLiteral => {
                    let (literal, rest) =
                        split_while(input, |byte| !is_punctuation(byte) && byte != b'"');
                    self.text.extend(literal.trim_ascii());
                    *input = rest;
                    input.first()?;
                    self.state = State::BetweenTokens;
                    return Some(Token::Literal);
                }
            }
        }
    }
}
