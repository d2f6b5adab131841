//! Runs each property under quickcheck. `QUICKCHECK_SEED` and `QUICKCHECK_TESTS` configure the run.
//!
//! The inputs come from the generators that libFuzzer uses. A failing input is shrunk and printed.

use objtag::suite::{Request, Setting};
use objtag::text::{EncodeInput, unobfuscated_word};
use objtag::{Process, Target};
use properties::{EncodeCase, RequestCase, WordCase};
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};
use std::collections::BTreeSet;
use std::fmt::{self, Debug};

fn run_quickcheck(property: impl Testable) {
    let seed = std::env::var("QUICKCHECK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let test_count = std::env::var("QUICKCHECK_TESTS").map_or(5000, |count| count.parse().unwrap());
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(256, seed))
        .tests(test_count)
        .max_tests(test_count)
        .quickcheck(property);
}

trait Shrink: Sized {
    /// Returns the values that are one step simpler than `self`.
    fn shrink_candidates(&self) -> Vec<Self>;
}

impl Shrink for Process {
    fn shrink_candidates(&self) -> Vec<Self> {
        let unobfuscated = Self::new(self.format());
        Vec::from_iter((unobfuscated != *self).then_some(unobfuscated))
    }
}

impl Shrink for EncodeInput {
    fn shrink_candidates(&self) -> Vec<Self> {
        match self {
            Self::String(text) => text.shrink().map(Self::String).collect(),
            Self::IndexPath(indexes) => indexes.shrink().map(Self::IndexPath).collect(),
            Self::Float(value) => value.shrink().map(Self::Float).collect(),
            Self::Double(value) => value.shrink().map(Self::Double).collect(),
            Self::Date(seconds) => seconds.shrink().map(Self::Date).collect(),
            _ => self
                .as_integer()
                .into_iter()
                .flat_map(|value| value.shrink())
                .filter_map(|value| Self::from_integer(self.type_name(), value))
                .collect(),
        }
    }
}

impl<const KIND: usize> Shrink for EncodeCase<KIND> {
    fn shrink_candidates(&self) -> Vec<Self> {
        let Self(process, input) = self;
        let processes = process.shrink_candidates().into_iter();
        let inputs = input.shrink_candidates().into_iter();
        processes
            .map(|process| Self(process, input.clone()))
            .chain(inputs.map(|input| Self(*process, input)))
            .collect()
    }
}

impl Shrink for WordCase {
    /// Returns the same envelope without obfuscation, then the word with each set bit cleared.
    fn shrink_candidates(&self) -> Vec<Self> {
        let Self(process, word) = *self;
        let deobfuscated = process.unpack(word).map_or(word, unobfuscated_word);
        let processes = process.shrink_candidates().into_iter();
        let words = (0..64)
            .rev()
            .map(|bit| word & !(1 << bit))
            .filter(|&smaller| smaller != word);
        processes
            .map(|process| Self(process, deobfuscated))
            .chain(words.map(|word| Self(process, word)))
            .collect()
    }
}

impl Shrink for RequestCase {
    fn shrink_candidates(&self) -> Vec<Self> {
        let Self(setting, request) = self;
        let build_case = |process: Process, request| {
            let setting = Setting::new(
                setting.target(),
                process.obfuscator(),
                process.permutation(),
            );
            Self(setting.unwrap(), request)
        };
        if let Request::Encode(input) = request {
            let case: EncodeCase = EncodeCase(*setting.process(), input.clone());
            let candidates = case.shrink_candidates().into_iter();
            return candidates
                .map(|EncodeCase(process, input)| build_case(process, Request::Encode(input)))
                .collect();
        }
        let case = WordCase(*setting.process(), request.word().unwrap());
        let candidates = case.shrink_candidates().into_iter();
        candidates
            .map(|WordCase(process, word)| build_case(process, request.with_word(word)))
            .collect()
    }
}

/// A generated value that is shrunk with [`Shrink`].
#[derive(Clone, Debug)]
struct Generated<T>(T);

impl<T: for<'a> arbitrary::Arbitrary<'a> + Shrink + Clone + 'static> Arbitrary for Generated<T> {
    fn arbitrary(generator: &mut Gen) -> Self {
        let bytes = Vec::arbitrary(generator);
        Self(arbitrary::Unstructured::new(&bytes).arbitrary().unwrap())
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.0.shrink_candidates().into_iter().map(Self))
    }
}

/// Formats the input that `bytes` generate for `_check`, which only supplies the input's type.
fn format_input<'a, T: arbitrary::Arbitrary<'a> + Debug>(_check: fn(T), bytes: &'a [u8]) -> String {
    T::arbitrary_take_rest(arbitrary::Unstructured::new(bytes))
        .map_or("no input".into(), |input| format!("{input:?}"))
}

