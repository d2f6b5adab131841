//! Reads and parses a log into batches of records, on the calling thread or on two others.
//!
//! Both give the same batches. An error follows the batches of all lines before it.

use super::chunk::{Chunk, ChunkError, ChunkReader, ReadMode};
use super::error::LogError;
use super::parse::{Parser, tokenize};
use super::record::Batch;
use std::io::Read;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

/// The number of threads. Reading and parsing are sequential and take half of the time, so more would not help.
const THREAD_COUNT: usize = 2;

/// How many batches may wait for their consumer.
const QUEUE_LENGTH: usize = 16;

pub(super) type BatchResult = Result<Batch, LogError>;

/// Returns the last batch of a log, and then the error that ended it, if there is one.
fn finish_log(parser: &mut Parser, error: Option<ChunkError>) -> Vec<BatchResult> {
    let error = error.map(|error| match error {
        ChunkError::Read(error) => LogError::Read(error),
        ChunkError::LineTooLong => LogError::LineTooLong {
            line: parser.line_count() + 1,
        },
    });
    [Ok(parser.finish())]
        .into_iter()
        .chain(error.map(Err))
        .collect()
}

/// An iterator over the batches of a log.
pub(super) struct BatchReader<R> {
    reader: ChunkReader<R>,
    chunk: Chunk,
    parser: Parser,
    /// The remaining items, once the last chunk has been read.
    final_items: Option<std::vec::IntoIter<BatchResult>>,
}

impl<R: Read> BatchReader<R> {
    pub fn new(log: R, mode: ReadMode) -> Self {
        Self {
            reader: ChunkReader::new(log, mode),
            chunk: Chunk::default(),
            parser: Parser::default(),
            final_items: None,
        }
    }

    /// Returns the lines that the last call of `next` has read.
    pub fn last_lines(&self) -> &[u8] {
        if self.final_items.is_some() {
            b""
        } else {
            self.chunk.line_bytes()
        }
    }
}

impl<R: Read> Iterator for BatchReader<R> {
    type Item = BatchResult;

    fn next(&mut self) -> Option<BatchResult> {
        if self.final_items.is_none() {
            match self.reader.read_chunk(&mut self.chunk) {
                Ok(true) => return Some(Ok(self.parser.parse_chunk(&tokenize(&self.chunk)))),
                end => self.final_items = Some(finish_log(&mut self.parser, end.err()).into_iter()),
            }
        }
        self.final_items.as_mut()?.next()
    }
}

/// The state that the threads take turns to use.
struct SharedReader<R> {
    reader: ChunkReader<R>,
    /// Receives the parser once it has parsed the last chunk that was read.
    next_parser: Receiver<Box<Parser>>,
}

/// Starts threads that each read, tokenize and parse whole chunks, so that a chunk stays in one core's cache.
///
/// The parser is passed from each chunk's thread to the next chunk's, which keeps the batches in order.
pub(super) fn spawn_batch_readers<'scope>(
    scope: &'scope Scope<'scope, '_>,
    log: impl Read + Send + 'scope,
) -> mpsc::IntoIter<BatchResult> {
    let (first_parser, next_parser) = mpsc::sync_channel(1);
    first_parser
        .send(Box::default())
        .expect("the receiver is alive");
    let reader = ChunkReader::new(log, ReadMode::Buffered);
    let shared = Arc::new(Mutex::new(SharedReader {
        reader,
        next_parser,
    }));
    let (sender, receiver) = mpsc::sync_channel(QUEUE_LENGTH);
    for _ in 0..THREAD_COUNT {
        let (shared, sender) = (Arc::clone(&shared), sender.clone());
        scope.spawn(move || send_batches(&shared, &sender));
    }
    receiver.into_iter()
}

/// Returns `None` if another thread has reached the end of the log, or if the receiver is gone.
fn send_batches(
    shared: &Mutex<SharedReader<impl Read>>,
    batches: &SyncSender<BatchResult>,
) -> Option<()> {
    let mut chunk = Chunk::default();
    loop {
        let (parser_sender, next_parser) = mpsc::sync_channel(1);
        let (read_result, parser_receiver) = {
            let mut shared = shared.lock().ok()?;
            (
                shared.reader.read_chunk(&mut chunk),
                std::mem::replace(&mut shared.next_parser, next_parser),
            )
        };
        let Ok(true) = read_result else {
            let mut parser = parser_receiver.recv().ok()?;
            return finish_log(&mut parser, read_result.err())
                .into_iter()
                .try_for_each(|item| batches.send(item).ok());
        };
        let tokenized = tokenize(&chunk);
        let mut parser = parser_receiver.recv().ok()?;
        batches.send(Ok(parser.parse_chunk(&tokenized))).ok()?;
        parser_sender.send(parser).ok()?;
    }
}
