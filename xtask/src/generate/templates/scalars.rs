//! Vectors for numbers, strings and dates, at the limits that the rules state.

use crate::generate::builder::{VectorBuilder, VectorTemplate, decode_fields, get_limit, get_rule};
use objtag::suite::Setting;
use objtag::text::EncodeInput;

pub fn add_numbers(builder: &mut VectorBuilder) {
    let (min, max) = (
        get_limit("number.range", "min"),
        get_limit("number.range", "max"),
    );
    for (ty, &bits) in &get_rule("number.narrow").limits {
        builder.add_boundary_values(
            "number.narrow",
            &format!("{ty}-min"),
            -1 << (bits - 1),
            |value| EncodeInput::from_integer(ty, value),
        );
        builder.add_boundary_values(
            "number.narrow",
            &format!("{ty}-max"),
            (1 << (bits - 1)) - 1,
            |value| EncodeInput::from_integer(ty, value),
        );
        let unsigned = |value| EncodeInput::from_integer(&format!("u{ty}"), value);
        builder.add_boundary_values(
            "number.unsigned",
            &format!("u{ty}-max"),
            (1 << bits) - 1,
            unsigned,
        );
        builder.add_round_trip(
            "number.unsigned",
            &format!("u{ty}-one"),
            unsigned(1).unwrap(),
        );
        let too_wide = [
            ("type", get_limit("number.fields", ty)),
            ("value", 1 << (bits - 1)),
        ];
        builder.add_for_all_layouts(
            "number.reader",
            &format!("{ty}-too-wide"),
            decode_fields("number.fields", &too_wide),
        );
    }
    for id in ["number.fields", "number.lion", "number.mountain-lion"] {
        for ty in ["char", "short", "int", "long"] {
            builder.add_boundary_values(id, &format!("{ty}-zero"), 0, |value| {
                EncodeInput::from_integer(ty, value)
            });
        }
    }
    for id in ["number.range", "number.lion", "number.mountain-lion"] {
        builder.add_boundary_values(id, "min", min, |value| {
            EncodeInput::from_integer("long", value)
        });
        builder.add_boundary_values(id, "max", max, |value| {
            EncodeInput::from_integer("long", value)
        });
    }
    for id in ["number.lion", "number.mountain-lion"] {
        builder.add_round_trip(id, "no-floats", EncodeInput::Float(1.0));
        builder.add_round_trip(id, "no-doubles", EncodeInput::Double(1.0));
        builder.add_for_all_layouts(
            id,
            "odd-type",
            decode_fields(id, &[("type", 2), ("value", 1)]),
        );
    }
    builder.add_boundary_values("number.unsigned", "ulong-max", max, |value| {
        EncodeInput::from_integer("ulong", value)
    });
    builder.add_round_trip(
        "number.unsigned",
        "ulong-all-ones",
        EncodeInput::ULong(u64::MAX),
    );
    for (name, value) in [
        ("long-min", i64::MIN),
        ("long-max", i64::MAX),
        ("fourteen-hex-digits", 1 << 52),
        ("above-int", 1 << 32),
    ] {
        builder.add_round_trip("number.range", name, EncodeInput::Long(value));
    }
    builder.add_round_trip("number.bool", "yes", EncodeInput::Bool(true));
    builder.add_round_trip("number.bool", "no", EncodeInput::Bool(false));
    let long = ("type", get_limit("number.fields", "long"));
    builder.add_for_all_layouts(
        "number.reader",
        "below-min",
        decode_fields("number.fields", &[long, ("value", min - 1)]),
    );
    for code in [6, 7] {
        builder.add_for_all_layouts(
            "number.reader",
            &format!("type-{code}"),
            decode_fields("number.fields", &[("type", code)]),
        );
    }
    for (name, value) in [("positive", 5 << 2), ("negative", -5 << 2)] {
        builder.add_for_all_layouts(
            "number.preserved",
            name,
            decode_fields("number.fields", &[long, ("preserved", 1), ("value", value)]),
        );
    }
    for (name, target) in [
        ("too-early", "x86_64-apple-macos10.12"),
        ("too-early/msb", "arm64-apple-ios10"),
    ] {
        builder.add_for_setting(
            "number.preserved",
            name,
            &Setting::unobfuscated(target.parse().unwrap()),
            &decode_fields("number.fields", &[("preserved", 1)]),
        );
    }
    add_floats(builder, (max + 1) as f64);
}

