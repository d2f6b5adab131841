//! The adapter's side of the protocol, for an implementation in Rust.

use super::executor::Implementation;
use super::protocol::{self, MAX_LINE_BYTES};
use crate::suite::{Answer, Request, Setting, split_serial};
use crate::text::{push_integer, quote_truncated};
use std::io::{self, BufRead, BufReader, Read, Write};

const BUFFER_BYTES: usize = 1 << 16;

/// Appends the reply to `request`, which has no serial number. A `process` request changes `setting`.
#[inline]
fn write_reply(
    implementation: &mut impl Implementation,
    setting: &mut Option<Setting>,
    request: &[u8],
    replies: &mut Vec<u8>,
) {
    let process_fields = request.strip_prefix(b"process ");
    if let Some(fields) = process_fields {
        *setting = Setting::parse_fields(&String::from_utf8_lossy(fields)).ok();
    }
    // An implementation gets the variables and the classes from `Setting::runtime`.
    let is_setup = process_fields.is_some()
        || request.starts_with(b"variable ")
        || request.starts_with(b"register ");
    match (setting, Request::parse_request(request)) {
        (Some(setting), Some(request)) => implementation
            .answer(setting, &request)
            .write_reply(replies),
        (Some(_), None) if is_setup => replies.extend_from_slice(b"ok"),
        _ => Answer::Unsupported.write_reply(replies),
    }
}

/// Runs `implementation` as an adapter, until `input` ends.
///
/// # Errors
///
/// If a stream fails, or a line of `input` violates the protocol.
pub fn serve(
    implementation: &mut impl Implementation,
    input: impl Read,
    mut output: impl Write,
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    let (mut line, mut replies, mut setting) = (Vec::new(), Vec::new(), None);
    let greeting = format!("objtag {}", protocol::VERSION);
    loop {
        if input.buffer().is_empty() || line == b"flush\n" || replies.len() >= BUFFER_BYTES {
            output.write_all(&replies)?;
            output.flush()?;
            replies.clear();
        }
        line.clear();
        if input
            .by_ref()
            .take(MAX_LINE_BYTES as u64)
            .read_until(b'\n', &mut line)?
            == 0
        {
            return Ok(());
        }
        let text = line.trim_ascii_end();
        if let Some((serial, request)) = split_serial(text) {
            push_integer(&mut replies, serial);
            replies.push(b' ');
            write_reply(implementation, &mut setting, request, &mut replies);
            replies.push(b'\n');
        } else if text == greeting.as_bytes() {
            let declaration = implementation.capabilities().to_lines().join("\n");
            writeln!(
                replies,
                "protocol {}\n{declaration}\nready",
                protocol::VERSION
            )?;
        } else if text != b"flush" {
            output.write_all(&replies)?;
            let text = quote_truncated(&String::from_utf8_lossy(text));
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("{text}: expected a request of the adapter protocol"),
            ));
        }
    }
}
