//! Objects, tagged and on the heap.

use super::*;

/// What `__CFGetFullRetainCount` returns for a constant.
const CF_CONSTANT_RETAIN_COUNT: u64 = 0x0fff_ffff_ffff_ffff;

#[test]
fn messages_return_same_results_for_tagged_and_heap_objects() {
    for disable_tagged_pointers in [false, true] {
        let mut runtime = Runtime::launch(
            Launch {
                disable_tagged_pointers,
                ..default_launch(SPLIT)
            },
            || 12_345,
        );
        for (object, contents, int, double) in [
            (Object::Char(-5), Contents::Integer(-5), -5, -5.0),
            (Object::Short(-300), Contents::Integer(-300), -300, -300.0),
            (Object::UChar(255), Contents::Integer(255), 255, 255.0),
            (
                Object::UShort(65_535),
                Contents::Integer(65_535),
                65_535,
                65_535.0,
            ),
            (
                Object::ULong(1 << 32),
                Contents::Integer(1 << 32),
                0,
                4_294_967_296.0,
            ),
            (
                Object::UInt(u32::MAX),
                Contents::Integer(0xffff_ffff),
                -1,
                4_294_967_295.0,
            ),
            (Object::Float(3.0), Contents::Float(3.0), 3, 3.0),
            (Object::Double(-7.0), Contents::Float(-7.0), -7, -7.0),
            (
                Object::String("123"),
                Contents::String("123".into()),
                123,
                123.0,
            ),
        ] {
            let word = runtime.create(object).unwrap();
            assert_eq!(runtime.is_tagged(word), !disable_tagged_pointers);
            assert_eq!(runtime.create(object) == Ok(word), !disable_tagged_pointers);
            assert_eq!(runtime.contents(word), Ok(contents));
            assert_eq!(
                (runtime.int_value(word), runtime.double_value(word)),
                (Ok(int), Ok(double))
            );
        }
        let (date, string) = (
            runtime.create(Object::Date(7e8)).unwrap(),
            runtime.string("abcdefghi"),
        );
        assert_eq!(
            (runtime.contents(date), runtime.length(string)),
            (Ok(Contents::Date(7e8)), Ok(9))
        );
        assert_eq!(runtime.heap_bytes() == 0, !disable_tagged_pointers);
    }
}

#[test]
fn int_value_and_double_value_parse_string_prefix() {
    let mut runtime = make_article_runtime();
    for (string, int, double) in [
        (" -12.75e1x", -12, -127.5),
        ("1e", 1, 1.0),
        ("+7-", 7, 7.0),
        ("inf", 0, 0.0),
        ("é1", 0, 0.0),
        ("", 0, 0.0),
        ("9999999999", i32::MAX, 9_999_999_999.0),
    ] {
        let word = runtime.string(string);
        assert_eq!(
            (runtime.int_value(word), runtime.double_value(word)),
            (Ok(int), Ok(double)),
            "{string}"
        );
    }
    for (string, int) in [("- 5", -5), ("+-5", 0), ("-9999999999", i32::MIN)] {
        let word = runtime.string(string);
        assert_eq!(runtime.int_value(word), Ok(int), "{string}");
    }
}

#[test]
fn string_class_depends_on_creation_and_content() {
    let mut runtime = start_runtime("arm64-apple-ios13", 99);
    for (string, name, length, bytes) in [
        ("222", "NSTaggedPointerString", 3, 8),
        ("abcdefghi", "NSTaggedPointerString", 9, 8),
        ("abcdefghij", "__NSCFString", 10, 40),
        ("💔💕", "__NSCFString", 4, 24),
        ("", "__NSCFConstantString", 0, 8),
    ] {
        let words = [
            runtime.string(string),
            runtime.literal(string),
            runtime.mutable_string(string),
        ];
        assert_eq!(
            words.map(|word| get_class_name(&runtime, word)),
            [name, "__NSCFConstantString", "__NSCFString"]
        );
        assert_eq!(words.map(|word| runtime.length(word)), [Ok(length); 3]);
        assert_eq!(runtime.bytes_used(words[0]), Ok(bytes));
    }
}

