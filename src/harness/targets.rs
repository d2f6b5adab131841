//! Platforms, ranges of releases, and the targets that Apple has released.

use crate::text::{ParseError, parse_target};
use crate::{Arch, Environment, Os, Target, Version};
use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::{fmt, str::FromStr};

/// One range for each platform that the suite covers.
pub(super) static RELEASED_RANGES: LazyLock<Vec<TargetRange>> = LazyLock::new(|| {
    let ranges = "
        x86_64-apple-macos10.6..  arm64-apple-macos11..
        arm64-apple-ios7..        x86_64-apple-ios7..-simulator      arm64-apple-ios14..-simulator
                                  x86_64-apple-ios13..-macabi        arm64-apple-ios14..-macabi
        arm64-apple-tvos9..       x86_64-apple-tvos9..-simulator     arm64-apple-tvos14..-simulator
        arm64-apple-watchos11..   x86_64-apple-watchos4..-simulator  arm64-apple-watchos7..-simulator
        arm64-apple-xros1..                                          arm64-apple-xros1..-simulator
        i386-apple-macos10.6..    armv7-apple-ios7..   armv7k-apple-watchos2..   arm64_32-apple-watchos5..";
    ranges
        .split_whitespace()
        .map(|range| range.parse().expect("the literal ranges are valid"))
        .collect()
});

/// Every major release of every platform that the suite covers. arm64 stands for arm64e too.
pub fn released_targets() -> &'static BTreeSet<Target> {
    static TARGETS: LazyLock<BTreeSet<Target>> = LazyLock::new(|| {
        RELEASED_RANGES
            .iter()
            .flat_map(|range| range.targets())
            .collect()
    });
    &TARGETS
}

/// The version of the major release that `version` of `os` belongs to, such as 10.15 or 17.0.
fn to_major_version(os: Os, version: Version) -> Version {
    let Version { major, minor } = os.normalize_version(version);
    Version::new(
        major,
        if os == Os::MacOs && major == 10 {
            minor
        } else {
            0
        },
    )
}

/// The target that represents `target` in ranges and reports: its major release, with arm64 for arm64e.
pub(super) fn to_major_release(target: Target) -> Target {
    let Platform {
        arch,
        os,
        environment,
    } = target.into();
    Target::new(
        arch,
        os,
        to_major_version(os, target.version()),
        environment,
    )
    .unwrap_or(target)
}

/// `target` on arm64e or on arm64, if it is on either. arm64e first shipped together with obfuscation.
pub(super) fn with_arm64e(target: Target, is_arm64e: bool) -> Target {
    let arch = match target.arch() {
        Arch::Arm64 | Arch::Arm64e if is_arm64e && target.format().has_obfuscator() => Arch::Arm64e,
        Arch::Arm64e => Arch::Arm64,
        _ => return target,
    };
    Target::new(arch, target.os(), target.version(), target.environment()).unwrap_or(target)
}

/// A version as people write it: `17`, not `17.0`.
pub(super) fn format_version(version: Version) -> String {
    if version.minor == 0 {
        version.major.to_string()
    } else {
        version.to_string()
    }
}

/// A target without its version, such as `x86_64-apple-ios-simulator`. arm64 stands for arm64e too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Platform {
    arch: Arch,
    os: Os,
    environment: Environment,
}

impl From<Target> for Platform {
    fn from(target: Target) -> Self {
        Self {
            arch: if target.arch() == Arch::Arm64e {
                Arch::Arm64
            } else {
                target.arch()
            },
            os: target.os(),
            environment: target.environment(),
        }
    }
}

impl FromStr for Platform {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse_target(text).map(Self::from)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-apple-{}", self.arch, self.os)?;
        match self.environment {
            Environment::Device => Ok(()),
            environment => write!(f, "-{environment}"),
        }
    }
}

