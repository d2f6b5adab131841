//! An objtag adapter: connects a tagged pointer decoder to the conformance suite.
//!
//! Replies use standard output, so log to standard error.

mod protocol;

use protocol::{Process, Reply, Request};

/// REPLACE THE BODY WITH A CALL TO YOUR DECODER. This sample reads only numbers.
fn answer(process: &Process, request: Request) -> Reply {
    let Request::Decode(word) = request else {
        return Reply::Unsupported;
    };
    let is_intel = process.arch == "x86_64";
    let word = word ^ process.obfuscator;
    let is_tagged = if is_intel { word & 1 } else { word >> 63 } == 1;
    let tag_field = if is_intel { word >> 1 } else { word } & 7;
    let payload = if is_intel { word } else { word << 1 } as i64 >> 4;

    if !is_tagged {
        return Reply::Untagged;
    }
    if tag_field != process.permutation[3] {
        return Reply::Opaque; // tagged, but of a kind that this decoder does not read
    }
    let c_type = None; // or its name, such as Some("int")
    Reply::Number(c_type, payload >> if payload & 8 == 0 { 4 } else { 6 })
}

/// Only what is declared here is tested, so list everything that your decoder handles.
const DECLARATION: &str = "\
name my-decoder
operations decode
kinds number
targets x86_64-apple-macos10.9.. arm64-apple-macos arm64-apple-ios14..
";

fn main() -> std::io::Result<()> {
    protocol::serve(DECLARATION, answer)
}
