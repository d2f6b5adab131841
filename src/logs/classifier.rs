//! Decides which records get an annotation, and what it says.

use super::annotation::{
    Annotation, Assumption, ConditionalInterpretation, Conflict, FalsePositiveKind, Hint,
};
use super::candidate_set::{CandidateSet, NULL_PAGE_LIMIT};
use super::error::Warning;
use super::process_table::ProcessTable;
use super::record::{
    Attribution, Batch, Content, Origin, Position, ProcessId, Record, WordContext, WordMatch,
};
use crate::inference::heuristics::{
    MIN_EVIDENCE_BITS, has_isa_magic_bits, is_likely_non_object_data, may_be_random,
};
use crate::inference::{
    Candidate, FormatSet, Interpretation, ProcessConstraints, SwiftWord, ValueConstraint,
};
use crate::{Kind, Layout, Value};

/// How many annotations of a line are searched for duplicates. It keeps the time for a long line linear.
const MAX_PENDING_ANNOTATIONS: usize = 256;

/// These bits are zero in the payload of any small value, so in one process all such words share them.
const SHARED_BITS_MASK: u64 = 0x0fff_ff00_0000_0000;

/// An annotation, and the offset of its word in the log.
struct LocatedAnnotation {
    annotation: Annotation,
    offset: u64,
    process: ProcessId,
}

/// The last word that the log showed to be an object. A register may hold it too.
struct LastObject {
    process: ProcessId,
    word: u64,
    class: Option<ValueConstraint>,
    /// Whether no known obfuscator fitted it.
    is_undecoded: bool,
}

pub(super) struct Classifier {
    pub table: ProcessTable,
    last_object: Option<LastObject>,
    target_mismatch: Option<Warning>,
}

/// When the keys and printed values of a record are added to the process table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// The caller has added them in an earlier pass, so later records explain earlier ones.
    AlreadyAdded,
    /// They are added just before the record is classified.
    AddInOrder,
}

