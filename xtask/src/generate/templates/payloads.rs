//! Vectors for the payloads other than numbers, strings and dates, at the limits that the rules state.

use crate::generate::builder::{VectorBuilder, VectorTemplate, decode_fields, get_limit, get_rule};
use objtag::ObjectId;
use objtag::suite::{Setting, rules};
use objtag::text::EncodeInput;

/// Adds three payloads for each kind: no bit set, every bit set, and only the bits outside its fields set.
pub fn add_extreme_payloads(builder: &mut VectorBuilder) {
    for rule in rules() {
        let Some(&tag) = rule.limits.get("tag") else {
            continue;
        };
        let is_extended = i128::from(tag) >= get_limit("envelope.extended", "first");
        let envelope = if is_extended {
            "envelope.msb-extended"
        } else {
            "envelope.msb"
        };
        let every_bit = get_rule(envelope).fields["payload"].max();
        for (name, payload) in [("no-bit", 0), ("every-bit", every_bit)] {
            builder.add_for_all_layouts(
                &rule.id,
                name,
                VectorTemplate::DecodePayload(tag, payload),
            );
        }
        // This catches a decoder that reads a field too wide, if `every-bit` is invalid for the kind.
        let fields = rule.fields.values().map(|field| field.insert(u64::MAX));
        let spare_bits = fields.fold(every_bit, |bits, field| bits & !field);
        if spare_bits != 0 && spare_bits != every_bit {
            builder.add_for_all_layouts(
                &rule.id,
                "spare-bits",
                VectorTemplate::DecodePayload(tag, spare_bits),
            );
        }
    }
}

pub fn add_collections(builder: &mut VectorBuilder) {
    let build_ascending_path =
        |length: i128| Some(EncodeInput::IndexPath((1..=length as u64).collect()));
    for (id, length_rule, index_rule) in [
        ("index-path.new", "index-path.new", "index-path.new-index"),
        (
            "index-path.old",
            "index-path.old-limits",
            "index-path.old-limits",
        ),
    ] {
        let (max_length, largest) = (
            get_limit(length_rule, "length"),
            get_limit(index_rule, "index"),
        );
        (0..=max_length).for_each(|length| {
            builder.add_round_trip(
                id,
                &format!("length-{length}"),
                build_ascending_path(length).unwrap(),
            )
        });
        builder.add_round_trip(
            length_rule,
            "too-long",
            build_ascending_path(max_length + 1).unwrap(),
        );
        builder.add_round_trip(id, "zero-one", EncodeInput::IndexPath(vec![0, 1]));
        builder.add_round_trip(
            id,
            "all-largest",
            EncodeInput::IndexPath(vec![largest as u64; max_length as usize]),
        );
        for position in 0..max_length {
            let path = |index| {
                Some(EncodeInput::IndexPath(
                    (0..=position)
                        .map(|other| if other == position { index as u64 } else { 0 })
                        .collect(),
                ))
            };
            builder.add_boundary_values(
                index_rule,
                &format!("largest-at-{position}"),
                largest,
                path,
            );
        }
        let mark = ("mark", get_limit("index-path.fields", "mark"));
        builder.add_for_all_layouts(
            id,
            "length-beyond",
            decode_fields("index-path.fields", &[mark, ("length", max_length + 1)]),
        );
        let length_field_max = get_rule("index-path.fields").fields["length"].max().into();
        if length_field_max > max_length + 1 {
            let fields = [mark, ("length", length_field_max)];
            builder.add_for_all_layouts(
                id,
                "length-max",
                decode_fields("index-path.fields", &fields),
            );
        }
        builder.add_for_all_layouts(
            id,
            "unused-bit",
            VectorTemplate::DecodePayload(
                get_rule("index-path.fields").limits["tag"],
                1 << 59 | mark.1 as u64,
            ),
        );
    }
    builder.add_round_trip(
        "index-path.new-index",
        "not-found",
        EncodeInput::IndexPath(vec![i64::MAX as u64, 1 << 16]),
    );
    builder.add_round_trip(
        "index-path.fields",
        "empty",
        EncodeInput::IndexPath(Vec::new()),
    );
    builder.add_for_all_layouts(
        "index-path.fields",
        "no-mark",
        decode_fields("index-path.fields", &[("length", 1)]),
    );
    builder.add_round_trip(
        "index-path.macos-release",
        "one-two",
        EncodeInput::IndexPath(vec![1, 2]),
    );

    let max = get_limit("index-set.members", "max");
    builder.add_boundary_values("index-set.members", "max", max, |member| {
        Some(EncodeInput::IndexSet(vec![member as u64]))
    });
    for (name, members) in [
        ("zero", vec![0]),
        ("sparse", vec![1, 4, 33]),
        ("full", (0..=max as u64).collect()),
        ("repeated", vec![5, 2, 5]),
        ("wraps", vec![64]),
    ] {
        builder.add_round_trip("index-set.members", name, EncodeInput::IndexSet(members));
    }
    builder.add_round_trip(
        "index-set.empty",
        "stored",
        EncodeInput::IndexSet(Vec::new()),
    );
    builder.add_round_trip("index-set.release", "one", EncodeInput::IndexSet(vec![1]));
    for platform in [
        "arm64-apple-ios16",
        "arm64-apple-ios17",
        "x86_64-apple-ios16-simulator",
        "x86_64-apple-ios17-simulator",
    ] {
        let setting = Setting::unobfuscated(platform.parse().unwrap());
        let template = VectorTemplate::RoundTrip(EncodeInput::IndexSet(vec![1]));
        builder.add_for_setting(
            "index-set.ios-release",
            &platform.replace("-apple", ""),
            &setting,
            &template,
        );
    }
}

