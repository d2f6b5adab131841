//! What a log reveals about each of its processes, and the records to which that applies.
//!
//! A PID can be reused, so each [`ProcessId`] has a list of intervals. An interval is a run of
//! keys and printed values that are consistent with one obfuscator.

use super::annotation::Assumption;
use super::error::MAX_PROCESSES;
use super::record::{Attribution, Content, Origin, Position, ProcessId, Record};
use crate::inference::{FormatSet, ProcessConstraints, ValueConstraint};
use foldhash::HashMap;
use std::cell::Cell;
use std::collections::VecDeque;

/// After this time without evidence, the PID may have been reused unnoticed.
const PID_REUSE_TIMEOUT_SECS: u32 = 3600;

/// A process may continue to log for this long after an uncaught exception.
const POST_EXCEPTION_TIMEOUT_SECS: u32 = 2;

/// Eviction visits every process, so it waits until it can remove this many intervals.
const EVICTION_BATCH_SIZE: usize = MAX_PROCESSES / 4;

/// Returns whether two records with the same [`ProcessId`] show a sign of PID reuse.
fn may_be_different_processes(a: &Origin, b: &Origin) -> bool {
    let is_same_generation = a.generation == b.generation;
    match a.time.zip(b.time) {
        Some((a, b)) if is_same_generation => a.abs_diff(b) > PID_REUSE_TIMEOUT_SECS,
        Some((a, b)) => a.abs_diff(b) > POST_EXCEPTION_TIMEOUT_SECS,
        None => !is_same_generation,
    }
}

/// Constraints that may apply to a record.
#[derive(Clone, Copy)]
pub(super) struct ConstraintMatch<'a> {
    pub constraints: &'a ProcessConstraints,
    pub confidence: Confidence,
    /// The assumption that the constraints are those of the record's process.
    pub assumption: Option<Assumption>,
}

/// How sure it is that some constraints belong to a record's process, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    /// Something suggests that they belong to another process.
    Low,
    /// Nothing proves or contradicts it.
    Assumed,
    High,
}

/// A run of consistent evidence for one [`ProcessId`].
struct Interval {
    constraints: ProcessConstraints,
    first: (Position, Origin),
    last: (Position, Origin),
    /// The strongest attribution of any of its evidence.
    attribution: Attribution,
    /// A key is meant for one crash, so it says little about text that merely surrounds it.
    starts_with_key: bool,
    /// The offset of the last record that it was matched to.
    last_use_offset: Cell<u64>,
    /// The offset of the last word that contradicted it.
    mismatch_offset: Option<u64>,
}

impl Interval {
    /// Returns whether a record outside the interval may belong to another process.
    fn may_exclude(&self, offset: u64, origin: &Origin) -> bool {
        let ((first, first_origin), (last, last_origin)) = (&self.first, &self.last);
        if offset < first.offset {
            self.mismatch_offset.is_some() || may_be_different_processes(origin, first_origin)
        } else if offset > last.offset {
            self.mismatch_offset > Some(last.offset)
                || may_be_different_processes(origin, last_origin)
        } else {
            false
        }
    }
}

pub(super) struct ProcessTable {
    /// The format of the user's target, which overrides what the log says.
    target: Option<FormatSet>,
    /// The constraints of a process for which only the user's target is known.
    unconstrained: ProcessConstraints,
    /// The user's obfuscator and permutation, if either was given.
    user_constraints: Option<ProcessConstraints>,
    /// Whether a word has shown that some process does not have the user's obfuscator.
    has_user_mismatch: bool,
    intervals: HashMap<ProcessId, Vec<Interval>>,
    /// The start offsets of the most recent intervals, in ascending order.
    interval_offsets: VecDeque<u64>,
    has_evicted: bool,
    invalid_key_line: Option<u64>,
}

impl ProcessTable {
    pub fn new(user_constraints: &ProcessConstraints) -> Self {
        let target = user_constraints
            .is_format_known()
            .then(|| user_constraints.formats());
        let unconstrained = ProcessConstraints::from(target.unwrap_or(FormatSet::all()));
        Self {
            target,
            user_constraints: (*user_constraints != unconstrained)
                .then(|| user_constraints.clone()),
            unconstrained,
            has_user_mismatch: false,
            intervals: HashMap::default(),
            interval_offsets: VecDeque::new(),
            has_evicted: false,
            invalid_key_line: None,
        }
    }

    /// Returns the formats that the process of `origin` may have.
    pub fn find_formats(&self, origin: &Origin) -> FormatSet {
        self.target.unwrap_or(origin.formats)
    }

    pub fn contradicts_target(&self, origin: &Origin) -> bool {
        self.target
            .is_some_and(|target| (target & origin.formats).is_empty())
    }

    /// Returns the line of the first key that no process could have produced.
    pub fn invalid_key_line(&self) -> Option<u64> {
        self.invalid_key_line
    }

    /// Returns whether an interval that a later record could have used has been evicted.
    pub fn has_evicted(&self) -> bool {
        self.has_evicted
    }

