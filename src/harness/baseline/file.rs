//! Parses a known-failures file. Versions 1 to 3 go through `legacy`.

use super::digest::Digest;
use super::{Baseline, CustomFailure, FuzzConfig, Skip, edit, legacy};
use crate::harness::bugs::{self, Bug};
use crate::harness::group::parse_operation;
use crate::suite;
use crate::text::{ParseError, escape_control, quote_truncated};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::{fmt, str::FromStr};

/// The version of the file format that objtag writes.
pub(super) const FORMAT_VERSION: u32 = 4;

/// A known-failures file. `FromStr` reads any version. `Display` writes the latest, with the comments
/// and the formatting of the text that was read.
#[derive(Clone, Debug, Default)]
pub struct KnownFailures {
    pub(in crate::harness) baseline: Baseline,
    /// The TOML document that `Display` edits.
    source: String,
}

/// Why some text is not a known-failures file. The messages are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineParseError {
    /// The text is not TOML, or has an unknown key or a value of the wrong type.
    #[error("line {line}: {message}")]
    Toml {
        /// The line number, from 1.
        line: usize,
        /// The TOML parser's message.
        message: String,
    },
    /// A later objtag wrote the file.
    #[error("version {0} is unknown: expected 1 to {FORMAT_VERSION}")]
    UnknownVersion(u32),
    /// The file was recorded with a later suite.
    #[error("suite version {0} is unknown: expected 1 to {max}", max = suite::VERSION)]
    UnknownSuiteVersion(u32),
    /// The recorded fuzz run is too long.
    #[error("the fuzz run has {0} cases: expected at most {max}", max = FuzzConfig::MAX_CASE_COUNT)]
    TooManyFuzzCases(u32),
    /// The catalogue has no bug with this name.
    #[error("bug {} is not in `objtag adapter --list-bugs`", quote_truncated(.0))]
    UnknownBug(String),
    /// A `[[skip]]` entry has no condition that selects cases.
    #[error("a [[skip]] entry needs `operation` or `cases`")]
    UnconditionalSkip,
    /// The file has digests, but not the parameters that they were recorded with.
    #[error("[digests] needs `suite-version`, `fuzz-seed` and `fuzz-cases`")]
    MissingParameters,
    /// A signature, target or other value is malformed.
    #[error(transparent)]
    Value(#[from] ParseError),
}

