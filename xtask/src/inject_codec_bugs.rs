//! Injects bugs into a copy of the codec, one at a time, and fuzzes each from an empty corpus.
//!
//! The task fails if the fuzzers do not find a bug within [`TIME_LIMIT`].

use crate::repository;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::process::{Command, ExitCode};

const TIME_LIMIT: &str = "60s";

/// A bug, as a text replacement in one source file.
struct Bug {
    name: &'static str,
    path: &'static str,
    original: &'static str,
    replacement: &'static str,
}

const BUGS: [Bug; 5] = [
    Bug {
        name: "-2^55 accepted",
        path: "src/codec/number.rs",
        original: "value.unsigned_abs() >= LIMIT",
        replacement: "value.unsigned_abs() >= LIMIT && value != -1 << 55",
    },
    Bug {
        name: "one wrong table entry",
        path: "src/codec/string.rs",
        original: "KEWV_",
        replacement: "KEWQ_",
    },
    Bug {
        name: "9-character limit off by one",
        path: "src/codec/string.rs",
        original: "8..=9 => 6",
        replacement: "8..=8 => 6",
    },
    Bug {
        name: "+2^-16 tagged as a date",
        path: "src/codec/date.rs",
        original: "0 => Err(EncodeError::DateCollision)",
        replacement: "0 => Ok(0)",
    },
    Bug {
        name: "tag 136 obfuscated",
        path: "src/codec/format.rs",
        original: "word | self.obfuscator_mask() == u64::MAX",
        replacement: "word | self.obfuscator_mask() == u64::MAX && word >> 55 != 0x180",
    },
];

impl Bug {
    /// Returns the text of the source file with this bug in it.
    fn mutate_source(&self) -> Result<String> {
        let source = repository::read_text(self.path)?;
        let match_count = source.matches(self.original).count();
        ensure!(
            match_count == 1,
            "{} contains {:?} {match_count} times, expected once",
            self.path,
            self.original
        );
        Ok(source.replace(self.original, self.replacement))
    }
}

pub fn run() -> Result<ExitCode> {
    let copy = repository::copy_tracked_files()?;
    let mut exit_code = ExitCode::SUCCESS;
    for bug in BUGS {
        let path = copy.path().join(bug.path);
        fs::write(&path, bug.mutate_source()?)?;
        let output = Command::new(copy.path().join("fuzz/overnight"))
            .args(["--time", TIME_LIMIT, "--empty-corpus", "--fail-fast"])
            .output()
            .context("cannot run fuzz/overnight")?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "fuzz/overnight could not run:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let stdout = String::from_utf8_lossy(&output.stdout);
        let crash_line = stdout.lines().find(|line| line.starts_with("crash in"));
        println!("{:32} {}", bug.name, crash_line.unwrap_or("NOT FOUND"));
        if crash_line.is_none() {
            exit_code = ExitCode::FAILURE;
        }
        fs::write(&path, repository::read_text(bug.path)?)?;
    }
    Ok(exit_code)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_bug_applies_to_the_current_source() {
        for bug in super::BUGS {
            bug.mutate_source().unwrap();
        }
    }
}
