//! The JSON form of a decoded word, which `decode --json` and `annotate --json` share.
//!
//! It is written directly, because deriving `Serialize` makes `decode --json` four times slower.

use super::{Decoding, Interpretation, ValueConstraint};
use crate::text::answer::Answer;
use crate::text::value::format_double;
use crate::text::{push_hex, push_integer, push_word};
use crate::{Envelope, Kind, Value};
use std::fmt::Display;

/// Appends one JSON object to a buffer. Each member is followed by a comma, and `finish` replaces the last.
pub(crate) struct JsonObject<'a>(&'a mut Vec<u8>);

impl<'a> JsonObject<'a> {
    #[inline(always)]
    pub fn new(output: &'a mut Vec<u8>) -> Self {
        output.push(b'{');
        Self(output)
    }

    #[inline(always)]
    pub fn finish(self) {
        self.0.pop();
        self.0.push(b'}');
    }

    #[inline(always)]
    fn add(&mut self, name: &str, write_value: impl FnOnce(&mut Vec<u8>)) {
        for part in ["\"", name, "\":"] {
            self.0.extend_from_slice(part.as_bytes());
        }
        write_value(self.0);
        self.0.push(b',');
    }

    /// Adds a string that needs no escaping.
    #[inline(always)]
    fn add_quoted(&mut self, name: &str, write_contents: impl FnOnce(&mut Vec<u8>)) {
        self.add(name, |output| {
            output.push(b'"');
            write_contents(output);
            output.push(b'"');
        });
    }

    /// Adds any value, unless it is `None`.
    #[inline(always)]
    pub fn add_optional(&mut self, name: &str, value: Option<impl serde::Serialize>) {
        if let Some(value) = value {
            self.add(name, |output| {
                serde_json::to_writer(output, &value).expect("writing to a Vec cannot fail")
            });
        }
    }

    #[inline(always)]
    fn add_unescaped_str(&mut self, name: &str, value: &str) {
        self.add_quoted(name, |output| output.extend_from_slice(value.as_bytes()));
    }

    /// Adds the members of a word that has one interpretation.
    pub fn add_interpretation(&mut self, word: u64, interpretation: &Interpretation) {
        self.add_quoted("word", |output| push_word(output, word));
        let (kind, value) = match *interpretation {
            Interpretation::Tagged(envelope) => return self.add_envelope(envelope),
            Interpretation::Untagged => ("untagged", None),
            Interpretation::Partial(ValueConstraint::PrimaryKey(key)) => {
                (Kind::ObjectId.name(), Some(key.to_string()))
            }
            Interpretation::Partial(ValueConstraint::Number(value)) => {
                (Kind::Number.name(), Some(value.to_string()))
            }
            Interpretation::Partial(ValueConstraint::DateSeconds(value)) => {
                (Kind::Date.name(), Some(value.to_string()))
            }
            Interpretation::Partial(_) | Interpretation::Obfuscated => ("obfuscated", None),
        };
        self.add_unescaped_str("kind", kind);
        self.add_optional("value", value);
        self.add_optional("canonical", Some(false));
    }

    /// Adds the members of an ambiguous word, from each interpretation and its assumption.
    pub fn add_alternatives<'b>(
        &mut self,
        word: u64,
        payload: Option<u64>,
        alternatives: impl Iterator<Item = (&'b Interpretation, impl Display)>,
    ) {
        self.add_quoted("word", |output| push_word(output, word));
        self.add_optional("payload", payload.map(|payload| format!("{payload:#x}")));
        self.add_unescaped_str("kind", "ambiguous");
        self.add_optional("canonical", Some(false));
        self.add("readings", |output| {
            output.push(b'[');
            for (index, (interpretation, assumption)) in alternatives.enumerate() {
                output.extend((index > 0).then_some(b','));
                let mut object = JsonObject::new(output);
                object.add_interpretation(word, interpretation);
                object.add_optional("assumes", Some(assumption.to_string()));
                object.finish();
            }
            output.push(b']');
        });
    }

    fn add_envelope(&mut self, envelope: Envelope) {
        let (tag, payload) = (envelope.tag(), envelope.payload());
        self.add("tag", |output| push_integer(output, tag.number()));
        self.add_quoted("payload", |output| push_hex(output, payload));
        let error = match envelope.decode() {
            Ok(value) => {
                self.add_value(tag.kind(), value);
                value.check_canonical(tag.format(), payload).err()
            }
            Err(_) => {
                self.add_unescaped_str("kind", "invalid");
                envelope.check_canonical().err()
            }
        };
        self.add_optional("canonical", Some(error.is_none()));
        self.add_optional("reason", error.map(|error| error.to_string()));
    }

    /// Adds `kind` and the members that represent `value`, in the JSON format of the test vectors.
    fn add_value(&mut self, kind: Kind, value: Value) {
        match value {
            Value::Number(number) => {
                self.add_unescaped_str("kind", kind.name());
                self.add_unescaped_str("type", number.ty().name());
                self.add_quoted("value", |output| push_integer(output, number.value()));
            }
            Value::String(text) => {
                self.add_unescaped_str("kind", kind.name());
                self.add_optional("value", Some(text.as_str()));
            }
            Value::Date(date) => {
                self.add_unescaped_str("kind", kind.name());
                self.add_unescaped_str("value", &format_double(&date.seconds()));
            }
            // The other kinds are rare, so serialize them as an `Answer` and strip the outer braces.
            _ => {
                let object =
                    serde_json::to_vec(&Answer::from(Ok(value))).expect("its keys are strings");
                self.0.extend_from_slice(&object[1..object.len() - 1]);
                self.0.push(b',');
            }
        }
        if let Value::Opaque(envelope) = value {
            self.add_optional("name", envelope.tag().name());
        }
    }
}

impl Decoding {
    /// Appends the JSON object that `objtag decode --json` prints for this decoding of `word`.
    #[inline]
    pub fn write_json(&self, word: u64, output: &mut Vec<u8>) {
        let mut object = JsonObject::new(output);
        match self {
            Self::Unique(interpretation) => object.add_interpretation(word, interpretation),
            Self::Ambiguous {
                payload,
                alternatives,
            } => {
                let alternatives = alternatives
                    .iter()
                    .map(|alternative| (&alternative.interpretation, alternative.assumption));
                object.add_alternatives(word, *payload, alternatives);
            }
        }
        object.finish();
    }
}
