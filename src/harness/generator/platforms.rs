//! Copies each golden vector to every declared platform that has its layout.
//!
//! Decoders choose their code with `#if`, so a vector on one platform says nothing about another.

use super::RELEASE_ID_PREFIX;
use super::retarget::{is_target_specific, retarget_to_first};
use crate::Target;
use crate::harness::config::RunConfig;
use crate::harness::targets::{RELEASED_RANGES, TargetRange, to_major_release};
use crate::suite::{Case, Origin, Setting};
use std::collections::BTreeSet;

/// The suite version that added the copies.
const COPIES_SINCE: u32 = 4;
/// The ID of a copy is `VECTOR/on/TARGET:OPERATION`.
const COPY_ID_SEPARATOR: &str = "/on/";
/// It takes the place of `/on/` in a copy that is made only for a `--target` selection.
const SELECTION_ID_SEPARATOR: &str = "/for/";

/// Whether the case with this ID repeats a test on one more platform or release. There are many such
/// cases, so a known-failures file records their failures as digests.
pub(in crate::harness) fn is_recorded_as_digest(case_id: &str) -> bool {
    case_id.starts_with(RELEASE_ID_PREFIX) || case_id.contains(COPY_ID_SEPARATOR)
}

/// Whether the case with this ID exists only because of `--target`, so that a full recording lacks it.
pub(in crate::harness) fn is_selection_copy(case_id: &str) -> bool {
    case_id.contains(SELECTION_ID_SEPARATOR)
}

/// The ID of the case that the one with `case_id` is a copy of, or else `case_id` itself.
#[cfg(feature = "reports")]
pub(in crate::harness) fn to_original_id(case_id: &str) -> String {
    let parts = case_id
        .split_once(COPY_ID_SEPARATOR)
        .or(case_id.split_once(SELECTION_ID_SEPARATOR));
    match (parts, case_id.rsplit_once(':')) {
        (Some((vector_id, _)), Some((_, operation))) => format!("{vector_id}:{operation}"),
        _ => case_id.into(),
    }
}

/// Makes the copies of cases for one run.
pub(in crate::harness) struct PlatformCopier<'a> {
    config: &'a RunConfig,
    /// Each list has the releases of one declared range that share a layout, latest first. Every
    /// vector with that layout should run on one release of each list. Each list is paired with the
    /// separator in the IDs of its copies.
    release_lists: Vec<(Vec<Target>, &'static str)>,
}

impl<'a> PlatformCopier<'a> {
    /// Each range of `selection`, from `--target`, also gets every vector that its releases can run.
    pub fn new(config: &'a RunConfig, selection: &[TargetRange]) -> Self {
        let capabilities = &config.capabilities;
        let makes_copies = config.suite_version >= COPIES_SINCE
            && capabilities.process.is_none()
            && !config.limits_processes();
        let ranges = match &capabilities.targets[..] {
            _ if !makes_copies => &[],
            [] => &RELEASED_RANGES[..],
            declared => declared,
        };
        let declared_releases = config.releases();
        let mut release_lists = Vec::new();
        // The lists of the selection come last, so that the other copies are the same as without one.
        for selected in [None].into_iter().chain(selection.iter().map(Some)) {
            for range in ranges {
                let is_included = |&release: &Target| {
                    range.contains(release)
                        && selected.is_none_or(|selected| selected.contains(release))
                };
                let releases =
                    Vec::from_iter(declared_releases.iter().rev().copied().filter(is_included));
                let same_layout =
                    releases.chunk_by(|a, b| a.format().layout() == b.format().layout());
                let separator = selected.map_or(COPY_ID_SEPARATOR, |_| SELECTION_ID_SEPARATOR);
                release_lists.extend(same_layout.map(|releases| (releases.to_vec(), separator)));
            }
        }
        Self {
            config,
            release_lists,
        }
    }

