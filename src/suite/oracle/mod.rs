//! The test oracle: a slow, simple implementation that takes every constant and bit field from the rules.
//!
//! It shares no logic with the codec. It computes the expected answers of the derived vectors, is compared
//! with the codec by the fuzzers, and reports which rules determine the answer to a generated case.

mod payloads;
mod scalars;

use super::rule::find_layout_rule;
use super::{Answer, Case, Origin, Request, Rule, Setting, VERSION};

/// Builds a case for `request`, with the answer that the rules give and an empty ID.
///
/// An answer depends on several rules. The rule of the case is the one with the weakest evidence. If several
/// are equally weak, it is the last one used, which is the most specific.
pub fn build_case(setting: &Setting, request: Request) -> Case {
    let mut oracle = Oracle::new(setting);
    let expected = oracle.compute_answer(&request);
    let Oracle {
        weakest_rule: rule,
        canonical,
        ..
    } = oracle;
    let (id, setting) = (String::new(), *setting);
    Case {
        id,
        since_version: VERSION,
        rule,
        origin: Origin::Derived,
        canonical,
        setting,
        request,
        expected,
    }
}

/// Returns every rule that the answer to `request` depends on.
pub(crate) fn find_used_rules(setting: &Setting, request: &Request) -> Vec<&'static Rule> {
    let mut oracle = Oracle::new(setting);
    oracle.compute_answer(request);
    oracle.used_rules
}

fn get_rule(id: &str) -> &'static Rule {
    super::find_rule(id).unwrap_or_else(|| panic!("spec/rules has no rule {id}"))
}

/// The state of computing one answer.
struct Oracle<'a> {
    setting: &'a Setting,
    weakest_rule: &'static Rule,
    used_rules: Vec<&'static Rule>,
    canonical: bool,
}

/// A tag and a payload, or `None` if the input is not tagged.
type EncodeResult = Option<(i64, u64)>;

