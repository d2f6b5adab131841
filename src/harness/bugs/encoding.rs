//! Bugs in encoding values.

use super::{Bug, Change};
use crate::suite::{Answer, Request, run_reference};
use crate::text::EncodeInput;
use crate::{FormatVersion, Kind, Process, Tag};

fn as_input(request: &Request) -> Option<&EncodeInput> {
    if let Request::Encode(input) = request {
        Some(input)
    } else {
        None
    }
}

/// The correct reply for `input`.
fn encode_input(process: &Process, input: EncodeInput) -> Option<Answer> {
    Some(run_reference(process, &Request::Encode(input)))
}

/// The word for a payload of `kind`, truncated to fit.
fn pack_payload(process: &Process, kind: Kind, payload: u64) -> Option<Answer> {
    let word = process
        .pack(
            Tag::for_kind(process.format(), kind)?.number(),
            payload % (1 << 60),
        )
        .ok();
    Some(Answer::Word { word })
}

/// The word for a long, with no check of its range.
fn encode_long_unchecked(process: &Process, value: i64) -> Option<Answer> {
    let code = if process.format().is_at_least(FormatVersion::Mavericks) {
        3
    } else {
        12
    };
    pack_payload(process, Kind::Number, (value as u64) << 4 | code)
}

/// The reply for a float or a double to which `change` is applied first.
fn map_float(process: &Process, request: &Request, change: fn(f64) -> f64) -> Option<Answer> {
    match *as_input(request)? {
        EncodeInput::Float(real) => {
            encode_input(process, EncodeInput::Float(change(real.into()) as f32))
        }
        EncodeInput::Double(real) => encode_input(process, EncodeInput::Double(change(real))),
        _ => None,
    }
}

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "minimum-tagged",
        description: "-2^55 is tagged, because it fits the field.",
        fix: "The range is open at both ends.",
        rule: "number.range",
        change: Change::Reply(|process, request, _| {
            encode_long_unchecked(process, -1 << 55)
                .filter(|_| as_input(request) == Some(&EncodeInput::Long(-1 << 55)))
        }),
    },
    Bug {
        name: "thirteen-hex-digits",
        description: "A number of more than 13 hex digits goes to the heap.",
        fix: "The limit is 2^55 - 1.",
        rule: "number.range",
        change: Change::Reply(|_, request, _| {
            (as_input(request)?.as_integer()?.abs() >= 1 << 52).then_some(Answer::Heap)
        }),
    },
    Bug {
        name: "long-truncated",
        description: "A long that is out of range is truncated to fit.",
        fix: "It goes to the heap.",
        rule: "number.range",
        change: Change::Reply(|process, request, _| match *as_input(request)? {
            EncodeInput::Long(value) => encode_long_unchecked(process, value),
            _ => None,
        }),
    },
    Bug {
        name: "unsigned-not-widened",
        description: "An unsigned number is tagged as the signed type of its own width.",
        fix: "It is tagged one type wider.",
        rule: "number.unsigned",
        change: Change::Reply(|process, request, _| match *as_input(request)? {
            EncodeInput::UChar(value) => encode_input(process, EncodeInput::Char(value as i8)),
            EncodeInput::UShort(value) => encode_input(process, EncodeInput::Short(value as i16)),
            EncodeInput::UInt(value) => encode_input(process, EncodeInput::Int(value as i32)),
            _ => None,
        }),
    },
    Bug {
        name: "bool-tagged",
        description: "A BOOL is tagged as a char.",
        fix: "It is never tagged.",
        rule: "number.bool",
        change: Change::Reply(|process, request, _| match *as_input(request)? {
            EncodeInput::Bool(value) => encode_input(process, EncodeInput::Char(value.into())),
            _ => None,
        }),
    },
    Bug {
        name: "fraction-dropped",
        description: "A float or a double with a fraction is truncated to a whole number.",
        fix: "It goes to the heap.",
        rule: "number.whole",
        change: Change::Reply(|process, request, _| {
            map_float(process, request, |real| {
                if real.fract() == 0.0 {
                    real
                } else {
                    real.trunc() + 0.0
                }
            })
        }),
    },
    Bug {
        name: "negative-zero-tagged",
        description: "The number -0.0 is tagged as 0.",
        fix: "It goes to the heap.",
        rule: "number.whole-range",
        change: Change::Reply(|process, request, _| map_float(process, request, |real| real + 0.0)),
    },
    Bug {
        name: "strings-over-nine-to-heap",
        description: "Every string of more than 9 characters goes to the heap.",
        fix: "Up to 11 are tagged if all are among the table's first 32.",
        rule: "string.five-bit",
        change: Change::Reply(|_, request, _| {
            matches!(as_input(request)?, EncodeInput::String(text) if text.len() > 9)
                .then_some(Answer::Heap)
        }),
    },
    Bug {
        name: "five-bit-table-unchecked",
        description: "A string of 10 or 11 characters is tagged with characters from the whole table.",
        fix: "Only the first 32 fit in five bits.",
        rule: "string.five-bit",
        change: Change::Reply(|process, request, _| match as_input(request)? {
            EncodeInput::String(text) if (10..=11).contains(&text.len()) => {
                let table = process.format().string_table();
                let fold = |byte| {
                    Some(char::from(
                        table[table.iter().position(|&other| other == byte)? % 32],
                    ))
                };
                encode_input(
                    process,
                    EncodeInput::String(text.bytes().map(fold).collect::<Option<_>>()?),
                )
            }
            _ => None,
        }),
    },
    Bug {
        name: "utf-8-tagged",
        description: "A short string outside ASCII is tagged as UTF-8.",
        fix: "It goes to the heap.",
        rule: "string.ascii",
        change: Change::Reply(|process, request, _| match as_input(request)? {
            EncodeInput::String(text) if !text.is_ascii() && text.len() <= 7 => {
                let characters = text
                    .bytes()
                    .rev()
                    .fold(0, |bits, byte| bits << 8 | u64::from(byte));
                pack_payload(process, Kind::String, characters << 4 | text.len() as u64)
            }
            _ => None,
        }),
    },
    Bug {
        name: "date-collision",
        description: "The date 2^-16 is tagged, and reads back as zero.",
        fix: "It goes to the heap.",
        rule: "date.collision",
        change: Change::Reply(|process, request, answer| {
            pack_payload(process, Kind::Date, 0).filter(|_| {
                as_input(request) == Some(&EncodeInput::Date(1.0 / 65536.0))
                    && *answer == Answer::Heap
            })
        }),
    },
    Bug {
        name: "index-truncated",
        description: "An index that is too large for its path is truncated to 13 bits.",
        fix: "The path goes to the heap.",
        rule: "index-path.new-index",
        change: Change::Reply(|process, request, _| match as_input(request)? {
            EncodeInput::IndexPath(path) => encode_input(
                process,
                EncodeInput::IndexPath(path.iter().map(|index| index % 8192).collect()),
            ),
            _ => None,
        }),
    },
];