    /// Adds the key or the printed value of `record`, if it has one. Records must come in order.
    pub fn add_evidence(&mut self, record: &Record) {
        let Record {
            position,
            origin,
            content,
        } = record;
        let is_partial = match content {
            Content::Key(_) => false,
            Content::Word(word_match) => match word_match.stated_value() {
                Some(value) => !matches!(value, ValueConstraint::Exact(_)),
                None => return,
            },
        };
        let formats = self.find_formats(origin);
        let apply = |constraints: &ProcessConstraints| match content {
            Content::Key(key) => key.apply_to(constraints, formats),
            Content::Word(word_match) => {
                constraints.with_logged_value(formats, word_match.word, word_match.stated_value()?)
            }
        };

        let latest = self
            .intervals
            .get_mut(&origin.process)
            .and_then(|intervals| intervals.last_mut());
        // Two partial values can agree merely because they constrain different bits.
        if let Some(interval) = latest
            && !(is_partial && may_be_different_processes(origin, &interval.last.1))
            && let Some(constraints) = apply(&interval.constraints)
        {
            interval.constraints = constraints;
            interval.last = (*position, *origin);
            interval.attribution = interval.attribution.max(origin.attribution);
        } else if let Some(constraints) = self
            .user_constraints
            .iter()
            .chain([&self.unconstrained])
            .find_map(apply)
        {
            let intervals = self
                .intervals
                .entry(origin.process)
                .or_insert_with(|| Vec::with_capacity(1));
            intervals.push(Interval {
                constraints,
                first: (*position, *origin),
                last: (*position, *origin),
                attribution: origin.attribution,
                starts_with_key: matches!(content, Content::Key(_)),
                last_use_offset: Cell::new(0),
                mismatch_offset: None,
            });
            self.interval_offsets.push_back(position.offset);
        } else if matches!(content, Content::Key(_)) {
            self.invalid_key_line.get_or_insert(position.line);
        }
    }

    /// Returns the constraints that may apply to a record: those of the interval that contains it,
    /// or else of the intervals before and after it, or else the user's.
    pub fn find_constraints(
        &self,
        position: Position,
        origin: &Origin,
    ) -> impl Iterator<Item = ConstraintMatch<'_>> {
        let intervals = self
            .intervals
            .get(&origin.process)
            .map_or(&[][..], Vec::as_slice);
        let nearest = &intervals[find_nearest(intervals, position.offset)];
        let user_constraints = self
            .user_constraints
            .as_ref()
            .filter(|_| nearest.is_empty());
        let user_match = user_constraints.map(|constraints| ConstraintMatch {
            constraints,
            confidence: if self.has_user_mismatch {
                Confidence::Low
            } else {
                Confidence::High
            },
            assumption: Some(Assumption::GivenObfuscator),
        });
        nearest
            .iter()
            .map(move |interval| self.match_interval(interval, position, origin))
            .chain(user_match)
    }

    /// Returns the constraints that hold for any process.
    pub fn unconstrained(&self) -> ConstraintMatch<'_> {
        ConstraintMatch {
            constraints: &self.unconstrained,
            confidence: Confidence::High,
            assumption: None,
        }
    }

    fn match_interval<'a>(
        &self,
        interval: &'a Interval,
        position: Position,
        origin: &Origin,
    ) -> ConstraintMatch<'a> {
        interval.last_use_offset.set(position.offset);
        let user_obfuscator = self
            .user_constraints
            .as_ref()
            .and_then(ProcessConstraints::obfuscator);
        let is_proven = origin.attribution.min(interval.attribution) > Attribution::Assumed
            || user_obfuscator.is_some() && user_obfuscator == interval.constraints.obfuscator();
        let confidence = if interval.may_exclude(position.offset, origin) {
            Confidence::Low
        } else if is_proven {
            Confidence::High
        } else if interval.starts_with_key {
            Confidence::Low
        } else {
            Confidence::Assumed
        };
        let evidence_line = interval.first.0.line.cmp(&position.line);
        ConstraintMatch {
            constraints: &interval.constraints,
            confidence,
            assumption: Some(Assumption::SameProcess { evidence_line }),
        }
    }

    /// Records that an object contradicts all the constraints that [`Self::find_constraints`] gave for it.
    pub fn record_mismatch(&mut self, position: Position, origin: &Origin) {
        let Some(intervals) = self.intervals.get_mut(&origin.process) else {
            self.has_user_mismatch = true;
            return;
        };
        let nearest = find_nearest(intervals, position.offset);
        for interval in &mut intervals[nearest] {
            let is_near = !may_be_different_processes(origin, &interval.first.1)
                || !may_be_different_processes(origin, &interval.last.1);
            if is_near && interval.attribution != Attribution::Event {
                interval.mismatch_offset = Some(position.offset);
            }
        }
    }

    fn count_intervals_before(&self, offset: u64) -> usize {
        self.interval_offsets
            .partition_point(|&start| start < offset)
    }

    /// Returns whether fewer than [`MAX_PROCESSES`] intervals start at or after `offset`.
    pub fn has_capacity_after(&self, offset: u64) -> bool {
        self.interval_offsets.len() - self.count_intervals_before(offset) < MAX_PROCESSES
    }

    /// Removes the intervals that were last used more than [`MAX_PROCESSES`] intervals before `offset`.
    pub fn evict_before(&mut self, offset: u64) {
        let excess = self
            .count_intervals_before(offset)
            .saturating_sub(MAX_PROCESSES);
        if excess <= EVICTION_BATCH_SIZE {
            return;
        }
        self.interval_offsets.drain(..excess);
        let oldest_offset = self.interval_offsets[0];
        self.intervals.retain(|process, intervals| {
            let count = intervals.len();
            intervals.retain(|interval| {
                interval.last_use_offset.get().max(interval.last.0.offset) >= oldest_offset
            });
            // No later record can belong to an event, so evicting one loses nothing.
            self.has_evicted |= intervals.len() < count && !matches!(process, ProcessId::Event(_));
            !intervals.is_empty()
        });
    }
}

/// Returns the index of the interval that contains `offset`, or else those of its neighbours.
fn find_nearest(intervals: &[Interval], offset: u64) -> std::ops::Range<usize> {
    let next = intervals.partition_point(|interval| interval.last.0.offset < offset);
    match intervals.get(next) {
        Some(interval) if interval.first.0.offset <= offset => next..next + 1,
        _ => next.saturating_sub(1)..intervals.len().min(next + 1),
    }
}
