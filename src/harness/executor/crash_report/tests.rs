use super::*;
use crate::harness::outcome::CrashSite;

const OVERFLOW_IN_STRLEN: &str = "\
==7==ERROR: AddressSanitizer: SEGV on unknown address 0x602000000019 (pc 0x7f12345678)
    #0 in __strlen_avx2 ../sysdeps/x86_64/multiarch/strlen-avx2.S:76 [/lib/x86_64-linux-gnu/libc.so.6+0x15]
    #1 in __interceptor_strlen ../../src/libsanitizer/common.inc:389 [/opt/gcc/libasan.so.8+0x4a]
    #2 in read_string /work space/src/decoder.c:88:5 [/work space/adapter+0x12]
Address 0x602000000019 is located in stack of thread T0
    #0 in main /src/adapter.c:3 [/work space/adapter+0x99]
SUMMARY: AddressSanitizer: SEGV ../sysdeps/x86_64/multiarch/strlen-avx2.S:76";

const INVALID_SHIFT: &str = "\
src/a.c:25:52: runtime error: left shift of negative value -5
SUMMARY: UndefinedBehaviorSanitizer: invalid-shift-base src/a.c:25:52";

const PYTHON: &str = r#"Traceback (most recent call last):
  File "/a/adapter.py", line 3, in <module>
  File "codec.py", line 33, in text
    return json.loads(text)
  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
ValueError: bad input"#;

const NODE: &str = "\
node:internal/errors:541
RangeError [ERR_OUT_OF_RANGE]: The value is out of range
    at boundsError (node:internal/buffer:88:9)
    at answer (file:///a/adapter.mjs:5:11)
    at serve (file:///a/objtag_adapter.mjs:200:3)
Node.js v26.0.0";

const GO: &str = "\
panic: runtime error: index out of range [7] with length 3
goroutine 1 [running]:
encoding/binary.littleEndian.Uint64(...)
\t/usr/local/go/src/encoding/binary/binary.go:102
main.decode(0x7)
\t/home/me/src/main/decoder.go:12 +0x1d";

const RUST: &str = "thread 'main' (4711) panicked at src/main.rs:9:5:\nboom";

fn parse_crash(stderr: &str) -> ExecutionError {
    make_execution_error(ExecutionErrorKind::Crash, "ended".into(), stderr)
}

#[test]
fn crash_site_is_the_innermost_frame_in_user_code() {
    for (stderr, expected) in [
        (
            OVERFLOW_IN_STRLEN,
            "SEGV (AddressSanitizer) at decoder.c:88",
        ),
        (
            INVALID_SHIFT,
            "invalid-shift-base (UndefinedBehaviorSanitizer) at a.c:25",
        ),
        (PYTHON, "ValueError at codec.py:33"),
        (NODE, "RangeError at adapter.mjs:5"),
        (GO, "panic at decoder.go:12"),
        (RUST, "panic at main.rs:9"),
    ] {
        assert_eq!(
            parse_crash(stderr).crash_site.unwrap().to_string(),
            expected
        );
    }
    assert_eq!(parse_crash("out of memory").crash_site, None);
}

#[test]
fn undefined_behavior_names_the_flag_that_disables_its_check() {
    let find_flag = |stderr| parse_crash(stderr).crash_site.unwrap().compiler_flag;
    assert_eq!(find_flag(INVALID_SHIFT), Some("-fno-sanitize=shift"));
    assert_eq!(find_flag(OVERFLOW_IN_STRLEN), None);
}

#[test]
fn unsymbolized_frames_are_identified_by_their_offsets() {
    let stderr = "==7==ERROR: AddressSanitizer: SEGV on unknown address\n    #0  (/a/adapter+0x12) [/a/adapter+0x12]";
    let expected = CrashSite {
        error_type: "SEGV (AddressSanitizer)".into(),
        frame_offsets: Some("/a/adapter+0x12".into()),
        ..CrashSite::default()
    };
    assert_eq!(parse_crash(stderr).crash_site, Some(expected));
}

#[test]
fn message_omits_what_differs_between_runs() {
    let message = parse_crash(OVERFLOW_IN_STRLEN).message;
    let first_line =
        "stderr: ERROR: AddressSanitizer: SEGV on unknown address <address> (pc <address>)";
    assert_eq!(message.lines().nth(1), Some(first_line));
    assert!(
        parse_crash(RUST)
            .message
            .contains("thread 'main' panicked at src/main.rs:9:5")
    );
}
