//! `objtag vectors`.

use crate::{Status, filter_args::FilterArgs};
use objtag::harness::Filter;
use objtag::suite::{VERSION, Vector, export::ExportOptions, golden_vectors};
use std::io::{self, BufWriter, Write};

#[derive(clap::Args)]
#[command(after_help = "\
From suite version 3, --kind also gives the words of other kinds to decode, marked other_kind.
For those, opaque and invalid pass as well as the right value.

Example:
  objtag vectors --format c --kind string > objtag_vectors.h")]
pub struct VectorsArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t = OutputFormat::Jsonl)]
    format: OutputFormat,

    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OutputFormat {
    /// One vector a line, with its credit
    Jsonl,
    /// One case a row, with the request and the reply of the adapter protocol
    Tsv,
    /// A header with an array of the cases
    C,
}

pub fn run(args: VectorsArgs) -> anyhow::Result<Status> {
    let mut filter = Filter::from(args.filter);
    let all_cases = Vec::from_iter(golden_vectors().iter().flat_map(Vector::cases));
    filter.validate(&all_cases)?;
    let export = ExportOptions {
        version: filter.suite_version.unwrap_or(VERSION),
        kinds: std::mem::take(&mut filter.kinds),
    };
    let vectors = golden_vectors()
        .iter()
        .filter(|vector| vector.cases().any(|case| filter.matches(&case)));
    let cases = all_cases.into_iter().filter(|case| filter.matches(case));
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        OutputFormat::Jsonl => export.write_jsonl(vectors, &mut out)?,
        OutputFormat::Tsv => export.write_tsv(cases, &mut out)?,
        OutputFormat::C => export.write_c_header(cases, &mut out)?,
    }
    out.flush()?;
    Ok(Status::Success)
}
