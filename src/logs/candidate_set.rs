//! The plausible values of one word under one process's constraints, and the assumptions of each.
//!
//! All thresholds are in bits of evidence: a value with n bits arises by chance once in 2^n words.
//! The less context a log line has for a word, the higher the threshold.

use super::annotation::{Assumption, ConditionalInterpretation};
use super::process_table::{Confidence, ConstraintMatch};
use super::record::{WordContext, WordMatch};
use crate::inference::heuristics::{
    CERTAIN_EVIDENCE_BITS, MAPPED_ADDRESSES, MIN_EVIDENCE_BITS, is_likely_non_object_data,
    may_be_random,
};
use crate::inference::{Candidate, FormatSet, Interpretation, ProcessConstraints};
use crate::{Format, FormatVersion, Value};
use std::cmp::Reverse;

/// The end of the null page. A word below it is often an integer, or a null pointer plus a field offset.
pub(super) const NULL_PAGE_LIMIT: u64 = 0x1_0000;

/// The upper bound of typical field offsets. A fault address below it indicates a null dereference.
const NULL_FIELD_LIMIT: u64 = 0x100;

/// The threshold for a word without context, if the obfuscator is known. Dates, which random words often
/// decode to, are below it.
const UNKNOWN_CONTEXT_MIN_BITS: u32 = 10;

/// The threshold for a register, if the obfuscator is assumed to be zero. A crash report has up to 30
/// registers for each thread.
const UNOBFUSCATED_REGISTER_MIN_BITS: u32 = 17;

/// The threshold for a word without context, if the obfuscator is assumed to be zero. A log can have
/// millions of such words.
const UNOBFUSCATED_UNKNOWN_CONTEXT_MIN_BITS: u32 = 22;

/// Added to the threshold in two cases. An unresolved tag gives a random word seven chances of a plausible
/// value. An unobfuscated split layout occurs only if a developer disables obfuscation.
const UNUSUAL_PROCESS_EXTRA_BITS: u32 = 4;

/// A value with at least this much evidence is unlikely to be random, even if several formats were tried.
const STRONG_EVIDENCE_BITS: u32 = 16;

pub(super) struct CandidateSet<'a> {
    word_match: &'a WordMatch,
    process: ConstraintMatch<'a>,
    /// The candidates that meet their threshold, with the most evidence first.
    candidates: Vec<Candidate>,
    /// Whether an unknown obfuscator may give the word any other value.
    may_be_obfuscated: bool,
}

impl<'a> CandidateSet<'a> {
    /// Returns `None` if the word cannot be an object of `process` in any of `formats`.
    pub fn new(
        word_match: &'a WordMatch,
        process: ConstraintMatch<'a>,
        formats: FormatSet,
    ) -> Option<Self> {
        let word = word_match.word;
        let all_candidates =
            process
                .constraints
                .find_candidates(formats, word, word_match.stated.as_ref());
        let mut set = Self {
            word_match,
            process,
            candidates: Vec::new(),
            may_be_obfuscated: !all_candidates.obfuscated_formats.is_empty(),
        };
        let mut candidates = all_candidates.list;
        candidates.retain(|candidate| candidate.is_canonical && set.is_plausible(candidate));
        candidates.sort_by_key(|candidate| Reverse(candidate.evidence_bits));
        merge_equal_partial_values(&mut candidates);
        set.candidates = candidates;

        let may_be_object = if may_be_random(word) {
            set.may_be_obfuscated || !set.candidates.is_empty()
        } else {
            // An obfuscated word always looks random.
            process.constraints.partial_obfuscator() == 0 && !set.candidates.is_empty()
        };
        may_be_object.then_some(set)
    }

    /// Chooses between two processes with the same PID, for a word that is logged between their lines.
    pub fn select_likelier_process(earlier: Self, later: Self) -> Self {
        let mut selected_set = std::cmp::max_by_key(later, earlier, |set| {
            let bits = set
                .candidates
                .first()
                .map_or(0, |candidate| candidate.evidence_bits);
            (
                bits >= CERTAIN_EVIDENCE_BITS,
                set.process.confidence > Confidence::Low,
                bits,
            )
        });
        selected_set.process.confidence = Confidence::Low;
        selected_set
    }

    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    pub fn constraints(&self) -> &ProcessConstraints {
        self.process.constraints
    }

