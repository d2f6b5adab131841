//! The lines of one finding, which every format of a report shares.

use crate::Kind;
use crate::Process;
use crate::harness::phrases::format_count;
use crate::harness::triage::{Finding, FindingStatus, find_word};
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::{Answer, Origin};
use crate::text::{Field, bit_fields, unobfuscated_word};

/// How many of the requests that precede an order-dependent example are shown.
const SHOWN_PRECEDING_COUNT: usize = 3;
const TEXT_WIDTH: usize = 98;

/// `text` in lines of at most `width` columns, as far as its words allow.
pub(super) fn wrap_text(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
        .into_iter()
        .map(String::from)
        .collect()
}

/// The unobfuscated word of the expected reply, and that of the actual reply if it has one.
pub(super) struct BitDiagram {
    pub fields: Vec<Field>,
    pub expected: u64,
    pub actual: Option<u64>,
}

impl BitDiagram {
    /// Both words in binary, a mark under each bit that differs, and the names of those fields.
    fn to_text(&self) -> Option<String> {
        const MAX_NAMED_FIELDS: usize = 3;
        let actual = self.actual.filter(|&actual| actual != self.expected)?;
        let format_row = |word| {
            Vec::from_iter(self.fields.iter().map(|field| field.format_binary(word))).join(" ")
        };
        let marks = format_row(actual ^ self.expected)
            .replace('0', " ")
            .replace('1', "^");
        let differing = self
            .fields
            .iter()
            .rev()
            .filter(|field| field.extract(actual) != field.extract(self.expected));
        let mut names = Vec::from_iter(
            differing.map(|field| format!("{} ({})", field.format_range(), field.name)),
        );
        if names.len() > MAX_NAMED_FIELDS {
            names.splice(MAX_NAMED_FIELDS.., ["and more".into()]);
        }
        let (expected, actual) = (format_row(self.expected), format_row(actual));
        Some(format!(
            "{expected} expected\n{actual} actual\n{}\nin bits {}",
            marks.trim_end(),
            names.join(", ")
        ))
    }
}

/// The word that `actual` would be the correct reply for, or that it names.
fn to_word(actual: &Answer, expected: &Answer, process: &Process) -> Option<u64> {
    match (actual, expected) {
        (&Answer::Word { word }, _) => word,
        (&Answer::Number { ty: None, value }, &Answer::Number { ty, .. }) => {
            Answer::Number { ty, value }.to_input()?.encode(process)
        }
        _ => actual.to_input()?.encode(process),
    }
}

pub(super) struct LabeledLine {
    pub label: &'static str,
    pub text: String,
}

fn make_line(label: &'static str, text: impl ToString) -> LabeledLine {
    LabeledLine {
        label,
        text: text.to_string(),
    }
}

impl CaseResult {
    /// The request, the expected reply and the outcome.
    pub(in crate::harness) fn describe_exchange(&self) -> String {
        let case = self.case();
        format!(
            "{} with {}: expected {}, actual {}",
            case.request,
            case.setting,
            case.expected,
            self.describe_outcome()
        )
    }
}

impl Finding {
    /// Marks the crash or the timeout that has made a run incomplete.
    pub(super) fn with_blocking_advice(mut self) -> Self {
        let mut advice =
            "Fix this first: it is so frequent that other cases were not run.".to_string();
        let crash_site = self
            .example
            .outcome()
            .error()
            .and_then(|error| error.crash_site.as_ref());
        if let Some(flag) = crash_site.and_then(|site| site.compiler_flag) {
            advice += &format!(
                " To test the rest before that, build with {flag}, which disables this check."
            );
        }
        let is_string = self.example.group().component.kind() == Some(Kind::String);
        if is_string
            && crash_site.is_some_and(|site| site.error_type.starts_with("heap-buffer-overflow"))
        {
            advice += " If the adapter calls objtag_reply_copied_string, you can test the rest before that \
                with objtag_reply_string and one large buffer.";
        }
        self.fix = Some(
            self.fix
                .map_or(advice.clone(), |fix| format!("{advice} {fix}")),
        );
        self
    }

    /// The verdict of the example in a report.
    pub(in crate::harness) fn example_verdict(&self) -> Verdict {
        match self.status {
            FindingStatus::Known => Verdict::Known,
            FindingStatus::Inconclusive => Verdict::Inconclusive,
            FindingStatus::Unexpected if self.is_unstable => Verdict::Unstable,
            FindingStatus::Unexpected => self.example.verdict(),
        }
    }

