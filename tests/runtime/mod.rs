//! The runtime model. `spec/rules/runtime.toml` gives the evidence for each test.

mod functions;
mod launch;
mod objects;
mod published_examples;
mod variables;

use crate::common::assert_snapshot;
use objtag::runtime::{
    Class, Contents, DebugVariables, Fault, Guard, Launch, Race, Runtime, Threads, VariablesError,
};
use objtag::{
    Format, Kind, Object, ParameterError, PayloadError, Permutation, Process, Target, Version,
};
use std::collections::HashSet;

const LSB: &str = "x86_64-apple-macos15";
const MSB: &str = "x86_64-apple-ios18-simulator";
const SPLIT: &str = "arm64-apple-ios18";
const SIERRA: &str = "x86_64-apple-macos10.12";
const TOP_BIT: u64 = 1 << 63;
const WIDGET: Option<Class> = Some(Class::new("Widget"));

fn default_launch(target: &str) -> Launch {
    Launch::new(target.parse().unwrap())
}

fn start_runtime(target: &str, random: u64) -> Runtime {
    Runtime::launch(default_launch(target), || random)
}

/// The process of the article on objc4-750, whose obfuscator follows from the words that it printed.
fn make_article_runtime() -> Runtime {
    start_runtime("x86_64-apple-macos10.14", 0x56b1_9f9c_2784_8d66)
}

fn get_class_name(runtime: &Runtime, word: u64) -> &'static str {
    runtime.class_of(word).unwrap().unwrap().name()
}

fn make_string_contents(text: &str) -> Result<Contents, Fault> {
    Ok(Contents::String(text.into()))
}

fn get_error_message<T: std::fmt::Debug>(result: Result<T, impl ToString>) -> String {
    result.map_err(|error| error.to_string()).unwrap_err()
}
