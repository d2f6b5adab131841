//! `objtag completions`, from the same definitions as `--help`.

use crate::Status;
use std::io::{self, Write};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  objtag completions zsh > ~/.zfunc/_objtag")]
pub struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: CompletionsArgs, mut command: clap::Command) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "objtag", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Success)
}
