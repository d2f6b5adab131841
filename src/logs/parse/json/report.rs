//! The fields of crash reports in JSON: Apple's `.ips`, KSCrash, Crashlytics, Sentry and Bugsnag.
//!
//! The services nest their events in many ways, but always as elements of an array. An *item* is an
//! object that is an array element or the root. An event is the innermost item with a key or a header.

use crate::Arch;
use crate::logs::parse::crash_report::has_dispatch_symbol;
use crate::logs::parse::document::{Document, Event};
use crate::logs::parse::header::{
    CrashHeader, indicates_simulator, parse_arch, parse_os_and_version,
};
use crate::logs::parse::key::{MAX_VALUE_BYTES, is_key_name, parse_named_value};
use crate::logs::record::{CrashThread, Position, Register, WordContext, WordMatch};
use crate::logs::recovery_key::RecoveryKey;
use crate::text::target::parse_os_name;
use crate::text::word::{may_be_tagged, parse_hex_digits};
use std::ops::Range;

/// The members in which Crashlytics describes an event's issue.
const TITLE_MEMBERS: [&[u8]; 5] = [
    b"issue",
    b"issue_title",
    b"issue_subtitle",
    b"issueTitle",
    b"issueSubtitle",
];

/// Mach-O's platform numbers of the iOS, tvOS, watchOS and visionOS simulators.
const SIMULATOR_PLATFORMS: [u64; 4] = [7, 8, 9, 12];

/// The location of a value.
pub struct Path<'a> {
    /// The names of the three innermost members that lead to it. Those beyond the root are empty.
    pub names: [&'a [u8]; 3],
    /// The index in the innermost array.
    pub array_index: usize,
    pub is_array_element: bool,
    /// Whether it is a direct member of an item other than the root.
    pub is_item_member: bool,
    /// The position of the innermost member's name.
    pub position: Position,
}

/// What an item contains outside its nested items.
#[derive(Default)]
struct Item {
    start: Position,
    header: CrashHeader,
    key: RecoveryKey,
    /// The members `key` and `value`, with which it is an entry in the enclosing item's list of custom keys.
    entry_name: Vec<u8>,
    entry_value: Vec<u8>,
    /// Whether it is a thread, or an exception that names its thread.
    is_thread: bool,
    thread: CrashThread,
    /// Whether its innermost frame sends a message, retains or releases.
    is_in_dispatch: bool,
    /// The index of its first word in [`Document::words`].
    first_word_index: usize,
}

#[derive(Default)]
pub struct ReportBuilder {
    document: Document,
    /// The open items, with the root first.
    items: Vec<Item>,
    /// The header of the root, if the root is not an event.
    root_header: CrashHeader,
    /// The first element of the innermost array, if it is a key's name, as in Sentry's `["objtag", "..."]`.
    pair_name: Option<Vec<u8>>,
}

impl ReportBuilder {
    pub fn finish(self) -> (Document, CrashHeader) {
        (self.document, self.root_header)
    }

    pub fn open_item(&mut self, path: &Path, start: Position) {
        // Sentry lists the innermost frame last, so each frame replaces what the previous one showed.
        if let ([_, b"stacktrace", b"frames"], Some(thread)) = (path.names, self.items.last_mut()) {
            thread.is_in_dispatch = false;
        }
        self.items.push(Item {
            start,
            is_thread: matches!(path.names, [_, _, b"threads"] | [_, b"threads", b"values"]),
            thread: CrashThread {
                number: path.array_index as u32,
                crashed: false,
            },
            first_word_index: self.document.words.len(),
            ..Item::default()
        });
    }

    pub fn close_item(&mut self, end_offset: u64) {
        let Some(mut item) = self.items.pop() else {
            return;
        };
        // A thread's number and state may follow its registers.
        if item.is_thread {
            let words = self.document.words[item.first_word_index..].iter_mut();
            for (_, word_match) in words.filter(|(_, word_match)| word_match.register.is_some()) {
                word_match.set_thread(item.thread, item.is_in_dispatch);
            }
        }
        let events = &mut self.document.events;
        let first_nested = events.partition_point(|event| event.start.offset < item.start.offset);
        match self.items.last_mut() {
            Some(parent) => parent
                .key
                .merge(parse_named_value(&item.entry_name, &item.entry_value)),
            // A root without a key is a report, to which the surrounding text may add.
            None if item.key.is_empty() => self.root_header = std::mem::take(&mut item.header),
            None => {}
        }
        let is_event =
            !item.key.is_empty() || !item.header.is_empty() && first_nested == events.len();
        if is_event {
            for nested in events.drain(first_nested..) {
                item.key.merge(nested.key);
            }
            events.push(Event {
                start: item.start,
                end_offset,
                formats: item.header.to_formats(),
                key: item.key,
            });
        }
    }

    pub fn end_member(&mut self, name: &[u8], range: Range<u64>) {
        if TITLE_MEMBERS.contains(&name) {
            let titles = &mut self.document.titles;
            titles.truncate(titles.partition_point(|nested| nested.start < range.start));
            titles.push(range);
        }
    }

    /// Processes a string or a literal. Some services put numbers in strings, so both are treated alike.
    pub fn visit_scalar(&mut self, path: &Path, value: &[u8]) {
        if let [.., thread, _frame] = &mut self.items[..] {
            parse_frame_field(thread, path, value);
        }
        if let Some(item) = self.items.last_mut() {
            parse_key_field(item, &mut self.pair_name, path, value);
            parse_header_field(&mut item.header, path, value);
            parse_thread_field(item, path, value);
        }
        if let Some(word_match) = parse_word_field(path, value) {
            self.document.words.push((path.position, word_match));
        }
    }
}

