//! The launch options of a process, and the generation of its obfuscator and permutation.

use crate::{Arch, Environment, Permutation, Process, Target, Version};

/// The conditions in which a program starts: the input of [`Runtime::launch`](super::Runtime::launch).
///
/// ```
/// use objtag::{Version, runtime::{Launch, Runtime}};
///
/// let launch = Launch::new("arm64-apple-ios13".parse()?);
/// assert_eq!(Runtime::launch(launch, || 0x1234).process().obfuscator(), 0x1234);
///
/// let old_app = Launch { sdk: Version::new(11, 4), ..launch };
/// assert_eq!(Runtime::launch(old_app, || 0x1234).process().obfuscator(), 0);
/// # Ok::<(), objtag::TargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    /// The platform that runs the program.
    pub target: Target,
    /// The SDK that the program was linked against, as a version of the target's OS.
    pub sdk: Version,
    /// `OBJC_DISABLE_TAGGED_POINTERS=YES`
    pub disable_tagged_pointers: bool,
    /// `OBJC_DISABLE_TAG_OBFUSCATION=YES`
    pub disable_tag_obfuscation: bool,
}

impl Launch {
    /// The launch of a program that was linked against the SDK of `target`, with neither variable set.
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            sdk: target.version(),
            disable_tagged_pointers: false,
            disable_tag_obfuscation: false,
        }
    }

    /// Calls `random` for the obfuscator and then for the permutation, each only if the process has one.
    pub(super) fn generate_process(self, mut random: impl FnMut() -> u64) -> Process {
        let format = self.target.format();
        if !format.has_obfuscator()
            || self.disable_tag_obfuscation
            || !self.sdk_enables_obfuscation()
        {
            return Process::new(format);
        }
        let obfuscator = random() & format.obfuscator_mask();
        let index = if format.has_permutation() {
            random() % u64::from(Permutation::COUNT)
        } else {
            0
        };
        Process::unchecked(format, obfuscator, Permutation::from_index(index as u16))
    }

    fn sdk_enables_obfuscation(self) -> bool {
        // Only the SDK version matters. x86_64 is used because it is valid with both old and new versions.
        Target::new(
            Arch::X86_64,
            self.target.os(),
            self.sdk,
            Environment::Device,
        )
        .is_ok_and(|release| release.format().has_obfuscator())
    }
}
