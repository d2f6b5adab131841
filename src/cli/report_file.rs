//! The formats in which a report can be written to a file.

use anyhow::{Context, ensure};
use objtag::harness::{Report, fs};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum ReportFormat {
    Junit,
    Html,
    Markdown,
}

impl ReportFormat {
    pub fn option_name(self) -> &'static str {
        match self {
            Self::Junit => "--junit",
            Self::Html => "--html",
            Self::Markdown => "--markdown",
        }
    }

    /// Whether `text` is a report in this format, from this or an earlier objtag.
    fn recognizes(self, text: &str) -> bool {
        let first_line = text.lines().next().unwrap_or_default();
        match self {
            Self::Junit => {
                first_line.starts_with("<?xml") && text.contains("<testsuites name=\"objtag\"")
            }
            Self::Html => first_line == "<!doctype html>" && text.contains("\n<title>objtag: "),
            Self::Markdown => {
                first_line.starts_with("## ") && first_line.contains(" against suite version ")
            }
        }
    }

    /// Checks that `path` can be written, and that it holds nothing but an earlier report in this format.
    pub fn check_replaceable(self, path: &Path) -> anyhow::Result<()> {
        crate::files::check_writable(path)?;
        ensure!(
            fs::read_existing_text(path)
                .is_ok_and(|text| text.trim().is_empty() || self.recognizes(&text)),
            "{} would overwrite {path:?}, which is not an earlier report in that format",
            self.option_name()
        );
        Ok(())
    }

    pub fn write(self, path: &Path, report: &Report) -> anyhow::Result<()> {
        let text = match self {
            Self::Junit => report.to_junit(),
            Self::Html => report.to_html(),
            Self::Markdown => report.to_markdown(),
        };
        fs::write_atomic(path, &text).with_context(|| format!("cannot write {path:?}"))
    }
}
