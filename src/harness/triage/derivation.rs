//! Derives the expected reply of a case step by step, and finds the rule that determines it.

use crate::harness::group::Component;
use crate::harness::verdict::{CaseResult, FailureKind};
use crate::suite::{
    self, Answer, BitRange, Case, Grade, Request, Rule, Setting, oracle, run_reference,
};
use crate::text::EncodeInput;
use crate::{Envelope, Kind, Layout, Tag};

/// The word that `case` decodes, or that it must encode to.
pub(in crate::harness) fn find_word(case: &Case) -> Option<u64> {
    match &case.request {
        Request::Encode(input) => input.encode(case.setting.process()),
        request => request.word(),
    }
}

/// The rule that specifies the tag and the bit fields of `kind` in this process.
fn find_format_rule(setting: &Setting, kind: Kind) -> Option<&'static Rule> {
    let tag = i64::from(Tag::for_kind(setting.process().format(), kind)?.number());
    suite::rules().iter().find(|rule| {
        rule.limits.get("tag") == Some(&tag) && rule.targets.includes(setting.target())
    })
}

/// The most specific rule that applies to all `failures`, of which `example` is one.
pub(super) fn find_deciding_rule(example: &CaseResult, failures: &[&CaseResult]) -> &'static Rule {
    let Case {
        setting, request, ..
    } = example.case();
    let find_own_rule = |case: &Case| oracle::build_case(&case.setting, case.request.clone()).rule;
    let find_kind = |case: &Case| case.request.kind(case.setting.process());
    let mut cases = failures
        .iter()
        .filter(|failure| failure.is_normative() || !example.is_normative())
        .map(|failure| failure.case());

    let own_rule = find_own_rule(example.case());
    let common_kind = find_kind(example.case())
        .filter(|&kind| cases.clone().all(|case| find_kind(case) == Some(kind)));
    let general_rule = match (common_kind, request) {
        (_, Request::Slot(_) | Request::Class(_)) | (Some(Kind::Opaque), Request::Decode(_)) => {
            None
        }
        (Some(kind), _) => {
            let is_about_fields = example
                .signatures()
                .iter()
                .any(|signature| signature.kind == FailureKind::Type)
                || example.group().component == Component::Envelope;
            let is_own_rule_shared = own_rule.grade != Grade::Inferred
                && cases.all(|case| find_own_rule(case).id == own_rule.id);
            find_format_rule(setting, kind).filter(|_| is_about_fields || !is_own_rule_shared)
        }
        // Several kinds fail, so the rule is the envelope's.
        (None, _) => find_word(example.case())
            .map(|word| oracle::build_case(setting, Request::Unpack(word)).rule),
    };
    general_rule.unwrap_or(own_rule)
}

/// The expression that extracts `bits` from the variable `name`.
fn format_extraction(name: &str, bits: BitRange) -> String {
    match bits {
        BitRange(_, 0) => format!("{name} & {:#x}", bits.max()),
        BitRange(_, low) => format!("({name} >> {low}) & {:#x}", bits.max()),
    }
}

fn make_bit_range(low_bit: u32, width: u32) -> BitRange {
    BitRange(low_bit + width - 1, low_bit)
}

/// From a tagged word to its tag and payload.
fn derive_envelope(
    setting: &Setting,
    layout: Layout,
    word: u64,
    envelope: Envelope,
) -> Vec<String> {
    let (process, tag) = (setting.process(), envelope.tag());
    let deobfuscation = match process.format().skips_obfuscation(word) {
        true => "bits = word, since bits 63, 62 and 2..0 are all set".into(),
        false if process.obfuscator() == 0 => "bits = word, since there is no obfuscator".into(),
        false => format!(
            "bits = word ^ obfuscator = {:#018x}",
            word ^ process.obfuscator()
        ),
    };
    let tag_field = format_extraction("bits", make_bit_range(layout.tag_shift(), 3));
    let extended_field = format_extraction("bits", make_bit_range(layout.extended_tag_shift(), 8));
    let tag_expression = match tag.is_extended() {
        true => format!("{tag_field} is 7, so tag = 8 + ({extended_field})"),
        false if process.format().has_permutation() => {
            format!("tag = the index of {tag_field} in the permutation")
        }
        false => format!("tag = {tag_field}"),
    };
    let payload_field = format_extraction(
        "bits",
        make_bit_range(layout.payload_shift(tag.is_extended()), tag.payload_bits()),
    );
    vec![
        deobfuscation,
        format!(
            "{tag_expression} = {} ({})",
            tag.number(),
            tag.name().unwrap_or("unassigned")
        ),
        format!("payload = {payload_field} = {:#x}", envelope.payload()),
    ]
}