fn add_floats(builder: &mut VectorBuilder, end: f64) {
    for (ty, last) in [
        ("float", f64::from((end as f32).next_down())),
        ("double", end.next_down()),
    ] {
        let input = |value: f64| {
            if ty == "float" {
                EncodeInput::Float(value as f32)
            } else {
                EncodeInput::Double(value)
            }
        };
        let whole = [
            ("one", 1.0),
            ("minus-one", -1.0),
            ("100000", 1e5),
            ("half", 0.5),
            ("minus-one-and-a-half", -1.5),
            ("tiny", 1e-30),
        ];
        for (name, value) in whole {
            builder.add_round_trip("number.whole", &format!("{ty}-{name}"), input(value));
        }
        let edges = [
            ("max", last),
            ("above-max", end),
            ("min", -last),
            ("below-min", -end),
            ("zero", 0.0),
            ("minus-zero", -0.0),
        ];
        let special = [
            ("nan", f64::NAN),
            ("infinity", f64::INFINITY),
            ("minus-infinity", f64::NEG_INFINITY),
        ];
        for (name, value) in edges.into_iter().chain(special) {
            builder.add_round_trip("number.whole-range", &format!("{ty}-{name}"), input(value));
        }
        builder.add_round_trip("number.whole-release", ty, input(7.0));
        let inexact = [
            ("type", get_limit("number.fields", ty)),
            ("value", (1 << 54) + 1),
        ];
        builder.add_for_all_layouts(
            "number.reader",
            &format!("{ty}-inexact"),
            decode_fields("number.fields", &inexact),
        );
    }
}

pub fn add_strings(builder: &mut VectorBuilder) {
    let to_input = |bytes: Vec<u8>| EncodeInput::String(String::from_utf8(bytes).unwrap());
    let table = get_rule("string.six-bit")
        .table
        .as_ref()
        .unwrap()
        .as_bytes();
    let ascii: Vec<u8> = (0..=get_limit("string.ascii", "max") as u8).collect();
    let rotate_alphabet = |alphabet: &[u8], start: usize, length: usize| {
        alphabet
            .iter()
            .cycle()
            .skip(start)
            .take(length)
            .copied()
            .collect()
    };
    let length_field = get_rule("string.fields").fields["length"];

    for length in 1..=length_field.max() as usize + 2 {
        builder.add_round_trip(
            "string.fields",
            &format!("length-{length}"),
            to_input(rotate_alphabet(&table[..16], 1, length)),
        );
    }
    // Rotating an alphabet puts each of its characters at each position.
    for start in 0..ascii.len() {
        let rotated = to_input(rotate_alphabet(
            &ascii,
            start,
            get_limit("string.eight-bit", "max") as usize,
        ));
        builder.add_alternating(
            "string.eight-bit",
            &format!("from-{start}"),
            start,
            VectorTemplate::RoundTrip(rotated),
        );
    }
    builder.add_boundary_values(
        "string.eight-bit",
        "max",
        get_limit("string.eight-bit", "max"),
        |length| Some(to_input(vec![b'q'; length as usize])),
    );
    for id in ["string.six-bit", "string.five-bit"] {
        let alphabet = &table[..1 << get_limit(id, "bits")];
        let (min, max) = (get_limit(id, "min") as usize, get_limit(id, "max") as usize);
        for (length, start) in
            (min..=max).flat_map(|length| (0..alphabet.len()).map(move |start| (length, start)))
        {
            builder.add_round_trip(
                id,
                &format!("length-{length}-from-{start}"),
                to_input(rotate_alphabet(alphabet, start, length)),
            );
        }
        for (name, length) in [("min", min), ("max", max)] {
            let last = |length| {
                Some(to_input(vec![
                    alphabet[alphabet.len() - 1];
                    length as usize
                ]))
            };
            builder.add_boundary_values(id, name, length as i128, last);
        }
        builder.add_round_trip(id, "leading-zeros", to_input(vec![alphabet[0]; max]));
        for (index, &missing_byte) in ascii
            .iter()
            .filter(|byte| !alphabet.contains(byte))
            .enumerate()
        {
            let mut bytes: Vec<u8> = rotate_alphabet(alphabet, 0, min + index % 2);
            let position = index / 2 % bytes.len();
            bytes[position] = missing_byte;
            builder.add_alternating(
                id,
                &format!("lacks-{missing_byte}"),
                index / 2,
                VectorTemplate::RoundTrip(to_input(bytes)),
            );
        }
    }
    for (name, string) in [
        ("tagged-at-eleven", "acdefghijkl"),
        ("b-at-ten", "abcdefghij"),
    ] {
        builder.add_round_trip("string.five-bit", name, EncodeInput::String(string.into()));
    }
    let character = |code| Some(EncodeInput::String(char::from(code as u8).into()));
    builder.add_boundary_values(
        "string.ascii",
        "max",
        get_limit("string.ascii", "max"),
        character,
    );
    for (name, string) in [
        ("accent", "café"),
        ("eight-bytes", "eilotré"),
        ("emoji", "💔"),
    ] {
        builder.add_round_trip("string.ascii", name, EncodeInput::String(string.into()));
    }
    for (name, string) in [
        ("nul-inside", "a\0b"),
        ("nul-last", "a\0"),
        ("nul-alone", "\0"),
        ("newline", "a\nb"),
    ] {
        builder.add_round_trip("string.control", name, EncodeInput::String(string.into()));
    }
    builder.add_round_trip("string.empty", "stored", EncodeInput::String(String::new()));
    builder.add_for_all_layouts("string.empty", "read", decode_fields("string.fields", &[]));
    builder.add_for_all_layouts(
        "string.ascii",
        "high-byte",
        decode_fields("string.fields", &[("length", 1), ("characters", 0xe9)]),
    );
    for length in (0..=length_field.max().into()).filter(|length| ![7, 0].contains(length)) {
        let fields = [
            ("length", length),
            (
                "characters",
                0x41_4243_4445_4647 | i128::from(length > 7) << 55,
            ),
        ];
        builder.add_for_all_layouts(
            "string.reader",
            &format!("length-{length}"),
            decode_fields("string.fields", &fields),
        );
    }
}

