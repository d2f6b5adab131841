//! Vectors for the targets, the envelope, the slots and obfuscation.

use crate::generate::builder::{VectorBuilder, VectorTemplate, build_raw_input, get_rule};
use objtag::suite::{Answer, Request, Setting, Vector, oracle, rules};
use objtag::text::EncodeInput;
use objtag::{Permutation, Target};
use std::collections::BTreeSet;

/// A 52-bit payload whose hex digits all differ, so that a wrong shift or mask changes the result.
const SAMPLE_PAYLOAD: u64 = 0x0009_abcd_ef12_3456;

/// Returns one named template for each feature of the format that differs between releases.
fn build_release_templates(target: Target) -> Vec<(&'static str, VectorTemplate)> {
    let mut templates = vec![
        ("long", VectorTemplate::RoundTrip(EncodeInput::Long(-5))),
        ("float", VectorTemplate::RoundTrip(EncodeInput::Float(3.0))),
        (
            "string",
            VectorTemplate::RoundTrip(EncodeInput::String("era".into())),
        ),
        (
            "date",
            VectorTemplate::RoundTrip(EncodeInput::Date(700_000_000.0)),
        ),
        (
            "index-path",
            VectorTemplate::RoundTrip(EncodeInput::IndexPath(vec![1, 2])),
        ),
        (
            "index-set",
            VectorTemplate::RoundTrip(EncodeInput::IndexSet(vec![1, 2])),
        ),
        ("all-ones", VectorTemplate::DecodeWord(u64::MAX)),
    ];
    if rules()
        .iter()
        .any(|rule| rule.layout.is_some() && rule.targets.includes(target))
    {
        let extended = get_rule("envelope.extended");
        let tag = extended.limits[if extended.targets.includes(target) {
            "first"
        } else {
            "mark"
        }];
        templates.extend([
            (
                "seven",
                VectorTemplate::RoundTrip(build_raw_input(tag, SAMPLE_PAYLOAD)),
            ),
            ("tag-0", VectorTemplate::DecodePayload(0, SAMPLE_PAYLOAD)),
        ]);
    }
    templates
}

pub fn add_targets(builder: &mut VectorBuilder) {
    let expand_triples = |platform: &str, versions: &str| {
        versions
            .split(' ')
            .map(|version| platform.replace('#', version))
            .collect::<Vec<_>>()
    };
    let groups = [
        (
            "target.lsb",
            expand_triples(
                "x86_64-apple-macos#",
                "10.6 10.7 10.8 10.9 10.10 10.11 10.12 10.13 10.14 10.15 11 13 14 15 26 27",
            ),
        ),
        (
            "target.lsb",
            expand_triples("x86_64-apple-ios#-macabi", "13 18"),
        ),
        (
            "target.first-simulator",
            expand_triples("x86_64-apple-ios#-simulator", "7"),
        ),
        (
            "target.msb-simulator",
            expand_triples("x86_64-apple-ios#-simulator", "8 13 14 26 27"),
        ),
        (
            "target.msb-simulator",
            expand_triples("x86_64-apple-#-simulator", "tvos14 watchos7"),
        ),
        (
            "target.msb",
            expand_triples("arm64-apple-ios#", "7 8 9 10 11 12 13"),
        ),
        ("target.msb", expand_triples("arm64e-apple-ios#", "13.7")),
        (
            "target.split",
            expand_triples(
                "arm64-apple-#",
                "ios14 ios16 ios17 ios18 ios26 ios27 macos11 macos15 macos27 ios14-simulator ios14-macabi",
            ),
        ),
        ("target.split", expand_triples("arm64e-apple-ios#", "14")),
        (
            "target.numbering",
            expand_triples(
                "arm64-apple-#",
                "tvos13 tvos14 watchos7-simulator watchos11 watchos26.1 xros1 xros2 xros26.1",
            ),
        ),
        (
            "target.numbering",
            expand_triples("x86_64-apple-watchos#-simulator", "4"),
        ),
        (
            "target.32-bit",
            expand_triples(
                "#",
                "i386-apple-macos10.13 armv7-apple-ios10 armv7k-apple-watchos6 arm64_32-apple-watchos10",
            ),
        ),
    ];
    for (id, targets) in groups {
        for triple in targets {
            let target: Target = triple.parse().unwrap();
            assert!(
                get_rule(id).targets.includes(target) || triple.ends_with("10.6"),
                "{id} on {target}"
            );
            // The first releases that obfuscate are also tested with an obfuscator.
            let is_first_obfuscated = [
                "x86_64-apple-macos10.14",
                "arm64-apple-ios12",
                "arm64-apple-ios14",
            ]
            .contains(&triple.as_str());
            let name = triple.replace("-apple", "");
            for (suffix, template) in build_release_templates(target) {
                builder.add_for_setting(
                    id,
                    &format!("{name}/{suffix}"),
                    &Setting::unobfuscated(target),
                    &template,
                );
                if is_first_obfuscated {
                    let setting =
                        Setting::new(target, 0x1234_5678_9abc_def0, Permutation::IDENTITY).unwrap();
                    builder.add_for_setting(
                        "obfuscation.xor",
                        &format!("{name}/{suffix}"),
                        &setting,
                        &template,
                    );
                }
            }
        }
    }
}

