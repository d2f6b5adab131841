//! Bugs that LLDB has.

use super::model::{decode_payload, decode_payload_in, make_envelope};
use super::{Bug, Change};
use crate::suite::Answer;
use crate::{Envelope, FormatVersion, NumberType};

const DISTANT_PAST: f64 = -63_114_076_800.0;

/// The type of a number of OS X 10.7 or 10.8.
fn find_legacy_type(envelope: Envelope, answer: &Answer) -> Option<NumberType> {
    let Answer::Number { ty, .. } = *answer else {
        return None;
    };
    ty.filter(|_| {
        !envelope
            .tag()
            .format()
            .is_at_least(FormatVersion::Mavericks)
    })
}

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "float-as-short",
        description: "Type code 4 is read with its OS X 10.7 meaning, so a float is shown as a short.",
        fix: "From OS X 10.9, code 4 is a float whose field holds a whole number.",
        rule: "number.fields",
        change: Change::Decode(|_, answer| match *answer {
            Answer::Number {
                ty: Some(NumberType::Float),
                value,
            } => Some(Answer::Number {
                ty: Some(NumberType::Short),
                value: (value as i16).into(),
            }),
            _ => None,
        }),
    },
    Bug {
        name: "double-not-shown",
        description: "Type code 5 is rejected, so a double has no value.",
        fix: "Code 5 is a double whose field holds a whole number.",
        rule: "number.fields",
        change: Change::Decode(|_, answer| {
            matches!(
                answer,
                Answer::Number {
                    ty: Some(NumberType::Double),
                    ..
                }
            )
            .then_some(Answer::Invalid)
        }),
    },
    Bug {
        name: "legacy-number-zero",
        description: "The value of an OS X 10.7 or 10.8 number is never read, so every one is shown as 0.",
        fix: "Sign-extend the value from the payload, as in later releases.",
        rule: "number.lion",
        change: Change::Decode(|envelope, answer| {
            find_legacy_type(envelope, answer).map(|ty| Answer::Number {
                ty: Some(ty),
                value: 0,
            })
        }),
    },
    Bug {
        name: "legacy-number-as-preserved",
        description: "On OS X 10.7 and 10.8, an int or long is rejected: bit 3 is read as the preserved bit.",
        fix: "Before OS X 10.9, bit 3 is part of the type: 8 is int and 12 is long.",
        rule: "number.lion",
        change: Change::Decode(|envelope, answer| {
            matches!(
                find_legacy_type(envelope, answer)?,
                NumberType::Int | NumberType::Long
            )
            .then_some(Answer::Invalid)
        }),
    },
    Bug {
        name: "string-cut-at-nul",
        description: "An eight-bit string is read as a C string, and ends at its first NUL.",
        fix: "Take as many characters as the length field says.",
        rule: "string.control",
        change: Change::Decode(|_, answer| match answer {
            Answer::String { value } => Some(Answer::String {
                value: value.split_once('\0')?.0.into(),
            }),
            _ => None,
        }),
    },
    Bug {
        name: "date-low-bits-dropped",
        description: "In the new date format, the low four bits of the payload are dropped.",
        fix: "The fraction has all 52 bits.",
        rule: "date.new",
        change: Change::Decode(|envelope, answer| {
            let is_new_date = matches!(answer, Answer::Date { .. })
                && envelope.tag().format().is_at_least(FormatVersion::Catalina);
            decode_payload(envelope, envelope.payload() & !15).filter(|_| is_new_date)
        }),
    },
    Bug {
        name: "date-old-test-first",
        description: "The old-format payload of distantPast is also read as distantPast in the new date format.",
        fix: "Choose the format by the release before looking at the payload.",
        rule: "date.new",
        change: Change::Decode(|envelope, answer| {
            let bits = DISTANT_PAST.to_bits();
            (matches!(answer, Answer::Date { .. }) && envelope.payload() << 4 == bits)
                .then_some(Answer::Date { bits })
        }),
    },
    Bug {
        name: "old-index-path-as-four-new",
        description: "A 9-bit index path is read as 13-bit, and truncated to four indexes.",
        fix: "Before iOS 9, there are up to six 9-bit indexes from bit 6.",
        rule: "index-path.old",
        change: Change::Decode(|envelope, answer| {
            let Answer::IndexPath { value } = answer else {
                return None;
            };
            let payload = envelope.payload() & !0b111_000 | (value.len().min(4) as u64) << 3;
            decode_payload_in(FormatVersion::ElCapitan, envelope, payload)
        }),
    },
    Bug {
        name: "upper-tag-payload-obfuscated",
        description: "The obfuscator is applied to the payload of the split layout's tags from 136 up.",
        fix: "Do not apply the obfuscator if bits 63, 62 and 2..0 of the word are all set.",
        rule: "obfuscation.upper-tags",
        change: Change::Unpack(|process, word, envelope| {
            let format = Some(process.format()).filter(|format| format.skips_obfuscation(word))?;
            let payload_obfuscator = process.obfuscator() >> format.layout()?.payload_shift(true);
            Some(make_envelope(
                format,
                envelope?.tag().number(),
                envelope?.payload() ^ payload_obfuscator,
            ))
        }),
    },
];
