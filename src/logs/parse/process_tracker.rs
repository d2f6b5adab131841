//! Tracks the process that each line of a text log belongs to.

use super::bytes::find_line_start;
use super::line_prefix::LinePrefix;
use crate::inference::FormatSet;
use crate::logs::error::MAX_PROCESSES;
use crate::logs::record::{Attribution, Origin, ProcessId};
use foldhash::HashMap;
use std::hash::BuildHasher;

/// A line belongs to the process in its prefix, or else to that of the line before.
///
/// A *section* is a part of the log that describes one process without prefixes: a debugger session,
/// a crash report, or the text before the first of them.
pub struct ProcessTracker {
    current: Origin,
    section: Origin,
    section_index: u64,
    /// The PID that a debugger gave for the section's process.
    section_pid: Option<u32>,
    /// The generation of each process that has had an uncaught exception.
    generations: HashMap<ProcessId, u32>,
    exception_count: u32,
}

impl Default for ProcessTracker {
    fn default() -> Self {
        let origin = Origin::new(
            ProcessId::Section(0),
            Attribution::Assumed,
            FormatSet::all(),
        );
        Self {
            current: origin,
            section: origin,
            section_index: 0,
            section_pid: None,
            generations: HashMap::default(),
            exception_count: 0,
        }
    }
}

impl ProcessTracker {
    /// Returns the origin of the most recent line that identified its process.
    pub fn current(&self) -> Origin {
        self.current
    }

    /// Returns the origin of a line that has no prefix.
    pub fn find_continuation_origin(&self) -> Origin {
        if self.is_in_section() {
            self.current
        } else {
            Origin {
                attribution: Attribution::Assumed,
                ..self.current
            }
        }
    }

    pub fn is_in_section(&self) -> bool {
        self.current.process == self.section.process
    }

    /// Returns whether `pid` differs from the process of a section that a line has started.
    pub fn is_other_section(&self, pid: u32) -> bool {
        self.section_index > 0 && self.section_pid != Some(pid)
    }

    /// Switches to the process in the prefix of `line`. Returns whether it has a prefix.
    pub fn parse_prefix(&mut self, line: &[u8]) -> bool {
        let Some(LinePrefix {
            process_name,
            pid,
            time,
        }) = LinePrefix::parse(line)
        else {
            return false;
        };
        if pid.is_some() && pid == self.section_pid {
            self.current = self.section;
            return true;
        }
        let name_hash = foldhash::quality::FixedState::default().hash_one(process_name) as u32;
        let process = ProcessId::Prefixed { name_hash, pid };
        self.current = Origin {
            process,
            attribution: Attribution::from_pid(pid),
            generation: self.generations.get(&process).copied().unwrap_or(0),
            time,
            formats: FormatSet::all(),
        };
        true
    }

    /// Switches to the process in the last prefix of `lines`, which the parser has skipped.
    pub fn parse_last_prefix(&mut self, mut lines: &[u8]) {
        while !lines.is_empty() {
            let start = find_line_start(lines, lines.len());
            if self.parse_prefix(&lines[start..]) {
                return;
            }
            lines = lines[..start].trim_ascii_end();
        }
    }

    /// Switches to a process to which no earlier line belongs.
    pub fn start_section(&mut self, pid: Option<u32>, formats: FormatSet) {
        self.section_index += 1;
        self.section = Origin::new(
            ProcessId::Section(self.section_index),
            Attribution::from_pid(pid),
            formats,
        );
        self.section_pid = pid;
        self.current = self.section;
    }

    /// Records that the current section has a report header, which allows `formats`.
    pub fn set_header_formats(&mut self, formats: FormatSet) {
        self.section.formats = formats;
        self.section.attribution = Attribution::Explicit;
        self.current = self.section;
    }

    /// Starts a new generation of the current process, since its PID may now be reused.
    pub fn record_uncaught_exception(&mut self) {
        if self.generations.len() == MAX_PROCESSES {
            self.generations.clear();
        }
        self.exception_count = self.exception_count.wrapping_add(1);
        self.generations
            .insert(self.current.process, self.exception_count);
    }
}
