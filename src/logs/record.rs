//! The output of the parsers: words and keys, each with its position and its process.

use super::recovery_key::RecoveryKey;
use crate::Arch;
use crate::inference::{FormatSet, ValueConstraint};
use std::ops::Range;
use std::sync::Arc;

/// The maximum distance between a word and its class or value. It keeps the time for a long line linear.
pub(super) const MAX_CONTEXT_BYTES: usize = 256;

/// The records of consecutive whole lines, in the order of the log.
#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    /// The offset in the log at which the last line ends.
    pub end_offset: u64,
}

/// A word or a key in a log.
pub(super) struct Record {
    pub position: Position,
    pub origin: Origin,
    pub content: Content,
}

pub(super) enum Content {
    Word(WordMatch),
    Key(RecoveryKey),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    /// The number of bytes before it in the log.
    pub offset: u64,
    /// The line number, from 1.
    pub line: u64,
}

/// The process that a record belongs to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub process: ProcessId,
    pub attribution: Attribution,
    /// A number that changes whenever a process with this ID has an uncaught exception.
    pub generation: u32,
    /// The time in the line's prefix, in seconds. Only the difference between two times is meaningful.
    pub time: Option<u32>,
    /// The formats that a report's header or a debugger's launch line allows.
    pub formats: FormatSet,
}

impl Origin {
    pub fn new(process: ProcessId, attribution: Attribution, formats: FormatSet) -> Self {
        Self {
            process,
            attribution,
            generation: 0,
            time: None,
            formats,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ProcessId {
    /// The process in a line's prefix. Console omits the PID.
    Prefixed { name_hash: u32, pid: Option<u32> },
    /// The process of a debugger session or a crash report, by its index in the log.
    Section(u64),
    /// The process of an event in a JSON or CSV export, by the event's offset in the log.
    Event(u64),
}

/// What ties a record to its process, from the weakest evidence to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Attribution {
    /// Only the surrounding lines.
    Assumed,
    /// A PID, a launch line or a report's header.
    Explicit,
    /// The structure of an export.
    Event,
}

impl Attribution {
    pub fn from_pid(pid: Option<u32>) -> Self {
        pid.map_or(Self::Assumed, |_| Self::Explicit)
    }
}

/// A word, and what the log says about it.
#[derive(Clone, Debug, Default)]
pub(super) struct WordMatch {
    pub word: u64,
    pub context: WordContext,
    /// The class or the value that the line states.
    pub stated: Option<ValueConstraint>,
    /// The selector of the message that was sent to the word.
    pub selector: Option<Box<str>>,
    pub register: Option<Register>,
    pub thread: Option<CrashThread>,
    /// The word's line, if it is free-form text that may also print the value.
    pub line_text: Option<LineText>,
}

impl WordMatch {
    pub fn new(word: u64, context: WordContext) -> Self {
        Self {
            word,
            context,
            ..Self::default()
        }
    }

    pub fn in_register(word: u64, register: Register) -> Self {
        let context = match register.name {
            "far" | "cr2" | "faultvaddr" => WordContext::FaultAddress,
            _ => WordContext::Register,
        };
        Self {
            register: Some(register),
            ..Self::new(word, context)
        }
    }

    /// Returns the value, or the part of it, that the line states.
    pub fn stated_value(&self) -> Option<&ValueConstraint> {
        self.stated.as_ref().filter(|stated| stated.has_value())
    }

    /// Sets the thread of a register. `is_in_dispatch` says that the thread's innermost frame sends a
    /// message to its first argument, or retains or releases it.
    pub fn set_thread(&mut self, thread: CrashThread, is_in_dispatch: bool) {
        self.thread = Some(thread);
        let is_first_argument = matches!(
            self.register,
            Some(Register {
                name: "x0" | "rdi",
                ..
            })
        );
        if thread.crashed && is_in_dispatch && is_first_argument {
            self.context = WordContext::DispatchArgument;
        }
    }
}

/// How the log uses a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum WordContext {
    /// The runtime or a debugger treated it as an object.
    Object,
    /// The line names a tagged class near it, in free-form text.
    NearClassName,
    /// It is the address of a memory fault.
    FaultAddress,
    /// It is the first argument of the message send, retain or release in which the process crashed.
    DispatchArgument,
    /// It is in any other register.
    Register,
    #[default]
    Unknown,
}

/// A register that can hold an object or a fault address, or the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register {
    pub name: &'static str,
    pub arch: Option<Arch>,
}

#[rustfmt::skip]
const ARM_REGISTERS: &[&str] = &[
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
    "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28",
    "far",
];

#[rustfmt::skip]
const INTEL_REGISTERS: &[&str] = &[
    "rax", "rbx", "rcx", "rdx", "rdi", "rsi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
    "cr2", "faultvaddr",
];

impl Register {
    pub const STACK: Self = Self {
        name: "stack",
        arch: None,
    };

    pub fn from_name(name: &[u8]) -> Option<Self> {
        let find = |names: &[&'static str], arch| {
            let name = names.iter().find(|known| known.as_bytes() == name)?;
            Some(Self {
                name,
                arch: Some(arch),
            })
        };
        find(ARM_REGISTERS, Arch::Arm64).or_else(|| find(INTEL_REGISTERS, Arch::X86_64))
    }
}

/// A thread of a crash report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CrashThread {
    /// The thread's number in the report, from 0.
    pub number: u32,
    /// Whether this is the thread that crashed.
    pub crashed: bool,
}

/// A line, which all of its words share, and the range of one word in it.
#[derive(Clone, Debug)]
pub(super) struct LineText {
    pub line: Arc<[u8]>,
    pub word_range: Range<usize>,
}

impl LineText {
    /// Returns the text before and after the word, up to [`MAX_CONTEXT_BYTES`] on each side.
    pub fn split_at_word(&self) -> [&[u8]; 2] {
        let before = &self.line[..self.word_range.start];
        // A wrapped word ends beyond its line.
        let after = self.line.get(self.word_range.end..).unwrap_or_default();
        [
            &before[before.len().saturating_sub(MAX_CONTEXT_BYTES)..],
            &after[..after.len().min(MAX_CONTEXT_BYTES)],
        ]
    }
}
