//! The parser of crash reports in Apple's text format.

use super::bytes::{
    contains, parse_decimal, split_while, strip_phrase_prefix, trim_end_while, trim_start_while,
};
use super::header::{CrashHeader, indicates_simulator, parse_arch, parse_os_and_version};
use crate::logs::record::CrashThread;

/// The functions that send a message to their first argument, or retain or release it.
#[rustfmt::skip]
const DISPATCH_SYMBOLS: &[&str] = &[
    "objc_msgSend", "objc_retain", "objc_release", "swift_unknownObjectRe", "CFRetain", "CFRelease",
];

pub fn has_dispatch_symbol(frame: &[u8]) -> bool {
    DISPATCH_SYMBOLS
        .iter()
        .any(|symbol| contains(frame, symbol))
}

/// The state of the report that is being read.
#[derive(Default)]
pub struct CrashReportParser {
    pub header: Option<CrashHeader>,
    /// The thread whose registers or, if it crashed, whose frames are being listed.
    pub thread: Option<CrashThread>,
    /// Whether the crashed thread's innermost frame is one of [`DISPATCH_SYMBOLS`].
    pub is_in_dispatch: bool,
}

impl CrashReportParser {
    /// Parses a line without a prefix. Returns the header fields that it has, which are usually none.
    pub fn parse_line(&mut self, line: &[u8]) -> CrashHeader {
        if let Some((number, rest)) = strip_phrase_prefix(line, "Thread").and_then(parse_decimal) {
            let crashed = ["Crashed", "crashed"]
                .iter()
                .any(|word| strip_phrase_prefix(rest, word).is_some());
            self.thread =
                (crashed || contains(rest, "State")).then_some(CrashThread { number, crashed });
        } else if line.starts_with(b"0 ") && self.thread.is_some_and(|thread| thread.crashed) {
            self.is_in_dispatch = has_dispatch_symbol(line);
        }
        parse_header_field(line)
    }
}

fn parse_header_field(line: &[u8]) -> CrashHeader {
    // Markdown may put punctuation around the field's name.
    let is_punctuation = |byte: u8| !byte.is_ascii_alphanumeric();
    let (name, value) = split_while(trim_start_while(line, is_punctuation), |byte| byte != b':');
    let value = trim_start_while(value, is_punctuation);
    let mut header = CrashHeader::default();
    match trim_end_while(name, is_punctuation) {
        b"Process" => header.has_process_name = value.contains(&b'['),
        b"Code Type" => header.arch = parse_arch(value),
        b"OS Version" => (header.os, header.version) = parse_os_and_version(value),
        b"Path" | b"Parent Process" | b"Coalition" => {
            header.is_simulator = indicates_simulator(value)
        }
        _ => {}
    }
    header
}
