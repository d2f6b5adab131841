//! A decoder with no hard-coded layout. It finds a word's class and a number's value from the
//! runtime's variables and class tables.

#[rustfmt::skip]
#[path = "../../templates/rust/protocol.rs"]
mod protocol;

use protocol::{Process, Reply, Request, Runtime};

fn get_variable(runtime: &Runtime, name: &str) -> u64 {
    let symbol = format!("objc_debug_taggedpointer_{name}");
    runtime.variables.get(&symbol).copied().unwrap_or(0)
}

fn get_class_name(runtime: &Runtime, word: u64) -> Option<String> {
    let get_slot = |shift, mask| word >> get_variable(runtime, shift) & get_variable(runtime, mask);
    let mut name = runtime.classes.get(&get_slot("slot_shift", "slot_mask"))?;
    if name == "__NSUnrecognizedTaggedPointer" {
        let extended = get_slot("ext_slot_shift", "ext_slot_mask");
        name = runtime.ext_classes.get(&extended)?;
    }
    Some(name.clone())
}

fn answer(Process { runtime, .. }: &Process, request: Request) -> Reply {
    let (Request::Class(word) | Request::Decode(word)) = request else {
        return Reply::Unsupported;
    };
    if word & get_variable(runtime, "mask") == 0 {
        return Reply::Untagged;
    }
    let deobfuscated = word ^ get_variable(runtime, "obfuscator");
    let name = get_class_name(runtime, word);
    if matches!(request, Request::Class(_)) {
        return Reply::Class(name);
    }
    if name.as_deref() != Some("__NSCFNumber") {
        return Reply::Opaque;
    }
    let signed = (deobfuscated << get_variable(runtime, "payload_lshift")) as i64;
    let payload = signed >> get_variable(runtime, "payload_rshift");
    Reply::Number(None, payload >> if payload & 8 == 0 { 4 } else { 6 })
}

const DECLARATION: &str = "\
name class lookup
operations class decode
kinds number
targets x86_64-apple-macos10.9.. x86_64-apple-ios-simulator
targets arm64-apple-macos arm64-apple-ios armv7-apple-ios
runtime yes
";

fn main() -> std::io::Result<()> {
    protocol::serve(DECLARATION, answer)
}
