//! Free-form lines, and text that has been wrapped, quoted, escaped or coloured.

use super::support::*;
use objtag::logs::Annotation;

const PASTED: &str = include_str!("samples/pasted.log");

fn get_sample_line(line_number: usize) -> &'static str {
    PASTED.lines().nth(line_number - 1).unwrap()
}

/// Returns the note of an obfuscated string that the developer printed.
fn format_printed_string_note(word: &str) -> String {
    format!(
        "obfuscated string; {NEEDS_KEY}, or if you know the value, run objtag recover {word}=string:VALUE"
    )
}

/// Breaks each line after `first_width` bytes and then after every 80, or at the next space.
fn wrap_lines(log: &str, first_width: usize, at_spaces: bool) -> String {
    let mut output = String::new();
    for mut line in log.lines() {
        let mut width = first_width;
        while line.len() > width {
            let next_space = line[width..]
                .find(' ')
                .map_or(line.len(), |length| width + length);
            let (head, rest) = line.split_at(if at_spaces { next_space } else { width });
            output = output + head + "\n";
            line = if at_spaces { rest.trim_start() } else { rest };
            width = 80;
        }
        output = output + line + "\n";
    }
    output
}

#[test]
fn pasted_sample_has_the_expected_annotations() {
    let expected = [
        "index path [0]; --target would give the obfuscator",
        // The word is even and has bit 62, so only the msb layout fits.
        "index path [0, 2], so the obfuscator is 0x0f6b25b9e4b777ba",
        &format_printed_string_note("0xb1a35bb175f83050"),
        "object ID with key 5, entity record 5, so this process is unobfuscated",
        "object ID with key 2",
        "object ID with key 1",
        "long 44, if unobfuscated, but the line says long 49: either they conflict or the process is obfuscated",
        "XPC uint64 6, so the obfuscator is 0x038847d7e413e680",
        "XPC int64 300, so the obfuscator is 0x038847d7e413e680",
        "string \"video/mp4\", used as an address, if unobfuscated",
    ];
    assert_eq!(collect_notes(PASTED), expected);
    let certain = annotate(PASTED)
        .into_iter()
        .filter(Annotation::is_certain)
        .map(|annotation| annotation.line);
    assert_eq!(certain.collect::<Vec<_>>(), [1, 2, 4, 5, 6, 8, 9]);
}

#[test]
fn variables_sample_has_the_expected_annotations() {
    let annotations = annotate(include_str!("samples/variables.txt"));
    assert!(
        annotations[0].is_certain()
            && annotations[0]
                .to_string()
                .starts_with("date 2015-05-22T02:42:17Z")
    );
}

#[test]
fn xpc_description_reveals_the_obfuscator() {
    for line in [get_sample_line(8), get_sample_line(9)] {
        assert_eq!(
            annotate_with(Some("arm64-apple-macos15"), None, line)[0].obfuscator,
            Some(0x0388_47d7_e413_e680)
        );
        assert!(collect_notes(line)[0].ends_with("; --target would give the obfuscator"));
    }
    assert_eq!(
        collect_notes("uint64: 0x818847d7e413e6b7, count: 6"),
        NO_NOTES
    );
}

#[test]
fn escaped_or_wrapped_text_gives_the_same_annotations() {
    let clean = [include_str!("samples/two-processes.log"), PASTED]
        .concat()
        .replace("\\u003c", "<")
        .replace("\\u003e", ">")
        + "2020-12-21 16:52:54.103 Demo[300:2] -[NSTaggedPointerString count]: unrecognized selector sent to instance 0x285fd1b2c93ec2f1\n"
        + "2020-12-21 16:52:54.103 Demo[302:2] <CFString 0x29f4f1b60c98df61 [0x7fff9a53baf0]>{contents = \"123\"}\n";
    let expected = collect_notes(&clean);
    assert_eq!(expected.len(), 16);
    let html = clean
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    let variants = [
        clean.replace('<', ""),
        clean.replace(' ', "&nbsp;"),
        clean.replace('_', "\\_"),
        clean.replace('<', "&#60;").replace('>', "&#x3E;"),
        clean
            .replace('/', "\\/")
            .replace('"', "\\\"")
            .replace('<', "\\u003C")
            .replace('>', "\\u003E"),
        serde_json::to_string(&clean).unwrap(),
        html.replace('&', "\\u0026"),
        html,
    ];
    for log in variants {
        assert_eq!(collect_notes(&log), expected, "{log}");
    }
    for width in 36..130 {
        let log = wrap_lines(&clean, width, true);
        let collect_values = |log: &str| {
            annotate(log)
                .into_iter()
                .map(|annotation| {
                    format!(
                        "{:#x} {}",
                        annotation.word, annotation.interpretations[0].interpretation
                    )
                })
                .collect::<Vec<_>>()
        };
        assert_eq!(collect_values(&log), collect_values(&clean), "{log}");
        // The last line is excluded, because a break within quotes may have replaced a space.
        let log = wrap_lines(&clean, width, false);
        assert_eq!(
            collect_values(&log)[..15],
            collect_values(&clean)[..15],
            "{log}"
        );
    }
}