    /// Appends to `copies` one copy of `case` for each list of releases that does not have it yet.
    pub fn append_copies(&self, case: &Case, copies: &mut Vec<Case>) {
        if self.release_lists.is_empty()
            || is_target_specific(case)
            || !self.config.declares(&case.setting, &case.request)
        {
            return;
        }
        let layout = case.setting.process().format().layout();
        let mut covered = BTreeSet::from([to_major_release(case.setting.target())]);
        for (releases, separator) in &self.release_lists {
            if releases[0].format().layout() != layout
                || covered.iter().any(|target| releases.contains(target))
            {
                continue;
            }
            let copy = copy_within_format(case, releases).or_else(|| {
                retarget_to_first(case, releases, |_| true)
                    .filter(|copy| self.config.declares_request(&copy.setting, &copy.request))
            });
            if let Some(copy) = copy {
                let (target, operation) = (copy.setting.target(), case.request.operation().name());
                covered.insert(target);
                let id = format!("{}{separator}{target}:{operation}", case.vector_id());
                copies.push(Case { id, ..copy });
            }
        }
    }
}

/// `case` on the first of `releases` that has the same format, where its word and its reply are unchanged.
/// This is much faster than consulting the oracle. The copy has no ID yet.
fn copy_within_format(case: &Case, releases: &[Target]) -> Option<Case> {
    let process = case.setting.process();
    let &target = releases.iter().find(|&&target| {
        target.format() == process.format() && case.rule.targets.includes(target)
    })?;
    Some(Case {
        id: String::new(),
        setting: Setting::new(target, process.obfuscator(), process.permutation()).ok()?,
        origin: Origin::Derived,
        request: case.request.clone(),
        expected: case.expected.clone(),
        ..*case
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::generator::iter_golden_cases;
    use crate::harness::testing::make_config;
    use crate::suite::oracle;

    fn list_copy_targets(declaration: &str, selection: &[&str], case_id: &str) -> Vec<String> {
        let config = make_config(&[declaration]);
        let selection = Vec::from_iter(selection.iter().map(|range| range.parse().unwrap()));
        let mut copies = Vec::new();
        let case = iter_golden_cases().find(|case| case.id == case_id).unwrap();
        PlatformCopier::new(&config, &selection).append_copies(&case, &mut copies);
        copies
            .iter()
            .map(|copy| copy.setting.target().to_string())
            .collect()
    }

    #[test]
    fn vector_is_copied_to_each_range_and_selection_with_its_layout() {
        // These vectors are on arm64 iOS 18, and on the x86_64 iOS 18 simulator.
        let (split, msb) = (
            "tag.modern/tag-8/split:decode",
            "tag.modern/tag-8/msb:decode",
        );
        let declaration = "targets arm64-apple-macos arm64-apple-ios x86_64-apple-ios-simulator";
        assert_eq!(
            list_copy_targets(declaration, &[], split),
            ["arm64-apple-macos15.0"]
        );
        assert_eq!(
            list_copy_targets(declaration, &[], msb),
            ["arm64-apple-ios13.0"]
        );
        assert_eq!(
            list_copy_targets(declaration, &["arm64-apple-macos12"], split),
            ["arm64-apple-macos15.0", "arm64-apple-macos12.0"]
        );
        assert_eq!(list_copy_targets("max-processes 9", &[], split), [""; 0]);
    }

    #[test]
    fn oracle_confirms_the_expected_reply_of_every_copy() {
        let config = make_config(&[]);
        let (copier, mut copies) = (PlatformCopier::new(&config, &[]), Vec::new());
        iter_golden_cases().for_each(|case| copier.append_copies(&case, &mut copies));
        assert!(copies.len() > 50_000);
        for copy in copies {
            let derived = oracle::build_case(&copy.setting, copy.request.clone());
            assert!(copy.expected.matches(&derived.expected), "{}", copy.id);
            assert!(is_recorded_as_digest(&copy.id));
        }
    }
}
