//! Parses what a crashed adapter wrote to standard error: the lines worth showing, and the crash site.

mod exception;
mod sanitizer;

pub(super) use sanitizer::make_sanitizer_environment;

use crate::harness::escape::escape_ci_commands;
use crate::harness::outcome::{ExecutionError, ExecutionErrorKind};
use crate::text::escape_control;
use sanitizer::SanitizerReport;

const MAX_EXCERPT_LINES: usize = 12;
const MAX_LINE_CHARACTERS: usize = 200;

/// The error that `message` describes, with an excerpt of `stderr` and the crash site that it names.
pub(super) fn make_execution_error(
    kind: ExecutionErrorKind,
    mut message: String,
    stderr: &str,
) -> ExecutionError {
    let lines = Vec::from_iter(stderr.lines().filter(|line| !line.trim().is_empty()));
    let last_lines = || {
        let tail = &lines[lines.len().saturating_sub(MAX_EXCERPT_LINES)..];
        tail.iter()
            .map(|line| exception::remove_thread_id(line))
            .collect()
    };
    let (excerpt, crash_site): (Vec<String>, _) = match (kind, SanitizerReport::find(&lines)) {
        (ExecutionErrorKind::Crash, Some(report)) => (report.excerpt(), Some(report.crash_site())),
        (ExecutionErrorKind::Crash, None) => (last_lines(), exception::find_crash_site(&lines)),
        _ => (last_lines(), None),
    };
    for line in excerpt {
        message += &format!("\nstderr: {}", truncate_and_escape(&line));
    }
    ExecutionError {
        kind,
        message: escape_ci_commands(&message),
        crash_site,
    }
}

fn truncate_and_escape(text: &str) -> String {
    escape_control(&String::from_iter(text.chars().take(MAX_LINE_CHARACTERS)))
}

/// `FILE:LINE` from `DIRECTORY/FILE:LINE[:COLUMN]`. Builds of one source differ in the other two parts.
pub(super) fn parse_file_and_line(location: &str) -> Option<String> {
    let mut parts = location.rsplit(['/', '\\']).next()?.split(':');
    let (file, line) = (parts.next()?, parts.next()?.parse::<u32>().ok()?);
    Some(format!("{}:{line}", truncate_and_escape(file)))
}

#[cfg(test)]
mod tests;
