//! Exports of the vectors, for projects that do not run the binary. Each format marks the advisory cases.

use super::{Answer, Case, Direction, Request, VERSION, Vector};
use crate::Kind;
use crate::text::EncodeInput;
use std::io::{self, Write};

/// The first suite version whose exports include words of kinds that the decoder does not handle.
const OTHER_KINDS_SINCE: u32 = 3;

/// The options of an export. The default is every kind, at the latest suite version.
#[derive(Clone, Debug)]
pub struct ExportOptions {
    /// The suite version, which determines the columns. The caller must omit the vectors of later versions.
    pub version: u32,
    /// The kinds that the implementation handles. An empty list means all kinds.
    pub kinds: Vec<Kind>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            version: VERSION,
            kinds: Vec::new(),
        }
    }
}

impl ExportOptions {
    fn has_other_kinds(&self) -> bool {
        self.version >= OTHER_KINDS_SINCE
    }

    fn is_handled(&self, case: &Case) -> bool {
        let kind = case.request.kind(case.setting.process());
        self.kinds.is_empty() || kind.is_some_and(|kind| self.kinds.contains(&kind))
    }

    /// Whether `case` decodes a word whose kind is not in `kinds`. Then `opaque` and `invalid` also pass.
    fn is_other_kind(&self, case: &Case) -> bool {
        self.has_other_kinds()
            && matches!(case.request, Request::Decode(_))
            && case.expected != Answer::Untagged
            && !self.is_handled(case)
    }

    fn select_cases(&self, cases: impl IntoIterator<Item = Case>) -> impl Iterator<Item = Case> {
        cases
            .into_iter()
            .filter(|case| self.is_handled(case) || self.is_other_kind(case))
    }

    /// Formats the `other_kind` column with its separator. It is empty before [`OTHER_KINDS_SINCE`].
    fn format_other_kind_column(&self, separator: &str, case: &Case) -> String {
        if self.has_other_kinds() {
            format!("{separator}{}", u8::from(self.is_other_kind(case)))
        } else {
            String::new()
        }
    }

    /// Writes one vector per line, with the additional keys `grade`, `advisory` and, if true, `other_kind`.
    ///
    /// # Errors
    ///
    /// If writing to `out` fails.
    pub fn write_jsonl<'a>(
        &self,
        vectors: impl IntoIterator<Item = &'a Vector>,
        mut out: impl Write,
    ) -> io::Result<()> {
        #[derive(serde::Serialize)]
        struct ExportedVector {
            #[serde(flatten)]
            vector: Vector,
            grade: super::Grade,
            advisory: bool,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            other_kind: bool,
        }
        for vector in vectors {
            let other_kind = !vector.cases().any(|case| self.is_handled(&case));
            let vector = if !other_kind {
                vector.clone()
            } else if vector.cases().any(|case| self.is_other_kind(&case)) {
                // Keep only the decode direction: a kind that is not handled cannot be encoded.
                Vector {
                    direction: Direction::Decode,
                    input: None,
                    expects_heap: false,
                    ..vector.clone()
                }
            } else {
                continue;
            };
            let advisory = vector.cases().all(|case| case.is_advisory());
            let grade = vector.rule.grade;
            let line = serde_json::to_string(&ExportedVector {
                vector,
                grade,
                advisory,
                other_kind,
            })?;
            writeln!(out, "{line}")?;
        }
        Ok(())
    }

    /// Writes a header row, then one case per row. Requests and replies use the syntax of the protocol.
    ///
    /// # Errors
    ///
    /// If writing to `out` fails.
    pub fn write_tsv(
        &self,
        cases: impl IntoIterator<Item = Case>,
        mut out: impl Write,
    ) -> io::Result<()> {
        let last_column = if self.has_other_kinds() {
            "\tother_kind"
        } else {
            ""
        };
        writeln!(
            out,
            "id\tsince\trule\tgrade\tadvisory\ttarget\tobfuscator\tpermutation\trequest\treply{last_column}"
        )?;
        self.select_cases(cases).try_for_each(|case| {
            let Case {
                id,
                since_version,
                rule,
                setting,
                ..
            } = &case;
            let (advisory, process) = (
                u8::from(case.is_advisory()),
                setting.format_fields().replace(' ', "\t"),
            );
            writeln!(
                out,
                "{id}\t{since_version}\t{}\t{}\t{advisory}\t{process}\t{}{}",
                rule.id,
                rule.grade,
                format_exchange(&case).join("\t"),
                self.format_other_kind_column("\t", &case)
            )
        })
    }

    /// Writes a C header with an array of the cases.
    ///
    /// # Errors
    ///
    /// If writing to `out` fails.
    pub fn write_c_header(
        &self,
        cases: impl IntoIterator<Item = Case>,
        mut out: impl Write,
    ) -> io::Result<()> {
        let template = include_str!("vectors.h").replace("@VERSION@", &self.version.to_string());
        for line in template.lines() {
            if self.has_other_kinds() || !line.contains("other_kind") {
                writeln!(out, "{line}")?;
            }
        }
        for case in self.select_cases(cases) {
            let (process, [request, reply]) = (case.setting.process(), format_exchange(&case));
            let layout = process
                .format()
                .layout()
                .map_or("none".into(), |layout| layout.to_string());
            let (word, number, text) = extract_c_fields(&case);
            writeln!(
                out,
                r#"    {{"{}", "{}", {}, "{}", "{layout}", {:#x}ull, {{{}}}, "{request}", "{reply}", {:#x}ull, (int64_t){:#x}ull, "{}", {}{}}},"#,
                case.id,
                case.rule.id,
                u8::from(case.is_advisory()),
                case.setting.target(),
                process.obfuscator(),
                process.permutation(),
                word.unwrap_or(0),
                number.unwrap_or(0) as u64,
                escape_c_string(text),
                text.len(),
                self.format_other_kind_column(", ", &case),
            )?;
        }
        writeln!(out, "}};\n\n#endif")
    }
}

/// Formats the request and the expected reply of `case` in the syntax of the adapter protocol.
fn format_exchange(case: &Case) -> [String; 2] {
    let (mut request, mut reply) = (Vec::new(), Vec::new());
    case.request.write_request(&mut request);
    case.expected.write_reply(&mut reply);
    [request, reply].map(|line| String::from_utf8_lossy(&line).into())
}

/// Returns the `word`, `integer` and `text` members of `struct objtag_case`.
fn extract_c_fields(case: &Case) -> (Option<u64>, Option<i128>, &str) {
    let word = match case.expected {
        Answer::Word { word } => word,
        _ => case.request.word(),
    };
    match (&case.request, &case.expected) {
        (Request::Encode(EncodeInput::String(text)), _) => (word, None, text),
        (Request::Encode(input), _) => (word, input.as_integer(), ""),
        (_, Answer::Number { value, .. }) => (word, Some(*value), ""),
        (_, Answer::String { value }) => (word, None, value),
        _ => (word, None, ""),
    }
}

/// Escapes every byte but letters and digits, which also prevents trigraphs. The escapes are octal, because
/// a hex escape would include any hex digit that follows it.
fn escape_c_string(text: &str) -> String {
    let escape_byte = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(byte).into()
        } else {
            format!("\\{byte:03o}")
        }
    };
    text.bytes().map(escape_byte).collect()
}
