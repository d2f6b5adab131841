//! Properties of obfuscator recovery and of the log reader.

use super::text::assert_printable;
use memchr::memmem;
use objtag::inference::{Fact, ProcessConstraints, ValueConstraint};
use objtag::logs::{Annotation, Annotator, OutputFormat, recover};
use objtag::suite::Setting;
use objtag::text::EncodeInput;
use objtag::{Object, Process, Value};
use std::io::{Cursor, Read};

/// Returns a true fact about the word for `input`. `selector` chooses how much of the value it states.
fn build_fact(process: &Process, input: EncodeInput, selector: u8) -> Option<Fact> {
    let word = input.encode(process)?;
    let constraint = match (selector % 4, input.as_object(), process.decode(word)) {
        (0, ..) | (_, None, _) => ValueConstraint::Exact(input),
        (1, Some(Object::Short(value)), _) => ValueConstraint::LldbShort(value),
        (1, Some(Object::Float(value)), _) => ValueConstraint::LldbShort(value as i64 as i16),
        (1 | 2, _, Ok(Value::Number(number))) => ValueConstraint::Number(number.value()),
        (1 | 2, Some(Object::ObjectId(id)), _) => ValueConstraint::PrimaryKey(id.key),
        (1 | 2, _, Ok(Value::Date(date))) if date.seconds().abs() < 6e10 => {
            ValueConstraint::DateSeconds(date.seconds().floor() as i64)
        }
        (_, Some(object), _) => ValueConstraint::Class(object.kind()),
    };
    Some(Fact { word, constraint })
}

/// True facts are consistent in any order, and give no wrong bit or entry. An exact one gives every bit.
pub fn check_recover((process, inputs, flipped_bit): (Process, [(EncodeInput, u8); 3], u8)) {
    let format = process.format();
    let mut facts: Vec<_> = inputs
        .into_iter()
        .filter_map(|(input, selector)| build_fact(&process, input, selector))
        .collect();
    let recovered = recover(format, &facts).expect("true facts must be consistent");
    assert_eq!(
        recovered.partial_obfuscator(),
        process.obfuscator() & recovered.known_bits()
    );
    for (actual, expected) in recovered
        .permutation()
        .entries()
        .into_iter()
        .zip(process.permutation().entries())
    {
        assert!(actual.is_none_or(|actual| actual == expected));
    }
    // Without the format, the facts must still allow it.
    let unknown_format = facts
        .iter()
        .try_fold(ProcessConstraints::default(), |known, fact| {
            known.with_fact(fact)
        });
    assert!(facts.is_empty() || unknown_format.is_ok_and(|known| known.formats().contains(format)));
    facts.reverse();
    assert_eq!(recover(format, &facts), Ok(recovered.clone()));

    let is_exact = |fact: &&Fact| {
        matches!(fact.constraint, ValueConstraint::Exact(_)) && !format.skips_obfuscation(fact.word)
    };
    if let Some(exact) = facts.iter().find(is_exact).cloned() {
        assert_eq!(recovered.obfuscator(), Some(process.obfuscator()));
        facts.push(Fact {
            word: exact.word ^ 1 << (flipped_bit % 64),
            ..exact
        });
        let error = recover(format, &facts).expect_err("one value cannot have two words");
        assert!(error.fact_indexes().contains(&(facts.len() - 1)));
    }
}