pub fn add_dates(builder: &mut VectorBuilder) {
    let power_of_two = |exponent: i128| f64::from_bits(((1023 + exponent) as u64) << 52);
    let mut add_adjacent_doubles = |id: &str, name: &str, seconds: f64| {
        builder.add_boundary_values(id, name, seconds.to_bits().into(), |bits| {
            Some(EncodeInput::Date(f64::from_bits(bits as u64)))
        });
    };
    for (sign, prefix) in [(1.0, ""), (-1.0, "minus-")] {
        add_adjacent_doubles(
            "date.new-range",
            &format!("{prefix}least"),
            sign * power_of_two(get_limit("date.new-range", "min")),
        );
        add_adjacent_doubles(
            "date.new-range",
            &format!("{prefix}end"),
            sign * power_of_two(get_limit("date.new-range", "max") + 1),
        );
        add_adjacent_doubles(
            "date.collision",
            &format!("{prefix}collision"),
            sign * power_of_two(get_limit("date.collision", "exponent")),
        );
        add_adjacent_doubles("date.new", &format!("{prefix}700000000"), sign * 7e8);
    }
    for (name, &seconds) in &get_rule("date.distant").limits {
        add_adjacent_doubles("date.distant", name, seconds as f64);
    }
    add_adjacent_doubles("date.old-fit", "700000000", 7e8);
    for (name, &seconds) in &get_rule("date.distant").limits {
        builder.add_round_trip(
            "date.distant",
            &format!("{name}-negated"),
            EncodeInput::Date(-seconds as f64),
        );
        let bits = i128::from((seconds as f64).to_bits());
        let fields = [
            ("sign", bits >> 63),
            ("exponent", (bits >> 52) - get_limit("date.new", "bias")),
            ("fraction", bits),
        ];
        builder.add_for_all_layouts(
            "date.distant",
            &format!("{name}-read"),
            decode_fields("date.new", &fields),
        );
    }
    let typical_dates = [
        ("zero", 0.0),
        ("one", 1.0),
        ("unix-epoch", -978_307_200.0),
        ("fraction", 630_233_574.25),
        ("just-before-2001", -0.5),
    ];
    for id in ["date.new", "date.old"] {
        typical_dates.iter().for_each(|&(name, seconds)| {
            builder.add_round_trip(id, name, EncodeInput::Date(seconds))
        });
    }
    builder.add_round_trip("date.release", "700000000", EncodeInput::Date(7e8));
    builder.add_round_trip(
        "date.old",
        "distant-past",
        EncodeInput::Date(get_limit("date.distant", "past") as f64),
    );
    let dropped = 1 << get_limit("date.old", "dropped_bits");
    builder.add_boundary_values(
        "date.old-fit",
        "lowest-kept-bit",
        i128::from(7e8_f64.to_bits()) + dropped,
        |bits| Some(EncodeInput::Date(f64::from_bits(bits as u64))),
    );
    builder.add_round_trip(
        "date.old-fit",
        "highest-dropped-bit",
        EncodeInput::Date(f64::from_bits(7e8_f64.to_bits() + dropped as u64 / 2)),
    );
    builder.add_round_trip("date.negative-zero", "sixty-ones", EncodeInput::Date(-0.0));
    for (name, seconds) in [
        ("nan", f64::NAN),
        ("infinity", f64::INFINITY),
        ("subnormal", 5e-324),
    ] {
        builder.add_round_trip("date.new-range", name, EncodeInput::Date(seconds));
    }
    let tag = get_rule("date.new").limits["tag"];
    builder.add_for_all_layouts(
        "date.new",
        "sixty-ones",
        VectorTemplate::DecodePayload(tag, (1 << 60) - 1),
    );
    let old_distant_past = (get_limit("date.distant", "past") as f64).to_bits()
        >> get_limit("date.old", "dropped_bits");
    builder.add_for_all_layouts(
        "date.new",
        "old-distant-past",
        VectorTemplate::DecodePayload(tag, old_distant_past),
    );
    for exponent in 0..=get_rule("date.new").fields["exponent"].max() {
        let fields = [
            ("sign", (exponent / 6 % 2).into()),
            ("exponent", exponent.into()),
            ("fraction", 0x9_abcd_ef12_3457),
        ];
        builder.add_alternating(
            "date.new",
            &format!("exponent-{exponent}"),
            exponent as usize,
            decode_fields("date.new", &fields),
        );
    }
}
