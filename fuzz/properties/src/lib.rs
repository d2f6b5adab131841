//! The properties of objtag. quickcheck, libFuzzer and the exhaustive checks all run these functions.
//!
//! A property is a function `check_NAME` that takes a generated input, and panics if the property does
//! not hold. `NAME` is also the name of its fuzz target and of its corpus directories.

mod codec;
mod harness;
mod logs;
mod runtime;
mod suite;
mod text;

pub use codec::*;
pub use harness::*;
pub use logs::*;
pub use runtime::*;
pub use suite::*;
pub use text::*;

use arbitrary::{Arbitrary, Unstructured};

/// A property that takes raw bytes.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    /// The name of its fuzz target.
    pub name: &'static str,
    /// Generates an input from the bytes and checks it, as the fuzz target does.
    pub run: fn(&[u8]),
}

/// Generates an input from `bytes`, and passes it to `check`. Does nothing if generation fails.
pub fn run<'a, T: Arbitrary<'a>>(check: fn(T), bytes: &'a [u8]) {
    if let Ok(input) = T::arbitrary_take_rest(Unstructured::new(bytes)) {
        check(input);
    }
}

macro_rules! property_list {
    ($($check:ident),+) => {
        &[$(Property {
            name: stringify!($check).split_at("check_".len()).1,
            run: |bytes| run($check, bytes),
        }),+]
    };
}

/// Every property.
pub const ALL: &[Property] = property_list![
    check_decode,
    check_encode,
    check_envelope,
    check_number,
    check_string,
    check_date,
    check_index_path,
    check_xpc_uint64,
    check_xpc_int64,
    check_recover,
    check_log,
    check_triple,
    check_word,
    check_input,
    check_oracle,
    check_protocol,
    check_vector,
    check_known_failures,
    check_runtime
];
