//! Converts known-failures files of versions 1 to 3.
//!
//! | In the old file | Becomes |
//! |---|---|
//! | A case with a reply, a digest, a bug's name | The same |
//! | A case with no reply, or `unstable` | A skip of that case |
//! | An `untested` case, a `varying` group, an unstable entry of version 2 | A skip of that operation and kind |
//! | The symptoms or scopes of an entry whose replies no bug predicts exactly | Inconclusive signatures |
//! | Comments, and edited causes | Comments |
//!
//! The `witness` key, and requests that are listed in place of an ID, are dropped: the digests cover them.

use super::digest::{DigestKey, DigestScope};
use super::edit::{HEADER, list_comments};
use super::file::{
    BaselineParseError, FORMAT_VERSION, StoredDigest, StoredSkip, find_bug, parse_each, parse_toml,
};
use super::skip::CONVERTED_REASON;
use super::{Baseline, CustomFailure, FuzzConfig, Skip};
use crate::Kind;
use crate::harness::generator::iter_golden_cases;
use crate::harness::group::{CaseGroup, Component, parse_operation};
use crate::harness::verdict::{FailureKind, FailureSignature, compute_fnv1a_hash};
use crate::suite::{Case, Operation, find_erratum};
use crate::text::{ParseError, escape_control};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;
use toml_edit::{ArrayOfTables, DocumentMut};

