//! Properties of the codec. The limits are written out here, independently of the codec's constants.

use arbitrary::{Arbitrary, Result, Unstructured};
use objtag::suite::Answer;
use objtag::text::EncodeInput;
use objtag::{Envelope, FormatVersion, Kind, NumberType, Object, Process, Tag, Value, generators};
use std::fmt;

/// A process and one of its words.
#[derive(Clone)]
pub struct WordCase(pub Process, pub u64);

fn describe_process(process: &Process) -> String {
    let (format, obfuscator, permutation) = (
        process.format(),
        process.obfuscator(),
        process.permutation(),
    );
    format!("{format:?} with obfuscator {obfuscator:#x} and permutation {permutation}")
}

impl fmt::Debug for WordCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x} in {}", self.1, describe_process(&self.0))
    }
}

impl Arbitrary<'_> for WordCase {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let process = u.arbitrary()?;
        let word = match Kind::ALL.get(usize::from(u.arbitrary::<u8>()? % 16)) {
            Some(&kind) => generators::arbitrary_object_word(u, &process, kind)?,
            None => generators::arbitrary_word(u, &process)?,
        };
        Ok(Self(process, word))
    }
}

/// A process and an input to encode. `KIND` is a [`Kind`] cast to a number, and by default means any kind.
#[derive(Clone)]
pub struct EncodeCase<const KIND: usize = { usize::MAX }>(pub Process, pub EncodeInput);

impl<const KIND: usize> fmt::Debug for EncodeCase<KIND> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.1, describe_process(&self.0))
    }
}

impl<const KIND: usize> Arbitrary<'_> for EncodeCase<KIND> {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let process: Process = u.arbitrary()?;
        let encodable: Vec<_> = Kind::ALL
            .iter()
            .copied()
            .filter(|kind| kind.is_encodable())
            .collect();
        let kind = Kind::ALL
            .get(KIND)
            .map_or_else(|| u.choose(&encodable), Ok)?;
        // Some inputs are decoded from a word, so that the word of a golden vector can be a seed.
        let decoded = if u.arbitrary::<u8>()? == u8::MAX {
            Answer::from(process.decode(generators::arbitrary_word(u, &process)?))
        } else {
            Answer::Opaque
        };
        let decoded_input = decoded.to_input().filter(|_| decoded.kind() == Some(*kind));
        Ok(Self(
            process,
            decoded_input.map_or_else(
                || generators::arbitrary_input(u, process.format(), *kind),
                Ok,
            )?,
        ))
    }
}

/// Decoding never panics, and a word is canonical exactly when its value encodes to that word.
pub fn check_decode(WordCase(process, word): WordCase) {
    let decoded = process.decode(word);
    let Some(envelope) = process.unpack(word) else {
        return assert!(decoded.is_err() && !process.format().is_tagged(word));
    };
    assert_eq!(decoded.ok(), envelope.decode().ok());
    let Ok(value) = decoded else {
        return assert!(envelope.check_canonical().is_err());
    };
    if envelope.tag().kind().is_encodable() {
        let reencoded = Answer::from(decoded)
            .to_input()
            .and_then(|input| input.encode(&process));
        assert_eq!(
            envelope.check_canonical().is_ok(),
            reencoded == Some(word),
            "{value}"
        );
    }
}

/// The result of encoding and then decoding a date. Only -0.0 in the new format changes.
pub(crate) fn predict_decoded_date(process: &Process, seconds: f64) -> f64 {
    let is_negative_zero = process.format().is_at_least(FormatVersion::Catalina)
        && seconds.to_bits() == (-0.0_f64).to_bits();
    if is_negative_zero {
        -1.525_878_906_249_999_8e-5
    } else {
        seconds
    }
}

