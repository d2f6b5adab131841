//! The runtime's functions.

use super::*;

#[test]
fn make_and_accessors_match_objc4() {
    // Computed by the functions of objc4-951.1.
    let shuffled = Permutation::new([2, 4, 0, 5, 3, 6, 1, 7]).unwrap();
    let split = start_runtime(SPLIT, 0x04a1_03ab_36d5_1b28)
        .process()
        .with_permutation(shuffled)
        .unwrap();
    let (lsb, msb, split) = (
        start_runtime(LSB, 0x8d6af57b4e22890),
        start_runtime(MSB, 0x1811ac06cbd3f5e0),
        Runtime::new(split),
    );
    for (runtime, word, tag, payload, signed) in [
        (
            &lsb,
            0x9cd5f62a1adaf82f,
            19,
            0x9403597dae38d,
            -1899725911825523,
        ),
        (
            &msb,
            0xa8588049f261e975,
            3,
            0x492c4f39b21c95,
            20596392081890453,
        ),
        (
            &split,
            0xe7fbd34a59159ee5,
            3,
            0xc6b5a1c2df810b9,
            -258013476566855495,
        ),
        (&split, 0xdb80000000000007, 191, 0, 0),
    ] {
        assert_eq!(runtime.make(tag, payload), Ok(word));
        assert_eq!(
            (runtime.tag(word), runtime.value(word)),
            (Some(tag), Some(payload))
        );
        assert_eq!(runtime.signed_value(word), Some(signed));
        // The bits of a sign-extended payload that do not fit are dropped.
        assert_eq!(runtime.make(tag, signed as u64), Ok(word));
    }
    assert_eq!(
        (lsb.value(0x1_0000_1058), lsb.signed_value(0x1_0000_1058)),
        (None, None)
    );
}

#[test]
fn register_class_rejects_second_class_until_unregistered() {
    for (target, tag) in [
        (LSB, 1),
        (MSB, 8),
        (SPLIT, 0),
        (SPLIT, 263),
        ("x86_64-apple-macos10.11", 7),
    ] {
        let mut runtime = start_runtime(target, 0x7edc_ba98_7654_321e);
        let (word, other) = (runtime.make(tag, 42).unwrap(), Some(Class::new("Other")));
        let look_up_classes =
            |runtime: &Runtime| [runtime.class_for_tag(tag), runtime.class_of(word).unwrap()];
        assert_eq!(
            (look_up_classes(&runtime), runtime.length(word)),
            ([None; 2], Err(Fault::NoClass(word)))
        );

        assert_eq!(
            [WIDGET; 2].map(|class| runtime.register_class(tag, class)),
            [Ok(()); 2]
        );
        assert_eq!(
            get_error_message(runtime.register_class(tag, other)),
            format!("cannot register Other for tag {tag}: it is already registered for Widget")
        );
        assert_eq!(look_up_classes(&runtime), [WIDGET; 2]);
        assert_eq!(
            [None, other].map(|class| runtime.register_class(tag, class)),
            [Ok(()); 2]
        );
        assert_eq!(look_up_classes(&runtime), [other; 2]);
    }
}

#[test]
fn invalid_tag_has_no_class() {
    for (target, number) in [
        (LSB, 7),
        (SPLIT, 7),
        (MSB, 264),
        (LSB, u16::MAX),
        ("arm64-apple-ios9", 8),
    ] {
        let mut runtime = start_runtime(target, 99);
        let fault = Fault::Tag(ParameterError::InvalidTag {
            number,
            format: runtime.process().format(),
        });
        assert_eq!(
            (
                runtime.register_class(number, WIDGET),
                runtime.make(number, 0)
            ),
            (Err(fault), Err(fault))
        );
        assert_eq!(runtime.class_for_tag(number), None);
    }
}

#[test]
fn first_extended_class_installs_placeholder() {
    // Every allowed bit of the obfuscator is set, so it inverts the slot bits that it covers. Without it,
    // the tag field would be 7, and the extended slot would be the tag minus 8.
    for (target, tag, slots, basic, extended) in [
        (LSB, 17, 16, 1, 0xf6),
        (MSB, 17, 16, 8, 0xf6),
        (SPLIT, 17, 8, 7, 0x76),
        (SPLIT, 136, 8, 7, 0x80),
    ] {
        let mut runtime = start_runtime(target, u64::MAX);
        assert_eq!(
            (runtime.classes().len(), runtime.classes()[basic]),
            (slots, None)
        );
        runtime.register_class(tag, WIDGET).unwrap();
        assert_eq!(
            runtime.classes()[basic].map(Class::name),
            Some("__NSUnrecognizedTaggedPointer")
        );
        assert_eq!(runtime.ext_classes()[extended], WIDGET);
        assert_eq!(
            (
                runtime.class_for_tag(7),
                runtime.class_of(runtime.make(18, 0).unwrap())
            ),
            (None, Ok(None))
        );
    }
}
