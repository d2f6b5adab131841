//! Selects the vector cases of a run, and decides the order in which they are sent.

use crate::harness::baseline::{Baseline, DigestScope, RunKind};
use crate::harness::config::RunConfig;
use crate::harness::error::RunError;
use crate::harness::filter::Filter;
use crate::harness::generator::{
    PlatformCopier, apply_errata, find_sequence_name, fit_to_declaration, is_recorded_as_digest,
    iter_golden_cases,
};
use crate::harness::outcome::Outcome;
use crate::harness::protocol::MAX_LINE_BYTES;
use crate::suite::{Case, Vector};
use crate::text::quote_truncated;
use std::collections::HashSet;

#[derive(Clone)]
pub(super) struct VectorPlan {
    pub run_kind: RunKind,
    pub cases: Vec<Case>,
    /// For each case, its outcome until it is executed: undeclared, skipped or not run.
    pub outcomes: Vec<Outcome>,
    /// The indexes of the cases to send. Each list goes to a new process, in order.
    pub sequences: Vec<Vec<usize>>,
}

fn list_golden_cases(config: &RunConfig, filter: &Filter) -> Vec<Case> {
    let copier = PlatformCopier::new(config, &filter.targets);
    let mut cases = Vec::from_iter(fit_to_declaration(config, iter_golden_cases()));
    let mut copies = Vec::new();
    cases
        .iter()
        .for_each(|case| copier.append_copies(case, &mut copies));
    cases.extend(copies);
    cases
}

/// Applies `filter`. If it selects one case of a recorded digest, it keeps them all, since only a whole
/// digest can be compared.
fn retain_selected(
    config: &RunConfig,
    baseline: &Baseline,
    filter: &Filter,
    cases: &mut Vec<Case>,
) {
    let to_digest_group = |case: &Case| {
        let scope = DigestScope::Platform(case.setting.target().into());
        is_recorded_as_digest(&case.id)
            .then(|| (scope, config.classify(&case.setting, &case.request)))
    };
    let mut digest_groups = HashSet::new();
    if !filter.selects_all() {
        digest_groups.extend(
            cases
                .iter()
                .filter(|case| filter.matches(case))
                .filter_map(to_digest_group),
        );
        digest_groups.retain(|&(scope, group)| baseline.has_digest(config, scope, group));
    }
    let is_in_digest = |case: &Case| {
        case.since_version <= config.suite_version
            && to_digest_group(case).is_some_and(|group| digest_groups.contains(&group))
    };
    cases.retain(|case| filter.matches(case) || is_in_digest(case));
}

impl VectorPlan {
    /// Plans a run of `custom_vectors`, or of the golden vectors if there are none.
    pub fn new(
        config: &RunConfig,
        baseline: &Baseline,
        custom_vectors: Option<&[Vector]>,
        filter: &Filter,
    ) -> Result<Self, RunError> {
        // The user's own vectors are excluded by their version only if the user asks for that.
        let filter = Filter {
            suite_version: match custom_vectors {
                Some(_) => filter.suite_version,
                None => Some(config.suite_version),
            },
            ..filter.clone()
        };
        let (run_kind, mut cases) = match custom_vectors {
            None => (RunKind::GoldenVectors, list_golden_cases(config, &filter)),
            Some([]) => return Err(RunError::NoVectors),
            Some(vectors) => {
                let cases = vectors.iter().flat_map(Vector::cases).map(apply_errata);
                (
                    RunKind::CustomVectors,
                    fit_to_declaration(config, cases).collect(),
                )
            }
        };
        filter.validate(&cases)?;
        retain_selected(config, baseline, &filter, &mut cases);

        let find_initial_outcome = |Case {
                                        id,
                                        setting,
                                        request,
                                        ..
                                    }: &Case| {
            if !config.declares(setting, request) {
                Outcome::Undeclared
            } else if baseline.is_skipped(config.classify(setting, request), setting.target(), id) {
                Outcome::Skipped
            } else {
                Outcome::NotRun
            }
        };
        let outcomes = Vec::from_iter(cases.iter().map(find_initial_outcome));

        // A saved sequence keeps its order. Other cases are sorted by process, since changing it is slow.
        let mut indexes =
            Vec::from_iter((0..cases.len()).filter(|&index| outcomes[index] == Outcome::NotRun));
        let sequence_name = |index: usize| find_sequence_name(&cases[index]);
        indexes.sort_by_cached_key(|&index| {
            (
                sequence_name(index),
                sequence_name(index)
                    .is_none()
                    .then(|| cases[index].setting.sort_key()),
            )
        });
        let sequences = indexes
            .chunk_by(|&a, &b| sequence_name(a) == sequence_name(b))
            .map(<[_]>::to_vec)
            .collect();
        Ok(Self {
            run_kind,
            cases,
            outcomes,
            sequences,
        })
    }

    /// Rejects a custom vector whose request no line can carry, since that would not be the adapter's fault.
    pub fn check_request_lengths(&self) -> Result<(), RunError> {
        let is_too_long = |case: &&Case| {
            let mut line = format!("{} ", u32::MAX).into_bytes();
            case.request.write_request(&mut line);
            line.len() > MAX_LINE_BYTES
        };
        let mut sent_cases = self
            .sequences
            .iter()
            .flatten()
            .map(|&index| &self.cases[index]);
        match self.run_kind == RunKind::CustomVectors {
            true => sent_cases.find(is_too_long).map_or(Ok(()), |case| {
                Err(RunError::RequestTooLong(quote_truncated(&case.id)))
            }),
            false => Ok(()),
        }
    }
}
