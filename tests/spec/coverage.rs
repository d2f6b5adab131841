//! The golden vectors give full coverage to a decoder that supports only one layout, or only one release.

use objtag::harness::released_targets;
use objtag::suite::{Answer, Case, Request, Vector, golden_vectors};
use objtag::{Arch, FormatVersion, Kind, Layout, Tag, Target};
use std::collections::HashSet;

const LAYOUTS: [Layout; 3] = [Layout::Lsb, Layout::Msb, Layout::Split];

fn decode_cases() -> impl Iterator<Item = Case> {
    let cases = golden_vectors().iter().flat_map(Vector::cases);
    cases.filter(|case| matches!(case.request, Request::Decode(_)))
}

#[test]
fn every_tag_is_decoded_in_each_layout_obfuscated_and_not() {
    let covered = HashSet::<_>::from_iter(decode_cases().filter_map(|case| {
        let tag = case.setting.process().unpack(case.request.word()?)?.tag();
        Some((
            tag.format().layout()?,
            case.setting.is_unobfuscated(),
            tag.number(),
        ))
    }));
    for (layout, is_unobfuscated) in LAYOUTS
        .into_iter()
        .flat_map(|layout| [(layout, true), (layout, false)])
    {
        for tag in (0..=6).chain(8..=263) {
            assert!(
                covered.contains(&(layout, is_unobfuscated, tag)),
                "{layout}, unobfuscated: {is_unobfuscated}, tag {tag}"
            );
        }
    }
}

/// The year of a date from 1970 to 2100.
fn find_year(seconds: f64) -> Option<u32> {
    let mut start = -978_307_200.0;
    (1970..=2100).find(|year| {
        let days = if year % 4 == 0 && *year != 2100 {
            366.0
        } else {
            365.0
        };
        let span = start..start + days * 86_400.0;
        start = span.end;
        span.contains(&seconds)
    })
}

#[test]
fn every_year_has_required_date_case_in_each_layout_and_format() {
    let covered = HashSet::<_>::from_iter(
        decode_cases()
            .filter(|case| !case.is_advisory())
            .filter_map(|case| {
                let Answer::Date { bits } = case.expected else {
                    return None;
                };
                let format = case.setting.process().format();
                Some((
                    format.layout()?,
                    format.is_at_least(FormatVersion::Catalina),
                    find_year(f64::from_bits(bits))?,
                ))
            }),
    );
    let formats = LAYOUTS.map(|layout| (layout, true)).into_iter();
    for (layout, is_new) in formats.chain([(Layout::Lsb, false), (Layout::Msb, false)]) {
        for year in 1970..=2100 {
            assert!(
                covered.contains(&(layout, is_new, year)),
                "{layout}, new: {is_new}, {year}"
            );
        }
    }
}

#[test]
fn every_release_has_a_word_of_each_kind_that_it_tags_and_an_untagged_one() {
    let release_key = |target: Target| {
        let arch = if target.arch() == Arch::Arm64e {
            Arch::Arm64
        } else {
            target.arch()
        };
        (arch, target.os(), target.environment(), target.version())
    };
    let covered =
        HashSet::<_>::from_iter(decode_cases().filter(|case| case.canonical).map(|case| {
            (
                release_key(case.setting.target()),
                case.request.kind(case.setting.process()),
            )
        }));
    for &target in released_targets() {
        let format = target.format();
        let tagged = Kind::ALL
            .iter()
            .copied()
            .filter(|&kind| Tag::for_kind(format, kind).is_some());
        let kinds = tagged.chain(format.layout().map(|_| Kind::Opaque));
        for kind in kinds.map(Some).chain([None]) {
            assert!(
                covered.contains(&(release_key(target), kind)),
                "{target}: {kind:?}"
            );
        }
    }
}