pub fn add_envelopes(builder: &mut VectorBuilder) {
    let limits = &get_rule("envelope.extended").limits;
    let (mark, first, last) = (limits["mark"], limits["first"], limits["last"]);
    for layout in ["lsb", "msb", "split"] {
        for (id, tags) in [
            (format!("envelope.{layout}"), [0, mark - 1]),
            (format!("envelope.{layout}-extended"), [first, last]),
        ] {
            let max = get_rule(&id).fields["payload"].max();
            for tag in tags {
                for (name, payload) in [
                    ("zero", 0),
                    ("one", 1),
                    ("below-max", max - 1),
                    ("max", max),
                ] {
                    builder.add_round_trip(
                        &id,
                        &format!("tag-{tag}-{name}"),
                        build_raw_input(tag, payload),
                    );
                }
            }
        }
        let id = format!("slot.{layout}");
        for tag in (0..mark).chain([first, first + 1, 135, 136, last]) {
            builder.add_for_all_layouts(
                &id,
                &format!("tag-{tag}"),
                VectorTemplate::Slot(tag, SAMPLE_PAYLOAD),
            );
        }
        let id = format!("envelope.{layout}");
        let all_but_tag_bit = !get_rule(&id).fields["tag_bit"].insert(1);
        builder.add_for_all_layouts(
            &id,
            "all-but-the-tag-bit",
            VectorTemplate::DecodeWord(all_but_tag_bit),
        );
    }
    for (tag, id) in [(3, "envelope.msb"), (first + 9, "envelope.msb-extended")] {
        let largest = get_rule(id).fields["payload"].max() / 2;
        builder.add_round_trip(
            "envelope.signed",
            &format!("tag-{tag}-largest"),
            build_raw_input(tag, largest),
        );
        builder.add_round_trip(
            "envelope.signed",
            &format!("tag-{tag}-smallest"),
            build_raw_input(tag, largest + 1),
        );
    }
    builder.add_for_all_layouts("envelope.untagged", "nil", VectorTemplate::DecodeWord(0));
    builder.add_for_all_layouts(
        "envelope.untagged",
        "heap-address",
        VectorTemplate::DecodeWord(0x6000_0069_65a0),
    );
    builder.add_round_trip(
        "envelope.seven",
        "max",
        build_raw_input(mark, get_rule("envelope.msb").fields["payload"].max()),
    );
    builder.add_for_all_layouts(
        "envelope.seven",
        "slot",
        VectorTemplate::Slot(mark, SAMPLE_PAYLOAD),
    );
    for tag in first..=last {
        builder.add_alternating(
            "envelope.extended",
            &format!("tag-{tag}"),
            tag as usize,
            VectorTemplate::RoundTrip(build_raw_input(tag, SAMPLE_PAYLOAD)),
        );
    }
    add_obfuscation(builder, mark);
    for (id, tags) in [
        ("tag.lion", Vec::from_iter(0..=mark)),
        ("tag.mountain-lion", Vec::from_iter(0..=mark)),
        ("tag.modern", (0..mark).chain(first..=last).collect()),
    ] {
        for tag in tags {
            builder.add_for_all_layouts(
                id,
                &format!("tag-{tag}"),
                VectorTemplate::DecodePayload(tag, 0x130),
            );
        }
    }
    add_unused_tags(builder);
    // An extended tag modulo 8 may look like a string's, a number's or a date's.
    for tag in [10, 11, 14] {
        builder.add_for_all_layouts(
            "tag.modern",
            &format!("tag-{tag}-is-not-tag-{}", tag % 8),
            VectorTemplate::DecodePayload(tag, 0x611),
        );
    }
    builder.add_for_all_layouts(
        "tag.unused",
        "tag-1",
        VectorTemplate::DecodePayload(1, SAMPLE_PAYLOAD),
    );
    builder.add_for_all_layouts(
        "tag.modern",
        "atom",
        VectorTemplate::DecodePayload(0, SAMPLE_PAYLOAD),
    );
}

