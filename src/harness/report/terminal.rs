//! The report for a terminal.

use super::finding::wrap_text;
use super::table::Cell;
use super::{Report, VerdictCounts};
use crate::harness::escape::escape_ci_commands;
use crate::harness::triage::FindingStatus;
use crate::harness::verdict::Verdict;
use anstyle::{AnsiColor, Style};
use std::fmt::{self, Write};
use strum::VariantArray;

/// The maximum number of problems to list. The HTML and JSON reports have them all.
const MAX_PROBLEMS: usize = 12;
const ROW_LABEL_WIDTH: usize = 48;

/// Gives the style for a color, or no style if the report is plain text.
#[derive(Clone, Copy)]
struct Palette {
    is_colored: bool,
}

impl Palette {
    fn style(self, color: AnsiColor) -> Style {
        if self.is_colored {
            color.on_default().bold()
        } else {
            Style::new()
        }
    }
}

/// A table with a column for each verdict that occurs in `rows`.
fn format_counts(heading: &str, rows: &[(String, VerdictCounts)]) -> String {
    let occurs = |&verdict: &Verdict| rows.iter().any(|(_, counts)| counts.count(verdict) > 0);
    let verdicts = Vec::from_iter(Verdict::VARIANTS.iter().copied().filter(occurs));
    let name_width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let format_row = |name: &str, format_cell: &dyn Fn(Verdict) -> String| {
        let cells = String::from_iter(
            verdicts
                .iter()
                .map(|&verdict| format!("{:>15}", format_cell(verdict))),
        );
        format!("{name:<name_width$}{cells}\n")
    };
    let body = rows
        .iter()
        .map(|(name, counts)| format_row(name, &|verdict| counts.count(verdict).to_string()));
    format_row(heading, &|verdict| verdict.to_string()) + &String::from_iter(body)
}

impl Report {
    /// What `--verbose` adds: the counts by area, the counts of each rule that does not always pass, and
    /// each advisory case.
    pub fn to_verbose_text(&self) -> String {
        let areas = Vec::from_iter(
            self.count_by_area()
                .into_iter()
                .map(|(area, counts)| (area.to_string(), counts)),
        );
        let mut text = format_counts("area", &areas);
        let mut rules = Vec::from_iter(
            self.count_cases_by(|case| format!("{} ({})", case.rule.id, case.rule.grade)),
        );
        rules.retain(|(_, counts)| counts.executed_count() > counts.count(Verdict::Pass));
        if !rules.is_empty() {
            text += &format!("\n{}", format_counts("rule", &rules));
        }
        for (result, _) in self
            .cases()
            .filter(|&(_, verdict)| verdict == Verdict::Advisory)
        {
            text += &format!("\nadvisory {}: {}", result.id(), result.describe_exchange());
        }
        escape_ci_commands(text.trim_end()) + "\n\n"
    }

    fn write_table(&self, out: &mut String, palette: Palette) -> fmt::Result {
        let table = self.build_table();
        let labels = Vec::from_iter(
            table
                .rows
                .iter()
                .map(|row| wrap_text(&row.label, ROW_LABEL_WIDTH)),
        );
        let label_width = labels.iter().flatten().map(String::len).max().unwrap_or(0);
        let measure_column = |(index, column): (usize, &_)| {
            let cells = table.rows.iter().map(|row| row.cells[index].to_string());
            cells
                .chain([ToString::to_string(column)])
                .map(|text| text.len())
                .max()
                .unwrap_or(0)
        };
        let mut widths = Vec::from_iter(table.columns.iter().enumerate().map(measure_column));
        // The last column is not padded, so that no line ends in spaces.
        widths.last_mut().into_iter().for_each(|width| *width = 0);

        write!(out, "{:label_width$}", "")?;
        for (column, width) in table.columns.iter().zip(&widths) {
            write!(out, "  {column:<width$}")?;
        }
        for (label, row) in labels.iter().zip(&table.rows) {
            write!(out, "\n{:label_width$}", label[0])?;
            for (cell, width) in row.cells.iter().zip(&widths) {
                let style = match cell {
                    Cell::Pass => palette.style(AnsiColor::Green),
                    _ if self.has_unexpected_failure(cell) => palette.style(AnsiColor::Red),
                    Cell::Fail(_) | Cell::Skipped => palette.style(AnsiColor::Yellow),
                    Cell::Incomplete(_) | Cell::NotRun | Cell::NotTagged => Style::new(),
                };
                write!(out, "  {style}{cell:<width$}{style:#}")?;
            }
            label[1..]
                .iter()
                .try_for_each(|line| write!(out, "\n  {line}"))?;
        }
        if let Some(footnote) = table.footnote() {
            write!(out, "\n{footnote}")?;
        }
        writeln!(out, "\n")
    }

    fn write_report(&self, out: &mut String, palette: Palette) -> fmt::Result {
        writeln!(out, "{}\n", self.format_heading())?;
        if self.total().executed_count() > 0 {
            self.write_table(out, palette)?;
        }
        let (red, yellow) = (
            palette.style(AnsiColor::Red),
            palette.style(AnsiColor::Yellow),
        );
        for (number, finding) in (1..).zip(&self.findings) {
            match finding.status {
                FindingStatus::Unexpected => writeln!(
                    out,
                    "{red}{number}. {}{red:#}\n{}",
                    finding.format_title(),
                    finding.to_text()
                )?,
                _ => writeln!(
                    out,
                    "{yellow}{number}. {}{yellow:#}. {}",
                    finding.format_title(),
                    finding.cause
                )?,
            }
        }
        if self
            .findings
            .last()
            .is_some_and(|finding| finding.status != FindingStatus::Unexpected)
        {
            writeln!(out)?;
        }
        let problems = self.list_problems();
        let hidden_count = problems.len().saturating_sub(MAX_PROBLEMS);
        if hidden_count > 0 {
            writeln!(
                out,
                "(The first {hidden_count} problems are omitted here. The --html and --json reports list them.)"
            )?;
        }
        problems[hidden_count..]
            .iter()
            .chain(&self.list_notes())
            .try_for_each(|line| writeln!(out, "{line}"))?;
        let style = if self.passed() {
            palette.style(AnsiColor::Green)
        } else {
            red
        };
        writeln!(out, "{style}{}{style:#}", self.format_summary())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_report(
            &mut text,
            Palette {
                is_colored: f.alternate(),
            },
        )?;
        f.write_str(&escape_ci_commands(&text))
    }
}
