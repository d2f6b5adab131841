//! Independent read positions in one file.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The part of a file from its current position to its current end. Later appends are ignored.
pub(super) struct SharedFile<R> {
    file: Mutex<R>,
    range: Range<u64>,
}

impl<R: Read + Seek + Send> SharedFile<R> {
    pub fn new(mut file: R) -> io::Result<Self> {
        let range = file.stream_position()?..file.seek(SeekFrom::End(0))?;
        Ok(Self {
            file: Mutex::new(file),
            range,
        })
    }

    /// Returns a reader that starts at the beginning of the part.
    pub fn open(&self) -> impl Read + Send {
        let length = self.range.end.saturating_sub(self.range.start);
        Cursor {
            file: &self.file,
            position: self.range.start,
        }
        .take(length)
    }
}

struct Cursor<'a, R> {
    file: &'a Mutex<R>,
    position: u64,
}

impl<R: Read + Seek> Read for Cursor<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let length = file.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}
