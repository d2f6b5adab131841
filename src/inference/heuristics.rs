//! Heuristics that judge a word or a value by its bits alone.

use crate::{Envelope, FormatVersion, Value};
use std::ops::Range;

/// The addresses at which a 64-bit process maps its code and its heap.
pub const MAPPED_ADDRESSES: Range<u64> = 1 << 32..1 << 47;

/// The least evidence that any common value has. It is that of a date between 1970 and 2100.
pub const MIN_EVIDENCE_BITS: u32 = 5;

/// A wrong obfuscator gives a value with this much evidence less than once in 100 million words.
pub const CERTAIN_EVIDENCE_BITS: u32 = 28;

/// The years 1970 to 2100, in seconds since 2001.
const COMMON_DATES: Range<f64> = -978_307_200.0..3_124_137_600.0;

/// The years 2008 to 2035, which cover two exponents of a double.
const RECENT_DATES: Range<f64> = 2.5e8..1.1e9;

/// The weeks around the start of 2001. A fifth of all date payloads lie in them.
const DATES_NEAR_EPOCH: Range<f64> = -4e6..4e6;

/// A Core Data store rarely has more entities than this.
const MAX_COMMON_ENTITY_INDEX: u32 = 1023;

/// The width of the field that must also be valid in a string (its length) or an index path.
const LENGTH_FIELD_BITS: u32 = 4;

/// Estimates how unlikely `value` is to arise by chance: about once in 2^result random payloads.
///
/// The result is 0 for values that programs rarely hold, since those indicate a wrong decoding.
pub fn count_evidence_bits(envelope: Envelope, value: &Value) -> u32 {
    // The top bits of a small value's payload are all equal.
    let payload = envelope.signed_payload();
    let equal_bits =
        (payload ^ payload >> 63).leading_zeros() - (64 - envelope.tag().payload_bits());
    match value {
        Value::String(text) => count_string_evidence_bits(text.as_bytes(), equal_bits),
        Value::Date(date) => count_date_evidence_bits(envelope, date.seconds()),
        Value::IndexPath(_) => equal_bits + LENGTH_FIELD_BITS,
        Value::ObjectId(id) if id.key == 0 || id.index > MAX_COMMON_ENTITY_INDEX => 0,
        Value::ConstantString(address) if !MAPPED_ADDRESSES.contains(address) => 0,
        // Any payload decodes to one of these, and no part of it can be checked.
        Value::IndirectString(_) | Value::MappedString(_) | Value::UtType(_) => 0,
        _ => equal_bits,
    }
}

fn count_string_evidence_bits(text: &[u8], equal_bits: u32) -> u32 {
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    if text.is_empty() || !text.iter().all(is_printable) {
        return 0;
    }
    // Of random bytes, about 1/8 are lower-case letters, 1/4 are alphanumeric and 1/2 are ASCII.
    // Strings of eight or more characters use a table, in which every code is valid.
    let bits_per_character = match text.len() {
        8.. => 0,
        _ if text.iter().all(u8::is_ascii_lowercase) => 3,
        _ if text.iter().all(u8::is_ascii_alphanumeric) => 2,
        _ => 1,
    };
    equal_bits + LENGTH_FIELD_BITS + text.len() as u32 * bits_per_character
}

/// Only a date's exponent is evidence. It has four more bits in the old format than in the new.
fn count_date_evidence_bits(envelope: Envelope, seconds: f64) -> u32 {
    if !COMMON_DATES.contains(&seconds) || DATES_NEAR_EPOCH.contains(&seconds) {
        return 0;
    }
    let is_new_format = envelope.tag().format().is_at_least(FormatVersion::Catalina);
    let recency_bits = if RECENT_DATES.contains(&seconds) {
        3
    } else {
        0
    };
    let format_bits = if is_new_format { 0 } else { 4 };
    MIN_EVIDENCE_BITS + recency_bits + format_bits
}

/// Returns whether `word` could be random, as an obfuscated word is: it has no run of 32 equal bits.
pub fn may_be_random(word: u64) -> bool {
    // After each step, a set bit marks the start of a run that is twice as long.
    let has_32_ones = |bits: u64| {
        [1, 2, 4, 8, 16]
            .iter()
            .fold(bits, |runs, step| runs & runs >> step)
            != 0
    };
    !has_32_ones(word) && !has_32_ones(!word)
}

/// Returns whether `word` looks like ASCII text, or like an integer, an address or a mask with an
/// optional flag in its top bit.
///
/// Most words of a process are such data. They are not random, so [`count_evidence_bits`]
/// overestimates their evidence.
pub fn is_likely_non_object_data(word: u64) -> bool {
    let is_text = word
        .to_le_bytes()
        .iter()
        .all(|byte| matches!(byte, 0 | b' '..=b'~'));
    is_text || matches!((word << 1).cast_signed() >> 48, 0 | -1)
}

/// Returns whether `word` has the magic bits of x86_64's non-pointer `isa`, around a class address.
pub fn has_isa_magic_bits(word: u64) -> bool {
    const MAGIC_MASK: u64 = 0x001f_8000_0000_0001;
    const MAGIC_VALUE: u64 = 0x001d_8000_0000_0001;
    // A class is in the executable, at a low address, or in the shared cache, at a high one.
    let address_top_bits = word >> 36 & 0x7ff;
    word & MAGIC_MASK == MAGIC_VALUE && matches!(address_top_bits, 0 | 0x7ff)
}
