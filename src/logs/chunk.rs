//! Splits a log into chunks of whole lines.

use super::error::MAX_LINE_BYTES;
use super::record::MAX_CONTEXT_BYTES;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::memrchr;
use std::io::{self, Read};
use std::ops::Range;

/// Reads start at this size and grow with the log, so that a short log needs only a small buffer.
const MIN_READ_BYTES: usize = 4 << 10;

/// A larger chunk would not stay in the cache, and a smaller one makes the threads wait more often.
const MAX_READ_BYTES: usize = 1 << 20;

/// Returns `log` as it is, or converted to UTF-8 if it starts with a UTF-16 byte order mark.
pub(super) fn decode_utf16<R: Read>(log: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(log)
}

/// Whole lines, with some of the text before and after them for phrases that are wrapped.
#[derive(Default)]
pub(super) struct Chunk {
    /// Only the first `length` bytes are in use. The rest is kept to avoid zeroing it again.
    buffer: Vec<u8>,
    length: usize,
    /// The range of the lines in [`Self::bytes`].
    pub lines: Range<usize>,
    /// The offset of [`Self::bytes`] in the log.
    pub offset: u64,
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn line_bytes(&self) -> &[u8] {
        &self.buffer[self.lines.clone()]
    }

    /// Returns the offset in the log at which the lines end.
    pub fn end_offset(&self) -> u64 {
        self.offset + self.lines.end as u64
    }

    /// Returns the offset of the line that contains `offset`, if that line is one of this chunk's.
    pub fn find_line_start_offset(&self, offset: u64) -> Option<u64> {
        let lines_offset = self.offset + self.lines.start as u64;
        let before = &self.line_bytes()[..offset.checked_sub(lines_offset)? as usize];
        Some(lines_offset + memrchr(b'\n', before).map_or(0, |index| index as u64 + 1))
    }

    /// Returns room for `size` more bytes.
    fn reserve(&mut self, size: usize) -> &mut [u8] {
        self.buffer
            .resize(self.buffer.len().max(self.length + size), 0);
        &mut self.buffer[self.length..][..size]
    }
}

pub(super) enum ChunkError {
    Read(io::Error),
    LineTooLong,
}

/// Whether a reader may wait for more than the next complete line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadMode {
    /// It returns each line as soon as it has arrived.
    Live,
    /// It fills each buffer, so the chunks depend only on the contents of the log, and each has its context.
    Buffered,
}

pub(super) struct ChunkReader<R> {
    log: DecodeReaderBytes<R, Vec<u8>>,
    mode: ReadMode,
    /// The end of the previous chunk: `context_length` bytes of its lines, and all that followed them.
    carry: Vec<u8>,
    context_length: usize,
    carry_offset: u64,
    is_at_end: bool,
}

impl<R: Read> ChunkReader<R> {
    pub fn new(log: R, mode: ReadMode) -> Self {
        Self {
            log: decode_utf16(log),
            mode,
            carry: Vec::new(),
            context_length: 0,
            carry_offset: 0,
            is_at_end: false,
        }
    }

    /// Replaces `chunk` with the next one. Returns `false` at the end of the log.
    pub fn read_chunk(&mut self, chunk: &mut Chunk) -> Result<bool, ChunkError> {
        chunk.length = 0;
        chunk.reserve(self.carry.len()).copy_from_slice(&self.carry);
        chunk.length = self.carry.len();
        chunk.offset = self.carry_offset;
        chunk.lines = self.context_length..self.read_lines(chunk)?;

        let carry_start = chunk.lines.end.saturating_sub(MAX_CONTEXT_BYTES);
        chunk.bytes()[carry_start..].clone_into(&mut self.carry);
        self.context_length = chunk.lines.end - carry_start;
        self.carry_offset += carry_start as u64;
        Ok(!chunk.lines.is_empty())
    }

    /// Reads until `chunk` has at least one more whole line, and returns the end of the last.
    fn read_lines(&mut self, chunk: &mut Chunk) -> Result<usize, ChunkError> {
        let context_after = if self.mode == ReadMode::Live {
            0
        } else {
            MAX_CONTEXT_BYTES
        };
        let line_limit = self.context_length + MAX_LINE_BYTES + 1;
        let mut search_start = self.context_length;
        loop {
            if !self.is_at_end {
                self.read_more(chunk).map_err(ChunkError::Read)?;
            }
            if self.is_at_end && chunk.length < line_limit {
                return Ok(chunk.length);
            }
            let search_end = if self.is_at_end {
                chunk.length
            } else {
                chunk.length.saturating_sub(context_after)
            };
            let search_end = search_end.clamp(search_start, line_limit);
            if let Some(index) = memrchr(b'\n', &chunk.bytes()[search_start..search_end]) {
                return Ok(search_start + index + 1);
            }
            if search_end == line_limit {
                return Err(ChunkError::LineTooLong);
            }
            search_start = search_end;
        }
    }

    fn read_more(&mut self, chunk: &mut Chunk) -> io::Result<()> {
        let total = chunk.offset + chunk.length as u64;
        let end = chunk.length + total.clamp(MIN_READ_BYTES as u64, MAX_READ_BYTES as u64) as usize;
        while chunk.length < end {
            let length = match self.log.read(chunk.reserve(end - chunk.length)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            chunk.length += length;
            self.is_at_end = length == 0;
            if self.is_at_end || self.mode == ReadMode::Live {
                break;
            }
        }
        Ok(())
    }
}
