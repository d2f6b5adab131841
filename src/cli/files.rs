//! Reads and writes the files that a command line names, and puts the path in every error.

use anyhow::{Context, ensure};
use objtag::harness::{self, KnownFailures, fs};
use objtag::suite::{Vector, parse_vectors};
use std::io;
use std::path::Path;

fn parse_file<T, E: Into<anyhow::Error>>(
    path: &Path,
    read: fn(&Path) -> io::Result<String>,
    parse: fn(&str) -> Result<T, E>,
) -> anyhow::Result<T> {
    let parsed = read(path)
        .map_err(Into::into)
        .and_then(|text| parse(&text).map_err(Into::into));
    parsed.with_context(|| format!("cannot read {path:?}"))
}

pub fn read_known_failures(path: &Path) -> anyhow::Result<KnownFailures> {
    parse_file(path, fs::read_text, str::parse)
}

/// Reads a file that is about to be recorded to, and that need not exist.
pub fn read_known_failures_for_update(path: &Path) -> anyhow::Result<KnownFailures> {
    check_writable(path)?;
    parse_file(path, fs::read_existing_text, str::parse)
}

pub fn read_vectors(path: &Path) -> anyhow::Result<Vec<Vector>> {
    parse_file(path, fs::read_text, parse_vectors)
}

/// Reports before a run what would otherwise fail after it.
pub fn check_writable(path: &Path) -> anyhow::Result<()> {
    fs::check_writable(path).with_context(|| format!("cannot write {path:?}"))
}

/// The same for a file that vectors are appended to.
pub fn check_appendable(path: &Path) -> anyhow::Result<()> {
    check_writable(path)?;
    parse_file(path, fs::read_existing_text, parse_vectors).map(drop)
}

/// Returns the IDs of the vectors that the file already had with a different reply.
pub fn append_vectors(path: &Path, vectors: Vec<Vector>) -> anyhow::Result<Vec<String>> {
    harness::append_vectors(path, vectors).with_context(|| format!("cannot write {path:?}"))
}

/// What a command does with a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// It reads vectors from the file, or appends some. One file may have both uses.
    Vectors,
    Replace,
}

/// One use of a file on the command line.
pub struct FileUse<'a> {
    /// The option, or `the adapter`.
    pub option_name: &'static str,
    pub path: &'a Path,
    pub access: Access,
}

impl<'a> FileUse<'a> {
    pub fn from_option(
        option_name: &'static str,
        path: Option<&'a Path>,
        access: Access,
    ) -> Option<Self> {
        Some(Self {
            option_name,
            path: path?,
            access,
        })
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let is_compatible = (self.access == other.access && self.access != Access::Replace)
            || (fs::is_stream(self.path) && fs::is_stream(other.path));
        !is_compatible && is_same_file(self.path, other.path)
    }
}

/// Whether both paths lead to the same file, which need not exist yet.
fn is_same_file(first: &Path, second: &Path) -> bool {
    match first.is_file() && second.is_file() {
        true => same_file::is_same_file(first, second).unwrap_or(false),
        false => fs::resolve_path(first)
            .is_ok_and(|first| fs::resolve_path(second).is_ok_and(|second| first == second)),
    }
}

/// Rejects a command line on which one use of a file would overwrite another.
pub fn check_no_conflict(uses: &[FileUse<'_>]) -> anyhow::Result<()> {
    for (index, first) in uses.iter().enumerate() {
        for second in &uses[index + 1..] {
            ensure!(
                !first.conflicts_with(second),
                "{} and {} are the same file, {:?}, and one would overwrite the other",
                first.option_name,
                second.option_name,
                first.path
            );
        }
    }
    Ok(())
}
