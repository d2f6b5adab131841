//! Counts how often triage reports one finding for each mutation, and checks its claims on a new seed.

use super::mutant::{ExampleDecoder, Language, Mutation, start_adapter};
use anyhow::Result;
use objtag::harness::{self, CheckOptions, Finding, FuzzOptions, Report, released_targets};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::ExitCode;

/// The size of the fuzz run that tests the claims of `check` on cases that it has not seen.
const FRESH_CASE_COUNT: u64 = 20_000;

#[derive(clap::Args)]
pub struct Options {
    language: Language,
    /// How many mutations each mutant has
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    bugs: u8,
    /// How many mutants to try
    #[arg(long, default_value_t = 200)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Metric {
    /// The mutant does not start or aborts the run, or one of its mutations fails no vector.
    Excluded,
    OneFindingForEachBug,
    TooManyFindings,
    TooFewFindings,
    /// A finding of `check` names a catalogued bug.
    NamedBug,
    /// The fuzz run does not name that bug.
    UnconfirmedName,
    /// The fuzz run fails on a release that no finding of `check` lists.
    UnlistedRelease,
}

fn check_mutant(example: &ExampleDecoder, mutations: &[&Mutation]) -> Result<Option<Report>> {
    let mutant = example.build_mutant(mutations)?;
    let adapter = mutant
        .as_ref()
        .and_then(|mutant| start_adapter(mutant.command.clone()));
    let report = adapter.map(|mut adapter| harness::check(&mut adapter, &CheckOptions::default()));
    Ok(report.filter(|report| report.error.is_none() && !report.findings.is_empty()))
}

/// Compares the number of findings with the number of mutations. `failing_ids` has, for each mutation, the
/// cases that fail with it alone. A finding belongs to a mutation if its example is among those.
fn classify_findings(findings: &[Finding], failing_ids: &[HashSet<String>]) -> Metric {
    let belongs = |finding: &Finding, ids: &HashSet<String>| ids.contains(&*finding.example.id());
    match (findings, failing_ids) {
        ([_], [_]) => Metric::OneFindingForEachBug,
        ([a, b], [x, y])
            if (belongs(a, x) && belongs(b, y)) || (belongs(a, y) && belongs(b, x)) =>
        {
            Metric::OneFindingForEachBug
        }
        _ if findings.len() < failing_ids.len() => Metric::TooFewFindings,
        _ => Metric::TooManyFindings,
    }
}

fn list_affected_releases(report: &Report) -> BTreeSet<objtag::Target> {
    let ranges = Vec::from_iter(report.findings.iter().flat_map(Finding::affected_targets));
    released_targets()
        .iter()
        .copied()
        .filter(|&release| ranges.iter().any(|range| range.contains(release)))
        .collect()
}

fn measure(example: &ExampleDecoder, mutations: &[&Mutation], seed: u64) -> Result<Vec<Metric>> {
    let Some(report) = check_mutant(example, mutations)? else {
        return Ok(vec![Metric::Excluded]);
    };
    let list_failing_ids = |report: &Report| {
        report
            .findings
            .iter()
            .flat_map(|finding| finding.case_ids.clone())
            .collect()
    };
    let mut failing_ids = Vec::new();
    for mutation in mutations {
        failing_ids.push(match mutations.len() {
            1 => list_failing_ids(&report),
            _ => match check_mutant(example, &[mutation])? {
                Some(single_report) => list_failing_ids(&single_report),
                None => return Ok(vec![Metric::Excluded]),
            },
        });
    }
    let mut metrics = vec![classify_findings(&report.findings, &failing_ids)];

    let mutant = example.build_mutant(mutations)?;
    if let Some(mut adapter) = mutant
        .as_ref()
        .and_then(|mutant| start_adapter(mutant.command.clone()))
    {
        let options = FuzzOptions {
            seed,
            cases: Some(FRESH_CASE_COUNT),
            ..FuzzOptions::default()
        };
        let fresh_report = harness::fuzz(&mut adapter, &options, |_| ());
        for bug in report.findings.iter().filter_map(|finding| finding.bug) {
            let is_confirmed = fresh_report
                .findings
                .iter()
                .any(|finding| finding.bug == Some(bug));
            metrics.push(Metric::NamedBug);
            metrics.extend((!is_confirmed).then_some(Metric::UnconfirmedName));
        }
        let has_unlisted_release =
            !list_affected_releases(&fresh_report).is_subset(&list_affected_releases(&report));
        metrics.extend(has_unlisted_release.then_some(Metric::UnlistedRelease));
    }

    if metrics
        .iter()
        .any(|metric| !matches!(metric, Metric::OneFindingForEachBug | Metric::NamedBug))
    {
        let mutations = mutations
            .iter()
            .map(|mutation| format!("\n  {}", example.describe(mutation)));
        let findings = report.findings.iter().map(|finding| {
            format!(
                "\n  - {}: {} ({})",
                finding.label, finding.conditions_description, finding.targets_description
            )
        });
        println!(
            "{metrics:?}{}",
            String::from_iter(mutations.chain(findings))
        );
    }
    Ok(metrics)
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let example = ExampleDecoder::read(options.language)?;
    let (mut mutations, mut rng) = (
        example.list_mutations()?,
        fastrand::Rng::with_seed(options.seed),
    );
    rng.shuffle(&mut mutations);
    let are_on_different_lines = |pair: &Vec<&Mutation>| {
        let (start, end) = (
            pair[0].range.end.min(pair[1].range.end),
            pair[0].range.start.max(pair[1].range.start),
        );
        start < end && example.source[start..end].contains('\n')
    };
    let mutants: Vec<Vec<&Mutation>> = match options.bugs {
        1 => mutations
            .iter()
            .take(options.count)
            .map(|mutation| vec![mutation])
            .collect(),
        _ => std::iter::repeat_with(|| rng.choose_multiple(&mutations, 2))
            .filter(are_on_different_lines)
            .take(options.count)
            .collect(),
    };

    let results = mutants
        .par_iter()
        .with_max_len(1)
        .map(|mutations| measure(&example, mutations, options.seed));
    let mut counts = BTreeMap::<_, usize>::new();
    for metric in results.collect::<Result<Vec<_>>>()?.concat() {
        *counts.entry(metric).or_default() += 1;
    }
    println!("\n{} mutants", mutants.len());
    counts
        .iter()
        .for_each(|(metric, count)| println!("{count:6} {metric:?}"));
    Ok(ExitCode::SUCCESS)
}
