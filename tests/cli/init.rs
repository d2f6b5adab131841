//! `objtag init`. `.ci/wheel` runs the Python and JavaScript templates, which need those interpreters.

use crate::common::{Run, run_binary_with_input};
use std::fs;
use std::path::Path;
use tempfile::tempdir;

fn run_init(template: &str, directory: &Path) -> Run {
    run_binary_with_input(&["init", template, directory.to_str().unwrap()], "")
}

fn list_file_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn init_writes_the_files_of_each_template() {
    for (template, expected) in [
        (
            "c",
            &[
                "adapter.c",
                "apple",
                "job",
                "objtag_adapter.h",
                "objtag_runtime.h",
            ][..],
        ),
        ("python", &["adapter.py", "objtag_adapter.py"]),
        (
            "js",
            &["adapter.mjs", "objtag_adapter.d.mts", "objtag_adapter.mjs"],
        ),
        ("c-decoder", &["objtag_decoder.h"]),
        ("rust", &["Cargo.toml", "examples", "tests"]),
    ] {
        let temp_directory = tempdir().unwrap();
        let directory = temp_directory.path().join("missing/parent/directory");
        assert_eq!(run_init(template, &directory).status, 0);
        assert_eq!(list_file_names(&directory), expected);
    }
}

#[test]
fn init_writes_nothing_if_any_file_exists() {
    for name in ["adapter.mjs", "objtag_adapter.mjs", "objtag_adapter.d.mts"] {
        let directory = tempdir().unwrap();
        fs::write(directory.path().join(name), "existing").unwrap();
        let run = run_init("js", directory.path());
        assert_eq!(run.status, 2);
        assert!(
            run.stderr.contains(&format!("{name}\" already exists")),
            "{run:?}"
        );
        assert_eq!(list_file_names(directory.path()), [name]);
        assert_eq!(
            fs::read_to_string(directory.path().join(name)).unwrap(),
            "existing"
        );
    }
}

#[test]
fn init_rejects_a_file_as_the_directory() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = run_init("c", file.path());
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("cannot create the directory"),
        "{run:?}"
    );
}

#[test]
fn init_rust_rejects_a_virtual_workspace() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("Cargo.toml"), "[workspace]\n").unwrap();
    let run = run_init("rust", directory.path());
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("has no [package]"), "{run:?}");
    assert_eq!(list_file_names(directory.path()), ["Cargo.toml"]);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::process::{Command, Output};

    /// Runs `script` in `directory`, with this build of objtag on the PATH.
    fn run_shell(directory: &Path, script: &str) -> Output {
        let binary_directory = Path::new(crate::common::OBJTAG).parent().unwrap().display();
        let path = format!("{binary_directory}:{}", std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command
            .args(["-ec", script])
            .current_dir(directory)
            .env("PATH", path)
            .env_remove("CARGO_TARGET_DIR");
        command.output().unwrap()
    }

    /// Runs `objtag init ARGUMENTS` and then the commands that it prints, and returns their output.
    fn run_printed_commands(directory: &Path, arguments: &str) -> String {
        let output = run_shell(
            directory,
            &format!("eval \"$(objtag init {arguments} | grep '^  ')\""),
        );
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn init_does_not_write_through_a_dangling_symlink() {
        let directory = tempdir().unwrap();
        std::os::unix::fs::symlink("elsewhere", directory.path().join("objtag_adapter.h")).unwrap();
        assert_eq!(run_init("c", directory.path()).status, 2);
        assert_eq!(list_file_names(directory.path()), ["objtag_adapter.h"]);
    }

    #[test]
    fn init_leaves_no_file_after_a_write_error() {
        let directory = tempdir().unwrap();
        // The file size limit allows adapter.mjs, which is written first, but not the helper.
        let output = run_shell(
            directory.path(),
            "trap '' XFSZ; ulimit -f 8; objtag init js .",
        );
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            error.contains("cannot write \"./objtag_adapter.mjs\""),
            "{error}"
        );
        assert_eq!(list_file_names(directory.path()), [""; 0]);
    }

    #[test]
    fn printed_c_commands_pass_in_a_directory_with_shell_metacharacters() {
        let temp_directory = tempdir().unwrap();
        let output = run_printed_commands(temp_directory.path(), r#"c -- "-it's a \$(name)""#);
        // One PASS from `objtag check`, and two from the `job` script, which runs `check` and `fuzz`.
        assert_eq!(output.matches("PASS").count(), 3, "{output}");
        assert_eq!(list_file_names(temp_directory.path()), ["-it's a $(name)"]);
    }

    #[test]
    fn init_rust_creates_a_crate_whose_tests_pass() {
        let directory = tempdir().unwrap();
        assert!(run_printed_commands(directory.path(), "rust .").contains("2 passed; 0 failed"));
    }

    #[test]
    fn init_rust_keeps_the_manifest_and_its_test_detects_a_bug() {
        let temp_directory = tempdir().unwrap();
        let directory = temp_directory.path();
        let manifest = "[package]\nname = \"decoder\"\nversion = \"1.0.0\"\nedition = \"2018\"\n";
        fs::write(directory.join("Cargo.toml"), manifest).unwrap();
        fs::create_dir(directory.join("src")).unwrap();
        fs::write(
            directory.join("src/lib.rs"),
            "pub fn widen(value: i64) -> i64 { value & ((1 << 56) - 1) }",
        )
        .unwrap();
        assert!(run_printed_commands(directory, "rust .").contains("2 passed; 0 failed"));
        assert_eq!(
            fs::read_to_string(directory.join("Cargo.toml")).unwrap(),
            manifest
        );

        let adapter = directory.join("examples/objtag_adapter/main.rs");
        let value = "payload >> if payload & 8 == 0 { 4 } else { 6 }";
        let mutant = fs::read_to_string(&adapter)
            .unwrap()
            .replace(value, &format!("decoder::widen({value})"));
        fs::write(adapter, mutant).unwrap();
        let output = run_shell(directory, "cargo test --test objtag passes_golden_vectors");
        assert!(!output.status.success());
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("zero-extended"),
            "{output:?}"
        );
    }
}