    pub(super) fn bit_diagram(&self) -> Option<BitDiagram> {
        let (case, process) = (self.example.case(), self.example.case().setting.process());
        let expected = process.unpack(find_word(case)?)?;
        let actual = self
            .example
            .answer()
            .and_then(|answer| to_word(answer, &case.expected, process));
        Some(BitDiagram {
            fields: bit_fields(expected),
            expected: unobfuscated_word(expected),
            actual: actual.map(|word| process.unpack(word).map_or(word, unobfuscated_word)),
        })
    }

    /// Such as `known bug zero-extended: 45 cases`.
    pub(super) fn format_title(&self) -> String {
        let status = match self.status {
            FindingStatus::Unexpected => "",
            FindingStatus::Known => "known ",
            FindingStatus::Inconclusive => "inconclusive ",
        };
        format!(
            "{status}{}: {}",
            self.label,
            format_count(self.failure_count, "case", "cases")
        )
    }

    /// What fails, where and when, and what to do.
    pub(super) fn summary_lines(&self) -> Vec<LabeledLine> {
        let mut lines = vec![
            make_line("cause", &self.cause),
            make_line("where", &self.targets_description),
            make_line("when", &self.conditions_description),
        ];
        lines.extend(self.fix.iter().map(|fix| make_line("fix", fix)));
        // A crash violates no rule of the format.
        if !self.steps.is_empty() {
            lines.push(make_line(
                "rule",
                format!(
                    "{} ({}): {}",
                    self.rule.id, self.rule.grade, self.rule.statement
                ),
            ));
            lines.push(make_line(
                "see",
                format!(
                    "objtag explain {}",
                    self.bug.map_or(&*self.rule.id, |bug| bug.name)
                ),
            ));
        }
        lines
    }

    /// One line for each of `results`. A process is given only if it differs from the example's.
    fn format_samples(&self, results: &[CaseResult]) -> String {
        let format_sample = |result: &CaseResult| {
            let case = result.case();
            let actual = result
                .answer()
                .map_or_else(|| result.verdict().to_string(), ToString::to_string);
            let reply = if result.is_failure() {
                format!("expected {}, actual {actual}", case.expected)
            } else {
                actual
            };
            match case.setting == self.example.case().setting {
                true => format!("{}: {reply}", case.request),
                false => format!("{}: {reply}, with {}", case.request, case.setting),
            }
        };
        Vec::from_iter(results.iter().map(format_sample)).join("\n")
    }

    fn format_preceding_cases(&self) -> String {
        let (count, hidden_count) = (
            self.preceding_cases.len(),
            self.preceding_cases
                .len()
                .saturating_sub(SHOWN_PRECEDING_COUNT),
        );
        let heading = (hidden_count > 0).then(|| format!("{count} requests, which end with:"));
        let listed_cases = self.preceding_cases[hidden_count..]
            .iter()
            .map(|result| format!("{} with {}", result.case().request, result.case().setting));
        Vec::from_iter(heading.into_iter().chain(listed_cases)).join("\n")
    }

    /// The example and its derivation, with other cases to compare it with.
    pub(super) fn example_lines(&self) -> Vec<LabeledLine> {
        let case = self.example.case();
        let origin = if case.origin == Origin::Observed {
            ", which a real system printed"
        } else {
            ""
        };
        let lines = [
            make_line("example", format!("{}{origin}", self.example.id())),
            make_line("after", self.format_preceding_cases()),
            make_line("process", case.setting),
            make_line("request", &case.request),
            make_line("expected", &case.expected),
            make_line("actual", self.example.describe_outcome()),
            make_line("steps", self.steps.join("\n")),
            make_line("fails", self.format_samples(&self.other_failures)),
            make_line("passes", self.format_samples(&self.nearest_passes)),
        ];
        lines
            .into_iter()
            .filter(|line| !line.text.is_empty())
            .collect()
    }

    /// Every line as indented text, with the bits that differ.
    pub(super) fn to_text(&self) -> String {
        let summary = self
            .summary_lines()
            .into_iter()
            .map(|line| make_line(line.label, wrap_text(&line.text, TEXT_WIDTH).join("\n")));
        let bits = self
            .bit_diagram()
            .and_then(|diagram| diagram.to_text())
            .map(|bits| make_line("bits", bits));
        let indent = |LabeledLine { label, text }| {
            format!("  {label:<9} {}\n", text.replace('\n', "\n            "))
        };
        summary
            .chain(self.example_lines())
            .chain(bits)
            .map(indent)
            .collect()
    }
}
