//! Minimizes the value of a failing case, by trying smaller ones until none of them fails.

use crate::harness::generator::retarget::find_equivalent_request;
use crate::harness::input::TestInput;
use crate::harness::verdict::CaseResult;
use crate::suite::{Case, Request, Setting, run_reference};
use crate::text::EncodeInput;

/// The maximum number of candidates that are executed for one failure.
const MAX_ATTEMPTS: usize = 2000;

/// The smallest failure that repeated shrinking of `failure` reaches.
///
/// `reproduce` executes a candidate, and returns its result if it fails in the same way.
pub(in crate::harness) fn minimize_value(
    failure: &CaseResult,
    mut reproduce: impl FnMut(&TestInput) -> Option<CaseResult>,
) -> CaseResult {
    let setting = Setting::unobfuscated(failure.case().setting.target());
    let mut smallest = find_equivalent_request(failure.case(), &setting)
        .filter(|_| setting != failure.case().setting)
        .and_then(|request| reproduce(&TestInput { setting, request }))
        .unwrap_or_else(|| failure.clone());

    let mut attempts = 0..MAX_ATTEMPTS;
    loop {
        let (setting, size) = (smallest.case().setting, Size::from(&smallest.input()));
        let smaller_failure = (shrink_request(smallest.case()).into_iter())
            .map(|request| TestInput { setting, request })
            .filter(|candidate| Size::from(candidate) < size)
            .zip(&mut attempts)
            .find_map(|(candidate, _)| reproduce(&candidate));
        match smaller_failure {
            Some(failure) => smallest = failure,
            None => return smallest,
        }
    }
}

/// Orders inputs so that the easiest to read comes first. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    /// An empty value illustrates nothing, so it comes last.
    is_empty: bool,
    length: usize,
    digits: Vec<u8>,
}

impl From<&TestInput> for Size {
    fn from(TestInput { setting, request }: &TestInput) -> Self {
        let (process, word) = (setting.process(), request.word().unwrap_or_default());
        let value = match request {
            Request::Encode(input) => Some(input.clone()),
            _ => run_reference(process, request).to_input(),
        };
        let digits: Vec<u8> = match &value {
            // 'e' has the code 0 in the packed string formats.
            Some(EncodeInput::String(text)) => {
                text.bytes().map(|byte| byte.abs_diff(b'e')).collect()
            }
            Some(value) => value.format_value().into_bytes(),
            None => process
                .unpack(word)
                .map_or(word, |envelope| envelope.payload())
                .to_be_bytes()
                .into(),
        };
        Self {
            is_empty: value.is_none() || digits.is_empty(),
            length: digits.len(),
            digits,
        }
    }
}

/// Numbers below `bits`. The low four bits are often a type or a length, so most candidates keep them.
fn shrink_bits(bits: u64) -> impl Iterator<Item = u64> {
    // Failures often start at a power of two, or next to one.
    let boundaries = (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
    let make_masks = |width| {
        (0..64)
            .step_by(width)
            .rev()
            .map(move |low_bit| (u64::MAX >> (64 - width)) << low_bit)
    };
    let cleared = [32, 16, 8, 4, 1]
        .into_iter()
        .flat_map(make_masks)
        .map(move |mask| bits & !mask);
    let shifted = [8, 6, 5, 1].map(|shift| (bits >> shift) & !15 | bits & 15);
    let candidates = [bits & 15]
        .into_iter()
        .chain(boundaries)
        .chain(cleared)
        .chain(shifted);
    candidates.filter(move |&candidate| candidate < bits)
}

fn shrink_float(value: f64) -> impl Iterator<Item = f64> {
    let simple_values = [
        1.0,
        -1.0,
        0.5,
        value.trunc(),
        (value / 2.0).trunc(),
        value / 2.0,
    ];
    simple_values
        .into_iter()
        .chain(shrink_bits(value.to_bits()).map(f64::from_bits))
}

/// `items` with one item removed, or replaced by a result of `shrink_item`. No list is empty.
fn shrink_list<T: Clone, I: IntoIterator<Item = T>>(
    items: &[T],
    shrink_item: impl Fn(&T) -> I,
) -> Vec<Vec<T>> {
    let splice = |index: usize, replacement: &[T]| {
        [&items[..index], replacement, &items[index + 1..]].concat()
    };
    let removed = (0..items.len())
        .map(|index| splice(index, &[]))
        .filter(|list| !list.is_empty());
    let replaced = (0..items.len()).flat_map(|index| {
        shrink_item(&items[index])
            .into_iter()
            .map(move |item| splice(index, &[item]))
    });
    removed.chain(replaced).collect()
}

/// Shrinks a value that is written as numbers with commas: an index path, an index set or an object ID.
fn shrink_number_list(input: &EncodeInput) -> Vec<EncodeInput> {
    let numbers = Vec::from_iter(
        input
            .format_value()
            .split(',')
            .filter_map(|number| number.parse::<u64>().ok()),
    );
    // The members of an index set must stay in ascending order.
    let is_ascending = |list: &[u64]| list.is_sorted_by(|a, b| a < b);
    (shrink_list(&numbers, |&number| shrink_bits(number)).into_iter())
        .filter(|list| is_ascending(list) || !is_ascending(&numbers))
        .map(|list| Vec::from_iter(list.iter().map(u64::to_string)).join(","))
        .filter_map(|text| EncodeInput::parse(input.type_name(), &text).ok())
        .collect()
}

fn shrink_input(input: &EncodeInput) -> Vec<EncodeInput> {
    match (input, input.as_integer()) {
        (&EncodeInput::Float(value), _) => shrink_float(value.into())
            .map(|value| EncodeInput::Float(value as f32))
            .collect(),
        (&EncodeInput::Double(value), _) => shrink_float(value).map(EncodeInput::Double).collect(),
        (&EncodeInput::Date(seconds), _) => shrink_float(seconds).map(EncodeInput::Date).collect(),
        (EncodeInput::String(text), _) => {
            let candidates = shrink_list(&Vec::from_iter(text.chars()), |_| ['e', 'i']);
            candidates
                .into_iter()
                .map(|characters| EncodeInput::String(String::from_iter(characters)))
                .collect()
        }
        (&EncodeInput::Raw { tag, payload }, _) => shrink_bits(payload)
            .map(|payload| EncodeInput::Raw { tag, payload })
            .collect(),
        (_, Some(value)) => shrink_bits(value.unsigned_abs() as u64)
            .filter_map(|magnitude| {
                EncodeInput::from_integer(input.type_name(), value.signum() * i128::from(magnitude))
            })
            .collect(),
        _ => shrink_number_list(input),
    }
}

fn shrink_request(case: &Case) -> Vec<Request> {
    let (process, word) = (
        case.setting.process(),
        case.request.word().unwrap_or_default(),
    );
    let words: Vec<u64> = match (
        &case.request,
        case.expected.to_input(),
        process.unpack(word),
    ) {
        (Request::Encode(input), ..) => {
            return shrink_input(input)
                .into_iter()
                .map(Request::Encode)
                .collect();
        }
        (_, Some(value), _) => shrink_input(&value)
            .iter()
            .filter_map(|value| value.encode(process))
            .collect(),
        (_, None, Some(envelope)) => shrink_bits(envelope.payload())
            .filter_map(|payload| process.pack(envelope.tag().number(), payload).ok())
            .collect(),
        (_, None, None) => shrink_bits(word).collect(),
    };
    words
        .into_iter()
        .map(|word| case.request.with_word(word))
        .collect()
}
