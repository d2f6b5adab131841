//! The console examples in the README and the manual. Their Rust examples are doctests.

use std::path::Path;

#[test]
fn console_examples_match_actual_output() {
    let objtag = Path::new(env!("CARGO_BIN_EXE_objtag"));
    let binary_directory = objtag.parent().unwrap().to_str().unwrap();
    trycmd::TestCases::new()
        .register_bin("objtag", objtag)
        .env("PATH", binary_directory)
        .case("README.md")
        .case("docs/*.md");
}
