//! Tests the Rust helper. See transcript.txt.

#[rustfmt::skip]
#[path = "../../templates/rust/protocol.rs"]
mod protocol;

use protocol::{Process, Reply, Request, Value};

fn echo_value(name: &str, value: Value) -> Reply {
    match (name, value) {
        ("bool", Value::Integer(1)) => Reply::Word(None),
        ("bool", _) => Reply::Heap,
        ("xpc-uint64", Value::Integer(value)) => Reply::XpcUint64(value as u64),
        ("xpc-int64", Value::Integer(value)) => Reply::XpcInt64(value as i64),
        (_, Value::Integer(value)) => Reply::Number(None, value as i64),
        ("date", Value::Real(seconds)) => Reply::Date(seconds),
        (_, Value::Real(value)) => Reply::Real(Some("double"), value),
        (_, Value::Text(text)) => Reply::String(text.into()),
        ("index-path", Value::List(indexes)) => Reply::IndexPath(indexes),
        ("index-set", Value::List(members)) => Reply::IndexSet(members),
        ("raw", Value::List(fields)) => Reply::Envelope(fields[0] as u16, fields[1], None),
        (_, Value::List(fields)) => Reply::Other(format!("{name} {} ? {}", fields[0], fields[2])),
    }
}

fn answer(process: &Process, request: Request) -> Reply {
    let Process {
        arch,
        os,
        version: (major, minor),
        environment,
        obfuscator,
        permutation,
        runtime,
    } = process;
    match request {
        Request::Encode(name, value) => echo_value(name, value),
        Request::Decode(0xdead1) => panic!("injected panic"),
        Request::Decode(0xdead2) => std::process::exit(3),
        Request::Decode(0xdead3) => std::process::abort(),
        Request::Decode(word) => Reply::Word(Some(word)),
        Request::Unpack(_) => {
            Reply::String(format!("{arch} {os} {major} {minor} {environment} {obfuscator}").into())
        }
        Request::Slot(_) => Reply::Other(format!("slot {} -", permutation[0])),
        Request::Class(index) => Reply::Class(runtime.ext_classes.get(&index).cloned()),
    }
}

fn main() -> std::io::Result<()> {
    protocol::serve(
        "name echo\noperations decode encode unpack slot class\ntagged-only encode\nruntime yes",
        answer,
    )
}
