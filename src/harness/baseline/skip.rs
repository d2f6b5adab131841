//! `[[skip]]` entries: the cases that the user has excluded.

use super::Baseline;
use crate::Target;
use crate::harness::config::RunConfig;
use crate::harness::group::{CaseGroup, Component};
use crate::harness::input::TestInput;
use crate::harness::targets::TargetRange;
use crate::suite::Operation;
use std::collections::BTreeSet;

/// The `reason` of a skip that objtag made. Files store it.
pub(super) const CONVERTED_REASON: &str =
    "an older known-failures file had no reproducible replies for these cases";

/// Excludes the cases that meet all of its conditions. A missing or empty condition always holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::harness) struct Skip {
    pub operation: Option<Operation>,
    pub component: Option<Component>,
    pub targets: Vec<TargetRange>,
    pub case_ids: BTreeSet<String>,
    pub reason: String,
}

impl Skip {
    /// Whether objtag made it from a file of versions 1 to 3. A full recording removes such an entry.
    pub(super) fn is_converted(&self) -> bool {
        self.reason == CONVERTED_REASON
    }

    pub fn for_group(group: CaseGroup, reason: &str) -> Self {
        Self {
            operation: Some(group.operation),
            component: Some(group.component),
            reason: reason.into(),
            ..Self::default()
        }
    }

    fn matches_group(&self, group: CaseGroup) -> bool {
        self.operation
            .is_none_or(|operation| operation == group.operation)
            && self
                .component
                .is_none_or(|component| component == group.component)
    }
}

impl Baseline {
    /// Whether the user has excluded this case.
    #[inline]
    pub fn is_skipped(&self, group: CaseGroup, target: Target, case_id: &str) -> bool {
        self.skips.iter().any(|skip| {
            skip.matches_group(group)
                && (skip.targets.is_empty()
                    || skip.targets.iter().any(|range| range.contains(target)))
                && (skip.case_ids.is_empty() || skip.case_ids.contains(case_id))
        })
    }

    /// The same for a generated case.
    #[inline]
    pub fn skips_input(&self, config: &RunConfig, input: &TestInput) -> bool {
        !self.skips.is_empty()
            && self.is_skipped(
                config.classify(&input.setting, &input.request),
                input.setting.target(),
                "",
            )
    }

    /// A baseline with the same skips, and no recorded failure.
    pub fn to_skips_only(&self) -> Self {
        Self {
            skips: self.skips.clone(),
            ..Self::default()
        }
    }

    /// Whether every case of `group` is excluded.
    pub(super) fn is_group_skipped(&self, group: CaseGroup) -> bool {
        let is_unconditional = |skip: &&Skip| skip.targets.is_empty() && skip.case_ids.is_empty();
        self.skips
            .iter()
            .filter(is_unconditional)
            .any(|skip| skip.matches_group(group))
    }
}
