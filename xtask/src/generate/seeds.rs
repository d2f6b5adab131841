//! Generates the fuzzers' seed corpus from one golden vector for each rule.
//!
//! A seed is the byte string from which the `Arbitrary` generators produce that vector. This file
//! therefore mirrors the order in which they consume bytes, and asserts that each seed has the
//! intended result.

use super::GeneratedFile;
use arbitrary::{Arbitrary, Unstructured};
use objtag::suite::{Answer, Request, Vector, rules};
use objtag::{Kind, Permutation, Target};
use properties::{EncodeCase, RequestCase, WordCase};

/// Makes `arbitrary_process` read the obfuscator and the permutation from the following bytes.
const EXPLICIT_OBFUSCATION: &[u8] = &[2];
/// Makes `arbitrary_word` read the word from the following eight bytes.
const EXPLICIT_WORD: &[u8] = &[0, 1, 0];
/// Makes `WordCase` call `arbitrary_word`.
const ANY_WORD: &[u8] = &[15];
/// Makes `RequestCase` decode the result of `arbitrary_word`.
const DECODE_ANY_WORD: &[u8] = &[0, 0];
/// Makes `EncodeCase` encode the value of the result of `arbitrary_word`.
const VALUE_OF_WORD: u8 = u8::MAX;

fn parse_seed<'a, T: Arbitrary<'a>>(seed: &'a [u8]) -> T {
    let result = Unstructured::new(seed).arbitrary();
    result.expect("the seed must generate a value")
}

/// Searches for the three bytes that generate `target`: the platform list, the platform and the release.
fn find_target_bytes(target: Target) -> [u8; 3] {
    [0, 3]
        .into_iter()
        .flat_map(|list| (0..50).map(move |platform| (list, platform)))
        .flat_map(|(list, platform)| (0..20).map(move |release| [list, platform, release]))
        .find(|bytes| parse_seed::<Target>(bytes) == target)
        .unwrap_or_else(|| panic!("the generators never produce {target}"))
}

/// Returns the bytes that generate the setting of `vector`, then `selector`, then the bytes of `word`.
fn build_seed(vector: &Vector, selector: &[u8], word: u64) -> Vec<u8> {
    let process = vector.setting.process();
    let permutation_index = (0..Permutation::COUNT)
        .find(|&index| Permutation::from_index(index) == process.permutation())
        .expect("every permutation has an index");
    [
        &find_target_bytes(vector.setting.target()),
        EXPLICIT_OBFUSCATION,
        &process.obfuscator().to_le_bytes(),
        &permutation_index.to_le_bytes(),
        selector,
        EXPLICIT_WORD,
        &word.to_le_bytes(),
    ]
    .concat()
}

/// Returns the seeds for `vector`, each with the name of its fuzz target.
fn build_seeds(vector: &Vector) -> Vec<(String, Vec<u8>)> {
    let process = *vector.setting.process();
    let word = vector.word.expect("a vector that decodes has a word");

    let request_seed = build_seed(vector, DECODE_ANY_WORD, word);
    let RequestCase(setting, request) = parse_seed(&request_seed);
    assert_eq!((setting, request), (vector.setting, Request::Decode(word)));
    let mut seeds = vec![("oracle".into(), request_seed)];

    let word_seed = build_seed(vector, ANY_WORD, word);
    let WordCase(actual_process, actual_word) = parse_seed(&word_seed);
    assert_eq!((actual_process, actual_word), (process, word));
    let Some(kind) = vector.expected.as_ref().and_then(Answer::kind) else {
        seeds.push(("envelope".into(), word_seed));
        return seeds;
    };
    seeds.push(("decode".into(), word_seed));

    let kind_target = kind.name().replace('-', "_");
    if let Some(input) = &vector.input
        && properties::ALL
            .iter()
            .any(|property| property.name == kind_target)
    {
        let encodable_kinds = Kind::ALL.iter().filter(|other| other.is_encodable());
        let kind_index = encodable_kinds.filter(|&&other| other < kind).count();
        let encode_seed = build_seed(vector, &[kind_index as u8, VALUE_OF_WORD], word);
        let EncodeCase(_, actual_input): EncodeCase = parse_seed(&encode_seed);
        assert_eq!(actual_input.encode(&process), input.encode(&process));
        seeds.push(("encode".into(), encode_seed));
        seeds.push((kind_target, build_seed(vector, &[VALUE_OF_WORD], word)));
    }
    seeds
}

/// Whether `vector` decodes a word on a target that the generators produce. They produce only yearly
/// releases, and omit some of the platforms that the `release/` vectors cover.
fn can_be_seed(vector: &Vector) -> bool {
    let target = vector.setting.target();
    vector.expected.is_some()
        && !vector.id.starts_with("release/")
        && target.releases().any(|release| release == target)
}

pub fn generate_seeds(golden: &[Vector]) -> Vec<GeneratedFile> {
    let mut files = Vec::new();
    for rule in rules() {
        let is_candidate = |vector: &&Vector| vector.rule.id == rule.id && can_be_seed(vector);
        let Some(vector) = golden.iter().rfind(is_candidate) else {
            continue;
        };
        for (fuzz_target, seed) in build_seeds(vector) {
            let path = format!("fuzz/seeds/{fuzz_target}/{}", rule.id);
            files.push(GeneratedFile::new(path, seed));
        }
    }
    files
}
