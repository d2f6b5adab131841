//! The known-failures file, and the comparison of a run's results with it.
//!
//! | A failure in | Is known if |
//! |---|---|
//! | A vector | Its reply equals the recorded one |
//! | A `release/` vector, a copy for another platform, or the recorded fuzz run | The count and digest of its signature equal the recorded ones |
//! | Any other fuzz run, or a copy for `--target` | The listed bugs predict its reply. Otherwise its signature can make it inconclusive |
//!
//! Nothing in this module executes a case. `compare` has the rules, and `update` builds a new baseline.

mod compare;
mod digest;
mod edit;
mod file;
mod legacy;
mod skip;
mod update;

pub(super) use compare::{Comparison, DigestChange, RunKind};
pub(super) use digest::DigestScope;
pub use file::{BaselineParseError, KnownFailures};
pub(super) use skip::Skip;
pub(super) use update::{FullRecording, PartialRecording};

use super::bugs::Bug;
use super::config::RunConfig;
use super::group::CaseGroup;
use super::verdict::FailureSignature;
use digest::Digests;
use std::collections::{BTreeMap, BTreeSet};

/// The parameters of the recorded fuzz run. With the suite version and the declaration, they determine
/// every case and their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FuzzConfig {
    /// The seed.
    pub seed: u32,
    /// The number of cases.
    pub case_count: u32,
}

impl FuzzConfig {
    /// The maximum of `case_count`, since all failures of the run are held in memory.
    pub const MAX_CASE_COUNT: u32 = 1_000_000;
}

impl Default for FuzzConfig {
    fn default() -> Self {
        Self {
            seed: 1,
            case_count: 100_000,
        }
    }
}

/// The recorded failure of one of the user's own vectors.
#[derive(Clone, Debug, PartialEq)]
struct CustomFailure {
    reply: String,
    /// Its signatures, unless the listed bugs predict it. They count as inconclusive.
    inconclusive: BTreeSet<FailureSignature>,
}

/// The contents of a known-failures file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Baseline {
    /// The `[[skip]]` entries, and those converted from an old file.
    skips: Vec<Skip>,
    /// The suite version that was recorded. The digests apply only to it.
    suite_version: Option<u32>,
    fuzz_config: Option<FuzzConfig>,
    /// The catalogued bugs of the implementation, in the order of the catalogue.
    bugs: Vec<&'static Bug>,
    /// The signatures of the recorded failures that `bugs` do not predict, each with an example.
    inconclusive: BTreeMap<FailureSignature, String>,
    digests: Digests,
    /// The reply to each golden vector that fails, by case ID.
    replies: BTreeMap<String, String>,
    custom_failures: BTreeMap<String, CustomFailure>,
}

impl Baseline {
    pub fn suite_version(&self) -> Option<u32> {
        self.suite_version
    }

    pub fn fuzz_config(&self) -> Option<FuzzConfig> {
        self.fuzz_config
    }

    pub fn bugs(&self) -> &[&'static Bug] {
        &self.bugs
    }

    /// Whether the failures of `group` in `scope` are recorded as a digest that applies to this run.
    pub fn has_digest(&self, config: &RunConfig, scope: DigestScope, group: CaseGroup) -> bool {
        self.find_applicable_digests(config)
            .any(|(key, _)| key.scope == scope && key.signature.group == group)
    }

    fn find_applicable_digests(
        &self,
        config: &RunConfig,
    ) -> impl Iterator<Item = (&digest::DigestKey, &digest::Digest)> {
        let is_applicable = self.suite_version == Some(config.suite_version);
        self.digests.iter().filter(move |_| is_applicable)
    }

    fn find_reply(&self, case_id: &str) -> Option<&str> {
        let custom_reply = self
            .custom_failures
            .get(case_id)
            .map(|failure| &failure.reply);
        custom_reply
            .or(self.replies.get(case_id))
            .map(String::as_str)
    }

    /// The signatures that make a generated failure inconclusive.
    pub fn inconclusive_signatures(&self) -> impl Iterator<Item = FailureSignature> {
        let custom = self
            .custom_failures
            .values()
            .flat_map(|failure| &failure.inconclusive);
        self.inconclusive.keys().chain(custom).copied()
    }

    /// The baseline that recording starts from. It lacks the skips that were converted from an old file,
    /// so their cases are either recorded exactly, or rejected with the `[[skip]]` entry to add.
    pub fn without_converted_skips(&self) -> Self {
        let mut baseline = self.clone();
        baseline.skips.retain(|skip| !skip.is_converted());
        baseline
    }
}
