//! The reference implementation. It needs neither `std` nor an allocator, and never panics.
//!
//! Start at [`Process`], which converts between words and envelopes. `payloads.rs` lists every kind of
//! payload, and each kind has a file with its bit fields and limits.
#![cfg_attr(
    not(feature = "std"),
    allow(
        dead_code,
        reason = "only the diagrams use the labels of the bit fields"
    )
)]

mod bits;
mod collections;
mod date;
mod decode_only;
mod envelope;
mod error;
mod format;
mod macros;
mod number;
mod object_id;
mod payloads;
mod permutation;
mod process;
mod string;
mod tag;
mod target;
mod triple;
mod xpc;

pub use collections::*;
pub use date::Date;
pub use decode_only::{IndirectString, MappedString, UtType};
pub use envelope::Envelope;
pub use error::{DecodeError, EncodeError, NoncanonicalError, ParameterError, PayloadError};
pub use format::{Format, FormatVersion, Layout};
pub(crate) use macros::{const_try, error_enum, string_enum};
pub use number::{Number, NumberType};
pub use object_id::ObjectId;
pub use payloads::{Kind, Object, Value};
pub use permutation::Permutation;
pub use process::{Process, Slot};
pub use string::TaggedString;
pub use tag::Tag;
pub use target::{Arch, Environment, Os, Target, TargetError, Version};
