//! Decodes and encodes the words of one process: `cargo run --example decode`.
//!
//! This uses only the codec, which also builds with `--no-default-features`.

use objtag::{Object, Process, Target, Value};
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    // A process on macOS 10.14 logged these words. A debugger reads the obfuscator from the
    // variable `objc_debug_taggedpointer_obfuscator`.
    let target: Target = "x86_64-apple-macos10.14".parse()?;
    let process = Process::new(target.format()).with_obfuscator(0x56b1_9f9c_2784_8d66)?;

    for word in [0x56b1_9f9c_2784_f641, 0x56b1_9f9c_14b6_bc53, 0x1_0000_1058] {
        let description = match process.decode(word) {
            Ok(Value::Number(number)) => format!("NSNumber {} ({})", number.value(), number.ty()),
            Ok(Value::String(text)) => format!("NSString {:?}", text.as_str()),
            Ok(other) => other.to_string(),
            Err(error) => error.to_string(),
        };
        println!("{word:#018x}: {description}");
    }

    for text in ["abcdefghi", "abcdefghij"] {
        match process.encode(Object::String(text)) {
            Ok(word) => println!("{text:?} is tagged as {word:#018x}"),
            Err(error) => println!("{text:?} is not tagged: {error}"),
        }
    }
    Ok(())
}
