//! The bit fields of a word, and their diagram.

use crate::{Envelope, Process};
use anstyle::AnsiColor::{Blue, Cyan, Green, Magenta, Red, Yellow};

/// A named, contiguous range of bits in a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The label in a diagram.
    pub name: String,
    /// The index of the least significant bit.
    pub low: u32,
    /// The number of bits.
    pub width: u32,
}

impl Field {
    /// Returns the field's value in `word`.
    pub fn extract(&self, word: u64) -> u64 {
        word >> self.low & u64::MAX >> (64 - self.width)
    }

    /// Formats the field's value in `word` as `width` binary digits.
    pub fn format_binary(&self, word: u64) -> String {
        format!("{:01$b}", self.extract(word), self.width as usize)
    }

    /// Formats the bit positions, such as `59..4`.
    pub fn format_range(&self) -> String {
        match self.width {
            1 => self.low.to_string(),
            width => format!("{}..{}", self.low + width - 1, self.low),
        }
    }
}

/// Returns the word that holds `envelope` in a process without obfuscation.
pub fn unobfuscated_word(envelope: Envelope) -> u64 {
    let tag = envelope.tag();
    Process::new(tag.format())
        .pack(tag.number(), envelope.payload())
        .expect("an envelope fits its own format")
}

/// Returns the fields of the unobfuscated word that holds `envelope`, highest first. They cover all 64 bits.
pub fn bit_fields(envelope: Envelope) -> Vec<Field> {
    let tag = envelope.tag();
    let Some(layout) = tag.format().layout() else {
        return Vec::new();
    };
    let build_field = |name: &str, low, width| Field {
        name: name.into(),
        low,
        width,
    };
    let mut fields = vec![build_field("tag bit", layout.tag_bit().ilog2(), 1)];
    if tag.is_extended() {
        fields.push(build_field("extended mark", layout.tag_shift(), 3));
        fields.push(build_field("tag - 8", layout.extended_tag_shift(), 8));
    } else {
        fields.push(build_field("tag", layout.tag_shift(), 3));
    }
    let start = layout.payload_shift(tag.is_extended());
    let value = envelope.decode().unwrap_or(crate::Value::Opaque(envelope));
    value.visit_fields(tag.format(), |bits| {
        fields.push(build_field(
            &bits.label.to_string(),
            start + bits.low,
            bits.width,
        ))
    });
    fields.sort_unstable_by_key(|field| std::cmp::Reverse(field.low));

    // Insert a field for each gap. There is none at bit 0, which is in the tag or in a payload field.
    let mut all_fields = Vec::new();
    let mut previous_low = 64;
    for field in fields {
        let end = field.low + field.width;
        if end < previous_low {
            all_fields.push(build_field("unused", end, previous_low - end));
        }
        previous_low = field.low;
        all_fields.push(field);
    }
    all_fields
}

/// Renders a diagram of `word` with ANSI colours: one line with its bits, then one line for each field.
pub fn render_diagram(fields: &[Field], word: u64) -> Vec<String> {
    let styles = [Cyan, Yellow, Green, Magenta, Blue, Red].map(|colour| colour.on_default());
    let styled = || fields.iter().zip(styles.iter().cycle());
    let bits: Vec<_> = styled()
        .map(|(field, style)| format!("{style}{}{style:#}", field.format_binary(word)))
        .collect();
    let rows = styled().map(|(field, style)| {
        format!(
            "{style}{:>6}  {:<14}  {:#x}{style:#}",
            field.format_range(),
            field.name,
            field.extract(word)
        )
    });
    [bits.join(" ")].into_iter().chain(rows).collect()
}
