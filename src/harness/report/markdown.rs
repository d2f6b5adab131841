//! The report as Markdown, for the summary of a CI job.

use super::Report;
use super::table::Cell;
use crate::harness::escape::escape_ci_commands;
use crate::harness::triage::FindingStatus;

/// The maximum number of problems to list, because a CI job's summary has a size limit. The rest are counted.
const MAX_PROBLEMS: usize = 50;

/// Escapes every character of `text` that Markdown or HTML would interpret.
fn escape_markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '&' | '#' | '!' | '~' | '$' | '@' | ':'
        | '>' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars()
        .map(escape)
        .collect::<String>()
        .replace("\\: ", ": ")
}

/// An indented code block. Unlike a fenced one, it cannot be ended by a line of `text`.
fn format_code_block(text: &str) -> String {
    text.lines()
        .map(|line| format!("    {line}\n"))
        .collect::<String>()
        + "\n"
}

impl Report {
    fn format_markdown_table(&self) -> String {
        let table = self.build_table();
        let headings = String::from_iter(table.columns.iter().map(|column| format!(" {column} |")));
        let mut text = format!(
            "| Targets |{headings}\n|{}\n",
            "---|".repeat(table.columns.len() + 1)
        );
        let format_cell = |cell: &Cell| match self.has_unexpected_failure(cell) {
            true => format!(" **{cell}** |"),
            false => format!(" {cell} |"),
        };
        for row in &table.rows {
            text += &format!(
                "| {} |{}\n",
                row.label,
                String::from_iter(row.cells.iter().map(format_cell))
            );
        }
        text.extend(table.footnote().map(|footnote| format!("\n{footnote}\n")));
        text
    }

    /// The report as GitHub-flavored Markdown.
    pub fn to_markdown(&self) -> String {
        let mut text = format!(
            "## {}\n\n**{}**\n\n{}\n",
            escape_markdown(&self.format_heading()),
            self.format_summary(),
            self.format_markdown_table()
        );
        for (number, finding) in (1..).zip(&self.findings) {
            text += &format!(
                "### {number}. {}\n\n{}\n\n",
                escape_markdown(&finding.format_title()),
                escape_markdown(&finding.cause)
            );
            if finding.status == FindingStatus::Unexpected {
                text += &format_code_block(&finding.to_text());
            }
        }
        for note in self.list_notes() {
            text += &format!("{}\n\n", escape_markdown(&note));
        }
        let problems = self.list_problems();
        if !problems.is_empty() {
            let listed_problems = &problems[problems.len().saturating_sub(MAX_PROBLEMS)..];
            text += &format!(
                "### Other problems: {}\n\n{}",
                problems.len(),
                format_code_block(&listed_problems.join("\n"))
            );
        }
        escape_ci_commands(&text)
    }
}
