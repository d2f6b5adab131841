//! Finds the hex words and the keywords of a chunk, so that the parsers can skip all other lines.

use super::bytes::{SOFT_BREAK, find_line_end, find_line_start, is_line_break, strip_quote_prefix};
use super::hex_word::parse_hex_word;
use super::json::is_object_start;
use super::unescape::unescape;
use crate::logs::chunk::Chunk;
use crate::logs::record::MAX_CONTEXT_BYTES;
use aho_corasick::{AhoCorasick, MatchKind};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

pub struct Token {
    pub range: Range<usize>,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A hex word that may be a tagged pointer.
    Word(u64),
    /// A `{` that may begin a JSON value.
    ObjectStart,
    /// The label of a Mach exception's fault address.
    Subcode,
    /// The name of the runtime's obfuscator variable.
    ObfuscatorVariable,
    /// Part of a recovery key's name (`objtag`, `OBJTAG` or `R_OBFUSCATOR`), which may be a column header.
    RecoveryKeyName,
    UncaughtException,
    /// A part of Xcode's message that the process has ended.
    ProcessExit,
    /// The name of a JSON member that holds registers.
    RegistersMember,
    /// A part of a crash report's header or of a debugger's message about a process.
    Header,
}

/// The search slows down wherever the first four bytes of a pattern occur. So some patterns omit a
/// frequent prefix: for example, `ught exception` matches `uncaught exception`.
const KEYWORDS: [(&str, TokenKind); 14] = [
    ("ubcode", TokenKind::Subcode),
    ("r_obfuscator", TokenKind::ObfuscatorVariable),
    ("R_OBFUSCATOR", TokenKind::RecoveryKeyName),
    ("bjtag", TokenKind::RecoveryKeyName),
    ("BJTAG", TokenKind::RecoveryKeyName),
    ("ught exception '", TokenKind::UncaughtException),
    ("exit code: ", TokenKind::ProcessExit),
    ("ugger: ", TokenKind::ProcessExit),
    ("dState\"", TokenKind::RegistersMember),
    ("isters\"", TokenKind::RegistersMember),
    ("Process", TokenKind::Header),
    ("Code Type", TokenKind::Header),
    ("OS Version", TokenKind::Header),
    ("d State", TokenKind::Header),
];

static KEYWORD_SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(KEYWORDS.map(|(pattern, _)| pattern))
        .expect("the keywords are within the automaton's size limits")
});

/// A chunk with its tokens.
pub struct TokenizedChunk<'a> {
    pub chunk: &'a Chunk,
    /// The chunk's bytes, unescaped, with the comment and quote prefixes (such as `>`) of lines near a
    /// token replaced by `SOFT_BREAK`. Every line starts at the same byte offset as in the chunk.
    pub text: Cow<'a, [u8]>,
    /// The tokens that start within the chunk's lines, in order.
    pub tokens: Vec<Token>,
}

pub fn tokenize(chunk: &Chunk) -> TokenizedChunk<'_> {
    let mut text = unescape(chunk.bytes()).map_or(Cow::Borrowed(chunk.bytes()), Cow::Owned);
    let lines = chunk.lines.clone();
    let mut tokens = Vec::new();
    // The search continues past `lines.end`, because a word may be wrapped between its `0` and its `x`.
    for index in memchr::memchr3_iter(b'x', b'X', b'{', &text[lines.start..]) {
        let index = lines.start + index;
        let token = if text[index] == b'{' {
            is_object_start(&text, index).then_some(Token {
                range: index..index + 1,
                kind: TokenKind::ObjectStart,
            })
        } else {
            parse_hex_word(&text, index).map(|(word, range)| Token {
                range,
                kind: TokenKind::Word(word),
            })
        };
        tokens.extend(token.filter(|token| lines.contains(&token.range.start)));
    }
    let keywords = KEYWORD_SEARCHER.find_iter(aho_corasick::Input::new(&*text).span(lines));
    tokens.extend(keywords.map(|found| Token {
        range: found.range(),
        kind: KEYWORDS[found.pattern()].1,
    }));
    tokens.sort_by_key(|token| token.range.start);
    blank_quote_prefixes(&mut text, &tokens);
    TokenizedChunk {
        chunk,
        text,
        tokens,
    }
}

/// Overwrites comment and quote prefixes (such as `>`) with `SOFT_BREAK`, so that they do not interrupt
/// line-wrapped text. Applies within `MAX_CONTEXT_BYTES` of each token whose line has such a prefix.
fn blank_quote_prefixes(text: &mut Cow<'_, [u8]>, tokens: &[Token]) {
    let (mut previous_index, mut blanked_end) = (0, 0);
    for token in tokens {
        let index = token.range.start;
        let line_start =
            previous_index + find_line_start(&text[previous_index..], index - previous_index);
        let is_first_on_line = line_start > previous_index || previous_index == 0;
        previous_index = index;
        let line = &text[line_start..index];
        let is_quoted = strip_quote_prefix(line).len() < line.len() || line_start < blanked_end;
        if !is_first_on_line || !is_quoted {
            continue;
        }
        let line_end = find_line_end(text, index);
        let text = text.to_mut();
        let first = index.saturating_sub(MAX_CONTEXT_BYTES).max(blanked_end);
        blanked_end = text.len().min(line_end + MAX_CONTEXT_BYTES);
        for start in first..blanked_end {
            if start == 0 || is_line_break(text[start - 1]) {
                let prefix_end = text.len() - strip_quote_prefix(&text[start..]).len();
                text[start..prefix_end].fill(SOFT_BREAK);
            }
        }
    }
}
