//! Applies the line-based parsers, and produces the records of each line.

use super::bytes::{parse_decimal, strip_quote_prefix, trim_start_while};
use super::crash_report::CrashReportParser;
use super::debugger::{self, ProcessMessage};
use super::header::CrashHeader;
use super::key;
use super::lexer::TokenKind;
use super::line::Line;
use super::process_tracker::ProcessTracker;
use super::word_context::{ParsedWord, parse_word_context};
use crate::inference::{Fact, FormatSet};
use crate::logs::record::{Content, LineText, Origin, Record, WordContext, WordMatch};
use crate::logs::recovery_key::RecoveryKey;
use std::ops::Range;
use std::sync::Arc;

/// The form in which the next non-blank line may give the obfuscator.
#[derive(Clone, Copy)]
enum ExpectedObfuscator {
    DebuggerResult,
    LabelValue,
}

#[derive(Default)]
pub struct TextParser {
    tracker: ProcessTracker,
    report: CrashReportParser,
    expected_obfuscator: Option<ExpectedObfuscator>,
}

impl TextParser {
    /// Returns whether a line without a token may matter.
    pub fn needs_every_line(&self) -> bool {
        self.expected_obfuscator.is_some()
            || self.report.header.is_some() && self.tracker.is_in_section()
    }

    /// Returns the origin of a line without a prefix at this point of the log.
    pub fn find_continuation_origin(&self) -> Origin {
        self.tracker.find_continuation_origin()
    }

    /// Follows the process through lines that are not parsed.
    pub fn skip_lines(&mut self, lines: &[u8]) {
        self.tracker.parse_last_prefix(lines);
    }

    /// Switches to a process to which no earlier line belongs.
    pub fn start_section(&mut self, pid: Option<u32>, formats: FormatSet) {
        self.tracker.start_section(pid, formats);
        self.report = CrashReportParser::default();
    }

    /// Adds `fields` to the header of the current report, or starts another report with them.
    pub fn add_header_fields(&mut self, fields: CrashHeader) {
        let current = self.report.header.filter(|_| self.tracker.is_in_section());
        let header = current
            .and_then(|header| header.merge(fields))
            .unwrap_or_else(|| {
                self.start_section(None, FormatSet::all());
                fields
            });
        self.report.header = Some(header);
        self.tracker.set_header_formats(header.to_formats());
    }

    /// Appends the records of `line` to `records`. Returns whether the line has a prefix.
    pub fn parse_line(&mut self, line: &Line, records: &mut Vec<Record>) -> bool {
        let has_prefix = self.tracker.parse_prefix(line.text());
        let origin = if has_prefix {
            self.tracker.current()
        } else {
            self.skip_lines(line.skipped_text);
            self.parse_process_boundary(strip_quote_prefix(line.text()).trim_ascii());
            self.tracker.find_continuation_origin()
        };
        self.parse_tokens(line, origin, records);
        if line.find_token(TokenKind::UncaughtException).is_some() {
            self.tracker.record_uncaught_exception();
        }
        if line.find_token(TokenKind::ProcessExit).is_some()
            && debugger::has_exit_message(line.text())
        {
            self.start_section(None, FormatSet::all());
        }
        has_prefix
    }

    /// Parses what a line without a prefix says about the start of a process and its target.
    fn parse_process_boundary(&mut self, line: &[u8]) {
        match ProcessMessage::parse(line) {
            Some(ProcessMessage::Launched { pid, formats }) => {
                self.start_section(Some(pid), formats)
            }
            Some(ProcessMessage::Stopped { pid }) if self.tracker.is_other_section(pid) => {
                self.start_section(Some(pid), FormatSet::all());
            }
            Some(ProcessMessage::Exited) => self.start_section(None, FormatSet::all()),
            // `log show --style json` has the PID only after the message.
            None if line.starts_with(b"\"eventMessage\"") => {
                self.start_section(None, FormatSet::all())
            }
            _ => {
                let fields = self.report.parse_line(line);
                if !fields.is_empty() {
                    self.add_header_fields(fields);
                }
            }
        }
    }