#[derive(Deserialize)]
struct StoredVersion {
    version: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct StoredFile {
    #[serde(rename = "version")]
    _version: u32,
    suite_version: Option<u32>,
    fuzz_seed: Option<u32>,
    fuzz_cases: Option<u32>,
    skip: Vec<StoredSkip>,
    bugs: BTreeMap<String, String>,
    inconclusive: BTreeMap<String, String>,
    digests: BTreeMap<String, StoredDigest>,
    vectors: BTreeMap<String, String>,
    custom_vectors: BTreeMap<String, StoredCustomFailure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredSkip {
    operation: Option<String>,
    kind: Option<String>,
    #[serde(default)]
    targets: Vec<String>,
    #[serde(default)]
    cases: Vec<String>,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredDigest {
    count: u32,
    digest: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCustomFailure {
    reply: String,
    #[serde(default)]
    inconclusive: Vec<String>,
}

pub(super) fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, BaselineParseError> {
    toml::from_str(text).map_err(|error| {
        let preceding_bytes = text.bytes().take(error.span().map_or(0, |span| span.start));
        BaselineParseError::Toml {
            line: preceding_bytes.filter(|&byte| byte == b'\n').count() + 1,
            message: escape_control(error.message()),
        }
    })
}

pub(super) fn parse_each<T: FromStr, C: FromIterator<T>>(texts: &[String]) -> Result<C, T::Err> {
    texts.iter().map(|text| text.parse()).collect()
}

pub(super) fn find_bug(name: &str) -> Result<&'static Bug, BaselineParseError> {
    bugs::find_by_name(name).ok_or_else(|| BaselineParseError::UnknownBug(name.into()))
}

impl StoredSkip {
    pub(super) fn parse(&self) -> Result<Skip, BaselineParseError> {
        if self.operation.is_none() && self.cases.is_empty() {
            return Err(BaselineParseError::UnconditionalSkip);
        }
        Ok(Skip {
            operation: self.operation.as_deref().map(parse_operation).transpose()?,
            component: self.kind.as_deref().map(str::parse).transpose()?,
            targets: parse_each(&self.targets)?,
            case_ids: self.cases.iter().cloned().collect(),
            reason: self.reason.clone(),
        })
    }
}

impl StoredDigest {
    pub(super) fn parse(&self) -> Result<Digest, ParseError> {
        match u64::from_str_radix(&self.digest, 16) {
            Ok(hash) => Ok(Digest {
                count: self.count,
                hash,
            }),
            Err(_) => Err(ParseError::new(
                &self.digest,
                "a digest",
                "expected 16 hex digits",
            )),
        }
    }
}

impl StoredFile {
    fn into_baseline(self) -> Result<Baseline, BaselineParseError> {
        let mut baseline = Baseline {
            skips: self
                .skip
                .iter()
                .map(StoredSkip::parse)
                .collect::<Result<_, _>>()?,
            suite_version: self.suite_version,
            fuzz_config: self
                .fuzz_seed
                .zip(self.fuzz_cases)
                .map(|(seed, case_count)| FuzzConfig { seed, case_count }),
            bugs: self
                .bugs
                .keys()
                .map(|name| find_bug(name))
                .collect::<Result<_, _>>()?,
            replies: self.vectors,
            ..Baseline::default()
        };
        if !self.digests.is_empty()
            && (baseline.suite_version.is_none() || baseline.fuzz_config.is_none())
        {
            return Err(BaselineParseError::MissingParameters);
        }
        for (signature, example) in self.inconclusive {
            baseline.inconclusive.insert(signature.parse()?, example);
        }
        for (key, digest) in self.digests {
            baseline.digests.insert(key.parse()?, digest.parse()?);
        }
        for (
            id,
            StoredCustomFailure {
                reply,
                inconclusive,
            },
        ) in self.custom_vectors
        {
            let inconclusive = parse_each(&inconclusive)?;
            baseline.custom_failures.insert(
                id,
                CustomFailure {
                    reply,
                    inconclusive,
                },
            );
        }
        Ok(baseline)
    }
}

impl KnownFailures {
    /// The suite version that the failures were recorded with. It is the default for a run with this file.
    pub fn suite_version(&self) -> Option<u32> {
        self.baseline.suite_version()
    }

    /// The fuzz run that was recorded.
    pub fn fuzz_config(&self) -> Option<FuzzConfig> {
        self.baseline.fuzz_config()
    }
}

impl FromStr for KnownFailures {
    type Err = BaselineParseError;

    fn from_str(text: &str) -> Result<Self, BaselineParseError> {
        let (mut baseline, source) = match parse_toml::<StoredVersion>(text)?.version {
            None | Some(FORMAT_VERSION) => (
                parse_toml::<StoredFile>(text)?.into_baseline()?,
                text.into(),
            ),
            Some(1..FORMAT_VERSION) => legacy::convert(text)?,
            Some(version) => return Err(BaselineParseError::UnknownVersion(version)),
        };
        if let Some(version) = baseline
            .suite_version
            .filter(|version| !(1..=suite::VERSION).contains(version))
        {
            return Err(BaselineParseError::UnknownSuiteVersion(version));
        }
        if let Some(config) = baseline
            .fuzz_config
            .filter(|config| config.case_count > FuzzConfig::MAX_CASE_COUNT)
        {
            return Err(BaselineParseError::TooManyFuzzCases(config.case_count));
        }
        baseline.bugs = bugs::all()
            .filter(|bug| baseline.bugs.contains(bug))
            .collect();
        Ok(Self { baseline, source })
    }
}

impl fmt::Display for KnownFailures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&edit::apply_baseline(&self.source, &self.baseline))
    }
}
