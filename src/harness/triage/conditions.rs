//! The `when` line of a finding: facts that hold for every failure in a bucket.

use super::derivation::find_word;
use crate::harness::phrases::join_with_conjunction;
use crate::suite::{Case, Operation, Request, run_reference};
use crate::text::EncodeInput;
use crate::{Arch, Date, Kind};
use std::collections::BTreeSet;
use std::fmt;

/// Up to this many kinds, types, values or tags are listed. More are given as a range, or not at all.
const MAX_LISTED: usize = 3;

/// A number or a date. The integer breaks ties between values that round to the same double.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Magnitude(f64, Option<i128>);

/// The smallest and the largest of some values.
#[derive(Clone, Copy, Debug)]
struct Extremes<T>(T, T);

fn extend_extremes<T: Copy + PartialOrd>(extremes: &mut Option<Extremes<T>>, value: T) {
    let Extremes(min, max) = extremes.get_or_insert(Extremes(value, value));
    if value < *min {
        *min = value;
    } else if value > *max {
        *max = value;
    }
}

/// Accumulates the facts about failing cases. `Display` gives them as a phrase.
#[derive(Clone, Debug, Default)]
pub(super) struct FailureConditions {
    operations: BTreeSet<Operation>,
    /// `None` stands for an untagged word.
    kinds: BTreeSet<Option<Kind>>,
    tags: BTreeSet<u16>,
    number_types: BTreeSet<&'static str>,
    /// The distinct values in the order of appearance, up to one more than can be listed.
    values: Vec<String>,
    magnitudes: Option<Extremes<Magnitude>>,
    lengths: Option<Extremes<usize>>,
    has_other_than_arm64e: bool,
}

/// ISO 8601, unless the date is outside the years -9999 to 9999.
fn format_date(seconds: f64) -> Option<String> {
    let timestamp = jiff::SignedDuration::try_from_secs_f64(seconds)
        .and_then(|offset| jiff::Timestamp::from_second(Date::EPOCH)?.checked_add(offset));
    timestamp.ok().map(|timestamp| timestamp.to_string())
}

fn format_plural(kind: Option<Kind>) -> String {
    match kind {
        None => "untagged words".into(),
        Some(Kind::Opaque) => "opaque words".into(),
        Some(kind @ (Kind::Number | Kind::String | Kind::Date)) => format!("{kind}s"),
        Some(kind) => format!("{kind} values"),
    }
}

fn format_range<T: PartialEq + fmt::Display>(min: T, max: T) -> String {
    if min == max {
        min.to_string()
    } else {
        format!("{min} to {max}")
    }
}

impl FailureConditions {
    pub fn add(&mut self, case: &Case) {
        let process = case.setting.process();
        let tag = find_word(case)
            .and_then(|word| process.unpack(word))
            .map(|envelope| envelope.tag());
        self.operations.insert(case.request.operation());
        self.kinds
            .insert(case.request.kind(process).or(tag.map(|tag| tag.kind())));
        self.tags.extend(tag.map(|tag| tag.number()));
        self.has_other_than_arm64e |= case.setting.target().arch() != Arch::Arm64e;

        // An observed vector may give only part of the value, so it is taken from the word.
        let value = match &case.request {
            Request::Encode(EncodeInput::Raw { .. }) => None,
            Request::Encode(input) => Some(input.clone()),
            request => request
                .word()
                .and_then(|word| run_reference(process, &Request::Decode(word)).to_input()),
        };
        if let Some(value) = value {
            self.add_value(&value);
        }
    }

    fn add_value(&mut self, value: &EncodeInput) {
        let magnitude = match *value {
            EncodeInput::Date(real) | EncodeInput::Double(real) => Some(Magnitude(real, None)),
            EncodeInput::Float(real) => Some(Magnitude(real.into(), None)),
            _ => value
                .as_integer()
                .map(|integer| Magnitude(integer as f64, Some(integer))),
        };
        if let Some(magnitude) = magnitude.filter(|magnitude| !magnitude.0.is_nan()) {
            extend_extremes(&mut self.magnitudes, magnitude);
        }
        match value {
            EncodeInput::String(text) => extend_extremes(&mut self.lengths, text.chars().count()),
            EncodeInput::IndexPath(indexes) | EncodeInput::IndexSet(indexes) => {
                extend_extremes(&mut self.lengths, indexes.len())
            }
            _ => _ = self.number_types.insert(value.type_name()),
        }
        if self.values.len() <= MAX_LISTED {
            let text = match (value, magnitude) {
                (EncodeInput::String(text), _) => format!("{text:?}"),
                (&EncodeInput::Date(seconds), _) => {
                    format_date(seconds).unwrap_or_else(|| format!("{seconds:e} s"))
                }
                (_, Some(magnitude)) => format_number(magnitude),
                _ => format!("[{}]", value.format_value()),
            };
            if !self.values.contains(&text) {
                self.values.push(text);
            }
        }
    }

