//! An adapter's subprocess. Each of its three pipes has a thread, so that none can block another.

use super::crash_report::make_sanitizer_environment;
use crate::harness::escape::escape_ci_commands;
use crate::harness::protocol::MAX_LINE_BYTES;
use crate::text::escape_control;
use process_wrap::std::{ChildWrapper, CommandWrap};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How much of the end of standard error is kept.
const STDERR_TAIL_BYTES: usize = 1 << 16;
/// How often a blocked read checks the timeout and the interrupt flag.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long standard error may stay open after a kill. Only a process that left the group can hold it.
const STDERR_CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Why no line was read.
pub(super) enum ReadError {
    EndOfFile,
    TimedOut,
    LineTooLong,
    Interrupted,
}

pub(super) struct Subprocess {
    child: Box<dyn ChildWrapper>,
    stdin: Option<Sender<Vec<u8>>>,
    stdout: Receiver<Vec<u8>>,
    /// Output that has been received. The first `consumed_bytes` have been returned as lines.
    buffer: Vec<u8>,
    consumed_bytes: usize,
    stderr_tail: Arc<Mutex<VecDeque<u8>>>,
    stderr_thread: JoinHandle<()>,
    is_tracing: Arc<AtomicBool>,
    interrupt: Arc<AtomicBool>,
}

fn print_trace(prefix: char, bytes: &[u8]) {
    for line in String::from_utf8_lossy(bytes).lines() {
        let line = escape_ci_commands(&format!("{prefix} {}", escape_control(line)));
        let _ = writeln!(io::stderr().lock(), "{line}");
    }
}

/// Passes each chunk from `pipe` to `on_chunk`, until the pipe closes or `on_chunk` returns false.
fn spawn_reader(
    mut pipe: impl Read + Send + 'static,
    mut on_chunk: impl FnMut(&[u8]) -> bool + Send + 'static,
) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut chunk = vec![0; 1 << 16];
        while pipe
            .read(&mut chunk)
            .is_ok_and(|length| length > 0 && on_chunk(&chunk[..length]))
        {}
    })
}

fn wait_until(timeout: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() && start.elapsed() < timeout {
        thread::sleep(Duration::from_micros(200));
    }
}

/// Spawns `command` in its own process group or job object, so that a kill includes its descendants.
fn spawn_in_group(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command.spawn()
}

impl Subprocess {
    /// Starts the program `arguments[0]`. Setting `interrupt` ends any blocked read.
    pub fn spawn(
        arguments: &[OsString],
        symbolize: bool,
        interrupt: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        let mut command = Command::new(&arguments[0]);
        command
            .args(&arguments[1..])
            .envs(make_sanitizer_environment(symbolize))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = spawn_in_group(command)?;
        let pipes = (
            child.stdin().take(),
            child.stdout().take(),
            child.stderr().take(),
        );
        let (Some(mut stdin_pipe), Some(stdout_pipe), Some(stderr_pipe)) = pipes else {
            unreachable!("all three streams are piped");
        };

        let (stdin, batches) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || {
            batches
                .iter()
                .try_for_each(|batch| stdin_pipe.write_all(&batch))
        });

        let (chunks, stdout) = mpsc::sync_channel(64);
        spawn_reader(stdout_pipe, move |chunk| {
            chunks.send(chunk.to_vec()).is_ok()
        });

        let stderr_tail = Arc::new(Mutex::new(VecDeque::new()));
        let is_tracing = Arc::new(AtomicBool::new(false));
        let stderr_thread = spawn_reader(stderr_pipe, {
            let (stderr_tail, is_tracing) = (Arc::clone(&stderr_tail), Arc::clone(&is_tracing));
            move |chunk| {
                if is_tracing.load(Ordering::Relaxed) {
                    print_trace('!', chunk);
                }
                let Ok(mut tail) = stderr_tail.lock() else {
                    return false;
                };
                tail.extend(chunk);
                let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
                tail.drain(..excess);
                true
            }
        });
        Ok(Self {
            child,
            stdin: Some(stdin),
            stdout,
            buffer: Vec::new(),
            consumed_bytes: 0,
            stderr_tail,
            stderr_thread,
            is_tracing,
            interrupt,
        })
    }

    /// Starts or stops copying all three streams to standard error.
    pub fn set_tracing(&self, is_tracing: bool) {
        self.is_tracing.store(is_tracing, Ordering::Relaxed);
    }

    /// Queues `lines` for standard input. If the process has closed it, the next read fails.
    pub fn write(&self, lines: Vec<u8>) {
        if self.is_tracing.load(Ordering::Relaxed) {
            print_trace('>', &lines);
        }
        let _ = self.stdin.as_ref().map(|stdin| stdin.send(lines));
    }

    /// The next line of standard output, without its line ending.
    #[inline]
    pub fn read_line(&mut self, timeout: Duration) -> Result<&[u8], ReadError> {
        let mut wait_time = Duration::ZERO;
        let length = loop {
            let unread = &self.buffer[self.consumed_bytes..];
            match memchr::memchr(b'\n', unread) {
                Some(length) if length <= MAX_LINE_BYTES => break length,
                _ if unread.len() > MAX_LINE_BYTES => return Err(ReadError::LineTooLong),
                _ if self.interrupt.load(Ordering::Relaxed) => return Err(ReadError::Interrupted),
                _ if wait_time > timeout => return Err(ReadError::TimedOut),
                _ => {
                    let start = Instant::now();
                    self.fill_buffer()?;
                    // Any longer time is time in which objtag itself was suspended.
                    wait_time += start.elapsed().min(POLL_INTERVAL);
                }
            }
        };
        let line = &self.buffer[self.consumed_bytes..][..length];
        self.consumed_bytes += length + 1;
        if self.is_tracing.load(Ordering::Relaxed) {
            print_trace('<', line);
        }
        Ok(line.trim_ascii_end())
    }

    fn fill_buffer(&mut self) -> Result<(), ReadError> {
        match self.stdout.recv_timeout(POLL_INTERVAL) {
            Ok(chunk) => {
                self.buffer
                    .drain(..std::mem::take(&mut self.consumed_bytes));
                self.buffer.extend_from_slice(&chunk);
            }
            Err(RecvTimeoutError::Disconnected) => return Err(ReadError::EndOfFile),
            // If the process has exited, a descendant is holding the pipe open.
            Err(RecvTimeoutError::Timeout) if self.exit_status().is_some() => self.kill(),
            Err(RecvTimeoutError::Timeout) => {}
        }
        Ok(())
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Closes standard input, and returns the exit status if the process exits within `timeout`.
    pub fn close_and_wait(&mut self, timeout: Duration) -> Option<ExitStatus> {
        self.stdin = None;
        wait_until(timeout, || self.exit_status().is_some());
        self.exit_status()
    }

    fn kill(&mut self) {
        let _ = self.child.kill();
    }

    /// Kills the process, and returns the end of its standard error.
    pub fn kill_and_read_stderr(mut self) -> String {
        self.kill();
        wait_until(STDERR_CLOSE_TIMEOUT, || self.stderr_thread.is_finished());
        let tail = self.stderr_tail.lock().map(|tail| Vec::from(tail.clone()));
        String::from_utf8_lossy(&tail.unwrap_or_default()).into()
    }
}

impl Drop for Subprocess {
    fn drop(&mut self) {
        self.kill();
    }
}
