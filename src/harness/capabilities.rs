//! An implementation's declaration of what it supports, and its syntax in the adapter protocol.

use super::targets::{TargetRange, released_targets, to_major_release};
use crate::suite::{Operation, Setting};
use crate::text::{ParseError, escape_control, quote_truncated};
use crate::{Kind, Target};
use std::num::NonZeroU32;

/// What an implementation supports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Its name in reports.
    pub name: String,
    /// The operations.
    pub operations: Vec<Operation>,
    /// The operations for which it knows only whether the word or the value is tagged.
    pub tagged_only: Vec<Operation>,
    /// The kinds that it decodes and encodes. [`Kind::Opaque`] stands for encoding raw envelopes.
    pub kinds: Vec<Kind>,
    /// The targets. An empty list means all.
    pub targets: Vec<TargetRange>,
    /// Whether it handles obfuscators and permutations.
    pub obfuscation: bool,
    /// Whether it receives the variables and class tables of each process. Only an adapter needs that:
    /// an [`Implementation`](super::Implementation) calls [`Setting::runtime`].
    pub runtime: bool,
    /// The maximum number of processes in a fuzz run, if changing process is slow.
    pub max_processes: Option<NonZeroU32>,
    /// The only process that it can reply for, if it is a live process.
    pub process: Option<Setting>,
    /// The OS build of that process.
    pub build: Option<String>,
}

/// Why a line of a declaration is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeclarationError {
    /// The line starts with an unknown word.
    #[error(
        "expected name, operations, tagged-only, kinds, targets, obfuscation, runtime, max-processes, process, build or ready"
    )]
    UnknownKey,
    /// A list has an unknown operation or kind.
    #[error("{name} is none of: {expected}")]
    UnknownName {
        /// The name, quoted.
        name: String,
        /// The valid names.
        expected: String,
    },
    /// The value of `obfuscation` or `runtime` is invalid.
    #[error("expected yes or no")]
    InvalidFlag,
    /// The value of `max-processes` is invalid.
    #[error("expected a positive integer")]
    InvalidCount,
    /// A range of targets is invalid.
    #[error(transparent)]
    InvalidTarget(#[from] ParseError),
    /// The fields of `process` are invalid.
    #[error("{0}")]
    InvalidProcess(String),
}

/// The suite version that added `kind`.
pub(super) fn get_first_suite_version(kind: Kind) -> u32 {
    match kind {
        Kind::XpcUint64 | Kind::XpcInt64 => 2,
        _ => 1,
    }
}

/// The name of `kind` in a declaration.
fn format_kind(kind: Kind) -> &'static str {
    if kind == Kind::Opaque {
        "raw"
    } else {
        kind.name()
    }
}

fn format_names<T: Copy>(items: &[T], to_name: fn(T) -> &'static str) -> String {
    Vec::from_iter(items.iter().copied().map(to_name)).join(" ")
}

/// The members of `all` whose names are the words of `text`.
fn parse_names<T: Copy>(
    text: &str,
    all: &[T],
    to_name: fn(T) -> &'static str,
) -> Result<Vec<T>, DeclarationError> {
    let parse_name = |word| {
        all.iter()
            .copied()
            .find(|&item| to_name(item) == word)
            .ok_or_else(|| DeclarationError::UnknownName {
                name: quote_truncated(word),
                expected: format_names(all, to_name),
            })
    };
    text.split_whitespace().map(parse_name).collect()
}

fn parse_flag(text: &str) -> Result<bool, DeclarationError> {
    match text {
        "yes" | "no" => Ok(text == "yes"),
        _ => Err(DeclarationError::InvalidFlag),
    }
}

impl Capabilities {
    /// These operations on every target and process, for the kinds of suite version 1.
    ///
    /// Later kinds must be listed, so that an upgrade never requests one that the implementation lacks.
    pub fn new(name: impl Into<String>, operations: impl IntoIterator<Item = Operation>) -> Self {
        Self {
            kinds: Kind::ALL
                .iter()
                .copied()
                .filter(|&kind| get_first_suite_version(kind) == 1)
                .collect(),
            operations: operations.into_iter().collect(),
            ..Self::all(name)
        }
    }

