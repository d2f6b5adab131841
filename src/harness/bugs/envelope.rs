//! Bugs in choosing the layout, undoing the obfuscation and taking the envelope apart.

use super::model::{decode_envelope, make_envelope};
use super::{Bug, Change};
use crate::suite::{Answer, Request};
use crate::{Arch, Environment, Layout, Os, Permutation};

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "no-obfuscator",
        description: "The obfuscator is ignored.",
        fix: "XOR each tagged word with objc_debug_taggedpointer_obfuscator, to get its tag and its payload. Only the indexes into the class tables come from the raw word.",
        rule: "obfuscation.xor",
        change: Change::Process(|process| process.with_obfuscator(0).ok()),
    },
    Bug {
        name: "permutation-ignored",
        description: "The split layout's tag field is treated as the tag.",
        fix: "The tag is the index of that field's value in objc_debug_tag60_permutations.",
        rule: "obfuscation.permutation",
        change: Change::Process(|process| process.with_permutation(Permutation::IDENTITY).ok()),
    },
    Bug {
        name: "permutation-backwards",
        description: "The permutation is applied where its inverse should be.",
        fix: "A word holds permutation[tag], so reading must search the permutation.",
        rule: "obfuscation.permutation",
        change: Change::Process(|process| {
            let mut inverse = [0; 8];
            (0..)
                .zip(process.permutation().entries())
                .for_each(|(tag, entry)| inverse[usize::from(entry)] = tag);
            process
                .with_permutation(Permutation::new(inverse).ok()?)
                .ok()
        }),
    },
    Bug {
        name: "no-split-layout",
        description: "Every arm64 target is assumed to use the msb layout.",
        fix: "From iOS 14 and macOS 11, the tag is in the low three bits.",
        rule: "target.split",
        change: Change::Layout(Layout::Msb, |target| target.format().has_permutation()),
    },
    Bug {
        name: "split-on-all-arm64",
        description: "Every arm64 target is assumed to use the split layout.",
        fix: "Before iOS 14, arm64 uses the msb layout. Choose the layout at run time, by the release.",
        rule: "target.msb",
        change: Change::Layout(Layout::Split, |target| {
            matches!(target.arch(), Arch::Arm64 | Arch::Arm64e)
        }),
    },
    Bug {
        name: "mac-is-intel",
        description: "Every Mac is treated as an Intel one, so every word on arm64 macOS is read with the lsb layout, as on x86_64.",
        fix: "Choose the layout by the architecture too. On arm64, macOS has the split layout, as iOS 14 does.",
        rule: "target.split",
        change: Change::Layout(Layout::Lsb, |target| target.os() == Os::MacOs),
    },
    Bug {
        name: "mac-or-catalyst-is-intel",
        description: "Every word on arm64 macOS and Mac Catalyst is read with the lsb layout, as on x86_64.",
        fix: "Choose the layout by the architecture too. On arm64, both have the split layout, as iOS 14 does.",
        rule: "target.split",
        change: Change::Layout(Layout::Lsb, |target| {
            target.os() == Os::MacOs || target.environment() == Environment::Catalyst
        }),
    },
    Bug {
        name: "simulator-as-lsb",
        description: "The layout is chosen by the processor alone, so the x86_64 simulators get lsb.",
        fix: "They use msb.",
        rule: "target.msb-simulator",
        change: Change::Layout(Layout::Lsb, |target| target.arch() == Arch::X86_64),
    },
    Bug {
        name: "catalyst-as-msb",
        description: "Mac Catalyst on x86_64 gets the layout of the iOS simulator.",
        fix: "It uses lsb, as macOS does.",
        rule: "target.lsb",
        change: Change::Layout(Layout::Msb, |target| {
            target.arch() == Arch::X86_64 && target.environment() == Environment::Catalyst
        }),
    },
    Bug {
        name: "top-bit-test",
        description: "Bit 63 is treated as the tag bit in the lsb layout too.",
        fix: "There, it is bit 0.",
        rule: "envelope.lsb",
        change: Change::TagTest(|_, word| Some(word >> 63 == 1)),
    },
    Bug {
        name: "low-bit-test",
        description: "Outside the lsb layout too, bit 0 is treated as the tag bit.",
        fix: "In the msb and split layouts, it is bit 63.",
        rule: "envelope.untagged",
        change: Change::TagTest(|_, word| Some(word & 1 == 1)),
    },
    Bug {
        name: "last-digit-test",
        description: "Any lsb word whose last hex digit is not 0 is treated as tagged.",
        fix: "Test bit 0 alone. Objects can be aligned to 8 bytes.",
        rule: "envelope.untagged",
        change: Change::Unpack(|process, word, _| {
            (process.format().layout()? == Layout::Lsb && word & 15 != 0)
                .then(|| process.unpack(word | 1))
        }),
    },
    Bug {
        name: "either-tag-bit-on-x86-64",
        description: "On x86_64, a word is treated as tagged if either bit 0 or bit 63 is set.",
        fix: "Test one bit: bit 0 on macOS and Mac Catalyst, and bit 63 in the simulators.",
        rule: "envelope.untagged",
        change: Change::TagTest(|target, word| {
            (target.arch() == Arch::X86_64).then_some(word & (1 << 63 | 1) != 0)
        }),
    },
    Bug {
        name: "word-through-double",
        description: "The word passes through a double, so it loses its low bits above 2^53.",
        fix: "Keep the word in a 64-bit integer, or in a BigInt in JavaScript.",
        rule: "envelope.untagged",
        change: Change::Word(|word| word as f64 as u64),
    },
    Bug {
        name: "upper-tags-obfuscated",
        description: "The obfuscator is applied to the split layout's tags from 136 up.",
        fix: "Do not apply the obfuscator if bits 63, 62 and 2..0 of the word are all set.",
        rule: "obfuscation.upper-tags",
        change: Change::Unpack(|process, word, _| {
            process
                .format()
                .skips_obfuscation(word)
                .then(|| process.unpack(word ^ process.obfuscator()))
        }),
    },
    Bug {
        name: "extended-tag-as-basic",
        description: "An extended tag is used as an index into the eight basic classes.",
        fix: "Extended tags have a table of their own.",
        rule: "envelope.extended",
        change: Change::Decode(|envelope, _| {
            let tag = Some(envelope.tag()).filter(|tag| tag.is_extended())?;
            Some(
                make_envelope(tag.format(), tag.number() % 8, envelope.payload())
                    .map_or(Answer::Opaque, decode_envelope),
            )
        }),
    },
    Bug {
        name: "no-extended-tags",
        description: "7 in the tag field is treated as a basic tag.",
        fix: "From macOS 10.12 and iOS 10, it marks an extended tag.",
        rule: "envelope.extended",
        change: Change::Reply(|process, request, _| {
            let word = request.word().filter(|&word| {
                process
                    .unpack(word)
                    .is_some_and(|envelope| envelope.tag().is_extended())
            })?;
            let payload = ((word ^ process.obfuscator())
                >> process.format().layout()?.payload_shift(false))
                % (1 << 60);
            match request {
                Request::Unpack(_) => Some(Answer::Envelope {
                    tag: 7,
                    payload,
                    signed: Some((payload << 4) as i64 >> 4),
                }),
                Request::Slot(_) => Some(Answer::Slot {
                    basic: process.slot(word)?.basic.into(),
                    extended: None,
                }),
                _ => Some(Answer::Opaque),
            }
        }),
    },
    Bug {
        name: "extended-tag-not-offset",
        description: "The extended tag field is treated as the tag.",
        fix: "Add 8 to it.",
        rule: "envelope.extended",
        change: Change::Reply(|_, _, answer| match *answer {
            Answer::Envelope {
                tag: tag @ 8..,
                payload,
                signed,
            } => Some(Answer::Envelope {
                tag: tag - 8,
                payload,
                signed,
            }),
            _ => None,
        }),
    },
    Bug {
        name: "extended-sign-bit",
        description: "An extended tag's payload is sign-extended from bit 59.",
        fix: "Its top bit is bit 51.",
        rule: "envelope.signed",
        change: Change::Reply(|_, _, answer| match *answer {
            Answer::Envelope {
                tag: tag @ 8..,
                payload,
                ..
            } => Some(Answer::Envelope {
                tag,
                payload,
                signed: Some(payload as i64),
            }),
            _ => None,
        }),
    },
];
