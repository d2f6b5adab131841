//! Annotates the logs of simulated obfuscated processes, and compares the result with what they stored.
//!
//! The environment variables `PROCESSES` and `SEED` change the size and the seed of the run.

use super::support::*;
use fastrand::Rng;
use objtag::inference::{Interpretation, ProcessConstraints, ValueConstraint};
use objtag::logs::{Annotation, Annotator};
use objtag::text::EncodeInput;
use objtag::{Date, Envelope, Layout, ObjectId, Process, Target, Value};

const PROCESSES_PER_LOG: usize = 50;
const REUSED_PIDS_PER_LOG: usize = 5;
const LAYOUTS: [Layout; 3] = [Layout::Lsb, Layout::Msb, Layout::Split];

/// How much of its obfuscator a process reveals.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    Complete,
    Partial,
    None,
}

struct Line {
    text: String,
    /// The contents of the line's word, if it is a tagged pointer.
    expected: Option<Envelope>,
    /// For an exception, the evidence that its process gives.
    evidence: Option<Evidence>,
}

fn generate_string(rng: &mut Rng, process: &Process) -> String {
    let length = rng.usize(1..=11);
    let table = &process.format().string_table()[..if length < 10 { 64 } else { 32 }];
    (0..length)
        .map(|_| char::from(table[rng.usize(..table.len())]))
        .collect()
}

/// Returns a class, and a value of any size for it.
fn generate_object(rng: &mut Rng, process: &Process) -> (&'static str, EncodeInput) {
    let integer = rng.i64(..) >> rng.u32(9..64);
    match rng.u8(..10) {
        0 => ("__NSCFNumber", EncodeInput::Int(integer as i32)),
        1 | 2 => ("__NSCFNumber", EncodeInput::Long(integer)),
        3 => ("__NSCFNumber", EncodeInput::Double(integer as f64)),
        4 => {
            let seconds = f64::from(rng.u32(1 << 27..1 << 30)) + f64::from(rng.u8(..)) / 256.0;
            ("__NSTaggedDate", EncodeInput::Date(seconds))
        }
        5 => (
            "NSIndexPath",
            EncodeInput::IndexPath((0..rng.u8(1..=4)).map(|_| rng.u64(..8192)).collect()),
        ),
        6 => {
            let id = ObjectId {
                key: rng.u64(1..1 << 20),
                index: rng.u32(..64),
                temporary: false,
            };
            ("_NSCoreDataTaggedObjectID", EncodeInput::ObjectId(id))
        }
        _ => (
            "NSTaggedPointerString",
            EncodeInput::String(generate_string(rng, process)),
        ),
    }
}

/// Returns a word, and a message that prints it with all or a part of its value.
fn generate_description(rng: &mut Rng, process: &Process, evidence: Evidence) -> (u64, String) {
    let number = rng.i32(..) >> rng.u32(..32);
    let text = generate_string(rng, process);
    let (row, key, seconds) = (
        rng.u64(..100),
        rng.u64(1..10_000),
        rng.i64(1 << 27..1 << 30),
    );
    let time = jiff::Timestamp::from_second(seconds + Date::EPOCH)
        .unwrap()
        .strftime("%F %T");
    let (input, template) = match (evidence, rng.u8(..5)) {
        (Evidence::Complete, 0) => (
            EncodeInput::Int(number),
            format!("(__NSCFNumber *) $0 = WORD (int){number}"),
        ),
        (Evidence::Complete, 1) => (
            EncodeInput::Long(number.into()),
            format!(
                "<CFNumber WORD [0x1dcbfd5e0]>{{value = {number:+}, type = kCFNumberSInt64Type}}"
            ),
        ),
        (Evidence::Complete, 2) => (
            EncodeInput::String(text.clone()),
            format!("(NSTaggedPointerString *) WORD @\"{text}\""),
        ),
        (Evidence::Complete, _) => (
            EncodeInput::IndexPath(vec![1, row]),
            format!("<NSIndexPath: WORD> {{length = 2, path = 1 - {row}}}"),
        ),
        (_, 0 | 1) => {
            let low_bits = number as f32 as i64 as i16;
            (
                EncodeInput::Float(number as f32),
                format!("(__NSCFNumber *) $1 = WORD (short){low_bits}"),
            )
        }
        (_, 2) => (
            EncodeInput::Date(seconds as f64 + 0.25),
            format!("(__NSTaggedDate *) $2 = WORD {time} UTC"),
        ),
        _ => (
            EncodeInput::ObjectId(ObjectId {
                key,
                index: rng.u32(..64),
                temporary: false,
            }),
            format!("id: WORD <x-coredata://0783522F-1851-4BC7-AE0D-AB4C83489E8B/Item/p{key}>"),
        ),
    };
    let word = input.encode(process).unwrap();
    (word, template.replace("WORD", &format!("{word:#018x}")))
}

/// Returns the lines of a new process in random order: a hash, three exceptions and perhaps a description.
fn generate_process_lines(rng: &mut Rng, target: Target, pid: usize, hour: u8) -> Vec<Line> {
    let process = launch_process(rng, target);
    let evidence = [
        Evidence::Complete,
        Evidence::Complete,
        Evidence::Partial,
        Evidence::None,
    ][rng.usize(..4)];
    let build_line = |message: String, word: Option<u64>, evidence| Line {
        text: format!("2024-04-29 {hour:02}:20:05.551 Demo[{pid}:1] {message}\n"),
        expected: word.and_then(|word| process.unpack(word)),
        evidence,
    };
    let mut lines = vec![build_line(format!("token {:#x}", rng.u64(..)), None, None)];
    for _ in 0..3 {
        let (class, input) = generate_object(rng, &process);
        let word = input.encode(&process).unwrap();
        lines.push(build_line(
            format_exception(class, word),
            Some(word),
            Some(evidence),
        ));
    }
    if evidence != Evidence::None {
        let (word, message) = generate_description(rng, &process, evidence);
        lines.push(build_line(message, Some(word), None));
    }
    rng.shuffle(&mut lines);
    lines
}