/// Returns whether `object` is tagged. If so, asserts that its word is canonical and decodes to its value.
fn check_round_trip(process: &Process, object: Object<'_>) -> bool {
    let Ok(word) = process.encode(object) else {
        return false;
    };
    let envelope = process.unpack(word).expect("an encoded word is tagged");
    assert_eq!(envelope.check_canonical(), Ok(()), "{object:?}");
    let value = envelope.decode().expect("a canonical word has a value");
    let is_integer = |ty, original: i128| match value {
        Value::Number(n) => n.ty() == ty && i128::from(n.value()) == original,
        _ => false,
    };
    let is_float = |ty, original: f64| {
        is_integer(ty, original as i128)
            && (original as i128 as f64).to_bits() == original.to_bits()
    };
    let is_equal = match (object, value) {
        (Object::Char(original), _) => is_integer(NumberType::Char, original.into()),
        (Object::Short(original), _) => is_integer(NumberType::Short, original.into()),
        (Object::UChar(original), _) => is_integer(NumberType::Short, original.into()),
        (Object::Int(original), _) => is_integer(NumberType::Int, original.into()),
        (Object::UShort(original), _) => is_integer(NumberType::Int, original.into()),
        (Object::Long(original), _) => is_integer(NumberType::Long, original.into()),
        (Object::UInt(original), _) => is_integer(NumberType::Long, original.into()),
        (Object::ULong(original), _) => is_integer(NumberType::Long, original.into()),
        (Object::Float(original), _) => is_float(NumberType::Float, original.into()),
        (Object::Double(original), _) => is_float(NumberType::Double, original),
        (Object::String(original), Value::String(text)) => text.as_str() == original,
        (Object::Date(original), Value::Date(date)) => {
            date.seconds().to_bits() == predict_decoded_date(process, original).to_bits()
        }
        (Object::IndexPath(original), Value::IndexPath(path)) => path
            .indexes()
            .iter()
            .map(|&index| u64::from(index))
            .eq(original.iter().copied()),
        (Object::IndexSet(original), Value::IndexSet(set)) => {
            set.members().map(u64::from).eq(original.iter().copied())
        }
        (Object::ObjectId(mut original), Value::ObjectId(id)) => {
            if (original.key as i64) < 0 {
                original.key %= 1 << 42;
            }
            id == original
        }
        (Object::XpcUint64(original), Value::XpcUint64(decoded)) => decoded == original,
        (Object::XpcInt64(original), Value::XpcInt64(decoded)) => decoded == original,
        _ => false,
    };
    assert!(is_equal, "{object:?} was decoded as {value}");
    true
}

/// Every tagged object has a canonical word, which decodes to its value.
pub fn check_encode(EncodeCase(process, input): EncodeCase) {
    check_round_trip(
        &process,
        input
            .as_object()
            .expect("an encodable kind has an `Object`"),
    );
}

/// `pack` is the inverse of `unpack`, and obfuscation changes the word but not its envelope.
pub fn check_envelope(WordCase(process, word): WordCase) {
    let Some(envelope) = process.unpack(word) else {
        return assert_eq!(process.slot(word), None);
    };
    let (format, tag, payload) = (process.format(), envelope.tag(), envelope.payload());
    assert_eq!(
        Tag::new(format, tag.number()).and_then(|tag| Envelope::new(tag, payload)),
        Ok(envelope)
    );
    assert_eq!(process.pack(tag.number(), payload), Ok(word));
    assert!(
        process
            .pack(tag.number(), payload | 1 << tag.payload_bits())
            .is_err()
    );

    let deobfuscated = Process::new(format)
        .pack(tag.number(), payload)
        .expect("the tag and payload fit");
    assert_eq!(Process::new(format).unpack(deobfuscated), Some(envelope));
    if format.has_permutation() && tag.number() >= 136 {
        assert_eq!(word, deobfuscated);
    } else if format.has_permutation() && tag.number() < 7 {
        let entry = u64::from(process.permutation().entries()[usize::from(tag.number())]);
        assert_eq!(word ^ process.obfuscator(), deobfuscated & !7 | entry);
    } else {
        assert_eq!(word ^ process.obfuscator(), deobfuscated);
    }
    // The slot depends on the tag, and not on the payload.
    let zero_payload_word = process.pack(tag.number(), 0).expect("the tag exists");
    assert_eq!(process.slot(word), process.slot(zero_payload_word));
}

