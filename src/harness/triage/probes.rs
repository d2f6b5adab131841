//! Selects the additional cases that triage executes. Their results never fail a run.

use super::sample_evenly;
use crate::harness::bugs;
use crate::harness::config::RunConfig;
use crate::harness::generator::retarget::{find_equivalent_request, translate_request};
use crate::harness::generator::{common_values, fit_to_declaration, iter_golden_cases};
use crate::harness::targets::with_arm64e;
use crate::harness::verdict::CaseResult;
use crate::suite::{Case, Setting, oracle};
use crate::{Arch, Permutation, Target};
use std::collections::BTreeSet;

/// How many failures of one group are repeated on each other release. A crash costs a restart, so
/// only one crash is repeated.
const PROBES_PER_RELEASE: usize = 8;
/// How many failures are examined to find the bugs that might explain a run.
const FAILURE_SAMPLE_SIZE: usize = 64;

/// All declared golden cases, or the `limit` of them that best tell apart the possible causes of `failures`.
pub(super) fn select_golden_cases(
    config: &RunConfig,
    failures: &[&CaseResult],
    limit: usize,
) -> Vec<Case> {
    let mut cases = Vec::from_iter(fit_to_declaration(config, iter_golden_cases()));
    cases.retain(|case| {
        case.since_version <= config.suite_version && config.declares(&case.setting, &case.request)
    });
    if cases.len() <= limit {
        return cases;
    }

    // There is one sample for each failing group, and one for each bug that predicts some failure.
    let find_indexes = |predicate: &dyn Fn(&Case) -> bool| {
        Vec::from_iter((0..cases.len()).filter(|&index| predicate(&cases[index])))
    };
    let mut populations = Vec::new();
    for group in BTreeSet::from_iter(failures.iter().map(|failure| failure.group())) {
        populations.push(find_indexes(&|case| {
            config.classify(&case.setting, &case.request) == group
        }));
    }
    for bug in bugs::all() {
        let is_predicted = |failure: &&CaseResult| {
            failure.is_predicted_by(config, &bugs::predict_case(&[bug], failure.case()))
        };
        if sample_evenly(failures, FAILURE_SAMPLE_SIZE).any(is_predicted) {
            populations.push(find_indexes(&|case| {
                bugs::predict_case(&[bug], case) != bugs::predict_case(&[], case)
            }));
        }
    }
    let indexes = populations
        .iter()
        .flat_map(|population| sample_evenly(population, limit / populations.len()));
    BTreeSet::from_iter(indexes)
        .into_iter()
        .map(|&index| cases[index].clone())
        .collect()
}

/// The process of `target` that is most like `original`. A failure may depend on the obfuscator.
fn translate_setting(config: &RunConfig, original: &Setting, target: Target) -> Setting {
    const OBFUSCATOR: u64 = 0x5a3c_96e1_d2b4_7f6e;
    const PERMUTATION: [u8; 8] = [3, 0, 6, 1, 5, 2, 4, 7];
    // If starting a process is expensive, every probe of a target shares one.
    let (obfuscator, permutation) = if config.limits_processes() && config.capabilities.obfuscation
    {
        (
            OBFUSCATOR,
            Permutation::new(PERMUTATION).unwrap_or_default(),
        )
    } else {
        (
            original.process().obfuscator(),
            original.process().permutation(),
        )
    };
    let format = target.format();
    let permutation = format.has_permutation().then_some(permutation);
    Setting::new(
        target,
        obfuscator & format.obfuscator_mask(),
        permutation.unwrap_or_default(),
    )
    .unwrap_or(Setting::unobfuscated(target))
}

/// The case on `release` that is most like `failure`: an equivalent one, or else one with the same value,
/// or else one with the same payload.
fn translate_failure(config: &RunConfig, failure: &CaseResult, release: Target) -> Option<Case> {
    let case = failure.case();
    let target = with_arm64e(release, case.setting.target().arch() == Arch::Arm64e);
    let setting = translate_setting(config, &case.setting, target);
    let request = find_equivalent_request(case, &setting)
        .or_else(|| {
            Some(
                case.request
                    .with_word(case.expected.to_input()?.encode(setting.process())?),
            )
        })
        .or_else(|| translate_request(&case.request, &case.setting, &setting))?;
    Some(oracle::build_case(&setting, request))
}

/// Cases that repeat some of `failures`, which are in one group, on each declared release that has none.
fn repeat_on_other_releases(config: &RunConfig, failures: &[&CaseResult]) -> Vec<Case> {
    let probe_count = if failures[0].answer().is_some() {
        PROBES_PER_RELEASE
    } else {
        1
    };
    let failing_releases = BTreeSet::from_iter(failures.iter().map(|failure| failure.release()));
    let mut probes = Vec::new();
    for &release in config.releases().difference(&failing_releases) {
        // Failures in the same format, or else in the same layout, are the most likely to recur.
        let similarity = |failure: &CaseResult| {
            let format = failure.case().setting.process().format();
            (
                format == release.format(),
                format.layout() == release.format().layout(),
            )
        };
        let best_similarity = failures.iter().map(|failure| similarity(failure)).max();
        let similar = Vec::from_iter(
            failures
                .iter()
                .filter(|failure| Some(similarity(failure)) == best_similarity),
        );
        probes.extend(
            sample_evenly(&similar, probe_count)
                .filter_map(|failure| translate_failure(config, failure, release)),
        );
    }
    probes
}

/// At most `limit` cases that show on which other releases each group of `failures` fails.
pub(super) fn list_target_probes(
    config: &RunConfig,
    failures: &[&CaseResult],
    limit: usize,
) -> Vec<Case> {
    let mut failures = failures.to_vec();
    failures.sort_by_key(|failure| failure.group());
    let groups = failures.chunk_by(|a, b| a.group() == b.group());
    let probes = Vec::from_iter(groups.flat_map(|group| repeat_on_other_releases(config, group)));
    sample_evenly(&probes, limit).cloned().collect()
}

/// At most `limit` common values in the group and the process of `example`. They show which values fail.
pub(super) fn list_value_probes(
    config: &RunConfig,
    example: &CaseResult,
    limit: usize,
) -> Vec<Case> {
    let setting = &example.case().setting;
    let mut requests = common_values::list_requests(config, setting.process());
    requests.retain(|request| config.classify(setting, request) == example.group());
    sample_evenly(&requests, limit)
        .map(|request| oracle::build_case(setting, request.clone()))
        .collect()
}
