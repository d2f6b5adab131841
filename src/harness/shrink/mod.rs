//! Minimizes a failure: its value, and the sequence of requests that must precede it.
//!
//! Both take a closure that executes candidates, so this module does no I/O itself.

mod sequence;
mod value;

pub(super) use sequence::minimize_sequence;
pub(super) use value::minimize_value;
