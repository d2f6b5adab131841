//! The heading, the summary line and the counts that every format of a report shares.

use super::{Problem, Report, VerdictCounts};
use crate::harness::baseline::DigestChange;
use crate::harness::phrases::format_count;
use crate::harness::verdict::Verdict;
use crate::suite::{self, Case};
use std::collections::BTreeMap;

impl Report {
    /// The name is the adapter's own text, so it never starts a line.
    pub(super) fn format_heading(&self) -> String {
        let (name, version) = (&self.config.capabilities.name, self.config.suite_version);
        match self.seed {
            Some(seed) => {
                format!("Fuzzed {name} against suite version {version}, with --seed {seed}")
            }
            None => format!("Checked {name} against suite version {version}"),
        }
    }

    /// The number of unexpected passes, and of the digests that changed in some other way.
    fn count_baseline_changes(&self) -> (u64, u64) {
        let (mut pass_count, mut changed_digest_count) = (0, 0);
        // One failure can be in several digests of its group, so only the largest decrease counts.
        let mut decrease_by_group = BTreeMap::<_, u32>::new();
        for problem in self.list_baseline_problems() {
            match problem {
                Problem::DigestChanged(DigestChange {
                    key,
                    recorded_count,
                    actual_count,
                }) if actual_count < recorded_count => {
                    let decrease = decrease_by_group
                        .entry((key.scope, key.signature.group))
                        .or_default();
                    *decrease = (*decrease).max(recorded_count - actual_count);
                }
                Problem::DigestChanged(_) => changed_digest_count += 1,
                _ => pass_count += 1,
            }
        }
        (
            pass_count + decrease_by_group.into_values().map(u64::from).sum::<u64>(),
            changed_digest_count,
        )
    }

    /// The last line of a report.
    pub(super) fn format_summary(&self) -> String {
        let total = self.total();
        let (unexpected_pass_count, changed_digest_count) = self.count_baseline_changes();
        let mut parts = vec![
            format!("{} passed", total.count(Verdict::Pass)),
            format!("{} failed", total.failed_count()),
        ];
        for (count, singular, plural) in [
            (
                unexpected_pass_count,
                "unexpected pass",
                "unexpected passes",
            ),
            (changed_digest_count, "changed digest", "changed digests"),
            (
                self.execution_problems.len() as u64,
                "adapter problem",
                "adapter problems",
            ),
        ] {
            parts.extend((count > 0).then(|| format_count(count, singular, plural)));
        }
        use Verdict::{Advisory, Inconclusive, Known, NotRun, Skipped, Undeclared};
        for verdict in [Known, Inconclusive, Advisory, Skipped, NotRun, Undeclared] {
            parts.extend(
                (total.count(verdict) > 0).then(|| format!("{} {verdict}", total.count(verdict))),
            );
        }
        let status = match (self.passed(), &self.error) {
            (true, _) => "PASS",
            (false, None) => "FAIL",
            (false, Some(_)) => "STOPPED",
        };
        format!("{status}: {}", parts.join(", "))
    }

    /// The remarks that do not fail the run.
    pub(super) fn list_notes(&self) -> Vec<String> {
        let update_note = "If you fixed a bug or changed the declaration, record again with no filter: `objtag check --write-known-failures FILE -- ADAPTER`.";
        let needs_update = self.list_baseline_problems().next().is_some();
        self.notes
            .iter()
            .cloned()
            .chain(needs_update.then(|| update_note.into()))
            .collect()
    }

    /// The verdicts of [`Self::cases`], summed by `key`.
    pub(super) fn count_cases_by<'a, K: Ord>(
        &'a self,
        key: impl Fn(&'a Case) -> K,
    ) -> BTreeMap<K, VerdictCounts> {
        let mut counts = BTreeMap::<K, VerdictCounts>::new();
        self.cases().for_each(|(result, verdict)| {
            counts.entry(key(result.case())).or_default().add(verdict)
        });
        counts
    }

    /// The verdicts by the area of the rule for vectors, and by component for a fuzz run.
    pub(super) fn count_by_area(&self) -> Vec<(&'static str, VerdictCounts)> {
        if self.seed.is_some() {
            let by_component = self.counts.sum_by(|_, group| group.component).into_iter();
            return by_component
                .map(|(component, counts)| (component.name(), counts))
                .collect();
        }
        let mut areas = Vec::from_iter(self.count_cases_by(|case| case.rule.area()));
        areas.sort_by_key(|(area, _)| suite::rules().iter().position(|rule| rule.area() == *area));
        areas
    }
}
