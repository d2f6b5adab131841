//! The rules in `spec/rules`.

mod target_filter;

pub use target_filter::TargetFilter;
pub(super) use target_filter::find_layout_rule;

use crate::string_enum;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::LazyLock;

const FILES: &[&str] = &[
    include_str!("../../../spec/rules/targets.toml"),
    include_str!("../../../spec/rules/envelope.toml"),
    include_str!("../../../spec/rules/number.toml"),
    include_str!("../../../spec/rules/string.toml"),
    include_str!("../../../spec/rules/date.toml"),
    include_str!("../../../spec/rules/collections.toml"),
    include_str!("../../../spec/rules/other.toml"),
    include_str!("../../../spec/rules/classes.toml"),
    include_str!("../../../spec/rules/runtime.toml"),
    include_str!("../../../spec/rules/impostors.toml"),
];

string_enum! {
    /// The strength of the evidence for a rule, from the strongest to the weakest.
    #[derive(Deserialize, Serialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Grade {
        /// A real Apple system printed it.
        Observed = "observed",
        /// Published source code shows it.
        Source = "source",
        /// Apple's own library showed it under an emulator. It is not confirmed on a device.
        Emulated = "emulated",
        /// Third-party reverse engineering shows it. It is not confirmed on a device.
        Reversed = "reversed",
        /// Reasoning only. An answer that would be correct if the inference were wrong does not fail.
        Inferred = "inferred",
    }
}

impl Grade {
    /// Every grade.
    pub const ALL: [Self; 5] = [
        Self::Observed,
        Self::Source,
        Self::Emulated,
        Self::Reversed,
        Self::Inferred,
    ];

    /// Whether this is weaker evidence than `other`. Observation and source count as equals.
    pub fn is_weaker_than(self, other: Self) -> bool {
        self > other.max(Self::Source)
    }
}

/// An inclusive range of bits: the index of the highest bit, then that of the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct BitRange(pub u32, pub u32);

impl BitRange {
    /// The number of bits.
    pub fn width(self) -> u32 {
        self.0 - self.1 + 1
    }

    /// The largest unsigned value that fits in the range.
    pub fn max(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    /// Returns the value of the range in `bits`, zero-extended.
    pub fn extract(self, bits: u64) -> u64 {
        bits >> self.1 & self.max()
    }

    /// Returns the value of the range in `bits`, sign-extended.
    pub fn extract_signed(self, bits: u64) -> i128 {
        let value = i128::from(self.extract(bits));
        if value >> (self.width() - 1) == 1 {
            value - (1 << self.width())
        } else {
            value
        }
    }

    /// Truncates `value` to the width of the range, and shifts it into position.
    pub fn insert(self, value: u64) -> u64 {
        (value & self.max()) << self.1
    }
}

/// One fact about the format, with its evidence.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// `AREA.NAME`. It never changes.
    pub id: String,
    /// The fact.
    pub statement: String,
    /// The strength of the evidence.
    pub grade: Grade,
    /// The source of the evidence.
    pub source: String,
    /// The suite version from which the current statement of the rule can fail a run.
    #[serde(rename = "since", default = "default_since_version")]
    pub since_version: u32,
    /// The targets to which the rule applies.
    #[serde(default)]
    pub targets: TargetFilter,
    /// The named constants of the rule.
    #[serde(default)]
    pub limits: BTreeMap<String, i64>,
    /// The named bit fields of the rule.
    #[serde(default)]
    pub fields: BTreeMap<String, BitRange>,
    /// The name of the layout, if the rule assigns one to its targets.
    pub layout: Option<String>,
    /// The character table, if the rule defines one.
    pub table: Option<String>,
    /// The names that the rule assigns to tags.
    #[serde(default)]
    pub tags: BTreeMap<u16, String>,
    /// The tests that cover the rule where vectors cannot, as `cargo test -- --list` names them.
    #[serde(default)]
    pub tests: Vec<String>,
}

fn default_since_version() -> u32 {
    1
}

impl Rule {
    /// The first part of the ID, such as `string`.
    pub fn area(&self) -> &str {
        self.id.split_once('.').map_or(&self.id, |(area, _)| area)
    }
}

/// Every rule, in the order of the reference page.
pub fn rules() -> &'static [Rule] {
    #[derive(Deserialize)]
    struct File {
        rule: Vec<Rule>,
    }
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        FILES
            .iter()
            .flat_map(|text| {
                toml::from_str::<File>(text)
                    .expect("the embedded spec/rules files are valid")
                    .rule
            })
            .collect()
    });
    &RULES
}

/// Returns the rule with this ID.
pub fn find_rule(id: &str) -> Option<&'static Rule> {
    static BY_ID: LazyLock<std::collections::HashMap<&str, &Rule>> = LazyLock::new(|| {
        rules()
            .iter()
            .map(|rule| (rule.id.as_str(), rule))
            .collect()
    });
    BY_ID.get(id).copied()
}
