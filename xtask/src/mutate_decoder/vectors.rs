//! Measures the golden vectors as one measures tests: by the mutants that they catch.
//!
//! Each mutant is declared once for each layout, as most real decoders are. If it passes `check` and then
//! fails `fuzz`, the vectors have a gap.

use super::mutant::{ExampleDecoder, Language, Mutant, Mutation, start_adapter};
use anyhow::{Result, ensure};
use objtag::harness::{self, Adapter, CheckOptions, FuzzOptions, released_targets};
use objtag::{Layout, Target};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::process::ExitCode;

const LAYOUTS: [Layout; 3] = [Layout::Lsb, Layout::Msb, Layout::Split];

#[derive(clap::Args)]
pub struct Options {
    language: Language,
    /// The size of each fuzz run
    #[arg(long, default_value_t = 100_000)]
    cases: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum MutantResult {
    FailsCheck,
    /// The mutation is equivalent, or is in the code of another layout.
    PassesBoth,
    FailsOnlyFuzz,
}

/// The released targets with `layout`, as one range for each platform.
fn format_target_ranges(layout: Layout) -> String {
    let targets = Vec::from_iter(
        released_targets()
            .iter()
            .filter(|target| target.format().layout() == Some(layout)),
    );
    let to_platform = |target: &Target| (target.arch(), target.os(), target.environment());
    let format_range = |releases: &[&Target]| {
        let (first, last) = (
            releases[0].version(),
            releases[releases.len() - 1].version(),
        );
        releases[0]
            .to_string()
            .replace(&first.to_string(), &format!("{first}..{last}"))
    };
    Vec::from_iter(
        targets
            .chunk_by(|a, b| to_platform(a) == to_platform(b))
            .map(format_range),
    )
    .join(" ")
}

/// Starts `mutant` behind a filter that adds a `targets` line to its declaration.
fn start_with_layout(mutant: &Mutant, layout: Layout) -> Option<Adapter> {
    let ranges = format_target_ranges(layout);
    let script =
        format!(r#""$@" | {{ read -r line; echo "$line"; echo targets {ranges}; exec cat; }}"#);
    start_adapter(
        [
            &["sh".into(), "-c".into(), script.into(), "sh".into()],
            &mutant.command[..],
        ]
        .concat(),
    )
}

fn test_mutant(mutant: &Mutant, layout: Layout, case_count: u64) -> Option<MutantResult> {
    let mut adapter = start_with_layout(mutant, layout)?;
    if !harness::check(&mut adapter, &CheckOptions::default()).passed() {
        return Some(MutantResult::FailsCheck);
    }
    let options = FuzzOptions {
        seed: 1,
        cases: Some(case_count),
        ..FuzzOptions::default()
    };
    let passed = harness::fuzz(&mut adapter, &options, |_| ()).passed();
    Some(if passed {
        MutantResult::PassesBoth
    } else {
        MutantResult::FailsOnlyFuzz
    })
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let example = ExampleDecoder::read(options.language)?;
    let test_layouts = |mutations: &[&Mutation]| -> Result<Vec<(Layout, MutantResult)>> {
        let mutant = example.build_mutant(mutations)?;
        let test = |layout| {
            Some((
                layout,
                test_mutant(mutant.as_ref()?, layout, options.cases)?,
            ))
        };
        Ok(LAYOUTS.into_iter().filter_map(test).collect())
    };
    ensure!(
        test_layouts(&[])? == LAYOUTS.map(|layout| (layout, MutantResult::PassesBoth)),
        "the example fails without any mutation"
    );

    let mutations = example.list_mutations()?;
    let results = mutations
        .par_iter()
        .map(|mutation| test_layouts(&[mutation]))
        .collect::<Result<Vec<_>>>()?;
    let mut counts = BTreeMap::<_, usize>::new();
    for (mutation, results) in mutations.iter().zip(&results) {
        for &(layout, result) in results {
            *counts.entry((layout, result)).or_default() += 1;
            if result == MutantResult::FailsOnlyFuzz {
                println!("gap in the {layout} layout: {}", example.describe(mutation));
            }
        }
    }
    println!(
        "{} of {} mutants start",
        results.iter().filter(|results| !results.is_empty()).count(),
        mutations.len()
    );
    counts
        .iter()
        .for_each(|((layout, result), count)| println!("{layout:<6} {count:>5} {result:?}"));
    let has_gap = counts
        .keys()
        .any(|&(_, result)| result == MutantResult::FailsOnlyFuzz);
    Ok(ExitCode::from(u8::from(has_gap)))
}
