//! Decoding of words whose process is only partly known.
//!
//! [`ProcessConstraints`] holds what is known of a process: its possible formats, and some bits of
//! its obfuscator. Each [`Fact`] narrows it, and [`ProcessConstraints::decode`] lists every
//! [`Interpretation`] of a word that remains possible.

mod candidate;
mod decoding;
mod fact;
mod format_set;
pub(crate) mod heuristics;
mod interpretation;
pub(crate) mod json;
mod obfuscation;
mod process_constraints;
mod swift;
mod value_constraint;

pub(crate) use candidate::Candidate;
pub use decoding::{Alternative, Decoding, TargetAssumption};
pub use fact::Fact;
pub use format_set::FormatSet;
pub use interpretation::Interpretation;
pub use process_constraints::ProcessConstraints;
pub use swift::SwiftWord;
pub use value_constraint::{ConstraintError, ValueConstraint};
