//! The report as JUnit XML.

use super::Report;
use crate::harness::escape::replace_ci_markers;
use crate::harness::generator::to_original_id;
use crate::harness::verdict::{CaseResult, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

fn make_test_case(
    name: &str,
    class_name: &str,
    mut status: TestCaseStatus,
    message: String,
    details: &str,
) -> TestCase {
    // Some viewers show only the message, and GitLab shows only the body, so the body repeats the message.
    status
        .set_description(format!("{message}\n{details}").trim_end())
        .set_message(message);
    let mut test_case = TestCase::new(name, status);
    // Cases are not timed individually, but some viewers require a time.
    test_case.set_classname(class_name).set_time(Duration::ZERO);
    test_case
}

fn convert_result(name: &str, result: &CaseResult, verdict: Verdict, details: &str) -> TestCase {
    let mut status = match verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Mismatch | Verdict::Unstable | Verdict::Declined => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        _ if verdict.is_failure() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    status.set_type(verdict.to_string());
    let rule = result.case().rule;
    let message = match result.is_failure() || verdict == Verdict::Advisory {
        true => format!(
            "{} ({}, {})",
            result.describe_exchange(),
            rule.id,
            rule.grade
        ),
        false => verdict.to_string(),
    };
    make_test_case(name, &rule.id, status, message, details)
}

impl Report {
    /// For each case of a vector, the worst result among it and its copies on other platforms.
    fn merge_copies(&self) -> BTreeMap<String, (&CaseResult, Verdict)> {
        let rank = |verdict: Verdict| (verdict.is_failure(), verdict != Verdict::Pass);
        let mut worst_by_id = BTreeMap::new();
        for (result, verdict) in self.cases() {
            let worst = worst_by_id
                .entry(to_original_id(&result.id()))
                .or_insert((result, verdict));
            if rank(verdict) > rank(worst.1) {
                *worst = (result, verdict);
            }
        }
        worst_by_id
    }

    /// The report as JUnit XML, with a test for each case of a vector and one for the run as a whole.
    pub fn to_junit(&self) -> String {
        let summaries = Vec::from_iter(self.findings.iter().map(|finding| {
            let lines = finding
                .summary_lines()
                .into_iter()
                .map(|line| format!("\n{}: {}", line.label, line.text));
            finding.format_title() + &String::from_iter(lines)
        }));
        let full_texts = Vec::from_iter(
            self.findings
                .iter()
                .map(|finding| format!("{}\n{}", finding.format_title(), finding.to_text())),
        );
        let mut details_by_id = HashMap::new();
        for (index, finding) in self.findings.iter().enumerate() {
            details_by_id.extend(
                finding
                    .case_ids
                    .iter()
                    .map(|id| (id.into(), summaries[index].as_str())),
            );
            details_by_id.insert(finding.example.id(), full_texts[index].as_str());
        }

        let mut suite = TestSuite::new(self.format_heading());
        for (name, (result, verdict)) in self.merge_copies() {
            suite.add_test_case(convert_result(
                &name,
                result,
                verdict,
                details_by_id.get(&result.id()).unwrap_or(&""),
            ));
        }
        let problems = self.list_problems();
        let status = match problems.is_empty() {
            true => TestCaseStatus::success(),
            false => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        suite.add_test_case(make_test_case(
            "the run as a whole",
            "run",
            status,
            problems.join("\n"),
            "",
        ));
        suite.set_time(self.elapsed);
        let mut report = quick_junit::Report::new("objtag");
        report.set_time(self.elapsed).add_test_suite(suite);
        replace_ci_markers(
            &report.to_string().expect("writing to memory cannot fail"),
            "&#35;",
        )
        // GitHub Actions treats a line that starts with `::` as a command.
        .replace("::", ":&#58;")
    }
}
