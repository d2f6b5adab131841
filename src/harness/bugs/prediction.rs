//! Computes the reply of an implementation that has some bugs, and is otherwise the reference.

use super::model::{DecoderModel, decode_envelope, make_envelope};
use super::{Bug, Change, class};
use crate::suite::{Answer, Case, Request, Setting};
use crate::{Envelope, Format, Layout, Process, Target};

#[derive(Clone, Debug, PartialEq)]
pub(in crate::harness) struct Prediction {
    pub answer: Answer,
    /// The envelope that gets decoded, if the bugs make it differ from the correct one.
    pub corrupted_envelope: Option<Envelope>,
    /// Whether the reply depends on a choice that the bugs leave open.
    pub is_ambiguous: bool,
}

fn set_tag_bit(process: &Process, word: u64) -> u64 {
    word | process.format().layout().map_or(0, Layout::tag_bit)
}

/// The format of the release that is `offset` years after `target`.
fn find_offset_format(target: Target, offset: isize) -> Option<Format> {
    let offset_release = |target: Target| {
        let index = target
            .releases()
            .filter(|&release| release <= target)
            .count()
            .checked_sub(1)?;
        target.releases().nth(index.checked_add_signed(offset)?)
    };
    // A platform's first release has none before it, but an older platform with the same format may have.
    let older_platform =
        || Target::macos_and_ios_releases().find(|other| other.format() == target.format());
    let release = offset_release(target).or_else(|| offset_release(older_platform()?));
    release
        .map(Target::format)
        .or((offset < 0).then_some(Format::NONE))
}

/// The layout, obfuscation and format version that an implementation with `bugs` uses for `request`.
fn build_model(bugs: &[&Bug], setting: &Setting, request: &Request) -> DecoderModel {
    let mut model = DecoderModel::new(setting.process());
    for bug in bugs {
        model = match bug.change {
            Change::Layout(layout, applies) if applies(setting.target()) => {
                model.with_layout(layout)
            }
            Change::ReleaseOffset(offset) => find_offset_format(setting.target(), offset)
                .map_or(model, |format| model.with_format(format)),
            Change::Process(change) => {
                change(&model.process).map_or(model, |process| model.with_process(process))
            }
            _ => model,
        };
    }
    // These come last, because the layout and the obfuscation determine the kind.
    for bug in bugs {
        if let Change::FormatVersion(version, only_kind) = bug.change {
            // Another bug may treat an untagged word as tagged.
            let tagged_request = request
                .word()
                .map(|word| request.with_word(set_tag_bit(&model.process, word)));
            if only_kind.is_none()
                || only_kind
                    == tagged_request
                        .as_ref()
                        .unwrap_or(request)
                        .kind(&model.process)
            {
                model = model.with_format_version(version);
            }
        }
    }
    model
}

/// The envelope that an implementation with `bugs` finds in `word`.
fn unpack_word(bugs: &[&Bug], model: &DecoderModel, target: Target, word: u64) -> Option<Envelope> {
    let (process, word) = (&model.process, model.apply_excess_obfuscator(word));
    bugs.iter()
        .fold(process.unpack(word), |envelope, bug| match bug.change {
            Change::Unpack(change) => change(process, word, envelope).unwrap_or(envelope),
            Change::TagTest(test) => match test(target, word) {
                Some(is_tagged) => process
                    .unpack(set_tag_bit(process, word))
                    .filter(|_| is_tagged),
                None => envelope,
            },
            _ => envelope,
        })
}

