//! Properties of the parsers for user input.

use objtag::Target;
use objtag::text::{EncodeInput, PartialPermutation, parse_target, parse_word};

/// Asserts that `message` has no control characters.
pub(super) fn assert_printable(message: &impl ToString) {
    let message = message.to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// A target round-trips through its triple. So does any target that a corrupted triple parses to.
pub fn check_triple((target, prefix_length, text): (Target, u8, &str)) {
    let formatted = target.to_string();
    assert_eq!(parse_target(&formatted), Ok(target));
    match parse_target(&format!(
        "{}{text}",
        &formatted[..usize::from(prefix_length) % (formatted.len() + 1)]
    )) {
        Ok(target) => assert_eq!(parse_target(&target.to_string()), Ok(target)),
        Err(error) => assert_printable(&error),
    }
}

/// A word round-trips through each notation, and case and surrounding spaces do not affect parsing.
pub fn check_word((word, text): (u64, &str)) {
    let (high, low) = (word >> 32, word as u32);
    for formatted in [
        format!("{word:#x}"),
        format!("0X{high:08X} _{low:08X},\r"),
        format!("0d{word:020}"),
    ] {
        assert_eq!(parse_word(&formatted), Ok(word));
    }
    match parse_word(text) {
        Ok(word) => assert_eq!(
            parse_word(&format!(" {} ", text.trim().to_ascii_uppercase())),
            Ok(word)
        ),
        Err(error) => assert_printable(&error),
    }
    match text.parse::<PartialPermutation>() {
        Ok(permutation) => assert_eq!(permutation.to_string().parse(), Ok(permutation)),
        Err(error) => assert_printable(&error),
    }
}

/// An input round-trips through text, bit for bit. So does any input that arbitrary text parses to.
pub fn check_input((input, text): (EncodeInput, &str)) {
    let assert_round_trip = |input: &EncodeInput| {
        assert_printable(input);
        let reparsed = EncodeInput::parse(input.type_name(), &input.format_value())
            .expect("a formatted value parses");
        assert_eq!(reparsed.format_value(), input.format_value());
        assert!(reparsed == *input || input.format_value().starts_with("nan:"));
    };
    assert_round_trip(&input);
    match EncodeInput::parse(input.type_name(), text) {
        Ok(input) => assert_round_trip(&input),
        Err(error) => assert_printable(&error),
    }
}
