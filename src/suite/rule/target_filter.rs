//! The targets to which a rule applies. Like the oracle, this file does not use the formats of the codec.

use super::{Rule, find_rule, rules};
use crate::{Environment, Os, Target, Version};
use serde::Deserialize;
use std::fmt;
use std::sync::LazyLock;

/// A macOS version and the corresponding iOS version, written `10.14/12`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Release {
    text: String,
    macos: Version,
    ios: Version,
}

impl TryFrom<String> for Release {
    type Error = crate::TargetError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (macos, ios) = text
            .split_once('/')
            .ok_or(crate::TargetError::InvalidVersion)?;
        Ok(Self {
            macos: macos.parse()?,
            ios: ios.parse()?,
            text,
        })
    }
}

impl Release {
    /// Whether `target` is this release or a later one.
    fn is_reached_by(&self, target: Target) -> bool {
        let ios_offset = |name| {
            let limits = &find_rule("target.numbering")
                .expect("spec/rules defines target.numbering")
                .limits;
            if i64::from(target.version().major) < limits["unified"] {
                limits[name] as u8
            } else {
                0
            }
        };
        let Version { major, minor } = target.version();
        match target.os() {
            Os::MacOs => target.version() >= self.macos,
            Os::WatchOs => Version::new(major + ios_offset("watchos"), minor) >= self.ios,
            Os::VisionOs => Version::new(major + ios_offset("visionos"), minor) >= self.ios,
            Os::Ios | Os::TvOs => target.version() >= self.ios,
        }
    }
}

/// The targets to which a rule applies. A target must meet every condition that is set.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetFilter {
    archs: Vec<String>,
    layouts: Vec<String>,
    macos: Option<bool>,
    simulator: Option<bool>,
    catalyst: Option<bool>,
    from: Option<Release>,
    before: Option<Release>,
}

/// Returns the rule that assigns a layout to `target`, or `None` if it has no tagged pointers.
pub(crate) fn find_layout_rule(target: Target) -> Option<&'static Rule> {
    static LAYOUT_RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
        rules()
            .iter()
            .filter(|rule| rule.layout.is_some())
            .collect()
    });
    LAYOUT_RULES
        .iter()
        .copied()
        .find(|rule| rule.targets.includes(target))
}

impl TargetFilter {
    /// Whether the rule applies to `target`.
    pub fn includes(&self, target: Target) -> bool {
        let has_layout = |layout: &String| {
            find_layout_rule(target).is_some_and(|rule| rule.layout.as_ref() == Some(layout))
        };
        (self.archs.is_empty() || self.archs.iter().any(|arch| arch == target.arch().name()))
            && (self.layouts.is_empty() || self.layouts.iter().any(has_layout))
            && self
                .macos
                .is_none_or(|macos| macos == (target.os() == Os::MacOs))
            && self.simulator.is_none_or(|simulator| {
                simulator == (target.environment() == Environment::Simulator)
            })
            && self
                .catalyst
                .is_none_or(|catalyst| catalyst == (target.environment() == Environment::Catalyst))
            && self
                .from
                .as_ref()
                .is_none_or(|release| release.is_reached_by(target))
            && !self
                .before
                .as_ref()
                .is_some_and(|release| release.is_reached_by(target))
    }
}

impl fmt::Display for TargetFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = [self.archs.clone(), self.layouts.clone()].concat();
        for (condition, if_true, if_false) in [
            (self.macos, "macOS only", "not macOS"),
            (self.simulator, "simulators", "not simulators"),
            (self.catalyst, "Mac Catalyst", "not Mac Catalyst"),
        ] {
            parts.extend(condition.map(|value| if value { if_true } else { if_false }.into()));
        }
        parts.extend(
            self.from
                .iter()
                .map(|release| format!("from {}", release.text)),
        );
        parts.extend(
            self.before
                .iter()
                .map(|release| format!("before {}", release.text)),
        );
        f.write_str(&if parts.is_empty() {
            "all".into()
        } else {
            parts.join(", ")
        })
    }
}
