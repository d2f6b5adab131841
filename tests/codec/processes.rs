//! The parts of the codec's public API that the golden vectors do not cover.

use crate::common;
use objtag::{
    Envelope, Format, Kind, Layout, Object, ParameterError, Permutation, Process, Tag, Target,
    Value,
};
use std::collections::HashSet;

fn parse_format(triple: &str) -> Format {
    triple.parse::<Target>().unwrap().format()
}

#[test]
fn invalid_parameters_are_rejected() {
    let [old, lsb, msb, split] = [
        "x86_64-apple-macos10.11",
        "x86_64-apple-macos15",
        "arm64-apple-ios13",
        "arm64-apple-ios18",
    ]
    .map(parse_format);
    let swapped = Permutation::new([1, 0, 2, 3, 4, 5, 6, 7]).unwrap();
    let errors: [Option<ParameterError>; 15] = [
        Process::new(old).with_obfuscator(2).err(),
        Process::new(lsb).with_obfuscator(3).err(),
        Process::new(msb).with_obfuscator(1 << 63).err(),
        Process::new(split).with_obfuscator(u64::MAX).err(),
        Process::new(lsb).with_permutation(swapped).err(),
        Permutation::new([0, 1, 2, 3, 4, 5, 5, 7]).err(),
        Permutation::new([0, 1, 2, 3, 4, 5, 7, 6]).err(),
        Permutation::new([0, 1, 2, 3, 4, 5, 6, 8]).err(),
        Tag::new(lsb, 7).err(),
        Tag::new(lsb, 264).err(),
        Tag::new(old, 8).err(),
        Tag::new(Format::NONE, 0).err(),
        Tag::new(Format::NONE, 7).err(),
        Process::new(lsb).pack(3, 1 << 60).err(),
        Process::new(lsb).pack(200, 1 << 52).err(),
    ];
    common::assert_snapshot(
        "codec_parameter_errors",
        &errors.map(|error| format!("{}\n", error.unwrap())).concat(),
    );
}

#[test]
fn from_index_returns_distinct_valid_permutations() {
    let all_permutations: HashSet<_> = (0..Permutation::COUNT)
        .map(Permutation::from_index)
        .collect();
    assert_eq!(all_permutations.len(), 7 * 6 * 5 * 4 * 3 * 2);
    assert!(
        all_permutations
            .iter()
            .all(|permutation| Permutation::new(permutation.entries()).is_ok())
    );
    assert_eq!(Permutation::from_index(0), Permutation::default());
}

#[test]
#[cfg(feature = "std")]
fn encode_errors_match_snapshot() {
    use objtag::text::EncodeInput;

    let current_inputs = [
        "bool true",
        "long -36028797018963968",
        "double 1e300",
        "double 36028797018963968",
        "float 0.5",
        "double nan",
        "double -0.0",
        "string ",
        "string é",
        "string abcdefghij",
        "string eilotrm.apb",
        "string Xilotrmq",
        "string eeeeeeeeeeee",
        "date 1e300",
        "date 0.0000152587890625",
        "date 63113904000",
        "index-path 1,2,3,4,5",
        "index-path 8192",
        "index-set 52",
        "object-id 4398046511104,0,0",
        "object-id 1,131072,0",
        "xpc-uint64 4503599627370496",
        "xpc-int64 -2251799813685248",
    ];
    let older_inputs = [
        ("armv7-apple-ios9", "int 1"),
        ("arm64-apple-ios8", "string a"),
        ("x86_64-apple-macos10.8", "float 1"),
        ("arm64-apple-ios11", "date 0.1"),
        ("arm64-apple-ios8", "index-path 512"),
    ];
    let format_line = |(triple, input_text): (&str, &str)| {
        let (ty, value) = input_text.split_once(' ').unwrap();
        let input = EncodeInput::parse(ty, value).unwrap();
        format!(
            "{input}: {}\n",
            Envelope::encode(parse_format(triple), input.as_object().unwrap()).unwrap_err()
        )
    };
    let lines = current_inputs
        .map(|input_text| ("arm64-apple-ios18", input_text))
        .into_iter()
        .chain(older_inputs)
        .map(format_line);
    common::assert_snapshot("codec_encode_errors", &lines.collect::<String>());
}

