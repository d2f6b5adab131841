//! What is known of a process.

use super::candidate::Candidates;
use super::heuristics::{CERTAIN_EVIDENCE_BITS, may_be_random};
use super::obfuscation::PartialObfuscation;
use super::{ConstraintError, Decoding, Fact, FormatSet, ValueConstraint};
use crate::text::PartialPermutation;
use crate::{Format, Kind, ParameterError, Process, Target};

/// An obfuscator with more known bits than this, all zero, is taken to be zero. It is the evidence
/// for certainty, plus the four bits that the runtime clears in the split layout's tag bit and tag.
const MAX_CHANCE_ZERO_BITS: u32 = CERTAIN_EVIDENCE_BITS + 4;

/// A random obfuscator is below this only once in 2^38 processes or more.
const MIN_PLAUSIBLE_OBFUSCATOR: u64 = 1 << 24;

/// The formats that a process may have, and what is known of its obfuscation under each of them.
///
/// The default allows every process.
///
/// ```
/// use objtag::inference::{Decoding, Interpretation, ProcessConstraints};
///
/// let process = ProcessConstraints::new(Some("x86_64-apple-macos10.14".parse()?), None, None)?;
/// let word = 0x56b1_9f9c_14b6_bc53;
/// assert_eq!(process.decode(word), Decoding::Unique(Interpretation::Obfuscated));
///
/// let process = process.with_fact(&"0x56b19f9c2784f641=int:123".parse()?)?;
/// assert_eq!(process.obfuscator(), Some(0x56b1_9f9c_2784_8d66));
/// assert_eq!(process.decode(word).to_string(), r#"string "123""#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessConstraints {
    /// The possible formats, grouped by what they imply about the obfuscation.
    groups: Vec<(FormatSet, PartialObfuscation)>,
}

impl Default for ProcessConstraints {
    fn default() -> Self {
        Self::from(FormatSet::all())
    }
}

impl From<FormatSet> for ProcessConstraints {
    fn from(formats: FormatSet) -> Self {
        let mut constraints = Self { groups: Vec::new() };
        for format in formats.iter() {
            constraints.insert(format.into(), PartialObfuscation::new(format));
        }
        constraints
    }
}

impl ProcessConstraints {
    /// Creates the constraints for a process with these properties. `None` means unknown, not zero.
    ///
    /// An omitted permutation is the identity if the obfuscator is 0.
    ///
    /// # Errors
    ///
    /// If `target`, or without one every target, rules out `obfuscator` or `permutation`.
    pub fn new(
        target: Option<Target>,
        obfuscator: Option<u64>,
        permutation: Option<PartialPermutation>,
    ) -> Result<Self, ParameterError> {
        let build_obfuscation = |format: Format| {
            let mut obfuscation = PartialObfuscation::new(format);
            if let Some(obfuscator) = obfuscator {
                obfuscation = obfuscation
                    .with_obfuscator(obfuscator)
                    .ok_or(ParameterError::InvalidObfuscator { obfuscator, format })?;
            }
            match permutation {
                Some(permutation) if format.has_permutation() => {
                    obfuscation.permutation = permutation
                }
                Some(permutation) if permutation != obfuscation.permutation => {
                    return Err(ParameterError::PermutationUnsupported);
                }
                _ => {}
            }
            Ok(obfuscation)
        };
        match target.map(Target::format) {
            Some(format) => Ok(Self {
                groups: vec![(format.into(), build_obfuscation(format)?)],
            }),
            None => Self::default()
                .filter_formats(FormatSet::all(), None, |process, _| {
                    build_obfuscation(process.format())
                })
                .map_err(|error| error.expect("the set of all formats is not empty")),
        }
    }

    /// Returns these constraints with `fact` added.
    ///
    /// # Errors
    ///
    /// If `fact` is impossible by itself, or contradicts these constraints.
    pub fn with_fact(&self, fact: &Fact) -> Result<Self, ConstraintError> {
        self.with_word(self.formats(), fact.word, &fact.constraint)
    }

    /// Keeps those of `formats` in which `word` can satisfy `constraint`.
    pub(crate) fn with_word(
        &self,
        formats: FormatSet,
        word: u64,
        constraint: &ValueConstraint,
    ) -> Result<Self, ConstraintError> {
        self.filter_formats(formats, constraint.kind(), |process, obfuscation| {
            obfuscation.with_constraint(process, word, constraint)
        })
        .map_err(|error| error.unwrap_or(ConstraintError::Untagged))
    }

    /// Keeps those of `formats` in which the process can have `obfuscator`.
    pub(crate) fn with_obfuscator(&self, formats: FormatSet, obfuscator: u64) -> Option<Self> {
        self.filter_formats(formats, None, |_, obfuscation| {
            obfuscation.with_obfuscator(obfuscator).ok_or(())
        })
        .ok()
    }

    /// Like [`Self::with_word`], for a value from a log line, which a person may have edited.
    ///
    /// A real obfuscator is zero or random, so this returns `None` if the line implies another.
    pub(crate) fn with_logged_value(
        &self,
        formats: FormatSet,
        word: u64,
        constraint: &ValueConstraint,
    ) -> Option<Self> {
        let mut result = self.with_word(formats, word, constraint).ok()?;
        let is_zero = |(_, obfuscation): &(FormatSet, PartialObfuscation)| {
            obfuscation.known_value == 0
                && (obfuscation.known_mask.count_ones() > MAX_CHANCE_ZERO_BITS
                    || !may_be_random(word))
        };
        if result.groups.iter().any(is_zero) {
            result.groups.retain(is_zero);
            return result.with_obfuscator(formats, 0);
        }
        let is_nearly_zero = result.groups.iter().any(|(_, obfuscation)| {
            obfuscation.known_value | !obfuscation.known_mask < MIN_PLAUSIBLE_OBFUSCATOR
        });
        (may_be_random(word) && !is_nearly_zero).then_some(result)
    }