#[test]
fn short_word_does_not_absorb_digits_of_next_line() {
    let exception = "-[NSTaggedPointerString count]: unrecognized selector sent to instance";
    for (word, next) in [
        (0x01ab_2004_f694_2ca5_u64, "0 CoreFoundation"),
        (0x6564_6362_6155, "2020-12-21"),
        (0x6564_6362_6155, "Dec 21"),
        (0x66_6564_6362_6165, "0x10"),
    ] {
        assert_eq!(
            annotate(format!("{exception} {word:#x}\n{next}"))[0].word,
            word
        );
    }
}

#[test]
fn wrapped_line_may_span_a_chunk_boundary() {
    let line = "Demo[300:1] <NSIndexPath:\n0xc000000000200016> {length = 2,\npath = 0 - 1}\n";
    // The first chunk has 4,096 bytes.
    for padding in 3500..4200 {
        let notes = collect_notes(format!("{}\n{}", ".".repeat(padding), line.repeat(8)));
        assert_eq!(
            notes, ["index path [0, 1], so this process is unobfuscated"; 8],
            "{padding}"
        );
    }
}

#[test]
fn class_name_is_found_in_free_form_text() {
    for line in [
        "key class=NSTaggedPointerString ptr=WORD",
        "WORD is an NSTaggedPointerString",
        "0, NSTaggedPointerString, WORD",
        "str:WORD--NSTaggedPointerString",
        "{\"class\": \"NSTaggedPointerString\", \"address\": \"WORD\"}",
        "<NSTaggedPointerString WORD> valueForUndefinedKey:",
        "NSTaggedPointerString的地址是WORD",
    ] {
        let line = line.replace("WORD", "0xb1a35bb175f83050");
        assert_eq!(
            collect_notes(&line),
            [format_printed_string_note("0xb1a35bb175f83050")],
            "{line}"
        );
    }
    for line in [
        "__NSCFNumber A, NSTaggedPointerString B",
        "A __NSCFNumber, B NSTaggedPointerString",
    ] {
        let line = line
            .replace('A', "0xb1a35bb175f83052")
            .replace('B', "0xb1a35bb175f83050");
        let classes = annotate(&line)
            .into_iter()
            .map(|annotation| annotation.stated.unwrap().kind().unwrap().name());
        assert_eq!(classes.collect::<Vec<_>>(), ["number", "string"], "{line}");
    }
    for line in [
        "3 CoreFoundation 0xb729800189f6e7dd -[__NSCFNumber compare:] + 44",
        "NSDateFormatter 0xb1a35bb175f83050",
    ] {
        assert_eq!(collect_notes(line), NO_NOTES, "{line}");
    }
}

#[test]
fn matching_printed_value_makes_annotation_certain() {
    for line in [
        "0x6115 a NSTaggedPointerString",
        "value 11 at 0xb0000000000000b3",
        "[0] = 0xb000000000000012 (int)1",
        "(__NSCFNumber *) $0 = 0xb000000000000011 (short)1",
        "(__NSTaggedDate *) 0xe41bb0ecf094d75b 2015-05-22 10:42:17 CST",
    ] {
        assert!(annotate(line)[0].is_certain(), "{line}");
    }
    assert!(!annotate("value 12 at 0xb0000000000000b3")[0].is_certain());
}

#[test]
fn line_that_contradicts_its_word_is_a_conflict() {
    let wrong_target = "either they conflict or the target is wrong";
    let collect_ios_notes = |line| collect_notes_for("arm64-apple-ios10", line);
    assert_eq!(
        collect_ios_notes(get_sample_line(7)),
        [format!(
            "long 44, but the line says long 49: {wrong_target}"
        )]
    );
    assert_eq!(
        collect_ios_notes(
            "-[NSTaggedPointerString count]: unrecognized selector sent to instance 0xb000000000000012"
        ),
        [format!("int 1, but the line says string: {wrong_target}")]
    );
    assert_eq!(
        collect_ios_notes("(__NSCFNumber *) 0x127 (int)1"),
        [format!(
            "not a tagged pointer, but the line says int 1: {wrong_target}"
        )]
    );
    // A conflicting line reveals no obfuscator.
    let log = format!(
        "{}\nDemo[16:1] (__NSCFNumber *) 0xb000000000000012",
        get_sample_line(7)
    );
    assert_eq!(collect_notes(&log)[1], "int 1, if unobfuscated");
}