/// Adds, for each format, the tags that have a known payload only in other formats. The payload is valid
/// in those, so a decoder that ignores the release returns a value instead of `opaque`.
fn add_unused_tags(builder: &mut VectorBuilder) {
    let tags = BTreeSet::from_iter(rules().iter().filter_map(|rule| rule.limits.get("tag")));
    let mut formats = BTreeSet::new();
    for target in Target::macos_and_ios_releases().filter(|target| formats.insert(target.format()))
    {
        let setting = Setting::unobfuscated(target);
        for &&tag in &tags {
            let is_path = tag == get_rule("index-path.fields").limits["tag"];
            let payload = if is_path { 0x10e } else { 0x614 };
            let Some(word) = build_raw_input(tag, payload).encode(setting.process()) else {
                continue;
            };
            let case = oracle::build_case(&setting, Request::Decode(word));
            if case.expected == Answer::Opaque {
                let name = format!("{}/tag-{tag}", target.to_string().replace("-apple", ""));
                let id = format!("tag.unused/{name}");
                builder.vectors.push(Vector {
                    id,
                    ..Vector::from_case(&case)
                });
            }
        }
    }
}

fn add_obfuscation(builder: &mut VectorBuilder, mark: i64) {
    let first_upper_tag = get_rule("obfuscation.upper-tags").limits["first"];
    builder.add_boundary_values(
        "obfuscation.upper-tags",
        "first",
        first_upper_tag.into(),
        |tag| Some(build_raw_input(tag as i64, SAMPLE_PAYLOAD)),
    );
    builder.add_round_trip(
        "obfuscation.xor",
        "upper-tag",
        build_raw_input(first_upper_tag + 1, SAMPLE_PAYLOAD),
    );

    let split: Target = "arm64-apple-ios18".parse().unwrap();
    let max_obfuscators = [
        (
            "obfuscation.xor",
            "x86_64-apple-macos15",
            !get_rule("envelope.lsb").fields["tag_bit"].insert(1),
        ),
        (
            "obfuscation.xor",
            "x86_64-apple-ios18-simulator",
            !get_rule("envelope.msb").fields["tag_bit"].insert(1),
        ),
        (
            "obfuscation.split-mask",
            "arm64-apple-ios18",
            get_rule("obfuscation.split-mask").fields["random"].insert(u64::MAX),
        ),
    ];
    for (id, target, obfuscator) in max_obfuscators {
        let setting =
            Setting::new(target.parse().unwrap(), obfuscator, Permutation::IDENTITY).unwrap();
        let name = |suffix: &str| format!("every-bit/{}/{suffix}", target.replace("-apple", ""));
        builder.add_for_setting(
            id,
            &name("int"),
            &setting,
            &VectorTemplate::RoundTrip(EncodeInput::Int(42)),
        );
        for tag in [0, mark - 1, mark + 1, first_upper_tag - 1, first_upper_tag] {
            builder.add_for_setting(
                id,
                &name(&format!("tag-{tag}")),
                &setting,
                &VectorTemplate::RoundTrip(build_raw_input(tag, SAMPLE_PAYLOAD)),
            );
            builder.add_for_setting(
                id,
                &name(&format!("slot-{tag}")),
                &setting,
                &VectorTemplate::Slot(tag, SAMPLE_PAYLOAD),
            );
        }
    }
    // Together, the rotations put every tag in every slot. The obfuscator is 0, to isolate the permutation.
    for rotation in 1..mark {
        let entries = std::array::from_fn(
            |tag| if tag as i64 == mark { mark } else { (tag as i64 + rotation) % mark } as u8,
        );
        let setting = Setting::new(split, 0, Permutation::new(entries).unwrap()).unwrap();
        let values = [
            ("int".into(), EncodeInput::Int(42)),
            ("string".into(), EncodeInput::String("tag".into())),
        ];
        for (name, input) in (0..mark)
            .map(|tag| (format!("tag-{tag}"), build_raw_input(tag, SAMPLE_PAYLOAD)))
            .chain(values)
        {
            builder.add_for_setting(
                "obfuscation.permutation",
                &format!("rotated-{rotation}/{name}"),
                &setting,
                &VectorTemplate::RoundTrip(input),
            );
        }
    }
}
