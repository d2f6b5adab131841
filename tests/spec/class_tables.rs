//! The variables and class tables that an adapter receives are enough to look up the class of a word.

use objtag::suite::{Answer, Request, Setting, find_rule, oracle, run_reference};
use objtag::{Permutation, Target};
use std::collections::HashMap;

const PAYLOAD: u64 = 0x0009_abcd_ef12_3456;

/// Implements the rule `class.look-up`, using only the `variable` and `register` requests.
fn look_up_class(requests: &[String], word: u64) -> Answer {
    let values_by_key: HashMap<_, _> = requests
        .iter()
        .filter_map(|request| request.rsplit_once(' '))
        .collect();
    let read_variable = |name: &str| {
        let value = values_by_key[format!("variable objc_debug_taggedpointer_{name}").as_str()];
        u64::from_str_radix(&value[2..], 16).unwrap()
    };
    let read_entry = |table: &str, prefix: &str| {
        let slot = word >> read_variable(&format!("{prefix}slot_shift"))
            & read_variable(&format!("{prefix}slot_mask"));
        values_by_key.get(format!("register {table} {slot}").as_str())
    };
    let class = match read_entry("basic", "") {
        Some(&"__NSUnrecognizedTaggedPointer") => read_entry("extended", "ext_"),
        basic => basic,
    };
    Answer::Class {
        name: class.map(|&name| name.into()),
    }
}

#[test]
fn lookup_in_runtime_requests_matches_reference_and_oracle() {
    let mut class_count = 0;
    let with_variables = &find_rule("runtime.debug-variables").unwrap().targets;
    for target in Target::macos_and_ios_releases().filter(|&target| with_variables.includes(target))
    {
        let format = target.format();
        let permutation = match format.has_permutation() {
            true => Permutation::new([2, 0, 4, 5, 3, 6, 1, 7]).unwrap(),
            false => Permutation::IDENTITY,
        };
        let obfuscator = 0x5a5a_5a5a_5a5a_5a5a & format.obfuscator_mask();
        let setting = Setting::new(target, obfuscator, permutation).unwrap();
        let requests = setting.runtime_requests();
        for word in (0..=263).filter_map(|tag| setting.process().pack(tag, PAYLOAD).ok()) {
            let (actual, request) = (look_up_class(&requests, word), Request::Class(word));
            assert_eq!(
                actual,
                run_reference(setting.process(), &request),
                "{setting}"
            );
            assert_eq!(
                actual,
                oracle::build_case(&setting, request).expected,
                "{setting}"
            );
            class_count += usize::from(actual != Answer::Class { name: None });
        }
    }
    assert!(class_count > 300, "{class_count}");
}
