//! Checks the codec's properties on every input of the spaces that are small enough to enumerate.
//!
//! A property that fails panics, and its message names the input.

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use objtag::suite::{Request, Setting};
use objtag::text::EncodeInput;
use objtag::{Object, Permutation, Target};
use properties::{RequestCase, WordCase, check_envelope, check_limits, check_oracle};
use rayon::prelude::*;
use std::process::ExitCode;

/// The number of parallel work items in each space.
const CHUNK_COUNT: u64 = 1024;
/// Tags 0 to 6 and 8 to 263.
const TAG_COUNT: u64 = 263;
/// 2^64 divided by the golden ratio: a source of well-mixed bits.
const MIXED_BITS: u64 = 0x9e37_79b9_7f4a_7c15;

/// Calls `check` with each index below `count`, in parallel, and prints the elapsed time.
fn check_all(name: &str, count: u64, check: impl Fn(u64) + Sync) {
    let style =
        ProgressStyle::with_template("{msg:44} {wide_bar} {eta}").expect("the template is valid");
    let progress = ProgressBar::new(count)
        .with_style(style)
        .with_message(name.to_string());
    let chunk_size = count.div_ceil(CHUNK_COUNT);
    (0..CHUNK_COUNT).into_par_iter().for_each(|chunk| {
        (chunk * chunk_size..count.min((chunk + 1) * chunk_size)).for_each(&check);
        progress.inc(chunk_size);
    });
    progress.finish_and_clear();
    println!(
        "{name:44} {:>13} passed in {:.1?}",
        HumanCount(count).to_string(),
        progress.elapsed()
    );
}

fn build_obfuscated_setting(triple: &str, permutation_index: u16) -> Setting {
    let target: Target = triple.parse().expect("the triple is valid");
    let obfuscator = MIXED_BITS & target.format().obfuscator_mask();
    Setting::new(
        target,
        obfuscator,
        Permutation::from_index(permutation_index),
    )
    .expect("the target allows this obfuscator and permutation")
}

pub fn run() -> Result<ExitCode> {
    let layout_settings = [
        build_obfuscated_setting("x86_64-apple-macos15", 0),
        build_obfuscated_setting("arm64-apple-ios13", 0),
        build_obfuscated_setting("arm64-apple-ios18", 4321),
    ];
    let old_date_settings = [
        build_obfuscated_setting("x86_64-apple-macos10.14", 0),
        build_obfuscated_setting("arm64-apple-ios12", 0),
    ];
    // A payload does not depend on the layout, so each value is checked in only one of `layout_settings`.
    let select_process = |index: u64| layout_settings[(index % 3) as usize].process();

    check_all("every int", 1 << 32, |bits| {
        check_limits(select_process(bits), Object::Int(bits as i32))
    });
    check_all("every float", 1 << 32, |bits| {
        check_limits(
            select_process(bits),
            Object::Float(f32::from_bits(bits as u32)),
        )
    });
    for length in 0..=4 {
        let name = format!("every ASCII string of length {length}");
        check_all(&name, 1 << (7 * length), |codes| {
            let bytes = [0, 7, 14, 21].map(|shift| (codes >> shift) as u8 & 127);
            let text = str::from_utf8(&bytes[..length]).expect("7-bit bytes are UTF-8");
            check_limits(select_process(codes), Object::String(text));
        });
    }
    let pair_count = u64::from(Permutation::COUNT) * TAG_COUNT;
    check_all("every tag under every permutation", pair_count, |index| {
        let setting = build_obfuscated_setting("arm64-apple-ios18", (index / TAG_COUNT) as u16);
        let tag_index = (index % TAG_COUNT) as u16;
        let input = EncodeInput::Raw {
            tag: tag_index + u16::from(tag_index >= 7),
            payload: index.wrapping_mul(MIXED_BITS) >> 12,
        };
        let word = input.encode(setting.process()).expect("the tag exists");
        check_envelope(WordCase(*setting.process(), word));
        check_oracle(RequestCase(setting, Request::Encode(input)));
        check_oracle(RequestCase(setting, Request::Unpack(word)));
    });
    check_all("every date exponent and sign", 1 << 12, |high_bits| {
        for fraction in (0..52).map(|bit| 1 << bit).chain([0, (1 << 52) - 1]) {
            let seconds = f64::from_bits(high_bits << 52 | fraction);
            for setting in layout_settings.iter().chain(&old_date_settings) {
                check_limits(setting.process(), Object::Date(seconds));
                let request = Request::Encode(EncodeInput::Date(seconds));
                check_oracle(RequestCase(*setting, request));
            }
        }
    });
    Ok(ExitCode::SUCCESS)
}
