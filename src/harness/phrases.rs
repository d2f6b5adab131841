//! English phrases for lists and for sets of targets.

use super::targets::{TargetRange, format_version};
use crate::{Arch, FormatVersion, Os, Target};
use std::collections::BTreeSet;

/// The maximum number of ranges to list, which bounds the length of a finding. The rest are counted.
const MAX_LISTED_RANGES: usize = 20;

/// `a`, `a and b`, or `a, b and c`, where `conjunction` is `and`.
pub(super) fn join_with_conjunction(
    items: impl IntoIterator<Item = impl ToString>,
    conjunction: &str,
) -> String {
    let mut items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    let last = items.pop().unwrap_or_default();
    if items.is_empty() {
        last
    } else {
        format!("{} {conjunction} {last}", items.join(", "))
    }
}

/// `1 case`, or `2 cases`.
pub(super) fn format_count(count: u64, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// Such as `arm64 iOS 12 to 13, arm64 tvOS 12`.
fn list_ranges(targets: &BTreeSet<Target>) -> String {
    let ranges = TargetRange::from_releases(targets);
    let mut phrases = Vec::from_iter(
        ranges
            .iter()
            .take(MAX_LISTED_RANGES)
            .map(TargetRange::describe),
    );
    if ranges.len() > MAX_LISTED_RANGES {
        phrases.push(format!(
            "and {} more ranges",
            ranges.len() - MAX_LISTED_RANGES
        ));
    }
    phrases.join(", ")
}

/// Such as `macOS 10.14 / iOS 12`. `pick` chooses among the releases of each OS that satisfy `predicate`.
fn describe_release(
    predicate: impl Fn(Option<FormatVersion>) -> bool,
    pick: fn(&[Target]) -> Option<&Target>,
) -> String {
    let describe = |(arch, os, name)| {
        let is_candidate = |target: &Target| {
            (target.arch(), target.os()) == (arch, os) && predicate(target.format().version())
        };
        let release = *pick(&Vec::from_iter(
            Target::macos_and_ios_releases().filter(is_candidate),
        ))?;
        Some(format!("{name} {}", format_version(release.version())))
    };
    let systems = [
        (Arch::X86_64, Os::MacOs, "macOS"),
        (Arch::Arm64, Os::Ios, "iOS"),
    ];
    Vec::from_iter(systems.into_iter().filter_map(describe)).join(" / ")
}

/// Describes `targets` as the members of `family` between two releases, with any exceptions.
fn describe_subset(
    family_name: &str,
    family: &BTreeSet<Target>,
    targets: &BTreeSet<Target>,
) -> Option<String> {
    if !targets.is_subset(family) {
        return None;
    }
    let to_version = |target: &Target| target.format().version();
    let (oldest, latest) = (
        targets.iter().map(to_version).min()?,
        targets.iter().map(to_version).max()?,
    );
    let has_older = family.iter().any(|target| to_version(target) < oldest);
    let has_later = family.iter().any(|target| to_version(target) > latest);
    let first = describe_release(|version| version >= oldest, <[_]>::first);
    let last = describe_release(|version| version <= latest, <[_]>::last);
    let releases = match (has_older, has_later) {
        (true, true) if first == last => format!(" of {first}"),
        (true, true) => format!(" from {first} to {last}"),
        (true, false) => format!(" from {first}"),
        (false, true) => format!(" up to {last}"),
        (false, false) => String::new(),
    };
    let exceptions = family
        .difference(targets)
        .copied()
        .filter(|target| (oldest..=latest).contains(&to_version(target)));
    Some(match BTreeSet::from_iter(exceptions) {
        exceptions if exceptions.is_empty() => format!("{family_name}{releases}"),
        exceptions => format!(
            "{family_name}{releases}, except {}",
            list_ranges(&exceptions)
        ),
    })
}

/// The shortest phrase that denotes exactly `targets`, among the `declared` ones.
pub(super) fn describe_targets(targets: &BTreeSet<Target>, declared: &BTreeSet<Target>) -> String {
    let ranges = TargetRange::from_releases(targets);
    if let [range] = ranges[..] {
        return range.describe();
    }
    let all_targets = declared | targets;
    let describe_family = |name: &str, is_member: &dyn Fn(&Target) -> bool| {
        describe_subset(
            &format!("every declared {name}"),
            &all_targets.iter().copied().filter(is_member).collect(),
            targets,
        )
    };
    let is_64_bit =
        |target: &Target| matches!(target.arch(), Arch::X86_64 | Arch::Arm64 | Arch::Arm64e);
    let layouts = BTreeSet::from_iter(targets.iter().filter_map(|target| target.format().layout()));
    let layout_family = format!(
        "target with the {} layout",
        join_with_conjunction(&layouts, "or")
    );
    let phrases = [
        Some(list_ranges(targets)),
        (*targets == all_targets).then(|| "every declared target".into()),
        describe_family(
            if all_targets.iter().all(is_64_bit) {
                "target"
            } else {
                "64-bit target"
            },
            &is_64_bit,
        ),
        describe_family(&layout_family, &|target| {
            target
                .format()
                .layout()
                .is_some_and(|layout| layouts.contains(&layout))
        }),
        describe_family("x86_64 target", &|target| target.arch() == Arch::X86_64),
        describe_family("arm64 target", &|target| target.arch() == Arch::Arm64),
    ];
    phrases
        .into_iter()
        .flatten()
        .min_by_key(String::len)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;
    use crate::harness::targets::released_targets;

    fn describe(predicate: impl Fn(&Target) -> bool) -> String {
        describe_targets(
            &released_targets()
                .iter()
                .copied()
                .filter(predicate)
                .collect(),
            released_targets(),
        )
    }

    #[test]
    fn describe_targets_denotes_exactly_the_set() {
        let is_split = |target: &Target| target.format().layout() == Some(Layout::Split);
        assert_eq!(describe(|_| true), "every declared target");
        assert_eq!(
            describe(|target| is_split(target) && target.os() == Os::MacOs),
            "arm64 macOS 11 and later"
        );
        assert_eq!(
            describe(is_split),
            "every declared target with the split layout"
        );
        assert_eq!(
            describe(|target| target.format().has_obfuscator()),
            "every declared 64-bit target from macOS 10.14 / iOS 12"
        );
        assert_eq!(
            describe(|target| is_split(target) && target.to_string() != "arm64-apple-ios15.0"),
            "every declared target with the split layout, except arm64 iOS 15"
        );
    }
}