#[test]
fn constant_string_does_not_reveal_an_obfuscator() {
    assert!(
        annotate("(NSString *) 0xc0000001df033eff @\"en\"")[0]
            .to_string()
            .starts_with("constant CFString")
    );
}

#[test]
fn variables_view_row_needs_no_tagged_class() {
    let expected = "string \"abcdefghi\"; --target would give the obfuscator";
    assert_eq!(
        collect_notes("name\tNSString *\t@\"abcdefghi\"\t0xc94c01116118ff83"),
        [expected]
    );
    assert_eq!(
        collect_notes("name\tNSString *\t@\"abcdefghi\"\t0x00007fbdb9659010"),
        NO_NOTES
    );
}

#[test]
fn word_that_decodes_to_an_identifier_needs_no_context() {
    assert_eq!(
        collect_notes("key 0xa00746c757365726"),
        ["string \"result\", if unobfuscated"]
    );
}

#[test]
fn forwarding_warning_marks_an_object() {
    let line = "*** NSForwarding: warning: object 0x1 of class '__NSAtom' does not implement";
    assert_eq!(
        collect_notes(line),
        ["probably a small integer used as an object"]
    );
}

#[test]
fn wrapped_message_may_be_in_a_comment_or_quotation() {
    let placeholder = "  //     reason: '-[NSIndirectTaggedPointerString count]: unrecognized selector sent to\n  \
                       //             instance 0x8000000000000000'";
    assert!(collect_notes(placeholder)[0].starts_with("Swift's placeholder"));

    let message = "-[NSTaggedPointerString count]: unrecognized selector sent to instance 0x29f4f1b60c98df61\n\
                   selected row <NSIndexPath: 0x29f4f1b63faaeebd> {length = 1, path = 0}\n";
    let expected = collect_notes(message);
    assert_eq!(expected[0], "string \"123\"");
    for quote_prefix in ["//", "    /// ", "# ", "> ", "> > ", " * "] {
        for (width, at_spaces) in (34..90).flat_map(|width| [(width, true), (width, false)]) {
            let lines = wrap_lines(message, width, at_spaces);
            if lines.contains("0\nx") {
                // A quote prefix between `0` and `x` is not supported.
                continue;
            }
            let log: String = lines
                .lines()
                .map(|line| format!("{quote_prefix}{line}\n"))
                .collect();
            assert_eq!(collect_notes(&log), collect_notes(&lines), "{log}");
            assert!(!at_spaces || collect_notes(&log) == expected, "{log}");
        }
    }
}

#[test]
fn note_names_each_tagged_class() {
    for (class, label) in [
        ("NSMethodSignature", "method signature"),
        ("NSIndexSet", "index set"),
        ("UTTypeRecord", "UTType"),
        ("NSIndirectTaggedPointerString", "indirect string"),
        ("_NSBPlistMappedString", "mapped string"),
        ("OS_xpc_uint64", "XPC uint64"),
        ("OS_xpc_int64", "XPC int64"),
        ("UIColor", "UIColor"),
        ("_NSTaggedPointerColor", "NSColor"),
    ] {
        for (line, suffix) in [
            ("<CLASS: WORD>", ""),
            ("(CLASS *) WORD", ""),
            (
                "-[CLASS count]: unrecognized selector sent to instance WORD",
                ", sent count",
            ),
        ] {
            let line = line
                .replace("CLASS", class)
                .replace("WORD", "0x8f177d05a62f079f");
            let notes = collect_notes(&line);
            let expected = format!("obfuscated {label}{suffix}; {NEEDS_KEY}");
            assert!(
                notes.len() == 1 && notes[0].starts_with(&expected),
                "{line}: {notes:?}"
            );
        }
    }
}

