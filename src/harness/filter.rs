//! Selects cases by ID, rule, evidence, kind, target and suite version.

use super::targets::TargetRange;
use crate::Kind;
use crate::suite::{Case, Grade};
use crate::text::quote_truncated;

/// Selects the cases that match one entry of every non-empty list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Prefixes of case IDs.
    pub ids: Vec<String>,
    /// Rule IDs, or areas such as `string`.
    pub rules: Vec<String>,
    /// Levels of evidence for the rule.
    pub grades: Vec<Grade>,
    /// Kinds that are decoded or encoded.
    pub kinds: Vec<Kind>,
    /// Targets.
    pub targets: Vec<TargetRange>,
    /// Excludes what later versions of the suite added.
    pub suite_version: Option<u32>,
}

/// A filter selects nothing, which usually means a typing error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FilterError {
    /// This entry, written as its command-line option, matches no case.
    #[error("{0} matches no case")]
    UnmatchedEntry(String),
    /// Each entry matches some case, but no case matches every list.
    #[error("no case matches all of the filters")]
    EmptySelection,
}

fn is_empty_or_any<T>(entries: &[T], predicate: impl FnMut(&T) -> bool) -> bool {
    entries.is_empty() || entries.iter().any(predicate)
}

fn matches_id(case: &Case, prefix: &str) -> bool {
    !prefix.is_empty() && case.id.starts_with(prefix)
}

fn matches_rule(case: &Case, rule_or_area: &str) -> bool {
    case.rule.id == rule_or_area || case.rule.area() == rule_or_area
}

fn matches_kind(case: &Case, kind: Kind) -> bool {
    case.request.kind(case.setting.process()) == Some(kind)
}

impl Filter {
    /// Whether `case` is selected.
    pub fn matches(&self, case: &Case) -> bool {
        is_empty_or_any(&self.ids, |prefix| matches_id(case, prefix))
            && is_empty_or_any(&self.rules, |rule| matches_rule(case, rule))
            && is_empty_or_any(&self.grades, |&grade| grade == case.rule.grade)
            && is_empty_or_any(&self.kinds, |&kind| matches_kind(case, kind))
            && is_empty_or_any(&self.targets, |range| range.contains(case.setting.target()))
            && self
                .suite_version
                .is_none_or(|version| case.since_version <= version)
    }

    /// Whether every case of the suite version is selected.
    pub(super) fn selects_all(&self) -> bool {
        self.ids.is_empty()
            && self.rules.is_empty()
            && self.grades.is_empty()
            && self.kinds.is_empty()
            && self.targets.is_empty()
    }

    /// Checks that each entry matches one of `cases`, so that a typing error cannot leave cases untested.
    ///
    /// # Errors
    ///
    /// If an entry, or the filter as a whole, matches none of `cases`.
    pub fn validate(&self, cases: &[Case]) -> Result<(), FilterError> {
        let require =
            |option: String, predicate: &dyn Fn(&Case) -> bool| match cases.iter().any(predicate) {
                true => Ok(()),
                false => Err(FilterError::UnmatchedEntry(option)),
            };
        for prefix in &self.ids {
            require(format!("--id {}", quote_truncated(prefix)), &|case| {
                matches_id(case, prefix)
            })?;
        }
        for rule in &self.rules {
            require(format!("--rule {}", quote_truncated(rule)), &|case| {
                matches_rule(case, rule)
            })?;
        }
        for &grade in &self.grades {
            require(format!("--grade {grade}"), &|case| case.rule.grade == grade)?;
        }
        for &kind in &self.kinds {
            require(format!("--kind {kind}"), &|case| matches_kind(case, kind))?;
        }
        for range in &self.targets {
            require(format!("--target {range}"), &|case| {
                range.contains(case.setting.target())
            })?;
        }
        match cases.iter().any(|case| self.matches(case)) {
            true => Ok(()),
            false => Err(FilterError::EmptySelection),
        }
    }
}
