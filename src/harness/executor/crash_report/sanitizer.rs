//! Configures AddressSanitizer and UndefinedBehaviorSanitizer, and parses their reports.

use super::{MAX_EXCERPT_LINES, parse_file_and_line, truncate_and_escape};
use crate::harness::outcome::CrashSite;
use std::ffi::OsString;

/// Follows the location in the first line of an UndefinedBehaviorSanitizer report.
const UBSAN_MARKER: &str = ": runtime error: ";

/// A frame has no absolute address, which differs in every run, and always ends in `[MODULE+OFFSET]`.
const FRAME_FORMAT: &str = "stack_trace_format='    #%n %F %L [%m+%o]'";

/// The source paths of the sanitizers' runtime, of system headers, and of objtag's own headers.
const LIBRARY_SOURCE_MARKERS: [&str; 7] = [
    "libsanitizer/",
    "compiler-rt/",
    "/usr/include/",
    "/include/c++/",
    "objtag_adapter.h",
    "objtag_runtime.h",
    "apple/platform.h",
];

/// The directories of system libraries, such as libc.
const LIBRARY_MODULE_PREFIXES: [&str; 4] = ["/lib/", "/lib64/", "/usr/lib", "/System/"];

/// Part of an UndefinedBehaviorSanitizer error type, and the flag that disables its check.
const COMPILER_FLAGS: [(&str, &str); 10] = [
    ("invalid-shift", "-fno-sanitize=shift"),
    (
        "signed-integer-overflow",
        "-fno-sanitize=signed-integer-overflow",
    ),
    ("misaligned-pointer-use", "-fno-sanitize=alignment"),
    ("null-pointer-use", "-fno-sanitize=null"),
    ("invalid-null-argument", "-fno-sanitize=nonnull-attribute"),
    ("out-of-bounds-index", "-fno-sanitize=bounds"),
    ("pointer-overflow", "-fno-sanitize=pointer-overflow"),
    ("float-cast-overflow", "-fno-sanitize=float-cast-overflow"),
    ("invalid-bool-load", "-fno-sanitize=bool"),
    ("invalid-enum-load", "-fno-sanitize=enum"),
];

/// The sanitizer options for an adapter. The user's own options come last, and so take precedence.
pub(in crate::harness::executor) fn make_sanitizer_environment(
    symbolize: bool,
) -> [(&'static str, OsString); 2] {
    let shared = format!("symbolize={}:{FRAME_FORMAT}", u8::from(symbolize));
    [
        // With these, `abort` and `__builtin_trap` print a stack trace too.
        ("ASAN_OPTIONS", "handle_abort=1:handle_sigill=1"),
        // By default it prints an error and continues, and the case would pass.
        (
            "UBSAN_OPTIONS",
            "halt_on_error=1:print_stacktrace=1:print_summary=1:report_error_type=1",
        ),
    ]
    .map(|(name, options)| {
        let mut value = OsString::from(format!("{options}:{shared}:"));
        value.extend(std::env::var_os(name));
        (name, value)
    })
}

/// One line of a stack trace.
struct Frame<'a> {
    /// The index, the function and the source location, as far as they are known.
    description: &'a str,
    /// `MODULE+OFFSET`.
    module_offset: &'a str,
}

impl<'a> Frame<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let bracketed = line
            .strip_suffix(']')
            .and_then(|line| line.rsplit_once(" ["));
        let (description, module_offset) = bracketed.unwrap_or((line, ""));
        line.trim_start().starts_with('#').then_some(Self {
            description,
            module_offset,
        })
    }

    /// `FILE:LINE`, if the frame is in the user's own code.
    fn user_location(&self) -> Option<String> {
        let is_library = LIBRARY_MODULE_PREFIXES
            .iter()
            .any(|prefix| self.module_offset.starts_with(prefix));
        parse_user_location(self.description).filter(|_| !is_library)
    }
}