#[test]
fn index_set_description_reveals_the_obfuscator() {
    // By the split layout: tag 19, and bits 0, 2 and 3 of the payload.
    let obfuscator = 0x1709_1168_4761_9dc8_u64;
    let word = (1 << 63 | (19 - 8) << 55 | 0b1101 << 3 | 7) ^ obfuscator;
    let line =
        format!("<NSIndexSet: {word:#x}>[number of indexes: 3 (in 2 ranges), indexes: (0 2-3)]");
    let target = "arm64-apple-ios17";
    assert_eq!(
        collect_notes_for(target, &line),
        [format!(
            "index set {{0, 2, 3}}, so the obfuscator is {obfuscator:#x}"
        )]
    );
    assert_eq!(
        annotate_with(Some(target), None, line.replace("0 2", "0\n2"))[0].obfuscator,
        None
    );
}

#[test]
fn partial_value_is_listed_once_for_all_formats() {
    for (line, note) in [
        (
            "(__NSTaggedDate *) 0x81cbea20c7619dce 2026-12-01 10:00:00 UTC",
            "date 2026-12-01T10:00:00Z",
        ),
        (
            "0x920d371640595395 <x-coredata://0/Item/p2>",
            "object ID with key 2",
        ),
    ] {
        assert_eq!(collect_notes(line), [note]);
    }
}

#[test]
fn repeated_word_gets_its_most_informative_note_once() {
    let reason = r#""exceptionReason" : {"arguments":["__NSCFNumber","length","0x97091168476157d2"],"composed_message":"-[__NSCFNumber length]: unrecognized selector sent to instance 0x97091168476157d2"},"#;
    assert_eq!(
        collect_notes(reason),
        [format!("obfuscated number, sent length; {NEEDS_KEY}")]
    );
}

#[test]
fn swift_placeholder_is_only_probable_in_a_fault_address() {
    let description = "Swift's placeholder in a Dictionary or Set that is being changed";
    assert_eq!(
        collect_notes(
            "Crash at launch: EXC_BAD_ACCESS (KERN_INVALID_ADDRESS at 0x8000000000000028)"
        ),
        [format!(
            "probably {description}, plus 0x28: a data race; try Thread Sanitizer"
        )]
    );
    assert_eq!(
        collect_notes(
            "-[__NSCFNumber count]: unrecognized selector sent to instance 0x8000000000000000"
        ),
        [format!(
            "{description}: a data race; the class name means nothing; try Thread Sanitizer"
        )]
    );
}

#[test]
fn colour_codes_are_ignored() {
    let uncoloured =
        "-[__NSCFNumber length]: unrecognized selector sent to\ninstance 0xb000000000000012";
    assert_eq!(collect_notes(uncoloured), ["int 1, if unobfuscated"]);
    for part in ["__NSCFNumber", "sent to", "0xb000000000000012"] {
        let coloured = uncoloured.replace(part, &format!("\x1b[01;31m\x1b[K{part}\x1b[m\x1b[K"));
        assert_eq!(
            collect_notes(&coloured),
            collect_notes(uncoloured),
            "{part}"
        );
    }
}

#[test]
fn invalid_utf8_after_an_escape_does_not_truncate_the_word() {
    for escape in ["R&D", "&amp;", "C:\\", "\\n", "\u{a0}", "\x1b[1m"] {
        for invalid_count in 1..30 {
            let exception = format!(": {}\n", format_number_exception(0x2737));
            let log = [
                escape.as_bytes(),
                b" caf",
                &vec![0xe9; invalid_count],
                exception.as_bytes(),
            ]
            .concat();
            assert_eq!(
                collect_notes_for("x86_64-apple-macos10.12", log),
                ["long 39"],
                "{escape} {invalid_count}"
            );
        }
    }
}

#[test]
fn word_that_ends_in_an_ellipsis_gets_no_note() {
    for ellipsis in ["...", "…"] {
        let log = format_number_exception(0x2737) + ellipsis;
        assert_eq!(collect_notes_for("x86_64-apple-macos10.12", log), NO_NOTES);
        assert_eq!(
            collect_notes(format_number_exception(0xb000_0000_0000_0012) + ellipsis),
            ["int 1, if unobfuscated"]
        );
    }
}

#[test]
fn printed_obfuscated_word_suggests_recover() {
    let log = "2020-10-29 14:22:06.726 Demo[100:1] second: 0xe8845fa5d1d42c14, 123 class:NSTaggedPointerString";
    assert_eq!(
        collect_notes(log),
        [format_printed_string_note("0xe8845fa5d1d42c14")]
    );
    assert!(
        collect_notes("0xe8845fa5d1d42c14 __NSCFNumber")[0]
            .ends_with("0xe8845fa5d1d42c14=TYPE:VALUE")
    );
}
