//! The variables that the runtime publishes for debuggers. This file needs neither `std` nor an allocator.

use crate::{
    Format, FormatVersion, Kind, ParameterError, Permutation, Process, Tag, Target, error_enum,
};

/// The value of one of the runtime's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VariableValue {
    /// A mask, a shift or the obfuscator.
    Word(u64),
    /// The permutation.
    Bytes([u8; 8]),
}

/// The values of a process's `objc_debug_taggedpointer_*` variables, named without that prefix.
///
/// Leave a variable at its default when the process lacks it: all of them before OS X 10.9, the
/// `ext_` ones before macOS 10.12 and iOS 10, and the obfuscator before macOS 10.14 and iOS 12.
///
/// ```
/// use objtag::{Target, runtime::DebugVariables};
///
/// let variables = DebugVariables {
///     obfuscator: 0x56b1_9f9c_2784_8d66,
///     mask: 1,
///     slot_mask: 0xf,
///     payload_rshift: 4,
///     ext_mask: 0xf,
///     ext_slot_shift: 4,
///     ext_slot_mask: 0xff,
///     ext_payload_rshift: 12,
///     ..DebugVariables::default()
/// };
/// let process = variables.process("x86_64-apple-macos10.14".parse::<Target>()?.format())?;
/// assert_eq!(process.decode(0x56b1_9f9c_2784_f641)?.to_string(), "int 123");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugVariables {
    /// The value that tagged words are XORed with.
    pub obfuscator: u64,
    /// `objc_debug_tag60_permutations`, which only the split layout has.
    pub permutation: Option<[u8; 8]>,
    /// The tag bit, or 0 if tagged pointers are disabled.
    pub mask: u64,
    /// The lowest bit of the basic slot.
    pub slot_shift: u32,
    /// The mask of the basic slot, after the shift.
    pub slot_mask: u64,
    /// The left shift that removes the bits above a basic payload.
    pub payload_lshift: u32,
    /// The right shift that then extracts the payload.
    pub payload_rshift: u32,
    /// The bits that are all set in an unobfuscated word with an extended tag.
    pub ext_mask: u64,
    /// The lowest bit of the extended slot.
    pub ext_slot_shift: u32,
    /// The mask of the extended slot, after the shift.
    pub ext_slot_mask: u64,
    /// The left shift that removes the bits above an extended payload.
    pub ext_payload_lshift: u32,
    /// The right shift that then extracts the payload.
    pub ext_payload_rshift: u32,
}

impl DebugVariables {
    /// Returns the variables of `process` when tagged pointers are enabled.
    pub fn from_process(process: &Process) -> Self {
        let format = process.format();
        let Some(layout) = format
            .layout()
            .filter(|_| format.is_at_least(FormatVersion::Mavericks))
        else {
            return Self::default();
        };
        let slot = layout.slot_field();
        let basic = Self {
            obfuscator: process.obfuscator(),
            permutation: format
                .has_permutation()
                .then_some(process.permutation().entries()),
            mask: layout.tag_bit(),
            slot_shift: slot.low,
            slot_mask: slot.max(),
            payload_lshift: 4 - layout.payload_shift(false),
            payload_rshift: 4,
            ..Self::default()
        };
        if !format.has_extended_tags() {
            return basic;
        }
        Self {
            ext_mask: layout.tag_bit() + (7 << layout.tag_shift()),
            ext_slot_shift: layout.extended_tag_shift(),
            ext_slot_mask: 0xff,
            ext_payload_lshift: 12 - layout.payload_shift(true),
            ext_payload_rshift: 12,
            ..basic
        }
    }

    /// Returns these variables as `OBJC_DISABLE_TAGGED_POINTERS` leaves them: [`Self::layout_variables`] are zero.
    #[must_use]
    pub fn disabled(self) -> Self {
        Self {
            obfuscator: self.obfuscator,
            permutation: self.permutation,
            ..Self::default()
        }
    }

    /// The symbol and the value of each of the ten variables that describe the layout.
    pub fn layout_variables(&self) -> [(&'static str, u64); 10] {
        macro_rules! symbols {
            ($($field:ident)+) => {
                [$((concat!("objc_debug_taggedpointer_", stringify!($field)), u64::from(self.$field))),+]
            };
        }
        symbols! {
            mask slot_shift slot_mask payload_lshift payload_rshift
            ext_mask ext_slot_shift ext_slot_mask ext_payload_lshift ext_payload_rshift
        }
    }

    /// The symbol and the value of each variable that the runtime of `target` has.
    ///
    /// A 32-bit runtime has those of its release too, as zeros.
    pub fn symbols(
        &self,
        target: Target,
    ) -> impl Iterator<Item = (&'static str, VariableValue)> + use<> {
        let (format, version) = (target.format(), target.format_version());
        let first_version = |symbol: &str| {
            if symbol.contains("_ext_") {
                FormatVersion::Sierra
            } else {
                FormatVersion::Mavericks
            }
        };
        let layout = self
            .layout_variables()
            .map(|(symbol, value)| (first_version(symbol), symbol, value));
        let constant_strings = Tag::for_kind(format, Kind::ConstantString)
            .and_then(|tag| Process::new(format).pack(tag.number(), 0).ok());
        let later_variables = [
            (
                FormatVersion::Mojave,
                "objc_debug_taggedpointer_obfuscator",
                self.obfuscator,
            ),
            (
                FormatVersion::BigSur,
                "objc_debug_constant_cfstring_tag_bits",
                constant_strings.unwrap_or(0),
            ),
        ];
        let permutation = self.permutation.map(VariableValue::Bytes);
        layout
            .into_iter()
            .chain(later_variables)
            .filter(move |&(first, ..)| version >= Some(first))
            .map(|(_, symbol, value)| (symbol, VariableValue::Word(value)))
            .chain(permutation.map(|bytes| ("objc_debug_tag60_permutations", bytes)))
    }

    /// Returns the decoder for a process of `format` that has these variables.
    ///
    /// The format is needed because the variables describe the envelope, and not the payloads. If they
    /// say that tagged pointers are disabled, the decoder treats every word as untagged.
    ///
    /// # Errors
    ///
    /// If no process of `format` has these values. Either the target is wrong, or the memory was misread.
    pub fn process(&self, format: Format) -> Result<Process, VariablesError> {
        if self.permutation.is_none() && format.has_permutation() {
            return Err(VariablesError::NoPermutation);
        }
        let process = (self
            .permutation
            .map_or(Ok(Permutation::IDENTITY), Permutation::new))
        .and_then(|permutation| {
            Process::new(format)
                .with_obfuscator(self.obfuscator)?
                .with_permutation(permutation)
        })
        .map_err(VariablesError::Obfuscation)?;
        let mut pairs = self
            .layout_variables()
            .into_iter()
            .zip(Self::from_process(&process).layout_variables());
        match pairs.find(|(found, expected)| found != expected) {
            None => Ok(process),
            Some(_) if *self == self.disabled() => Ok(Process::new(Format::NONE)),
            Some(((symbol, found), (_, expected))) => Err(VariablesError::Mismatch {
                symbol,
                found,
                expected,
            }),
        }
    }
}

error_enum! {
    /// Why [`DebugVariables`] are invalid for a format.
    #[non_exhaustive]
    pub enum VariablesError {
        Mismatch { symbol: &'static str, found: u64, expected: u64 } =>
            "{symbol} is {found:#x}, but this target has {expected:#x}";
        NoPermutation => "this target permutes tags: read objc_debug_tag60_permutations";
        Obfuscation(error: ParameterError) => "{error}";
    }
}
