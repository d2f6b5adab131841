//! Compares the codec with plain C and with an `Arc`: `cargo bench --bench codec`.
//!
//! Both sides get the same random input, select the target at run time, inline the codec into the
//! loop, and write each complete result to memory. Their checksums must match.

mod common;

use objtag::suite::Setting;
use objtag::{Envelope, Object, Os, Process, Target, Value};
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

const LARGE_ITEM_COUNT: usize = 1_000_000;
const ROUND_COUNT: u32 = 20;
/// The size of `struct text` in the C baseline: 15 bytes of text, and one for the length.
const TEXT_RECORD_BYTES: usize = 16;

/// Returns the nanoseconds per item of the fastest round.
#[inline(never)]
fn measure<T, R>(items: &[T], round_count: u32, operation: impl Fn(&T) -> R) -> f64 {
    let measure_round = |_| {
        let start = Instant::now();
        for item in items {
            black_box(&operation(item));
        }
        start.elapsed().as_secs_f64() * 1e9 / items.len() as f64
    };
    (0..round_count).map(measure_round).fold(f64::MAX, f64::min)
}

/// Must match the function of the same name in the C baseline.
fn hash_value(value: Value) -> u64 {
    match value {
        Value::Number(number) => number.value() as u64,
        Value::Date(date) => date.seconds().to_bits(),
        Value::String(text) => text.as_bytes().iter().fold(0, |hash, &byte| {
            hash.wrapping_mul(31).wrapping_add(byte.into())
        }),
        _ => unreachable!("the input has only numbers, dates and strings"),
    }
}

/// Nanoseconds per item.
struct Timing {
    objtag: f64,
    baseline: f64,
}

struct Comparison<'a> {
    baseline_program: &'a Path,
    item_count: usize,
    round_count: u32,
}

impl Comparison<'_> {
    /// Runs the C baseline on `input`, asserts its checksum, and returns its nanoseconds per item.
    fn measure_baseline(
        &self,
        operation: &str,
        input: &[u8],
        setting: &Setting,
        expected_checksum: u64,
    ) -> f64 {
        let input_path = self.baseline_program.with_extension("input");
        std::fs::write(&input_path, input).unwrap();
        let (target, process) = (setting.target(), setting.process());
        let arguments = format!(
            "{} {} {} {} {} {} {}",
            self.item_count,
            self.round_count,
            target.arch(),
            if target.os() == Os::MacOs {
                "macos"
            } else {
                "ios"
            },
            target.version().major,
            process.obfuscator(),
            process.permutation()
        );
        let output = Command::new(self.baseline_program)
            .arg(operation)
            .arg(input_path)
            .args(arguments.split(' '))
            .output()
            .unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let (nanoseconds, checksum) = stdout.trim().split_once(' ').unwrap();
        assert_eq!(checksum.parse(), Ok(expected_checksum));
        nanoseconds.parse().unwrap()
    }

    fn compare_decode(&self, rng: &mut fastrand::Rng, setting: &Setting, kinds: &str) -> Timing {
        let words: Vec<_> = (0..self.item_count)
            .map(|_| common::generate_word(rng, setting, kinds))
            .collect();
        let process: Process = black_box(*setting.process());
        let checksum = words
            .iter()
            .map(|&word| hash_value(process.decode(word).unwrap()))
            .fold(0, u64::wrapping_add);
        let input: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        Timing {
            baseline: self.measure_baseline("decode", &input, setting, checksum),
            objtag: measure(&words, self.round_count, move |&word| process.decode(word)),
        }
    }

    fn compare_encode(&self, rng: &mut fastrand::Rng, setting: &Setting) -> Timing {
        let to_record = |text: String| format!("{text:15}{}", char::from(text.len() as u8));
        let records: String = (0..self.item_count)
            .map(|_| to_record(common::generate_string(rng, setting)))
            .collect();
        let texts: Vec<&str> = records
            .as_bytes()
            .chunks(TEXT_RECORD_BYTES)
            .map(|record| str::from_utf8(&record[..record[15].into()]).unwrap())
            .collect();
        let process: Process = black_box(*setting.process());
        let checksum = texts
            .iter()
            .map(|text| process.encode(Object::String(text)).unwrap())
            .fold(0, u64::wrapping_add);
        Timing {
            baseline: self.measure_baseline("encode", records.as_bytes(), setting, checksum),
            objtag: measure(&texts, self.round_count, move |text| {
                process.encode(Object::String(text))
            }),
        }
    }

    /// Prints the mean of `timings`, which has one entry for each layout.
    fn print_mean(&self, name: &str, timings: [Timing; 3]) {
        common::print_row(
            &format!("{name}, {}", self.item_count),
            timings.iter().map(|timing| timing.objtag).sum::<f64>() / 3.0,
            timings.iter().map(|timing| timing.baseline).sum::<f64>() / 3.0,
            "ns",
        );
    }
}

