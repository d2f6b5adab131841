//! The other replies that are allowed where the evidence does not determine the format.
//!
//! An inferred rule chooses one of two candidate formats. The other is allowed too, and nothing else is.

use crate::harness::bugs::DecoderModel;
use crate::suite::{Answer, Case, Grade, Request, Rule, oracle};
use crate::text::EncodeInput;
use crate::{FormatVersion, Kind, Layout, Tag};

/// The replies to `case` that are correct if the rule `rule_id` is false.
fn list_alternatives(rule_id: &str, case: &Case) -> Vec<Answer> {
    let (process, request) = (case.setting.process(), &case.request);
    let (format, kind) = (process.format(), request.kind(process));
    let reply_in = |version| {
        DecoderModel::new(process)
            .with_format_version(version)
            .answer(request)
    };
    let encode_payload = |payload| Answer::Word {
        word: kind.and_then(|kind| {
            process
                .pack(Tag::for_kind(format, kind)?.number(), payload)
                .ok()
        }),
    };
    // In the old date format, a date that does not fit either goes to the heap or loses its low bits.
    let old_date_replies = || match *request {
        Request::Encode(EncodeInput::Date(seconds)) => {
            vec![Answer::Heap, encode_payload(seconds.to_bits() >> 4)]
        }
        _ => vec![reply_in(FormatVersion::Mojave)],
    };
    match (rule_id, kind) {
        ("target.first-simulator", _) => vec![
            DecoderModel::new(process)
                .with_layout(Layout::Lsb)
                .answer(request),
        ],
        ("date.release", Some(Kind::Date)) => {
            [old_date_replies(), vec![reply_in(FormatVersion::Catalina)]].concat()
        }
        ("date.old-fit", Some(Kind::Date)) => old_date_replies(),
        ("index-path.macos-release", Some(Kind::IndexPath)) => vec![
            reply_in(FormatVersion::Mavericks),
            reply_in(FormatVersion::ElCapitan),
        ],
        ("date.release" | "date.old-fit" | "index-path.macos-release", _) => Vec::new(),
        // The remaining rules say whether, or from which release, a value is tagged at all.
        ("string.empty" | "date.negative-zero", _) => vec![encode_payload(0)],
        _ if request.word().is_some() => vec![Answer::Opaque, reply_in(FormatVersion::Tahoe)],
        _ => vec![Answer::Heap, reply_in(FormatVersion::Tahoe)],
    }
}

/// Whether `case` has exactly one correct reply under the rules of `suite_version`.
pub(super) fn is_normative(case: &Case, suite_version: u32) -> bool {
    case.canonical && case.rule.grade != Grade::Inferred && case.rule.since_version <= suite_version
}

/// Whether `answer`, which is not the expected reply, is allowed under the rules of `suite_version`.
/// `matches_answer` compares an allowed reply with `answer`.
pub(super) fn is_allowed(
    case: &Case,
    suite_version: u32,
    answer: &Answer,
    matches_answer: impl Fn(&Answer) -> bool,
) -> bool {
    let (process, request) = (case.setting.process(), &case.request);
    let has_kind = |kind: Option<Kind>| kind.is_some() && answer.kind() == kind;

    // No release is known to produce these words, so they may be rejected or read as any value.
    let is_non_finite_date =
        matches!(case.expected, Answer::Date { bits } if !f64::from_bits(bits).is_finite());
    let is_rejected = matches!(answer, Answer::Opaque | Answer::Invalid);
    if (!case.canonical || is_non_finite_date) && (is_rejected || has_kind(request.kind(process))) {
        return true;
    }

    // This release does not use the tag, so a decoder may read it as the latest release does.
    let latest_process = || {
        DecoderModel::new(process)
            .with_format_version(FormatVersion::Tahoe)
            .process
    };
    if case.expected == Answer::Opaque && has_kind(request.kind(&latest_process())) {
        return true;
    }

    // An observed vector is normative even if the rules that would derive it are only inferred.
    let is_uncertain = |rule: &&Rule| {
        rule.since_version > suite_version
            || (rule.grade == Grade::Inferred && !is_normative(case, suite_version))
    };
    let rules = oracle::find_used_rules(&case.setting, request)
        .into_iter()
        .chain([case.rule]);
    rules.filter(is_uncertain).any(|rule| {
        list_alternatives(&rule.id, case)
            .iter()
            .any(&matches_answer)
    })
}
