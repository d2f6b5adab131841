//! Runs the installed `objtag` on `examples/objtag_adapter`.

use std::process::Command;

fn assert_succeeds(command: &mut Command) {
    let message = format!("cannot run {:?}; is it on PATH?", command.get_program());
    let output = command.output().expect(&message);
    print!("{}", String::from_utf8_lossy(&output.stdout));
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{:?} failed", command);
}

fn run_objtag(arguments: &str) {
    let cargo = env!("CARGO");
    let example = ["--quiet", "--example", "objtag_adapter"];
    // Build first, so that compiling does not count toward objtag's startup timeout.
    assert_succeeds(Command::new(cargo).arg("build").args(example));

    let mut objtag = Command::new("objtag");
    objtag.args(arguments.split(' '));
    if std::path::Path::new("known-failures.toml").exists() {
        objtag.args(["--known-failures", "known-failures.toml"]);
    }
    assert_succeeds(objtag.args(["--", cargo, "run"]).args(example));
}

#[test]
fn passes_golden_vectors() {
    run_objtag("check --suite-version 4");
}

#[test]
fn passes_generated_cases() {
    run_objtag("fuzz --suite-version 4 --cases 100000 --seed 1");
}
