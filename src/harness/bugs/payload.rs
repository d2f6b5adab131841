//! Bugs in reading payloads.

use super::model::decode_payload;
use super::{Bug, Change};
use crate::suite::Answer;
use crate::{Date, Envelope, FormatVersion, Kind, NumberType};

/// `answer` with `change` applied to its value, if it is a number.
fn map_number(answer: &Answer, change: impl Fn(i128) -> i128) -> Option<Answer> {
    let Answer::Number { ty, value } = *answer else {
        return None;
    };
    Some(Answer::Number {
        ty,
        value: change(value),
    })
}

/// `answer` with `change` applied, if it is a string whose length is in `lengths`.
fn map_string(
    answer: &Answer,
    lengths: std::ops::Range<usize>,
    change: impl Fn(&str) -> String,
) -> Option<Answer> {
    let Answer::String { value } = answer else {
        return None;
    };
    lengths.contains(&value.len()).then(|| Answer::String {
        value: change(value),
    })
}

fn shift_date(answer: &Answer, seconds: i64) -> Option<Answer> {
    let Answer::Date { bits } = *answer else {
        return None;
    };
    Some(Answer::Date {
        bits: (f64::from_bits(bits) + seconds as f64).to_bits(),
    })
}

fn reverse_text(text: &str) -> String {
    text.chars().rev().collect()
}

fn filter_kind(envelope: Envelope, kind: Kind) -> Option<Envelope> {
    (envelope.tag().kind() == kind).then_some(envelope)
}