    /// What the failing values have in common, if all are of this `kind`.
    fn describe_values(&self, kind: Kind) -> Option<String> {
        if kind == Kind::Opaque {
            return Some(match self.tags.len() {
                ..=MAX_LISTED => format!(
                    "with tag {}",
                    join_with_conjunction(Some(&self.tags).filter(|tags| !tags.is_empty())?, "or")
                ),
                _ => format!(
                    "with tags from {}",
                    format_range(self.tags.first()?, self.tags.last()?)
                ),
            });
        }
        match (self.values.len(), self.magnitudes, self.lengths) {
            (1..=MAX_LISTED, ..) => Some(format!(
                "with the value {}",
                join_with_conjunction(&self.values, "or")
            )),
            (_, Some(Extremes(min, max)), _) if kind == Kind::Date => Some(format!(
                "from {}",
                format_range(format_date(min.0)?, format_date(max.0)?)
            )),
            (_, Some(Extremes(min, max)), _) => Some(format!(
                "from {}",
                format_range(format_number(min), format_number(max))
            )),
            (_, _, Some(Extremes(min, max))) => {
                Some(format!("of length {}", format_range(min, max)))
            }
            _ => None,
        }
    }
}

fn format_number(Magnitude(real, integer): Magnitude) -> String {
    match integer {
        Some(integer) => integer.to_string(),
        None if real.abs() < u64::MAX as f64 && (real == 0.0 || real.abs() >= 1.0) => {
            real.to_string()
        }
        None => format!("{real:?}"),
    }
}

impl fmt::Display for FailureConditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&join_with_conjunction(
            self.operations.iter().map(|operation| operation.name()),
            "and",
        ))?;
        if self.kinds.len() <= MAX_LISTED {
            write!(
                f,
                " of {}",
                join_with_conjunction(self.kinds.iter().map(|&kind| format_plural(kind)), "and")
            )?;
        }
        if let (1, Some(&Some(kind))) = (self.kinds.len(), self.kinds.first()) {
            if kind == Kind::Number && (1..=MAX_LISTED).contains(&self.number_types.len()) {
                write!(
                    f,
                    " of type {}",
                    join_with_conjunction(&self.number_types, "or")
                )?;
            }
            self.describe_values(kind)
                .iter()
                .try_for_each(|values| write!(f, " {values}"))?;
        }
        if !self.has_other_than_arm64e {
            f.write_str(", on arm64e")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::parse_input;
    use crate::suite::oracle;

    #[test]
    fn conditions_list_few_values_and_give_the_range_of_many() {
        for (requests, expected) in [
            (
                "decode 0x127",
                "decode of numbers of type int with the value 1",
            ),
            (
                "decode 0x107, decode 0x117, decode 0x127, decode 0x157",
                "decode of numbers with the value 1",
            ),
            (
                "encode int 7, encode int -2, encode int 3, encode int 4",
                "encode of numbers of type int from -2 to 7",
            ),
            (
                "encode string x61, encode string x6161, encode string x62, encode string x63",
                "encode of strings of length 1 to 2",
            ),
            // The doubles 1, 2, 4 and 86400.
            (
                "encode date 0x3ff0000000000000, encode date 0x4000000000000000, encode date 0x4010000000000000, encode date 0x40f5180000000000",
                "encode of dates from 2001-01-01T00:00:01Z to 2001-01-02T00:00:00Z",
            ),
            ("decode 0xf", "decode of opaque words with tag 8"),
            (
                "decode 0x127, unpack 0x10",
                "decode and unpack of untagged words and numbers",
            ),
            (
                "decode 0x127, decode 0x10, decode 0xf, decode 0x6115",
                "decode",
            ),
        ] {
            let mut conditions = FailureConditions::default();
            for request in requests.split(", ") {
                let input = parse_input(&format!("x86_64-apple-macos13: {request}"));
                conditions.add(&oracle::build_case(&input.setting, input.request));
            }
            assert_eq!(conditions.to_string(), expected);
        }
    }
}
