//! The parser of the prefix that NSLog, syslog, `log show` and Console put on each line.

use super::bytes::{find_text_after, parse_decimal, rsplit_while, split_while, trim_start_while};
use memchr::memchr_iter;

/// The maximum length of a prefix.
const MAX_PREFIX_BYTES: usize = 200;

/// The process that wrote a line, and the time.
#[derive(Debug, PartialEq)]
pub struct LinePrefix<'a> {
    pub process_name: &'a [u8],
    /// Console omits the PID from copied lines.
    pub pid: Option<u32>,
    /// In seconds, from an epoch that depends on the kind of log.
    pub time: Option<u32>,
}

/// A process's name and PID.
type ProcessLabel<'a> = (&'a [u8], Option<u32>);

impl<'a> LinePrefix<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(prefix) = Self::parse_ndjson(line) {
            return Some(prefix);
        }
        let line = &line[..line.len().min(MAX_PREFIX_BYTES)];
        let (time, (process_name, pid)) = match find_timestamp(line) {
            Some((time, rest)) => {
                let label = parse_unified_log_columns(rest)
                    .or_else(|| parse_console_columns(line, rest))
                    .or_else(|| find_bracketed_pid(rest, true))?;
                (Some(time), label)
            }
            None => (None, find_bracketed_pid(line, false)?),
        };
        Some(Self {
            process_name,
            pid,
            time,
        })
    }

    /// Parses a line of `log show --style ndjson`.
    fn parse_ndjson(line: &[u8]) -> Option<Self> {
        let members = line
            .strip_prefix(b"{")
            .filter(|members| members.starts_with(b"\""))?;
        let (pid, _) = parse_decimal(find_text_after(members, "\"processID\":")?)?;
        let timestamp = find_text_after(members, "\"timestamp\":").and_then(find_timestamp);
        Some(Self {
            process_name: b"",
            pid: Some(pid),
            time: timestamp.map(|(time, _)| time),
        })
    }
}

/// Finds the time at the first colon, or after grep's `FILE:LINE:`. Returns it and the text after its zone.
fn find_timestamp(text: &[u8]) -> Option<(u32, &[u8])> {
    let mut colons = memchr_iter(b':', text);
    parse_timestamp(text, colons.next()?).or_else(|| {
        // After a process's `[`, a time is part of the message.
        let mut colons = colons
            .take(2)
            .take_while(|&colon| !text[..colon].contains(&b'['));
        colons.find_map(|colon| parse_timestamp(text, colon))
    })
}

/// Parses the `HH:MM:SS` whose first colon is at `colon_index`, and the date before it.
fn parse_timestamp(text: &[u8], colon_index: usize) -> Option<(u32, &[u8])> {
    let parse_pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| u32::from((tens - b'0') * 10 + (ones - b'0')))
    };
    let (date, time) = text.split_at(colon_index.checked_sub(2)?);
    let [h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = *time else {
        return None;
    };
    let days = match *date {
        // Counting 31 days for each month can only overestimate the time between two lines.
        [.., y1, y2, b'-', m1, m2, b'-', d1, d2, _] => {
            (parse_pair(y1, y2)? * 12 + parse_pair(m1, m2)?) * 31 + parse_pair(d1, d2)?
        }
        [.., d1, d2, b' '] => parse_pair(d1, d2).or(parse_pair(b'0', d2)).unwrap_or(0),
        _ => 0,
    };
    let minutes = (days * 24 + parse_pair(h1, h2)?) * 60 + parse_pair(m1, m2)?;
    let rest = trim_start_while(rest, |byte| !byte.is_ascii_whitespace());
    Some((minutes * 60 + parse_pair(s1, s2)?, rest))
}

/// Finds `Name[pid:thread]` or `Name[pid] <Level>:`, or after a timestamp also `Name[pid]`.
fn find_bracketed_pid(text: &[u8], follows_timestamp: bool) -> Option<ProcessLabel<'_>> {
    memchr_iter(b'[', text).find_map(|bracket| {
        let (before, after) = (&text[..bracket], &text[bracket + 1..]);
        let (pid, rest) = parse_decimal(after)?;
        let rest = match rest.strip_prefix(b":") {
            Some(thread) => {
                trim_start_while(thread, |byte| byte.is_ascii_hexdigit() || byte == b'x')
            }
            // If a quote intervenes, the timestamp is that of another member of a JSON object.
            None if follows_timestamp && !before.contains(&b'"') || starts_with_level(rest) => rest,
            None => return None,
        };
        let (_, label) = rsplit_while(before, |byte| !byte.is_ascii_whitespace());
        // A library may follow the name, as in `Demo(UIKitCore)`.
        let (name, _) = split_while(label, |byte| byte != b'(' && byte != b'{');
        (!label.is_empty() && !label.ends_with(b":") && rest.starts_with(b"]"))
            .then_some((name, Some(pid)))
    })
}

/// Returns whether `text` starts like `] <Notice>:`.
fn starts_with_level(text: &[u8]) -> bool {
    text.strip_prefix(b"] <").is_some_and(|level| {
        trim_start_while(level, |byte| byte.is_ascii_alphabetic()).starts_with(b">:")
    })
}

/// Parses `0xTHREAD Type 0xACTIVITY PID TTL Name:`, which follows the timestamp in `log show`.
fn parse_unified_log_columns(text: &[u8]) -> Option<ProcessLabel<'_>> {
    let columns = text.trim_ascii_start().strip_prefix(b"0x")?;
    let mut columns = columns
        .split(u8::is_ascii_whitespace)
        .filter(|column| !column.is_empty());
    columns
        .nth(2)
        .filter(|activity| activity.starts_with(b"0x"))?;
    let (pid, _) = parse_decimal(columns.next()?)?;
    // There is no TTL before macOS 10.13.
    let name = columns.find(|column| !column.iter().all(u8::is_ascii_digit))?;
    Some((name.strip_suffix(b":").unwrap_or(name), Some(pid)))
}

/// Parses the name in Console's `level TIME Name message`, whose tabs may have become spaces.
fn parse_console_columns<'a>(line: &[u8], after_timestamp: &'a [u8]) -> Option<ProcessLabel<'a>> {
    if let Some(columns) = after_timestamp.strip_prefix(b"\t")
        && let (name, [_, ..]) = split_while(columns, |byte| byte != b'\t')
    {
        return Some((name, None));
    }
    let level = split_while(line, |byte| !byte.is_ascii_digit())
        .0
        .trim_ascii_end();
    ["default", "info", "debug", "error", "fault"]
        .iter()
        .find(|name| level.ends_with(name.as_bytes()))?;
    let (name, _) = split_while(after_timestamp.trim_ascii_start(), |byte| {
        !byte.is_ascii_whitespace()
    });
    (!name.is_empty() && !name.ends_with(b"]")).then_some((name, None))
}
