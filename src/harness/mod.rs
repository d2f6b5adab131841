//! Runs the conformance suite against another implementation.
//!
//! An implementation in Rust needs one trait to be checked in its own `cargo test`:
//!
//! ```
//! use objtag::harness::{self, Capabilities, CheckOptions, Implementation};
//! use objtag::suite::{Answer, Operation, Request, Setting};
//!
//! struct MyDecoder;
//!
//! impl Implementation for MyDecoder {
//!     fn capabilities(&self) -> Capabilities {
//!         Capabilities {
//!             kinds: vec![objtag::Kind::Number],
//!             targets: vec!["x86_64-apple-macos10.9..".parse().unwrap()],
//!             ..Capabilities::new("my-decoder", [Operation::Decode])
//!         }
//!     }
//!
//!     fn answer(&mut self, setting: &Setting, request: &Request) -> Answer {
//!         let Request::Decode(word) = *request else { return Answer::Unsupported };
//!         let bits = word ^ setting.process().obfuscator();
//!         match bits & 0xf {
//!             _ if word & 1 == 0 => Answer::Untagged,
//!             7 => Answer::Number { ty: None, value: (bits as i64 >> 8).into() },
//!             _ => Answer::Opaque,
//!         }
//!     }
//! }
//!
//! harness::check(&mut MyDecoder, &CheckOptions::default()).assert_passed();
//! ```
//!
//! Any other implementation is an [`Adapter`]: a program that speaks the adapter protocol.
//!
//! # Design
//!
//! ```text
//! generator -> executor -> verdict -> baseline -> Report::passed
//!                                         \-> unexpected failures -> triage, shrink -> report
//! ```
//!
//! | Module | Responsibility | Sends requests |
//! |---|---|---|
//! | `generator` | Makes cases from the vectors or a seed, and fits them to the declaration | no |
//! | `executor` | Returns the [`Outcome`] of each case: a reply, a crash, a timeout or a protocol error | yes |
//! | `verdict` | Compares an outcome with the expected reply, and gives an immutable [`CaseResult`] | no |
//! | `baseline` | Compares the failures with the [`KnownFailures`] | no |
//! | `triage`, `shrink` | Group the unexpected failures into [`Finding`]s, with minimal examples | yes |
//! | `report` | Decides whether the run [passed](Report::passed), and formats it | no |
//! | `runner` | [`check`], [`fuzz`], [`guided`] and [`record`], which call the above in order | no |

mod baseline;
pub mod bugs;
mod capabilities;
mod config;
mod error;
mod escape;
mod executor;
mod filter;
pub mod fs;
mod generator;
mod group;
mod input;
mod outcome;
mod phrases;
mod protocol;
mod reference;
mod report;
mod runner;
mod server;
mod shrink;
mod targets;
#[cfg(test)]
mod testing;
mod triage;
mod vector_file;
mod verdict;

pub use baseline::{BaselineParseError, FuzzConfig, KnownFailures};
pub use capabilities::{Capabilities, DeclarationError};
pub use error::RunError;
pub use executor::{Adapter, AdapterOptions, Executor, Implementation};
pub use filter::{Filter, FilterError};
pub use input::TestInput;
pub use outcome::{ExecutionError, ExecutionErrorKind, Outcome};
pub use reference::Reference;
pub use report::{Report, VerdictCounts};
pub use runner::check::{CheckOptions, check};
pub use runner::fuzz::{FuzzOptions, Shard, fuzz};
pub use runner::guided::{GuidedFuzzer, GuidedSetupError, guided};
pub use runner::record::{RecordOptions, RecordOutcome, Recording, record};
pub use server::serve;
pub use targets::{TargetRange, released_targets};
pub use triage::{Finding, FindingStatus, derive_steps};
pub use vector_file::append_vectors;
pub use verdict::{CaseResult, Verdict};
