//! The replies of a live process, as observed vectors.

use super::Report;
use crate::harness::capabilities::Capabilities;
use crate::harness::group::Component;
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::{Answer, Case, Origin, Vector};
use std::collections::HashSet;

/// The reply, if the system itself gave it. The adapter computes tags and slots from the runtime's
/// variables, and itself rejects any word that would make the system trap.
fn find_observed_reply(result: &CaseResult) -> Option<&Answer> {
    let is_payload = result.group().component != Component::Envelope;
    result
        .answer()
        .filter(|answer| is_payload && !matches!(answer, Answer::Unsupported | Answer::Invalid))
}

impl Report {
    /// The replies as observed vectors, or `None` unless the adapter declared its `process` and `build`.
    pub fn to_observed_vectors(&self) -> Option<Vec<Vector>> {
        let Capabilities {
            name,
            process: Some(_),
            build: Some(build),
            ..
        } = &self.config.capabilities
        else {
            return None;
        };
        let source = build.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let mut seen_requests = HashSet::new();
        let to_vector = |result: &CaseResult| {
            let case = Case {
                id: format!("observed/{source}/{}", result.id().replace(':', "/")),
                origin: Origin::Observed,
                expected: find_observed_reply(result)?.clone(),
                ..result.case().clone()
            };
            let vector = Vector {
                credit: Some(format!("{name} on build {build}")),
                note: (result.verdict() != Verdict::Pass)
                    .then(|| format!("the rules give {}", result.case().expected)),
                ..Vector::from_case(&case)
            };
            seen_requests
                .insert(case.request.to_string())
                .then_some(vector)
        };
        Some(self.results.iter().filter_map(to_vector).collect())
    }
}