    fn is_plausible(&self, candidate: &Candidate) -> bool {
        let WordMatch { word, context, .. } = *self.word_match;
        let is_object_of_known_process = context == WordContext::Object
            && self.process.confidence > Confidence::Low
            && !self.may_be_obfuscated;
        if is_object_of_known_process || self.word_match.stated_value().is_some() {
            return true;
        }
        if candidate.evidence_bits < self.compute_evidence_threshold(candidate) {
            return false;
        }
        // Integers and addresses have many zeros, so their evidence is overestimated. They also require
        // ASCII text that matches its length field, or a fault below all mapped addresses.
        let is_ascii_string =
            matches!(candidate.value, Some(Value::String(text)) if text.as_bytes().len() < 8);
        let is_unmapped = (NULL_FIELD_LIMIT..MAPPED_ADDRESSES.start).contains(&word);
        match context {
            _ if !is_likely_non_object_data(word) => true,
            WordContext::Object | WordContext::NearClassName => true,
            WordContext::FaultAddress => is_ascii_string || is_unmapped && !self.may_be_obfuscated,
            WordContext::DispatchArgument | WordContext::Register => {
                is_ascii_string && !self.may_be_obfuscated
            }
            WordContext::Unknown => {
                is_ascii_string && !self.may_be_obfuscated && word >= NULL_PAGE_LIMIT
            }
        }
    }

    fn compute_evidence_threshold(&self, candidate: &Candidate) -> u32 {
        let threshold = match self.word_match.context {
            WordContext::Register if self.may_be_obfuscated => UNOBFUSCATED_REGISTER_MIN_BITS,
            WordContext::Unknown if self.may_be_obfuscated => UNOBFUSCATED_UNKNOWN_CONTEXT_MIN_BITS,
            WordContext::Unknown => UNKNOWN_CONTEXT_MIN_BITS,
            _ => MIN_EVIDENCE_BITS,
        };
        let is_unusual = candidate.unresolved_tag_field.is_some()
            || candidate
                .formats_if_unobfuscated
                .iter()
                .any(Format::has_permutation);
        if is_unusual {
            threshold + UNUSUAL_PROCESS_EXTRA_BITS
        } else {
            threshold
        }
    }

    /// Returns the interpretations to report, which are none if the word should get no note.
    pub fn to_interpretations(&self) -> Vec<ConditionalInterpretation> {
        let Some(best_candidate) = self.candidates.first() else {
            let assumption = match self.word_match.context {
                WordContext::Object => None,
                _ if is_likely_non_object_data(self.word_match.word) => return Vec::new(),
                WordContext::NearClassName => None,
                WordContext::DispatchArgument => Some(Assumption::IsObject),
                _ => return Vec::new(),
            };
            return vec![ConditionalInterpretation::new(
                Interpretation::Obfuscated,
                assumption,
            )];
        };
        // Under a known obfuscator, a wrong layout gives values of about the same size as the correct
        // one, so every candidate with any evidence is listed.
        let sufficient_bits = if self.may_be_obfuscated {
            STRONG_EVIDENCE_BITS
        } else {
            1
        };
        let threshold = best_candidate.evidence_bits.min(sufficient_bits);
        self.candidates
            .iter()
            .filter(|candidate| candidate.evidence_bits >= threshold)
            .map(|candidate| ConditionalInterpretation {
                interpretation: candidate.to_interpretation(),
                assumptions: self.find_assumptions(candidate),
            })
            .collect()
    }

