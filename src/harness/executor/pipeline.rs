//! The bookkeeping for inputs that are sent ahead of their replies. It does no I/O.

use crate::harness::input::TestInput;
use crate::harness::outcome::Outcome;
use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

const MAX_BATCH_SIZE: usize = 4096;
/// Batches double while they take less than this, so a slow adapter has few requests in flight.
/// The batch size affects only the speed of a run, and never its results.
const TARGET_BATCH_TIME: Duration = Duration::from_millis(20);

/// Consecutive inputs that were sent together.
pub(super) struct Batch {
    pub connection_index: usize,
    /// The index after its last input.
    pub end_index: usize,
}

/// The state of one call of `execute`. The indexes are into `inputs`.
pub(super) struct Pipeline<'a> {
    source: &'a mut dyn Iterator<Item = TestInput>,
    on_outcome: &'a mut dyn FnMut(&TestInput, Outcome),
    /// Every input taken from `source` so far, since all of them may have to be replayed.
    inputs: Vec<TestInput>,
    send_index: usize,
    read_index: usize,
    /// The outcomes before this index have been passed to `on_outcome`.
    report_index: usize,
    pending_batches: VecDeque<Batch>,
    batch_size: usize,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        source: &'a mut dyn Iterator<Item = TestInput>,
        on_outcome: &'a mut dyn FnMut(&TestInput, Outcome),
    ) -> Self {
        Self {
            inputs: Vec::with_capacity(source.size_hint().1.unwrap_or(0).min(1 << 17)),
            source,
            on_outcome,
            send_index: 0,
            read_index: 0,
            report_index: 0,
            pending_batches: VecDeque::new(),
            batch_size: 1,
        }
    }

    pub fn pending_batch_count(&self) -> usize {
        self.pending_batches.len()
    }

    /// The next unsent inputs, up to the batch size. It is empty when none remains.
    pub fn peek_unsent(&mut self) -> &[TestInput] {
        let end_index = self.send_index + self.batch_size;
        let missing_count = end_index.saturating_sub(self.inputs.len());
        self.inputs.extend((&mut *self.source).take(missing_count));
        &self.inputs[self.send_index..end_index.min(self.inputs.len())]
    }

    /// Records that the next `length` unsent inputs went to the connection at `connection_index`.
    pub fn push_batch(&mut self, connection_index: usize, length: usize) {
        self.send_index += length;
        self.pending_batches.push_back(Batch {
            connection_index,
            end_index: self.send_index,
        });
    }

    pub fn pop_batch(&mut self) -> Option<Batch> {
        self.pending_batches.pop_front()
    }

    /// The first input of `batch` that has no outcome yet.
    #[inline]
    pub fn peek_unread(&self, batch: &Batch) -> Option<&TestInput> {
        self.inputs[..batch.end_index].get(self.read_index)
    }

    /// The indexes of the inputs that were sent, and whose replies have not been read.
    pub fn unanswered_indexes(&self) -> Range<usize> {
        self.read_index..self.send_index
    }

    /// Whether the next unread input already had an outcome before [`Self::rewind`].
    pub fn is_replaying(&self) -> bool {
        self.read_index < self.report_index
    }

    /// Reports `outcome` for the next unread input. A replayed input keeps its first outcome.
    #[inline]
    pub fn report(&mut self, outcome: Outcome) {
        if !self.is_replaying() {
            (self.on_outcome)(&self.inputs[self.read_index], outcome);
            self.report_index += 1;
        }
        self.read_index += 1;
    }

    pub fn adjust_batch_size(&mut self, batch_time: Duration) {
        self.batch_size = match batch_time < TARGET_BATCH_TIME {
            true => (self.batch_size * 2).min(MAX_BATCH_SIZE),
            false => self.batch_size.div_ceil(2),
        };
    }

    /// Marks every unread input as unsent, after the processes that received them were killed.
    pub fn drop_pending_batches(&mut self) {
        self.pending_batches.clear();
        self.send_index = self.read_index;
        self.batch_size = 1;
    }

    /// Starts again from the first input.
    pub fn rewind(&mut self) {
        self.read_index = 0;
        self.drop_pending_batches();
    }
}