#[test]
fn constants_are_shared_and_never_freed() {
    let mut runtime = make_article_runtime();
    let create_constants = |runtime: &mut Runtime| {
        let [yes, no] = [true, false].map(|value| runtime.create(Object::Bool(value)).unwrap());
        [runtime.literal("a"), runtime.literal("b"), yes, no]
    };
    let words = create_constants(&mut runtime);
    assert_eq!(
        (create_constants(&mut runtime), HashSet::from(words).len()),
        (words, 4)
    );
    let retain_counts = [
        u64::MAX,
        u64::MAX,
        CF_CONSTANT_RETAIN_COUNT,
        CF_CONSTANT_RETAIN_COUNT,
    ];
    for (word, retain_count) in words.into_iter().zip(retain_counts) {
        runtime.retain(word).unwrap();
        (0..5).for_each(|_| runtime.release(word).unwrap());
        assert_eq!(
            (runtime.retain_count(word), runtime.root_retain_count(word)),
            (Ok(retain_count), Ok(1))
        );
    }
    assert_eq!(
        (
            get_class_name(&runtime, words[2]),
            runtime.int_value(words[2])
        ),
        ("__NSCFBoolean", Ok(1))
    );
    assert_eq!(runtime.heap_bytes(), 0);
    let tagged = runtime.string("a");
    assert_eq!(runtime.retain_count(tagged), Ok(u64::MAX));
}

#[test]
fn nan_infinities_and_distant_dates_are_constants() {
    let mut runtime = Runtime::launch(default_launch("arm64-apple-ios18"), || 0x1230);
    let objects = [
        Object::Double(f64::NAN),
        Object::Double(f64::INFINITY),
        Object::Float(f32::NEG_INFINITY),
        Object::Date(63_113_904_000.0),
        Object::Date(-63_114_076_800.0),
    ];
    let words = objects.map(|object| runtime.create(object).unwrap());
    assert_eq!(objects.map(|object| runtime.create(object).unwrap()), words);
    assert_eq!(HashSet::from(words).len(), 5);
    for (word, object) in words.into_iter().zip(objects) {
        let retain_count = match object {
            Object::Date(_) => u64::MAX,
            _ => CF_CONSTANT_RETAIN_COUNT,
        };
        (0..5).for_each(|_| runtime.release(word).unwrap());
        assert_eq!(
            (runtime.is_tagged(word), runtime.retain_count(word)),
            (false, Ok(retain_count))
        );
    }
    assert_eq!(runtime.heap_bytes(), 0);

    let ordinary = runtime.create(Object::Date(f64::INFINITY)).unwrap();
    assert_eq!(runtime.retain_count(ordinary), Ok(1));
}

#[test]
fn int_literal_is_constant_from_macos_11() {
    let mut old = Runtime::launch(default_launch("x86_64-apple-macos10.15"), || 0);
    assert_eq!(old.int_literal(123), 0x7b27);

    let mut new = Runtime::launch(default_launch("x86_64-apple-macos11"), || 0);
    let (yes, one) = (new.create(Object::Bool(true)).unwrap(), new.int_literal(1));
    assert_eq!(
        (get_class_name(&new, one), new.int_value(one)),
        ("NSConstantIntegerNumber", Ok(1))
    );
    assert_ne!(one, yes);
}

#[test]
fn copy_creates_new_object_only_for_mutable_string() {
    let mut runtime = make_article_runtime();
    let objects = [
        Object::String("abcdefghij"),
        Object::String("a"),
        Object::Double(0.5),
        Object::Date(1.0),
    ];
    let words = objects.map(|object| runtime.create(object).unwrap());
    assert_eq!(words.map(|word| runtime.copy(word).unwrap()), words);
    assert_eq!(
        [words[0], words[2]].map(|word| runtime.retain_count(word)),
        [Ok(2); 2]
    );

    let mutable = runtime.mutable_copy(words[0]).unwrap();
    let copy = runtime.copy(mutable).unwrap();
    runtime.append(mutable, "k").unwrap();
    assert_eq!(
        [words[0], copy, mutable].map(|word| runtime.contents(word)),
        ["abcdefghij", "abcdefghij", "abcdefghijk"].map(make_string_contents)
    );
    assert_eq!(runtime.append(copy, "k"), Err(Fault::Immutable(copy)));
    assert!(matches!(
        runtime.append(words[1], "k"),
        Err(Fault::UnrecognizedSelector { .. })
    ));
}

