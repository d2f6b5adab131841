//! Properties of what the harness parses: declarations and known-failures files.

use super::suite::splice_bytes;
use super::text::assert_printable;
use objtag::harness::{Capabilities, KnownFailures};
use objtag::suite::Setting;

/// A declaration with `text` spliced into one line either is rejected with a printable error, or round-trips.
pub(crate) fn check_declaration(setting: Setting, offset: u16, text: &[u8]) {
    let mut capabilities = Capabilities {
        process: Some(setting),
        ..Capabilities::new("name", [])
    };
    let lines = [
        capabilities.to_lines(),
        vec![format!("targets {}..", setting.target())],
    ]
    .concat();
    let line = splice_bytes(
        lines[usize::from(offset >> 8) % lines.len()].as_bytes(),
        offset,
        text,
    );
    match capabilities.parse_line(&String::from_utf8_lossy(&line)) {
        Ok(()) => {
            let mut reparsed = Capabilities::new("", []);
            for line in capabilities.to_lines() {
                reparsed
                    .parse_line(&line)
                    .expect("a formatted declaration must parse");
            }
            assert_eq!(reparsed, capabilities);
        }
        Err(error) => assert_printable(&error),
    }
}

const FILES: [&str; 3] = [
    r#"version = 2
# A comment.
[[failure]]
cause = "why"
differences = [{ part = "length", pattern = { at-most = 10 } }]
scopes = [{ when = ["kind = string", "length = 11"], targets = ["arm64-apple-ios14.."] }]
cases = ["a:decode -> opaque", # Another.
  'b']
"#,
    r#"version = 3
[[failure]]
bug = "zero-extended"
cause = "why"
where = "here"
[record]
suite-version = 3
seed = 1
cases = 10
symptoms = { "decode number value" = { count = 2, digest = "1f" } }
varying = { "slot envelope" = { replies = ["crash"], count = 0, unsteady = "all" } }
[accepted.zero-extended]
unstable = true
symptoms = ["decode number value", "slot envelope crash"]
witness = ["arm64-apple-ios14.0 0x8 0,1,2,3,4,5,6,7: decode 0x1"]
cases = ["a:decode -> unstable", "b -> untested"]
own-cases = ["c -> number int 1"]
# The end.
"#,
    r#"# A comment.
version = 4
suite-version = 4
fuzz-seed = 1
fuzz-cases = 10
[[skip]]
operation = "decode" # Another.
kind = "string"
targets = ["arm64-apple-macos"]
reason = "why"
[bugs]
zero-extended = "why"
[inconclusive]
"slot envelope crash" = "example"
[digests]
"fuzz: decode number value" = { count = 2, digest = "1f" }
"arm64-apple-macos: decode date kind" = { count = 1, digest = "2e" }
[vectors]
"a:decode" = "opaque"
[custom-vectors]
"c:decode" = { reply = "crash", inconclusive = ["decode date crash"] }
"#,
];

/// A known-failures file with `text` spliced in either is rejected with a printable error, or is written
/// as a file that parses and that a second write does not change.
pub fn check_known_failures((offset, text): (u16, &[u8])) {
    static CHECK_TEMPLATES: std::sync::Once = std::sync::Once::new();
    CHECK_TEMPLATES.call_once(|| {
        assert!(
            FILES
                .iter()
                .all(|file| file.parse::<KnownFailures>().is_ok())
        )
    });
    for file in FILES {
        match String::from_utf8_lossy(&splice_bytes(file.as_bytes(), offset, text))
            .parse::<KnownFailures>()
        {
            Ok(known_failures) => {
                let written = known_failures.to_string();
                assert_eq!(
                    written
                        .parse::<KnownFailures>()
                        .map(|reparsed| reparsed.to_string()),
                    Ok(written)
                );
            }
            Err(error) => assert_printable(&error),
        }
    }
}
