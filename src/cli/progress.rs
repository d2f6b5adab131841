//! Shows on standard error how far a run has come.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// On a terminal, one line is redrawn at this interval.
const TERMINAL_INTERVAL: Duration = Duration::from_millis(500);
/// In a log, a line is added at this interval. It doubles up to the maximum.
const FIRST_LOG_INTERVAL: Duration = Duration::from_secs(10);
const MAX_LOG_INTERVAL: Duration = Duration::from_secs(300);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Calls `run`, and meanwhile reports `reply_count` from another thread.
pub fn with_progress<T>(reply_count: Arc<AtomicU64>, run: impl FnOnce() -> T) -> T {
    let (stop_sender, stop_receiver) = mpsc::channel::<()>();
    let reporter = thread::spawn(move || {
        let (start, is_terminal) = (Instant::now(), io::stderr().is_terminal());
        let mut interval = if is_terminal {
            TERMINAL_INTERVAL
        } else {
            FIRST_LOG_INTERVAL
        };
        while stop_receiver.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            let line = format!(
                "objtag: {} replies in {} s",
                reply_count.load(Ordering::Relaxed),
                start.elapsed().as_secs()
            );
            if is_terminal {
                let _ = write!(io::stderr(), "{CLEAR_LINE}{line}");
            } else {
                let _ = writeln!(io::stderr(), "{line}");
                interval = MAX_LOG_INTERVAL.min(interval * 2);
            }
        }
        if is_terminal && start.elapsed() >= interval {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    });
    let result = run();
    drop(stop_sender);
    let _ = reporter.join();
    result
}
