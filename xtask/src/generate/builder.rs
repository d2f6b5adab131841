//! Turns templates into vectors. A template says what to request, and the oracle computes the expected answer.

use objtag::suite::{Answer, Case, Direction, Request, Rule, Setting, Vector, find_rule, oracle};
use objtag::text::EncodeInput;
use objtag::{Permutation, Target};

/// For each layout: its name, an obfuscator, and candidate targets in order of preference.
/// Add a target at the end of its list, so that released vectors do not change.
const LAYOUT_TARGETS: [(&str, u64, &[&str]); 3] = [
    (
        "lsb",
        0x38c0_c8fd_0e25_7178,
        &[
            "x86_64-apple-macos15",
            "x86_64-apple-macos26.1",
            "x86_64-apple-macos26",
            "x86_64-apple-macos14",
            "x86_64-apple-macos10.14",
            "x86_64-apple-macos10.13",
            "x86_64-apple-macos10.11",
            "x86_64-apple-macos10.10",
            "x86_64-apple-macos10.8",
            "x86_64-apple-macos10.7",
        ],
    ),
    (
        "msb",
        0x1811_ac06_cbd3_f5e0,
        &[
            "x86_64-apple-ios18-simulator",
            "x86_64-apple-ios26.1-simulator",
            "x86_64-apple-ios26-simulator",
            "x86_64-apple-ios17-simulator",
            "arm64-apple-ios12",
            "arm64-apple-ios11",
            "arm64-apple-ios9",
            "arm64-apple-ios8",
        ],
    ),
    (
        "split",
        0x34fa_2748_5db3_1540,
        &[
            "arm64-apple-ios18",
            "arm64-apple-ios26.1",
            "arm64-apple-ios26",
            "arm64-apple-ios17",
        ],
    ),
];
/// The permutation of the obfuscated split settings. It moves every tag, and is not its own inverse.
const PERMUTATION: [u8; 8] = [2, 0, 4, 5, 3, 6, 1, 7];

/// What a vector requests, independent of its setting.
#[derive(Clone)]
pub enum VectorTemplate {
    /// Encode the input, and decode the resulting word if the input is tagged.
    RoundTrip(EncodeInput),
    /// Decode the word that encodes the input.
    DecodeInput(EncodeInput),
    /// Decode the word with this tag and payload.
    DecodePayload(i64, u64),
    /// Find the slots of the word with this tag and payload.
    Slot(i64, u64),
    /// Find the class of the word with this tag and payload.
    Class(i64, u64),
    /// Decode this word.
    DecodeWord(u64),
}

pub fn build_raw_input(tag: i64, payload: u64) -> EncodeInput {
    EncodeInput::Raw {
        tag: tag as u16,
        payload,
    }
}

pub fn get_rule(id: &str) -> &'static Rule {
    find_rule(id).unwrap_or_else(|| panic!("spec/rules has no rule {id}"))
}

pub fn get_limit(id: &str, name: &str) -> i128 {
    get_rule(id).limits[name].into()
}

/// Returns a template that decodes a word with the tag of rule `id`, and `values` in that rule's fields.
pub fn decode_fields(id: &str, values: &[(&str, i128)]) -> VectorTemplate {
    let payload = values
        .iter()
        .map(|&(name, value)| get_rule(id).fields[name].insert(value as u64))
        .sum();
    VectorTemplate::DecodePayload(get_rule(id).limits["tag"], payload)
}

impl VectorTemplate {
    fn build_cases(&self, setting: &Setting) -> Vec<Case> {
        let build_case = |request| oracle::build_case(setting, request);
        let extract_word = |case: &Case| {
            if let Answer::Word { word } = case.expected {
                word
            } else {
                None
            }
        };
        let pack = |tag, payload| {
            extract_word(&build_case(Request::Encode(build_raw_input(tag, payload)))).unwrap()
        };
        match *self {
            Self::DecodeWord(word) => vec![build_case(Request::Decode(word))],
            Self::DecodePayload(tag, payload) => {
                vec![build_case(Request::Decode(pack(tag, payload)))]
            }
            Self::Slot(tag, payload) => vec![build_case(Request::Slot(pack(tag, payload)))],
            Self::Class(tag, payload) => vec![build_case(Request::Class(pack(tag, payload)))],
            Self::DecodeInput(ref input) => {
                let word = extract_word(&build_case(Request::Encode(input.clone()))).unwrap();
                vec![build_case(Request::Decode(word))]
            }
            Self::RoundTrip(ref input) => {
                let encode_case = build_case(Request::Encode(input.clone()));
                let to_request = if matches!(input, EncodeInput::Raw { .. }) {
                    Request::Unpack
                } else {
                    Request::Decode
                };
                extract_word(&encode_case)
                    .map(|word| build_case(to_request(word)))
                    .into_iter()
                    .chain([encode_case])
                    .collect()
            }
        }
    }
}

#[derive(Default)]
pub struct VectorBuilder {
    pub vectors: Vec<Vector>,
}

