//! Demonstrates the runtime model: `cargo run --example runtime`.

use objtag::Object;
use objtag::runtime::{Guard, Launch, Race, Runtime, Threads};
use std::error::Error;

const TAGGED_TEXT: &str = "abcdefghi";
const HEAP_TEXT: &str = "abcdefghij";

/// Creates several objects, and prints which of them are tagged.
fn print_objects(runtime: &mut Runtime) -> Result<(), Box<dyn Error>> {
    let literal = runtime.literal("123");
    let mutable = runtime.mutable_copy(literal)?;
    let objects = [
        ("@123", runtime.int_literal(123)),
        ("@(1L << 55)", runtime.create(Object::Long(1 << 55))?),
        ("@\"123\"", literal),
        ("its mutableCopy", mutable),
        ("the copy of that", runtime.copy(mutable)?),
        ("[NSObject new]", runtime.new_object()),
    ];
    println!(
        "{:18}{:20}{:23}{:5}{:7}retainCount",
        "object", "word", "class", "tag", "bytes"
    );
    for (name, word) in objects {
        let class = runtime.class_of(word)?.ok_or("the object has no class")?;
        let tag = runtime.tag(word).map_or("-".into(), |tag| tag.to_string());
        let byte_count = runtime.bytes_used(word)?;
        let retain_count = runtime.retain_count(word)?;
        println!("{name:18}{word:<#20x}{class:23}{tag:5}{byte_count:<7}{retain_count:#x}");
    }
    Ok(())
}

/// Sends a valid and an invalid message to a tagged number, and reads its `isa`.
fn print_messages(runtime: &mut Runtime) -> Result<(), Box<dyn Error>> {
    let number = runtime.int_literal(123);
    println!("\n[@123 intValue] is {}", runtime.int_value(number)?);
    if let Err(error) = runtime.length(number) {
        println!("{error}");
    }
    if let Err(error) = runtime.isa(number) {
        println!("{error}");
    }
    Ok(())
}

/// Prints how many schedules of the setter race crash, and then one that does.
fn print_races(runtime: &Runtime) {
    println!(
        "\n{:12}{:13}{:9}schedules that crash",
        "string", "guard", "threads"
    );
    for (text, guard) in [
        (TAGGED_TEXT, Guard::None),
        (HEAP_TEXT, Guard::None),
        (HEAP_TEXT, Guard::SerialQueue),
        (HEAP_TEXT, Guard::Atomic),
        (HEAP_TEXT, Guard::Lock),
    ] {
        let guard_name = format!("{guard:?}");
        for threads in [Threads::Two, Threads::Three] {
            let race = Race::explore(runtime, text, threads, guard);
            println!(
                "{text:12}{guard_name:13}{:<9}{} of {}",
                threads as u8, race.crash_count, race.schedule_count
            );
        }
    }
    let race = Race::explore(runtime, HEAP_TEXT, Threads::Two, Guard::None);
    if let Some(schedule) = race.first_crash {
        println!("\n{schedule}");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // The source of randomness returns the obfuscator of a real process on macOS 10.14.5.
    let launch = Launch::new("x86_64-apple-macos10.14".parse()?);
    let mut runtime = Runtime::launch(launch, || 0x56b1_9f9c_2784_8d66);
    print_objects(&mut runtime)?;
    print_messages(&mut runtime)?;
    print_races(&runtime);
    Ok(())
}