/// From a payload to `value`, by the bit fields of `rule`.
fn derive_fields(rule: &Rule, payload: u64, value: &Answer) -> Vec<String> {
    let mut fields = Vec::from_iter(&rule.fields);
    fields.sort_by_key(|(_, bits)| bits.1);
    let describe_field = |(name, &bits): (&String, &BitRange)| {
        let assignment = format!("{name} = {}", format_extraction("payload", bits));
        match (name.as_str(), value) {
            ("value", Answer::Number { .. } | Answer::XpcInt64 { .. }) | ("exponent", _) => {
                format!(
                    "{assignment}, sign-extended from bit {} = {}",
                    bits.width() - 1,
                    bits.extract_signed(payload)
                )
            }
            ("type", Answer::Number { ty: Some(ty), .. }) => {
                format!("{assignment} = {}, which is {ty}", bits.extract(payload))
            }
            _ if bits.extract(payload) < 16 => format!("{assignment} = {}", bits.extract(payload)),
            _ => format!("{assignment} = {:#x}", bits.extract(payload)),
        }
    };
    let mut steps = Vec::from_iter(fields.into_iter().map(describe_field));
    steps.extend(match value {
        Answer::Date { bits } => Some(match rule.limits.get("bias") {
            Some(_) if payload == 0 => "a payload of 0 is the double 0.0".into(),
            Some(bias) => format!("the double's bits = sign << 63 | (exponent + {bias}) << 52 | fraction = {bits:#018x}"),
            None => format!("the double's bits = payload << 4 = {bits:#018x}"),
        }),
        Answer::IndexSet { value } => Some(format!("the bits that are set are the members: {value:?}")),
        _ => None,
    });
    steps
}

/// From the fields to the characters of a string or the indexes of an index path.
fn derive_elements(setting: &Setting, word: u64, value: &Answer) -> Option<String> {
    let used_rules = oracle::find_used_rules(setting, &Request::Decode(word));
    let packing_rule = used_rules
        .into_iter()
        .find(|rule| rule.limits.contains_key("bits"))?;
    let width = packing_rule.limits["bits"];
    let table = setting.process().format().string_table();
    Some(match value {
        Answer::String { value } if width == 8 => format!(
            "8 bits a character, the first lowest: {:02x?}",
            value.as_bytes()
        ),
        Answer::String { value } => {
            let codes = Vec::from_iter(
                value
                    .bytes()
                    .filter_map(|byte| table.iter().position(|&entry| entry == byte)),
            );
            let table = String::from_utf8_lossy(table);
            format!(
                "{width} bits a character, the last lowest: {codes:?}, which are indexes into {table:?}"
            )
        }
        Answer::IndexPath { value } => {
            format!(
                "{width} bits an index from bit {}, the first lowest: {value:?}",
                packing_rule.limits.get("start")?
            )
        }
        _ => return None,
    })
}

/// From a tagged word to its indexes into the class tables.
fn derive_slots(setting: &Setting, layout: Layout, word: u64) -> Option<[String; 2]> {
    let (slot, rule) = (
        setting.process().slot(word)?,
        suite::find_rule(&format!("slot.{layout}"))?,
    );
    let basic = format!(
        "basic = {} = {}, with no XOR",
        format_extraction("word", rule.fields["basic"]),
        slot.basic
    );
    let tag_field = format_extraction("(word ^ obfuscator)", make_bit_range(layout.tag_shift(), 3));
    let extended = match slot.extended {
        Some(index) => {
            format!(
                "{tag_field} is 7, so extended = {} = {index}, with no XOR",
                format_extraction("word", rule.fields["extended"])
            )
        }
        None if setting.process().format().has_extended_tags() => {
            format!("{tag_field} is not 7, so the tag is not extended")
        }
        None => "this release has no extended tags".into(),
    };
    Some([basic, extended])
}

