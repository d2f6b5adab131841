//! `objtag recover`.

use crate::{Status, print_error};
use objtag::inference::{Fact, ProcessConstraints, ValueConstraint};
use objtag::logs::{ConflictError, recover};
use objtag::text::{escape_control, parse_target_description};
use objtag::{Format, Target};
use serde_json::json;
use std::io::{self, Write};

#[derive(clap::Args)]
#[command(after_help = "\
One complete fact gives the whole obfuscator. Partial facts give some of its bits.
Without --target, the facts must determine the layout, as two complete ones of different classes do.

Facts:
  WORD=TYPE:VALUE                   complete; the types are those of `objtag encode`
  WORD=string  WORD=__NSCFNumber    only the class
  WORD=number:42                    a number without its type
  WORD=short:42                     as LLDB prints it, which may be a float; known-short:42 is complete
  WORD=object-id:7                  only the primary key
  WORD=date:2020-12-21T08:52:54Z    a date to the second; seconds since 2001 are complete

Example:
  objtag recover 0x56b19f9c2784f641=int:123")]
pub struct RecoverArgs {
    /// The platform, such as "iOS 17.2" or arm64-apple-ios17.2. The version is that of the OS that
    /// ran the process, not the deployment target. It defaults to the latest
    #[arg(long, value_parser = parse_target_description)]
    target: Option<Target>,

    /// Print a JSON object
    #[arg(long)]
    json: bool,

    /// What is known about words of one process, or the value of its objtag key
    #[arg(value_name = "WORD=TYPE:VALUE", required = true)]
    facts: Vec<String>,
}

pub fn run(args: RecoverArgs) -> anyhow::Result<Status> {
    let fact_texts: Vec<&str> = args
        .facts
        .iter()
        .flat_map(|list| Fact::split_list(list))
        .collect();
    let facts: Vec<Fact> = fact_texts
        .iter()
        .map(|text| text.parse())
        .collect::<Result<_, _>>()?;
    let process = match recover(args.target.map(Target::format), &facts) {
        Ok(process) => process,
        Err(error) => {
            print_conflict(&error, &fact_texts, args.json)?;
            return Ok(Status::Failure);
        }
    };
    let flags = format_flags(&process, args.target);
    if args.json {
        let object = json!({
            "obfuscator": process.obfuscator().map(format_bits),
            "known_bits": format_bits(process.known_bits()),
            "partial_obfuscator": format_bits(process.partial_obfuscator()),
            "permutation": process.permutation().entries(),
            "flags": flags,
            "releases": process.formats().to_string(),
        });
        writeln!(io::stdout(), "{object}")?;
    } else if let Some(flags) = flags {
        writeln!(io::stdout(), "{flags}")?;
        if args.target.is_none() {
            print_error(format_args!("the facts fit {}", process.formats()));
        }
    } else {
        print_partial_result(&process, args.target, &facts)?;
    }
    Ok(Status::Success)
}

fn format_bits(bits: u64) -> String {
    format!("{bits:#018x}")
}

/// Returns whether every format that `process` may have permutes its tags.
fn has_permutation(process: &ProcessConstraints) -> bool {
    process.formats().iter().all(Format::has_permutation)
}

/// Returns the options that describe `process` to `decode`, if its obfuscator is known.
fn format_flags(process: &ProcessConstraints, target: Option<Target>) -> Option<String> {
    let mut flags = Vec::from_iter(target.map(|target| format!("--target {target}")));
    flags.push(format!(
        "--obfuscator {}",
        format_bits(process.obfuscator()?)
    ));
    if has_permutation(process) {
        // A shell would expand an unquoted `?`.
        flags.push(format!("--permutation '{}'", process.permutation()));
    }
    Some(flags.join(" "))
}

fn print_conflict(error: &ConflictError, fact_texts: &[&str], is_json: bool) -> io::Result<()> {
    let facts: Vec<&str> = error
        .fact_indexes()
        .iter()
        .map(|&index| fact_texts[index])
        .collect();
    if is_json {
        let object = json!({ "obfuscator": null, "conflict": facts, "reason": error.to_string() });
        writeln!(io::stdout(), "{object}")?;
    }
    let verb = if facts.len() == 1 {
        "is impossible"
    } else {
        "conflict"
    };
    print_error(format_args!(
        "{} {verb}: {error}",
        escape_control(&facts.join(" and "))
    ));
    Ok(())
}

/// Prints the known bits of the obfuscator, and what would give the others.
fn print_partial_result(
    process: &ProcessConstraints,
    target: Option<Target>,
    facts: &[Fact],
) -> io::Result<()> {
    let mut output = io::stdout();
    let obfuscator = format_bits(process.partial_obfuscator());
    let unknown_count = process.known_bits().count_zeros();
    writeln!(
        output,
        "obfuscator   {obfuscator}, with 0 for {unknown_count} unknown bits"
    )?;
    writeln!(output, "known bits   {}", format_bits(process.known_bits()))?;
    if has_permutation(process) {
        writeln!(output, "permutation  {}", process.permutation())?;
    }
    if target.is_none() {
        writeln!(output, "releases     {}", process.formats())?;
    }
    let has_exact_fact = facts
        .iter()
        .any(|fact| matches!(fact.constraint, ValueConstraint::Exact(_)));
    let missing = if target.is_none() && has_exact_fact {
        "--target, or a word of another class with its value"
    } else {
        "a word with its exact type and value, such as WORD=int:42"
    };
    writeln!(output, "needs        {missing}")?;
    if facts
        .iter()
        .any(|fact| matches!(fact.constraint, ValueConstraint::LldbShort(_)))
    {
        writeln!(
            output,
            "             (LLDB prints floats as short; write known-short if it is one)"
        )?;
    }
    Ok(())
}
