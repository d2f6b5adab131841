//! Vectors for typical values on every release of every platform, so that a report can name the first and
//! the last release that a bug affects.

use crate::generate::builder::{VectorBuilder, build_raw_input};
use objtag::harness::released_targets;
use objtag::suite::{Answer, Direction, Request, Setting, Vector, find_rule, oracle};
use objtag::text::EncodeInput;
use objtag::{Arch, FormatVersion, Permutation, Target};

/// The name, type and value of each input.
const VALUES: [(&str, &str, &str); 15] = [
    ("int", "int", "42"),
    ("negative", "long", "-1000"),
    ("large", "long", "1700000000123"),
    ("float", "float", "250"),
    ("double", "double", "-3"),
    ("three-letters", "string", "key"),
    ("nine-letters", "string", "video/mp4"),
    ("eleven-letters", "string", "description"),
    ("date", "date", "700000000.25"),
    ("early-date", "date", "-86400"),
    ("index-path", "index-path", "1,7"),
    ("index-set", "index-set", "0,2,40"),
    ("object-id", "object-id", "12,0,0"),
    ("xpc-uint64", "xpc-uint64", "6"),
    ("xpc-int64", "xpc-int64", "300"),
];

/// The name, tag and payload of words that no `Object` encodes to.
const PAYLOADS: [(&str, i64, u64); 6] = [
    ("tag-0", 0, 5 << 47 | 0x1_0000_4000),
    ("tag-17", 17, 0x8_0000_00ff_8001),
    ("method-signature", 20, 9),
    ("ut-type", 21, 0x676e70),
    ("mapped-string", 22, 0x40_0000_400a),
    ("tag-136", 136, 0x2000_0800),
];

/// Returns a setting for `target`, obfuscated if the format allows it. From iOS 12, releases with an odd
/// major version use arm64e in place of arm64.
fn build_setting(target: Target) -> Setting {
    let format = target.format();
    let is_arm64e =
        target.arch() == Arch::Arm64 && format.has_obfuscator() && target.version().major % 2 == 1;
    let arch = if is_arm64e {
        Arch::Arm64e
    } else {
        target.arch()
    };
    let target = Target::new(arch, target.os(), target.version(), target.environment()).unwrap();
    // The obfuscator is a hash of the triple, so adding a release changes no other vector.
    let mix = |hash: u64, byte| {
        (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let hash = target.to_string().bytes().fold(1, mix);
    let permutation = if format.has_permutation() {
        Permutation::from_index((hash >> 32) as u16 % 5040)
    } else {
        Permutation::IDENTITY
    };
    Setting::new(target, hash & format.obfuscator_mask(), permutation).unwrap()
}

pub fn add_all_releases(builder: &mut VectorBuilder) {
    for &target in released_targets() {
        let setting = build_setting(target);
        let build_case = |request| oracle::build_case(&setting, request);
        let encode = |input: &EncodeInput| match build_case(Request::Encode(input.clone())).expected
        {
            Answer::Word { word } => word,
            _ => None,
        };
        let mut add = |name: &str, request, input: Option<EncodeInput>| {
            let (case, encode_case) = (
                build_case(request),
                input
                    .clone()
                    .map(|input| build_case(Request::Encode(input))),
            );
            let rule = encode_case
                .map(|encode_case| encode_case.rule)
                .filter(|rule| rule.grade.is_weaker_than(case.rule.grade));
            let id = format!(
                "release/{}/{name}",
                setting.target().to_string().replace("-apple", "")
            );
            let vector = Vector {
                id,
                rule: rule.unwrap_or(case.rule),
                ..Vector::from_case(&case)
            };
            builder.vectors.push(if input.is_some() {
                Vector {
                    direction: Direction::Both,
                    input,
                    ..vector
                }
            } else {
                vector
            });
        };
        add("pointer", Request::Decode(0x6000_0123_4560), None);
        if target.format().layout().is_none() {
            add("both-ends", Request::Decode(0xb000_0000_0000_2a27), None);
            add("int", Request::Encode(EncodeInput::Int(42)), None);
            continue;
        }
        // This word is untagged here, and would be a number in a layout with its tag bit at the other end.
        add(
            "other-end",
            Request::Decode(
                if find_rule("envelope.lsb").unwrap().targets.includes(target) {
                    0xb000_0000_0000_02a2
                } else {
                    0x2a27
                },
            ),
            None,
        );
        for (name, ty, value) in VALUES {
            let input = EncodeInput::parse(ty, value).unwrap();
            match encode(&input) {
                Some(word) => add(name, Request::Decode(word), Some(input)),
                None => add(name, Request::Encode(input), None),
            }
        }
        let has_tag = |tag| {
            tag < 7
                || find_rule("envelope.extended")
                    .unwrap()
                    .targets
                    .includes(target)
        };
        for (name, tag, payload) in PAYLOADS.into_iter().filter(|&(_, tag, _)| has_tag(tag)) {
            add(
                name,
                Request::Decode(encode(&build_raw_input(tag, payload)).unwrap()),
                None,
            );
        }
        // These releases have an earlier vector of the kind, which is withdrawn or only advisory.
        if target.format().version() == Some(FormatVersion::Catalina) {
            let input = EncodeInput::XpcInt64(-300);
            let word = encode(&input).unwrap();
            add("negative-xpc-int64", Request::Decode(word), Some(input));
        }
        if find_rule("other.ut-type-release")
            .unwrap()
            .targets
            .includes(target)
        {
            let word = encode(&build_raw_input(21, 1 << 48 | 0x707061)).unwrap();
            add("package-ut-type", Request::Decode(word), None);
        }
        for (name, tag, payload) in [
            ("basic", 3, 0x800_0000_0001_2342),
            ("extended", 17, 0x8_0000_00ff_8001),
        ] {
            if let Some(word) = has_tag(tag)
                .then(|| encode(&build_raw_input(tag, payload)))
                .flatten()
            {
                add(
                    name,
                    Request::Unpack(word),
                    Some(build_raw_input(tag, payload)),
                );
                add(&format!("{name}-slot"), Request::Slot(word), None);
            }
        }
    }
}
