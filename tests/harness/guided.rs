//! `harness::guided`, the body of a user's cargo-fuzz target.

use super::support::*;
use objtag::harness::{self, Implementation};
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::{env, fs};

/// The report of the first finding in 20,000 random inputs.
fn find_first_failure(implementation: &mut impl Implementation) -> Option<String> {
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), [0; 40]);
    let run = AssertUnwindSafe(|| {
        for _ in 0..20_000 {
            rng.fill(&mut bytes);
            harness::guided(implementation, &bytes);
        }
    });
    panic::catch_unwind(run)
        .err()
        .map(|payload| *payload.downcast().unwrap())
}

/// `guided` reads the environment and writes to the working directory, so the test runs itself in a
/// subprocess.
#[test]
fn guided_ignores_a_known_bug_and_panics_on_a_new_one() {
    if env::var_os("OBJTAG_KNOWN_FAILURES").is_none() {
        let directory = TestDir::new();
        directory.write("known", "[bugs]\nzero-extended = ''");
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .arg("guided_ignores_a_known_bug")
            .current_dir(directory.path(""))
            .env("OBJTAG_KNOWN_FAILURES", "known");
        let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
        return assert!(output.contains("ok. 1 passed"), "{output}");
    }
    assert_eq!(
        find_first_failure(&mut make_number_decoder(|value| value)),
        None
    );
    assert_eq!(
        find_first_failure(&mut make_stub(&[], keep_reply).with_bugs(&["zero-extended"])),
        None
    );
    assert!(!fs::exists("objtag-failures.jsonl").unwrap());

    let report = find_first_failure(&mut make_number_decoder(i128::abs)).unwrap();
    assert!(
        report.contains("actual    ") && report.contains(" to -1\n"),
        "{report}"
    );
    assert!(
        fs::read_to_string("objtag-failures.jsonl")
            .unwrap()
            .contains("\"number\"")
    );
}
