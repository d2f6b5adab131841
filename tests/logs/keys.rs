//! Keys of simulated apps, in the export format of each crash reporting service.

use super::support::*;
use fastrand::Rng;
use objtag::inference::Interpretation;
use objtag::logs::{Annotation, Warning};
use objtag::text::EncodeInput;
use objtag::{Process, Target};
use serde_json::Value;

const VARIABLE: &str = "objc_debug_taggedpointer_obfuscator";
/// A key for the obfuscator 0x1709116847619dc8.
const KEY: &str = "0x9709116847619d5a=int:1 0x970911684761bbc1=string:L";
const LONG_404: &str =
    "-[__NSCFNumber length]: unrecognized selector sent to instance 0x97091168476157d2";

/// One platform for each combination of layout and date format.
const PLATFORMS: [[&str; 3]; 5] = [
    ["x86_64", "macOS", "10.14"],
    ["x86_64", "macOS", "15.1"],
    ["arm64", "iOS", "12.4"],
    ["arm64", "iOS", "13.7"],
    ["arm64", "iOS", "26.1"],
];

/// One launch of an app, which ends in a message to a tagged pointer.
struct Crash {
    platform: [&'static str; 3],
    process: Process,
    class: &'static str,
    word: u64,
}

impl Crash {
    fn new(rng: &mut Rng) -> Self {
        let platform @ [arch, os, version] = PLATFORMS[rng.usize(..PLATFORMS.len())];
        let target: Target = format!("{arch}-apple-{}{version}", os.to_lowercase())
            .parse()
            .unwrap();
        let process = launch_process(rng, target);
        let (class, input) = match rng.u8(..4) {
            0 => (
                "__NSCFNumber",
                EncodeInput::Long(rng.i64(..) >> rng.u32(16..64)),
            ),
            1 => (
                "__NSTaggedDate",
                EncodeInput::Date(rng.u32(1 << 28..1 << 30).into()),
            ),
            2 => (
                "NSIndexPath",
                EncodeInput::IndexPath(vec![rng.u64(..9), rng.u64(..999)]),
            ),
            _ => (
                "NSTaggedPointerString",
                EncodeInput::String("Intel Iris"[..rng.usize(1..=10)].into()),
            ),
        };
        Self {
            platform,
            process,
            class,
            word: input.encode(&process).unwrap(),
        }
    }

    fn format_reason(&self) -> String {
        format_exception(self.class, self.word)
    }

    /// Fills in `template`, with a key called `name`, or with no key if `name` is empty.
    fn format_export(&self, template: &str, name: &str, title: &Self) -> String {
        let fact = |(ty, value)| {
            let word = EncodeInput::parse(ty, value)
                .unwrap()
                .encode(&self.process)
                .unwrap();
            format!("{word:#x}={ty}:{value}")
        };
        let key = match name {
            "objtag" => [("int", "1"), ("string", "L"), ("date", "700000000")]
                .map(fact)
                .join(" "),
            VARIABLE => format!("{:#x}", self.process.obfuscator()),
            _ => String::new(),
        };
        let [arch, os, version] = self.platform;
        let placeholders = [
            ("@NAME@", name),
            ("@KEY@", &key),
            ("@ARCH@", arch),
            ("@OS@", os),
            ("@VERSION@", version),
            ("@REASON@", &self.format_reason()),
            ("@TITLE@", &title.format_reason()),
        ];
        placeholders
            .iter()
            .fold(template.into(), |text, (placeholder, value)| {
                text.replace(placeholder, value)
            })
    }