/// Checks that `object` is tagged exactly when the format's limits say so, and round-trips if it is.
///
/// `object` must be a number, a string, a date, an index path or an XPC integer.
pub fn check_limits(process: &Process, object: Object<'_>) {
    const END: i64 = 1 << 55;
    let is_at_least = |version| process.format().is_at_least(version);
    let is_taggable_float = |float: f64| {
        is_at_least(FormatVersion::Mavericks)
            && float.abs() < END as f64
            && (float as i64 as f64).to_bits() == float.to_bits()
    };
    let fits = match object {
        Object::Long(value) => -END < value && value < END,
        Object::ULong(value) => value < END as u64,
        Object::Float(float) => is_taggable_float(float.into()),
        Object::Double(float) => is_taggable_float(float),
        Object::Bool(_) => false,
        Object::String(text) => {
            let table = b"eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";
            is_at_least(FormatVersion::Yosemite)
                && match text.len() {
                    1..=7 => text.is_ascii(),
                    8..=9 => text.bytes().all(|byte| table.contains(&byte)),
                    10..=11 => text.bytes().all(|byte| table[..32].contains(&byte)),
                    _ => false,
                }
        }
        Object::Date(seconds) if is_at_least(FormatVersion::Catalina) => {
            let in_range =
                (1.0 / (1_u128 << 80) as f64..(1_u64 << 48) as f64).contains(&seconds.abs());
            seconds == 0.0
                || in_range
                    && ![1.0 / 65536.0, 63_113_904_000.0, -63_114_076_800.0].contains(&seconds)
        }
        Object::Date(seconds) => seconds.to_bits().trailing_zeros() >= 4,
        Object::IndexPath(indexes) => {
            let (length, end) = if is_at_least(FormatVersion::ElCapitan) {
                (4, 8192)
            } else {
                (6, 512)
            };
            is_at_least(FormatVersion::Mavericks)
                && indexes.len() <= length
                && indexes.iter().all(|&index| index < end)
        }
        Object::XpcUint64(value) => is_at_least(FormatVersion::Mojave) && value < 1 << 52,
        Object::XpcInt64(value) => {
            is_at_least(FormatVersion::Catalina) && -(1 << 51) < value && value < 1 << 51
        }
        _ => true,
    };
    assert_eq!(
        check_round_trip(process, object),
        fits && is_at_least(FormatVersion::Lion),
        "{object:?} in {}",
        describe_process(process)
    );
}

fn check_input_limits<const KIND: usize>(EncodeCase(process, input): EncodeCase<KIND>) {
    check_limits(
        &process,
        input
            .as_object()
            .expect("an encodable kind has an `Object`"),
    );
}

/// [`check_limits`] for numbers.
pub fn check_number(input: EncodeCase<{ Kind::Number as usize }>) {
    check_input_limits(input);
}

/// [`check_limits`] for strings.
pub fn check_string(input: EncodeCase<{ Kind::String as usize }>) {
    check_input_limits(input);
}

/// [`check_limits`] for dates.
pub fn check_date(input: EncodeCase<{ Kind::Date as usize }>) {
    check_input_limits(input);
}

/// [`check_limits`] for index paths.
pub fn check_index_path(input: EncodeCase<{ Kind::IndexPath as usize }>) {
    check_input_limits(input);
}

/// [`check_limits`] for XPC's `uint64`.
pub fn check_xpc_uint64(input: EncodeCase<{ Kind::XpcUint64 as usize }>) {
    check_input_limits(input);
}

/// [`check_limits`] for XPC's `int64`.
pub fn check_xpc_int64(input: EncodeCase<{ Kind::XpcInt64 as usize }>) {
    check_input_limits(input);
}
