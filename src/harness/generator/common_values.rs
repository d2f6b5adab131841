//! The values that real programs hold. Random generation rarely produces one, so every run sweeps them.
//!
//! The list and its order are part of each suite version, and must not change.

use crate::Process;
use crate::harness::config::RunConfig;
use crate::suite::{Operation, Request};
use crate::text::EncodeInput;

const WORDS: &str =
    "null nil true false yes no none undefined NaN id name type value key data text title url path
    error code status message user date time count index item items default main test hello world ok on off
    en en_US en-US de fr ja zh-Hans UTC GMT USD EUR utf-8 json xml html png jpg jpeg gif pdf txt mp4 plist
    http https file GET POST PUT DELETE localhost email password token version label image video audio icon
    width height size color frame length description content result success unknown enabled disabled
    self class object string number array Cell cell iPhone iPad iOS macOS Apple com.apple NSString
    (null) <null> %@ %s %d %n 0.0 1.0 1.0.0 -1 / . .. \\ \" ' 00:00 127.0.0.1 image/png text/plain";

/// Each of `values` as each of `type_names` that can hold it.
fn with_types(
    values: impl IntoIterator<Item = impl ToString>,
    type_names: &[&str],
) -> impl Iterator<Item = EncodeInput> {
    values.into_iter().flat_map(move |value| {
        let text = value.to_string();
        type_names
            .iter()
            .filter_map(move |type_name| EncodeInput::parse(type_name, &text).ok())
    })
}

fn list_round_numbers() -> impl Iterator<Item = EncodeInput> {
    let powers_of_ten =
        (0..17).flat_map(|power| [1, 2, 5, -1].map(|digit| digit * 10_i128.pow(power)));
    let constants = [
        0, 42, 60, 360, 3600, 86_400, 1024, 4096, 8080, 44_100, 48_000, 65_535, 65_536, 604_800,
    ];
    with_types(
        powers_of_ten.chain(constants),
        &[
            "int",
            "long",
            "double",
            "float",
            "short",
            "char",
            "xpc-int64",
            "xpc-uint64",
        ],
    )
}

fn list_words() -> impl Iterator<Item = EncodeInput> {
    let capitalize = |word: &str| word[..1].to_uppercase() + &word[1..];
    let variants = WORDS
        .split_whitespace()
        .flat_map(move |word| [word.into(), capitalize(word), word.to_uppercase()]);
    variants.map(EncodeInput::String)
}

fn list_every_tag() -> impl Iterator<Item = EncodeInput> {
    (0..264).flat_map(|tag| [0, 0x1234_5678].map(|payload| EncodeInput::Raw { tag, payload }))
}

/// Small integers, years and hundreds.
fn list_small_numbers() -> impl Iterator<Item = EncodeInput> {
    let integers = (-128..=1024)
        .chain(1970..=2040)
        .chain((11..=100).map(|hundreds| hundreds * 100));
    with_types(integers, &["int", "long"])
        .chain(with_types(0..=100, &["double", "float", "short", "char"]))
}

fn list_short_strings() -> impl Iterator<Item = EncodeInput> {
    let letter_pairs =
        ('a'..='z').flat_map(|first| ('a'..='z').map(move |second| format!("{first}{second}")));
    let numerals = (10..=255).map(|number| number.to_string());
    (' '..='~')
        .map(String::from)
        .chain(letter_pairs)
        .chain(numerals)
        .map(EncodeInput::String)
}

/// The Unix epoch, the start of 2001, and two instants in each month from 2015 to 2035.
fn list_dates() -> impl Iterator<Item = EncodeInput> {
    const SECONDS_PER_MONTH: f64 = 2_629_746.0;
    let months = (14 * 12..35 * 12).map(|month| f64::from(month) * SECONDS_PER_MONTH);
    [-978_307_200.0, 0.0]
        .into_iter()
        .chain(months.flat_map(|seconds| [seconds, seconds + 0.5]))
        .map(EncodeInput::Date)
}

/// The rows of a table view, without and with a section.
fn list_indexes() -> impl Iterator<Item = EncodeInput> {
    let pairs = (0..4).flat_map(|section| (0..40).map(move |row| format!("{section},{row}")));
    with_types(
        (0..40).map(|row: u32| row.to_string()).chain(pairs),
        &["index-path", "index-set"],
    )
}

/// One step of the sweep.
pub(super) struct CommonCase {
    pub operation: Operation,
    pub value: EncodeInput,
}

/// Each value with each declared operation that applies to it. The most common values come first.
pub(super) fn list_cases(config: &RunConfig) -> Vec<CommonCase> {
    let values = (list_round_numbers()
        .chain(list_words())
        .chain(list_every_tag()))
    .chain(list_small_numbers().chain(list_short_strings()))
    .chain(list_dates().chain(list_indexes()));
    let mut cases = Vec::new();
    for value in values {
        let kind = value.as_object().map(|object| object.kind());
        let applies = |operation: &&Operation| match (operation, kind) {
            (_, None) => true,
            (Operation::Decode, Some(kind)) => {
                config.declares_kind(kind) || config.sends_undeclared_kinds()
            }
            (Operation::Encode, Some(kind)) => config.declares_kind(kind),
            _ => false,
        };
        let operations = config.capabilities.operations.iter().filter(applies);
        cases.extend(operations.map(|&operation| CommonCase {
            operation,
            value: value.clone(),
        }));
    }
    cases
}

/// Every request of the sweep, for one process.
pub(in crate::harness) fn list_requests(config: &RunConfig, process: &Process) -> Vec<Request> {
    let cases = list_cases(config).into_iter();
    cases
        .filter_map(|case| make_request(process, case.operation, &case.value))
        .collect()
}

/// The request for `operation` on `value`, or `None` if that needs a word and `process` has none for it.
pub(super) fn make_request(
    process: &Process,
    operation: Operation,
    value: &EncodeInput,
) -> Option<Request> {
    let word = value.encode(process);
    match operation {
        Operation::Encode => {
            (word.is_some() || value.as_object().is_some()).then(|| Request::Encode(value.clone()))
        }
        Operation::Decode => word.map(Request::Decode),
        Operation::Unpack => word.map(Request::Unpack),
        Operation::Slot => word.map(Request::Slot),
        Operation::Class => word.map(Request::Class),
    }
}