    fn has_correct_value(&self, annotation: &Annotation) -> bool {
        let expected = self.process.decode(self.word).ok();
        list_interpretations(annotation)
            .any(|actual| matches!(actual, Interpretation::Tagged(envelope) if envelope.decode().ok() == expected))
    }
}

/// Reads the templates whose names end in `extension`.
fn read_templates(extension: &str) -> Vec<String> {
    let paths = std::fs::read_dir("tests/logs/samples/exports")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension().unwrap() == extension)
        .collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

#[test]
fn key_decodes_its_event_in_each_export_and_page() {
    let mut rng = Rng::with_seed(1);
    for template in ["json", "csv", "txt"].into_iter().flat_map(read_templates) {
        for name in ["objtag", VARIABLE].repeat(40) {
            let crash = Crash::new(&mut rng);
            let log = crash.format_export(&template, name, &crash);
            let annotations = annotate(&log);
            assert!(
                annotations
                    .iter()
                    .all(|annotation| annotation.word == crash.word),
                "{log}"
            );
            let last = annotations.last().unwrap();
            assert!(crash.has_correct_value(last), "{last}\n{log}");
            // Nothing in a page ties a key to a crash, and the obfuscator does not give the target.
            let must_be_certain =
                log.starts_with('{') || name == "objtag" && log.starts_with("title,");
            assert!(last.is_certain() || !must_be_certain, "{last}\n{log}");
            let value = last.to_string();
            assert!(
                annotate_stream(log.as_bytes())
                    .0
                    .last()
                    .unwrap()
                    .split(", if")
                    .next()
                    == value.split(", if").next(),
                "{log}"
            );
        }
    }
}

/// Checks that each of `crashes` whose index is even has its value, and that no other has any.
fn assert_only_keyed_events_are_decoded(crashes: &[Crash], log: &str) {
    let annotations = annotate(log);
    for (index, crash) in crashes.iter().enumerate() {
        let own_annotations: Vec<_> = annotations
            .iter()
            .filter(|annotation| annotation.word == crash.word)
            .collect();
        let is_correct = |annotation: &&Annotation| {
            annotation.is_certain() && crash.has_correct_value(annotation)
        };
        let uses_other_key = |annotation: &&Annotation| {
            annotation.has_value() && !annotation.to_string().contains("if unobfuscated")
        };
        assert!(
            !own_annotations.is_empty()
                && own_annotations.iter().any(is_correct) == (index % 2 == 0),
            "{index} {own_annotations:?}\n{log}"
        );
        assert!(
            index % 2 == 0 || !own_annotations.iter().any(uses_other_key),
            "{index} {own_annotations:?}\n{log}"
        );
    }
    assert_eq!(
        annotate_stream(log.as_bytes()),
        (collect_notes(log), vec![]),
        "{log}"
    );
}

#[test]
fn key_is_scoped_to_its_event() {
    let mut rng = Rng::with_seed(2);
    // Each keyless event has its neighbour's obfuscator, so that the neighbour's key would give it a value.
    let mut crashes: Vec<_> = (0..12).map(|_| Crash::new(&mut rng)).collect();
    for pair in crashes.chunks_mut(2) {
        let (platform, process) = (pair[0].platform, pair[0].process);
        let word = EncodeInput::Long(rng.i64(1000..9999))
            .encode(&process)
            .unwrap();
        pair[1] = Crash {
            platform,
            process,
            class: "__NSCFNumber",
            word,
        };
    }
    let format_export = |template: &str, name| -> Vec<String> {
        let names = [name, ""].into_iter().cycle();
        crashes
            .iter()
            .zip(names)
            .map(|(crash, name)| crash.format_export(template, name, crash))
            .collect()
    };
    for template in read_templates("json") {
        for events in ["objtag", VARIABLE].map(|name| format_export(&template, name)) {
            let list = format!("[{}]", events.join(","));
            let sorted: Value = serde_json::from_str(&list).unwrap();
            for log in [
                events.concat(),
                list.replace('\n', ""),
                format!("{{\"events\": {list}}}"),
                format!("{sorted}"),
                format!("{sorted:#}"),
                format!("{sorted:#}")
                    .replace("[\n  {", "[{")
                    .replace("},\n  {", "}, {"),
                list,
            ] {
                assert_only_keyed_events_are_decoded(&crashes, &log);
            }
        }
    }
    for template in read_templates("csv") {
        let (header, row) = template.split_once('\n').unwrap();
        let table = header.replace("@NAME@", "tags[objtag]")
            + "\n"
            + &format_export(row, "objtag").concat();
        for delimiter in [",", ";", "\t"] {
            assert_only_keyed_events_are_decoded(&crashes, &table.replace(',', delimiter));
        }
    }
}

#[test]
fn word_of_another_event_is_never_certain() {
    let mut rng = Rng::with_seed(3);
    let (mut other_word_count, mut wrong_value_count) = (0, 0);
    for template in ["json", "txt"].into_iter().flat_map(read_templates) {
        for _ in 0..100 {
            let [keyed, keyless, title] = std::array::from_fn(|_| Crash::new(&mut rng));
            let mut events = [
                keyed.format_export(&template, "objtag", &title),
                keyless.format_export(&template, "", &title),
            ];
            rng.shuffle(&mut events);
            let annotations = annotate(events.concat());
            assert!(
                annotations
                    .iter()
                    .any(|annotation| annotation.word == keyed.word
                        && keyed.has_correct_value(annotation))
            );
            for annotation in annotations
                .iter()
                .filter(|annotation| annotation.word != keyed.word)
            {
                assert!(
                    !annotation.is_certain() || annotation.conflict.is_some(),
                    "{annotation}\n{}",
                    events.concat()
                );
                other_word_count += 1;
                wrong_value_count +=
                    usize::from(annotation.to_string().contains("this process is the one"));
            }
        }
    }
    println!(
        "{wrong_value_count} of {other_word_count} words of other events got a conditional value from the key"
    );
    assert!(wrong_value_count * 50 < other_word_count);
}

#[test]
fn key_needs_no_header_and_may_precede_or_follow_the_word() {
    let log = format!(
        r#"{{"tags":{{"{VARIABLE}":"0x1709116847619dc8"}},"value":"{LONG_404}"}}
{{"value":"{LONG_404}","tags":{{"objtag":"{KEY}"}}}}
{{"value":"{LONG_404}","tags":{{}}}}"#
    );
    let expected = [
        "long 404",
        "long 404",
        "obfuscated number, sent length; needs a key: see annotate --recipe",
    ];
    assert_eq!(collect_notes(&log), expected);
    assert_eq!(
        collect_notes(log.replace(KEY, &format!("<b>{KEY}</b>"))),
        expected
    );
}

#[test]
fn stream_gives_the_value_on_the_line_of_a_later_key() {
    let (notes, _) = annotate_stream(format!("{LONG_404}\nobjtag: {KEY}\n").as_bytes());
    assert!(notes[0].starts_with("obfuscated number"));
    assert_eq!(notes[1..], ["long 404"]);
}

#[test]
fn key_may_have_facts_of_any_type() {
    let process = Process::new("arm64-apple-ios17".parse::<Target>().unwrap().format());
    let process = process.with_obfuscator(0x1709_1168_4761_9dc8).unwrap();
    let word = |ty, value| {
        EncodeInput::parse(ty, value)
            .unwrap()
            .encode(&process)
            .unwrap()
    };
    let fact = |(ty, value)| format!("{:#x}={ty}:{value}", word(ty, value));
    let reason = format!(
        "-[__NSCFNumber length]: unrecognized selector sent to instance {:#x}",
        word("long", "404")
    );
    let heap_fact = "0x600000c04120=string:a long string";
    for facts in [
        [("string", "a \"b\""), ("double", "-2")],
        [("index-path", "1,2"), ("string", "a/b ")],
        [("xpc-uint64", "7"), ("uchar", "255")],
    ] {
        let key = format!("{heap_fact} {}", facts.map(fact).join(" "));
        let event = serde_json::json!({ "value": reason, "tags": { "objtag": key } });
        assert_eq!(collect_notes(event.to_string()), ["long 404"], "{event}");
    }
}

#[test]
fn inconsistent_key_is_reported_and_ignored() {
    let event = |key: &str| {
        format!("Crash:\n{{\"value\":\"{LONG_404}\",\"tags\":{{\"objtag\":\"{key}\"}}}}")
    };
    let (notes, warnings) = annotate_stream(event(&KEY.replace("int:1", "int:2")).as_bytes());
    assert!(notes.len() == 1 && notes[0].starts_with("obfuscated number"));
    assert_eq!(warnings, [Warning::InvalidKey { line: 2 }]);

    // Two facts that agree override a third that is truncated.
    let truncated_key = format!("{KEY} 0x97091168476157d2=long:40");
    assert_eq!(
        annotate_stream(event(&truncated_key).as_bytes()),
        (vec!["long 404".into()], vec![])
    );
    assert_eq!(annotate_stream(event("none").as_bytes()).1, []);
}

#[test]
fn key_in_a_text_log_is_scoped_to_its_process() {
    let log = format!("Demo[1:1] {LONG_404}\nDemo[2:1] {LONG_404}\nDemo[2:1] objtag = {KEY}");
    let notes = collect_notes(&log);
    assert!(notes[0].starts_with("obfuscated number"));
    assert_eq!(notes[1..], ["long 404"]);
}

#[test]
fn key_applies_to_its_csv_row_of_several_lines() {
    let log = format!("stack,objtag\n\"{LONG_404}\n0 main\",{KEY}\n\"{LONG_404}\n0 main\",\n");
    let expected = [
        "long 404",
        &format!("obfuscated number, sent length; {NEEDS_KEY}"),
    ];
    assert_eq!(collect_notes(&log), expected);
    assert_eq!(annotate_stream(log.as_bytes()).0, expected);
}

#[test]
fn truncated_json_line_does_not_affect_the_next_event() {
    let log = format!("{{\"message\":\"trunc\n{{\"value\":\"{LONG_404}\",\"objtag\":\"{KEY}\"}}\n");
    assert_annotations(&log, &["2: long 404"]);
}
