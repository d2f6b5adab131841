//! After one bug is recorded, the job passes exactly if a second bug changes no reply.
//!
//! The bugs are random injections into the faulty adapter. Whether a reply changes is determined without
//! the harness, by running the adapter directly. `OBJTAG_PAIRS=1000` tries more pairs, with a full-size job.

use super::known_failures::extract_skip_entries;
use super::support::*;
use objtag::harness::{
    self, Adapter, AdapterOptions, CheckOptions, Filter, FuzzOptions, KnownFailures, RecordOptions,
    RecordOutcome, Report, TestInput, Verdict,
};
use objtag::suite::{Request, Setting, oracle};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

const FIRST_EFFECTS: [&str; 7] = ["flip", "reject", "decline", "lag", "crash", "flaky", "hang"];
/// A second bug that hangs would only make the test slow.
const SECOND_EFFECTS: [&str; 6] = ["flip", "flip", "reject", "decline", "lag", "crash"];
/// The tags of strings, numbers and dates.
const TAGS: [u16; 3] = [2, 3, 6];
const DECLARATION: [&str; 3] = [
    "operations decode",
    "kinds number string date",
    "targets x86_64-apple-macos15 arm64-apple-macos15 arm64-apple-ios17..18",
];
/// The only vector that the filtered recordings select.
const FILTERED_ID: &str = "number.fields/below-char-zero/lsb:decode";
const OTHER_SEED: u64 = 2;

#[derive(Clone, Copy, Debug)]
struct Injection {
    effect: &'static str,
    tag: u16,
    one_in: u64,
    salt: u64,
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "inject={},{},{},{}",
            self.effect, self.tag, self.one_in, self.salt
        )
    }
}

fn start_adapter(bugs: &[Injection]) -> Adapter {
    let command = [FAULTY_ADAPTER.clone()]
        .into_iter()
        .chain(bugs.iter().map(ToString::to_string));
    let timeout = Duration::from_secs(if bugs.iter().any(|bug| bug.effect == "hang") {
        1
    } else {
        30
    });
    Adapter::start(
        vec![command.map(Into::into).collect()],
        AdapterOptions {
            timeout,
            ..AdapterOptions::default()
        },
    )
    .unwrap()
}

/// One step of a job: `check`, or `fuzz` with a seed and a number of cases.
#[derive(Clone, Copy)]
enum Step {
    Check,
    Fuzz(u64, u32),
}

impl Step {
    fn run(self, executor: &mut impl harness::Executor, known_failures: &KnownFailures) -> Report {
        let known_failures = known_failures.clone();
        match self {
            Self::Check => harness::check(
                executor,
                &CheckOptions {
                    known_failures,
                    ..CheckOptions::default()
                },
            ),
            Self::Fuzz(seed, case_count) => harness::fuzz(
                executor,
                &FuzzOptions {
                    seed,
                    cases: Some(case_count.into()),
                    known_failures,
                    ..FuzzOptions::default()
                },
                |_| (),
            ),
        }
    }

    /// The inputs that this step sends, given these `[[skip]]` entries.
    fn list_inputs(self, skips: &str) -> Vec<TestInput> {
        let mut inputs = Vec::new();
        let record_input = |setting: &Setting, request: &Request, answer| {
            inputs.push(TestInput {
                setting: *setting,
                request: request.clone(),
            });
            answer
        };
        self.run(
            &mut make_stub(&DECLARATION, record_input),
            &skips.parse().unwrap(),
        )
        .assert_passed();
        inputs
    }
}