/// The parts from which logs are generated. Random bytes would rarely form them.
const LOG_FRAGMENTS: &[&str] = &[
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "0x",
    "\u{feff}",
    "2020-12-21 16:52:54.101 Demo[300:1] ",
    "Dec 21 19:52:54 mac Demo(UIKit)[301] <Error>: ",
    "2020-12-21 16:52:54.1+0800 0x1a2b     Default     0x0     300    0    Demo: ",
    "-[__NSCFNumber length]: unrecognized selector sent to instance ",
    "-[NSTaggedPointerString count]: unrecognized selector sent to instance ",
    "uncaught exception '",
    "<NSIndexPath: ",
    "> {length = 1, path = 0}",
    "<CFNumber ",
    " [0x2]>{value = +1, type = kCFNumberSInt32Type}",
    "(__NSCFNumber *) $0 = ",
    " (short)-3",
    "(NSString *) ",
    " @\"a\"",
    "(__NSTaggedDate *) ",
    " 2020-12-21 08:52:54 UTC",
    " <x-coredata://0/Item/p1>",
    "(lldb) p/x objc_debug_taggedpointer_obfuscator\n",
    "objc_debug_taggedpointer_obfuscator = ",
    "\nProcess 300 launched: 'Demo' (arm64)\n",
    "\nCode Type: X86-64\n",
    "\nOS Version: iPhone OS 17.2\n",
    "{\"os_version\":\"macOS 10.13\",",
    "\"threadState\":{\"x\":[{\"value\":",
    "KERN_INVALID_ADDRESS at ",
    "Subcode ",
    " x0: ",
    " rdi = ",
    "0x29f4f1b63faaeebd",
    "0x29f4f1b63faae473",
    "0xa00000000001b0a2",
    "9223372036854775955",
    "0x127",
    "&lt;",
    "\\u003e",
    "\\n",
    "\u{a0}",
    "<uint64: 0x818847d7e413e6b7",
    ">: 6",
    " NSTaggedPointerString ",
    "\nThread 0 Crashed:\n0 objc_msgSend\n",
    "\n{\"threads\":[{\"crashed\":true,\n",
    "\"registers\":{\"basic\":{\"x0\":-6917529027641081071",
    "}",
    "NaN,",
    "\n// ",
    "\n[{",
    "},{",
    "\"tags\":[[\"objtag\",\"",
    "\"issue\":",
    "\"",
    "0x9709116847619d5a=int:1 0x970911684761bbc1=string:L",
    "\ntitle,objtag\n",
    ",",
    ">[number of indexes: 1 (in 1 ranges), indexes: (2)]",
    "&",
    "\\",
    "...",
    "\n{\"exception\":{\"values\":[{\"thread_id\":0,\"stacktrace\":{",
];

/// A short log reaches every state of the parser, and many short ones run in the time of a long one.
const MAX_CHOICES: usize = 32;

/// A first line that reveals the obfuscator of the process `Demo[300]`.
const REVEALING_LINE: &str =
    "Demo[300:1] <NSIndexPath: 0x29f4f1b63faaeebd> {length = 1, path = 0}\n";

/// Appends a fragment, an arbitrary byte or an arbitrary hex word to `log` for each of `choices`.
fn append_generated_text(log: &mut Vec<u8>, choices: &[u8]) {
    let mut choices = choices.iter().copied().take(MAX_CHOICES);
    while let Some(choice) = choices.next() {
        match choice {
            0..200 => log.extend(LOG_FRAGMENTS[usize::from(choice) % LOG_FRAGMENTS.len()].bytes()),
            // This is `é` in Latin-1, and invalid in UTF-8.
            200..210 => log.push(0xe9),
            210..240 => log.extend(choices.next()),
            _ => {
                let word = choices
                    .by_ref()
                    .take(8)
                    .fold(0, |word, byte| word << 8 | u64::from(byte));
                log.extend(format!("{word:#x}").bytes());
            }
        }
    }
}

/// Returns at most `max_length` bytes from each read, as a pipe may.
struct ChunkedReader<'a> {
    bytes: &'a [u8],
    max_length: u8,
}

impl Read for ChunkedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.bytes)
            .take(1 + u64::from(self.max_length))
            .read(buffer)
    }
}

