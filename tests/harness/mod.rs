//! `check`, `fuzz` and recording, through the library and through the binary. The adapters need a Unix shell.
#![cfg(unix)]

mod adapter_errors;
mod baseline_property;
mod check;
mod compatibility;
mod file_safety;
mod fuzzing;
mod guided;
mod known_failures;
mod reports;
mod support;
mod triage;
mod verdicts;
