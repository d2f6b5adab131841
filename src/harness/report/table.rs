//! The table of results by target and kind. It shows only what executed cases have shown.

use super::{Report, VerdictCounts};
use crate::harness::group::Component;
use crate::harness::phrases::describe_targets;
use crate::harness::targets::{Platform, released_targets, to_major_release};
use crate::harness::triage::FindingStatus;
use crate::harness::verdict::Verdict;
use crate::{Format, Kind, Tag, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Column {
    Number,
    String,
    Date,
    #[strum(serialize = "other kinds")]
    OtherKinds,
    Envelope,
}

impl From<Component> for Column {
    fn from(component: Component) -> Self {
        match component {
            Component::Payload(Kind::Number) => Self::Number,
            Component::Payload(Kind::String) => Self::String,
            Component::Payload(Kind::Date) => Self::Date,
            Component::Payload(_) => Self::OtherKinds,
            Component::Envelope => Self::Envelope,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cell {
    /// Cases were executed, and none failed.
    Pass,
    /// The numbers of the findings that have a failure here, from 1.
    Fail(BTreeSet<usize>),
    /// As `Fail`, but some cases of the column were not run after too many errors. The set may be empty.
    Incomplete(BTreeSet<usize>),
    /// Some cases were skipped, and none failed.
    Skipped,
    /// No case was executed.
    NotRun,
    /// The format does not tag this kind.
    NotTagged,
}

impl Cell {
    /// The numbers of its findings.
    pub fn finding_numbers(&self) -> Vec<usize> {
        match self {
            Self::Fail(numbers) | Self::Incomplete(numbers) => numbers.iter().copied().collect(),
            _ => Vec::new(),
        }
    }

    /// `+` if it has findings and is incomplete, or else empty. [`Table::footnote`] explains the marker.
    pub fn incomplete_marker(&self) -> &'static str {
        match self {
            Self::Incomplete(numbers) if !numbers.is_empty() => "+",
            _ => "",
        }
    }

    /// The cell of a row that contains both, if they may share one.
    fn merge(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            // Which findings an incomplete cell has depends on the order of the cases, not on the targets.
            (Self::Incomplete(a), Self::Incomplete(b)) => Some(Self::Incomplete(a | b)),
            (Self::Fail(_) | Self::Incomplete(_), _) | (_, Self::Fail(_) | Self::Incomplete(_)) => {
                None
            }
            (Self::NotTagged, cell) | (cell, Self::NotTagged) => Some(cell.clone()),
            _ => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Pass => "pass".into(),
            Self::Incomplete(numbers) if numbers.is_empty() => "not run".into(),
            Self::Fail(numbers) | Self::Incomplete(numbers) => format!(
                "fail {}{}",
                Vec::from_iter(numbers.iter().map(usize::to_string)).join(","),
                self.incomplete_marker()
            ),
            Self::Skipped => "skipped".into(),
            Self::NotRun => "not run".into(),
            Self::NotTagged => "-".into(),
        })
    }
}

pub(super) struct Row {
    pub label: String,
    pub cells: Vec<Cell>,
}

pub(super) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Table {
    pub fn footnote(&self) -> Option<&'static str> {
        let mut cells = self.rows.iter().flat_map(|row| &row.cells);
        cells.any(|cell| !cell.incomplete_marker().is_empty()).then_some(
            "In a column with +, some cases were not run. Each finding was seen on at least one target of the row.",
        )
    }
}

/// The unit of a row before merging: the releases of one platform that have one format.
type RowKey = (Platform, Format);

fn to_row_key(target: Target) -> RowKey {
    (target.into(), target.format())
}

/// Merges the rows whose cells are equal.
fn merge_rows(rows: Vec<(BTreeSet<Target>, Vec<Cell>)>) -> Vec<(BTreeSet<Target>, Vec<Cell>)> {
    let mut merged: Vec<(BTreeSet<Target>, Vec<Cell>)> = Vec::new();
    for (releases, cells) in rows {
        let merge = |other: &[Cell]| {
            cells
                .iter()
                .zip(other)
                .map(|(a, b)| a.merge(b))
                .collect::<Option<Vec<_>>>()
        };
        match merged
            .iter_mut()
            .find_map(|row| Some((merge(&row.1)?, row)))
        {
            Some((merged_cells, row)) => *row = (&row.0 | &releases, merged_cells),
            None => merged.push((releases, cells)),
        }
    }
    merged
}

impl Report {
    /// Whether some finding in `cell` fails the run.
    pub(super) fn has_unexpected_failure(&self, cell: &Cell) -> bool {
        let is_unexpected =
            |&number: &usize| self.findings[number - 1].status == FindingStatus::Unexpected;
        cell.finding_numbers().iter().any(is_unexpected)
    }

