//! The target and obfuscation of the process that a case belongs to.

use crate::runtime::Runtime;
use crate::text::serde_string::{DisplayFromStr, Hex, StringCodec};
use crate::{ParameterError, Permutation, Process, Target};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A target, with the obfuscator and the permutation of one of its processes.
///
/// Every request is executed in a setting. An adapter receives it in a `process` request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "SettingRepr", into = "SettingRepr")]
pub struct Setting {
    target: Target,
    process: Process,
}

impl Setting {
    /// Creates the setting of a process of `target`.
    ///
    /// # Errors
    ///
    /// If `obfuscator` or `permutation` is invalid for `target`.
    pub fn new(
        target: Target,
        obfuscator: u64,
        permutation: Permutation,
    ) -> Result<Self, ParameterError> {
        let process = Process::new(target.format())
            .with_obfuscator(obfuscator)?
            .with_permutation(permutation)?;
        Ok(Self { target, process })
    }

    /// Creates the setting of a process of `target` without obfuscation.
    pub fn unobfuscated(target: Target) -> Self {
        Self {
            target,
            process: Process::new(target.format()),
        }
    }

    /// The target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The codec for the words of the process.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Builds a model of the runtime, with the variables and class tables that a debugger would read.
    ///
    /// An adapter that declares `runtime yes` receives the same data. Each call builds the tables again, so
    /// cache the result for each setting.
    ///
    /// ```
    /// use objtag::{runtime::Class, suite::Setting};
    ///
    /// let runtime = Setting::unobfuscated("x86_64-apple-macos14".parse()?).runtime();
    /// let variables = runtime.debug_variables();
    /// let slot = 0x127 >> variables.slot_shift & variables.slot_mask;
    /// assert_eq!(runtime.classes()[slot as usize], Some(Class::NUMBER));
    /// # Ok::<(), objtag::TargetError>(())
    /// ```
    pub fn runtime(&self) -> Runtime {
        Runtime::with_every_class(self.process)
    }

    /// Whether the obfuscator is 0 and the permutation is the identity.
    pub fn is_unobfuscated(&self) -> bool {
        self.process.obfuscator() == 0 && self.process.permutation().is_identity()
    }

    pub(crate) fn sort_key(&self) -> (Target, u64, Permutation) {
        (
            self.target,
            self.process.obfuscator(),
            self.process.permutation(),
        )
    }
}

impl arbitrary::Arbitrary<'_> for Setting {
    fn arbitrary(u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Self> {
        let target: Target = u.arbitrary()?;
        Ok(Self {
            target,
            process: crate::generators::arbitrary_process(u, target.format())?,
        })
    }
}

/// Formats the setting as the options of `objtag decode`.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--target {}", self.target)?;
        if self.process.format().has_obfuscator() {
            write!(f, " --obfuscator {:#x}", self.process.obfuscator())?;
        }
        if self.process.format().has_permutation() && !self.is_unobfuscated() {
            write!(f, " --permutation {}", self.process.permutation())?;
        }
        Ok(())
    }
}

/// The JSON representation of a [`Setting`].
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SettingRepr {
    #[serde(with = "DisplayFromStr")]
    target: Target,
    #[serde(with = "Hex")]
    obfuscator: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    permutation: Option<[u8; 8]>,
}

impl TryFrom<SettingRepr> for Setting {
    type Error = ParameterError;

    fn try_from(repr: SettingRepr) -> Result<Self, ParameterError> {
        let permutation = repr
            .permutation
            .map_or(Ok(Permutation::IDENTITY), Permutation::new)?;
        Self::new(repr.target, repr.obfuscator, permutation)
    }
}

impl From<Setting> for SettingRepr {
    fn from(Setting { target, process }: Setting) -> Self {
        let permutation = process
            .format()
            .has_permutation()
            .then(|| process.permutation().entries());
        Self {
            target,
            obfuscator: process.obfuscator(),
            permutation,
        }
    }
}