fn filter_new_date(envelope: Envelope) -> Option<Envelope> {
    filter_kind(envelope, Kind::Date)
        .filter(|_| envelope.tag().format().is_at_least(FormatVersion::Catalina))
}

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "payload-is-value",
        description: "A number's whole payload is treated as its value.",
        fix: "The low four bits are the type: shift them out.",
        rule: "number.fields",
        change: Change::Decode(|envelope, answer| {
            map_number(answer, |_| envelope.signed_payload().into())
        }),
    },
    Bug {
        name: "zero-extended",
        description: "A number is zero-extended, so negative values come out large and positive.",
        fix: "Sign-extend from the payload's top bit.",
        rule: "number.fields",
        change: Change::Decode(|envelope, answer| {
            map_number(answer, |_| (envelope.payload() >> 4).into())
        }),
    },
    Bug {
        name: "shifts-swapped",
        description: "A number's value is shifted by 6 if the preserved bit is clear, and by 4 if it is set.",
        fix: "Shift by 4 when the preserved bit is clear, and by 6 when it is set.",
        rule: "number.fields",
        change: Change::Decode(|envelope, answer| {
            let is_preserved = envelope.payload() & 8 != 0
                && envelope
                    .tag()
                    .format()
                    .is_at_least(FormatVersion::HighSierra);
            map_number(answer, |_| {
                (envelope.signed_payload() >> if is_preserved { 4 } else { 6 }).into()
            })
        }),
    },
    Bug {
        name: "number-cut-to-32-bits",
        description: "A number passes through a 32-bit variable.",
        fix: "The value has 56 bits.",
        rule: "number.range",
        change: Change::Decode(|_, answer| map_number(answer, |value| (value as i32).into())),
    },
    Bug {
        name: "number-through-double",
        description: "A number passes through a double, and is rounded above 2^53.",
        fix: "Keep the value in a 64-bit integer.",
        rule: "number.range",
        change: Change::Decode(|_, answer| map_number(answer, |value| value as f64 as i128)),
    },
    Bug {
        name: "float-as-ieee-bits",
        description: "A float's or double's field is treated as IEEE bits.",
        fix: "The field holds the whole number itself.",
        rule: "number.whole",
        change: Change::Decode(|_, answer| {
            let Answer::Number { ty, value } = *answer else {
                return None;
            };
            let real = match ty? {
                NumberType::Float => f32::from_bits(value as u32).into(),
                NumberType::Double => f64::from_bits(value as u64),
                _ => return None,
            };
            Answer::parse_reply(format!("number {} {real:?}", ty?).as_bytes())
        }),
    },
    Bug {
        name: "no-legacy-numbers",
        description: "Numbers of OS X 10.7 and 10.8 are read with today's tag and type codes.",
        fix: "Their type codes are 0, 4, 8 and 12, and 10.7 uses tag 1.",
        rule: "number.lion",
        change: Change::FormatVersion(FormatVersion::HighSierra, Some(Kind::Number)),
    },
    Bug {
        name: "eight-bit-string-reversed",
        description: "An eight-bit string is read from its highest character.",
        fix: "Up to 7 characters, the first is lowest.",
        rule: "string.eight-bit",
        change: Change::Decode(|_, answer| map_string(answer, 0..8, reverse_text)),
    },
    Bug {
        name: "packed-string-reversed",
        description: "A six-bit or five-bit string is read from its lowest character.",
        fix: "From 8 characters, the last is lowest.",
        rule: "string.six-bit",
        change: Change::Decode(|_, answer| map_string(answer, 8..16, reverse_text)),
    },
    Bug {
        name: "no-packed-strings",
        description: "Strings of more than 7 characters are rejected.",
        fix: "Lengths 8 and 9 use six-bit codes, and 10 and 11 five-bit codes.",
        rule: "string.six-bit",
        change: Change::Decode(|_, answer| {
            map_string(answer, 8..16, str::to_owned).map(|_| Answer::Invalid)
        }),
    },
    Bug {
        name: "strings-stop-at-nine",
        description: "Strings of more than 9 characters are rejected.",
        fix: "Lengths 10 and 11 use five-bit codes.",
        rule: "string.five-bit",
        change: Change::Decode(|_, answer| {
            map_string(answer, 10..16, str::to_owned).map(|_| Answer::Invalid)
        }),
    },
    Bug {
        name: "no-five-bit-strings",
        description: "Strings of 10 and 11 characters are read with six-bit codes.",
        fix: "They use five-bit codes.",
        rule: "string.five-bit",
        change: Change::Decode(|envelope, answer| {
            let character = |from_end: usize| {
                let code = u128::from(envelope.payload() >> 4) >> (6 * from_end) & 63;
                char::from(envelope.tag().format().string_table()[code as usize])
            };
            map_string(answer, 10..12, |text| {
                (0..text.len()).rev().map(character).collect()
            })
        }),
    },
    Bug {
        name: "table-lacks-space",
        description: "The character table has lost its space, so later characters are off by one.",
        fix: "Entry 15 is a space.",
        rule: "string.six-bit",
        change: Change::Decode(|envelope, answer| {
            let table = envelope.tag().format().string_table();
            let next = |byte| {
                table
                    .iter()
                    .skip(15)
                    .skip_while(|&&other| other != byte)
                    .nth(1)
                    .copied()
            };
            let shifted = |byte| {
                char::from(if table[..15].contains(&byte) {
                    byte
                } else {
                    next(byte).unwrap_or(0)
                })
            };
            map_string(answer, 8..16, |text| text.bytes().map(shifted).collect())
        }),
    },
    Bug {
        name: "old-dates-only",
        description: "Every date is read in the old format.",
        fix: "From macOS 10.15 and iOS 13, a date has a seven-bit exponent.",
        rule: "date.new",
        change: Change::FormatVersion(FormatVersion::Mojave, Some(Kind::Date)),
    },
    Bug {
        name: "new-dates-only",
        description: "Every date is read in the new format.",
        fix: "Before macOS 10.15 and iOS 13, the payload is the top 60 bits of the double.",
        rule: "date.old",
        change: Change::FormatVersion(FormatVersion::Catalina, Some(Kind::Date)),
    },
    Bug {
        name: "date-unix-epoch",
        description: "A date is assumed to count from 1970.",
        fix: "It counts from 2001.",
        rule: "date.new",
        change: Change::Decode(|_, answer| shift_date(answer, -Date::EPOCH)),
    },
    Bug {
        name: "date-given-as-unix-time",
        description: "A date is given in seconds since 1970.",
        fix: "The reply counts from 2001, as the payload does.",
        rule: "date.new",
        change: Change::Decode(|_, answer| shift_date(answer, Date::EPOCH)),
    },
    Bug {
        name: "date-exponent-unsigned",
        description: "In the new date format, the exponent is zero-extended.",
        fix: "It is two's complement.",
        rule: "date.new",
        change: Change::Decode(|envelope, answer| match *answer {
            Answer::Date { bits } if filter_new_date(envelope)?.payload() >> 58 & 1 == 1 => {
                Some(Answer::Date {
                    bits: bits.wrapping_add(128 << 52),
                })
            }
            _ => None,
        }),
    },
    Bug {
        name: "date-zero-not-special",
        description: "In the new date format, a payload of zero is read as 2^-16.",
        fix: "It is +0.0.",
        rule: "date.new",
        change: Change::Decode(|envelope, _| {
            (filter_new_date(envelope)?.payload() == 0).then(|| Answer::Date {
                bits: (1.0_f64 / 65536.0).to_bits(),
            })
        }),
    },
    Bug {
        name: "old-index-path-as-new",
        description: "9-bit index paths are read as 13-bit.",
        fix: "Before iOS 9, indexes have 9 bits and start at bit 6.",
        rule: "index-path.old",
        change: Change::FormatVersion(FormatVersion::ElCapitan, Some(Kind::IndexPath)),
    },
    Bug {
        name: "new-index-path-as-old",
        description: "13-bit index paths are read as 9-bit.",
        fix: "From iOS 9, indexes have 13 bits and start at bit 8.",
        rule: "index-path.new",
        change: Change::FormatVersion(FormatVersion::Mavericks, Some(Kind::IndexPath)),
    },
    Bug {
        name: "index-path-reversed",
        description: "An index path is read from its highest index.",
        fix: "The first index is lowest.",
        rule: "index-path.fields",
        change: Change::Decode(|_, answer| match answer {
            Answer::IndexPath { value } => Some(Answer::IndexPath {
                value: value.iter().rev().copied().collect(),
            }),
            _ => None,
        }),
    },
    Bug {
        name: "index-set-cut-to-32-bits",
        description: "An index set passes through a 32-bit variable.",
        fix: "It has 52 bits.",
        rule: "index-set.members",
        change: Change::Decode(|envelope, _| {
            decode_payload(
                filter_kind(envelope, Kind::IndexSet)?,
                envelope.payload() & 0xffff_ffff,
            )
        }),
    },
];
