//! Recovery of a process's obfuscator and permutation from facts.

use crate::Format;
use crate::inference::{ConstraintError, Fact, FormatSet, ProcessConstraints};

/// Facts that cannot all be true of one process.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConflictError {
    /// One fact is impossible by itself.
    #[error("{reason}")]
    ImpossibleFact {
        /// The index of the fact.
        index: usize,
        /// Why it is impossible.
        reason: ConstraintError,
    },
    /// Each fact is possible, but some contradict each other.
    #[error("they imply different obfuscators or permutations")]
    InconsistentFacts {
        /// The indexes of a minimal set of such facts: without any one of them, the others agree.
        indexes: Vec<usize>,
    },
}

impl ConflictError {
    /// Returns the indexes of the facts that are in conflict.
    pub fn fact_indexes(&self) -> &[usize] {
        match self {
            Self::ImpossibleFact { index, .. } => std::slice::from_ref(index),
            Self::InconsistentFacts { indexes } => indexes,
        }
    }
}

/// Computes what `facts` imply about the obfuscation of one process of `format`.
///
/// If `format` is `None`, the facts also narrow down the format.
///
/// ```
/// let facts = ["0x56b19f9c2784f641=int:123".parse()?];
/// let process = objtag::logs::recover(None, &facts)?;
/// assert_eq!(process.obfuscator(), Some(0x56b1_9f9c_2784_8d66));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If no process of `format` satisfies all the facts.
pub fn recover(
    format: impl Into<Option<Format>>,
    facts: &[Fact],
) -> Result<ProcessConstraints, ConflictError> {
    let format = format.into();
    let unconstrained = ProcessConstraints::from(format.map_or(FormatSet::all(), FormatSet::from));
    for (index, fact) in facts.iter().enumerate() {
        if let Err(reason) = unconstrained.with_fact(fact) {
            return Err(ConflictError::ImpossibleFact { index, reason });
        }
    }
    let apply_facts = |indexes: &[usize]| {
        indexes
            .iter()
            .try_fold(unconstrained.clone(), |constraints, &index| {
                constraints.with_fact(&facts[index])
            })
    };
    let mut indexes: Vec<usize> = (0..facts.len()).collect();
    if let Ok(constraints) = apply_facts(&indexes) {
        return Ok(match format {
            Some(_) => constraints,
            None => constraints.prefer_unobfuscated(),
        });
    }
    // Remove each fact without which the conflict remains.
    for index in (0..facts.len()).rev() {
        indexes.remove(index);
        if apply_facts(&indexes).is_ok() {
            indexes.insert(index, index);
        }
    }
    Err(ConflictError::InconsistentFacts { indexes })
}
