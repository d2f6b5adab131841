//! Converts the bytes of a coverage-guided fuzzer's input to a case.
//!
//! A header chooses the process and the operation, and the rest is the value. The value mostly appears in
//! the input exactly as the implementation will compare it, and is obfuscated afterward. So when the fuzzer
//! copies the operand of a comparison into its input, that value reaches the comparison intact.

use super::{common_values, random};
use crate::harness::config::RunConfig;
use crate::harness::input::TestInput;
use crate::suite::{Operation, Request};
use crate::text::EncodeInput;
use crate::{Kind, Process, Tag, Target};
use arbitrary::Unstructured;

const HEADER_BYTES: usize = 20;
const MAX_STRING_LENGTH: usize = 11;

/// The value of `kind` whose bits are `bytes`. `type_selector` chooses among its types.
fn decode_literal(
    process: &Process,
    kind: Kind,
    type_selector: u8,
    bytes: &[u8],
) -> Option<EncodeInput> {
    let bits = Unstructured::new(bytes).arbitrary::<u64>().ok()?;
    Some(match (kind, type_selector % 8) {
        (Kind::Number, 0) => EncodeInput::Char(bits as i8),
        (Kind::Number, 1) => EncodeInput::Short(bits as i16),
        (Kind::Number, 2 | 3) => EncodeInput::Int(bits as i32),
        (Kind::Number, 4) => EncodeInput::Double(bits as i64 as f64),
        (Kind::Number, _) => EncodeInput::Long(bits as i64),
        (Kind::String, 0..6) => {
            // It ends at a NUL, as an operand of `strcmp` does.
            let characters = bytes
                .iter()
                .take(MAX_STRING_LENGTH)
                .take_while(|&&byte| byte != 0);
            EncodeInput::String(characters.map(|&byte| char::from(byte & 0x7f)).collect())
        }
        (Kind::Date, 0..6) => EncodeInput::Date(f64::from_bits(bits)),
        _ => {
            let tag = Tag::for_kind(process.format(), kind)
                .or_else(|| Tag::new(process.format(), type_selector.into()).ok())?;
            EncodeInput::Raw {
                tag: tag.number(),
                payload: bits & u64::MAX >> (64 - tag.payload_bits()),
            }
        }
    })
}

pub(in crate::harness) struct InputDecoder {
    targets_by_layout: Vec<Vec<Target>>,
}

impl InputDecoder {
    pub fn new(config: &RunConfig) -> Self {
        Self {
            targets_by_layout: random::group_targets_by_layout(config),
        }
    }

    /// The case that `bytes` encode, unless it is undeclared.
    pub fn decode(&self, config: &RunConfig, bytes: &[u8]) -> Option<TestInput> {
        let capabilities = &config.capabilities;
        let (header, value_bytes) = bytes.split_at(HEADER_BYTES.min(bytes.len()));
        let header = &mut Unstructured::new(header);
        let [layout, release, operation, kind, mode, type_selector] =
            header.arbitrary::<[u8; 6]>().ok()?.map(usize::from);
        let targets = &self.targets_by_layout[layout % self.targets_by_layout.len()];
        let setting = random::arbitrary_setting(
            capabilities,
            header,
            targets[targets.len() - 1 - release % targets.len()],
        );
        let operation = *capabilities
            .operations
            .get(operation % capabilities.operations.len().max(1))?;
        // The index after the last declared kind stands for any word at all.
        let kind = capabilities
            .kinds
            .get(kind % (capabilities.kinds.len() + 1))
            .copied()
            .unwrap_or(Kind::Opaque);

        let (process, value) = (setting.process(), &mut Unstructured::new(value_bytes));
        let request = match mode % 4 {
            0 | 1 => common_values::make_request(
                process,
                operation,
                &decode_literal(process, kind, type_selector as u8, value_bytes)?,
            )?,
            2 if operation != Operation::Encode => {
                let word = value.arbitrary::<u64>().ok()? ^ process.obfuscator();
                random::arbitrary_request(value, process, operation, kind)
                    .map_or(Request::Decode(word), |request| request.with_word(word))
            }
            _ => random::arbitrary_request(value, process, operation, kind)?,
        };
        config
            .declares_request(&setting, &request)
            .then_some(TestInput { setting, request })
    }
}
