//! Counts of verdicts.

use crate::harness::group::{CaseGroup, Component};
use crate::harness::verdict::Verdict;
use crate::suite::Operation;
use crate::{Kind, Target};
use std::collections::BTreeMap;
use strum::VariantArray;

/// How many cases have each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerdictCounts([u64; Verdict::VARIANTS.len()]);

impl VerdictCounts {
    #[inline]
    pub(super) fn add(&mut self, verdict: Verdict) {
        self.0[verdict as usize] += 1;
    }

    /// How many have `verdict`.
    pub fn count(&self, verdict: Verdict) -> u64 {
        self.0[verdict as usize]
    }

    fn count_where(&self, predicate: impl Fn(Verdict) -> bool) -> u64 {
        Verdict::VARIANTS
            .iter()
            .filter(|&&verdict| predicate(verdict))
            .map(|&verdict| self.count(verdict))
            .sum()
    }

    /// How many fail the run.
    pub fn failed_count(&self) -> u64 {
        self.count_where(Verdict::is_failure)
    }

    /// How many were sent to the implementation.
    pub fn executed_count(&self) -> u64 {
        self.count_where(Verdict::was_executed)
    }

    /// How many there are.
    pub fn total_count(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl std::ops::AddAssign for VerdictCounts {
    fn add_assign(&mut self, other: Self) {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(count, other)| *count += other);
    }
}

const GROUP_COUNT: usize = Operation::ALL.len() * Kind::ALL.len();

/// The counts for each target and group. A fuzz run adds to it for every case, so the groups are an array.
#[derive(Clone, Debug, Default)]
pub(in crate::harness) struct CountsByTarget(BTreeMap<Target, Box<[VerdictCounts; GROUP_COUNT]>>);

fn to_index(group: CaseGroup) -> usize {
    group.operation as usize * Kind::ALL.len()
        + group.component.kind().unwrap_or(Kind::Opaque) as usize
}

impl CountsByTarget {
    #[inline]
    fn entry(&mut self, target: Target, group: CaseGroup) -> &mut VerdictCounts {
        &mut self
            .0
            .entry(target)
            .or_insert_with(|| Box::new([VerdictCounts::default(); GROUP_COUNT]))[to_index(group)]
    }

    #[inline]
    pub fn add(&mut self, target: Target, group: CaseGroup, verdict: Verdict) {
        self.entry(target, group).add(verdict);
    }

    /// Moves one case from the verdict `from` to the verdict `to`.
    pub(super) fn reclassify(
        &mut self,
        target: Target,
        group: CaseGroup,
        from: Verdict,
        to: Verdict,
    ) {
        let counts = self.entry(target, group);
        counts.0[from as usize] -= 1;
        counts.add(to);
    }

    pub fn merge(&mut self, other: &Self) {
        other
            .iter()
            .for_each(|(target, group, counts)| *self.entry(target, group) += counts);
    }

    /// The counts that are not all zero.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Target, CaseGroup, VerdictCounts)> {
        let groups = || {
            Operation::ALL.iter().flat_map(|&operation| {
                Component::all().map(move |component| CaseGroup {
                    operation,
                    component,
                })
            })
        };
        let all_counts = self.0.iter().flat_map(move |(&target, counts)| {
            groups().map(move |group| (target, group, counts[to_index(group)]))
        });
        all_counts.filter(|(_, _, counts)| counts.total_count() > 0)
    }

    /// The sums of the counts that have the same `key`.
    pub(super) fn sum_by<K: Ord>(
        &self,
        key: impl Fn(Target, CaseGroup) -> K,
    ) -> BTreeMap<K, VerdictCounts> {
        let mut sums = BTreeMap::<K, VerdictCounts>::new();
        self.iter().for_each(|(target, group, counts)| {
            *sums.entry(key(target, group)).or_default() += counts
        });
        sums
    }

    pub(super) fn total(&self) -> VerdictCounts {
        let mut total = VerdictCounts::default();
        self.0
            .values()
            .flat_map(|counts| counts.iter())
            .for_each(|&counts| total += counts);
        total
    }
}