/// `FILE:LINE` from the last word of `text`, unless it is in a library's source.
fn parse_user_location(text: &str) -> Option<String> {
    let is_library = LIBRARY_SOURCE_MARKERS
        .iter()
        .any(|marker| text.contains(marker));
    parse_file_and_line(text.rsplit(' ').next()?).filter(|_| !is_library)
}

/// Removes the process ID and the addresses, which differ in every run.
fn remove_addresses(line: &str) -> String {
    const MIN_ADDRESS_DIGITS: usize = 9;
    let line = line
        .strip_prefix("==")
        .and_then(|rest| rest.split_once("=="))
        .map_or(line, |(_, rest)| rest);
    let mut parts = line.split("0x");
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let after_digits = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        text += &match part.len() - after_digits.len() >= MIN_ADDRESS_DIGITS {
            true => format!("<address>{after_digits}"),
            false => format!("0x{part}"),
        };
    }
    text
}

/// The lines from the start of the last sanitizer report.
pub(super) struct SanitizerReport<'a>(&'a [&'a str]);

impl<'a> SanitizerReport<'a> {
    pub fn find(lines: &'a [&'a str]) -> Option<Self> {
        let is_first_line = |line: &&str| {
            // A Go panic has the same marker, but no location before it.
            let is_ubsan = line
                .split_once(UBSAN_MARKER)
                .is_some_and(|(location, _)| location != "panic");
            is_ubsan || (line.starts_with("==") && line.contains("Sanitizer: "))
        };
        Some(Self(&lines[lines.iter().rposition(is_first_line)?..]))
    }

    /// The first stack trace. Later ones show where the memory was allocated.
    fn frames(&self) -> impl Iterator<Item = Frame<'a>> {
        let frames = self.0.iter().map(|line| Frame::parse(line));
        frames.skip_while(Option::is_none).map_while(|frame| frame)
    }

    fn lines_containing(&self, markers: &'static [&str]) -> impl Iterator<Item = &'a str> {
        let lines = self.0[1..].iter().copied();
        lines.filter(|line| markers.iter().any(|marker| line.contains(marker)))
    }

    /// The error, the innermost frames, and the variable or allocation that was accessed.
    pub fn excerpt(&self) -> Vec<String> {
        let frames = self
            .frames()
            .take(MAX_EXCERPT_LINES / 2)
            .map(|frame| frame.description);
        let lines = [self.0[0]]
            .into_iter()
            .chain(self.lines_containing(&["READ of size ", "WRITE of size "]))
            .chain(frames)
            .chain(self.lines_containing(&["<==", " is located "]));
        lines
            .take(MAX_EXCERPT_LINES)
            .map(remove_addresses)
            .collect()
    }

    /// Such as `heap-buffer-overflow (AddressSanitizer)`.
    fn error_type(&self) -> Option<String> {
        let summary = self.lines_containing(&["SUMMARY: "]).next();
        let (before, after) = summary.unwrap_or(self.0[0]).split_once("Sanitizer: ")?;
        let (sanitizer, error) = (before.rsplit([' ', '=']).next()?, after.split(' ').next()?);
        Some(truncate_and_escape(&format!(
            "{error} ({sanitizer}Sanitizer)"
        )))
    }

    pub fn crash_site(&self) -> CrashSite {
        const IDENTIFYING_FRAME_COUNT: usize = 6;
        let error_type = self
            .error_type()
            .unwrap_or_else(|| "undefined-behavior (UndefinedBehaviorSanitizer)".into());
        let location = (self.0[0].split_once(UBSAN_MARKER))
            .and_then(|(location, _)| parse_user_location(location))
            .or_else(|| self.frames().find_map(|frame| frame.user_location()));
        let frame_offsets = self
            .frames()
            .take(IDENTIFYING_FRAME_COUNT)
            .map(|frame| frame.module_offset);
        let compiler_flag = COMPILER_FLAGS
            .iter()
            .find(|(name, _)| error_type.starts_with(name));
        CrashSite {
            frame_offsets: location.is_none().then(|| frame_offsets.collect()),
            compiler_flag: compiler_flag.map(|&(_, flag)| flag),
            error_type,
            location,
        }
    }
}