    /// Returns what must be true for `candidate` to be the word's value.
    fn find_assumptions(&self, candidate: &Candidate) -> Vec<Assumption> {
        let word_match = self.word_match;
        let is_stated = word_match.stated_value().is_some()
            && (candidate.partial_value.is_none() || candidate.partial_value == word_match.stated);
        let is_confirmed_by_line = is_stated && self.candidates.len() == 1
            || self.may_be_obfuscated && is_value_printed_on_line(candidate, word_match);
        let mut assumptions = Vec::new();
        if is_confirmed_by_line {
            return assumptions;
        }

        let formats = candidate.formats | candidate.formats_if_unobfuscated;
        let needs_zero_obfuscator = !candidate.formats_if_unobfuscated.is_empty();
        if needs_zero_obfuscator {
            assumptions.push(Assumption::Unobfuscated);
        }
        let has_other_candidates =
            self.candidates.len() > 1 && candidate.unresolved_tag_field.is_none();
        if has_other_candidates || self.may_be_obfuscated && !needs_zero_obfuscator {
            assumptions.push(Assumption::Formats(formats));
        }
        if candidate.unresolved_tag_field.is_some() {
            assumptions.push(Assumption::Tag(candidate.envelope.tag()));
        }
        // A wrong obfuscator gives random bits, so a value with enough evidence confirms the process.
        if !is_stated
            && candidate.evidence_bits < CERTAIN_EVIDENCE_BITS
            && self.may_be_wrong_process(formats)
        {
            assumptions.extend(self.process.assumption);
        }
        let is_uncommon_date =
            matches!(candidate.value, Some(Value::Date(_))) && candidate.evidence_bits == 0;
        if is_uncommon_date && formats.iter().any(has_inferred_date_format) {
            assumptions.push(Assumption::InferredDateFormat);
        }
        if self.may_be_other_data(candidate) {
            assumptions.push(Assumption::IsObject);
        }
        assumptions
    }

    /// Returns whether the constraints may belong to another process, in a way that affects the value.
    fn may_be_wrong_process(&self, formats: FormatSet) -> bool {
        let word = self.word_match.word;
        match self.process.confidence {
            Confidence::Low => true,
            Confidence::Assumed => formats
                .iter()
                .any(|format| format.has_obfuscator() && !format.skips_obfuscation(word)),
            Confidence::High => false,
        }
    }

    fn may_be_other_data(&self, candidate: &Candidate) -> bool {
        let word = self.word_match.word;
        match self.word_match.context {
            WordContext::Object | WordContext::NearClassName => false,
            WordContext::FaultAddress => {
                word < NULL_PAGE_LIMIT
                    || candidate.evidence_bits < STRONG_EVIDENCE_BITS && !self.may_be_obfuscated
            }
            _ => candidate.evidence_bits < CERTAIN_EVIDENCE_BITS || is_likely_non_object_data(word),
        }
    }
}

fn has_inferred_date_format(format: Format) -> bool {
    matches!(
        format.version(),
        Some(FormatVersion::Mojave | FormatVersion::Catalina)
    )
}

/// Merges the candidates that differ only in the unknown bits of their payloads.
fn merge_equal_partial_values(candidates: &mut Vec<Candidate>) {
    for index in (1..candidates.len()).rev() {
        let candidate = &candidates[index];
        let first_equal = candidates[..index].iter().position(|other| {
            other.partial_value.is_some()
                && other.partial_value == candidate.partial_value
                && other.unresolved_tag_field == candidate.unresolved_tag_field
        });
        if let Some(first_equal) = first_equal {
            let formats = candidates.remove(index).formats;
            candidates[first_equal].formats |= formats;
        }
    }
}

/// Returns whether the line also prints the value of `candidate`, in any form that is unlikely by chance.
fn is_value_printed_on_line(candidate: &Candidate, word_match: &WordMatch) -> bool {
    let Some(line_text) = &word_match.line_text else {
        return false;
    };
    let value = match candidate.value {
        Some(Value::String(text)) => text.as_str().to_owned(),
        Some(Value::Number(number)) if candidate.evidence_bits >= STRONG_EVIDENCE_BITS => {
            number.value().to_string()
        }
        Some(Value::Date(date)) => {
            // The minutes and seconds are the same in most time zones.
            let seconds = date.seconds() as i64;
            format!("{:02}:{:02}", seconds / 60 % 60, seconds % 60)
        }
        _ => return false,
    };
    let is_token_byte = |byte: Option<&u8>| {
        byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"$._[]".contains(byte))
    };
    line_text.split_at_word().into_iter().any(|text| {
        memchr::memmem::find_iter(text, &value).any(|start| {
            !is_token_byte(text[..start].last()) && !is_token_byte(text.get(start + value.len()))
        })
    })
}