/// The IDs of a layout's rules for the basic envelope, the extended envelope and the slots.
type LayoutRules = [&'static str; 3];

impl<'a> Oracle<'a> {
    fn new(setting: &'a Setting) -> Self {
        Self {
            setting,
            weakest_rule: get_rule("target.lsb"),
            used_rules: Vec::new(),
            canonical: true,
        }
    }

    /// Returns the rule `id`, and records that the answer depends on it.
    fn record_rule(&mut self, id: &str) -> &'static Rule {
        let rule = get_rule(id);
        self.used_rules.push(rule);
        if !self.weakest_rule.grade.is_weaker_than(rule.grade) {
            self.weakest_rule = rule;
        }
        rule
    }

    fn is_applicable(&self, id: &str) -> bool {
        get_rule(id).targets.includes(self.setting.target())
    }

    /// Records and returns the rule `id` if it applies to the target.
    fn record_if_applicable(&mut self, id: &str) -> Option<&'static Rule> {
        self.is_applicable(id).then(|| self.record_rule(id))
    }

    /// Records and returns the first rule of `ids` that applies to the target.
    fn record_first_applicable(&mut self, ids: &[&str]) -> Option<&'static Rule> {
        ids.iter().find_map(|id| self.record_if_applicable(id))
    }

    /// Records that the word is non-canonical according to the rule `id`.
    fn mark_noncanonical(&mut self, id: &str) {
        self.record_rule(id);
        self.canonical = false;
    }

    /// Records that the payload cannot be decoded according to the rule `id`.
    fn mark_invalid(&mut self, id: &str) -> Answer {
        self.mark_noncanonical(id);
        Answer::Invalid
    }

    /// Records that the input is not tagged according to the rule `id`.
    fn reject_by_rule(&mut self, id: &str) -> EncodeResult {
        self.record_rule(id);
        None
    }

    fn compute_answer(&mut self, request: &Request) -> Answer {
        let Some(layout_rule) = find_layout_rule(self.setting.target()) else {
            self.record_if_applicable("target.32-bit");
            return if request.word().is_some() {
                Answer::Untagged
            } else {
                Answer::Heap
            };
        };
        self.record_if_applicable("target.first-simulator");
        let layout = match layout_rule.layout.as_deref() {
            Some("lsb") => ["envelope.lsb", "envelope.lsb-extended", "slot.lsb"],
            Some("msb") => ["envelope.msb", "envelope.msb-extended", "slot.msb"],
            _ => ["envelope.split", "envelope.split-extended", "slot.split"],
        };
        let word = match request {
            Request::Decode(word)
            | Request::Unpack(word)
            | Request::Slot(word)
            | Request::Class(word) => *word,
            Request::Encode(input) => {
                let Some((tag, payload)) = self.encode_payload(input) else {
                    return Answer::Heap;
                };
                // A value's own rule is more specific than the envelope's.
                let value_rule = input.as_object().is_some().then_some(self.weakest_rule);
                let word = self.pack(layout, tag, payload);
                self.weakest_rule = value_rule.unwrap_or(self.weakest_rule);
                return Answer::Word { word: Some(word) };
            }
        };
        let Some((tag, payload, signed)) = self.unpack(layout, word) else {
            return Answer::Untagged;
        };
        match request {
            Request::Unpack(_) => Answer::Envelope {
                tag: tag as u16,
                payload,
                signed: Some(signed as i64),
            },
            Request::Slot(_) => {
                let slot = &self.record_rule(layout[2]).fields;
                let extended = (tag >= get_rule("envelope.extended").limits["first"])
                    .then(|| slot["extended"].extract(word));
                Answer::Slot {
                    basic: slot["basic"].extract(word),
                    extended,
                }
            }
            Request::Class(_) => {
                // The adapter is given the class tables, so the answer does not depend on the rule for their contents.
                self.record_rule("class.look-up");
                let is_known =
                    build_case(self.setting, Request::Decode(word)).expected != Answer::Opaque;
                Answer::Class {
                    name: is_known.then(|| get_rule("class.names").tags[&(tag as u16)].clone()),
                }
            }
            _ => self.decode_payload(tag, payload),
        }
    }

    /// Returns the value that a word with this tag is XORed with.
    fn select_obfuscator(&mut self, tag: i64) -> u64 {
        let upper_tags_rule = get_rule("obfuscation.upper-tags");
        if tag >= upper_tags_rule.limits["first"]
            && self.record_if_applicable(&upper_tags_rule.id).is_some()
        {
            return 0;
        }
        self.setting.process().obfuscator()
    }

    fn pack(&mut self, [basic, extended, _]: LayoutRules, tag: i64, payload: u64) -> u64 {
        let basic = &self.record_rule(basic).fields;
        let limits = &get_rule("envelope.extended").limits;
        let fields = if tag >= limits["first"] {
            let extended = &self.record_rule(extended).fields;
            basic["tag"].insert(limits["mark"] as u64)
                | extended["extended_tag"].insert((tag - limits["first"]) as u64)
                | extended["payload"].insert(payload)
        } else {
            let tag_field = self.setting.process().permutation().entries()[tag as usize];
            basic["tag"].insert(tag_field.into()) | basic["payload"].insert(payload)
        };
        (basic["tag_bit"].insert(1) | fields) ^ self.select_obfuscator(tag)
    }

    /// Returns the tag, the zero-extended payload and the sign-extended payload.
    fn unpack(&mut self, [basic, extended, _]: LayoutRules, word: u64) -> Option<(i64, u64, i128)> {
        let basic = &self.record_rule(basic).fields;
        if basic["tag_bit"].extract(word) == 0 {
            self.record_rule("envelope.untagged");
            return None;
        }
        let mut deobfuscated = word ^ self.setting.process().obfuscator();
        let tag_field = basic["tag"].extract(deobfuscated);
        let limits = &get_rule("envelope.extended").limits;
        if tag_field as i64 != limits["mark"] || !self.is_applicable("envelope.extended") {
            let entries = self.setting.process().permutation().entries();
            let tag = entries
                .iter()
                .position(|&other| u64::from(other) == tag_field)?;
            return Some((
                tag as i64,
                basic["payload"].extract(deobfuscated),
                basic["payload"].extract_signed(deobfuscated),
            ));
        }
        let extended = &self.record_rule(extended).fields;
        let extract_tag = |bits| extended["extended_tag"].extract(bits) as i64 + limits["first"];
        deobfuscated = word ^ self.select_obfuscator(extract_tag(word));
        Some((
            extract_tag(deobfuscated),
            extended["payload"].extract(deobfuscated),
            extended["payload"].extract_signed(deobfuscated),
        ))
    }
}