/// The adapter's replies to `inputs`, obtained without the harness.
fn compute_replies(bugs: &[Injection], inputs: &[TestInput]) -> Vec<String> {
    let format_requests = |input: &TestInput| {
        format!(
            "1 process {}\n2 decode {:#x}\n",
            input.setting.format_fields(),
            input.request.word().unwrap()
        )
    };
    let mut command = assert_cmd::Command::new(&*FAULTY_ADAPTER);
    command
        .args(bugs.iter().map(ToString::to_string))
        .arg("dry-run")
        .write_stdin(String::from_iter(inputs.iter().map(format_requests)));
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let replies = Vec::from_iter(
        output
            .lines()
            .filter_map(|line| line.strip_prefix("2 "))
            .map(String::from),
    );
    assert_eq!(replies.len(), inputs.len());
    replies
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    None,
    /// Only replies that have several correct values change, so either result is correct.
    Advisory,
    Normative,
}

/// A step, with its inputs and the replies of the first bug alone.
struct Observation {
    step: Step,
    inputs: Vec<TestInput>,
    first_replies: Vec<String>,
}

impl Observation {
    fn new(step: Step, skips: &str, first: Injection) -> Self {
        let inputs = step.list_inputs(skips);
        Self {
            step,
            first_replies: compute_replies(&[first], &inputs),
            inputs,
        }
    }

    fn find_change(&self, bugs: &[Injection]) -> Change {
        let replies = self
            .first_replies
            .iter()
            .zip(compute_replies(bugs, &self.inputs));
        let changed_inputs = self
            .inputs
            .iter()
            .zip(replies)
            .filter(|(_, (before, after))| *before != after);
        let classify =
            |input: &TestInput| match oracle::build_case(&input.setting, input.request.clone()) {
                case if case.is_advisory()
                    || matches!(case.expected, objtag::suite::Answer::Opaque) =>
                {
                    Change::Advisory
                }
                _ => Change::Normative,
            };
        changed_inputs
            .map(|(input, _)| classify(input))
            .max()
            .unwrap_or(Change::None)
    }
}

fn try_record(
    bugs: &[Injection],
    options: &CheckOptions,
    case_count: u32,
) -> Result<KnownFailures, String> {
    match harness::record(
        &mut start_adapter(bugs),
        options,
        RecordOptions {
            seed: None,
            cases: Some(case_count),
        },
    ) {
        RecordOutcome::Reproducible(recording) => {
            let mut known_failures = options.known_failures.clone();
            recording.apply_to(&mut known_failures);
            Ok(known_failures.to_string().parse().unwrap())
        }
        RecordOutcome::Rejected(report) => Err(report.to_string()),
    }
}

/// Records `bug` as a user would. Returns the file, and the suggested skips if it was rejected at first.
fn record_with_skips(bug: Injection, case_count: u32) -> (KnownFailures, String) {
    let skips = match try_record(&[bug], &CheckOptions::default(), case_count) {
        Ok(known_failures) => return (known_failures, String::new()),
        Err(report) => extract_skip_entries(&report),
    };
    assert!(
        ["crash", "flaky", "hang"].contains(&bug.effect) && !skips.is_empty(),
        "{bug} was rejected"
    );
    let options = CheckOptions {
        known_failures: skips.parse().unwrap(),
        ..CheckOptions::default()
    };
    (try_record(&[bug], &options, case_count).unwrap(), skips)
}