pub fn add_xpc_integers(builder: &mut VectorBuilder) {
    for (id, ty) in [("xpc.uint64", "xpc-uint64"), ("xpc.int64", "xpc-int64")] {
        let (range, input) = (format!("{id}-range"), |value| {
            EncodeInput::from_integer(ty, value)
        });
        for value in [0, 1, 304] {
            builder.add_round_trip(id, &value.to_string(), input(value).unwrap());
        }
        builder.add_boundary_values(&range, "min", get_limit(&range, "min"), input);
        builder.add_boundary_values(&range, "max", get_limit(&range, "max"), input);
        // The first release that tags this type, and the neighbouring releases.
        let releases = ["10.12", "10.13", "10.14", "10.15", "11"]
            .map(|version| format!("x86_64-macos{version}"));
        for name in releases
            .into_iter()
            .chain((10..=14).map(|version| format!("arm64-ios{version}")))
        {
            let setting = Setting::unobfuscated(name.replace('-', "-apple-").parse().unwrap());
            builder.add_for_setting(
                id,
                &name,
                &setting,
                &VectorTemplate::RoundTrip(input(5).unwrap()),
            );
        }
    }
    builder.add_round_trip(
        "xpc.uint64-range",
        "all-ones",
        EncodeInput::XpcUint64(u64::MAX),
    );
    for (name, value) in [
        ("minus-one", -1),
        ("long-min", i64::MIN),
        ("long-max", i64::MAX),
    ] {
        builder.add_round_trip("xpc.int64-range", name, EncodeInput::XpcInt64(value));
    }
    let below_min = decode_fields(
        "xpc.int64",
        &[("value", get_limit("xpc.int64-range", "min") - 1)],
    );
    builder.add_for_all_layouts("xpc.int64-range", "below-min-read", below_min);
}

pub fn add_other_payloads(builder: &mut VectorBuilder) {
    let build_id = |key, index, temporary| {
        Some(EncodeInput::ObjectId(ObjectId {
            key: key as u64,
            index: index as u32,
            temporary,
        }))
    };
    builder.add_boundary_values(
        "object-id.key",
        "max",
        get_rule("object-id.key").fields["key"].max().into(),
        |key| build_id(key, 0, false),
    );
    builder.add_boundary_values(
        "object-id.record",
        "max",
        get_rule("object-id.record").fields["index"].max().into(),
        |index| build_id(1, index, false),
    );
    builder.add_boundary_values("object-id.record", "sign", 1 << 63, |key| {
        build_id(key, 1, false)
    });
    builder.add_round_trip(
        "object-id.record",
        "minus-one",
        build_id(-1, 1, false).unwrap(),
    );
    builder.add_round_trip(
        "object-id.record",
        "temporary",
        build_id(5, 3, true).unwrap(),
    );

    let (mapped, indirect) = ("other.mapped-string", "other.indirect-string");
    let field_max = |rule: &str, name: &str| i128::from(get_rule(rule).fields[name].max());
    for name in get_rule(mapped).fields.keys() {
        builder.add_for_all_layouts(
            mapped,
            &format!("{name}-max"),
            decode_fields(mapped, &[(name, field_max(mapped, name))]),
        );
    }
    builder.add_for_all_layouts(
        indirect,
        "length-max",
        decode_fields(indirect, &[("length", field_max(indirect, "length"))]),
    );
    let largest = [("address", field_max(indirect, "address")), ("length", 1)];
    builder.add_for_all_layouts(
        indirect,
        "largest-address",
        decode_fields(indirect, &largest),
    );
    builder.add_for_all_layouts(
        "other.indirect-empty",
        "read",
        decode_fields(indirect, &[("address", 0x1000)]),
    );
    for rule in [mapped, indirect] {
        let all_fields: Vec<_> = get_rule(rule)
            .fields
            .keys()
            .map(|name| (name.as_str(), 1))
            .collect();
        builder.add_for_all_layouts(rule, "every-field", decode_fields(rule, &all_fields));
    }
    for (rule, payload) in [
        ("other.method-signature", 0xf_0000_0000_0123),
        ("other.constant-string", 0x3be0_67df),
        ("other.early", 7),
        ("other.indirect-release", 1 << 47 | 0x1000),
    ] {
        let tag_rule = match rule {
            "other.early" => "other.method-signature",
            "other.indirect-release" => "other.indirect-string",
            _ => rule,
        };
        builder.add_for_all_layouts(
            rule,
            "read",
            VectorTemplate::DecodePayload(get_rule(tag_rule).limits["tag"], payload),
        );
    }
    let extensions: [(_, &[u8], _); 8] = [
        ("one-byte", b"c", 0),
        ("png", b"png", 0),
        ("six-bytes", b"sketch", 1),
        ("utf-8", "é".as_bytes(), 0),
        ("no-extension", b"", 0),
        ("zero-inside", b"a\0b", 0),
        ("not-utf-8-after-zero", b"a\0\xff", 1),
        ("not-utf-8", b"\xff", 0),
    ];
    for (name, extension, parent) in extensions {
        let extension = extension
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | i128::from(byte));
        builder.add_for_all_layouts(
            "other.ut-type",
            name,
            decode_fields(
                "other.ut-type",
                &[("extension", extension), ("parent", parent)],
            ),
        );
    }
}
