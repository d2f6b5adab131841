//! The harness's side of the protocol, for the lifetime of one adapter process.

use super::crash_report::make_execution_error;
use super::process::{ReadError, Subprocess};
use crate::harness::capabilities::Capabilities;
use crate::harness::error::RunError;
use crate::harness::input::TestInput;
use crate::harness::outcome::{ExecutionError, ExecutionErrorKind};
use crate::harness::protocol::{self, MAX_LINE_BYTES};
use crate::suite::{Answer, Setting, split_serial};
use crate::text::{push_integer, quote_truncated};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const MAX_DECLARATION_LINES: usize = 256;
/// How long to wait for the exit status of a process that has closed its standard output.
const EXIT_STATUS_TIMEOUT: Duration = Duration::from_secs(1);

/// When the adapter is told to flush its replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FlushMode {
    /// After each batch. This is the fastest, but a crash loses the replies in the adapter's buffer.
    EachBatch,
    /// After each request, so that an error belongs to the first request without a reply.
    EachRequest,
}

/// Why a connection cannot continue.
pub(super) enum ConnectionError {
    Read(ReadError),
    /// What the adapter did, as the predicate of a sentence.
    Protocol(String),
}

pub(super) struct Connection {
    pub process: Subprocess,
    /// How long to wait for one line.
    pub timeout: Duration,
    last_sent_serial: u64,
    last_received_serial: u64,
    /// The settings of the last request sent, and of the last reply received.
    sent_setting: Option<Setting>,
    received_setting: Option<Setting>,
    /// Whether the adapter replied `ok` to `received_setting`.
    is_setting_supported: bool,
    /// Whether the adapter declared `runtime yes`.
    needs_runtime: bool,
    /// For each setting that has been sent and not acknowledged, the number of requests that describe it.
    pending_setting_lengths: VecDeque<usize>,
}

impl Connection {
    pub fn new(process: Subprocess, timeout: Duration) -> Self {
        Self {
            process,
            timeout,
            last_sent_serial: 0,
            last_received_serial: 0,
            sent_setting: None,
            received_setting: None,
            is_setting_supported: true,
            needs_runtime: false,
            pending_setting_lengths: VecDeque::new(),
        }
    }

    /// Sends the greeting, and reads the whole declaration within the timeout.
    pub fn handshake(&mut self) -> Result<Capabilities, ConnectionError> {
        let greeting = format!("objtag {}", protocol::VERSION);
        let expected_first_line = format!("protocol {}", protocol::VERSION);
        self.process.write(format!("{greeting}\n").into());
        let (mut capabilities, start) = (Capabilities::new("", []), Instant::now());
        for index in 0..MAX_DECLARATION_LINES {
            let remaining_time = self.timeout.saturating_sub(start.elapsed());
            let line = self
                .process
                .read_line(remaining_time)
                .map_err(ConnectionError::Read)?;
            let line = String::from_utf8_lossy(line);
            let is_incomplete = capabilities.name.is_empty() || capabilities.operations.is_empty();
            let result = match (index, &*line) {
                (0, line) if line == greeting => {
                    return Err(ConnectionError::Protocol("echoed its input".into()));
                }
                (0, line) if line == expected_first_line => Ok(()),
                (0, _) => Err(format!("expected \"{expected_first_line}\"")),
                (_, "ready") if is_incomplete => {
                    Err("expected a name and operations before it".into())
                }
                (_, "ready") => {
                    self.needs_runtime = capabilities.runtime;
                    return Ok(capabilities);
                }
                (_, line) => capabilities
                    .parse_line(line)
                    .map_err(|error| error.to_string()),
            };
            result.map_err(|reason| {
                ConnectionError::Protocol(format!("wrote {}: {reason}", quote_truncated(&line)))
            })?;
        }
        Err(ConnectionError::Protocol(format!(
            "wrote {MAX_DECLARATION_LINES} lines without \"ready\""
        )))
    }

    fn write_serial(&mut self, lines: &mut Vec<u8>) {
        self.last_sent_serial += 1;
        push_integer(lines, self.last_sent_serial);
        lines.push(b' ');
    }

    fn write_setting(&mut self, lines: &mut Vec<u8>, setting: &Setting) {
        self.sent_setting = Some(*setting);
        let mut requests = vec![format!("process {}", setting.format_fields())];
        if self.needs_runtime {
            requests.extend(setting.runtime_requests());
        }
        self.pending_setting_lengths.push_back(requests.len());
        for request in requests {
            self.write_serial(lines);
            lines.extend_from_slice(request.as_bytes());
            lines.push(b'\n');
        }
    }

