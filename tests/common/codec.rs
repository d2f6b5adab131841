//! Helpers that need only the codec, so that its tests can be built without the rest of the crate.

use objtag::{Object, Permutation, Process, Target};

/// Compares `text` with `snapshots/NAME.snap`.
pub fn assert_snapshot(name: &str, text: &str) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots");
    insta::with_settings!({ snapshot_path => path, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// A process of this target, without obfuscation.
pub fn make_unobfuscated_process(triple: &str) -> Process {
    Process::new(triple.parse::<Target>().unwrap().format())
}

/// An obfuscated process of each layout: lsb, msb and split.
pub fn make_obfuscated_processes() -> [Process; 3] {
    let permutation = Permutation::new([2, 0, 4, 5, 3, 6, 1, 7]).unwrap();
    [
        make_unobfuscated_process("x86_64-apple-macos15").with_obfuscator(0x38c0_c8fd_0e25_7178),
        make_unobfuscated_process("x86_64-apple-ios18-simulator")
            .with_obfuscator(0x1811_ac06_cbd3_f5e0),
        make_unobfuscated_process("arm64-apple-ios18")
            .with_permutation(permutation)
            .unwrap()
            .with_obfuscator(0x34fa_2748_5db3_1540),
    ]
    .map(Result::unwrap)
}

/// Formats a table row with `object`, followed by its word and decoded value, or by its encode error.
pub fn format_encoding_row(process: &Process, object: Object<'_>) -> String {
    let result = match process.encode(object) {
        Ok(word) => format!("{word:#018x}  {}", process.decode(word).unwrap()),
        Err(error) => format!("heap: {error}"),
    };
    format!("{:32}{result}\n", format!("{object:?}"))
}