    /// Every operation, kind and target.
    pub(super) fn all(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            operations: Operation::ALL.to_vec(),
            tagged_only: Vec::new(),
            kinds: Kind::ALL.to_vec(),
            targets: Vec::new(),
            obfuscation: true,
            runtime: false,
            max_processes: None,
            process: None,
            build: None,
        }
    }

    /// One target for each declared release. A range's unreleased targets count only if it has no others.
    pub(super) fn releases(&self) -> Vec<Target> {
        let list_releases = |range: &TargetRange| {
            let is_released =
                |&target: &Target| released_targets().contains(&to_major_release(target));
            let (released, unreleased): (Vec<_>, _) = range.targets().partition(is_released);
            if released.is_empty() {
                unreleased
            } else {
                released
            }
        };
        match self.process {
            Some(live_process) => vec![live_process.target()],
            None if self.targets.is_empty() => released_targets().iter().copied().collect(),
            None => self.targets.iter().flat_map(list_releases).collect(),
        }
    }

    #[inline]
    pub(super) fn declares_setting(&self, setting: &Setting) -> bool {
        if let Some(live_process) = &self.process {
            return live_process == setting;
        }
        (self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|range| range.contains(setting.target())))
            && (self.obfuscation || setting.is_unobfuscated())
    }

    /// Applies one line of an adapter's declaration.
    ///
    /// # Errors
    ///
    /// If the line is invalid.
    pub fn parse_line(&mut self, line: &str) -> Result<(), DeclarationError> {
        let (key, value) = line.split_once(' ').unwrap_or((line, ""));
        let value = value.trim();
        match key {
            "name" => self.name = escape_control(value),
            "build" => self.build = Some(escape_control(value)),
            "operations" => self.operations = parse_names(value, Operation::ALL, Operation::name)?,
            "tagged-only" => {
                self.tagged_only = parse_names(
                    value,
                    &[Operation::Decode, Operation::Encode],
                    Operation::name,
                )?
            }
            "kinds" => self.kinds = parse_names(value, Kind::ALL, format_kind)?,
            "targets" => self.targets.extend(
                value
                    .split_whitespace()
                    .map(str::parse)
                    .collect::<Result<Vec<TargetRange>, _>>()?,
            ),
            "obfuscation" => self.obfuscation = parse_flag(value)?,
            "runtime" => self.runtime = parse_flag(value)?,
            "max-processes" => {
                self.max_processes =
                    Some(value.parse().map_err(|_| DeclarationError::InvalidCount)?)
            }
            "process" => {
                self.process = Some(
                    Setting::parse_fields(value)
                        .map_err(|error| DeclarationError::InvalidProcess(error.to_string()))?,
                )
            }
            _ => return Err(DeclarationError::UnknownKey),
        }
        Ok(())
    }

    /// The lines that [`Self::parse_line`] reads.
    pub fn to_lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!("name {}", self.name),
            format!(
                "operations {}",
                format_names(&self.operations, Operation::name)
            ),
            format!("kinds {}", format_names(&self.kinds, format_kind)),
        ];
        if !self.tagged_only.is_empty() {
            lines.push(format!(
                "tagged-only {}",
                format_names(&self.tagged_only, Operation::name)
            ));
        }
        lines.extend(self.targets.iter().map(|range| format!("targets {range}")));
        lines.extend((!self.obfuscation).then(|| "obfuscation no".into()));
        lines.extend(self.runtime.then(|| "runtime yes".into()));
        lines.extend(
            self.max_processes
                .map(|count| format!("max-processes {count}")),
        );
        lines.extend(
            self.process
                .map(|setting| format!("process {}", setting.format_fields())),
        );
        lines.extend(self.build.iter().map(|build| format!("build {build}")));
        lines
    }
}
