//! The variables that a debugger reads.

use super::*;

#[test]
fn layout_variables_have_expected_values() {
    for (target, values) in [
        (LSB, [1, 0, 0xf, 0, 4, 0xf, 4, 0xff, 0, 12]),
        (MSB, [TOP_BIT, 60, 0xf, 4, 4, 0xf << 60, 52, 0xff, 12, 12]),
        (SPLIT, [TOP_BIT, 0, 7, 1, 4, TOP_BIT | 7, 55, 0xff, 9, 12]),
        ("x86_64-apple-macos10.9", [1, 0, 0xf, 0, 4, 0, 0, 0, 0, 0]),
        ("x86_64-apple-macos10.8", [0; 10]),
    ] {
        let variables = start_runtime(target, 99).debug_variables();
        assert_eq!(
            variables.layout_variables().map(|(_, value)| value),
            values,
            "{target}"
        );
        assert_eq!(variables.permutation.is_some(), target == SPLIT);
    }
}

#[test]
fn process_round_trips_through_debug_variables() {
    for target in Target::macos_and_ios_releases() {
        let runtime = Runtime::launch(Launch::new(target), || 0x7edc_ba98_7654_321e);
        assert_eq!(
            runtime.debug_variables().process(target.format()),
            Ok(*runtime.process()),
            "{target}"
        );
    }
}

#[test]
fn inconsistent_variables_are_rejected() {
    let (valid, format) = (
        start_runtime(SPLIT, 0x100).debug_variables(),
        default_launch(SPLIT).target.format(),
    );
    let messages = [
        DebugVariables { mask: 0, ..valid },
        DebugVariables {
            ext_payload_lshift: 12,
            ..valid
        },
        DebugVariables {
            obfuscator: 0x101,
            ..valid
        },
        DebugVariables {
            obfuscator: 0x101,
            ..valid.disabled()
        },
        DebugVariables {
            permutation: Some([0, 1, 2, 3, 4, 5, 5, 7]),
            ..valid
        },
        DebugVariables {
            permutation: None,
            ..valid
        },
    ]
    .map(|variables| get_error_message(variables.process(format)));
    assert_snapshot("runtime_variables_errors", &messages.join("\n"));

    let msb = default_launch(MSB).target.format();
    assert_eq!(
        valid.process(msb),
        Err(VariablesError::Obfuscation(
            ParameterError::PermutationUnsupported
        ))
    );
    let mismatch = VariablesError::Mismatch {
        symbol: "objc_debug_taggedpointer_mask",
        found: 1,
        expected: TOP_BIT,
    };
    assert_eq!(
        start_runtime(LSB, 0).debug_variables().process(msb),
        Err(mismatch)
    );
}
