//! The reference, divided into steps whose parameters a bug can change.

use crate::suite::{Answer, Request, run_reference};
use crate::{DecodeError, Envelope, Format, FormatVersion, Layout, Process, Tag, Target};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// The parameters that an implementation uses for a process, which may differ from the true ones.
#[derive(Clone, Copy)]
pub(in crate::harness) struct DecoderModel {
    /// The layout and the obfuscation.
    pub process: Process,
    /// The bits of the true obfuscator that the layout of `process` never has. A decoder XORs them anyway.
    excess_obfuscator: u64,
    /// The format whose tags and payloads are used.
    payload_format: Format,
}

/// The format with `layout` and `version`, or else the next later one with `layout`, or else its latest.
fn find_nearest_format(layout: Layout, version: FormatVersion) -> Format {
    // They are sorted by layout, and then by version.
    static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
        Vec::from_iter(BTreeSet::from_iter(
            Target::macos_and_ios_releases().map(Target::format),
        ))
    });
    let index = FORMATS.partition_point(|format| {
        (format.layout(), format.version()) < (Some(layout), Some(version))
    });
    FORMATS
        .get(index)
        .copied()
        .filter(|format| format.layout() == Some(layout))
        .unwrap_or_else(|| FORMATS[index - 1])
}

impl DecoderModel {
    /// The true parameters of `process`.
    pub fn new(process: &Process) -> Self {
        Self {
            process: *process,
            excess_obfuscator: 0,
            payload_format: process.format(),
        }
    }

    /// Changes the obfuscator or the permutation.
    pub fn with_process(self, process: Process) -> Self {
        let excess_obfuscator = if process.obfuscator() == self.process.obfuscator() {
            self.excess_obfuscator
        } else {
            0
        };
        Self {
            process,
            excess_obfuscator,
            ..self
        }
    }

    pub fn with_layout(self, layout: Layout) -> Self {
        self.payload_format.version().map_or(self, |version| {
            self.with_layout_and_version(layout, version)
        })
    }

    pub fn with_format_version(self, version: FormatVersion) -> Self {
        self.process
            .format()
            .layout()
            .map_or(self, |layout| self.with_layout_and_version(layout, version))
    }

    pub fn with_format(self, format: Format) -> Self {
        match (format.layout(), format.version()) {
            (Some(layout), Some(version)) => self.with_layout_and_version(layout, version),
            _ => Self::new(&Process::new(Format::NONE)),
        }
    }

    fn with_layout_and_version(self, layout: Layout, version: FormatVersion) -> Self {
        let format = find_nearest_format(layout, version);
        let obfuscator = self.process.obfuscator() | self.excess_obfuscator;
        let permutation = if format.has_permutation() {
            self.process.permutation()
        } else {
            Default::default()
        };
        Self {
            process: Process::unchecked(format, obfuscator & format.obfuscator_mask(), permutation),
            excess_obfuscator: obfuscator & !format.obfuscator_mask(),
            // Only the lsb layout exists in every version.
            payload_format: if format.version() == Some(version) {
                format
            } else {
                find_nearest_format(Layout::Lsb, version)
            },
        }
    }

    /// `word` as `self.process` must receive it. The tag bit is unchanged, since it is tested before any XOR.
    pub fn apply_excess_obfuscator(&self, word: u64) -> u64 {
        word ^ self.excess_obfuscator & !self.process.format().layout().map_or(0, Layout::tag_bit)
    }

    /// Whether the obfuscator has bits in a tag field that is never obfuscated in its true layout. Decoders
    /// differ in whether they XOR that field.
    pub fn has_ambiguous_tag(&self) -> bool {
        let layout = self.process.format().layout();
        layout.is_some_and(|layout| self.excess_obfuscator >> layout.tag_shift() & 7 != 0)
    }

    /// The same tag number and payload, in the format whose payloads are used.
    pub fn reinterpret(&self, envelope: Envelope) -> Option<Envelope> {
        make_envelope(
            self.payload_format,
            envelope.tag().number(),
            envelope.payload(),
        )
    }

    pub fn answer(&self, request: &Request) -> Answer {
        match request {
            Request::Encode(input) => {
                let unobfuscated = Process::new(self.payload_format);
                let envelope = input
                    .encode(&unobfuscated)
                    .and_then(|word| unobfuscated.unpack(word));
                let word = envelope.and_then(|envelope| {
                    self.process
                        .pack(envelope.tag().number(), envelope.payload())
                        .ok()
                });
                word.map_or(Answer::Heap, |word| Answer::Word {
                    word: Some(word ^ self.excess_obfuscator),
                })
            }
            &Request::Decode(word) => match self.process.unpack(self.apply_excess_obfuscator(word))
            {
                Some(envelope) => self
                    .reinterpret(envelope)
                    .map_or(Answer::Opaque, decode_envelope),
                None => Answer::Untagged,
            },
            &Request::Unpack(word) | &Request::Slot(word) | &Request::Class(word) => run_reference(
                &self.process,
                &request.with_word(self.apply_excess_obfuscator(word)),
            ),
        }
    }
}

pub(super) fn decode_envelope(envelope: Envelope) -> Answer {
    envelope.decode().map_err(DecodeError::Invalid).into()
}

/// The envelope of `format` with `tag`, and with as much of `payload` as fits.
pub(super) fn make_envelope(format: Format, tag: u16, payload: u64) -> Option<Envelope> {
    let tag = Tag::new(format, tag).ok()?;
    Envelope::new(tag, payload & u64::MAX >> (64 - tag.payload_bits())).ok()
}

/// The reply for `payload` under the tag of `original`.
pub(super) fn decode_payload(original: Envelope, payload: u64) -> Option<Answer> {
    make_envelope(original.tag().format(), original.tag().number(), payload).map(decode_envelope)
}

/// The reply for `payload` under the tag number of `original`, in the format `version`.
pub(super) fn decode_payload_in(
    version: FormatVersion,
    original: Envelope,
    payload: u64,
) -> Option<Answer> {
    make_envelope(
        find_nearest_format(Layout::Lsb, version),
        original.tag().number(),
        payload,
    )
    .map(decode_envelope)
}
