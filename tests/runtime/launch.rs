//! The effect of the launch options.

use super::*;

#[test]
fn launch_masks_obfuscator_by_layout() {
    let obfuscators =
        [LSB, MSB, SPLIT].map(|target| start_runtime(target, u64::MAX).process().obfuscator());
    assert_eq!(obfuscators, [!1, !TOP_BIT, !(3 << 62 | 7)]);
    for target in [
        "x86_64-apple-macos10.13",
        "arm64-apple-ios11",
        "armv7-apple-ios9",
    ] {
        let runtime = Runtime::launch(default_launch(target), || {
            panic!("{target} needs no random bits")
        });
        assert_eq!(runtime.process().obfuscator(), 0);
    }
}

#[test]
fn launch_can_generate_every_permutation_in_split_layout() {
    let generate_permutation =
        |target, random| start_runtime(target, random).process().permutation();
    assert_eq!(
        (TOP_BIT..TOP_BIT + 5040)
            .map(|random| generate_permutation(SPLIT, random))
            .collect::<HashSet<_>>()
            .len(),
        5040
    );
    assert_eq!(
        [generate_permutation(LSB, 99), generate_permutation(MSB, 99)],
        [Permutation::IDENTITY; 2]
    );
}

#[test]
fn environment_variable_or_old_sdk_disables_obfuscation() {
    let is_unobfuscated = |launch: Launch| {
        *Runtime::launch(launch, || 99).process() == Process::new(launch.target.format())
    };
    for (target, old, new) in [
        (LSB, (10, 13), (10, 14)),
        (SPLIT, (11, 4), (12, 0)),
        (MSB, (6, 0), (12, 0)),
        ("arm64-apple-watchos10-simulator", (4, 3), (5, 0)),
    ] {
        let with_sdk = |(major, minor)| Launch {
            sdk: Version::new(major, minor),
            ..default_launch(target)
        };
        assert_eq!(
            [
                is_unobfuscated(with_sdk(old)),
                is_unobfuscated(with_sdk(new))
            ],
            [true, false],
            "{target}"
        );
        assert!(
            is_unobfuscated(Launch {
                disable_tag_obfuscation: true,
                ..default_launch(target)
            }),
            "{target}"
        );
    }
}

#[test]
fn objects_are_heap_allocated_without_tagged_pointers() {
    let disabled = Launch {
        disable_tagged_pointers: true,
        ..default_launch(SPLIT)
    };
    for (launch, obfuscator) in [(disabled, 0x100), (default_launch("armv7-apple-ios9"), 0)] {
        let mut runtime = Runtime::launch(launch, || 0x100);
        let words = [Object::Int(1), Object::String("a"), Object::Date(0.0)]
            .map(|object| runtime.create(object).unwrap());
        assert_eq!(
            words.map(|word| get_class_name(&runtime, word)),
            ["__NSCFNumber", "__NSCFString", "__NSDate"]
        );
        assert_eq!((runtime.is_enabled(), runtime.heap_bytes()), (false, 48));
        assert_eq!(runtime.make(3, 0), Err(Fault::Disabled));
        assert_eq!(runtime.register_class(1, WIDGET), Err(Fault::Disabled));

        let variables = runtime.debug_variables();
        assert_eq!(
            (
                variables.layout_variables().map(|(_, value)| value),
                variables.obfuscator
            ),
            ([0; 10], obfuscator)
        );
        assert_eq!(
            variables.process(launch.target.format()),
            Ok(Process::new(Format::NONE))
        );
    }
    assert!(start_runtime(SPLIT, 0).is_enabled());
}