fn compare_with_c(rng: &mut fastrand::Rng, settings: &[Setting; 3]) {
    let directory = tempfile::tempdir().unwrap();
    let baseline_program =
        common::compile_c(directory.path(), "codec", &["benches/baselines/codec.c"]);
    // The small input gets one round, because the branch predictor would memorize it.
    for (item_count, round_count) in [(LARGE_ITEM_COUNT, ROUND_COUNT), (10_000, 1)] {
        let comparison = Comparison {
            baseline_program: &baseline_program,
            item_count,
            round_count,
        };
        for (name, kinds) in [
            ("Decode strings", "s"),
            ("Decode numbers, strings and dates", "nsd"),
            ("Decode numbers", "n"),
        ] {
            let timings = settings.map(|setting| comparison.compare_decode(rng, &setting, kinds));
            comparison.print_mean(name, timings);
        }
        let timings = settings.map(|setting| comparison.compare_encode(rng, &setting));
        comparison.print_mean("Encode strings", timings);
    }
}

fn compare_with_arc(rng: &mut fastrand::Rng, setting: &Setting) {
    let process: Process = black_box(*setting.process());
    let values: Vec<i64> = (0..LARGE_ITEM_COUNT).map(|_| rng.i64(..) >> 9).collect();
    let encode_number = move |&value: &i64| process.encode(Object::Long(value));
    common::print_row(
        "Create and destroy a number, against `Arc`",
        measure(&values, ROUND_COUNT, encode_number),
        measure(&values, ROUND_COUNT, |&value| Arc::new(value)),
        "ns",
    );

    let words: Vec<_> = values
        .iter()
        .map(|value| encode_number(value).unwrap())
        .collect();
    let mut arcs: Vec<_> = values.iter().copied().map(Arc::new).collect();
    let decode_number = move |&word: &u64| match process.decode(word) {
        Ok(Value::Number(number)) => number.value(),
        _ => 0,
    };
    let compare_reads = |name, arcs: &[Arc<i64>]| {
        let objtag = measure(&words, ROUND_COUNT, decode_number);
        common::print_row(name, objtag, measure(arcs, ROUND_COUNT, |arc| **arc), "ns");
    };
    compare_reads("Read a number, against `Arc`s in order", &arcs);
    rng.shuffle(&mut arcs);
    compare_reads("Read a number, against `Arc`s shuffled", &arcs);
}

/// Prints the time of an entry point that has no baseline.
fn print_time<T, R>(name: &str, items: &[T], operation: impl Fn(&T) -> R) {
    let nanoseconds = measure(items, ROUND_COUNT, operation);
    println!("| {name} | {nanoseconds:.2} ns | | |");
}

fn measure_other_entry_points(rng: &mut fastrand::Rng, setting: &Setting) {
    let process: Process = black_box(*setting.process());
    let words: Vec<_> = (0..LARGE_ITEM_COUNT)
        .map(|_| common::generate_word(rng, setting, "nsd"))
        .collect();
    let envelopes: Vec<Envelope> = words
        .iter()
        .flat_map(|&word| process.unpack(word))
        .collect();
    let seconds: Vec<_> = (0..LARGE_ITEM_COUNT).map(|_| rng.f64() * 1e9).collect();
    let targets: Vec<_> = Target::macos_and_ios_releases().collect();
    let triples: Vec<_> = targets.iter().map(Target::to_string).collect();

    print_time("`Process::unpack`", &words, |&word| process.unpack(word));
    print_time("`Process::slot`", &words, |&word| process.slot(word));
    print_time("`Process::pack`", &envelopes, |envelope| {
        process.pack(envelope.tag().number(), envelope.payload())
    });
    print_time("`Process::encode` of a date", &seconds, |&seconds| {
        process.encode(Object::Date(seconds))
    });
    print_time("`Envelope::check_canonical`", &envelopes, |envelope| {
        envelope.check_canonical()
    });
    print_time("`Process::new`", &targets, |target| {
        Process::new(target.format())
    });
    print_time("`Target::from_str`", &triples, |triple| {
        triple.parse::<Target>()
    });
}

fn main() {
    let rng = &mut fastrand::Rng::new();
    let settings = common::generate_settings(rng);
    let [_, _, split_setting] = &settings;
    common::print_table_header();
    compare_with_c(rng, &settings);
    compare_with_arc(rng, split_setting);
    measure_other_entry_points(rng, split_setting);
}