#[test]
fn last_release_frees_heap_object() {
    let mut runtime = make_article_runtime();
    let (address, class) = (runtime.new_object(), Class::OBJECT);
    for count in [2, 3] {
        assert_eq!(
            (runtime.retain(address), runtime.retain_count(address)),
            (Ok(address), Ok(count))
        );
    }
    for bytes in [16, 16, 0] {
        assert_eq!(
            (runtime.release(address), runtime.heap_bytes()),
            (Ok(()), bytes)
        );
    }
    assert_ne!(runtime.new_object(), address);
    assert_eq!(
        runtime.release(address),
        Err(Fault::OverRelease { class, address })
    );
    assert_eq!(
        runtime.retain(address),
        Err(Fault::UseAfterFree { class, address })
    );
    assert_eq!(
        runtime.release(address + 8),
        Err(Fault::BadAccess(address + 8))
    );
}

#[test]
fn isa_of_tagged_word_is_bad_access() {
    for target in [LSB, MSB, SPLIT] {
        let mut runtime = start_runtime(target, 99);
        let [tagged, heap] = [1.0, 1.5].map(|value| runtime.create(Object::Double(value)).unwrap());
        assert_eq!(
            [runtime.isa(tagged), runtime.isa(heap)],
            [Err(Fault::BadAccess(tagged)), Ok(Class::NUMBER)]
        );
    }
}

#[test]
fn unrecognized_selector_message_has_class_and_word() {
    // The word is from a public log.
    assert_eq!(
        get_error_message(start_runtime("arm64-apple-ios10", 0).length(0xb000_0000_0000_00b3)),
        "-[__NSCFNumber length]: unrecognized selector sent to instance 0xb0000000000000b3"
    );
    let mut runtime = start_runtime(SIERRA, 0);
    let (date, object) = (
        runtime.create(Object::Date(0.0)).unwrap(),
        runtime.new_object(),
    );
    assert_eq!(
        get_error_message(runtime.int_value(date)),
        "-[__NSTaggedDate intValue]: unrecognized selector sent to instance 0xd"
    );
    assert!(get_error_message(runtime.copy(object)).starts_with("-[NSObject copyWithZone:]"));
    assert!(
        get_error_message(runtime.mutable_copy(0x127))
            .starts_with("-[__NSCFNumber mutableCopyWithZone:]")
    );
}

#[test]
fn messages_to_nil_return_zero() {
    let mut runtime = make_article_runtime();
    assert_eq!(
        (runtime.class_of(0), runtime.isa(0)),
        (Ok(None), Err(Fault::BadAccess(0)))
    );
    assert_eq!(
        (
            runtime.int_value(0),
            runtime.double_value(0),
            runtime.length(0)
        ),
        (Ok(0), Ok(0.0), Ok(0))
    );
    assert_eq!(
        [
            runtime.retain(0),
            runtime.copy(0),
            runtime.mutable_copy(0),
            runtime.retain_count(0)
        ],
        [Ok(0); 4]
    );
    assert_eq!([runtime.release(0), runtime.append(0, "a")], [Ok(()); 2]);
}

#[test]
fn xpc_integers_and_object_ids_have_maximum_retain_count() {
    let runtime = objtag::suite::Setting::unobfuscated(SPLIT.parse().unwrap()).runtime();
    let retain_count = |tag| runtime.retain_count(runtime.process().pack(tag, 6).unwrap());
    assert_eq!([5, 12, 13].map(retain_count), [const { Ok(u64::MAX) }; 3]);
}

#[test]
fn unsupported_kind_invalid_payload_and_custom_class_have_no_value() {
    let mut runtime = start_runtime(SIERRA, 0);
    assert_eq!(
        runtime.create(Object::IndexPath(&[1])),
        Err(Fault::UnsupportedKind(Kind::IndexPath))
    );
    assert_eq!(
        runtime.int_value(0x177),
        Err(Fault::InvalidPayload(PayloadError::InvalidNumberType(7)))
    );
    [None, WIDGET]
        .into_iter()
        .for_each(|class| runtime.register_class(3, class).unwrap());
    assert_eq!(
        (runtime.contents(0x127), runtime.retain_count(0x127)),
        (Ok(Contents::Opaque), Ok(0x127))
    );
}
