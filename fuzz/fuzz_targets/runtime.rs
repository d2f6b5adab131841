#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| properties::run(properties::check_runtime, bytes));
