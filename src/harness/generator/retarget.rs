//! Moves a case to another process, in which it tests the same rule and has the same reply.

use super::RELEASE_ID_PREFIX;
use crate::Target;
use crate::harness::capabilities::Capabilities;
use crate::harness::targets::to_major_release;
use crate::suite::{Answer, Case, Request, Setting, oracle, run_reference};
use crate::text::EncodeInput;

/// The word of `to` that has the tag and the payload of `word` in `from`. An untagged word is unchanged.
fn translate_word(word: u64, from: &Setting, to: &Setting) -> Option<u64> {
    match from.process().unpack(word) {
        Some(envelope) => to
            .process()
            .pack(envelope.tag().number(), envelope.payload())
            .ok(),
        None => Some(word),
    }
}

/// `request` for the process `to`, with the same tag and payload.
pub(in crate::harness) fn translate_request(
    request: &Request,
    from: &Setting,
    to: &Setting,
) -> Option<Request> {
    match (request, request.word()) {
        (_, Some(word)) => Some(request.with_word(translate_word(word, from, to)?)),
        (Request::Encode(EncodeInput::Raw { tag, payload }), _) => to
            .process()
            .pack(*tag, *payload)
            .is_ok()
            .then(|| request.clone()),
        _ => Some(request.clone()),
    }
}

/// The request of `case` for the process `to`, if it has an equivalent reply there.
pub(in crate::harness) fn find_equivalent_request(case: &Case, to: &Setting) -> Option<Request> {
    let request = translate_request(&case.request, &case.setting, to)?;
    let is_equivalent = match (&case.expected, run_reference(to.process(), &request)) {
        (
            Answer::Word {
                word: Some(expected),
            },
            Answer::Word { word },
        ) => translate_word(*expected, &case.setting, to) == word,
        (Answer::Slot { .. }, Answer::Slot { .. }) => true,
        (expected, actual) => expected.matches(&actual),
    };
    is_equivalent.then_some(request)
}

/// `case` in the process `to`. It takes the rule of the new process if that has weaker evidence.
fn retarget_to_setting(case: &Case, to: &Setting) -> Option<Case> {
    if !case.rule.targets.includes(to.target()) {
        return None;
    }
    let new = oracle::build_case(to, find_equivalent_request(case, to)?);
    Some(Case {
        id: case.id.clone(),
        since_version: case.since_version,
        rule: if new.rule.grade.is_weaker_than(case.rule.grade) {
            new.rule
        } else {
            case.rule
        },
        ..new
    })
}

/// Whether `case` tests which format its own target has, so that it means nothing on another target.
pub(super) fn is_target_specific(case: &Case) -> bool {
    case.id.starts_with(RELEASE_ID_PREFIX)
        || case.rule.area() == "target"
        || case.id.starts_with("target.")
}

/// `case` on the first of `targets` that has its layout and on which it tests the same rule.
pub(super) fn retarget_to_first(
    case: &Case,
    targets: &[Target],
    is_allowed: impl Fn(&Setting) -> bool,
) -> Option<Case> {
    let process = case.setting.process();
    (targets.iter())
        .filter(|target| target.format().layout() == process.format().layout())
        .filter_map(|&target| {
            Setting::new(target, process.obfuscator(), process.permutation()).ok()
        })
        .filter(is_allowed)
        .filter_map(|setting| retarget_to_setting(case, &setting))
        .find(|new| new.rule.id == case.rule.id)
}

/// Retargets cases whose own process is not declared.
pub(super) struct Retargeter<'a> {
    capabilities: &'a Capabilities,
    /// The declared targets, latest format first.
    candidate_targets: Vec<Target>,
}

impl<'a> Retargeter<'a> {
    pub fn new(capabilities: &'a Capabilities) -> Self {
        let mut candidate_targets = Vec::from_iter(
            capabilities
                .targets
                .iter()
                .flat_map(|range| range.targets()),
        );
        candidate_targets.sort_by_key(|target| std::cmp::Reverse(target.format()));
        Self {
            capabilities,
            candidate_targets,
        }
    }

    /// `case` in the live process, or on the latest declared target with its layout.
    pub fn retarget(&self, case: &Case) -> Option<Case> {
        let (capabilities, target) = (self.capabilities, case.setting.target());
        if case.id.starts_with(RELEASE_ID_PREFIX) {
            // Only its obfuscation can change.
            let to = capabilities
                .process
                .unwrap_or(Setting::unobfuscated(target));
            let is_same_release = to_major_release(to.target()) == to_major_release(target);
            return retarget_to_setting(case, &to)
                .filter(|_| is_same_release && capabilities.declares_setting(&to));
        }
        match &capabilities.process {
            Some(live_process) => retarget_to_setting(case, live_process),
            None if is_target_specific(case) => None,
            None => retarget_to_first(case, &self.candidate_targets, |setting| {
                capabilities.declares_setting(setting)
            }),
        }
    }
}