    /// Returns the obfuscator, if `line` states it.
    fn parse_obfuscator(&mut self, line: &Line) -> Option<u64> {
        let text = line.text();
        if text.trim_ascii().is_empty() {
            return None;
        }
        let obfuscator = self
            .expected_obfuscator
            .take()
            .and_then(|expected| match expected {
                ExpectedObfuscator::DebuggerResult => {
                    debugger::parse_result(strip_quote_prefix(text))
                }
                ExpectedObfuscator::LabelValue => key::parse_obfuscator(text),
            });
        if line.find_token(TokenKind::ObfuscatorVariable).is_none() {
            return obfuscator;
        }
        if debugger::is_obfuscator_query(text) {
            self.expected_obfuscator = Some(ExpectedObfuscator::DebuggerResult);
        } else if key::ends_with_variable_label(text) {
            self.expected_obfuscator = Some(ExpectedObfuscator::LabelValue);
        }
        key::parse_variable_value(text).or(obfuscator)
    }

    fn parse_tokens(&mut self, line: &Line, origin: Origin, records: &mut Vec<Record>) {
        let text = line.chunk_text;
        let first_index = records.len();
        let mut push = |index, origin, content| {
            records.push(Record {
                position: line.to_position(index),
                origin,
                content,
            })
        };
        let obfuscator = self.parse_obfuscator(line);
        if let Some(obfuscator) = obfuscator {
            let variable = line.find_token(TokenKind::ObfuscatorVariable);
            let index = variable.map_or(line.range.start, |token| token.range.start);
            push(
                index,
                origin,
                Content::Key(RecoveryKey::from_obfuscator(obfuscator)),
            );
        }
        let mut shared_line: Option<Arc<[u8]>> = None;
        let mut key_end = 0;
        for token in line.tokens {
            let Range { start, end } = token.range;
            let (before, rest) = (&text[line.range.start..start], &text[start..line.range.end]);
            let is_assigned = text.get(end) == Some(&b'=');
            match token.kind {
                TokenKind::Subcode => {
                    let digits =
                        trim_start_while(&text[end..line.range.end], |byte| b" =:".contains(&byte));
                    if let Some((word, _)) = parse_decimal(digits) {
                        push(
                            start,
                            origin,
                            Content::Word(WordMatch::new(word, WordContext::FaultAddress)),
                        );
                    }
                }
                TokenKind::Word(word) if Some(word) == obfuscator => {}
                TokenKind::Word(_) if is_assigned && start < key_end && Fact::is_at_start(rest) => {
                }
                TokenKind::Word(_)
                    if is_assigned
                        && let Some((key, length)) = key::parse_inline_facts(before, rest) =>
                {
                    key_end = start + length;
                    push(start, origin, Content::Key(key));
                }
                TokenKind::Word(word) => {
                    let ParsedWord {
                        mut word_match,
                        phrase_start,
                        is_free_form,
                    } = parse_word_context(text, word, start..end);
                    self.add_thread(&mut word_match);
                    word_match.line_text = is_free_form.then(|| LineText {
                        line: shared_line
                            .get_or_insert_with(|| Arc::from(line.text()))
                            .clone(),
                        word_range: before.len()..end - line.range.start,
                    });
                    // A phrase that starts on an earlier line has the prefix of that line.
                    push(
                        start,
                        if phrase_start < line.range.start {
                            self.tracker.current()
                        } else {
                            origin
                        },
                        Content::Word(word_match),
                    );
                }
                _ => {}
            }
        }
        records[first_index..].sort_by_key(|record| record.position.offset);
    }

    /// Adds the thread of the current report to a register.
    fn add_thread(&self, word_match: &mut WordMatch) {
        if let Some(thread) = self.report.thread
            && word_match.register.is_some()
            && self.tracker.is_in_section()
        {
            word_match.set_thread(thread, self.report.is_in_dispatch);
        }
    }
}
