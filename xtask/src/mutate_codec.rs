//! Mutation testing of the codec with cargo-mutants. The results go to `mutants.out`.
//!
//! The first pass builds only the codec and its tests, which is fast and catches most mutants. The
//! second pass runs the golden vectors against the survivors.

use crate::repository;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

/// The exit statuses of a complete run of cargo-mutants: all caught, some missed, and some timed out.
/// A mutant that times out counts as caught.
const COMPLETE_STATUSES: [i32; 3] = [0, 2, 3];

#[derive(clap::Args)]
pub struct Options {
    /// A glob for the files to mutate
    #[arg(default_value = "src/codec/*")]
    files: String,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let copy = repository::copy_tracked_files()?;
    // The dev-dependency on the properties would enable the features that the passes disable.
    let manifest = repository::read_text("Cargo.toml")?;
    let (before, after) = manifest
        .split_once("\nproperties = ")
        .context("Cargo.toml has no dev-dependency named properties")?;
    fs::write(copy.path().join("Cargo.toml"), [before, after].join("\n# "))?;

    run_pass(copy.path(), options, &[])?;
    run_pass(copy.path(), options, &["--iterate", "--features", "std"])?;
    let survivors = repository::read_text("mutants.out/missed.txt")?;
    Ok(ExitCode::from(u8::from(!survivors.is_empty())))
}

fn run_pass(directory: &Path, options: &Options, extra_arguments: &[&str]) -> Result<()> {
    let status = Command::new("cargo")
        .args(["mutants", "--in-place", "--file", &options.files])
        .args(["--timeout", "20", "--no-default-features"])
        .args(["--cargo-arg=--test=integration", "--output"])
        .arg(repository::get_root())
        .args(extra_arguments)
        .env("INSTA_UPDATE", "no")
        // Small codegen units make each incremental rebuild faster.
        .env("CARGO_PROFILE_DEV_CODEGEN_UNITS", "256")
        .current_dir(directory)
        .status()
        .context("cannot run cargo")?;
    ensure!(
        status
            .code()
            .is_some_and(|code| COMPLETE_STATUSES.contains(&code)),
        "cargo mutants did not complete: {status}"
    );
    Ok(())
}