#[test]
fn decoded_values_and_canonical_checks_match_snapshot() {
    let process = Process::new(parse_format("arm64-apple-ios26"));
    let format_line = |(tag, payload)| {
        let word = process.pack(tag, payload).unwrap();
        let envelope = process.unpack(word).unwrap();
        let value = process
            .decode(word)
            .map_or_else(|error| error.to_string(), |value| value.to_string());
        let canonical_status = envelope
            .check_canonical()
            .map_or_else(|reason| reason.to_string(), |()| "canonical".into());
        format!(
            "{} {payload:#x} {}: {value}; {canonical_status}\n",
            envelope.tag().kind(),
            envelope.tag().class_name().unwrap_or("?")
        )
    };
    let envelopes = [
        (3, 0x7b2),
        (3, 0x800_0000_0000_0003),
        (3, 0x1000),
        (3, 0x14b),
        (3, 6),
        (2, 0x1b_0a613),
        (2, 0),
        (2, 0x6_2611),
        (2, 0xe91),
        (2, 12),
        (6, 1 << 56),
        (4, 0x20_0016),
        (4, 0),
        (4, 0x2e),
        (4, 0x46),
        (19, 0b1010),
        (5, 0x4_0000),
        (5, 0x4_0007),
        (20, 9),
        (21, 0x1_0000_0067_6e70),
        (21, 0),
        (21, 1 << 49 | 0x63),
        (0, 5 << 47 | 0x1000),
        (22, 0x300_800b),
        (136, 0x1000),
        (12, 6),
        (13, 0xf_ffff_ffff_ffff),
        (13, 1 << 51),
        (0, 0x1000),
        (17, 0xff),
        (200, 1),
    ];
    common::assert_snapshot("codec_values", &envelopes.map(format_line).concat());
    assert_eq!(
        process.decode(0).unwrap_err().to_string(),
        "not a tagged pointer"
    );
    assert_eq!(
        [Layout::Lsb, Layout::Msb, Layout::Split].map(|layout| layout.to_string()),
        ["lsb", "msb", "split"]
    );
}

#[test]
fn new_date_payloads_match_precomputed_values() {
    for (seconds, payload) in [
        (1.0, 0x100_0000_0000_0000),
        (7e8, 0x2d4_dc93_8000_0000),
        (-978_307_200.0, 0xadd_27e4_4000_0000),
    ] {
        assert_eq!(
            Envelope::encode(parse_format("arm64-apple-ios18"), Object::Date(seconds))
                .unwrap()
                .payload(),
            payload
        );
    }
    let all_ones = Envelope::new(
        Tag::for_kind(parse_format("arm64-apple-ios18"), Kind::Date).unwrap(),
        (1 << 60) - 1,
    )
    .unwrap();
    assert_eq!(
        format!("{:?}", all_ones.decode()),
        "Ok(Date(Date(-1.5258789062499998e-5)))"
    );
}

#[test]
fn encode_and_decode_work_in_const_context() {
    use objtag::{Arch, Environment, Os, Version};
    const PROCESS: Process = match Target::new(
        Arch::X86_64,
        Os::MacOs,
        Version::new(10, 10),
        Environment::Device,
    ) {
        Ok(target) => Process::new(target.format()),
        Err(_) => panic!(),
    };
    assert_eq!(
        const { PROCESS.encode(Object::String("cdefghijklm")) },
        Ok(0x3940_8eaa_1b48_46b5)
    );
    assert!(
        matches!(const { PROCESS.decode(0x6315) }, Ok(Value::String(text)) if text.as_str() == "c")
    );
}

