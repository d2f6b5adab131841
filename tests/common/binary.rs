//! Helpers that run the `objtag` binary.

pub const OBJTAG: &str = env!("CARGO_BIN_EXE_objtag");

/// The exit status and the output of a run of the binary.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run_binary_with_input(args: &[&str], input: impl Into<Vec<u8>>) -> Run {
    let mut command = assert_cmd::Command::new(OBJTAG);
    let output = command
        .args(args)
        .env_remove("CLICOLOR_FORCE")
        .write_stdin(input)
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        status: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

/// Runs the binary with the arguments in `line`, which are separated by spaces.
pub fn run_binary(line: &str) -> Run {
    run_binary_with_input(&line.split(' ').collect::<Vec<_>>(), "")
}
