//! The oracle's numbers, strings and dates.

use super::{EncodeResult, Oracle, get_rule};
use crate::NumberType;
use crate::suite::{Answer, BitRange, Rule};

pub(super) const NUMBER_RULES: &[&str] = &["number.fields", "number.mountain-lion", "number.lion"];
const PACKING_RULES: [&str; 3] = ["string.eight-bit", "string.six-bit", "string.five-bit"];

/// Returns the characters of the packing with `bits` bits per character, in the order of their codes.
fn build_alphabet(bits: i64) -> Vec<u8> {
    match bits {
        8 => (0..=get_rule("string.ascii").limits["max"] as u8).collect(),
        _ => get_rule("string.six-bit")
            .table
            .iter()
            .flat_map(|table| table.bytes())
            .take(1 << bits)
            .collect(),
    }
}

/// Returns the rule for the packing of strings of this length, or `None` if they are too long.
fn find_packing_rule(length: i64) -> Option<&'static Rule> {
    PACKING_RULES
        .into_iter()
        .map(get_rule)
        .find(|rule| (rule.limits["min"]..=rule.limits["max"]).contains(&length))
}

/// The bit offset of the character at `position` in the `characters` field.
fn compute_character_shift(bits: i64, length: i64, position: i64) -> u32 {
    let field_index = if bits == 8 {
        position
    } else {
        length - 1 - position
    };
    (bits * field_index) as u32
}

