//! The experiments of the four published articles that `docs/runtime.md` lists.

use super::*;

#[test]
fn only_number_and_copied_string_are_tagged() {
    let mut runtime = make_article_runtime();
    let (number, literal) = (
        runtime.create(Object::Int(123)).unwrap(),
        runtime.literal("123"),
    );
    let mutable = runtime.mutable_copy(literal).unwrap();
    let words = [
        number,
        literal,
        mutable,
        runtime.copy(mutable).unwrap(),
        runtime.new_object(),
    ];

    assert_eq!(
        words.map(|word| runtime.is_tagged(word)),
        [true, false, false, true, false]
    );
    assert_eq!(
        [words[0], words[3]],
        [0x56b1_9f9c_2784_f641, 0x56b1_9f9c_14b6_bc53]
    );
    assert_eq!(
        words.map(|word| runtime.tag(word)),
        [Some(3), None, None, Some(2), None]
    );
    assert_eq!(
        words.map(|word| get_class_name(&runtime, word)),
        [
            "__NSCFNumber",
            "__NSCFConstantString",
            "__NSCFString",
            "NSTaggedPointerString",
            "NSObject"
        ]
    );
}

#[test]
fn class_table_is_indexed_by_obfuscated_slot() {
    // The printed words end in 1 and 3, where unobfuscated ones would end in 7 and 5.
    let mut expected = [None; 16];
    expected[1] = Some("__NSCFNumber");
    expected[3] = Some("NSTaggedPointerString");
    expected[0xd ^ 6] = Some("__NSTaggedDate");
    let runtime = make_article_runtime();
    assert_eq!(
        runtime
            .classes()
            .iter()
            .map(|class| class.map(Class::name))
            .collect::<Vec<_>>(),
        expected
    );
    assert_eq!(
        [3, 2].map(|tag| runtime.class_for_tag(tag).map(Class::name)),
        [expected[1], expected[3]]
    );
}

#[test]
fn number_payload_is_value_followed_by_type_code() {
    let mut runtime = make_article_runtime();
    for (object, payload) in [
        (Object::Int(123), 0x7b2),
        (Object::Long(121_111), 0x1d_9173),
    ] {
        let word = runtime.create(object).unwrap();
        assert_eq!(
            (runtime.value(word), runtime.make(3, payload)),
            (Some(payload), Ok(word))
        );
    }
}

#[test]
fn number_is_heap_allocated_from_2_pow_55() {
    let mut runtime = start_runtime(SIERRA, 0);
    assert_eq!(
        runtime.create(Object::Long((1 << 55) - 1)),
        Ok(0x7fff_ffff_ffff_ff37)
    );
    assert_eq!(
        (
            runtime.bytes_used(0x7fff_ffff_ffff_ff37),
            runtime.heap_bytes()
        ),
        (Ok(8), 0)
    );

    let word = runtime.create(Object::Long(1 << 55)).unwrap();
    assert_eq!(
        (runtime.is_tagged(word), get_class_name(&runtime, word)),
        (false, "__NSCFNumber")
    );
    assert_eq!(runtime.contents(word), Ok(Contents::Integer(1 << 55)));
    assert_eq!(
        (runtime.bytes_used(word), runtime.heap_bytes()),
        (Ok(24), 16)
    );
}

#[test]
fn retain_and_release_do_not_affect_tagged_number() {
    let mut runtime = start_runtime(SIERRA, 0);
    let read_retain_counts = |runtime: &Runtime| {
        (
            runtime.retain_count(0x127),
            runtime.root_retain_count(0x127),
        )
    };
    assert_eq!(runtime.create(Object::Int(1)), Ok(0x127));
    assert_eq!(runtime.retain(0x127), Ok(0x127));
    assert_eq!(
        read_retain_counts(&runtime),
        (Ok(9_223_372_036_854_775_807), Ok(0x127))
    );
    (0..5).for_each(|_| runtime.release(0x127).unwrap());
    assert_eq!(
        read_retain_counts(&runtime),
        (Ok(9_223_372_036_854_775_807), Ok(0x127))
    );
    assert_eq!(runtime.int_value(0x127), Ok(1));
}

/// Returns the number of crashing schedules, and the number of all schedules.
fn explore_race(text: &str, threads: Threads, guard: Guard) -> (u64, u64) {
    let race = Race::explore(
        &start_runtime("x86_64-apple-ios13-simulator", 0),
        text,
        threads,
        guard,
    );
    assert_eq!(race.first_crash.is_some(), race.crash_count > 0);
    (race.crash_count, race.schedule_count)
}

#[test]
fn setter_race_on_tagged_string_never_crashes() {
    // With five steps per thread, the threads interleave in 10! / 5!^2 and 15! / 5!^3 ways.
    assert_eq!(
        explore_race("abcdefghi", Threads::Two, Guard::None),
        (0, 252)
    );
    assert_eq!(
        explore_race("abcdefghi", Threads::Three, Guard::None),
        (0, 756_756)
    );
}

/// Counts the schedules in which two threads are both between their load (step 2) and their store. This is
/// independent of the runtime model. `completed_steps` has the number of steps that each thread has completed.
fn count_overlapping_schedules(completed_steps: &mut [u8], mut overlapped: bool) -> u64 {
    overlapped |= completed_steps.iter().filter(|&&steps| steps == 2).count() > 1;
    let mut count = u64::from(overlapped && completed_steps.iter().all(|&steps| steps == 5));
    for thread in 0..completed_steps.len() {
        if completed_steps[thread] < 5 {
            completed_steps[thread] += 1;
            count += count_overlapping_schedules(completed_steps, overlapped);
            completed_steps[thread] -= 1;
        }
    }
    count
}

#[test]
fn setter_race_on_heap_string_over_releases() {
    assert_eq!(
        explore_race("abcdefghij", Threads::Two, Guard::None),
        (count_overlapping_schedules(&mut [0; 2], false), 252)
    );
    assert_eq!(
        explore_race("abcdefghij", Threads::Three, Guard::None),
        (count_overlapping_schedules(&mut [0; 3], false), 756_756)
    );

    let crash = Race::explore(
        &make_article_runtime(),
        "abcdefghij",
        Threads::Two,
        Guard::None,
    )
    .first_crash
    .unwrap();
    assert_snapshot("runtime_over_release", &crash.to_string());
}

#[test]
fn each_guard_prevents_over_release() {
    // Either thread can enter the critical section first, and the steps outside it can interleave freely.
    for (guard, schedules) in [
        (Guard::SerialQueue, 2 * 8),
        (Guard::Lock, 2 * 8),
        (Guard::Atomic, 2 * 176),
    ] {
        assert_eq!(
            explore_race("abcdefghij", Threads::Two, guard),
            (0, schedules),
            "{guard:?}"
        );
        let (crashes, three_thread_schedules) = explore_race("abcdefghij", Threads::Three, guard);
        assert!(
            crashes == 0 && three_thread_schedules > schedules,
            "{guard:?}"
        );
    }
}
