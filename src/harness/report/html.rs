//! The report as one self-contained HTML page.

use super::Report;
use super::finding::BitDiagram;
use super::table::{Cell, Table};
use crate::harness::escape::replace_ci_markers;
use crate::harness::triage::FindingStatus;
use crate::text::Field;
use askama::Template;

#[derive(Template)]
#[template(path = "page.html", config = "src/harness/report/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    table: Table,
}

impl Page<'_> {
    fn css_class(&self, cell: &Cell) -> &'static str {
        match cell {
            Cell::Pass => "pass",
            _ if self.report.has_unexpected_failure(cell) => "fail",
            Cell::Fail(_) | Cell::Skipped => "warning",
            Cell::Incomplete(_) | Cell::NotRun | Cell::NotTagged => "muted",
        }
    }

    /// Each bit of `field` in the expected word, highest first, with whether the actual word differs there.
    fn list_bits(diagram: &BitDiagram, field: &Field) -> Vec<(u64, bool)> {
        let difference = diagram.actual.map_or(0, |actual| actual ^ diagram.expected);
        let bit_indexes = (field.low..field.low + field.width).rev();
        bit_indexes
            .map(|index| (diagram.expected >> index & 1, difference >> index & 1 == 1))
            .collect()
    }
}

impl Report {
    /// The report as one HTML page, which needs no other file and no script.
    pub fn to_html(&self) -> String {
        replace_ci_markers(
            &Page {
                report: self,
                table: self.build_table(),
            }
            .to_string(),
            "&#35;",
        )
    }
}
