//! Finds and decodes the tagged pointers in a log, as a crash reporter would.
//!
//! It needs only the feature `logs`: `cargo run --example annotate [FILE]`.

use objtag::logs::Annotator;

/// The second line reveals the process's obfuscator, which then decodes the first.
const SAMPLE_LOG: &str = "\
Demo[300:1] -[__NSCFNumber length]: unrecognized selector sent to instance 0x29f4f1b63faae473
Demo[300:1] selected <NSIndexPath: 0x29f4f1b63faaeebd> {length = 1, path = 0}
Demo[301:1] -[__NSCFNumber length]: unrecognized selector sent to instance 0xb000000000000012
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let log = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => SAMPLE_LOG.into(),
    };
    for annotation in Annotator::default().annotate_slice(&log)? {
        let certainty = if annotation.is_certain() {
            "certain"
        } else {
            "uncertain"
        };
        println!(
            "line {}: {:#x} is {annotation} ({certainty})",
            annotation.line, annotation.word
        );
    }
    Ok(())
}
