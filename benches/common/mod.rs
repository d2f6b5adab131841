//! Helpers for the benchmarks: input generation, C compilation and table output.
#![allow(dead_code, reason = "each benchmark uses a subset")]

use objtag::suite::Setting;
use objtag::{Object, Permutation};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Generates a randomly obfuscated setting for each layout: lsb, msb and split.
pub fn generate_settings(rng: &mut fastrand::Rng) -> [Setting; 3] {
    [
        "x86_64-apple-macos15",
        "arm64-apple-ios13",
        "arm64-apple-ios18",
    ]
    .map(|triple| {
        let target: objtag::Target = triple.parse().unwrap();
        let permutation = Permutation::from_index(if target.format().has_permutation() {
            rng.u16(..)
        } else {
            0
        });
        Setting::new(
            target,
            rng.u64(..) & target.format().obfuscator_mask(),
            permutation,
        )
        .unwrap()
    })
}

/// Generates a string that can be tagged, with a random length from 1 to 11.
pub fn generate_string(rng: &mut fastrand::Rng, setting: &Setting) -> String {
    let (length, table) = (rng.usize(1..=11), setting.process().format().string_table());
    let generate_character = |_| match length {
        ..8 => rng.u8(b' '..=b'~'),
        8 | 9 => table[rng.usize(..64)],
        _ => table[rng.usize(..32)],
    };
    (0..length)
        .map(generate_character)
        .map(char::from)
        .collect()
}

/// Generates a word of one of `kinds`, in which `n` is a number, `s` a string and `d` a date.
pub fn generate_word(rng: &mut fastrand::Rng, setting: &Setting, kinds: &str) -> u64 {
    let text = generate_string(rng, setting);
    let object = match (kinds.as_bytes()[rng.usize(..kinds.len())], rng.u8(..4)) {
        (b's', _) => Object::String(&text),
        (b'd', _) => Object::Date(rng.f64() * 1e9),
        (_, 0) => Object::Short(rng.i16(..)),
        (_, 1) => Object::Int(rng.i32(..)),
        (_, 2) => Object::Double(rng.i32(..).into()),
        _ => Object::Long(rng.i64(..) >> rng.u8(9..64)),
    };
    setting.process().encode(object).unwrap()
}

/// Compiles the program `name` in `directory` with `cc -O2` and `arguments`, and returns its path.
pub fn compile_c(directory: &Path, name: &str, arguments: &[&str]) -> PathBuf {
    let program = directory.join(name);
    let status = Command::new("cc")
        .args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(&program)
        .args(arguments)
        .status();
    assert!(status.expect("the baselines need a C compiler").success());
    program
}

pub fn print_table_header() {
    println!("| Operation | objtag | Baseline | Speed-up |\n|---|---|---|---|");
}

pub fn print_row(name: &str, objtag: f64, baseline: f64, unit: &str) {
    println!(
        "| {name} | {objtag:.2} {unit} | {baseline:.2} {unit} | {:.2} |",
        baseline / objtag
    );
}
