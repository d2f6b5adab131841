//! The log reader, and the commands `annotate`, `recover`, `decode` and `encode`.

mod annotate_command;
mod assumptions;
mod classification;
mod crash_reports;
mod decode_command;
mod encode_command;
mod false_positives;
mod keys;
mod large_logs;
mod pasted_text;
mod processes;
mod recover_command;
mod simulation;
mod support;
