//! Parses a file ahead of the output, so that a line can explain earlier ones.

use super::error::LogError;
use super::process_table::ProcessTable;
use super::record::{Batch, Content, Record};
use std::collections::VecDeque;

/// The memory for the records between the output and the look-ahead. Beyond it, they are parsed twice.
const MAX_CACHE_BYTES: usize = 32 << 20;

pub(super) struct Lookahead<I, F> {
    /// Starts a pass over the log. Every pass yields the same batches.
    start_pass: F,
    first_pass: I,
    /// The error that ended the first pass.
    error: Option<LogError>,
    /// The batches that the first pass has parsed and the caller has not taken, each with its size.
    cache: VecDeque<(Batch, usize)>,
    cache_bytes: usize,
    /// Whether a batch did not fit. No later batch is cached.
    has_overflowed: bool,
    second_pass: Option<std::iter::Skip<I>>,
    parsed_count: usize,
    taken_count: usize,
    /// The end of the last batch that the caller has taken.
    taken_offset: u64,
}

impl<I: Iterator<Item = Result<Batch, LogError>>, F: Fn() -> I> Lookahead<I, F> {
    pub fn new(start_pass: F) -> Self {
        Self {
            first_pass: start_pass(),
            start_pass,
            error: None,
            cache: VecDeque::new(),
            cache_bytes: 0,
            has_overflowed: false,
            second_pass: None,
            parsed_count: 0,
            taken_count: 0,
            taken_offset: 0,
        }
    }

    /// Returns the next batch, after adding to `table` its evidence and as much later evidence as fits.
    pub fn next_batch(&mut self, table: &mut ProcessTable) -> Result<Option<Batch>, LogError> {
        while (self.taken_count == self.parsed_count || table.has_capacity_after(self.taken_offset))
            && let Some(result) = self.first_pass.next()
        {
            match result {
                Ok(batch) => self.add_batch(batch, table),
                Err(error) => self.error = Some(error),
            }
        }
        if self.taken_count == self.parsed_count {
            return self.error.take().map_or(Ok(None), Err);
        }
        let batch = match self.cache.pop_front() {
            Some((batch, size)) => {
                self.cache_bytes -= size;
                Some(batch)
            }
            None => {
                let second_pass = self
                    .second_pass
                    .get_or_insert_with(|| (self.start_pass)().skip(self.taken_count));
                second_pass.next().transpose()?
            }
        };
        self.taken_count += 1;
        Ok(batch.inspect(|batch| self.taken_offset = batch.end_offset))
    }

    fn add_batch(&mut self, mut batch: Batch, table: &mut ProcessTable) {
        for record in &batch.records {
            table.add_evidence(record);
        }
        self.parsed_count += 1;
        let size = size_of::<Batch>() + batch.records.iter().map(estimate_size).sum::<usize>();
        self.has_overflowed |= self.cache_bytes + size > MAX_CACHE_BYTES && !self.cache.is_empty();
        if !self.has_overflowed {
            batch.records.shrink_to_fit();
            self.cache_bytes += size;
            self.cache.push_back((batch, size));
        }
    }
}

/// Returns roughly the memory that `record` uses, in bytes.
fn estimate_size(record: &Record) -> usize {
    let heap_size = match &record.content {
        Content::Word(word_match) => word_match
            .line_text
            .as_ref()
            .map_or(0, |text| text.line.len()),
        Content::Key(key) => key.len() * size_of::<super::recovery_key::KeyEntry>(),
    };
    size_of::<Record>() + heap_size
}