/// The comments that objtag itself wrote in old files start with one of these.
const GENERATED_COMMENTS: [&str; 6] = [
    "# Cases that are expected to fail. One that no longer fails is stale",
    "# Failures that are accepted for now. A case must fail just as it is listed",
    "# in another way, fails the run. `objtag fuzz` excuses the same fault",
    "# The faults that are accepted for now. Any other wrong answer fails the job",
    "# these: then run `objtag check --write-known-failures` again.",
    "# The rest is written by objtag.",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldFile {
    version: u32,
    #[serde(default)]
    failure: Vec<OldFailure>,
    record: Option<OldRecord>,
    #[serde(default)]
    accepted: BTreeMap<String, OldDetails>,
    /// A user whose recording is rejected pastes these into the old file.
    #[serde(default)]
    skip: Vec<StoredSkip>,
}

/// Versions 1 and 2 have `cases` and `pattern` here, and version 3 has them in [`OldDetails`].
#[derive(Deserialize)]
struct OldFailure {
    name: Option<String>,
    bug: Option<String>,
    cause: String,
    #[serde(default)]
    cases: Vec<String>,
    #[serde(flatten)]
    pattern: OldPattern,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct OldDetails {
    /// The hash of the generated `cause`.
    wording: Option<String>,
    symptoms: Vec<String>,
    inherited: Option<OldPattern>,
    cases: Vec<String>,
    own_cases: Vec<String>,
    #[serde(rename = "unstable")]
    _unstable: bool,
    #[serde(rename = "witness")]
    _witness: IgnoredAny,
}

/// How version 2 described the generated cases that an entry covers.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldPattern {
    /// In version 3, the version that the entry comes from.
    version: Option<u32>,
    how: Option<String>,
    differences: Vec<OldDifference>,
    scopes: Vec<OldScope>,
}

#[derive(Deserialize)]
struct OldDifference {
    part: String,
    pattern: toml::Value,
}

#[derive(Default, Deserialize)]
struct OldScope {
    /// Conditions such as `kind = string date`. Only those on the operation and the kind are converted.
    #[serde(default)]
    when: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct OldRecord {
    suite_version: u32,
    seed: u32,
    cases: u32,
    #[serde(default)]
    symptoms: BTreeMap<String, StoredDigest>,
    #[serde(default)]
    varying: BTreeMap<String, IgnoredAny>,
}

impl OldScope {
    /// The values that the condition on `feature` lists, or `all` if there is no such condition.
    fn parse_condition<T>(
        &self,
        feature: &str,
        all: Vec<T>,
        parse: impl Fn(&str) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        let mut conditions = self
            .when
            .iter()
            .filter_map(|condition| condition.split_once('='));
        match conditions.find(|(name, _)| name.trim() == feature) {
            Some((_, values)) => values.split_whitespace().map(parse).collect(),
            None => Ok(all),
        }
    }

    fn to_groups(&self) -> Result<Vec<CaseGroup>, ParseError> {
        let operations =
            self.parse_condition("operation", Operation::ALL.to_vec(), parse_operation)?;
        let components =
            self.parse_condition("kind", Component::all().collect(), |name| match name {
                "opaque" | "untagged" => Ok(Component::Envelope),
                _ => name.parse(),
            })?;
        let mut groups = Vec::new();
        for operation in operations {
            match operation {
                Operation::Decode | Operation::Encode => {
                    groups.extend(components.iter().map(|&component| CaseGroup {
                        operation,
                        component,
                    }));
                }
                _ => groups.push(CaseGroup {
                    operation,
                    component: Component::Envelope,
                }),
            }
        }
        Ok(groups)
    }
}

impl OldPattern {
    fn to_groups(&self) -> Result<Vec<CaseGroup>, ParseError> {
        Ok(self
            .scopes
            .iter()
            .map(OldScope::to_groups)
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    fn is_unstable(&self) -> bool {
        matches!(
            self.how.as_deref(),
            Some("stale answers" | "unstable answers" | "unstable faults")
        )
    }

    fn to_failure_kinds(&self) -> Vec<FailureKind> {
        let convert = |difference: &OldDifference| match (
            difference.part.as_str(),
            difference.pattern.as_str(),
        ) {
            ("kind" | "tag", _) | (_, Some("other")) => FailureKind::MISMATCHES.to_vec(),
            // An encoded word with the wrong type has the wrong value.
            ("type", _) => vec![FailureKind::Type, FailureKind::Value],
            _ => vec![FailureKind::Value],
        };
        match self.how.as_deref().map(str::parse) {
            Some(Ok(error_kind)) => vec![error_kind],
            None if !self.differences.is_empty() => {
                self.differences.iter().flat_map(convert).collect()
            }
            // The entry names a bug in the envelope, which can change any part of a reply.
            _ => FailureKind::MISMATCHES.to_vec(),
        }
    }

    fn to_signatures(&self, groups: &[CaseGroup]) -> Vec<FailureSignature> {
        let kinds = self.to_failure_kinds();
        groups
            .iter()
            .flat_map(|&group| {
                kinds
                    .iter()
                    .map(move |&kind| FailureSignature { group, kind })
            })
            .collect()
    }
}

static GOLDEN_CASES: LazyLock<HashMap<String, Case>> = LazyLock::new(|| {
    iter_golden_cases()
        .map(|case| (case.id.clone(), case))
        .collect()
});

/// The state of one conversion.
#[derive(Default)]
struct Converter {
    baseline: Baseline,

    skipped_groups: BTreeSet<CaseGroup>,
    skipped_ids: BTreeSet<String>,
}

fn get_operation_and_kind(case: &Case) -> (Operation, Option<Kind>) {
    (
        case.request.operation(),
        case.request.kind(case.setting.process()),
    )
}

impl Converter {
    /// Converts one `ID -> REPLY` line of an entry that has these `signatures`.
    fn convert_case(
        &mut self,
        line: &str,
        signatures: &[FailureSignature],
        inconclusive: &[FailureSignature],
    ) {
        let (id, reply) = line.split_once(" -> ").unwrap_or((line, "unstable"));
        let is_inline_request = id.contains(' ');
        let is_withdrawn = find_erratum(id.split(':').next().unwrap_or(id)).is_some();
        match (reply, GOLDEN_CASES.get(id)) {
            _ if is_inline_request || is_withdrawn => {}
            // The recorded fuzz run also left out cases of this group, so its digests cannot be reproduced.
            ("untested", Some(case)) => {
                let (operation, kind) = get_operation_and_kind(case);
                let mut groups = signatures.iter().map(|signature| signature.group);
                let group = groups
                    .find(|group| group.operation == operation && group.component.kind() == kind);
                self.skipped_groups.insert(group.unwrap_or(CaseGroup {
                    operation,
                    component: Component::Envelope,
                }));
            }
            ("unstable" | "untested", _) => _ = self.skipped_ids.insert(id.into()),
            (_, Some(_)) => _ = self.baseline.replies.insert(id.into(), reply.into()),
            (_, None) => {
                let failure = CustomFailure {
                    reply: reply.into(),
                    inconclusive: inconclusive.iter().copied().collect(),
                };
                self.baseline.custom_failures.insert(id.into(), failure);
            }
        }
    }

    /// Advisory cases could not fail under objtag 0.1, so version 1 never lists them. This skips those
    /// with the operation and the kind of a case in `lines`.
    fn skip_related_advisory_cases(&mut self, lines: &[String]) {
        let listed = BTreeSet::from_iter(
            lines
                .iter()
                .filter_map(|id| GOLDEN_CASES.get(id))
                .map(get_operation_and_kind),
        );
        let is_related = |case: &&Case| {
            case.since_version == 1
                && case.is_advisory()
                && listed.contains(&get_operation_and_kind(case))
        };
        self.skipped_ids.extend(
            GOLDEN_CASES
                .values()
                .filter(is_related)
                .map(|case| case.id.clone()),
        );
    }

    fn convert_entry(
        &mut self,
        file_version: u32,
        failure: &OldFailure,
        details: &OldDetails,
    ) -> Result<(), BaselineParseError> {
        let bug = failure.bug.as_deref().map(find_bug).transpose()?;
        let pattern = details.inherited.as_ref().unwrap_or(&failure.pattern);
        let entry_version = pattern.version.unwrap_or(file_version);
        // Files of versions 1 and 2 were written by the suites with the same numbers.
        self.baseline.suite_version = self.baseline.suite_version.max(Some(entry_version));
        self.baseline.bugs.extend(bug);

        let groups = match (entry_version, bug) {
            // In version 1, the name of a bug covered every case.
            (1, Some(_)) => OldScope::default().to_groups()?,
            _ => pattern.to_groups()?,
        };
        let mut signatures: Vec<FailureSignature> = parse_each(&details.symptoms)?;
        if pattern.is_unstable() {
            self.skipped_groups.extend(groups);
        } else {
            signatures.extend(pattern.to_signatures(&groups));
        }
        let is_exactly_predicted = bug.is_some_and(|bug| !bug.corrupts_envelope());
        let inconclusive = if is_exactly_predicted {
            &[][..]
        } else {
            &signatures
        };
        let example = format!("converted from version {entry_version}");
        self.baseline.inconclusive.extend(
            inconclusive
                .iter()
                .map(|&signature| (signature, example.clone())),
        );

        let lines = [&failure.cases[..], &details.cases, &details.own_cases].concat();
        lines
            .iter()
            .for_each(|line| self.convert_case(line, &signatures, inconclusive));
        if entry_version == 1 {
            self.skip_related_advisory_cases(&lines);
        }
        Ok(())
    }

    fn convert_record(&mut self, record: &OldRecord) -> Result<(), ParseError> {
        self.baseline.suite_version = Some(record.suite_version);
        self.baseline.fuzz_config = Some(FuzzConfig {
            seed: record.seed,
            case_count: record.cases,
        });
        for (signature, digest) in &record.symptoms {
            let key = DigestKey {
                scope: DigestScope::Fuzz,
                signature: signature.parse()?,
            };
            self.baseline.digests.insert(key, digest.parse()?);
        }
        for group in record.varying.keys() {
            self.skipped_groups.insert(group.parse()?);
        }
        Ok(())
    }

    fn into_baseline(mut self) -> Baseline {
        let group_skips =
            (self.skipped_groups.iter()).map(|&group| Skip::for_group(group, CONVERTED_REASON));
        self.baseline.skips.extend(group_skips);
        if !self.skipped_ids.is_empty() {
            self.baseline.skips.push(Skip {
                case_ids: self.skipped_ids,
                reason: CONVERTED_REASON.into(),
                ..Skip::default()
            });
        }
        self.baseline
    }
}

/// The baseline in the old file `text`, and a version 4 document with what the user wrote in it.
pub(super) fn convert(text: &str) -> Result<(Baseline, String), BaselineParseError> {
    let file: OldFile = parse_toml(text)?;
    let mut converter = Converter::default();
    converter.baseline.skips = file
        .skip
        .iter()
        .map(StoredSkip::parse)
        .collect::<Result<_, _>>()?;

    let is_user_comment = |comment: &&str| {
        !GENERATED_COMMENTS
            .iter()
            .any(|start| comment.starts_with(start))
    };
    let mut comments = Vec::from_iter(
        list_comments(text)
            .filter(is_user_comment)
            .map(String::from),
    );
    let no_details = OldDetails::default();
    for failure in &file.failure {
        let name = failure.name.as_ref().or(failure.bug.as_ref());
        let details = name
            .and_then(|name| file.accepted.get(name))
            .unwrap_or(&no_details);
        converter.convert_entry(file.version, failure, details)?;
        let is_generated_cause = details.wording
            == Some(format!("{:08x}", compute_fnv1a_hash(&failure.cause) >> 32))
            || failure
                .bug
                .as_deref()
                .map(find_bug)
                .transpose()?
                .is_some_and(|bug| bug.description == failure.cause);
        if !is_generated_cause {
            comments.push(format!("# {}", escape_control(&failure.cause)));
        }
    }
    if let Some(record) = &file.record {
        converter.convert_record(record)?;
    }

    let comments = String::from_iter(comments.iter().map(|comment| format!("{comment}\n")));
    let (baseline, mut document) = (converter.into_baseline(), DocumentMut::new());
    document["skip"] = ArrayOfTables::from_iter(baseline.skips.iter().map(Skip::to_table)).into();
    let source = format!("{HEADER}{comments}version = {FORMAT_VERSION}\n{document}");
    Ok((baseline, source))
}
