//! The parser of what the text around a hex word says about it.

use super::bytes::{
    is_identifier_byte, rsplit_while, split_at_byte, strip_phrase_prefix, strip_phrase_suffix,
};
use super::class_name::{
    Surroundings, find_classes, find_text_after_pointer_type, is_system_class, parse_declared_type,
};
use super::description::{parse_trailing_value, parse_value};
use crate::Kind;
use crate::inference::ValueConstraint;
use crate::logs::record::{MAX_CONTEXT_BYTES, Register, WordContext, WordMatch};
use std::ops::Range;

/// The phrases that precede the receiver of a message that failed.
const RECEIVER_PHRASES: &[&str] = &[
    "sent to instance",
    "sent to object",
    "sent to class",
    "deallocated instance",
    "warning: object",
];

/// The ends of the phrases with which the kernel, debuggers and crash reporters introduce a fault address.
#[rustfmt::skip]
const FAULT_PHRASES: &[&str] = &[
    // Mach and signal codes, such as `KERN_INVALID_ADDRESS`. The last is that code as a number.
    "_ADDRESS", "_FAILURE", "_NOOP", "_MAPERR", "_ACCERR", "_ADRALN", "_ADRERR", "_ALIGN", "0x0000000000000001",
    "ubcode", ", address", "ault address", "unknown address", "garbage pointer", "violation accessing",
    "violation reading",
];

/// The most bytes between the `]` of `-[Class selector]` and a receiver phrase.
const MAX_METHOD_DISTANCE: usize = 47;

/// A word with its context.
pub struct ParsedWord {
    pub word_match: WordMatch,
    /// The index at which the phrase that introduces the word starts. It may be on an earlier line.
    pub phrase_start: usize,
    /// Whether the line has none of the fixed forms of a message, a register or a fault.
    pub is_free_form: bool,
}

/// Parses the context of the `word` at `range` in `text`. It may extend to other lines.
pub fn parse_word_context(text: &[u8], word: u64, range: Range<usize>) -> ParsedWord {
    let before = &text[range.start.saturating_sub(MAX_CONTEXT_BYTES)..range.start];
    let after = &text[range.end..text.len().min(range.end + MAX_CONTEXT_BYTES)];
    let (label, separator) = rsplit_while(before, |byte| {
        byte.is_ascii_whitespace()
            || matches!(byte, b':' | b'=' | b',' | b'"' | b'\'' | b'`' | b'*' | b'>')
    });
    let build = |word_match, index_in_before: usize, is_free_form| ParsedWord {
        word_match,
        phrase_start: range.start - before.len() + index_in_before,
        is_free_form,
    };
    if let Some((word_match, phrase_start)) = parse_receiver(word, label) {
        return build(word_match, phrase_start, false);
    }
    if let Some(word_match) =
        parse_register(word, label, separator).or_else(|| parse_fault(word, label, separator))
    {
        return build(word_match, before.len(), false);
    }
    let (word_match, phrase_start) =
        parse_free_form(word, Surroundings { before, after }, label, separator);
    build(word_match, phrase_start, true)
}

/// Parses `-[Class selector]: unrecognized selector sent to instance`, and returns where it starts.
fn parse_receiver(word: u64, label: &[u8]) -> Option<(WordMatch, usize)> {
    let message = RECEIVER_PHRASES
        .iter()
        .find_map(|phrase| strip_phrase_suffix(label, phrase))?;
    let mut word_match = WordMatch::new(word, WordContext::Object);
    let Some(bracket) = memchr::memrchr(b'[', message) else {
        return Some((word_match, 0));
    };
    let (method, after_method) = split_at_byte(&message[bracket + 1..], b']');
    if after_method.len() <= MAX_METHOD_DISTANCE {
        word_match.stated = find_classes(method).next().map(|name| name.class.clone());
        if let ([_, ..], selector @ [_, ..]) =
            rsplit_while(method, |byte| is_identifier_byte(byte) || byte == b':')
        {
            word_match.selector = str::from_utf8(selector).ok().map(Box::from);
        }
    }
    Some((word_match, bracket))
}

/// Parses `x0:` or `rdi =`.
fn parse_register(word: u64, label: &[u8], separator: &[u8]) -> Option<WordMatch> {
    separator
        .iter()
        .find(|&&byte| byte == b':' || byte == b'=')?;
    let (_, name) = rsplit_while(label, is_identifier_byte);
    Some(WordMatch::in_register(word, Register::from_name(name)?))
}

/// Parses `KERN_INVALID_ADDRESS at` and similar phrases, but not an assignment to a constant of that name.
fn parse_fault(word: u64, label: &[u8], separator: &[u8]) -> Option<WordMatch> {
    let label = strip_phrase_suffix(label, "at").unwrap_or(label);
    let is_fault = FAULT_PHRASES
        .iter()
        .any(|phrase| strip_phrase_suffix(label, phrase).is_some());
    (is_fault && !separator.starts_with(b" ="))
        .then(|| WordMatch::new(word, WordContext::FaultAddress))
}

/// Parses a class and a value in any other text, and returns where the word's declared type starts.
fn parse_free_form(
    word: u64,
    surroundings: Surroundings,
    label: &[u8],
    separator: &[u8],
) -> (WordMatch, usize) {
    let Surroundings { before, after } = surroundings;
    // A description is `<Class: WORD>`, whose `<` a web page may drop. LLDB prints `(Class *) name = WORD`.
    let (before_name, name) = rsplit_while(label, is_identifier_byte);
    let is_description =
        before_name.ends_with(b"<") || separator.starts_with(b":") && after.starts_with(b">");
    let declared_type = if is_description {
        Some((before_name, name))
    } else {
        parse_declared_type(before)
    };
    let declared_type = declared_type.filter(|(_, name)| is_system_class(name));
    let class_name = match declared_type {
        Some((_, name)) => find_classes(name).next(),
        None => surroundings.find_nearby_class(),
    };
    let class = class_name.as_ref().map(|name| name.class);
    let kind = class.and_then(ValueConstraint::kind);

    // A row of Xcode's variables view has the value between the type and the word.
    let parse_row_value = || {
        let value_text = match &class_name {
            Some(name) => strip_phrase_prefix(name.rest, "*").or(name.rest.strip_prefix(b"\t")),
            None => find_text_after_pointer_type(surroundings.to_line().before),
        };
        parse_value(kind, value_text?)
    };
    let value = parse_trailing_value(kind, label, after).or_else(parse_row_value);
    let value = value.filter(|_| !may_be_constant_string(word, kind));
    let context = if declared_type.is_some() || value.is_some() {
        WordContext::Object
    } else if class.is_some() {
        WordContext::NearClassName
    } else {
        WordContext::Unknown
    };
    let word_match = WordMatch {
        stated: value.or_else(|| class.cloned()),
        ..WordMatch::new(word, context)
    };
    (
        word_match,
        declared_type.map_or(before.len(), |(before_name, _)| before_name.len()),
    )
}

/// Returns whether `word` may point to a constant string, whose text a debugger prints as if the word held it.
fn may_be_constant_string(word: u64, kind: Option<Kind>) -> bool {
    // These are the bits of tag 136 in the split layout, and the unused bits above an address.
    const MASK: u64 = 0xffff_8000_0000_0007;
    const VALUE: u64 = 0xc000_0000_0000_0007;
    matches!(kind, None | Some(Kind::ConstantString)) && word & MASK == VALUE
}