/// Defines a test for each property, and `TESTED_FUNCTIONS`.
///
/// The inputs of the `shrink_values` properties implement [`Shrink`]. For the `shrink_bytes`
/// properties, quickcheck shrinks the bytes from which the input is generated.
macro_rules! property_tests {
    (
        shrink_values { $($value_test:ident: $value_check:ident,)+ }
        shrink_bytes { $($bytes_test:ident: $bytes_check:ident,)+ }
    ) => {
        const TESTED_FUNCTIONS: &[&str] = &[$(stringify!($value_check),)+ $(stringify!($bytes_check),)+];

        $(#[test]
        fn $value_test() {
            run_quickcheck((|Generated(input)| properties::$value_check(input)) as fn(Generated<_>));
        })+

        $(#[test]
        fn $bytes_test() {
            #[derive(Clone)]
            struct InputBytes(Vec<u8>);

            impl Debug for InputBytes {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.write_str(&format_input(properties::$bytes_check, &self.0))
                }
            }

            impl Arbitrary for InputBytes {
                fn arbitrary(generator: &mut Gen) -> Self {
                    Self(Vec::arbitrary(generator))
                }

                fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
                    Box::new(self.0.shrink().map(Self))
                }
            }

            let check = |InputBytes(bytes)| properties::run(properties::$bytes_check, &bytes);
            run_quickcheck(check as fn(InputBytes));
        })+
    };
}

property_tests! {
    shrink_values {
        word_is_canonical_exactly_when_it_round_trips: check_decode,
        tagged_object_round_trips: check_encode,
        pack_inverts_unpack: check_envelope,
        number_is_tagged_exactly_within_limits: check_number,
        string_is_tagged_exactly_within_limits: check_string,
        date_is_tagged_exactly_within_limits: check_date,
        index_path_is_tagged_exactly_within_limits: check_index_path,
        xpc_uint64_is_tagged_exactly_within_limits: check_xpc_uint64,
        xpc_int64_is_tagged_exactly_within_limits: check_xpc_int64,
        codec_matches_oracle: check_oracle,
    }
    shrink_bytes {
        runtime_matches_map_based_model: check_runtime,
        recovered_obfuscator_bits_are_correct: check_recover,
        annotation_preserves_the_log_and_reports_only_whole_words: check_log,
        target_round_trips_through_text: check_triple,
        word_round_trips_through_text: check_word,
        encode_input_round_trips_through_text: check_input,
        requests_and_replies_round_trip_through_protocol: check_protocol,
        case_round_trips_through_vector_file: check_vector,
        known_failures_file_round_trips: check_known_failures,
    }
}

#[test]
fn every_property_has_a_test() {
    for property in properties::ALL {
        let function = format!("check_{}", property.name);
        assert!(TESTED_FUNCTIONS.contains(&function.as_str()), "{function}");
    }
}

#[test]
fn shrinking_a_request_preserves_its_operation() {
    let setting = Setting::unobfuscated("x86_64-apple-macos15".parse().unwrap());
    for to_request in [
        Request::Decode,
        Request::Unpack,
        Request::Slot,
        Request::Class,
    ] {
        let request = to_request(0x127);
        let candidates = RequestCase(setting, request.clone()).shrink_candidates();
        let operations = candidates.iter().map(|case| case.1.operation());
        assert_eq!(
            BTreeSet::from_iter(operations),
            [request.operation()].into()
        );
    }
}

#[test]
fn codec_and_oracle_agree_on_every_target_that_parses() {
    let mut targets = BTreeSet::<Target>::new();
    for arch in [
        "x86_64", "arm64", "arm64e", "i386", "armv7", "armv7k", "arm64_32",
    ] {
        for os in ["macos", "darwin", "ios", "tvos", "watchos", "xros"] {
            for major in (0..=30).chain([255]) {
                for minor in if major == 10 { 0..=17 } else { 0..=1 } {
                    let triples = ["", "-simulator", "-macabi"].map(|environment| {
                        format!("{arch}-apple-{os}{major}.{minor}{environment}")
                    });
                    targets.extend(
                        triples
                            .iter()
                            .filter_map(|triple| triple.parse::<Target>().ok()),
                    );
                }
            }
        }
    }
    assert!(targets.len() > 1000);
    // For any two formats, at least one of these inputs or the words below has different results.
    let inputs = [
        EncodeInput::Long(-5),
        EncodeInput::String("era".into()),
        EncodeInput::Date(7e8),
        EncodeInput::IndexPath(vec![1, 2]),
        EncodeInput::IndexSet(vec![1, 2]),
    ];
    for setting in targets.into_iter().map(Setting::unobfuscated) {
        let packed = [(0, 1 << 47), (3, 0x14b), (12, 1), (13, 1), (20, 1)]
            .into_iter()
            .filter_map(|(tag, payload)| setting.process().pack(tag, payload).ok());
        let decode_requests = packed.chain([u64::MAX]).map(Request::Decode);
        for request in decode_requests.chain(inputs.clone().map(Request::Encode)) {
            properties::check_oracle(RequestCase(setting, request));
        }
        let is_obfuscated_by_rule = objtag::suite::find_rule("obfuscation.xor")
            .unwrap()
            .targets
            .includes(setting.target());
        let format = setting.process().format();
        assert_eq!(
            format.has_obfuscator(),
            is_obfuscated_by_rule && format.layout().is_some(),
            "{setting}"
        );
    }
}