/// The arithmetic that leads from the request of `case` to its expected reply, one step a line.
pub fn derive_steps(case: &Case) -> Vec<String> {
    let (setting, process) = (&case.setting, case.setting.process());
    let Some(layout) = process.format().layout() else {
        return vec![format!("{} has no tagged pointers", setting.target())];
    };
    let Some(word) = find_word(case) else {
        let Request::Encode(input) = &case.request else {
            return Vec::new();
        };
        let reason = input
            .as_object()
            .and_then(|object| process.encode(object).err());
        return Vec::from_iter(reason.map(|reason| format!("it goes to the heap: {reason}")));
    };
    let tag_bit = layout.tag_bit().ilog2();
    let Some(envelope) = process.unpack(word) else {
        return vec![format!(
            "in the {layout} layout, bit {tag_bit} is clear, so the word is not tagged"
        )];
    };
    let mut steps = vec![match case.request {
        Request::Encode(_) => format!(
            "in the {layout} layout, the expected word has bit {tag_bit} set, and decodes like this:"
        ),
        _ => format!("in the {layout} layout, bit {tag_bit} is set, so the word is tagged"),
    }];
    match case.request {
        Request::Slot(_) | Request::Class(_) => {
            steps.extend(derive_slots(setting, layout, word).into_iter().flatten())
        }
        Request::Unpack(_) | Request::Encode(EncodeInput::Raw { .. }) => {
            steps.extend(derive_envelope(setting, layout, word, envelope))
        }
        Request::Decode(_) | Request::Encode(_) => {
            steps.extend(derive_envelope(setting, layout, word, envelope));
            // A word that nothing produces can have different fields.
            if let Some(rule) =
                find_format_rule(setting, envelope.tag().kind()).filter(|_| case.canonical)
            {
                let value = run_reference(process, &Request::Decode(word));
                steps.extend(derive_fields(rule, envelope.payload(), &value));
                steps.extend(derive_elements(setting, word, &value));
            }
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, parse_result};

    /// The word is the one from "One word, by hand" in `docs/format.md`.
    #[test]
    fn derive_steps_decodes_an_obfuscated_string() {
        let exchange =
            "x86_64-apple-macos10.14 0x56b19f9c27848d66: decode 0x56b19f9c14b6bc53 -> opaque";
        assert_eq!(
            derive_steps(parse_result(&make_config(&[]), exchange).case()),
            [
                "in the lsb layout, bit 0 is set, so the word is tagged",
                "bits = word ^ obfuscator = 0x0000000033323135",
                "tag = (bits >> 1) & 0x7 = 2 (NSString)",
                "payload = (bits >> 4) & 0xfffffffffffffff = 0x3332313",
                "length = payload & 0xf = 3",
                "characters = (payload >> 4) & 0xffffffffffffff = 0x333231",
                "8 bits a character, the first lowest: [31, 32, 33]",
            ]
        );
    }

    #[test]
    fn deciding_rule_is_the_most_specific_one_that_covers_every_failure() {
        for (exchanges, expected) in [
            (&[": decode 0x147 -> number float 0.5"][..], "number.whole"),
            (
                &[
                    ": decode 0x147 -> number float 2",
                    ": decode 0x127 -> number int 2",
                ],
                "number.fields",
            ),
            (&[": decode 0x147 -> number double 1"], "number.fields"),
            (
                &[": decode 0x127 -> untagged", ": decode 0x6115 -> untagged"],
                "envelope.lsb",
            ),
            (&[" 0x2: slot 0x125 -> slot 7 -"], "slot.lsb"),
        ] {
            let parse = |exchange| {
                parse_result(
                    &make_config(&[]),
                    &format!("x86_64-apple-macos13{exchange}"),
                )
            };
            let failures = Vec::from_iter(exchanges.iter().map(parse));
            assert_eq!(
                find_deciding_rule(&failures[0], &Vec::from_iter(&failures)).id,
                expected,
                "{exchanges:?}"
            );
        }
    }
}
