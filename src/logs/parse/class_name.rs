//! Finds the name of a word's class in the text around it.

use super::bytes::{
    find_line_end, find_line_start, is_identifier_byte, is_line_break, rsplit_while,
    strip_phrase_prefix, strip_phrase_suffix, trim_end_while, trim_start_while,
};
use super::line_prefix::LinePrefix;
use crate::inference::ValueConstraint;
use memchr::memmem;

/// The text before and after a word.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub before: &'a [u8],
    pub after: &'a [u8],
}

/// The name of a tagged class in a text.
pub struct ClassName<'a> {
    pub class: &'static ValueConstraint,
    /// The text that follows the name.
    pub rest: &'a [u8],
}

impl<'a> Surroundings<'a> {
    /// Limits the text to the word's own line.
    pub fn to_line(self) -> Self {
        Self {
            before: &self.before[find_line_start(self.before, self.before.len())..],
            after: &self.after[..find_line_end(self.after, 0)],
        }
    }

    /// Limits the text to the word's line and to each adjacent line that may be a wrapped part of it.
    fn to_unwrapped_line(self) -> Self {
        let Self { before, after } = self;
        let mut result = self.to_line();
        let has_word = |line| memmem::find(line, b"0x").is_some();

        let earlier_lines =
            trim_end_while(&before[..before.len() - result.before.len()], is_line_break);
        let previous_start = find_line_start(earlier_lines, earlier_lines.len());
        if LinePrefix::parse(result.before).is_none() && !has_word(&earlier_lines[previous_start..])
        {
            result.before = &before[previous_start..];
        }

        let next_start =
            after.len() - trim_start_while(&after[result.after.len()..], is_line_break).len();
        let next_end = find_line_end(after, next_start);
        let next_line = &after[next_start..next_end];
        if LinePrefix::parse(next_line).is_none() && !has_word(next_line) {
            result.after = &after[..next_end];
        }
        result
    }

    /// Finds a tagged class that free-form text names near the word.
    ///
    /// If the name precedes the word, [`ClassName::rest`] is the text between them. Otherwise it is empty.
    pub fn find_nearby_class(self) -> Option<ClassName<'a>> {
        self.to_line()
            .find_adjacent_class()
            .or_else(|| self.to_unwrapped_line().find_adjacent_class())
    }

    fn find_adjacent_class(self) -> Option<ClassName<'a>> {
        let Self { before, after } = self;
        // A class beyond another word belongs to that word.
        let own_start = memmem::rfind(before, b"0x").map_or(0, |other_word| other_word + 2);
        let own_end = memmem::find(after, b"0x").unwrap_or(after.len());
        let leading = find_classes_outside_methods(&before[own_start..]).next_back();
        let trailing = find_classes_outside_methods(&after[..own_end]).next();
        let trailing = trailing.map(|name| ClassName { rest: b"", ..name });
        // On a line with several words, each has its class on the same side as the first.
        match memmem::find(before, b"0x") {
            Some(first_word)
                if find_classes_outside_methods(&before[..first_word])
                    .next()
                    .is_some() =>
            {
                leading
            }
            Some(_) => trailing,
            None => leading.or(trailing),
        }
    }
}

/// Iterates over the tagged classes that `text` names.
pub fn find_classes(text: &[u8]) -> impl DoubleEndedIterator<Item = ClassName<'_>> {
    let starts_name = move |&index: &usize| {
        text[index].is_ascii_uppercase()
            && !text[..index].last().is_some_and(u8::is_ascii_alphanumeric)
    };
    (0..text.len()).filter(starts_name).filter_map(|index| {
        let (class, rest) = parse_wrapped_class(&text[index..])?;
        Some(ClassName { class, rest })
    })
}

/// Parses the class name that `text` starts with, which may be wrapped.
fn parse_wrapped_class(text: &[u8]) -> Option<(&'static ValueConstraint, &[u8])> {
    ValueConstraint::class_names()
        .iter()
        .find_map(|(name, class)| {
            text.first()
                .filter(|&first| name.as_bytes().first() == Some(first))?;
            let rest = strip_phrase_prefix(text, name)?;
            (!rest.first().is_some_and(u8::is_ascii_alphanumeric)).then_some((class, rest))
        })
}

/// Like [`find_classes`], without those in `-[Class method]`, which belong to a backtrace.
fn find_classes_outside_methods(text: &[u8]) -> impl DoubleEndedIterator<Item = ClassName<'_>> {
    find_classes(text).filter(|name| {
        let before_name = trim_end_while(&text[..text.len() - name.rest.len()], is_identifier_byte);
        !matches!(before_name, [.., b'-' | b'+', b'['])
    })
}

/// Returns whether `name` has the form of a system class, any of which could be tagged.
pub fn is_system_class(name: &[u8]) -> bool {
    let prefixes = ["_", "NS", "CF", "CG", "UI", "UT", "OS_"];
    name == b"id"
        || prefixes
            .iter()
            .any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Parses LLDB's `(Class *)` or `(Class *) name =` at the end of `text`. Returns the text before the
/// class's name, and that name.
pub fn parse_declared_type(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let declaration = match strip_phrase_suffix(text, "=") {
        Some(with_name) => trim_end_while(with_name.trim_ascii_end(), |byte| {
            !byte.is_ascii_whitespace()
        }),
        None => text,
    };
    let type_name = trim_end_while(strip_phrase_suffix(declaration, ")")?, |byte| {
        b" *?".contains(&byte)
    });
    let (before_name, name) = rsplit_while(type_name, is_identifier_byte);
    before_name.ends_with(b"(").then_some((before_name, name))
}

/// Returns the text after the last `*` of `line`, if that ends a system type such as `NSString *`.
pub fn find_text_after_pointer_type(line: &[u8]) -> Option<&[u8]> {
    let star = memchr::memrchr(b'*', line)?;
    let (_, name) = rsplit_while(line[..star].trim_ascii_end(), is_identifier_byte);
    is_system_class(name).then_some(&line[star + 1..])
}
