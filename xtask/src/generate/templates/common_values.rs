//! Vectors for values that are common in real programs. They are not boundary values, but a decoder may
//! have a special case for any of them.

use crate::generate::builder::{VectorBuilder, VectorTemplate};
use objtag::ObjectId;
use objtag::text::EncodeInput;

const COMMON_STRINGS: &str = "null nil true false yes no YES NO none undefined NaN id name type value key data text
    title url path error code status message user date time count index item default main test hello Hello
    world ok OK en en_US en-US zh-Hans UTC USD utf-8 json xml html png jpg plist http https file GET POST
    localhost email password token version label image width height size color length content result
    success unknown self Cell iPhone iOS com.apple a A 0 1 42 123 1.0 1.0.0 -1 127.0.0.1 text/plain";

/// Times, sizes, ports, status codes and years.
const COMMON_INTEGERS: [i64; 26] = [
    123, 128, 180, 255, 256, 360, 365, 404, 443, 512, 999, 1024, 1234, 1970, 2001, 2024, 2025,
    2026, 2027, 3600, 4096, 8080, 12_345, 44_100, 86_400, 604_800,
];

pub fn add_common_values(builder: &mut VectorBuilder) {
    add_numbers(builder);
    for word in COMMON_STRINGS.split_whitespace() {
        let template = VectorTemplate::RoundTrip(EncodeInput::String(word.into()));
        builder.add_unobfuscated("string.fields", &format!("word/{word}"), template);
    }
    add_dates(builder);
    add_collections(builder);
}

fn add_numbers(builder: &mut VectorBuilder) {
    let mut add = |id, input: EncodeInput| {
        let name = format!("everyday/{}/{}", input.type_name(), input.format_value());
        builder.add_unobfuscated(id, &name, VectorTemplate::RoundTrip(input));
    };
    for value in (-10..=100).chain([1000, 10_000, 1_000_000]) {
        add("number.narrow", EncodeInput::Int(value));
    }
    let hundreds = (1..=9).map(|digit| digit * 100);
    let round = (3..=15).flat_map(|power| [1, 2, 5, -1].map(|digit| digit * 10_i64.pow(power)));
    for value in (2..=10)
        .chain([42, -100])
        .chain(hundreds)
        .chain(round)
        .chain(COMMON_INTEGERS)
    {
        add("number.range", EncodeInput::Long(value));
    }
    for value in [2, 3, 10, 50, 60, 100, 255, 360, 1000_i16] {
        add("number.whole", EncodeInput::Double(value.into()));
        add("number.whole", EncodeInput::Float(value.into()));
    }
}

/// Adds one date for each year, in both date formats. Together they cover every month and every hour.
fn add_dates(builder: &mut VectorBuilder) {
    for year in 1970..=2100 {
        let [month, day, hour, minute] = [year % 12 + 1, year % 28 + 1, year % 24, year % 60];
        let second = if year % 5 < 2 { "00" } else { "37.25" };
        let time = format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second}Z");
        for id in ["date.new", "date.old"] {
            let template = VectorTemplate::DecodeInput(EncodeInput::parse("date", &time).unwrap());
            builder.add_unobfuscated(id, &format!("year-{year}"), template);
        }
    }
}

/// Adds small index paths, index sets and object IDs, as table views and new Core Data stores have them.
fn add_collections(builder: &mut VectorBuilder) {
    for row in 0..=10 {
        for section in 0..=2 {
            let (name, path) = (
                format!("section-{section}-row-{row}"),
                EncodeInput::IndexPath(vec![section, row]),
            );
            builder.add_unobfuscated(
                "index-path.old",
                &name,
                VectorTemplate::DecodeInput(path.clone()),
            );
            builder.add_unobfuscated("index-path.new", &name, VectorTemplate::RoundTrip(path));
        }
    }
    for row in 1..=6 {
        let id = ObjectId {
            key: row,
            index: 1,
            temporary: false,
        };
        for (rule, name, input) in [
            ("index-path.new", "only", EncodeInput::IndexPath(vec![row])),
            (
                "index-set.members",
                "only",
                EncodeInput::IndexSet(vec![row]),
            ),
            (
                "index-set.members",
                "up-to",
                EncodeInput::IndexSet((0..=row).collect()),
            ),
            ("object-id.record", "key", EncodeInput::ObjectId(id)),
        ] {
            builder.add_unobfuscated(
                rule,
                &format!("{name}-{row}"),
                VectorTemplate::RoundTrip(input),
            );
        }
    }
}
