//! Renders `docs/format.md` from the rules, and `docs/errata.md` from the errata.

use objtag::suite::{BitRange, Rule, Vector, find_erratum, rules};
use std::cmp::Reverse;

/// Formats the bit fields, limits, character table and tags of `rule`, each as a code span.
fn format_parameters(rule: &Rule) -> Vec<String> {
    let mut fields: Vec<_> = rule.fields.iter().collect();
    fields.sort_by_key(|(_, BitRange(high, _))| Reverse(high));
    let fields = fields.iter().map(|(name, BitRange(high, low))| {
        if high == low {
            format!("[{high} {name}]")
        } else {
            format!("[{high}..{low} {name}]")
        }
    });
    let mut limits: Vec<_> = rule.limits.iter().collect();
    limits.sort_by_key(|&(_, value)| value);
    let limits: Vec<_> = limits
        .iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    let tags: Vec<_> = rule
        .tags
        .iter()
        .map(|(tag, name)| format!("{tag} {name}"))
        .collect();
    let parameters = [
        fields.collect(),
        limits.join(", "),
        rule.table.clone().unwrap_or_default(),
        tags.join(", "),
    ];
    parameters
        .into_iter()
        .filter(|parameter| !parameter.is_empty())
        .map(|parameter| format!("`{parameter}`"))
        .collect()
}

/// Formats the number of vectors and tests of `rule`, such as `12 vectors, 1 test`.
fn format_coverage(rule: &Rule, golden: &[Vector]) -> String {
    let vectors = golden.iter().filter(|vector| vector.rule.id == rule.id);
    let counts: Vec<_> = [(vectors.count(), "vector"), (rule.tests.len(), "test")]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
        .collect();
    counts.join(", ")
}

pub fn render_format_page(golden: &[Vector]) -> String {
    let mut page = include_str!("format.md").to_string();
    for area_rules in rules().chunk_by(|a, b| a.area() == b.area()) {
        page += &format!("\n## {}\n\n", area_rules[0].area());
        page += "| Rule | Targets | Statement | Evidence | Checked by |\n|---|---|---|---|---|\n";
        for rule in area_rules {
            let statement = [vec![rule.statement.clone()], format_parameters(rule)]
                .concat()
                .join("<br>")
                .replace('|', "\\|");
            let coverage = format_coverage(rule, golden);
            page += &format!(
                "| `{}` | {} | {statement} | **{}**: {} | {coverage} |\n",
                rule.id, rule.targets, rule.grade, rule.source
            );
        }
    }
    page
}

pub fn render_errata_page(withdrawn: &[Vector]) -> String {
    let mut page = include_str!("errata.md").to_string();
    for rule in rules().iter().filter(|rule| rule.since_version > 1) {
        page += &format!(
            "| `{}` | {} | {} |\n",
            rule.id, rule.since_version, rule.statement
        );
    }
    page += "\n## Withdrawn vectors\n\n";
    page += "| Vector | Withdrawn in version | Reason | Replaced by |\n|---|---|---|---|\n";
    for Vector { id, .. } in withdrawn {
        let erratum = find_erratum(id).expect("a withdrawn vector has an erratum");
        let replacement = erratum.replaced_by.as_ref();
        let replacement = replacement.map_or("none".into(), |id| format!("`{id}`"));
        page += &format!(
            "| `{id}` | {} | {} | {replacement} |\n",
            erratum.since_version, erratum.reason
        );
    }
    page
}