    /// The releases of each row before merging.
    fn group_releases(&self) -> BTreeMap<RowKey, BTreeSet<Target>> {
        let executed = self
            .counts
            .iter()
            .filter(|(_, _, counts)| counts.executed_count() > 0);
        let mut releases_by_row = BTreeMap::<_, BTreeSet<_>>::new();
        for release in self
            .config
            .releases()
            .into_iter()
            .chain(executed.map(|(target, ..)| to_major_release(target)))
        {
            releases_by_row
                .entry(to_row_key(release))
                .or_default()
                .insert(release);
        }
        releases_by_row
    }

    pub(super) fn build_table(&self) -> Table {
        let config = &self.config;
        let to_cell_key = |target, group| {
            (
                to_row_key(to_major_release(target)),
                Column::from(config.tested_component(group)),
            )
        };
        let counts = self.counts.sum_by(to_cell_key);
        let mut findings_by_cell = BTreeMap::<_, BTreeSet<usize>>::new();
        for (number, finding) in (1..).zip(&self.findings) {
            let mut cell_keys = Vec::from_iter(
                (finding.affected.iter()).map(|&(release, group)| to_cell_key(release, group)),
            );
            // Where an unstable failure occurs is chance, so no executed cell of its column can pass.
            if finding.is_unstable {
                let columns = BTreeSet::from_iter(cell_keys.iter().map(|&(_, column)| column));
                let executed = counts
                    .iter()
                    .filter(|(_, counts)| counts.executed_count() > 0);
                cell_keys.extend(
                    executed
                        .map(|(&key, _)| key)
                        .filter(|key| columns.contains(&key.1)),
                );
            }
            for key in cell_keys {
                findings_by_cell.entry(key).or_default().insert(number);
            }
        }

        let is_shown = |component: &Component| {
            Column::from(*component) != Column::OtherKinds
                || component
                    .kind()
                    .is_some_and(|kind| config.declares_kind(kind))
        };
        let components = Vec::from_iter(Component::all().filter(is_shown));
        let columns = Vec::from_iter(BTreeSet::from_iter(
            components.iter().map(|&component| Column::from(component)),
        ));
        let incomplete_columns = BTreeSet::from_iter(
            counts
                .iter()
                .filter(|(_, counts)| counts.count(Verdict::NotRun) > 0)
                .map(|(&(_, column), _)| column),
        );
        let make_cell = |row_key: RowKey, column: Column| {
            let counts: VerdictCounts = counts.get(&(row_key, column)).copied().unwrap_or_default();
            let is_tagged = |component: &Component| {
                Column::from(*component) == column
                    && component
                        .kind()
                        .is_none_or(|kind| Tag::for_kind(row_key.1, kind).is_some())
            };
            match findings_by_cell.get(&(row_key, column)) {
                Some(numbers) if incomplete_columns.contains(&column) => {
                    Cell::Incomplete(numbers.clone())
                }
                Some(numbers) => Cell::Fail(numbers.clone()),
                None if counts.count(Verdict::NotRun) > 0 => Cell::Incomplete(BTreeSet::new()),
                None if !components.iter().any(is_tagged) => Cell::NotTagged,
                None if counts.count(Verdict::Skipped) > 0 => Cell::Skipped,
                None if counts.executed_count() > 0 => Cell::Pass,
                None => Cell::NotRun,
            }
        };

        let releases_by_row = self.group_releases();
        let declared = BTreeSet::from_iter(releases_by_row.values().flatten().copied());
        let make_row = |(key, releases)| {
            (
                releases,
                Vec::from_iter(columns.iter().map(|&column| make_cell(key, column))),
            )
        };
        let mut merged = merge_rows(releases_by_row.into_iter().map(make_row).collect());
        // Rows with failures come first, and among them the latest formats.
        merged.sort_by_key(|(releases, cells)| {
            let latest_version = releases
                .iter()
                .map(|release| release.format().version())
                .max();
            std::cmp::Reverse((
                cells.iter().any(|cell| !cell.finding_numbers().is_empty()),
                latest_version,
            ))
        });
        let mut rows = Vec::from_iter(merged.into_iter().map(|(releases, cells)| Row {
            label: describe_targets(&releases, &declared),
            cells,
        }));
        if !declared.is_superset(released_targets()) {
            rows.push(Row {
                label: "every undeclared target".into(),
                cells: vec![Cell::NotRun; columns.len()],
            });
        }
        Table { columns, rows }
    }
}