/// Releases of one platform: `arm64-apple-ios14..17`, with both ends included.
///
/// `arm64-apple-ios14..` has no end, `arm64-apple-ios17` is one release, and `arm64-apple-ios` is all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetRange {
    first: Target,
    last: Option<Version>,
}

impl TargetRange {
    /// Whether `target` is in the range. arm64 and arm64e count as one architecture.
    #[inline]
    pub fn contains(&self, target: Target) -> bool {
        let to_major = |version| to_major_version(target.os(), version);
        Platform::from(target) == Platform::from(self.first)
            && to_major(self.first.version()) <= to_major(target.version())
            && self
                .last
                .is_none_or(|last| to_major(target.version()) <= to_major(last))
    }

    /// One target for each release in the range, oldest first.
    pub(super) fn targets(self) -> impl Iterator<Item = Target> {
        let is_later = move |target: &Target| self.contains(*target) && *target > self.first;
        [self.first]
            .into_iter()
            .chain(self.first.releases().filter(is_later))
    }

    /// The fewest ranges that contain exactly these major releases. One that includes the latest has no end.
    pub(super) fn from_releases(releases: &BTreeSet<Target>) -> Vec<Self> {
        let find_next = |target: Target| target.releases().find(|&release| release > target);
        let mut releases = Vec::from_iter(releases.iter().copied());
        releases.sort_by_key(|&release| Platform::from(release));
        let to_range = |consecutive: &[Target]| {
            let last = consecutive[consecutive.len() - 1];
            Self {
                first: consecutive[0],
                last: find_next(last).map(|_| last.version()),
            }
        };
        releases
            .chunk_by(|&a, &b| find_next(a) == Some(b))
            .map(to_range)
            .collect()
    }

    /// A human-readable description, such as `x86_64 iOS simulator 14 and later`.
    pub(super) fn describe(&self) -> String {
        let system = match (self.first.os(), self.first.environment()) {
            (_, Environment::Catalyst) => "Mac Catalyst",
            (Os::MacOs, _) => "macOS",
            (Os::Ios, _) => "iOS",
            (Os::TvOs, _) => "tvOS",
            (Os::WatchOs, _) => "watchOS",
            (Os::VisionOs, _) => "visionOS",
        };
        let simulator = if self.first.environment() == Environment::Simulator {
            " simulator"
        } else {
            ""
        };
        let end = match self.last {
            None => " and later".into(),
            Some(last) if last == self.first.version() => String::new(),
            Some(last) => format!(" to {}", format_version(last)),
        };
        format!(
            "{} {system}{simulator} {}{end}",
            self.first.arch(),
            format_version(self.first.version())
        )
    }
}

impl FromStr for TargetRange {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let Some((start, rest)) = text.split_once("..") else {
            let target = parse_target(text)?;
            let has_version = text
                .split('-')
                .nth(2)
                .is_some_and(|os| os.contains(char::is_numeric));
            return Ok(match target.releases().next() {
                Some(first) if !has_version => Self { first, last: None },
                _ => Self {
                    first: target,
                    last: Some(target.version()),
                },
            });
        };
        let (end, environment) = rest.split_at(rest.find('-').unwrap_or(rest.len()));
        let first = parse_target(&format!("{start}{environment}"))?;
        let make_error = || {
            ParseError::new(
                text,
                "a range of targets",
                "expected one such as arm64-apple-ios14..17",
            )
        };
        let last = (!end.is_empty())
            .then(|| end.parse().map_err(|_| make_error()))
            .transpose()?;
        Some(Self { first, last })
            .filter(|range| range.contains(first))
            .ok_or_else(make_error)
    }
}

impl fmt::Display for TargetRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.first.version();
        let releases = match self.last {
            Some(last) if last == first => format_version(first),
            last => format!(
                "{}..{}",
                format_version(first),
                last.map(format_version).unwrap_or_default()
            ),
        };
        f.write_str(
            &self
                .first
                .to_string()
                .replacen(&first.to_string(), &releases, 1),
        )
    }
}
