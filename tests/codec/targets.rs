//! Parsing and validation of targets, and the format of each.

use crate::common;
use objtag::{FormatVersion, Layout, Target, TargetError};
use std::collections::HashSet;

#[test]
fn clang_and_rust_triples_are_parsed_and_normalized() {
    use {FormatVersion::*, Layout::*};
    for (triple, normalized, expected) in [
        (
            "arm64-apple-ios17.2.1",
            "arm64-apple-ios17.2",
            Some((Split, Sonoma)),
        ),
        (
            "aarch64-apple-ios-sim",
            "arm64-apple-ios27.0-simulator",
            Some((Split, Tahoe)),
        ),
        (
            "x86_64-apple-ios",
            "x86_64-apple-ios27.0-simulator",
            Some((Msb, Tahoe)),
        ),
        (
            "x86_64-apple-ios15-macabi",
            "x86_64-apple-ios15.0-macabi",
            Some((Lsb, BigSur)),
        ),
        (
            "x86_64h-apple-MacOSX10.14.6",
            "x86_64-apple-macos10.14",
            Some((Lsb, Mojave)),
        ),
        (
            "x86_64-apple-darwin11",
            "x86_64-apple-macos10.7",
            Some((Lsb, Lion)),
        ),
        (
            "x86_64-apple-darwin19.6.0",
            "x86_64-apple-macos10.15",
            Some((Lsb, Catalina)),
        ),
        (
            "aarch64-apple-darwin20",
            "arm64-apple-macos11.0",
            Some((Split, BigSur)),
        ),
        (
            "aarch64-apple-darwin24",
            "arm64-apple-macos15.0",
            Some((Split, Sonoma)),
        ),
        (
            "aarch64-apple-darwin25",
            "arm64-apple-macos26.0",
            Some((Split, Tahoe)),
        ),
        (
            "aarch64-apple-darwin",
            "arm64-apple-macos27.0",
            Some((Split, Tahoe)),
        ),
        (
            "aarch64-apple-darwin27",
            "arm64-apple-macos27.0",
            Some((Split, Tahoe)),
        ),
        (
            "arm64e.x1-apple-ios27",
            "arm64e-apple-ios27.0",
            Some((Split, Tahoe)),
        ),
        ("armv7k-apple-watchos", "armv7k-apple-watchos8.0", None),
        (
            "arm64e-apple-ios13.7",
            "arm64e-apple-ios13.7",
            Some((Msb, Catalina)),
        ),
        (
            "arm64-apple-visionos1",
            "arm64-apple-xros1.0",
            Some((Split, Sonoma)),
        ),
        (
            "arm64-apple-watchos9",
            "arm64-apple-watchos9.0",
            Some((Split, BigSur)),
        ),
        (
            "arm64-apple-ios10",
            "arm64-apple-ios10.0",
            Some((Msb, Sierra)),
        ),
        (
            "arm64-apple-ios255.255",
            "arm64-apple-ios255.255",
            Some((Split, Tahoe)),
        ),
        ("x86_64-apple-macos10.6", "x86_64-apple-macos10.6", None),
        ("i386-apple-ios6", "i386-apple-ios6.0-simulator", None),
        ("armv7s-apple-ios10", "armv7-apple-ios10.0", None),
        ("arm64_32-apple-watchos", "arm64_32-apple-watchos27.0", None),
    ] {
        let target: Target = triple.parse().unwrap();
        assert_eq!(target.to_string(), normalized);
        assert_eq!(
            (target.format().layout(), target.format().version()),
            expected.unzip(),
            "{triple}"
        );
    }
}

#[test]
fn invalid_triple_errors_match_snapshot() {
    let triples = [
        "",
        "x86_64-unknown-linux-gnu",
        "arm64-apple-ios17-simulator-x",
        "ppc-apple-macos",
        "arm64-apple-android",
        "arm64-apple-ios17.x",
        "arm64-apple-ios1.2.3.4",
        "x86_64-apple-macos10",
        "x86_64-apple-darwin3",
        "arm64-apple-macos14-simulator",
        "arm64-apple-tvos17-macabi",
        "arm64-apple-ios17-device",
        "arm64-apple-macos10.15",
        "arm64-apple-ios6",
        "x86_64-apple-ios6",
        "x86_64-apple-macos9",
        "x86_64-apple-ios12-macabi",
        "arm64-apple-ios13-macabi",
        "armv7k-apple-macos26",
        "armv7-apple-ios10-simulator",
        "arm64_32-apple-xros",
        "i386-apple-macos10.15",
        "armv7-apple-ios11",
        "arm64_32-apple-watchos4",
        "arm64-apple-tvos8",
    ];
    let format_line =
        |triple: &str| format!("{triple}: {}\n", triple.parse::<Target>().unwrap_err());
    common::assert_snapshot("codec_target_errors", &triples.map(format_line).concat());
    assert_eq!("arm64".parse::<Target>(), Err(TargetError::Syntax));
}

#[test]
fn releases_lists_one_target_per_year() {
    let list_versions = |triple: &str| {
        triple
            .parse::<Target>()
            .unwrap()
            .releases()
            .map(|target| target.version().to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        list_versions("arm64-apple-macos"),
        "11.0 12.0 13.0 14.0 15.0 26.0 27.0"
    );
    assert_eq!(list_versions("arm64-apple-xros"), "1.0 2.0 26.0 27.0");
    assert_eq!(list_versions("armv7-apple-ios"), "7.0 8.0 9.0 10.0");
    assert_eq!(
        list_versions("x86_64-apple-watchos"),
        "2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0 10.0 11.0 26.0 27.0"
    );
    // 12 format versions in the lsb layout, 9 in msb and 3 in split, plus `Format::NONE`.
    assert_eq!(
        Target::macos_and_ios_releases()
            .map(Target::format)
            .collect::<HashSet<_>>()
            .len(),
        12 + 9 + 3 + 1
    );
}

#[test]
fn alternative_version_numbers_are_normalized() {
    for (triple, normalized) in [
        ("arm64-apple-macos10.16", "arm64-apple-macos11.0"),
        ("arm64-apple-macos16", "arm64-apple-macos26.0"),
        ("arm64-apple-ios19.1", "arm64-apple-ios26.1"),
        ("arm64-apple-tvos25", "arm64-apple-tvos26.0"),
        ("arm64-apple-watchos12", "arm64-apple-watchos26.0"),
        ("arm64-apple-xros3", "arm64-apple-xros26.0"),
    ] {
        assert_eq!(triple.parse::<Target>().unwrap().to_string(), normalized);
    }
}
