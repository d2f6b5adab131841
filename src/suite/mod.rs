//! The conformance suite: the rules of the format, and the golden vectors that test them.
//!
//! ```
//! use objtag::suite::{self, run_reference};
//!
//! for case in suite::golden_vectors().iter().flat_map(|vector| vector.cases()) {
//!     let answer = run_reference(case.setting.process(), &case.request);
//!     assert!(case.accepts(&answer), "{}", case.id);
//! }
//! ```

mod case;
mod errata;
pub mod export;
pub mod oracle;
mod protocol;
mod reference;
mod rule;
mod setting;
mod vector;

pub use crate::text::answer::Answer;
pub use case::{Case, Operation, Origin, Request};
pub use errata::{Erratum, find_erratum};
pub(crate) use protocol::split_serial;
pub use reference::run_reference;
pub use rule::{BitRange, Grade, Rule, TargetFilter, find_rule, rules};
pub use setting::Setting;
pub use vector::{Direction, VERSION, Vector, VectorError, golden_vectors, parse_vectors};
