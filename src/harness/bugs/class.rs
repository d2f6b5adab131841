//! Bugs in finding a word's slots, and so its class.

use super::{Bug, Change};
use crate::runtime::Runtime;
use crate::suite::{Answer, Request, Setting, run_reference};
use crate::{Layout, Process};

const RAW_INDEX_FIX: &str = "Take both indexes from the raw word, with no XOR. Only the test for an \
    extended tag needs the obfuscator: XOR a copy to test for 7, or look for __NSUnrecognizedTaggedPointer \
    at the basic index.";

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "slot-deobfuscated",
        description: "The obfuscation is undone before the class slot is read.",
        fix: RAW_INDEX_FIX,
        rule: "slot.lsb",
        change: Change::Reply(|process, request, _| {
            let Request::Slot(word) = *request else {
                return None;
            };
            let (envelope, unobfuscated) = (process.unpack(word)?, Process::new(process.format()));
            let word = unobfuscated
                .pack(envelope.tag().number(), envelope.payload())
                .ok()?;
            Some(run_reference(&unobfuscated, &Request::Slot(word)))
        }),
    },
    Bug {
        name: "slot-xored",
        description: "The word is XORed with the obfuscator before the class slot is read.",
        fix: RAW_INDEX_FIX,
        rule: "slot.split",
        change: Change::Reply(|process, request, _| {
            let Request::Slot(word) = *request else {
                return None;
            };
            process.unpack(word)?;
            let unobfuscated = Process::new(process.format());
            Some(run_reference(
                &unobfuscated,
                &Request::Slot(word ^ process.obfuscator()),
            ))
        }),
    },
    Bug {
        name: "class-xored",
        description: "The word is XORed with the obfuscator before its class is looked up.",
        fix: RAW_INDEX_FIX,
        rule: "class.look-up",
        change: Change::Reply(|process, request, _| {
            let Request::Class(word) = *request else {
                return None;
            };
            process.unpack(word)?;
            let class = Runtime::with_every_class(*process).class_of(word ^ process.obfuscator());
            Some(class.ok()?.into())
        }),
    },
    Bug {
        name: "extended-mark-obfuscated",
        description: "Whether a slot is extended is decided from the raw word, without the obfuscator.",
        fix: RAW_INDEX_FIX,
        rule: "slot.lsb",
        change: Change::Reply(|process, request, _| {
            matches!(request, Request::Slot(_))
                .then(|| run_reference(&Process::new(process.format()), request))
        }),
    },
    Bug {
        name: "slot-is-tag-field",
        description: "The three bits of the tag field are treated as the basic class slot.",
        fix: "The slot includes the tag bit: it is `word & 0xf` in the lsb layout, and `word >> 60` in the msb layout.",
        rule: "slot.lsb",
        change: Change::Reply(|process, request, answer| {
            let Answer::Slot { extended, .. } = *answer else {
                return None;
            };
            Some(Answer::Slot {
                basic: request.word()? >> process.format().layout().map(Layout::tag_shift)? & 7,
                extended,
            })
        }),
    },
];

/// The class that the tables of `setting` hold at `slot`. Any other reply is returned unchanged.
pub(super) fn look_up_slot(setting: &Setting, slot: Answer) -> Answer {
    let Answer::Slot { basic, extended } = slot else {
        return slot;
    };
    let runtime = setting.runtime();
    let entry = match extended {
        Some(index) => runtime.ext_classes().get(index as usize),
        None => runtime.classes().get(basic as usize),
    };
    entry.copied().flatten().into()
}
