//! Compiles the user's sources with clang, as a fuzzer and as an ordinary adapter.

use anyhow::{Context, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HELPER_SOURCE: &str = include_str!("../../../adapters/templates/c/objtag_adapter.h");
const COMMON_FLAGS: [&str; 6] = [
    "-g",
    "-O1",
    "-fno-omit-frame-pointer",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    // Makes a failure that depends on an uninitialized variable reproducible.
    "-ftrivial-auto-var-init=pattern",
];
/// The instrumentation of `-fsanitize=fuzzer-no-link`, without stack depth and indirect call tracing.
const COVERAGE_FLAGS: [&str; 2] = [
    "-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp",
    "-DOBJTAG_GUIDED",
];
/// libFuzzer intercepts these calls to learn the compared strings, so they must not be inlined.
const NO_BUILTIN_FLAGS: [&str; 4] = [
    "-fno-builtin-memcmp",
    "-fno-builtin-bcmp",
    "-fno-builtin-strcmp",
    "-fno-builtin-strncmp",
];
const LIBRARIES: &[&str] = if cfg!(target_os = "macos") {
    &["-lc++"]
} else {
    &["-lstdc++", "-lm", "-ldl", "-lpthread"]
};

/// The two builds of the user's sources.
pub struct Executables {
    /// Linked with libFuzzer and instrumented for coverage.
    pub fuzzer: PathBuf,
    /// An ordinary adapter, on which the harness reproduces and triages a failure.
    pub adapter: PathBuf,
}

/// Returns `CC` if it is clang, and otherwise the first of `clang` and `clang-N` on `PATH`.
fn find_clang() -> anyhow::Result<OsString> {
    let versioned_names = (14..40)
        .rev()
        .map(|version| format!("clang-{version}").into());
    let is_clang = |name: &OsString| {
        let output = Command::new(name).arg("--version").output();
        output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("clang"))
    };
    env::var_os("CC")
        .into_iter()
        .chain(["clang".into()])
        .chain(versioned_names)
        .find(is_clang)
        .context("guided fuzzing needs clang and its sanitizers: install it, or set CC")
}

fn link(command: &mut Command, output: &Path) -> anyhow::Result<()> {
    let status = command.args(LIBRARIES).arg("-o").arg(output).status()?;
    ensure!(
        status.success(),
        "the adapter failed to build. On Debian, the sanitizers are in libclang-rt-dev"
    );
    Ok(())
}

/// Runs clang with the user's `arguments`, and writes both executables to `output_directory`.
pub fn build_executables(
    arguments: &[OsString],
    output_directory: &Path,
) -> anyhow::Result<Executables> {
    let clang = find_clang()?;
    // For sources that have no copy of the helper on their include path.
    fs::write(output_directory.join("objtag_adapter.h"), HELPER_SOURCE)?;
    let create_command = || {
        let mut command = Command::new(&clang);
        command
            .args(COMMON_FLAGS)
            .args(arguments)
            // On a Mac this check breaks the link or reports false crashes. The flag follows
            // `arguments`, which can enable all checks again.
            .arg("-fno-sanitize=function")
            .arg("-I")
            .arg(output_directory)
            .arg("-Wno-unused-command-line-argument");
        command
    };
    let adapter = output_directory.join("adapter");
    link(&mut create_command(), &adapter)?;

    let fuzzer = output_directory.join("fuzzer");
    let driver = env::current_exe()?.with_file_name("libobjtag_guided_driver.a");
    link(
        create_command()
            .args(COVERAGE_FLAGS)
            .args(NO_BUILTIN_FLAGS)
            .args(["-x", "none"])
            .arg(driver),
        &fuzzer,
    )?;
    Ok(Executables { fuzzer, adapter })
}
