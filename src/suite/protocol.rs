//! The syntax of requests and settings in the adapter protocol.

use super::{Answer, Request, Setting};
use crate::runtime::VariableValue;
use crate::text::protocol::{FieldReader, FieldWriter};
use crate::text::{EncodeInput, PartialPermutation};

/// Splits a line into its serial number and the rest.
#[inline]
pub(crate) fn split_serial(line: &[u8]) -> Option<(u64, &[u8])> {
    let mut reader = FieldReader(line);
    Some((reader.read_integer()?, reader.0))
}

impl Setting {
    /// Formats the arguments of a `process` request: `TARGET OBFUSCATOR PERMUTATION`.
    pub fn format_fields(self) -> String {
        format!(
            "{} {:#018x} {}",
            self.target(),
            self.process().obfuscator(),
            self.process().permutation()
        )
    }

    /// The `variable` and `register` requests that describe [`Self::runtime`], without serial numbers.
    pub fn runtime_requests(&self) -> Vec<String> {
        let runtime = self.runtime();
        let mut requests = Vec::new();
        for (symbol, value) in runtime.debug_variables().symbols(self.target()) {
            requests.push(match value {
                VariableValue::Word(word) => format!("variable {symbol} {word:#x}"),
                VariableValue::Bytes(bytes) => {
                    format!(
                        "variable {symbol} {}",
                        bytes.map(|byte| byte.to_string()).join(",")
                    )
                }
            });
        }
        for (table, entries) in [
            ("basic", runtime.classes()),
            ("extended", runtime.ext_classes()),
        ] {
            for (index, entry) in entries.iter().enumerate() {
                requests.extend(entry.map(|class| format!("register {table} {index} {class}")));
            }
        }
        requests
    }

    /// Parses the result of [`Self::format_fields`].
    pub(crate) fn parse_fields(line: &str) -> Result<Self, String> {
        let [target, obfuscator, permutation] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err("expected TARGET OBFUSCATOR PERMUTATION".into());
        };
        let target = crate::text::parse_target(target).map_err(|error| error.to_string())?;
        let obfuscator = crate::text::parse_hex(obfuscator).map_err(|error| error.to_string())?;
        let permutation = permutation
            .parse::<PartialPermutation>()
            .map_err(|error| error.to_string())?;
        let permutation = permutation
            .to_permutation()
            .ok_or("the permutation must have no unknown entry")?;
        Self::new(target, obfuscator, permutation).map_err(|error| error.to_string())
    }
}

impl Request {
    /// Appends the request to `out`, without a serial number or a line terminator.
    #[inline]
    pub fn write_request(&self, out: &mut Vec<u8>) {
        let mut writer = FieldWriter(out);
        writer.write_raw(self.operation().name());
        match self {
            Self::Encode(input) => input.write_fields(writer.write_raw(" ")),
            Self::Decode(word) | Self::Unpack(word) | Self::Slot(word) | Self::Class(word) => {
                _ = writer.write_word(word)
            }
        }
    }

    /// Parses a request without its serial number. Returns `None` if it is malformed.
    #[inline]
    pub fn parse_request(line: &[u8]) -> Option<Self> {
        let mut reader = FieldReader(line);
        let request = match reader.next_field() {
            b"decode" => Self::Decode(reader.read_word()?),
            b"unpack" => Self::Unpack(reader.read_word()?),
            b"slot" => Self::Slot(reader.read_word()?),
            b"class" => Self::Class(reader.read_word()?),
            b"encode" => Self::Encode(EncodeInput::read_fields(&mut reader)?),
            _ => return None,
        };
        reader.is_empty().then_some(request)
    }
}

impl Answer {
    /// Whether this is one of the replies that the protocol allows to `request`.
    #[inline]
    pub fn is_valid_for(&self, request: &Request) -> bool {
        match self {
            Self::Unsupported => true,
            Self::Untagged => !matches!(request, Request::Encode(_)),
            Self::Word { .. } | Self::Heap => matches!(request, Request::Encode(_)),
            Self::Envelope { .. } => matches!(request, Request::Unpack(_)),
            Self::Slot { .. } => matches!(request, Request::Slot(_)),
            Self::Class { .. } => matches!(request, Request::Class(_)),
            _ => matches!(request, Request::Decode(_)),
        }
    }
}