    /// Sends `batch` without waiting for the replies.
    pub fn send<'a>(&mut self, batch: impl Iterator<Item = &'a TestInput>, flush_mode: FlushMode) {
        let mut lines = Vec::with_capacity(batch.size_hint().1.unwrap_or(0) * 48);
        for TestInput { setting, request } in batch {
            if self.sent_setting.as_ref().map(Setting::sort_key) != Some(setting.sort_key()) {
                self.write_setting(&mut lines, setting);
            }
            self.write_serial(&mut lines);
            request.write_request(&mut lines);
            lines.push(b'\n');
            if flush_mode == FlushMode::EachRequest {
                lines.extend_from_slice(b"flush\n");
            }
        }
        if flush_mode == FlushMode::EachBatch {
            lines.extend_from_slice(b"flush\n");
        }
        self.process.write(lines);
    }

    #[inline]
    fn read_reply<T>(
        &mut self,
        request_name: &str,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<T, ConnectionError> {
        self.last_received_serial += 1;
        let expected_serial = self.last_received_serial;
        let line = self
            .process
            .read_line(self.timeout)
            .map_err(ConnectionError::Read)?;
        let reply = split_serial(line).filter(|&(serial, _)| serial == expected_serial);
        reply.and_then(|(_, reply)| parse(reply)).ok_or_else(|| {
            let line = quote_truncated(&String::from_utf8_lossy(line));
            ConnectionError::Protocol(format!(
                "wrote {line}, which is not a reply to request {expected_serial} ({request_name})"
            ))
        })
    }

    /// Reads the reply to `input`, which must be the oldest input that is sent and unanswered.
    #[inline]
    pub fn receive(
        &mut self,
        TestInput { setting, request }: &TestInput,
    ) -> Result<Answer, ConnectionError> {
        if self.received_setting.as_ref().map(Setting::sort_key) != Some(setting.sort_key()) {
            self.received_setting = Some(*setting);
            self.is_setting_supported = true;
            for _ in 0..self.pending_setting_lengths.pop_front().unwrap_or(0) {
                self.is_setting_supported &=
                    self.read_reply("process, variable or register", |reply| match reply {
                        b"ok" => Some(true),
                        b"unsupported" => Some(false),
                        _ => None,
                    })?;
            }
        }
        let answer = self.read_reply(request.operation().name(), |reply| {
            Answer::parse_reply(reply).filter(|answer| answer.is_valid_for(request))
        })?;
        Ok(if self.is_setting_supported {
            answer
        } else {
            Answer::Unsupported
        })
    }

    /// Kills the adapter, and describes `cause`. Fails if the cause is an interrupt and not the adapter.
    pub fn into_execution_error(
        mut self,
        cause: ConnectionError,
    ) -> Result<ExecutionError, RunError> {
        use ExecutionErrorKind::{Crash, ProtocolError, Timeout};
        let (kind, message) = match cause {
            ConnectionError::Read(ReadError::Interrupted) => return Err(RunError::Interrupted),
            ConnectionError::Read(ReadError::EndOfFile) => {
                match self.process.close_and_wait(EXIT_STATUS_TIMEOUT) {
                    Some(status) => (Crash, format!("ended with {status}")),
                    None => (Crash, "closed its output".into()),
                }
            }
            ConnectionError::Read(ReadError::TimedOut) => (
                Timeout,
                "wrote no line before the timeout: it hangs, or does not flush".into(),
            ),
            ConnectionError::Read(ReadError::LineTooLong) => (
                ProtocolError,
                format!("wrote a line of over {MAX_LINE_BYTES} bytes"),
            ),
            ConnectionError::Protocol(message) => (ProtocolError, message),
        };
        Ok(make_execution_error(
            kind,
            message,
            &self.process.kill_and_read_stderr(),
        ))
    }

    /// Closes the adapter's input, and returns an error unless it exits with status 0 within the timeout.
    pub fn shutdown(mut self) -> Option<ExecutionError> {
        let (kind, message) = match self.process.close_and_wait(self.timeout) {
            Some(status) if status.success() => return None,
            Some(status) => (
                ExecutionErrorKind::Crash,
                format!("ended with {status} after its last case"),
            ),
            None => (
                ExecutionErrorKind::Timeout,
                "did not exit within four times the timeout".into(),
            ),
        };
        Some(make_execution_error(
            kind,
            message,
            &self.process.kill_and_read_stderr(),
        ))
    }
}
