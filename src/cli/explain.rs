//! `objtag explain`: prints a rule or a catalogued bug, with an example and the C code for it.

use crate::Status;
use anyhow::bail;
use objtag::harness::bugs::{self, Bug};
use objtag::harness::{Implementation, Reference, derive_steps};
use objtag::suite::{self, Answer, BitRange, Case, Operation, Origin, Rule};
use std::cmp::Reverse;
use std::io::{self, Write};

const DECODER_HEADER: &str = include_str!("../../adapters/templates/c-decoder/objtag_decoder.h");
const LINE_WIDTH: usize = 100;
const MAX_SUGGESTIONS: usize = 5;
/// The Jaro similarity from which a name is suggested.
const MIN_SIMILARITY: f64 = 0.8;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  objtag explain number.fields
  objtag explain zero-extended")]
pub struct ExplainArgs {
    /// A rule's ID or a bug's name, as a report gives it. Without one, all names are listed
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

/// A rule, and a bug that violates it if the user named the bug.
struct Subject {
    rule: &'static Rule,
    bug: Option<&'static Bug>,
}

fn list_names() -> impl Iterator<Item = &'static str> {
    let rule_ids = suite::rules().iter().map(|rule| rule.id.as_str());
    rule_ids.chain(bugs::all().map(|bug| bug.name))
}

/// Returns the names that contain `query` or resemble it, best match first.
fn suggest_names(query: &str) -> Vec<&'static str> {
    let query = query.to_lowercase();
    let mut matches: Vec<_> = list_names()
        .map(|name| (name.contains(&query), strsim::jaro(name, &query), name))
        .filter(|&(contains_query, similarity, _)| contains_query || similarity >= MIN_SIMILARITY)
        .collect();
    matches.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let best_matches = matches.into_iter().take(MAX_SUGGESTIONS);
    best_matches.map(|(_, _, name)| name).collect()
}

fn find_subject(name: &str) -> anyhow::Result<Subject> {
    let bug = bugs::find_by_name(name);
    if let Some(rule) = suite::find_rule(bug.map_or(name, |bug| bug.rule)) {
        return Ok(Subject { rule, bug });
    }
    let suggestions = suggest_names(name);
    let hint = if suggestions.is_empty() {
        String::new()
    } else {
        format!("Similar names: {}. ", suggestions.join(", "))
    };
    bail!("no rule or bug is named {name:?}. {hint}`objtag explain` lists all names")
}

/// Returns the golden cases, those that make the best example of `rule` first.
fn rank_examples(rule: &Rule) -> Vec<Case> {
    let vectors = suite::golden_vectors().iter();
    let mut cases: Vec<_> = vectors.flat_map(|vector| vector.cases()).collect();
    cases.sort_by_cached_key(|case| {
        Reverse((
            case.rule.id == rule.id,
            case.canonical,
            case.request.operation() == Operation::Decode,
            case.origin == Origin::Observed,
        ))
    });
    cases
}

fn find_rule_example(rule: &Rule) -> Option<Case> {
    let mut cases = rank_examples(rule).into_iter();
    cases.find(|case| case.rule.id == rule.id)
}

/// Returns a case that fails under `bug`, and the reply that the bug causes.
fn find_bug_example(bug: &'static Bug, rule: &Rule) -> Option<(Case, Answer)> {
    let mut implementation = Reference {
        injected_bugs: vec![bug],
    };
    rank_examples(rule).into_iter().find_map(|case| {
        let actual = implementation.answer(&case.setting, &case.request);
        (!case.is_advisory() && !case.accepts(&actual)).then_some((case, actual))
    })
}

/// Returns the paragraphs of the header whose comment lists `rule_id` after `Rules:`, without that
/// list. A paragraph ends at a blank line.
fn extract_decoder_code(rule_id: &str) -> Vec<String> {
    let extract_paragraph = |paragraph: &str| {
        let (comment, rest) = paragraph.split_once("Rules: ")?;
        let (rule_ids, code) = rest.split_once(" */\n")?;
        let mut rule_ids = rule_ids.split([',', ' ', '\n']);
        let comment = comment.trim_end_matches(['/', '*', ' ', '\n']);
        rule_ids.any(|id| id == rule_id).then(|| match comment {
            "" => code.to_string(),
            _ => format!("{comment} */\n{code}"),
        })
    };
    DECODER_HEADER
        .split("\n\n")
        .filter_map(extract_paragraph)
        .collect()
}

