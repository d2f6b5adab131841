//! `objtag encode`.

use crate::process::{ProcessArgs, find_inferred_rule};
use crate::{Status, print_error};
use anyhow::Context;
use objtag::inference::ProcessConstraints;
use objtag::suite::Request;
use objtag::text::EncodeInput;
use objtag::{EncodeError, Envelope, Process, Tag, Target, Value};
use serde_json::json;
use std::io::{self, Write};

/// The latest release of one platform with each layout.
const DEFAULT_TARGETS: [&str; 3] = [
    "arm64-apple-ios",
    "x86_64-apple-macos",
    "x86_64-apple-ios-simulator",
];

#[derive(clap::Args)]
#[command(after_help = "\
Without --target, it prints the word in each of the three current layouts.

Examples:
  objtag encode --target x86_64-apple-macos10.12 long -5
  objtag encode --target arm64-apple-ios17 --obfuscator 0 string abcdefghi")]
pub struct EncodeArgs {
    #[command(flatten)]
    process: ProcessArgs,

    /// Print a JSON object
    #[arg(long)]
    json: bool,

    #[arg(value_name = "TYPE", help = format!("One of: {}", EncodeInput::TYPES.join(" ")))]
    type_name: String,

    /// A date is seconds since 2001 or an RFC 3339 time. Indexes are separated by commas. An
    /// object-id is KEY,INDEX,TEMPORARY, and raw is TAG:PAYLOAD
    #[arg(allow_hyphen_values = true)]
    value: String,
}

/// The result of encoding on one target.
struct Encoding {
    result: Result<(u64, Envelope), EncodeError>,
    notes: Vec<String>,
}

pub fn run(args: EncodeArgs) -> anyhow::Result<Status> {
    let ProcessArgs {
        target: given_target,
        obfuscator,
        permutation,
    } = args.process;
    let input = EncodeInput::parse(&args.type_name, &args.value)?;
    // This rejects an obfuscator or a permutation that no possible target allows.
    args.process.to_constraints()?;
    let targets: Vec<Target> = match given_target {
        Some(target) => vec![target],
        None => DEFAULT_TARGETS
            .iter()
            .map(|triple| triple.parse())
            .collect::<Result<_, _>>()?,
    };
    let mut status = Status::Success;
    let mut printed_notes = Vec::new();
    for target in targets {
        let Ok(constraints) =
            ProcessConstraints::new(Some(target), obfuscator.or(Some(0)), permutation)
        else {
            continue;
        };
        let encoding = encode(&args, &input, target, &constraints)?;
        status = status.max(Status::from_success(encoding.result.is_ok()));
        let label = given_target.is_none().then(|| target.to_string());
        if args.json {
            writeln!(io::stdout(), "{}", encoding.to_json(label))?;
            continue;
        }
        for note in &encoding.notes {
            if !printed_notes.contains(note) {
                print_error(note);
                printed_notes.push(note.clone());
            }
        }
        let label = label.map(|label| format!("{label:32}")).unwrap_or_default();
        writeln!(io::stdout(), "{label}{}", encoding.to_text(&input))?;
    }
    Ok(status)
}

impl Encoding {
    fn to_text(&self, input: &EncodeInput) -> String {
        match self.result {
            Ok((word, _)) => format!("{word:#018x}"),
            Err(
                error @ (EncodeError::ConstantBool
                | EncodeError::EmptyString
                | EncodeError::DistantDate),
            ) => {
                format!("{input} is not tagged: {error}")
            }
            Err(error) => format!("{input} goes to the heap: {error}"),
        }
    }

    fn to_json(&self, target: Option<String>) -> serde_json::Value {
        let mut object = match self.result {
            Ok((word, envelope)) => json!({
                "word": format!("{word:#018x}"),
                "tag": envelope.tag().number(),
                "payload": format!("{:#x}", envelope.payload()),
            }),
            Err(error) => json!({ "word": null, "reason": error.to_string() }),
        };
        object["notes"] = json!(self.notes);
        if let Some(target) = target {
            object["target"] = json!(target);
        }
        object
    }
}

fn encode(
    args: &EncodeArgs,
    input: &EncodeInput,
    target: Target,
    constraints: &ProcessConstraints,
) -> anyhow::Result<Encoding> {
    let format = target.format();
    let envelope = match *input {
        EncodeInput::Raw { tag, payload } => Ok(Envelope::new(Tag::new(format, tag)?, payload)?),
        _ => Envelope::encode(
            format,
            input
                .as_object()
                .expect("only a raw envelope has no object"),
        ),
    };
    let mut notes = Vec::new();
    let result = match envelope {
        Ok(envelope) => {
            let word = pack(envelope, constraints)?;
            if args.process.obfuscator.is_none()
                && format.has_obfuscator()
                && !format.skips_obfuscation(word)
            {
                notes.push(
                    "this is the unobfuscated word; a real process XORs it with its --obfuscator"
                        .into(),
                );
            }
            if let Ok(value) = envelope.decode()
                && is_rounded(&args.value, input, &value)
            {
                notes.push(format!("the value is stored as {value}"));
            }
            Ok((word, envelope))
        }
        Err(error) => Err(error),
    };
    if let Some(rule) = find_inferred_rule(target, Request::Encode(input.clone())) {
        notes.push(format!(
            "this rests on the inferred rule {}: {}",
            rule.id, rule.statement
        ));
    }
    Ok(Encoding { result, notes })
}

/// Packs `envelope` for a process of which only the needed entry of the permutation has to be known.
fn pack(envelope: Envelope, constraints: &ProcessConstraints) -> anyhow::Result<u64> {
    let tag = envelope.tag().number();
    let tag_field = match constraints.permutation().entries().get(usize::from(tag)) {
        Some(entry) => entry
            .with_context(|| {
                format!("the word depends on entry {tag} of --permutation, which is unknown")
            })?
            .into(),
        None => tag,
    };
    let unpermuted =
        Process::new(envelope.tag().format()).with_obfuscator(constraints.partial_obfuscator())?;
    Ok(unpermuted.pack(tag_field, envelope.payload())?)
}

/// Returns whether the `stored` value differs from the `text` that was parsed as `input`.
fn is_rounded(text: &str, input: &EncodeInput, stored: &Value) -> bool {
    match (input, stored) {
        (EncodeInput::Float(_) | EncodeInput::Double(_), Value::Number(number)) => {
            to_significant_digits(text) != to_significant_digits(&number.value().to_string())
        }
        (EncodeInput::Date(seconds), Value::Date(date)) => {
            let exact = objtag::text::parse_timestamp(text)
                .map_or(text.into(), |nanoseconds| nanoseconds.to_string());
            seconds.to_bits() != date.seconds().to_bits()
                || to_significant_digits(&exact) != to_significant_digits(&seconds.to_string())
        }
        _ => false,
    }
}

/// Returns the digits of a decimal number without its exponent and outer zeros. Rounding preserves
/// the magnitude, so these are enough to detect it.
fn to_significant_digits(number: &str) -> String {
    let significand = number.split(['e', 'E']).next().unwrap_or(number);
    let digits = significand.replace(|c: char| !c.is_ascii_digit(), "");
    digits.trim_matches('0').to_owned()
}