fn parse_key_field(item: &mut Item, pair_name: &mut Option<Vec<u8>>, path: &Path, value: &[u8]) {
    let value = &value[..value.len().min(MAX_VALUE_BYTES)];
    match (path.is_array_element, path.names[2]) {
        (true, _) if path.array_index == 0 => {
            *pair_name = is_key_name(value).then(|| value.to_vec())
        }
        (true, _) => {
            if let Some(name) = pair_name.take() {
                item.key.merge(parse_named_value(&name, value));
            }
        }
        (false, b"key" | b"name") if path.is_item_member => value.clone_into(&mut item.entry_name),
        (false, b"value") if path.is_item_member => value.clone_into(&mut item.entry_value),
        (false, name) => item.key.merge(parse_named_value(name, value)),
    }
}

fn parse_header_field(header: &mut CrashHeader, path: &Path, value: &[u8]) {
    let parse_os = || parse_os_name(str::from_utf8(value).ok()?);
    match path.names {
        // Apple
        [b"", b"", b"os_version"] => {
            (header.summary_os, header.version) = parse_os_and_version(value)
        }
        [_, _, b"train"] => (header.os, header.version) = parse_os_and_version(value),
        [b"", b"", b"procPath" | b"parentProc" | b"coalitionName"] => {
            header.is_simulator |= indicates_simulator(value)
        }
        [b"", b"", b"platform"] => {
            header.is_simulator |=
                parse_integer(value).is_some_and(|number| SIMULATOR_PLATFORMS.contains(&number));
        }
        // KSCrash and Sentry name the type of the processor, which is `x86` on every Intel Mac.
        [_, _, b"cpu_arch"] | [_, b"device", b"arch"] if value == b"x86" => {
            header.arch = Some(Arch::X86_64)
        }
        // Apple, KSCrash, Bugsnag, Sentry and Crashlytics, in this order
        [_, _, b"cpuType" | b"cpu_arch" | b"binaryArch"]
        | [_, b"device", b"arch" | b"architecture"] => {
            header.arch = parse_arch(value);
        }
        [_, _, b"system_name" | b"osName"]
        | [_, b"os", b"name"]
        | [
            _,
            b"operating_system" | b"operatingSystem",
            b"name" | b"os" | b"type",
        ] => header.os = parse_os().or(header.os),
        [_, _, b"system_version" | b"osVersion"]
        | [_, b"os", b"version"]
        | [
            _,
            b"operating_system" | b"operatingSystem",
            b"display_version" | b"displayVersion",
        ] => {
            header.version = str::from_utf8(value)
                .ok()
                .and_then(|version| version.parse().ok());
        }
        [_, _, b"build_type" | b"modelNumber"] => header.is_simulator |= value == b"simulator",
        [_, b"device", b"simulator"] => header.is_simulator |= is_true(value),
        _ => {}
    }
}

fn parse_thread_field(item: &mut Item, path: &Path, value: &[u8]) {
    let parse_number = || parse_integer(value)?.try_into().ok();
    match path.names {
        [_, b"threads" | b"values", b"crashed" | b"triggered"] => {
            item.is_thread = true;
            item.thread.crashed = is_true(value);
        }
        // KSCrash and Sentry. Apple's `id` is not the thread's number in the report.
        [_, b"threads", b"index"] | [_, b"values", b"id"] if let Some(number) = parse_number() => {
            item.thread.number = number;
        }
        // A Sentry exception has the stack trace of the thread that crashed.
        [_, b"values", b"thread_id" | b"threadId"] if let Some(number) = parse_number() => {
            item.is_thread = true;
            item.thread = CrashThread {
                number,
                crashed: true,
            };
        }
        _ => {}
    }
}

fn parse_frame_field(thread: &mut Item, path: &Path, value: &[u8]) {
    match path.names {
        // Apple and KSCrash list the innermost frame first.
        [_, b"frames", b"symbol"] | [_, b"contents", b"symbol_name"] if path.array_index == 0 => {}
        [b"stacktrace", b"frames", b"function"] => {}
        _ => return,
    }
    thread.is_in_dispatch = has_dispatch_symbol(value);
}

/// Parses a register or a fault address that may be a tagged pointer.
fn parse_word_field(path: &Path, value: &[u8]) -> Option<WordMatch> {
    let parse_word = || parse_integer(value).filter(|&word| may_be_tagged(word));
    let register = match path.names {
        // KSCrash and Sentry
        [_, b"error", b"address"] | [b"mechanism", b"data", b"relevant_address"] => {
            return Some(WordMatch::new(parse_word()?, WordContext::FaultAddress));
        }
        [b"notable_addresses", name, b"address"] if name.starts_with(b"stack@") => Register::STACK,
        [b"threadState", b"x", b"value"] => {
            Register::from_name(format!("x{}", path.array_index).as_bytes())?
        }
        [b"threadState", name, b"value"]
        | [b"notable_addresses", name, b"address"]
        | [_, b"registers", name]
        | [b"registers", _, name] => Register::from_name(name)?,
        _ => return None,
    };
    Some(WordMatch::in_register(parse_word()?, register))
}

/// Parses a hex or decimal integer. KSCrash writes registers as signed, and some tools append `.0`.
fn parse_integer(value: &[u8]) -> Option<u64> {
    if let [b'0', b'x' | b'X', digits @ ..] = value {
        return parse_hex_digits(digits);
    }
    let decimal = str::from_utf8(value.strip_suffix(b".0").unwrap_or(value)).ok()?;
    decimal
        .parse()
        .or_else(|_| decimal.parse().map(i64::cast_unsigned))
        .ok()
}

fn is_true(value: &[u8]) -> bool {
    matches!(value, b"true" | b"1")
}