impl VectorBuilder {
    /// Adds the vector `ID/NAME`. Its rule is `id`, unless the oracle uses a rule with weaker evidence.
    ///
    /// If the decode case and the encode case have different rules, each gets its own vector.
    pub fn add_for_setting(
        &mut self,
        id: &str,
        name: &str,
        setting: &Setting,
        template: &VectorTemplate,
    ) {
        let to_vector = |mut case: Case| {
            if !case.rule.grade.is_weaker_than(get_rule(id).grade) {
                case.rule = get_rule(id);
            }
            Vector {
                id: format!("{id}/{name}"),
                ..Vector::from_case(&case)
            }
        };
        match &template
            .build_cases(setting)
            .into_iter()
            .map(to_vector)
            .collect::<Vec<_>>()[..]
        {
            [decode, encode] if decode.rule.id == encode.rule.id => {
                self.vectors.push(Vector {
                    direction: Direction::Both,
                    input: encode.input.clone(),
                    ..decode.clone()
                });
            }
            [decode, encode] => {
                self.vectors.extend([
                    decode.clone(),
                    Vector {
                        id: format!("{}/stored", encode.id),
                        ..encode.clone()
                    },
                ]);
            }
            vectors => self.vectors.extend_from_slice(vectors),
        }
    }

    /// Returns a labelled unobfuscated and obfuscated setting for each layout to which `rule_id` applies.
    /// Each uses the candidate target on which the evidence for `template` is strongest.
    fn select_settings(rule_id: &str, template: &VectorTemplate) -> Vec<(String, Setting)> {
        let mut settings = Vec::new();
        for (layout, obfuscator, targets) in LAYOUT_TARGETS {
            let targets = targets
                .iter()
                .map(|target| target.parse::<Target>().unwrap());
            let targets: Vec<_> = targets
                .filter(|&target| get_rule(rule_id).targets.includes(target))
                .collect();
            let permutation = if layout == "split" {
                Permutation::new(PERMUTATION).unwrap()
            } else {
                Permutation::IDENTITY
            };
            let obfuscating = targets
                .iter()
                .filter(|&&target| get_rule("obfuscation.xor").targets.includes(target));
            let obfuscated = obfuscating
                .map(|&target| Setting::new(target, obfuscator, permutation).unwrap())
                .collect();
            let unobfuscated: Vec<_> = targets
                .iter()
                .map(|&target| Setting::unobfuscated(target))
                .collect();
            for (label, candidates) in [
                (layout.to_string(), unobfuscated),
                (format!("{layout}-obfuscated"), obfuscated),
            ] {
                let evidence_penalty = |setting: &Setting| {
                    let is_weaker =
                        |case: &&Case| case.rule.grade.is_weaker_than(get_rule(rule_id).grade);
                    template
                        .build_cases(setting)
                        .iter()
                        .filter(is_weaker)
                        .map(|case| case.rule.grade as u32)
                        .sum::<u32>()
                };
                settings.extend(
                    candidates
                        .into_iter()
                        .min_by_key(evidence_penalty)
                        .map(|setting| (label, setting)),
                );
            }
        }
        settings
    }

    /// Adds the template in each layout, with and without obfuscation.
    pub fn add_for_all_layouts(&mut self, id: &str, name: &str, template: VectorTemplate) {
        for (label, setting) in Self::select_settings(id, &template) {
            self.add_for_setting(id, &format!("{name}/{label}"), &setting, &template);
        }
    }

    /// Adds the template in each layout, obfuscated if `index` is odd. This halves a long series of vectors.
    pub fn add_alternating(
        &mut self,
        id: &str,
        name: &str,
        index: usize,
        template: VectorTemplate,
    ) {
        for (label, setting) in Self::select_settings(id, &template) {
            if setting.is_unobfuscated() == index.is_multiple_of(2) {
                self.add_for_setting(id, &format!("{name}/{label}"), &setting, &template);
            }
        }
    }

    /// Adds the template in each layout without obfuscation, which every implementation supports.
    pub fn add_unobfuscated(&mut self, id: &str, name: &str, template: VectorTemplate) {
        self.add_alternating(id, name, 0, template);
    }

    /// Adds a round trip of `input` in each layout, with and without obfuscation.
    pub fn add_round_trip(&mut self, id: &str, name: &str, input: EncodeInput) {
        self.add_for_all_layouts(id, name, VectorTemplate::RoundTrip(input));
    }

    /// Adds round trips of `limit - 1`, `limit` and `limit + 1`, except where `to_input` returns `None`.
    pub fn add_boundary_values(
        &mut self,
        id: &str,
        name: &str,
        limit: i128,
        to_input: impl Fn(i128) -> Option<EncodeInput>,
    ) {
        for (side, value) in [("below", limit - 1), ("on", limit), ("above", limit + 1)] {
            if let Some(input) = to_input(value) {
                self.add_round_trip(id, &format!("{side}-{name}"), input);
            }
        }
    }
}
