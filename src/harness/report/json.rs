//! The report as JSON. `docs/reports.md` documents the keys, which must keep their meaning.

use super::{Report, VerdictCounts};
use crate::harness::escape::replace_ci_markers;
use crate::harness::triage::{Finding, FindingStatus};
use crate::harness::verdict::{CaseResult, Verdict};
use crate::suite::Setting;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::borrow::Cow;
use strum::VariantArray;

impl Serialize for VerdictCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            Verdict::VARIANTS
                .iter()
                .map(|&verdict| (verdict, self.count(verdict))),
        )
    }
}

#[derive(Serialize)]
struct JsonExchange {
    process: Setting,
    request: String,
    expected: String,
    actual: String,
}

#[derive(Serialize)]
struct JsonCase<'a> {
    id: Cow<'a, str>,
    rule: &'a str,
    verdict: Verdict,
    #[serde(flatten)]
    exchange: Option<JsonExchange>,
}

impl<'a> JsonCase<'a> {
    fn new(result: &'a CaseResult, verdict: Verdict, has_exchange: bool) -> Self {
        let case = result.case();
        let exchange = has_exchange.then(|| JsonExchange {
            process: case.setting,
            request: case.request.to_string(),
            expected: case.expected.to_string(),
            actual: result.describe_outcome(),
        });
        Self {
            id: result.id(),
            rule: &case.rule.id,
            verdict,
            exchange,
        }
    }
}

/// `cases` is long, so it is serialized directly and not through a [`Value`].
#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(flatten)]
    summary: Value,
    cases: Vec<JsonCase<'a>>,
}

fn finding_to_json(finding: &Finding) -> Value {
    let list_cases = |results: &[CaseResult]| {
        json!(Vec::from_iter(results.iter().map(|result| JsonCase::new(
            result,
            result.verdict(),
            true
        ))))
    };
    json!({
        "bug": finding.bug.map(|bug| bug.name),
        "cause": finding.cause,
        "affects": Value::from_iter(finding.affected_targets().iter().map(ToString::to_string)),
        "where": finding.targets_description,
        "when": finding.conditions_description,
        "fix": finding.fix,
        "known": finding.status == FindingStatus::Known,
        "inconclusive": finding.status == FindingStatus::Inconclusive,
        "rule": finding.rule.id,
        "grade": finding.rule.grade,
        "count": finding.failure_count,
        "cases": finding.case_ids,
        "earlier": list_cases(&finding.preceding_cases),
        "smallest": JsonCase::new(&finding.example, finding.example_verdict(), true),
        "steps": finding.steps,
        "fails": list_cases(&finding.other_failures),
        "passes": list_cases(&finding.nearest_passes),
    })
}

impl Report {
    /// The report as one JSON object, on one line.
    pub fn to_json(&self) -> String {
        let areas = self
            .count_by_area()
            .into_iter()
            .map(|(area, counts)| json!({ "area": area, "verdicts": counts }));
        let rules = self
            .count_cases_by(|case| (&case.rule.id, case.rule.grade))
            .into_iter();
        let rules = rules
            .map(|((id, grade), counts)| json!({ "rule": id, "grade": grade, "verdicts": counts }));
        let summary = json!({
            "implementation": self.config.capabilities.name,
            "suite_version": self.config.suite_version,
            "seed": self.seed.map(|seed| seed.to_string()),
            "passed": self.passed(),
            "total": self.total(),
            "problems": self.list_problems(),
            "notes": self.list_notes(),
            "areas": Value::from_iter(areas),
            "rules": Value::from_iter(rules),
            "groups": Value::from_iter(self.findings.iter().map(finding_to_json)),
        });
        let cases = self.cases().map(|(result, verdict)| {
            JsonCase::new(
                result,
                verdict,
                result.is_failure() || verdict == Verdict::Advisory,
            )
        });
        let text = serde_json::to_string(&JsonReport {
            summary,
            cases: cases.collect(),
        });
        replace_ci_markers(&text.expect("every key is a string"), r"\u0023")
    }
}