pub(in crate::harness) fn predict(
    bugs: &[&Bug],
    setting: &Setting,
    original_request: &Request,
) -> Prediction {
    let changes = || bugs.iter().map(|bug| &bug.change);
    let changed_request = changes().find_map(|change| match change {
        Change::Word(change) => Some(original_request.with_word(change(original_request.word()?))),
        _ => None,
    });
    let request = changed_request.as_ref().unwrap_or(original_request);
    let model = build_model(bugs, setting, request);
    let unpacked = request
        .word()
        .and_then(|word| unpack_word(bugs, &model, setting.target(), word));
    let decoded = unpacked
        .filter(|_| matches!(request, Request::Decode(_)))
        .and_then(|envelope| model.reinterpret(envelope));

    let mut answer = match (request, unpacked, decoded) {
        (Request::Encode(_), ..) => model.answer(request),
        (&Request::Class(word), ..) => {
            class::look_up_slot(setting, predict(bugs, setting, &Request::Slot(word)).answer)
        }
        (_, None, _) => Answer::Untagged,
        (&Request::Slot(word), ..) => {
            model.answer(&Request::Slot(set_tag_bit(&model.process, word)))
        }
        (Request::Unpack(_), Some(envelope), _) => envelope.into(),
        (_, _, None) => Answer::Opaque,
        (_, _, Some(envelope)) => decode_envelope(envelope),
    };
    for change in changes() {
        if let (Change::Decode(change), Some(envelope)) = (change, decoded) {
            answer = change(envelope, &answer).unwrap_or(answer);
        }
    }
    for change in changes() {
        if let Change::Reply(change) = change {
            answer = change(&model.process, request, &answer).unwrap_or(answer);
        }
    }

    let process = setting.process();
    let correct_envelope = original_request
        .word()
        .and_then(|word| process.unpack(word));
    let in_true_format = |envelope: Envelope| {
        make_envelope(
            process.format(),
            envelope.tag().number(),
            envelope.payload(),
        )
        .unwrap_or(envelope)
    };
    Prediction {
        answer,
        is_ambiguous: model.has_ambiguous_tag(),
        corrupted_envelope: decoded
            .map(in_true_format)
            .filter(|&envelope| Some(envelope) != correct_envelope),
    }
}

pub(in crate::harness) fn predict_case(bugs: &[&Bug], case: &Case) -> Prediction {
    predict(bugs, &case.setting, &case.request)
}

/// Those of `bugs` whose removal would change the prediction for `case`.
pub(in crate::harness) fn find_active(bugs: &[&'static Bug], case: &Case) -> Vec<&'static Bug> {
    if bugs.is_empty() {
        return Vec::new();
    }
    let prediction = predict_case(bugs, case);
    let is_necessary = |bug: &&'static Bug| {
        let others = Vec::from_iter(bugs.iter().copied().filter(|other| other != bug));
        predict_case(&others, case) != prediction
    };
    let mut active = Vec::from_iter(bugs.iter().copied().filter(is_necessary));
    // If each of two bugs is sufficient, neither is necessary.
    if active.is_empty() && prediction != predict_case(&[], case) {
        active.extend(
            bugs.iter()
                .find(|bug| predict_case(&[bug], case) == prediction),
        );
    }
    active
}

/// The bugs to which a report attributes the failure of `case`: those that would make it fail by
/// themselves. For example, if one bug corrupts a number into a date, a bug in date decoding is omitted.
/// [Active](find_active) bugs come last in the result.
pub(in crate::harness) fn find_causes(bugs: &[&'static Bug], case: &Case) -> Vec<&'static Bug> {
    let active = find_active(bugs, case);
    if bugs.len() < 2 {
        return active;
    }
    let correct_answer = predict_case(&[], case).answer;
    // An implementation uses one layout, so an inactive layout bug has been overridden.
    let is_cause = |bug: &&'static Bug| {
        (active.contains(bug) || !matches!(bug.change, Change::Layout(..)))
            && predict_case(&[bug], case).answer != correct_answer
    };
    let (last, first): (Vec<_>, _) =
        (bugs.iter().copied().filter(is_cause)).partition(|bug| active.contains(bug));
    let mut causes = [first, last].concat();
    // If it takes several bugs to fail, the first step to go wrong is in the envelope.
    if causes.is_empty() {
        causes.extend(active.iter().min_by_key(|bug| !bug.corrupts_envelope()));
    }
    causes
}
