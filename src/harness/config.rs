//! The configuration of a run: the implementation's declaration under one version of the suite.

use super::capabilities::{Capabilities, get_first_suite_version};
use super::error::RunError;
use super::group::{CaseGroup, Component};
use super::targets::to_major_release;
use crate::suite::{Operation, Request, Setting, VERSION};
use crate::{Kind, Target};
use std::collections::BTreeSet;

/// From this suite version, a decoder also receives words of the kinds that it did not declare.
const UNDECLARED_KINDS_SINCE: u32 = 3;

/// The declaration and the suite version, which together decide what a run may send.
#[derive(Clone, Debug)]
pub(super) struct RunConfig {
    /// The declaration, without the kinds and operations that later suite versions added.
    pub capabilities: Capabilities,
    pub suite_version: u32,
}

impl RunConfig {
    /// `suite_version` defaults to the latest.
    pub fn new(
        mut capabilities: Capabilities,
        suite_version: Option<u32>,
    ) -> Result<Self, RunError> {
        let suite_version = suite_version.unwrap_or(VERSION);
        if !(1..=VERSION).contains(&suite_version) {
            return Err(RunError::UnknownSuiteVersion(suite_version));
        }
        capabilities
            .kinds
            .retain(|&kind| get_first_suite_version(kind) <= suite_version);
        capabilities
            .operations
            .retain(|operation| operation.since_version() <= suite_version);
        Ok(Self {
            capabilities,
            suite_version,
        })
    }

    pub fn declares_kind(&self, kind: Kind) -> bool {
        self.capabilities.kinds.contains(&kind)
    }

    pub fn sends_undeclared_kinds(&self) -> bool {
        self.suite_version >= UNDECLARED_KINDS_SINCE
    }

    /// Whether the declaration covers the operation and the kind of `request`.
    #[inline]
    pub fn declares_request(&self, setting: &Setting, request: &Request) -> bool {
        let operation = request.operation();
        // Every decoder must handle words that it cannot decode, without misreading them.
        let is_sent_to_every_decoder = |kind| {
            operation == Operation::Decode
                && (kind == Kind::Opaque || self.sends_undeclared_kinds())
        };
        self.capabilities.operations.contains(&operation)
            && request
                .kind(setting.process())
                .is_none_or(|kind| self.declares_kind(kind) || is_sent_to_every_decoder(kind))
    }

    /// Whether the declaration covers both the process and the request.
    pub fn declares(&self, setting: &Setting, request: &Request) -> bool {
        self.capabilities.declares_setting(setting) && self.declares_request(setting, request)
    }

    /// The group that `request` belongs to.
    #[inline]
    pub fn classify(&self, setting: &Setting, request: &Request) -> CaseGroup {
        let component = match request.kind(setting.process()) {
            Some(kind) if kind != Kind::Opaque && self.declares_kind(kind) => {
                Component::Payload(kind)
            }
            _ => Component::Envelope,
        };
        CaseGroup {
            operation: request.operation(),
            component,
        }
    }

    /// The component that a reply in `group` is evidence about. A `tagged-only` operation does not
    /// report values, so it tests only the envelope.
    #[inline]
    pub fn tested_component(&self, group: CaseGroup) -> Component {
        match self.capabilities.tagged_only.contains(&group.operation) {
            true => Component::Envelope,
            false => group.component,
        }
    }

    /// The declared targets, one for each major release.
    pub fn releases(&self) -> BTreeSet<Target> {
        self.capabilities
            .releases()
            .into_iter()
            .map(to_major_release)
            .collect()
    }

    /// Whether the adapter declared that changing process is slow.
    pub fn limits_processes(&self) -> bool {
        self.capabilities.max_processes.is_some()
    }
}
