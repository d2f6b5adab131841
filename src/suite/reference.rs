//! Executes requests with the reference implementation.

use super::{Answer, Request};
use crate::Process;
use crate::runtime::Class;

/// Returns the reference implementation's answer to `request` in `process`.
#[inline]
pub fn run_reference(process: &Process, request: &Request) -> Answer {
    match *request {
        Request::Decode(word) => process.decode(word).into(),
        Request::Unpack(word) => process.unpack(word).map_or(Answer::Untagged, Answer::from),
        Request::Slot(word) => process
            .slot(word)
            .map_or(Answer::Untagged, |slot| Answer::Slot {
                basic: slot.basic.into(),
                extended: slot.extended.map(u64::from),
            }),
        Request::Class(word) => process.unpack(word).map_or(Answer::Untagged, |envelope| {
            Class::of(envelope.tag().kind()).into()
        }),
        Request::Encode(ref input) => input
            .encode(process)
            .map_or(Answer::Heap, |word| Answer::Word { word: Some(word) }),
    }
}

/// Converts an entry of a class table to the reply to a `class` request.
impl From<Option<Class>> for Answer {
    fn from(class: Option<Class>) -> Self {
        Self::Class {
            name: class.map(|class| class.name().into()),
        }
    }
}