/// Returns the lines of interleaved processes, followed by those of processes that reuse their PIDs.
fn generate_log(rng: &mut Rng, target: Target) -> Vec<Line> {
    let mut lines: Vec<_> = (0..PROCESSES_PER_LOG - REUSED_PIDS_PER_LOG)
        .flat_map(|index| generate_process_lines(rng, target, 100 + index, 9))
        .collect();
    rng.shuffle(&mut lines);
    lines.extend(
        (0..REUSED_PIDS_PER_LOG)
            .flat_map(|index| generate_process_lines(rng, target, 100 + index, 17)),
    );
    lines
}

fn is_correct(actual: &Interpretation, expected: Option<Envelope>) -> bool {
    let Some(Ok(expected)) = expected.map(Envelope::decode) else {
        return false;
    };
    match (actual, expected) {
        (Interpretation::Tagged(envelope), _) => envelope.decode() == Ok(expected),
        (Interpretation::Partial(ValueConstraint::PrimaryKey(key)), Value::ObjectId(id)) => {
            *key == id.key
        }
        (Interpretation::Partial(ValueConstraint::Number(value)), Value::Number(number)) => {
            *value == number.value()
        }
        (Interpretation::Partial(ValueConstraint::DateSeconds(seconds)), Value::Date(date)) => {
            *seconds == date.seconds().floor() as i64
        }
        _ => false,
    }
}

#[derive(Default)]
struct Counts {
    words: u64,
    certain_and_wrong: u64,
    /// The exceptions of processes with complete evidence.
    solvable: u64,
    solvable_correct: u64,
    solvable_certain: u64,
    /// The other exceptions.
    unsolvable: u64,
    unsolvable_wrong: u64,
}

impl Counts {
    fn add(&mut self, line: &Line, annotation: Option<&Annotation>) {
        let is_certain = annotation.is_some_and(Annotation::is_certain);
        let is_correct = annotation.is_some_and(|annotation| {
            list_interpretations(annotation).any(|actual| is_correct(actual, line.expected))
        });
        self.words += 1;
        self.certain_and_wrong += u64::from(is_certain && !is_correct);
        if !is_correct && (is_certain || line.evidence == Some(Evidence::Complete)) {
            println!(
                "{}expected {:?}, actual {annotation:?}",
                line.text, line.expected
            );
        }
        match line.evidence {
            Some(Evidence::Complete) => {
                self.solvable += 1;
                self.solvable_correct += u64::from(is_correct);
                self.solvable_certain += u64::from(is_certain);
            }
            Some(_) => {
                self.unsolvable += 1;
                self.unsolvable_wrong +=
                    u64::from(!is_correct && annotation.is_some_and(Annotation::has_value));
            }
            None => {}
        }
    }
}

/// Simulates `log_count` logs in `layout`, and annotates each with its target if `is_target_given`.
fn simulate(seed: u64, layout: Layout, is_target_given: bool, log_count: usize) -> Counts {
    let targets: Vec<_> = Target::macos_and_ios_releases()
        .filter(|target| {
            target.format().has_obfuscator() && target.format().layout() == Some(layout)
        })
        .collect();
    let mut rng = Rng::with_seed(seed);
    let mut counts = Counts::default();
    for _ in 0..log_count {
        let target = *rng.choice(&targets).unwrap();
        let lines = generate_log(&mut rng, target);
        let log: String = lines.iter().map(|line| line.text.as_str()).collect();
        let annotator = Annotator::new(
            ProcessConstraints::new(is_target_given.then_some(target), None, None).unwrap(),
        );
        let mut annotations = annotator
            .annotate_slice(log.as_bytes())
            .unwrap()
            .into_iter()
            .peekable();
        for (number, line) in (1..).zip(&lines) {
            counts.add(
                line,
                annotations
                    .next_if(|annotation| annotation.line == number)
                    .as_ref(),
            );
        }
    }
    counts
}

#[test]
fn certain_values_of_simulated_processes_are_correct() {
    let process_count: usize =
        std::env::var("PROCESSES").map_or(6000, |count| count.parse().unwrap());
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let log_count = process_count.div_ceil(PROCESSES_PER_LOG * LAYOUTS.len());
    let to_percent = |part: u64, whole: u64| 100.0 * part as f64 / whole as f64;
    println!(
        "| Target given | Layout | Words | Certain and wrong | Solvable: certain | Unsolvable: wrong |"
    );
    for is_target_given in [true, false] {
        for layout in LAYOUTS {
            let counts = simulate(seed, layout, is_target_given, log_count);
            let certain_percent = to_percent(counts.solvable_certain, counts.solvable);
            let wrong_percent = to_percent(counts.unsolvable_wrong, counts.unsolvable);
            println!(
                "| {is_target_given} | {layout} | {} | {} | {certain_percent:.2}% | {wrong_percent:.2}% |",
                counts.words, counts.certain_and_wrong
            );
            assert_eq!(counts.certain_and_wrong, 0);
            assert_eq!(counts.solvable_correct, counts.solvable);
            assert!(!is_target_given || certain_percent > 95.0 && wrong_percent < 2.0);
        }
    }
}