impl Oracle<'_> {
    pub(super) fn decode_number(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        let code = rule.fields["type"].extract(payload) as i64;
        let Some(ty) = NumberType::ALL
            .into_iter()
            .find(|ty| rule.limits.get(ty.name()) == Some(&code))
        else {
            return self.mark_invalid("number.reader");
        };
        if rule
            .fields
            .get("preserved")
            .is_some_and(|preserved| preserved.extract(payload) == 1)
        {
            if !self.is_applicable("number.preserved") {
                return self.mark_invalid("number.preserved");
            }
            self.mark_noncanonical("number.preserved");
            return Answer::Number {
                ty: Some(ty),
                value: get_rule("number.preserved").fields["value"].extract_signed(payload),
            };
        }
        let value = rule.fields["value"].extract_signed(payload);
        let fits = match ty {
            NumberType::Long => true,
            NumberType::Float | NumberType::Double => {
                self.record_rule("number.whole");
                self.record_if_applicable("number.whole-release");
                value
                    == if ty == NumberType::Float {
                        value as f32 as i128
                    } else {
                        value as f64 as i128
                    }
            }
            _ => {
                BitRange(get_rule("number.narrow").limits[ty.name()] as u32 - 1, 0)
                    .extract_signed(value as u64)
                    == value
            }
        };
        if !fits || value < get_rule("number.range").limits["min"].into() {
            self.mark_noncanonical("number.reader");
        }
        Answer::Number {
            ty: Some(ty),
            value,
        }
    }

    pub(super) fn encode_number(&mut self, ty: &str, value: i128) -> EncodeResult {
        let rule = self.record_first_applicable(NUMBER_RULES)?;
        let range = &get_rule("number.range").limits;
        let payload = rule.fields["value"].insert(value as u64)
            | rule.fields["type"].insert(*rule.limits.get(ty)? as u64);
        (range["min"].into()..=range["max"].into())
            .contains(&value)
            .then_some((rule.limits["tag"], payload))
    }

    pub(super) fn encode_float(&mut self, ty: &str, float: f64) -> EncodeResult {
        let envelope = self.encode_number(ty, float as i128);
        self.record_if_applicable("number.whole")?;
        self.record_if_applicable("number.whole-release");
        if envelope.is_none() || float == 0.0 || float.is_nan() {
            self.record_rule("number.whole-range");
        }
        envelope.filter(|_| float.fract() == 0.0 && float.to_bits() != (-0.0_f64).to_bits())
    }

    pub(super) fn decode_string(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        let length = rule.fields["length"].extract(payload) as i64;
        let characters = u128::from(rule.fields["characters"].extract(payload));
        let bits = self
            .record_rule(find_packing_rule(length).map_or("string.five-bit", |rule| &rule.id))
            .limits["bits"];
        let alphabet = build_alphabet(bits);
        let extract_code = |position| {
            (characters >> compute_character_shift(bits, length, position)) as usize % (1 << bits)
        };
        let text: Option<String> = (0..length)
            .map(|position| alphabet.get(extract_code(position)).map(|&c| char::from(c)))
            .collect();
        let Some(value) = text else {
            return self.mark_invalid("string.ascii");
        };
        if value.contains(char::is_control) {
            self.record_rule("string.control");
        }
        if find_packing_rule(length).is_none() || characters >> (bits * length) != 0 {
            self.mark_noncanonical("string.reader");
        } else if length == 0 {
            self.mark_noncanonical("string.empty");
        }
        Answer::String { value }
    }

    pub(super) fn encode_string(&mut self, text: &str) -> EncodeResult {
        let Some(rule) = self.record_if_applicable("string.fields") else {
            return self.reject_by_rule("string.fields");
        };
        if text
            .chars()
            .any(|c| c as i64 > get_rule("string.ascii").limits["max"])
        {
            return self.reject_by_rule("string.ascii");
        }
        if text.is_empty() {
            return self.reject_by_rule("string.empty");
        }
        let length = text.len() as i64;
        let Some(packing) = find_packing_rule(length) else {
            return self.reject_by_rule("string.five-bit");
        };
        let bits = self.record_rule(&packing.id).limits["bits"];
        let alphabet = build_alphabet(bits);
        let mut characters = 0;
        for (position, byte) in (0..).zip(text.bytes()) {
            let code = alphabet.iter().position(|&other| other == byte)? as u64;
            characters |= code << compute_character_shift(bits, length, position);
        }
        if text.contains(char::is_control) {
            self.record_rule("string.control");
        }
        Some((
            rule.limits["tag"],
            rule.fields["characters"].insert(characters)
                | rule.fields["length"].insert(length as u64),
        ))
    }

    pub(super) fn decode_old_date(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("date.release");
        let bits = payload << rule.limits["dropped_bits"];
        // That NaN and the infinities are ever tagged is only inferred.
        if !f64::from_bits(bits).is_finite() {
            self.record_rule("date.old-fit");
        }
        Answer::Date { bits }
    }

    pub(super) fn decode_new_date(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("date.release");
        if payload == 0 {
            return Answer::Date {
                bits: 0.0_f64.to_bits(),
            };
        }
        let exponent =
            rule.fields["exponent"].extract_signed(payload) + i128::from(rule.limits["bias"]);
        let bits = BitRange(63, 63).insert(rule.fields["sign"].extract(payload))
            | BitRange(62, 52).insert(exponent as u64)
            | BitRange(51, 0).insert(rule.fields["fraction"].extract(payload));
        if get_rule("date.distant")
            .limits
            .values()
            .any(|&distant| distant as f64 == f64::from_bits(bits))
        {
            self.mark_noncanonical("date.distant");
        }
        Answer::Date { bits }
    }

    pub(super) fn encode_date(&mut self, seconds: f64) -> EncodeResult {
        let (rule, bits) = (
            self.record_first_applicable(&["date.old", "date.new"])?,
            seconds.to_bits(),
        );
        let tag = rule.limits["tag"];
        self.record_if_applicable("date.release");
        if self.record_if_applicable("date.old-fit").is_some() {
            let dropped = rule.limits["dropped_bits"];
            return (bits % (1 << dropped) == 0).then_some((tag, bits >> dropped));
        }
        let range = &self.record_rule("date.new-range").limits;
        if seconds == 0.0 {
            if seconds.is_sign_positive() {
                return Some((tag, 0));
            }
            self.record_rule("date.negative-zero");
            return Some((
                tag,
                rule.fields
                    .values()
                    .map(|field| field.insert(u64::MAX))
                    .sum(),
            ));
        }
        if bits
            == BitRange(62, 52)
                .insert((1023 + get_rule("date.collision").limits["exponent"]) as u64)
        {
            return self.reject_by_rule("date.collision");
        }
        if get_rule("date.distant")
            .limits
            .values()
            .any(|&distant| distant as f64 == seconds)
        {
            return self.reject_by_rule("date.distant");
        }
        let exponent = BitRange(62, 52).extract(bits) as i64;
        let payload = rule.fields["sign"].insert(BitRange(63, 63).extract(bits))
            | rule.fields["exponent"].insert((exponent - rule.limits["bias"]) as u64)
            | rule.fields["fraction"].insert(BitRange(51, 0).extract(bits));
        (range["min"]..=range["max"])
            .contains(&(exponent - 1023))
            .then_some((tag, payload))
    }
}
