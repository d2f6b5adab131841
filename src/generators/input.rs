//! Generators of encode inputs, and of words that hold a given kind.

use super::{arbitrary_bits, arbitrary_envelope, arbitrary_near_limit, choose, generate_int_below};
use crate::text::EncodeInput;
use crate::{Format, Kind, Process};
use arbitrary::{Arbitrary, Result, Unstructured};

/// Generates an input of `kind`. For a kind that has no [`Object`](crate::Object), it is a raw envelope.
///
/// # Errors
///
/// Any error of `u` is returned.
pub fn arbitrary_input(
    u: &mut Unstructured<'_>,
    format: Format,
    kind: Kind,
) -> Result<EncodeInput> {
    Ok(match kind {
        Kind::Number => arbitrary_number(u)?,
        Kind::String => EncodeInput::String(arbitrary_string(u, format)?),
        Kind::Date => EncodeInput::Date(arbitrary_date(u)?),
        Kind::IndexPath => {
            let (length, width) = (generate_int_below(u, 8)?, choose(u, &[9, 13])?);
            EncodeInput::IndexPath(
                (0..length)
                    .map(|_| arbitrary_near_limit(u, width))
                    .collect::<Result<_>>()?,
            )
        }
        Kind::IndexSet => {
            let length = generate_int_below(u, 6)?;
            let mut members = (0..length)
                .map(|_| Ok(generate_int_below(u, 54)? as u64))
                .collect::<Result<Vec<_>>>()?;
            members.sort_unstable();
            members.dedup();
            EncodeInput::IndexSet(members)
        }
        Kind::ObjectId => EncodeInput::ObjectId(u.arbitrary()?),
        Kind::XpcUint64 => EncodeInput::XpcUint64(arbitrary_near_limit(u, 52)?),
        Kind::XpcInt64 => EncodeInput::XpcInt64(
            (arbitrary_near_limit(u, 51)? as i64).wrapping_mul(choose(u, &[1, -1])?),
        ),
        _ => {
            arbitrary_envelope(u, format).map(|(tag, payload)| EncodeInput::Raw { tag, payload })?
        }
    })
}

/// Generates a word of `process`. It is usually a canonical word of `kind`, and otherwise such a word with
/// one bit flipped, or a random word.
///
/// # Errors
///
/// Any error of `u` is returned.
pub fn arbitrary_object_word(
    u: &mut Unstructured<'_>,
    process: &Process,
    kind: Kind,
) -> Result<u64> {
    let encoded = if kind.is_encodable() {
        match arbitrary_input(u, process.format(), kind)? {
            // Suite versions 1 and 2 did not tag a negative key, and pinned runs must not change.
            EncodeInput::ObjectId(id) if (id.key as i64) < 0 => None,
            input => input.encode(process),
        }
    } else {
        None
    };
    let word = match (encoded, crate::Tag::for_kind(process.format(), kind)) {
        (None, Some(tag)) => process
            .pack(
                tag.number(),
                arbitrary_bits(u)? >> (64 - tag.payload_bits()) >> generate_int_below(u, 8)?,
            )
            .ok(),
        _ => encoded,
    };
    match (word, generate_int_below(u, 8)?) {
        (Some(word), 7) => Ok(word ^ 1 << generate_int_below(u, 64)?),
        (Some(word), _) => Ok(word),
        (None, _) => super::arbitrary_word(u, process),
    }
}

impl Arbitrary<'_> for EncodeInput {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let (format, kind) = (u.arbitrary()?, choose(u, Kind::ALL)?);
        arbitrary_input(u, format, kind)
    }
}

fn arbitrary_number(u: &mut Unstructured<'_>) -> Result<EncodeInput> {
    let selector = generate_int_below(u, 16)?;
    let value = arbitrary_bits(u)?;
    let generate_near_limit =
        |u: &mut Unstructured<'_>| {
            Ok(choose(u, &[1 << 55, -1 << 55])?
                + choose(u, &[0_i64, 1, -1, 4, -4, 1 << 31, -1 << 31])?)
        };
    Ok(match selector {
        0 => EncodeInput::Char(value as i8),
        1 => EncodeInput::Short(value as i16),
        2 | 3 => EncodeInput::Int(value as i32),
        4 | 5 => EncodeInput::Long(value as i64),
        6 => EncodeInput::Long(generate_near_limit(u)?),
        7 => EncodeInput::UChar(value as u8),
        8 => EncodeInput::UShort(value as u16),
        9 => EncodeInput::UInt(value as u32),
        10 => EncodeInput::ULong(value),
        11 => EncodeInput::Bool(value & 1 == 1),
        _ => {
            let float = match generate_int_below(u, 8)? {
                0 => choose(
                    u,
                    &[
                        0.0,
                        -0.0,
                        0.5,
                        -1.5,
                        f64::NAN,
                        f64::INFINITY,
                        f64::NEG_INFINITY,
                        f64::MAX,
                    ],
                )?,
                1 => f64::from_bits(value),
                2 => generate_near_limit(u)? as f64,
                _ => value as i64 as f64,
            };
            if selector < 14 {
                EncodeInput::Float(float as f32)
            } else {
                EncodeInput::Double(float)
            }
        }
    })
}

fn arbitrary_string(u: &mut Unstructured<'_>, format: Format) -> Result<String> {
    let length = choose(
        u,
        &[
            0, 1, 2, 3, 4, 5, 6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 13, 16,
        ],
    )?;
    let alphabet_size = choose(u, &[32, 32, 64, 128])?;
    let outlier_index = generate_int_below(u, 64)?;
    let mut text = String::with_capacity(length + 3);
    for position in 0..length {
        let code = generate_int_below(u, 128)? & (alphabet_size - 1);
        text.push(match alphabet_size {
            _ if position == outlier_index => {
                choose(u, &['\0', 'b', 'q', 'X', '\x7f', '\u{80}', 'é', '我', '💔'])?
            }
            128 => char::from(code as u8),
            _ => char::from(format.string_table()[code]),
        });
    }
    Ok(text)
}

fn arbitrary_date(u: &mut Unstructured<'_>) -> Result<f64> {
    let magnitude = match generate_int_below(u, 6)? {
        0 => f64::from(u.arbitrary::<u32>()? >> 2),
        1 => u.arbitrary::<u64>()? as f64 / 1e10,
        2 => f64::from_bits(arbitrary_bits(u)?),
        3 => f64::from_bits(
            ((0x3ff - 100 + generate_int_below(u, 160)? as u64) << 52)
                | (arbitrary_bits(u)? % (1 << 52)),
        ),
        _ => {
            let [least, collision, end] = [-80, -16, 48]
                .map(|exponent: i64| f64::from_bits(((0x3ff + exponent) as u64) << 52));
            let boundaries = [
                0.0,
                least,
                collision,
                end,
                63_113_904_000.0,
                63_114_076_800.0,
                7e8,
                f64::INFINITY,
            ];
            f64::from_bits(
                choose(u, &boundaries)?
                    .to_bits()
                    .wrapping_add_signed(choose(u, &[0, 0, 1, -1, 16, -16])?),
            )
        }
    };
    Ok(if u.arbitrary()? {
        -magnitude
    } else {
        magnitude
    })
}