/// Writes `label` and `text` as two columns. Writes nothing if `text` is empty.
fn write_row(output: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let label = format!("  {label:<10}");
    let indent = " ".repeat(label.len());
    let options = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(&label)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    writeln!(output, "{}", textwrap::fill(text, options))
}

fn format_targets(rule: &Rule) -> String {
    let targets = rule.targets.to_string();
    if targets.contains('/') {
        format!("{targets} (macOS/iOS versions)")
    } else {
        targets
    }
}

fn format_fields(rule: &Rule) -> String {
    let mut fields: Vec<_> = rule.fields.iter().collect();
    fields.sort_by_key(|(_, bits)| Reverse(bits.0));
    let lines = fields.into_iter().map(|(name, bits)| match *bits {
        BitRange(high, low) if high == low => format!("bit {high}: {name}"),
        BitRange(high, low) => format!("bits {high}..{low}: {name}"),
    });
    Vec::from_iter(lines).join("\n")
}

fn write_rule(output: &mut impl Write, rule: &Rule) -> io::Result<()> {
    let limits = rule.limits.iter();
    let limits = Vec::from_iter(limits.map(|(name, value)| format!("{name} = {value}")));
    let tags = Vec::from_iter(rule.tags.iter().map(|(tag, name)| format!("{tag} {name}")));
    let table = rule.table.as_ref().map(|table| format!("{table:?}"));
    writeln!(output, "rule {}", rule.id)?;
    write_row(output, "statement", &rule.statement)?;
    write_row(output, "targets", &format_targets(rule))?;
    write_row(output, "fields", &format_fields(rule))?;
    write_row(output, "constants", &limits.join(", "))?;
    write_row(output, "table", &table.unwrap_or_default())?;
    write_row(output, "tags", &tags.join(", "))?;
    let evidence = format!("{}: {}", rule.grade, rule.source);
    write_row(output, "evidence", &evidence)
}

fn write_example(output: &mut impl Write, case: &Case, actual: Option<&Answer>) -> io::Result<()> {
    writeln!(output, "\nexample {}", case.id)?;
    write_row(output, "process", &case.setting.to_string())?;
    write_row(output, "request", &case.request.to_string())?;
    write_row(output, "expected", &case.expected.to_string())?;
    if let Some(actual) = actual {
        write_row(output, "actual", &actual.to_string())?;
    }
    write_row(output, "steps", &derive_steps(case).join("\n"))
}

fn write_decoder_code(output: &mut impl Write, rule: &Rule) -> io::Result<()> {
    let paragraphs = extract_decoder_code(&rule.id);
    if paragraphs.is_empty() {
        return writeln!(output, "\nobjtag_decoder.h does not implement this rule.");
    }
    writeln!(
        output,
        "\ncode from objtag_decoder.h, which `objtag init c-decoder DIR` writes"
    )?;
    let code = paragraphs.join("\n\n");
    writeln!(output, "{}", textwrap::indent(&code, "  "))
}

fn write_subject(output: &mut impl Write, Subject { rule, bug }: Subject) -> io::Result<()> {
    if let Some(bug) = bug {
        writeln!(output, "bug {}", bug.name)?;
        write_row(output, "cause", bug.description)?;
        write_row(output, "fix", bug.fix)?;
        writeln!(output)?;
    }
    write_rule(output, rule)?;
    if let Some((case, actual)) = bug.and_then(|bug| find_bug_example(bug, rule)) {
        write_example(output, &case, Some(&actual))?;
    } else if let Some(case) = find_rule_example(rule) {
        write_example(output, &case, None)?;
    } else {
        writeln!(output, "\nNo vector is an example of this rule.")?;
    }
    write_decoder_code(output, rule)
}

pub fn run(args: ExplainArgs) -> anyhow::Result<Status> {
    let subjects = args.names.iter().map(|name| find_subject(name));
    let subjects = subjects.collect::<anyhow::Result<Vec<_>>>()?;
    let mut output = io::stdout().lock();
    if subjects.is_empty() {
        list_names().try_for_each(|name| writeln!(output, "{name}"))?;
    }
    for (index, subject) in subjects.into_iter().enumerate() {
        if index > 0 {
            writeln!(output)?;
        }
        write_subject(&mut output, subject)?;
    }
    Ok(Status::Success)
}
