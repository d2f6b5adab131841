//! Words that only look like tagged pointers. They come from public logs unless a test builds them.

use super::support::*;
use objtag::logs::FalsePositiveKind;

#[test]
fn swift_placeholder_is_reported_for_any_class() {
    for class in [
        "__NSCFNumber",
        "NSTaggedPointerString",
        "__NSTaggedDate",
        "NSIndexPath",
        "_NSCoreDataTaggedObjectID",
    ] {
        assert_annotations(&format_exception(class, 1 << 63), &["1: SwiftPlaceholder"]);
    }
    assert_annotations(
        "Thread 4: EXC_BAD_ACCESS (code=1, address=0x8000000000000010)",
        &["1: SwiftPlaceholder"],
    );
    assert_annotations(
        "EXC_BAD_ACCESS KERN_INVALID_ADDRESS 0x8000000000000028",
        &["1: SwiftPlaceholder"],
    );
    assert_annotations(
        "Exception Codes: 0x0000000000000001, 0x8000000000000008",
        &["1: SwiftPlaceholder"],
    );
    assert_annotations(
        "Exception Codes: BUS_NOOP at 0x8000000000000010",
        &["1: SwiftPlaceholder"],
    );
    assert_annotations(
        "Attempted to dereference garbage pointer 0x8000000000000018.",
        &["1: SwiftPlaceholder"],
    );
    // In a register it is more often the sign bit.
    assert_annotations("  x8: 0x8000000000000000", &[]);
}

#[test]
fn isa_word_is_not_decoded_as_date() {
    for target in [
        None,
        Some("x86_64-apple-macos10.13"),
        Some("x86_64-apple-macos12"),
    ] {
        for line in [
            format_exception("__NSTaggedDate", 0x011d_8001_006c_fbad),
            "(__NSAtom *) $1 = 0x001dffff8c4f6e21".into(),
        ] {
            assert_eq!(
                annotate_with(target, None, &line)[0].false_positive,
                Some(FalsePositiveKind::Isa),
                "{line}"
            );
        }
    }
    assert_annotations("  rax: 0x011d8001006cfbad", &[]);
}

#[test]
fn canonical_string_or_known_obfuscator_overrides_isa_pattern() {
    // The five-bit codes are [0, 0, 29, 16, 0, 0, 16, 0, 0, 0, 0].
    assert_annotations(
        &format_string_exception(0x001d_8001_0000_00b5),
        &["1: string \"ee0ueeueeee\"?"],
    );

    let obfuscator = 0x011d_8001_006c_fb8a;
    assert_eq!(
        summarize(&annotate_with(
            None,
            Some(obfuscator),
            format_number_exception(obfuscator ^ 0x127)
        )),
        ["1: int 1"]
    );
}

#[test]
fn small_integer_is_reported_as_false_positive() {
    assert_annotations(&format_string_exception(1), &["1: SmallInteger"]);
    assert_annotations(
        &(format_line("10:00:00", REVEALING_LINE)
            + &format_line("10:00:00", &format_string_exception(1))),
        &["1: index path [0]", "2: SmallInteger"],
    );
}

#[test]
fn signed_addresses_get_no_note() {
    assert_annotations(
        &format!(
            "{ARM_HEADER}  x8: 0xb729800189f6e7dc  fp: 0x000000016fdeab70  lr: 0xa14b33fc7162aa16"
        ),
        &[],
    );
}

#[test]
fn swift_string_words_get_no_note() {
    let registers = "x0: 0xe500000000000000 x1: 0xea00000000006f6c x2: 0xd000000000000015 x3: 0x8000000100003f60 \
                     x4: 0xef6e6f6974617275 x16: 0xffffffffffffffe1";
    for os in ["11.4", "13.3", "17.2"] {
        assert_annotations(
            &format!("Code Type: ARM-64\nOS Version: iPhone OS {os}\n{registers}"),
            &[],
        );
    }
}

#[test]
fn ports_and_isa_words_in_registers_get_no_note() {
    let registers = "rdi: 0x0000000000001307 rsi: 0x000000000040000b r8: 0x023d7ff85a3c41fd rdx: 0x80000002ffffffff";
    for os in ["10.12", "14.1"] {
        assert_annotations(
            &format!("Code Type: X86-64\nOS Version: macOS {os}\n{registers}"),
            &[],
        );
    }
}

#[test]
fn cast_failure_addresses_get_no_note() {
    let line = "Could not cast value of type 'NSTaggedPointerString' (0x10c2d1560) to 'NSNumber' (0x7fff86d8c8f8).";
    for target in [
        None,
        Some("x86_64-apple-macos10.12"),
        Some("arm64-apple-ios17"),
    ] {
        assert_eq!(annotate_with(target, Some(0), line), []);
    }
}

#[test]
fn addresses_hashes_and_uuids_get_no_note() {
    let mut log = String::from(
        "3   CoreFoundation  0x00007fff87f0a675 ___forwarding___ + 1061\n\
         4   CoreFoundation  0x2d527 __exceptionPreprocess\n\
         frame #1: 0x0000000100001169 Demo`main + 43\n\
         0x10b1a3000 - 0x10b1a3f37 +Demo (1.0) <2F6A7C1E-90B4-4D52-8E31-7A5C0D9B64F3>\n\
         <NSIndexPath: 0x897e5d0> {length = 2, path = 0 - 0}\n\
         <Deck: 0x61800009c2a0> commit 0xb0000000000000b3b0000000000000b3 frame 1920x1137 <stream 0x3>\n",
    );
    let mut rng = fastrand::Rng::with_seed(1);
    (0..500).for_each(|_| {
        log += &format!(
            "called {:#x}, hash: {:#x}\n",
            rng.u64(0x7fff_0000_0000..1 << 47),
            rng.u64(..)
        )
    });
    for target in [
        None,
        Some("x86_64-apple-macos10.12"),
        Some("arm64-apple-ios11"),
        Some("arm64-apple-ios17"),
    ] {
        assert_eq!(annotate_with(target, None, &log), []);
    }
    assert_annotations(
        &(0..2000)
            .map(|_| format!("got {:#x}\n", rng.u64(..)))
            .collect::<String>(),
        &[],
    );
}
