//! The integration tests. They form one binary, which compiles and links faster than one per directory.
//!
//! Select a directory by its module path, as in `cargo test --test integration codec::`.
//! `codec` builds with no features and `golden` with `std` alone, which keeps mutation testing fast.

mod common;

mod codec;
#[cfg(feature = "std")]
mod golden;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod corpus;
#[cfg(feature = "cli")]
mod harness;
#[cfg(feature = "cli")]
mod logs;
#[cfg(feature = "cli")]
mod properties;
#[cfg(feature = "cli")]
mod runtime;
#[cfg(feature = "cli")]
mod spec;
