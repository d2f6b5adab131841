//! Bugs that an implementation can have on any subset of its targets.
//!
//! They are not in the catalogue, because they cannot be injected or recorded without knowing that subset.
//! Triage uses them to describe a finding.

use super::model::make_envelope;
use super::{Bug, Change};
use crate::harness::targets::format_version;
use crate::{Envelope, Layout, Process, Target};
use std::sync::LazyLock;

const LAYOUT_FIX: &str = "Choose the layout by architecture, environment and release: lsb on x86_64 macOS and Mac \
    Catalyst; split on arm64 from macOS 11 and iOS 14; msb on older arm64 and in x86_64 simulators.";
const TAG_BIT_FIX: &str = "The tag bit is bit 0 in the lsb layout, and bit 63 in the other two.";
const XOR_FIX: &str = "XOR the whole 64-bit word with the obfuscator first, and take the tag and the payload from the result.";
const RELEASE_FIX: &str = "Choose the format by the release that ran the process. tvOS and Mac Catalyst are \
    numbered as iOS is. Before 26, watchOS N is iOS N+7, and visionOS N is iOS N+16.";

/// A generic bug has no name of its own, so its description identifies it.
const fn make_bug(description: &'static str, fix: &'static str, change: Change) -> Bug {
    Bug {
        name: description,
        description,
        fix,
        rule: "",
        change,
    }
}

/// `envelope` with the payload bits of `word`, XORed with `mask` and not with the obfuscator.
fn xor_payload_with(
    process: &Process,
    word: u64,
    envelope: Envelope,
    mask: u64,
) -> Option<Option<Envelope>> {
    let (format, tag) = (process.format(), envelope.tag());
    let stored_payload = word >> format.layout()?.payload_shift(tag.is_extended());
    (!format.skips_obfuscation(word))
        .then(|| make_envelope(format, tag.number(), stored_payload ^ mask))
}

const ENVELOPE_BUGS: [Bug; 10] = [
    make_bug(
        "The lsb layout is used, as on x86_64 macOS.",
        LAYOUT_FIX,
        Change::Layout(Layout::Lsb, |_| true),
    ),
    make_bug(
        "The msb layout is used, as on arm64 before iOS 14.",
        LAYOUT_FIX,
        Change::Layout(Layout::Msb, |_| true),
    ),
    make_bug(
        "The split layout is used, as on arm64 from iOS 14.",
        LAYOUT_FIX,
        Change::Layout(Layout::Split, |_| true),
    ),
    make_bug(
        "Bit 0 is used as the tag bit.",
        TAG_BIT_FIX,
        Change::TagTest(|_, word| Some(word & 1 == 1)),
    ),
    make_bug(
        "Bit 63 is used as the tag bit.",
        TAG_BIT_FIX,
        Change::TagTest(|_, word| Some(word >> 63 == 1)),
    ),
    make_bug(
        "The word is not XORed with the obfuscator.",
        XOR_FIX,
        Change::Process(|process| process.with_obfuscator(0).ok()),
    ),
    make_bug(
        "The word is XORed with only the low 32 bits of the obfuscator.",
        XOR_FIX,
        Change::Process(|process| {
            process
                .with_obfuscator(process.obfuscator() & 0xffff_ffff)
                .ok()
        }),
    ),
    make_bug(
        "The tag is deobfuscated, but the payload is not.",
        XOR_FIX,
        Change::Unpack(|process, word, envelope| xor_payload_with(process, word, envelope?, 0)),
    ),
    make_bug(
        "The obfuscator is applied to the payload after it is shifted down.",
        XOR_FIX,
        Change::Unpack(|process, word, envelope| {
            xor_payload_with(process, word, envelope?, process.obfuscator())
        }),
    ),
    make_bug(
        "The payload is deobfuscated, but the tag is not.",
        XOR_FIX,
        Change::Unpack(|process, word, _| {
            let tag_mask = 7 << process.format().layout()?.tag_shift();
            Some(process.unpack(word ^ process.obfuscator() & tag_mask))
        }),
    ),
];

fn make_release_bugs() -> impl Iterator<Item = Bug> {
    // The first platform, x86_64 macOS, has every format version.
    let mut first_releases = Vec::from_iter(
        Target::macos_and_ios_releases()
            .filter_map(|target| Some((target.format().version()?, target))),
    );
    first_releases.sort_by_key(|&(version, _)| version);
    first_releases.dedup_by_key(|&mut (version, _)| version);
    let fixed_versions = first_releases.into_iter().map(|(version, target)| {
        let description = format!(
            "The format of macOS {} is used.",
            format_version(target.version())
        );
        make_bug(
            description.leak(),
            RELEASE_FIX,
            Change::FormatVersion(version, None),
        )
    });
    fixed_versions.chain([
        make_bug(
            "The format of the previous release is used.",
            RELEASE_FIX,
            Change::ReleaseOffset(-1),
        ),
        make_bug(
            "The format of the next release is used.",
            RELEASE_FIX,
            Change::ReleaseOffset(1),
        ),
    ])
}

pub(in crate::harness) fn list_generic_bugs() -> &'static [Bug] {
    static BUGS: LazyLock<Vec<Bug>> = LazyLock::new(|| {
        ENVELOPE_BUGS
            .into_iter()
            .chain(make_release_bugs())
            .collect()
    });
    &BUGS
}
