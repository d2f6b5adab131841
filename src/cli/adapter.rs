//! `objtag adapter`.

use crate::Status;
use objtag::harness::bugs::{self, Bug};
use objtag::harness::{Reference, serve};
use std::io::{self, Write};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  objtag check -- objtag adapter --bug zero-extended")]
pub struct AdapterArgs {
    /// Inject this bug. It can be given several times
    #[arg(long, value_name = "NAME", value_parser = parse_bug)]
    bug: Vec<&'static Bug>,

    /// List the bugs, one a line
    #[arg(long, conflicts_with = "bug")]
    list_bugs: bool,
}

fn parse_bug(name: &str) -> Result<&'static Bug, &'static str> {
    bugs::find_by_name(name).ok_or("expected a name from --list-bugs")
}

pub fn run(args: AdapterArgs) -> anyhow::Result<Status> {
    if args.list_bugs {
        bugs::all()
            .try_for_each(|bug| writeln!(io::stdout(), "{:<26} {}", bug.name, bug.description))?;
    } else {
        serve(
            &mut Reference {
                injected_bugs: args.bug,
            },
            io::stdin(),
            io::stdout(),
        )?;
    }
    Ok(Status::Success)
}
