//! The reference implementation and conformance suite for Apple's Objective-C tagged pointers.
//!
//! A tagged pointer is a 64-bit *word* that holds a small object in place of its address. Its
//! [`Envelope`] is a [`Tag`] and a payload. A [`Process`] turns words into [`Value`]s, and
//! [`Object`]s into words:
//!
//! ```
//! use objtag::{Object, Process, Target, Value};
//!
//! let process = Process::new("x86_64-apple-macos10.12".parse::<Target>()?.format());
//!
//! let Value::String(text) = process.decode(0x01ab_2004_f694_2ca5)? else { panic!() };
//! assert_eq!(text.as_str(), "Intel Iris");
//!
//! let error = process.encode(Object::String("abcdefghij")).unwrap_err();
//! assert_eq!(error.to_string(), "10 characters need the five-bit table, which lacks 'b'");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! With default features off, the crate has only the codec, which is at this root, and the debugger
//! variables of [`runtime`]. It is then `no_std`, with no allocation and no dependencies.
//!
//! | Feature | Adds |
//! |---|---|
//! | `arbitrary` | `Arbitrary` for the codec's types, biased toward the format's boundary values |
//! | `std` | The suite, the harness and the runtime model: all that testing a decoder needs |
//! | `logs` | The log reader and obfuscator recovery, without the harness or the vectors |
//! | `reports` | The HTML and JUnit forms of a report |
//! | `cli` (default) | The `objtag` binary, and all of the above |
#![cfg_attr(not(any(feature = "std", feature = "logs")), no_std)]

// The `arbitrary` crate links `std` in any case, and the generators use it.
#[cfg(all(feature = "arbitrary", not(any(feature = "std", feature = "logs"))))]
extern crate std;

mod codec;
pub use codec::*;

#[cfg(feature = "std")]
pub mod harness;
#[cfg(feature = "logs")]
pub mod inference;
#[cfg(feature = "logs")]
pub mod logs;
pub mod runtime;
#[cfg(feature = "std")]
pub mod suite;
#[cfg(any(feature = "std", feature = "logs"))]
#[cfg_attr(
    not(feature = "std"),
    allow(dead_code, reason = "only the suite uses the adapter protocol")
)]
pub mod text;

#[cfg(feature = "arbitrary")]
pub mod generators;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/validating.md")]
struct ValidatingPage;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/runtime.md")]
struct RuntimePage;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/fuzzing.md")]
struct FuzzingPage;

#[cfg(all(doctest, feature = "logs"))]
#[doc = include_str!("../docs/logs.md")]
struct LogsPage;
