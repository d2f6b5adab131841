//! The parser of LLDB's and Xcode's own messages.

use super::bytes::{
    contains, find_text_after, is_identifier_byte, parse_decimal, rsplit_while, strip_phrase_prefix,
};
use super::header::parse_arch;
use super::key::OBFUSCATOR_VARIABLE;
use crate::inference::FormatSet;
use crate::text::parse_word;

#[rustfmt::skip]
const PRINT_COMMANDS: &[&str] = &["p", "po", "print", "dwim-print", "e", "ex", "exp", "expr", "expression", "call"];

/// Parts of the names of the integer types that have 64 bits.
const WIDE_TYPE_NAMES: &[&str] = &[
    "long",
    "intptr_t",
    "int64_t",
    "size_t",
    "NSInteger",
    "NSUInteger",
];

/// One of LLDB's `Process N ...` messages.
pub enum ProcessMessage {
    Launched { pid: u32, formats: FormatSet },
    Stopped { pid: u32 },
    Exited,
}

impl ProcessMessage {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (pid, rest) = parse_decimal(strip_phrase_prefix(line, "Process")?)?;
        if strip_phrase_prefix(rest, "launched").is_some() {
            // The line ends in `(x86_64)`.
            let arch = parse_arch(rsplit_while(rest, |byte| byte != b'(').1);
            Some(Self::Launched {
                pid,
                formats: arch.map_or(FormatSet::all(), FormatSet::for_arch),
            })
        } else if strip_phrase_prefix(rest, "stopped").is_some() {
            Some(Self::Stopped { pid })
        } else {
            strip_phrase_prefix(rest, "exited").map(|_| Self::Exited)
        }
    }
}

/// Returns whether Xcode reports the end of the process, which it may do in the middle of a line.
pub fn has_exit_message(line: &[u8]) -> bool {
    contains(line, "Program ended") || contains(line, "Message from debugger")
}

/// Returns whether `line` is an LLDB command that prints all bits of the obfuscator, unmodified.
pub fn is_obfuscator_query(line: &[u8]) -> bool {
    parse_query_casts(line).is_some_and(|casts| {
        match casts
            .strip_prefix("*(")
            .and_then(|cast| cast.strip_suffix("*)&"))
        {
            Some(pointee) => is_64_bit_type(pointee),
            None => casts.split_inclusive(')').all(|cast| {
                let type_name = cast
                    .trim_start()
                    .strip_prefix('(')
                    .and_then(|cast| cast.strip_suffix(')'));
                type_name.is_some_and(is_64_bit_type)
            }),
        }
    })
}

/// Parses `(lldb) COMMAND[/FORMAT] [OPTIONS --] CASTS objc_debug_taggedpointer_obfuscator`, and returns `CASTS`.
fn parse_query_casts(line: &[u8]) -> Option<&str> {
    let input = str::from_utf8(find_text_after(line, "(lldb)")?.trim_ascii()).ok()?;
    let (command, arguments) = input
        .trim_end_matches(';')
        .strip_suffix(OBFUSCATOR_VARIABLE)?
        .split_once(' ')?;
    let command = command
        .split_once('/')
        .map_or(command, |(command, _)| command);
    let casts = arguments
        .split_once("-- ")
        .map_or(arguments, |(_, casts)| casts);
    PRINT_COMMANDS.contains(&command).then(|| casts.trim())
}

fn is_64_bit_type(type_name: &str) -> bool {
    let is_wide_integer = WIDE_TYPE_NAMES.iter().any(|name| type_name.contains(name))
        && !type_name.contains("double");
    is_wide_integer || type_name.trim_end().ends_with('*')
}

/// Parses the number in LLDB's `(uintptr_t) $0 = 0x19ec25e574ba157e`. The type and the name are optional.
pub fn parse_result(line: &[u8]) -> Option<u64> {
    let (before, number) = rsplit_while(line.trim_ascii(), |byte| {
        is_identifier_byte(byte) || byte == b'-'
    });
    let is_result = before.is_empty() || before.ends_with(b"= ") || before.ends_with(b") ");
    let is_octal = matches!(number, [b'0', b'0'..=b'9', ..]);
    let number = str::from_utf8(number)
        .ok()
        .filter(|_| is_result && !is_octal)?;
    // LLDB prints hex with a prefix, so 16 decimal digits are not ambiguous here.
    number.parse().ok().or_else(|| parse_word(number).ok())
}
