//! Finds the crash site in the stack trace of a Python, Node.js, Rust or Go program.

use super::{parse_file_and_line, truncate_and_escape};
use crate::harness::outcome::CrashSite;

/// The file name of objtag's helper in each language starts with this.
const HELPER_NAME: &str = "objtag_adapter.";

pub(super) fn find_crash_site(lines: &[&str]) -> Option<CrashSite> {
    let (error_type, location) = parse_python(lines)
        .or_else(|| parse_rust(lines))
        .or_else(|| parse_go(lines))
        .or_else(|| parse_node(lines))?;
    Some(CrashSite {
        error_type: truncate_and_escape(error_type),
        location: Some(location),
        ..CrashSite::default()
    })
}

/// Removes `(1234)` from `thread 'main' (1234) panicked at`, since the ID differs in every run.
pub(super) fn remove_thread_id(line: &str) -> String {
    let parts = line
        .split_once("' (")
        .and_then(|(start, rest)| Some((start, rest.split_once(") panicked at ")?.1)));
    parts.map_or_else(
        || line.into(),
        |(start, end)| format!("{start}' panicked at {end}"),
    )
}

/// Frames are `  File "PATH", line N, in NAME`, innermost last. The exception's type follows them.
fn parse_python<'a>(lines: &[&'a str]) -> Option<(&'a str, String)> {
    let is_standard_library = |path: &str| {
        path.starts_with('<') || (path.contains("/lib/python3") && !path.contains("-packages/"))
    };
    lines.iter().enumerate().rev().find_map(|(index, line)| {
        let (path, rest) = line.strip_prefix("  File \"")?.split_once("\", line ")?;
        if path.contains(HELPER_NAME) || is_standard_library(path) {
            return None;
        }
        let location = parse_file_and_line(&format!("{path}:{}", rest.split(',').next()?))?;
        let exception = lines[index..].iter().find(|line| !line.starts_with(' '))?;
        Some((exception.split(':').next()?, location))
    })
}

/// The message starts with `thread 'NAME' panicked at PATH:LINE:COLUMN:`.
fn parse_rust(lines: &[&str]) -> Option<(&'static str, String)> {
    let (_, location) = lines
        .iter()
        .find_map(|line| line.split_once(" panicked at "))?;
    Some(("panic", parse_file_and_line(location)?))
}

/// After `goroutine N [running]:`, each frame is `PACKAGE.FUNCTION(ARGUMENTS)` and then `\tPATH:LINE +OFFSET`.
fn parse_go(lines: &[&str]) -> Option<(&'static str, String)> {
    let start = lines
        .iter()
        .position(|line| line.starts_with("goroutine "))?;
    let location = lines[start..]
        .array_windows()
        .find_map(|[function, path]| {
            let path = path
                .strip_prefix('\t')?
                .rsplit_once(" +0x")
                .map_or(path.trim(), |(path, _)| path);
            // The standard library keeps the package `a/b` in `GOROOT/src/a/b`.
            let package = function.split('.').next()?;
            let is_standard_library =
                path.contains("/src/runtime/") || path.contains(&format!("/src/{package}/"));
            parse_file_and_line(path).filter(|_| package == "main" || !is_standard_library)
        })?;
    Some(("panic", location))
}

/// `TYPE: MESSAGE` is followed by `    at FUNCTION (URL:LINE:COLUMN)` for each frame, innermost first.
fn parse_node<'a>(lines: &[&'a str]) -> Option<(&'a str, String)> {
    let is_frame = |line: &&str| line.starts_with("    at ");
    let start = lines.iter().position(is_frame)?;
    let mut user_frames = (lines[start..].iter().copied())
        .take_while(is_frame)
        .filter(|frame| !frame.contains("node:") && !frame.contains(HELPER_NAME));
    let location = user_frames.find_map(parse_file_and_line)?;
    let mut first_words = lines[..start]
        .iter()
        .rev()
        .filter_map(|line| line.split([':', ' ']).next());
    Some((
        first_words
            .find(|word| word.ends_with("Error"))
            .unwrap_or("exception"),
        location,
    ))
}
