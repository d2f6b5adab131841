//! The oracle's dispatch on the tag or the input type, and its payloads other than numbers, strings and dates.

use super::scalars::NUMBER_RULES;
use super::{EncodeResult, Oracle, get_rule};
use crate::ObjectId;
use crate::suite::{Answer, Rule};
use crate::text::EncodeInput;

type PayloadDecoder<'a> = fn(&mut Oracle<'a>, &'static Rule, u64) -> Answer;

/// The rules for the first release that tags each XPC integer, most specific first.
const XPC_UINT64_RELEASES: &[&str] = &["xpc.uint64-high-sierra", "xpc.uint64-release"];
const XPC_INT64_RELEASES: &[&str] = &["xpc.int64-catalina", "xpc.int64-release"];
/// The rules for the first release that tags index sets, most specific first.
const INDEX_SET_RELEASES: &[&str] = &["index-set.ios-release", "index-set.release"];

impl<'a> Oracle<'a> {
    pub(super) fn decode_payload(&mut self, tag: i64, payload: u64) -> Answer {
        let decoders: &[(&[&str], PayloadDecoder<'a>)] = &[
            (NUMBER_RULES, Self::decode_number),
            (&["string.fields"], Self::decode_string),
            (&["date.old"], Self::decode_old_date),
            (&["date.new"], Self::decode_new_date),
            (&["index-path.fields"], Self::decode_index_path),
            (&["object-id.key"], Self::decode_object_id),
            (&["index-set.members"], Self::decode_index_set),
            (&["xpc.uint64"], Self::decode_xpc_uint64),
            (&["xpc.int64"], Self::decode_xpc_int64),
            (&["other.method-signature"], Self::decode_method_signature),
            (&["other.ut-type"], Self::decode_ut_type),
            (&["other.mapped-string"], Self::decode_mapped_string),
            (&["other.indirect-string"], Self::decode_indirect_string),
            (&["other.constant-string"], |_, rule, payload| {
                Answer::ConstantString {
                    address: payload << rule.limits["shift"],
                }
            }),
        ];
        let mut has_format_in_other_release = false;
        for (ids, decoder) in decoders {
            for id in ids.iter().filter(|id| get_rule(id).limits["tag"] == tag) {
                match self.record_if_applicable(id) {
                    Some(rule) => return decoder(self, rule, payload),
                    None => has_format_in_other_release = true,
                }
            }
        }
        let name = self
            .record_first_applicable(&["tag.modern", "tag.mountain-lion", "tag.lion"])
            .and_then(|rule| rule.tags.get(&(tag as u16)));
        if name.is_none()
            || has_format_in_other_release
                && name.is_some_and(|name| !["NSAtom", "DateTS"].contains(&name.as_str()))
        {
            self.record_rule("tag.unused");
        }
        Answer::Opaque
    }

    pub(super) fn encode_payload(&mut self, input: &EncodeInput) -> EncodeResult {
        match *input {
            EncodeInput::Raw { tag, payload } => Some((tag.into(), payload)),
            EncodeInput::Bool(_) => self.reject_by_rule("number.bool"),
            EncodeInput::Float(float) => self.encode_float("float", float.into()),
            EncodeInput::Double(float) => self.encode_float("double", float),
            EncodeInput::String(ref text) => self.encode_string(text),
            EncodeInput::Date(seconds) => self.encode_date(seconds),
            EncodeInput::IndexPath(ref indexes) => self.encode_index_path(indexes),
            EncodeInput::IndexSet(ref members) => self.encode_index_set(members),
            EncodeInput::ObjectId(id) => self.encode_object_id(id),
            EncodeInput::XpcUint64(value) => {
                let envelope = self.encode_xpc("xpc.uint64", value.into());
                self.record_first_applicable(XPC_UINT64_RELEASES);
                envelope
            }
            EncodeInput::XpcInt64(value) => {
                let envelope = self.encode_xpc("xpc.int64", value.into());
                self.record_first_applicable(XPC_INT64_RELEASES);
                envelope
            }
            _ => {
                let (ty, id) = match input.type_name() {
                    "uchar" => ("short", "number.unsigned"),
                    "ushort" => ("int", "number.unsigned"),
                    "uint" | "ulong" => ("long", "number.unsigned"),
                    "long" => ("long", "number.range"),
                    ty => (ty, "number.narrow"),
                };
                let envelope = self.encode_number(ty, input.as_integer()?);
                self.record_rule(id);
                envelope
            }
        }
    }

    fn decode_index_path(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("index-path.macos-release");
        let id = if self.is_applicable("index-path.old") {
            "index-path.old"
        } else {
            "index-path.new"
        };
        let [start, bits] = ["start", "bits"].map(|name| self.record_rule(id).limits[name] as u32);
        let length = rule.fields["length"].extract(payload) as u32;
        let end = start + bits * length;
        if rule.fields["mark"].extract(payload) as i64 != rule.limits["mark"] || end > 60 {
            return self.mark_invalid(&rule.id);
        }
        let after_length = rule.fields["length"].0 + 1;
        if payload >> end != 0 || (payload % (1 << start)) >> after_length != 0 {
            self.mark_noncanonical(id);
        }
        let extract_index = |position| (payload >> (start + bits * position)) % (1 << bits);
        Answer::IndexPath {
            value: (0..length).map(extract_index).collect(),
        }
    }

    fn encode_index_path(&mut self, indexes: &[u64]) -> EncodeResult {
        let Some(rule) = self.record_if_applicable("index-path.fields") else {
            return self.reject_by_rule("index-path.fields");
        };
        self.record_if_applicable("index-path.macos-release");
        let format = self.record_first_applicable(&["index-path.old", "index-path.new"])?;
        let old_limits = self.record_if_applicable("index-path.old-limits");
        if indexes.len() as i64 > old_limits.unwrap_or(format).limits["length"] {
            return None;
        }
        let index_rule = old_limits.unwrap_or(get_rule("index-path.new-index"));
        if indexes
            .iter()
            .any(|&index| index > index_rule.limits["index"] as u64)
        {
            return self.reject_by_rule(&index_rule.id);
        }
        let mut payload = rule.fields["mark"].insert(rule.limits["mark"] as u64)
            | rule.fields["length"].insert(indexes.len() as u64);
        for (position, index) in (0..).zip(indexes) {
            payload |= index << (format.limits["start"] + format.limits["bits"] * position);
        }
        Some((rule.limits["tag"], payload))
    }

    fn decode_index_set(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        if payload == 0 {
            self.record_rule("index-set.empty");
        }
        self.record_first_applicable(INDEX_SET_RELEASES);
        let members = (0..=rule.limits["max"] as u64).filter(|member| payload >> member & 1 == 1);
        Answer::IndexSet {
            value: members.collect(),
        }
    }

    fn encode_index_set(&mut self, members: &[u64]) -> EncodeResult {
        let rule = self.record_if_applicable("index-set.members");
        if rule.is_some() && members.is_empty() {
            self.record_rule("index-set.empty");
        }
        self.record_first_applicable(INDEX_SET_RELEASES);
        let rule = rule?;
        let to_bit = |&member: &u64| (member <= rule.limits["max"] as u64).then(|| 1 << member);
        let payload = members
            .iter()
            .try_fold(0, |payload, member| Some(payload | to_bit(member)?))?;
        Some((rule.limits["tag"], payload))
    }

    fn decode_object_id(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        let record = &get_rule("object-id.record").fields;
        let (index, temporary) = (
            record["index"].extract(payload),
            record["temporary"].extract(payload) == 1,
        );
        if index != 0 || temporary {
            self.record_rule("object-id.record");
        }
        Answer::ObjectId {
            key: rule.fields["key"].extract(payload),
            index: Some(index),
            temporary: Some(temporary),
        }
    }

    fn encode_object_id(
        &mut self,
        ObjectId {
            key,
            index,
            temporary,
        }: ObjectId,
    ) -> EncodeResult {
        let Some(rule) = self.record_if_applicable("object-id.key") else {
            return self.reject_by_rule("tag.unused");
        };
        let record = &self.record_rule("object-id.record").fields;
        let mut key = key;
        if (key as i64) < 0 {
            self.record_rule("object-id.negative-key");
            key &= rule.fields["key"].max();
        }
        let parts = [
            (rule.fields["key"], key),
            (record["index"], index.into()),
            (record["temporary"], temporary.into()),
        ];
        let payload = parts.iter().map(|(bits, part)| bits.insert(*part)).sum();
        parts
            .iter()
            .all(|(bits, part)| *part <= bits.max())
            .then_some((rule.limits["tag"], payload))
    }

    fn decode_xpc_uint64(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_first_applicable(XPC_UINT64_RELEASES);
        Answer::XpcUint64 {
            value: rule.fields["value"].extract(payload),
        }
    }

    fn decode_xpc_int64(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        let value = rule.fields["value"].extract_signed(payload) as i64;
        if value < 0 && value < self.record_rule("xpc.int64-range").limits["min"] {
            self.mark_noncanonical("xpc.int64-range");
        }
        self.record_first_applicable(XPC_INT64_RELEASES);
        Answer::XpcInt64 { value }
    }

    fn encode_xpc(&mut self, id: &str, value: i128) -> EncodeResult {
        let Some(rule) = self.record_if_applicable(id) else {
            return self.reject_by_rule(id);
        };
        let range = get_rule(&format!("{id}-range"));
        if !(0..=rule.limits["largest_seen"].into()).contains(&value) {
            self.record_rule(&range.id);
        }
        let fits = (range.limits["min"].into()..=range.limits["max"].into()).contains(&value);
        fits.then(|| {
            (
                rule.limits["tag"],
                rule.fields["value"].insert(value as u64),
            )
        })
    }

    fn decode_method_signature(&mut self, _: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("other.early");
        Answer::MethodSignature { value: payload }
    }

    fn decode_ut_type(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_first_applicable(&["other.ut-type-release", "other.early"]);
        if payload >> rule.fields["parent"].0 > 1 {
            self.mark_noncanonical(&rule.id);
        }
        let stored = rule.fields["extension"].extract(payload);
        let bytes = Vec::from_iter(
            stored
                .to_le_bytes()
                .into_iter()
                .take_while(|&byte| byte != 0),
        );
        if bytes.is_empty() || stored >> (8 * bytes.len()) != 0 {
            self.mark_noncanonical("other.ut-type-reader");
        }
        let Ok(value) = String::from_utf8(bytes) else {
            return self.mark_invalid(&rule.id);
        };
        Answer::UtType {
            value,
            parent: rule.fields["parent"].extract(payload) == 1,
        }
    }

    fn decode_mapped_string(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("other.early");
        let [offset, mapping, length, utf16] =
            ["offset", "mapping", "length", "utf16"].map(|name| rule.fields[name].extract(payload));
        Answer::MappedString {
            offset,
            mapping,
            length,
            utf16: utf16 == 1,
        }
    }

    fn decode_indirect_string(&mut self, rule: &'static Rule, payload: u64) -> Answer {
        self.record_if_applicable("other.indirect-release");
        let [address, length] =
            ["address", "length"].map(|name| rule.fields[name].extract(payload));
        if length == 0 {
            self.mark_noncanonical("other.indirect-empty");
        }
        Answer::IndirectString { address, length }
    }
}
