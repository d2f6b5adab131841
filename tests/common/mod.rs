//! Helpers that the test modules share.
#![allow(
    dead_code,
    unused_imports,
    reason = "each test binary and feature set uses a subset"
)]

#[cfg(feature = "cli")]
mod binary;
mod codec;

#[cfg(feature = "cli")]
pub use binary::*;
pub use codec::*;
