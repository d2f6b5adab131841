//! The adapter's side of the objtag protocol, version 1, with the standard library alone.
//!
//! SPDX-License-Identifier: MIT OR Apache-2.0
#![allow(dead_code)] // An adapter uses only the requests and replies that it declares.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufWriter, Write};

/// The process that created the words.
///
/// The target x86_64-apple-ios13.4-simulator is "x86_64", "ios", (13, 4), "simulator".
#[derive(Debug, PartialEq)]
pub struct Process {
    pub arch: String,
    pub os: String,
    pub version: (u32, u32),
    pub environment: String,
    pub obfuscator: u64,
    /// The tag field of a word holds `permutation[tag]`.
    pub permutation: Vec<u64>,
    pub runtime: Runtime,
}

/// The state of the Objective-C runtime in the process. Empty unless you declare `runtime yes`.
#[derive(Debug, Default, PartialEq)]
pub struct Runtime {
    /// The release's debug variables, by symbol. The permutation's eight bytes are one
    /// little-endian word, as in memory.
    pub variables: BTreeMap<String, u64>,
    /// The class names in the two class tables, by index.
    pub classes: BTreeMap<u64, String>,
    pub ext_classes: BTreeMap<u64, String>,
}

impl Runtime {
    fn set_variable(&mut self, fields: &str) -> Option<()> {
        let (symbol, value) = fields.split_once(' ')?;
        let parts = parse_list(value)?.into_iter();
        let word = parts.rev().fold(0, |high, part| high << 8 | part);
        self.variables.insert(symbol.into(), word);
        Some(())
    }

    fn register_class(&mut self, fields: &str) -> Option<()> {
        let (table, entry) = match fields.split_once(' ')? {
            ("basic", entry) => (&mut self.classes, entry),
            (_, entry) => (&mut self.ext_classes, entry),
        };
        let (index, name) = entry.split_once(' ')?;
        table.insert(parse_number(index)?, name.into());
        Some(())
    }
}

#[derive(Debug)]
pub enum Request<'a> {
    Decode(u64),
    Unpack(u64),
    Slot(u64),
    Class(u64),
    /// The name of a type, such as "int" or "date", and a value of it.
    Encode(&'a str, Value),
}

#[derive(Debug)]
pub enum Value {
    Integer(i128),
    /// A float, a double or a date.
    Real(f64),
    Text(String),
    /// The indexes of a path or a set, or the fields of "object-id" and "raw".
    List(Vec<u64>),
}

