//! Access to the files of this repository, from any working directory.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The root directory of the repository.
pub fn get_root() -> &'static Path {
    let xtask_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask_directory.parent().expect("xtask/ has a parent")
}

/// Reads the text file at `path`, which is relative to the root.
pub fn read_text(path: &str) -> Result<String> {
    fs::read_to_string(get_root().join(path)).with_context(|| format!("cannot read {path}"))
}

/// Copies the files that Git tracks, with any uncommitted changes, to a temporary directory.
pub fn copy_tracked_files() -> Result<TempDir> {
    let listing = Command::new("git")
        .args(["ls-files", "-z"])
        .current_dir(get_root())
        .output()
        .context("cannot run git")?;
    ensure!(listing.status.success(), "git ls-files: {}", listing.status);
    let copy = tempfile::tempdir()?;
    for path in str::from_utf8(&listing.stdout)?.split_terminator('\0') {
        let destination = copy.path().join(path);
        fs::create_dir_all(destination.with_file_name(""))?;
        fs::copy(get_root().join(path), destination)
            .with_context(|| format!("cannot copy {path}"))?;
    }
    Ok(copy)
}
