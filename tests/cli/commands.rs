//! The help, the man pages, the completions and file errors.

use crate::common::{run_binary, run_binary_with_input};

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(
        run_binary_with_input(&["man", directory.path().to_str().unwrap()], "").status,
        0
    );
    let (help, completions) = (
        run_binary("--help").stdout,
        run_binary("completions bash").stdout,
    );
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() >= 8, "{commands:?}");
    for command in commands {
        let help = run_binary(&format!("{command} --help")).stdout;
        assert!(
            help.split_once("\nExample")
                .unwrap()
                .1
                .contains(&format!("objtag {command}")),
            "{command}"
        );
        assert!(
            directory
                .path()
                .join(format!("objtag-{command}.1"))
                .exists()
                && completions.contains(command)
        );
    }
}

#[test]
fn missing_vectors_file_gives_one_error_line_and_status_2() {
    let run = run_binary("check --vectors missing.jsonl");
    let cause = std::fs::File::open("missing.jsonl").unwrap_err();
    assert_eq!((run.status, &*run.stdout), (2, ""));
    assert_eq!(
        run.stderr,
        format!("objtag: cannot read \"missing.jsonl\": {cause}\n")
    );
}