/// `None` stands for the protocol's `?` and `-`.
#[derive(Debug)]
pub enum Reply {
    Unsupported,
    Untagged,
    Opaque,
    Invalid,
    /// The C type, and the value.
    Number(Option<&'static str>, i64),
    /// The same, for a decoder that returns a float or a double.
    Real(Option<&'static str>, f64),
    String(Vec<u8>),
    /// Seconds since 2001.
    Date(f64),
    IndexPath(Vec<u64>),
    IndexSet(Vec<u64>),
    XpcUint64(u64),
    XpcInt64(i64),
    Word(Option<u64>),
    Heap,
    /// The tag, the payload, and the payload sign-extended.
    Envelope(u16, u64, Option<i64>),
    Class(Option<String>),
    /// Any other reply, in the syntax of the protocol, such as "slot 7 -".
    Other(String),
}

fn parse_number(field: &str) -> Option<u64> {
    match field.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => field.parse().ok(),
    }
}

fn parse_list(field: &str) -> Option<Vec<u64>> {
    let items = field.split([',', ' ']).filter(|&item| item != "-");
    items.map(parse_number).collect()
}

fn parse_text(field: &str) -> Option<String> {
    let parse_byte = |index| u8::from_str_radix(field.get(index..index + 2)?, 16).ok();
    let bytes: Option<_> = (1..field.len()).step_by(2).map(parse_byte).collect();
    String::from_utf8(bytes?).ok()
}

fn parse_value(name: &str, field: &str) -> Option<Value> {
    Some(match name {
        "string" => Value::Text(parse_text(field)?),
        "float" => Value::Real(f32::from_bits(parse_number(field)? as u32).into()),
        "double" | "date" => Value::Real(f64::from_bits(parse_number(field)?)),
        "index-path" | "index-set" | "object-id" | "raw" => Value::List(parse_list(field)?),
        _ => Value::Integer(field.parse().ok()?),
    })
}

fn parse_process(fields: &str) -> Option<Process> {
    let mut fields = fields.split(' ');
    let mut triple = fields.next()?.split('-');
    let (arch, release) = (triple.next()?, triple.nth(1)?);
    let (os, version) = release.split_at(release.find(char::is_numeric)?);
    let (major, minor) = version.split_once('.')?;
    Some(Process {
        arch: arch.into(),
        os: os.into(),
        version: (major.parse().ok()?, minor.parse().ok()?),
        environment: triple.next().unwrap_or("").into(),
        obfuscator: parse_number(fields.next()?)?,
        permutation: parse_list(fields.next()?)?,
        runtime: Runtime::default(),
    })
}

fn format_list(items: &[u64]) -> String {
    if items.is_empty() {
        return "-".into();
    }
    let items: Vec<_> = items.iter().map(u64::to_string).collect();
    items.join(",")
}

fn format_reply(reply: Reply) -> String {
    match reply {
        Reply::Unsupported => "unsupported".into(),
        Reply::Untagged => "untagged".into(),
        Reply::Opaque => "opaque".into(),
        Reply::Invalid => "invalid".into(),
        Reply::Number(name, value) => format!("number {} {value}", name.unwrap_or("?")),
        // Without a precision, a large integer would be printed rounded.
        Reply::Real(name, value) if value.fract() == 0.0 => {
            format!("number {} {value:.0}", name.unwrap_or("?"))
        }
        Reply::Real(name, value) => {
            format!("number {} {value}", name.unwrap_or("?")).to_lowercase()
        }
        Reply::String(bytes) => {
            let pairs: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            format!("string x{}", pairs.concat())
        }
        Reply::Date(seconds) => format!("date {:#x}", seconds.to_bits()),
        Reply::IndexPath(indexes) => format!("index-path {}", format_list(&indexes)),
        Reply::IndexSet(members) => format!("index-set {}", format_list(&members)),
        Reply::XpcUint64(value) => format!("xpc-uint64 {value}"),
        Reply::XpcInt64(value) => format!("xpc-int64 {value}"),
        Reply::Word(Some(word)) => format!("word {word:#x}"),
        Reply::Word(None) => "word ?".into(),
        Reply::Heap => "heap".into(),
        Reply::Envelope(tag, payload, signed) => {
            let signed = signed.map_or("?".into(), |signed| signed.to_string());
            format!("envelope {tag} {payload:#x} {signed}")
        }
        Reply::Class(name) => format!("class {}", name.as_deref().unwrap_or("-")),
        Reply::Other(text) => text,
    }
}

/// Returns the reply to one request line, or `None` if the line is malformed.
fn handle_request<F>(line: &str, process: &mut Option<Process>, answer: &mut F) -> Option<String>
where
    F: FnMut(&Process, Request) -> Reply,
{
    let (serial, rest) = line.split_once(' ')?;
    let request = match rest.split_once(' ')? {
        ("process", fields) => {
            *process = Some(parse_process(fields)?);
            return Some(format!("{serial} ok"));
        }
        ("variable", fields) => {
            process.as_mut()?.runtime.set_variable(fields)?;
            return Some(format!("{serial} ok"));
        }
        ("register", fields) => {
            process.as_mut()?.runtime.register_class(fields)?;
            return Some(format!("{serial} ok"));
        }
        ("decode", word) => Request::Decode(parse_number(word)?),
        ("unpack", word) => Request::Unpack(parse_number(word)?),
        ("slot", word) => Request::Slot(parse_number(word)?),
        ("class", word) => Request::Class(parse_number(word)?),
        ("encode", fields) => {
            let (name, value) = fields.split_once(' ')?;
            Request::Encode(name, parse_value(name, value)?)
        }
        _ => return Some(format!("{serial} unsupported")),
    };
    let reply = answer(process.as_ref()?, request);
    Some(format!("{serial} {}", format_reply(reply)))
}

/// Calls `answer` for each request until the input ends. `declaration` holds the declaration's lines.
///
/// # Errors
///
/// Returns an error if a request is malformed, or if standard input or output fails.
pub fn serve<F>(declaration: &str, mut answer: F) -> io::Result<()>
where
    F: FnMut(&Process, Request) -> Reply,
{
    let mut lines = io::stdin().lock().lines();
    let mut output = BufWriter::new(io::stdout().lock());
    if lines.next().transpose()?.as_deref() != Some("objtag 1") {
        return Err(io::Error::other("run this adapter under `objtag check --`"));
    }
    writeln!(output, "protocol 1\n{}\nready", declaration.trim())?;
    output.flush()?;

    let mut process = None;
    for line in lines {
        let line = line?;
        if line == "flush" {
            output.flush()?;
            continue;
        }
        match handle_request(&line, &mut process, &mut answer) {
            Some(reply) => writeln!(output, "{reply}")?,
            None => return Err(io::Error::other(format!("invalid request {line:?}"))),
        }
    }
    output.flush()
}