impl Classifier {
    pub fn new(user_constraints: &ProcessConstraints) -> Self {
        Self {
            table: ProcessTable::new(user_constraints),
            last_object: None,
            target_mismatch: None,
        }
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        let too_many_processes = self
            .table
            .has_evicted()
            .then_some(Warning::TooManyProcesses);
        let invalid_key = self
            .table
            .invalid_key_line()
            .map(|line| Warning::InvalidKey { line });
        [self.target_mismatch, invalid_key, too_many_processes]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Calls `emit` with each annotation of `batch` and the offset of its word. A word that its line
    /// repeats gets only one.
    pub fn classify_batch(
        &mut self,
        batch: Batch,
        evidence: Evidence,
        mut emit: impl FnMut(u64, Annotation),
    ) {
        let mut line_annotations: Vec<LocatedAnnotation> = Vec::new();
        let mut records = batch.records.into_iter();
        while let Some(record) = records.next() {
            if evidence == Evidence::AddInOrder {
                self.table.add_evidence(&record);
            }
            let (Position { offset, line }, process) = (record.position, record.origin.process);
            if let Some(annotation) = self.classify_record(record) {
                push_deduplicated(
                    &mut line_annotations,
                    LocatedAnnotation {
                        annotation,
                        offset,
                        process,
                    },
                );
            }
            let is_end_of_line = records
                .as_slice()
                .first()
                .is_none_or(|next| next.position.line != line);
            if is_end_of_line || line_annotations.len() == MAX_PENDING_ANNOTATIONS {
                for located in line_annotations.drain(..) {
                    emit(located.offset, located.annotation);
                }
            }
        }
        self.table.evict_before(batch.end_offset);
    }

    fn classify_record(
        &mut self,
        Record {
            position,
            origin,
            content,
        }: Record,
    ) -> Option<Annotation> {
        if self.table.contradicts_target(&origin) {
            self.target_mismatch = Some(Warning::TargetMismatch {
                formats: origin.formats,
            });
        }
        match content {
            Content::Word(word_match) => self.classify_word(position, &origin, word_match),
            Content::Key(_) => self.reclassify_last_object(position, origin),
        }
    }

    /// Decodes the last object with a key that follows it. A stream cannot return to the object's own line.
    fn reclassify_last_object(
        &mut self,
        position: Position,
        mut origin: Origin,
    ) -> Option<Annotation> {
        let object = self
            .last_object
            .as_ref()
            .filter(|object| object.is_undecoded && object.process == origin.process)?;
        let word_match = WordMatch {
            stated: object.class.clone(),
            ..WordMatch::new(object.word, WordContext::Object)
        };
        // Outside an event, nothing shows that the process stayed the same between the two records.
        if origin.attribution != Attribution::Event {
            origin.attribution = Attribution::Assumed;
        }
        let process = self.table.find_constraints(position, &origin).next()?;
        let set = CandidateSet::new(&word_match, process, self.table.find_formats(&origin))?;
        let interpretations = set.to_interpretations();
        let annotation = Some(Annotation::new(position.line, word_match, interpretations))
            .filter(Annotation::has_value)?;
        self.last_object = None;
        Some(annotation)
    }

    fn classify_word(
        &mut self,
        position: Position,
        origin: &Origin,
        mut word_match: WordMatch,
    ) -> Option<Annotation> {
        if is_swift_placeholder(&word_match) {
            return Some(annotate_false_positive(
                position,
                word_match,
                FalsePositiveKind::SwiftPlaceholder,
            ));
        }
        let original_context = word_match.context;
        self.match_register_to_last_object(origin, &mut word_match);
        let is_object = word_match.context == WordContext::Object;
        let mut formats = self.table.find_formats(origin);
        if let Some(arch) = word_match.register.and_then(|register| register.arch) {
            formats = formats & FormatSet::for_arch(arch);
        }

        let mut processes = self.table.find_constraints(position, origin).peekable();
        let has_known_process = processes.peek().is_some();
        let known_set = processes
            .filter_map(|process| CandidateSet::new(&word_match, process, formats))
            .reduce(CandidateSet::select_likelier_process);
        let is_undecoded = is_object && known_set.is_none();
        // The table has accepted every credible printed value, so one that fits no known process is a conflict.
        let set = match known_set {
            None if word_match.stated_value().is_none() => {
                CandidateSet::new(&word_match, self.table.unconstrained(), formats)
            }
            set => set,
        };
        if let Some(kind) = find_false_positive(&word_match, set.as_ref(), formats) {
            return is_object.then(|| annotate_false_positive(position, word_match, kind));
        }

        let is_free_form = word_match.line_text.is_some();
        let mut annotation = match set {
            Some(set) => {
                let interpretations = set.to_interpretations();
                let obfuscator = set.constraints().obfuscator();
                annotate_value(position, word_match, interpretations, obfuscator)?
            }
            None if is_object => annotate_conflict(
                position,
                word_match,
                self.table.unconstrained().constraints,
                formats,
            )?,
            None => return None,
        };
        annotation.is_fault_address = original_context == WordContext::FaultAddress;
        let is_undecoded = is_undecoded && annotation.conflict.is_none();
        if annotation.is_obfuscated() {
            let kind = annotation.stated.as_ref().and_then(ValueConstraint::kind);
            annotation.hint = Some(if is_undecoded && has_known_process {
                self.table.record_mismatch(position, origin);
                Hint::OtherProcess
            } else if is_free_form
                && annotation.conflict.is_none()
                && kind.is_some_and(Kind::is_encodable)
            {
                Hint::NeedsKeyOrValue
            } else {
                Hint::NeedsKey
            });
        }

        if original_context == WordContext::Object
            || annotation.is_fault_address && annotation.word >= NULL_PAGE_LIMIT
        {
            self.last_object = Some(LastObject {
                process: origin.process,
                word: annotation.word,
                class: annotation
                    .stated
                    .as_ref()
                    .and_then(ValueConstraint::to_class),
                is_undecoded,
            });
        }
        Some(annotation)
    }

    /// Marks a register as an object if it holds the last object, or a word with the same obfuscator.
    fn match_register_to_last_object(&self, origin: &Origin, word_match: &mut WordMatch) {
        let Some(object) = &self.last_object else {
            return;
        };
        if word_match.register.is_none() || object.process != origin.process {
            return;
        }
        let word = word_match.word;
        if word == object.word {
            word_match.context = WordContext::Object;
            word_match.stated = object.class.clone();
        } else if (word ^ object.word) & SHARED_BITS_MASK == 0
            && may_be_random(word)
            && !is_likely_non_object_data(word)
        {
            word_match.context = WordContext::Object;
        }
    }
}

/// Appends `new`. If there is already an annotation of its word, keeps the more informative one.
fn push_deduplicated(annotations: &mut Vec<LocatedAnnotation>, new: LocatedAnnotation) {
    let to_key = |located: &LocatedAnnotation| {
        let Annotation {
            word,
            register,
            thread,
            ..
        } = located.annotation;
        (word, register, thread, located.process)
    };
    let duplicate = annotations
        .iter_mut()
        .find(|earlier| to_key(earlier) == to_key(&new));
    match duplicate {
        Some(earlier) if earlier.annotation.to_priority() < new.annotation.to_priority() => {
            earlier.annotation = new.annotation;
        }
        Some(_) => {}
        None => annotations.push(new),
    }
}

fn is_swift_placeholder(word_match: &WordMatch) -> bool {
    match SwiftWord::from_word(word_match.word) {
        Some(SwiftWord::Placeholder { offset }) => match word_match.context {
            WordContext::Object => offset == 0,
            context => context == WordContext::FaultAddress,
        },
        _ => false,
    }
}

/// Returns what the word is, if its bit pattern is better evidence than its candidates are.
fn find_false_positive(
    word_match: &WordMatch,
    set: Option<&CandidateSet>,
    formats: FormatSet,
) -> Option<FalsePositiveKind> {
    let word = word_match.word;
    let candidates = set.map_or(&[][..], CandidateSet::candidates);
    let outranks_isa = |candidate: &Candidate| {
        matches!(candidate.value, Some(Value::String(_)))
            || set.is_some_and(|set| set.constraints().partial_obfuscator() != 0)
    };
    let kind = if has_isa_magic_bits(word) && !candidates.iter().any(outranks_isa) {
        FalsePositiveKind::Isa
    } else if word < NULL_PAGE_LIMIT && candidates.is_empty() && word_match.stated_value().is_none()
    {
        FalsePositiveKind::SmallInteger
    } else {
        return None;
    };
    // Both are taken for tagged pointers only in the layout whose tag bit is the lowest.
    let is_tagged = formats
        .iter()
        .any(|format| format.layout() == Some(Layout::Lsb) && format.is_tagged(word));
    is_tagged.then_some(kind)
}

fn annotate_false_positive(
    position: Position,
    word_match: WordMatch,
    kind: FalsePositiveKind,
) -> Annotation {
    let untagged = ConditionalInterpretation::new(Interpretation::Untagged, None);
    Annotation {
        false_positive: Some(kind),
        ..Annotation::new(position.line, word_match, vec![untagged])
    }
}

/// Annotates a word that has `interpretations` in a process with `obfuscator`.
fn annotate_value(
    position: Position,
    word_match: WordMatch,
    interpretations: Vec<ConditionalInterpretation>,
    obfuscator: Option<u64>,
) -> Option<Annotation> {
    if interpretations.is_empty() {
        return None;
    }
    let states_value = word_match.stated_value().is_some();
    let mut annotation = Annotation::new(position.line, word_match, interpretations);
    if states_value
        && matches!(&annotation.interpretations[..], [only] if only.assumptions.is_empty())
    {
        // A partial value reveals the obfuscator only by showing that there is none.
        let is_exact = matches!(annotation.stated, Some(ValueConstraint::Exact(_)));
        annotation.obfuscator = obfuscator.filter(|&obfuscator| is_exact || obfuscator == 0);
        annotation.hint = (is_exact && obfuscator.is_none()).then_some(Hint::NeedsTarget);
    }
    Some(annotation)
}

/// Annotates an object that cannot have the class or the value that its line states.
fn annotate_conflict(
    position: Position,
    word_match: WordMatch,
    unconstrained: &ProcessConstraints,
    formats: FormatSet,
) -> Option<Annotation> {
    let stated_kind = word_match.stated.as_ref()?.kind();
    let candidates = unconstrained.find_candidates(formats, word_match.word, None);
    let best_candidate = candidates.list.iter().max_by_key(|candidate| {
        let has_stated_kind = stated_kind == Some(candidate.envelope.tag().kind());
        (
            candidate.evidence_bits,
            has_stated_kind,
            candidate.is_canonical,
        )
    });
    let (interpretation, conflict) = match best_candidate {
        None => (Interpretation::Untagged, Conflict::WrongTarget),
        Some(best_candidate) if candidates.obfuscated_formats.is_empty() => {
            (best_candidate.to_interpretation(), Conflict::WrongTarget)
        }
        Some(best_candidate)
            if best_candidate.evidence_bits < MIN_EVIDENCE_BITS
                && may_be_random(word_match.word) =>
        {
            (Interpretation::Obfuscated, Conflict::WrongTarget)
        }
        Some(best_candidate) => (best_candidate.to_interpretation(), Conflict::Obfuscated),
    };
    let assumption = (conflict == Conflict::Obfuscated).then_some(Assumption::Unobfuscated);
    let interpretations = vec![ConditionalInterpretation::new(interpretation, assumption)];
    Some(Annotation {
        conflict: Some(conflict),
        ..Annotation::new(position.line, word_match, interpretations)
    })
}