/// Tests `second_count` second bugs against the first bug that `index` selects. Returns a label for each pair.
fn test_first_bug(index: usize, second_count: usize, case_count: u32) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(index as u64);
    let effect = FIRST_EFFECTS[index % FIRST_EFFECTS.len()];
    // A rare hang would be recorded, and then cost seconds in every run.
    let rarities = if effect == "hang" {
        &[1, 2, 10][..]
    } else {
        &[1, 2, 10, 100, 1000]
    };
    let first = Injection {
        effect,
        tag: rng.choice(TAGS).unwrap(),
        one_in: *rng.choice(rarities).unwrap(),
        salt: rng.u64(..),
    };
    let (known_failures, skips) = record_with_skips(first, case_count);
    let [check, fuzz, other_fuzz] = [
        Step::Check,
        Step::Fuzz(1, case_count),
        Step::Fuzz(OTHER_SEED, case_count),
    ]
    .map(|step| Observation::new(step, &skips, first));
    for observation in [&check, &fuzz] {
        assert!(
            !observation
                .first_replies
                .iter()
                .any(|reply| reply == "flaky"),
            "{first} was recorded although it is flaky"
        );
        observation
            .step
            .run(&mut start_adapter(&[first]), &known_failures)
            .assert_passed();
    }

    let test_second_bug = |second_index: usize| {
        // A bug in the same code is the hardest to tell from the recorded one.
        let tag = if second_index.is_multiple_of(3) {
            rng.choice(TAGS).unwrap()
        } else {
            first.tag
        };
        let one_in = rng.choice([10, 1000, 3000, 10_000, 30_000]).unwrap();
        let second = Injection {
            effect: rng.choice(SECOND_EFFECTS).unwrap(),
            tag,
            one_in,
            salt: rng.u64(..),
        };
        let bugs = [second, first];
        let [check_change, fuzz_change, other_change] =
            [&check, &fuzz, &other_fuzz].map(|observation| observation.find_change(&bugs));
        let assert_exact = |observation: &Observation, change, known_failures: &KnownFailures| {
            let report = observation
                .step
                .run(&mut start_adapter(&bugs), known_failures);
            assert!(
                change == Change::Advisory || report.passed() == (change == Change::None),
                "{first} and then {second}: {change:?}\n{report}"
            );
        };
        assert_exact(&check, check_change, &known_failures);
        assert_exact(&fuzz, fuzz_change, &known_failures);

        // A filtered recording with both bugs must not change the result of the fuzz step.
        let filter = Filter {
            ids: vec![FILTERED_ID.into()],
            ..Filter::default()
        };
        let options = CheckOptions {
            filter,
            known_failures: known_failures.clone(),
            ..CheckOptions::default()
        };
        if let Ok(rewritten) = try_record(&bugs, &options, case_count) {
            assert_exact(&fuzz, fuzz_change, &rewritten);
        }

        // On another seed, a bug in other code fails, and one in the same code at least is not called known.
        if other_change == Change::Normative {
            let report = other_fuzz
                .step
                .run(&mut start_adapter(&bugs), &known_failures);
            let is_inconclusive =
                second.tag == first.tag && report.total().count(Verdict::Inconclusive) > 0;
            assert!(
                !report.passed() || is_inconclusive,
                "{first} and then {second}, on another seed\n{report}"
            );
        }
        match (check_change, fuzz_change) {
            (Change::Normative, _) => "changes a vector",
            (_, Change::Normative) => "changes only generated cases",
            _ => "changes no normative reply",
        }
    };
    let first_label = format!(
        "first bug: {effect}, {}",
        if skips.is_empty() {
            "recorded"
        } else {
            "rejected and skipped"
        }
    );
    (0..second_count)
        .map(test_second_bug)
        .map(String::from)
        .chain([first_label])
        .collect()
}

#[test]
fn job_fails_exactly_if_a_second_bug_changes_a_reply() {
    let (first_count, second_count, case_count) = match std::env::var("OBJTAG_PAIRS") {
        Ok(pair_count) => (pair_count.parse::<usize>().unwrap() / 10, 10, 100_000),
        Err(_) => (FIRST_EFFECTS.len(), 4, 10_000),
    };
    let labels: Vec<_> = (0..first_count)
        .into_par_iter()
        .flat_map(|index| test_first_bug(index, second_count, case_count))
        .collect();
    let mut counts = BTreeMap::<_, usize>::new();
    labels
        .iter()
        .for_each(|label| *counts.entry(label.as_str()).or_default() += 1);
    println!("{counts:#?}");
    for label in [
        "changes a vector",
        "changes only generated cases",
        "changes no normative reply",
        "first bug: hang, rejected and skipped",
    ] {
        assert!(
            counts.contains_key(label),
            "no pair has {label:?}: {counts:?}"
        );
    }
}