    /// If the facts imply a zero obfuscator in some format, removes the formats that need another.
    ///
    /// A random obfuscator is very unlikely to make words decode correctly in a different layout.
    pub(crate) fn prefer_unobfuscated(self) -> Self {
        // In a format without obfuscation the obfuscator is zero regardless of any fact.
        let is_proven_zero = self.groups.iter().any(|(formats, obfuscation)| {
            obfuscation.known_value == 0
                && obfuscation.known_mask == u64::MAX
                && formats.iter().any(Format::has_obfuscator)
        });
        if is_proven_zero && let Some(unobfuscated) = self.with_obfuscator(self.formats(), 0) {
            return unobfuscated;
        }
        self
    }

    /// Returns the formats that the process may have.
    pub fn formats(&self) -> FormatSet {
        self.groups
            .iter()
            .fold(FormatSet::EMPTY, |all, &(formats, _)| all | formats)
    }

    /// Returns whether at most one format is possible.
    pub(crate) fn is_format_known(&self) -> bool {
        self.formats().len() <= 1
    }

    /// Returns the mask of the obfuscator's known bits, including those that the runtime always clears.
    pub fn known_bits(&self) -> u64 {
        self.groups.iter().fold(u64::MAX, |mask, (_, obfuscation)| {
            let differing_bits = obfuscation.known_value ^ self.groups[0].1.known_value;
            mask & obfuscation.known_mask & !differing_bits
        })
    }

    /// Returns the obfuscator, with zero for each unknown bit.
    pub fn partial_obfuscator(&self) -> u64 {
        let first = self.groups.first();
        first.map_or(0, |(_, obfuscation)| {
            obfuscation.known_value & self.known_bits()
        })
    }

    /// Returns the obfuscator, if every bit of it is known.
    pub fn obfuscator(&self) -> Option<u64> {
        (self.known_bits() == u64::MAX).then(|| self.partial_obfuscator())
    }

    /// Returns the known entries of the permutation.
    pub fn permutation(&self) -> PartialPermutation {
        let mut permutations = self
            .groups
            .iter()
            .map(|(_, obfuscation)| obfuscation.permutation);
        let first = permutations.next();
        first
            .filter(|&first| permutations.all(|other| other == first))
            .unwrap_or_default()
    }

    /// Returns the process, if its format, obfuscator and permutation are all known.
    pub fn to_process(&self) -> Option<Process> {
        let format = self
            .formats()
            .iter()
            .next()
            .filter(|_| self.is_format_known())?;
        let process = Process::new(format)
            .with_obfuscator(self.obfuscator()?)
            .ok()?;
        process
            .with_permutation(self.permutation().to_permutation()?)
            .ok()
    }

    /// Returns every interpretation that `word` may have in this process.
    pub fn decode(&self, word: u64) -> Decoding {
        let candidates = self.find_candidates(self.formats(), word, None);
        Decoding::from_candidates(word, candidates, self.is_format_known())
    }

    /// Returns what `word` may hold in those of `formats` in which it can satisfy `constraint`.
    pub(crate) fn find_candidates(
        &self,
        formats: FormatSet,
        word: u64,
        constraint: Option<&ValueConstraint>,
    ) -> Candidates {
        let kind = constraint.and_then(ValueConstraint::kind);
        let mut candidates = Candidates::default();
        for &(group, obfuscation) in &self.groups {
            for (formats, process) in (group & formats).group_by_encoding(kind) {
                if !process.format().is_tagged(word) {
                    candidates.untagged_formats |= formats;
                    continue;
                }
                let constrained = match constraint {
                    Some(constraint) => obfuscation.with_constraint(process, word, constraint),
                    None => Ok(obfuscation),
                };
                if let Ok(obfuscation) = constrained {
                    candidates.add_formats(formats, process, obfuscation, word);
                }
            }
        }
        candidates
    }

    /// Keeps those of `formats` for which `update` succeeds, with the obfuscation that it returns.
    /// `update` is called only once for formats that encode `kind` identically.
    ///
    /// If no format remains, returns the last error of `update`, or `None` if it was never called.
    fn filter_formats<E>(
        &self,
        formats: FormatSet,
        kind: Option<Kind>,
        update: impl Fn(&Process, PartialObfuscation) -> Result<PartialObfuscation, E>,
    ) -> Result<Self, Option<E>> {
        let mut result = Self {
            groups: Vec::with_capacity(1),
        };
        let mut last_error = None;
        for &(group, obfuscation) in &self.groups {
            for (formats, process) in (group & formats).group_by_encoding(kind) {
                match update(process, obfuscation) {
                    Ok(updated) => result.insert(formats, updated),
                    Err(error) => last_error = Some(error),
                }
            }
        }
        if result.groups.is_empty() {
            Err(last_error)
        } else {
            Ok(result)
        }
    }

    fn insert(&mut self, formats: FormatSet, obfuscation: PartialObfuscation) {
        match self
            .groups
            .iter_mut()
            .find(|(_, other)| *other == obfuscation)
        {
            Some((group, _)) => *group |= formats,
            None => self.groups.push((formats, obfuscation)),
        }
    }
}
