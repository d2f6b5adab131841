//! Tests a small decoder against the golden vectors: `cargo run --example test_decoder`.
//!
//! To use this in your own project, put the body of `main` in a `#[test]` function.

use objtag::Kind;
use objtag::harness::{self, Capabilities, CheckOptions, Implementation};
use objtag::suite::{Answer, Operation, Request, Setting};

/// The code under test: it returns the value of a tagged `NSNumber` on an Intel Mac.
fn decode_number(word: u64, obfuscator: u64) -> Option<i64> {
    let deobfuscated = word ^ obfuscator;
    // The low four bits are the tag bit and tag 3. The shift must be arithmetic: with an unsigned
    // shift, the check fails on negative numbers.
    (deobfuscated & 0xf == 7).then_some(deobfuscated.cast_signed() >> 8)
}

struct NumberDecoder;

impl Implementation for NumberDecoder {
    /// Declares what the decoder supports.
    fn capabilities(&self) -> Capabilities {
        let targets = "x86_64-apple-macos10.9..".parse();
        Capabilities {
            kinds: vec![Kind::Number],
            targets: vec![targets.expect("the target range is valid")],
            ..Capabilities::new("number-decoder", [Operation::Decode])
        }
    }

    fn answer(&mut self, setting: &Setting, request: &Request) -> Answer {
        let Request::Decode(word) = *request else {
            return Answer::Unsupported;
        };
        if word & 1 == 0 {
            return Answer::Untagged;
        }
        match decode_number(word, setting.process().obfuscator()) {
            // `ty: None` means that the decoder does not report the C type.
            Some(value) => Answer::Number {
                ty: None,
                value: value.into(),
            },
            None => Answer::Opaque,
        }
    }
}

fn main() {
    // On a failure, this panics with the same report that `objtag check` prints.
    harness::check(&mut NumberDecoder, &CheckOptions::default()).assert_passed();
    println!("the decoder passes");
}