#[test]
#[cfg(feature = "std")]
fn tag_names_match_rules() {
    use objtag::suite::rules;

    for target in Target::macos_and_ios_releases() {
        let rule = rules()
            .iter()
            .find(|rule| !rule.tags.is_empty() && rule.targets.includes(target))
            .unwrap();
        for tag in (0..=264).filter_map(|number| Tag::new(target.format(), number).ok()) {
            let name = if tag.kind() == Kind::IndirectString {
                Some("indirect NSString")
            } else {
                rule.tags.get(&tag.number()).map(String::as_str)
            };
            assert_eq!(tag.name(), name, "{target} {tag}");
        }
    }
}

#[test]
fn is_tagged_tests_tag_bit_of_layout() {
    let test_words =
        |triple| [1, 1 << 63, 0x1_0000_1058].map(|word| parse_format(triple).is_tagged(word));
    assert_eq!(test_words("x86_64-apple-macos15"), [true, false, false]);
    assert_eq!(test_words("arm64-apple-ios18"), [false, true, false]);
    assert_eq!(test_words("armv7-apple-ios9"), [false; 3]);
}

#[test]
fn process_and_number_getters_return_their_fields() {
    let permutation = Permutation::new([3, 0, 6, 1, 5, 2, 4, 7]).unwrap();
    let process = Process::new(parse_format("arm64-apple-ios18"))
        .with_obfuscator(0x50)
        .unwrap()
        .with_permutation(permutation)
        .unwrap();
    assert_eq!(
        (
            process.obfuscator(),
            process.permutation().to_string().as_str()
        ),
        (0x50, "3,0,6,1,5,2,4,7")
    );
    for (payload, preserved) in [(0x53, false), (0x14b, true)] {
        let decoded = process.decode(process.pack(3, payload).unwrap());
        assert!(
            matches!(decoded, Ok(Value::Number(number)) if (number.value(), number.is_preserved()) == (5, preserved))
        );
    }
}

#[test]
#[cfg(feature = "std")]
fn bit_fields_cover_all_64_bits() {
    let mut text = String::new();
    let envelopes: [(_, &[_]); 3] = [
        ("x86_64-apple-macos10.8", &[(3, 0x18), (6, 1)]),
        ("arm64-apple-ios8", &[(4, 0x8016)]),
        (
            "arm64-apple-ios26",
            &[
                (3, 0x12),
                (3, 0x14b),
                (3, 6),
                (2, 0x67_6665_6463_6261 << 4 | 7),
                (2, 0x429),
                (2, 0x22b),
                (2, 12),
                (6, 1),
                (4, 0x20_0016),
                (19, 1),
                (5, 1),
                (20, 1),
                (21, 0x63),
                (0, 1),
                (22, 1),
                (136, 1),
                (12, 1),
                (13, 1),
                (17, 1),
            ],
        ),
    ];
    for (triple, envelopes) in envelopes {
        for &(tag, payload) in envelopes {
            let envelope =
                Envelope::new(Tag::new(parse_format(triple), tag).unwrap(), payload).unwrap();
            let fields = objtag::text::bit_fields(envelope);
            assert_eq!(fields.iter().map(|field| field.width).sum::<u32>(), 64);
            let fields: String = fields
                .iter()
                .map(|field| format!("[{} {}]", field.format_range(), field.name))
                .collect();
            text += &format!("{triple} {tag}:{payload:#x}\n  {fields}\n");
        }
    }
    common::assert_snapshot("codec_fields", &text);
}

#[test]
fn class_name_of_tag_16_is_the_appkit_subclass() {
    let format = parse_format("arm64-apple-macos15");
    let class_name = |number| Tag::new(format, number).unwrap().class_name();
    assert_eq!(class_name(16), Some("_NSTaggedPointerColor"));
    assert_eq!(class_name(17), Some("UIColor"));
}
