//! Writes a baseline into an existing TOML document, and keeps the user's comments and formatting.
//!
//! Every table is sorted by key, so a change in behavior changes only the lines of the cases that it affects.

use super::file::FORMAT_VERSION;
use super::skip::CONVERTED_REASON;
use super::{Baseline, Skip};
use std::collections::BTreeMap;
use std::fmt;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value};
use toml_parser::lexer::TokenKind;

pub(super) const HEADER: &str = "\
# The known failures of an implementation under objtag. Any other failure fails the run, and so does a fix.
# `objtag check --write-known-failures` updates this file, and keeps your comments and [[skip]] entries.
";

/// The generated tables come after every `[[skip]]`, whose positions are small numbers from the parser.
const FIRST_TABLE_POSITION: isize = 1 << 20;

/// Every comment in the TOML `text`, in order.
pub(super) fn list_comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = toml_parser::Source::new(text).lex();
    let comments = tokens.filter(|token| token.kind() == TokenKind::Comment);
    comments.map(|token| text[token.span().start()..token.span().end()].trim_end())
}

impl Skip {
    pub(super) fn to_table(&self) -> Table {
        let mut table = Table::new();
        table.extend(
            self.operation
                .map(|operation| ("operation", operation.name())),
        );
        table.extend(self.component.map(|component| ("kind", component.name())));
        let targets = Array::from_iter(self.targets.iter().map(ToString::to_string));
        let cases = Array::from_iter(
            self.case_ids
                .iter()
                .map(|id| Value::from(id).decorated("\n    ", "")),
        );
        table.extend(
            [("targets", targets), ("cases", cases)]
                .into_iter()
                .filter(|(_, list)| !list.is_empty()),
        );
        table.insert("reason", toml_edit::value(&self.reason));
        table
    }
}

/// The entry as it appears in a file.
impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[[skip]]\n{}", self.to_table())
    }
}

/// Sets `key`, and keeps any comment before it or on its line.
fn set_value(table: &mut Table, key: &str, mut value: Value) {
    match table.get_mut(key) {
        Some(Item::Value(existing)) => {
            *value.decor_mut() = existing.decor().clone();
            *existing = value;
        }
        _ => _ = table.insert(key, value.into()),
    }
}

/// Makes the table `name` contain exactly `entries`. An empty table is removed.
fn sync_table(
    document: &mut DocumentMut,
    name: &str,
    position: isize,
    entries: BTreeMap<String, Value>,
) {
    let existing = document
        .remove(name)
        .and_then(|item| item.into_table().ok());
    if entries.is_empty() {
        return;
    }
    let mut table = existing.unwrap_or_default();
    table.retain(|key, _| entries.contains_key(key));
    for (key, value) in entries {
        set_value(&mut table, &key, value);
    }
    table.sort_values();
    table.set_dotted(false);
    table.set_position(Some(position));
    document.insert(name, table.into());
}

/// The contents of each generated table, in the order of the file.
fn make_tables(
    document: &DocumentMut,
    baseline: &Baseline,
) -> [(&'static str, BTreeMap<String, Value>); 5] {
    // The user may have edited a description, so an existing one is kept.
    let make_entry = |table: &str, key: String, description: &str| {
        let existing = document
            .get(table)
            .and_then(|table| table.get(&key)?.as_str());
        (key, Value::from(existing.unwrap_or(description)))
    };
    let bugs =
        (baseline.bugs.iter()).map(|bug| make_entry("bugs", bug.name.into(), bug.description));
    let inconclusive = (baseline.inconclusive.iter())
        .map(|(signature, example)| make_entry("inconclusive", signature.to_string(), example));
    let digests = baseline.digests.iter().map(|(key, digest)| {
        let fields = [
            ("count", Value::from(i64::from(digest.count))),
            ("digest", format!("{:016x}", digest.hash).into()),
        ];
        (key.to_string(), InlineTable::from_iter(fields).into())
    });
    let vectors = baseline
        .replies
        .iter()
        .map(|(id, reply)| (id.clone(), reply.into()));
    let custom_vectors = baseline.custom_failures.iter().map(|(id, failure)| {
        let signatures = Array::from_iter(failure.inconclusive.iter().map(ToString::to_string));
        let fields = [
            ("reply", Value::from(&failure.reply)),
            ("inconclusive", signatures.into()),
        ];
        (id.clone(), InlineTable::from_iter(fields).into())
    });
    [
        ("bugs", bugs.collect()),
        ("inconclusive", inconclusive.collect()),
        ("digests", digests.collect()),
        ("vectors", vectors.collect()),
        ("custom-vectors", custom_vectors.collect()),
    ]
}

/// The TOML document `source`, changed to hold `baseline`.
pub(super) fn apply_baseline(source: &str, baseline: &Baseline) -> String {
    let mut document: DocumentMut = source
        .parse()
        .expect("the source was parsed when the file was read");
    let needs_header = !document.contains_key("version");
    for (key, number) in [
        ("version", Some(FORMAT_VERSION)),
        ("suite-version", baseline.suite_version),
        ("fuzz-seed", baseline.fuzz_config.map(|config| config.seed)),
        (
            "fuzz-cases",
            baseline.fuzz_config.map(|config| config.case_count),
        ),
    ] {
        if let Some(number) = number {
            set_value(&mut document, key, i64::from(number).into());
        }
    }
    if !baseline.skips.iter().any(Skip::is_converted)
        && let Some(skips) = document
            .get_mut("skip")
            .and_then(Item::as_array_of_tables_mut)
    {
        skips.retain(|skip| skip["reason"].as_str() != Some(CONVERTED_REASON));
    }
    for (position, (name, entries)) in
        (FIRST_TABLE_POSITION..).zip(make_tables(&document, baseline))
    {
        sync_table(&mut document, name, position, entries);
    }
    let text = format!("{}{document}", if needs_header { HEADER } else { "" });

    // A comment whose entry was removed moves to the end.
    let mut kept_comments = Vec::from_iter(list_comments(&text));
    let mut moved_comments = String::new();
    for comment in list_comments(source) {
        match kept_comments.iter().position(|&kept| kept == comment) {
            Some(index) => _ = kept_comments.swap_remove(index),
            None => moved_comments += &format!("\n{comment}"),
        }
    }
    match moved_comments.is_empty() {
        true => text,
        false => format!("{text}{moved_comments}\n"),
    }
}
