//! Turns vectors into cases that the declaration covers.

use super::retarget::Retargeter;
use crate::harness::config::RunConfig;
use crate::suite::{Case, Origin, VERSION, Vector, find_erratum, golden_vectors, oracle};

/// The ID prefix of the golden vectors that hold typical values on every release of every platform.
pub(in crate::harness) const RELEASE_ID_PREFIX: &str = "release/";
/// The ID prefix of saved vectors that must be executed in order, in a new process.
pub(in crate::harness) const SEQUENCE_ID_PREFIX: &str = "sequence/";

pub(in crate::harness) fn iter_golden_cases() -> impl Iterator<Item = Case> {
    golden_vectors().iter().flat_map(Vector::cases)
}

/// Gives a user's saved case the current expected reply, if its rule was corrected after it was saved.
pub(in crate::harness) fn apply_errata(case: Case) -> Case {
    if case.origin != Origin::Derived || case.since_version >= VERSION {
        return case;
    }
    let current = oracle::build_case(&case.setting, case.request.clone());
    if current.rule.since_version > case.since_version || find_erratum(case.vector_id()).is_some() {
        Case {
            id: case.id,
            since_version: case.since_version,
            ..current
        }
    } else {
        case
    }
}

/// Retargets each case whose process is not declared to one that is, where that is possible.
pub(in crate::harness) fn fit_to_declaration(
    config: &RunConfig,
    cases: impl Iterator<Item = Case>,
) -> impl Iterator<Item = Case> {
    let retargeter = Retargeter::new(&config.capabilities);
    cases.map(move |case| {
        let needs_retarget = config.declares_request(&case.setting, &case.request)
            && !config.capabilities.declares_setting(&case.setting);
        let retargeted = needs_retarget.then(|| retargeter.retarget(&case)).flatten();
        retargeted
            .filter(|new| config.declares(&new.setting, &new.request))
            .unwrap_or(case)
    })
}

/// The name of the saved sequence that `case` belongs to.
pub(in crate::harness) fn find_sequence_name(case: &Case) -> Option<&str> {
    Some(case.id.strip_prefix(SEQUENCE_ID_PREFIX)?.split_once('/')?.0)
}
