//! `objtag man`, from the same definitions as `--help`.

use crate::Status;
use anyhow::Context;
use std::io;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  objtag man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The directory to write the pages to. Without one, objtag's own page is printed
    #[arg(value_name = "DIR")]
    output_directory: Option<PathBuf>,
}

pub fn run(args: ManArgs, command: clap::Command) -> anyhow::Result<Status> {
    match args.output_directory {
        Some(directory) => std::fs::create_dir_all(&directory)
            .and_then(|()| clap_mangen::generate_to(command, &directory))
            .with_context(|| format!("cannot write to {directory:?}"))?,
        None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
    }
    Ok(Status::Success)
}