/// For any bytes, every annotated word occurs whole in the log, and the output is the log with
/// printable notes at the ends of lines. A file and a pipe agree unless a line explains an earlier one.
pub fn check_log((setting, flags, max_length, choices): (Setting, u8, u8, &[u8])) {
    let is_set = |bit: u8| flags >> bit & 1 == 1;
    // The first line also keeps the log from starting with a UTF-16 byte order mark.
    let mut log = Vec::from(if is_set(0) { REVEALING_LINE } else { "log\n" });
    append_generated_text(&mut log, choices);
    let target = is_set(1).then_some(setting.target());
    let obfuscator = is_set(2).then_some(setting.process().obfuscator());
    let annotator = Annotator::new(
        ProcessConstraints::new(target, obfuscator, None).expect("the setting is valid"),
    );

    let annotations = annotator.annotate_slice(&log).expect("any bytes are a log");
    let numbers = find_whole_numbers(&log);
    let json_format = OutputFormat::Json { file: None };
    let mut expected_json = Vec::new();
    for annotation in &annotations {
        assert_printable(&annotation.to_string());
        assert!(
            numbers
                .as_ref()
                .is_none_or(|numbers| numbers.contains(&annotation.word)),
            "{annotation:?}"
        );
        let start = expected_json.len();
        annotation.write_json(None, &mut expected_json);
        serde_json::from_slice::<serde_json::Value>(&expected_json[start..])
            .expect("each object must be valid JSON");
        expected_json.push(b'\n');
    }

    let mut output = Vec::new();
    // A file starts threads, so few cases use one.
    if flags >> 3 == 0 {
        annotator
            .annotate_seekable(Cursor::new(&log), json_format, &mut output)
            .expect("any bytes are a log");
        assert_eq!(str::from_utf8(&output), str::from_utf8(&expected_json));
    } else if is_set(3) && !may_explain_earlier_line(&log, &annotations) {
        annotator
            .annotate_stream(&log[..], json_format, &mut output)
            .expect("any bytes are a log");
        assert_eq!(str::from_utf8(&output), str::from_utf8(&expected_json));
    } else {
        let reader = ChunkedReader {
            bytes: &log,
            max_length,
        };
        annotator
            .annotate_stream(reader, OutputFormat::Text, &mut output)
            .expect("any bytes are a log");
        assert_only_notes_added(&log, &output);
    }
}

fn assert_only_notes_added(log: &[u8], output: &[u8]) {
    let is_line_break = |byte: &u8| b"\n\r".contains(byte);
    assert_eq!(
        output.split(is_line_break).count(),
        log.split(is_line_break).count()
    );
    for (annotated, line) in output.split(is_line_break).zip(log.split(is_line_break)) {
        let notes = annotated
            .strip_prefix(line)
            .expect("each line must keep its text");
        assert!(notes.is_empty() || notes.starts_with(b"  [objtag 0x") && notes.ends_with(b"]"));
        assert_printable(&str::from_utf8(notes).expect("a note must be UTF-8"));
    }
}

/// Returns whether `log` may have a key or a printed value after its first line.
fn may_explain_earlier_line(log: &[u8], annotations: &[Annotation]) -> bool {
    let has_fact = log
        .windows(2)
        .any(|pair| pair[1] == b'=' && (pair[0].is_ascii_hexdigit() || b"\n\r".contains(&pair[0])));
    let has_key = has_fact || memmem::find(&log.to_ascii_lowercase(), b"_obfuscator").is_some();
    has_key
        || annotations
            .iter()
            .filter(|annotation| annotation.line > 1)
            .any(|annotation| {
                let states_value = !matches!(
                    annotation.stated,
                    None | Some(ValueConstraint::Class(_) | ValueConstraint::Tag(_))
                );
                // A word that occurs twice in a line gets one annotation, which omits the other
                // occurrence's stated value.
                states_value
                    || memmem::find_iter(log, &format!("{:x}", annotation.word))
                        .nth(1)
                        .is_some()
            })
}

/// Returns every hex or decimal number in `log` that starts and ends where a run of digits does. A
/// number may continue after a line break.
///
/// Returns `None` if the log has an escape that may stand for a digit or hide between two.
fn find_whole_numbers(log: &[u8]) -> Option<Vec<u64>> {
    let mut text: String = log.iter().copied().map(char::from).collect();
    for escape in ["\\n", "\\r", "\\t", "\\u003e", "&lt;", "\u{c2}\u{a0}"] {
        text = text.replace(escape, " ");
    }
    if text.contains("\\u") || text.contains('\x1b') || text.contains('&') && text.contains(';') {
        return None;
    }
    let mut numbers = Vec::new();
    for radix in [10, 16] {
        let is_gap = |c: char| c.is_ascii_whitespace() || "/#>*\\".contains(c);
        for wrapped_number in text.split(|c: char| !c.is_digit(radix) && !is_gap(c)) {
            let runs: Vec<&str> = wrapped_number
                .split(is_gap)
                .filter(|run| !run.is_empty())
                .collect();
            for first in 0..runs.len() {
                let values = (first..runs.len()).map_while(|last| {
                    u64::from_str_radix(&runs[first..=last].concat(), radix).ok()
                });
                numbers.extend(values.flat_map(|value| [value, value.wrapping_neg()]));
            }
        }
    }
    Some(numbers)
}
