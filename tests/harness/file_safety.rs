//! No mistyped command destroys a file.

use super::support::*;
use crate::common::OBJTAG;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

const KNOWN_FAILURES: &str = include_str!("../stored/known-failures-2.toml");
const CHECK_ONE_VECTOR: &str = "check --id observed/founding-1/int";

#[test]
fn output_never_replaces_a_file_with_other_contents_or_another_use() {
    let directory = TestDir::new();
    let files = [
        ("known", KNOWN_FAILURES),
        ("vectors", include_str!("../stored/vectors-1.jsonl")),
        ("script", &format!("exec {OBJTAG} adapter")),
        ("adapter.py", "print('hello')"),
        ("index.html", "<!doctype html>\n<title>Mine</title>"),
    ];
    files
        .iter()
        .for_each(|(name, text)| directory.write(name, text));
    symlink("script", directory.path("link")).unwrap();
    for (line, message) in [
        ("check --html @adapter.py", "not an earlier report"),
        ("check --html @index.html", "not an earlier report"),
        ("check --junit @known", "not an earlier report"),
        (
            "fuzz --markdown @vectors -- sh @script",
            "not an earlier report",
        ),
        ("check --known-failures @known --html @known", "same file"),
        ("check --vectors @vectors --junit @./vectors", "same file"),
        ("check --markdown @link -- sh @script", "same file"),
        (
            "check --write-known-failures @script -- sh @script",
            "same file",
        ),
        (
            "check --write-known-failures @adapter.py -- sh @script",
            "cannot read",
        ),
        ("check --write-known-failures @known", "needs the adapter"),
        ("check --save @adapter.py", "cannot read"),
        (
            "check --write-known-failures @new --html @new -- sh @script",
            "same file",
        ),
        ("check --html @new --junit @new", "same file"),
        ("fuzz --save @new --html @new -- sh @script", "same file"),
    ] {
        assert_run(&directory.run(line), 2, &[message]);
    }
    assert!(
        files
            .iter()
            .all(|(name, text)| directory.read(name) == *text)
    );
    assert_run(
        &directory.run("check --vectors @vectors --save @vectors -- sh @script"),
        0,
        &[],
    );
}

#[test]
fn report_replaces_an_empty_file_or_a_report_of_its_own_format() {
    let directory = TestDir::new();
    let options = ["--html", "--junit", "--markdown"];
    for first in options {
        directory.write("report", "");
        assert_run(
            &directory.run(&format!("{CHECK_ONE_VECTOR} {first} @report")),
            0,
            &[],
        );
        for second in options {
            let status = directory
                .run(&format!("{CHECK_ONE_VECTOR} {second} @report"))
                .status;
            assert_eq!(
                status,
                if second == first { 0 } else { 2 },
                "{first} and then {second}"
            );
        }
    }
}

#[test]
fn write_through_a_dangling_symlink_keeps_the_link() {
    let directory = TestDir::new();
    for option in ["--html", "--write-known-failures"] {
        let (link, target) = (format!("link{option}"), format!("target{option}"));
        symlink(&target, directory.path(&link)).unwrap();
        assert_run(
            &directory.run(&format!(
                "{CHECK_ONE_VECTOR} {option} @{link} -- OBJTAG adapter"
            )),
            0,
            &[],
        );
        assert!(
            fs::symlink_metadata(directory.path(&link))
                .unwrap()
                .is_symlink()
        );
        assert!(directory.read(&target).contains("objtag"));
    }
    symlink("cycle", directory.path("cycle")).unwrap();
    assert_run(&directory.run("check --html @cycle"), 2, &["cannot write"]);
}

#[test]
fn report_to_standard_output_is_appended_to_the_log() {
    let directory = TestDir::new();
    directory.write("log", "earlier steps\n");
    let script = format!("$0 {CHECK_ONE_VECTOR} --markdown /dev/stdout --junit /dev/fd/1 >> $1");
    assert!(
        Command::new("sh")
            .args(["-c", &script, OBJTAG, &directory.path("log")])
            .status()
            .unwrap()
            .success()
    );
    let log = directory.read("log");
    assert!(
        log.starts_with("earlier steps\nChecked ")
            && log.contains("\n## Checked")
            && log.contains("<testsuites"),
        "{log}"
    );
}

#[test]
fn unwritable_path_is_rejected_before_the_run() {
    for option in [
        "--save /no/such/directory/file",
        "--html /no/such/directory/file",
        "--junit .",
    ] {
        assert_run(
            &run_objtag(&format!("fuzz --time 8h {option} -- FAULTY")),
            2,
            &["objtag: cannot write"],
        );
    }
}

#[test]
fn failed_write_leaves_the_file_unchanged() {
    let directory = TestDir::new();
    directory.write("known", KNOWN_FAILURES);
    let script = "ulimit -f 8; exec $0 check --cases 100 --write-known-failures $1 -- $2 mac-is-intel old-dates";
    let output = Command::new("sh")
        .args([
            "-c",
            script,
            OBJTAG,
            &directory.path("known"),
            &FAULTY_ADAPTER,
        ])
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("cannot write"),
        "{output:?}"
    );
    assert_eq!(
        (
            directory.read("known").as_str(),
            fs::read_dir(directory.path("")).unwrap().count()
        ),
        (KNOWN_FAILURES, 1)
    );
}

#[test]
fn oversized_utf16_file_is_rejected() {
    let directory = TestDir::new();
    fs::write(directory.path("large"), b"\xff\xfe#\0").unwrap();
    fs::File::options()
        .append(true)
        .open(directory.path("large"))
        .unwrap()
        .set_len(300 << 20)
        .unwrap();
    assert_run(
        &directory.run("check --known-failures @large"),
        2,
        &["exceeds the size limit"],
    );
}
