//! Sets of formats, for a process whose target is unknown.

use crate::{Arch, Environment, Format, FormatVersion, Kind, Os, Process, Tag, Target, Version};
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::sync::LazyLock;

/// Each of the three layouts has this many bits of a [`FormatSet`], one for each format version.
const BITS_PER_LAYOUT: u32 = u64::BITS / 3;

/// Later versions have added kinds, but have not changed the tag or the payload of an existing one.
const LAST_ENCODING_CHANGE: FormatVersion = FormatVersion::Catalina;

/// The formats that have shipped.
static SHIPPED_FORMATS: LazyLock<FormatSet> = LazyLock::new(|| FormatSet::from_releases(|_| true));

/// The unobfuscated process of each shipped format, indexed by the format's bit in a [`FormatSet`].
static UNOBFUSCATED_PROCESSES: LazyLock<[Process; 64]> = LazyLock::new(|| {
    let mut processes = [Process::new(Format::NONE); 64];
    for format in Target::macos_and_ios_releases().map(Target::format) {
        if let Some(index) = to_bit_index(format) {
            processes[index as usize] = Process::new(format);
        }
    }
    processes
});

fn to_bit_index(format: Format) -> Option<u32> {
    Some(format.layout()? as u32 * BITS_PER_LAYOUT + format.version()? as u32)
}

/// A set of formats that have tagged pointers. A 32-bit process has the empty set.
///
/// `Display` lists the releases that have these formats: `x86_64 macOS 10.10 to 10.13, arm64 iOS 14+`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatSet(u64);

impl FormatSet {
    pub(crate) const EMPTY: Self = Self(0);

    pub(crate) fn all() -> Self {
        *SHIPPED_FORMATS
    }

    /// Returns the formats of the macOS and iOS releases that satisfy `predicate`.
    pub(crate) fn from_releases(predicate: impl Fn(Target) -> bool) -> Self {
        Target::macos_and_ios_releases()
            .filter(|&target| predicate(target))
            .fold(Self::EMPTY, |set, target| set | target.format().into())
    }

    /// Returns the formats that have existed on `arch`.
    pub(crate) fn for_arch(arch: Arch) -> Self {
        static SETS: LazyLock<[FormatSet; 2]> = LazyLock::new(|| {
            [Arch::X86_64, Arch::Arm64]
                .map(|arch| FormatSet::from_releases(|target| target.arch() == arch))
        });
        match arch {
            Arch::X86_64 => SETS[0],
            Arch::Arm64 | Arch::Arm64e => SETS[1],
            _ => Self::EMPTY,
        }
    }

    /// Iterates over the formats.
    pub fn iter(self) -> impl Iterator<Item = Format> {
        self.group_by_encoding(None)
            .map(|(_, process)| process.format())
    }

    /// Splits the set into groups whose formats encode every object of `kind` identically, and
    /// returns each with the unobfuscated process of one member. For `None`, each format is a group.
    pub(super) fn group_by_encoding(
        self,
        kind: Option<Kind>,
    ) -> impl Iterator<Item = (Self, &'static Process)> {
        let processes = &*UNOBFUSCATED_PROCESSES;
        let mut remaining = self.0;
        std::iter::from_fn(move || {
            let index = remaining.trailing_zeros();
            let process = processes.get(index as usize)?;
            let format = process.format();
            let is_final_encoding = format.is_at_least(LAST_ENCODING_CHANGE)
                && kind.is_some_and(|kind| Tag::for_kind(format, kind).is_some());
            let group_end = if is_final_encoding {
                (index + 1).next_multiple_of(BITS_PER_LAYOUT)
            } else {
                index + 1
            };
            let group = remaining & ((1 << group_end) - 1);
            remaining ^= group;
            Some((Self(group), process))
        })
    }

    /// Returns the number of formats.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Returns whether the set has no format.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// Returns whether `format` is in the set.
    pub fn contains(self, format: Format) -> bool {
        !(self & format.into()).is_empty()
    }
}

impl From<Format> for FormatSet {
    fn from(format: Format) -> Self {
        to_bit_index(format).map_or(Self::EMPTY, |index| Self(1 << index))
    }
}

impl fmt::Display for FormatSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static RELEASES: LazyLock<Vec<(Target, Format)>> = LazyLock::new(|| {
            Target::macos_and_ios_releases()
                .map(|target| (target, target.format()))
                .collect()
        });
        let to_run_key = |&(target, format): &(Target, Format)| {
            (target.arch(), target.os(), self.contains(format))
        };
        let runs = RELEASES.chunk_by(|a, b| to_run_key(a) == to_run_key(b));
        for (index, run) in runs.filter(|run| self.contains(run[0].1)).enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            write_release_range(f, run[0].0, run[run.len() - 1].0)?;
        }
        Ok(())
    }
}

fn write_release_range(f: &mut fmt::Formatter<'_>, first: Target, last: Target) -> fmt::Result {
    let format_version = |version: Version| match version.minor {
        0 => version.major.to_string(),
        _ => version.to_string(),
    };
    let os = match (first.os(), first.environment()) {
        (Os::MacOs, _) => "macOS",
        (_, Environment::Simulator) => "iOS simulator",
        _ => "iOS",
    };
    write!(
        f,
        "{} {os} {}",
        first.arch(),
        format_version(first.version())
    )?;
    match last.version() {
        Version::LATEST => f.write_str("+"),
        _ if first == last => Ok(()),
        version => write!(f, " to {}", format_version(version)),
    }
}

impl BitAnd for FormatSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for FormatSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for FormatSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Envelope;

    #[test]
    fn each_shipped_format_has_its_own_bit() {
        for format in Target::macos_and_ios_releases().map(Target::format) {
            let expected = Vec::from_iter(format.layout().map(|_| format));
            assert_eq!(Vec::from_iter(FormatSet::from(format).iter()), expected);
        }
    }

    #[test]
    fn formats_of_one_group_decode_its_kind_identically() {
        let decode = |format, kind, payload: u64| {
            let tag = Tag::for_kind(format, kind)?;
            let envelope = Envelope::new(tag, payload >> (64 - tag.payload_bits())).ok()?;
            Some((
                format.layout(),
                tag.number(),
                envelope.decode(),
                envelope.check_canonical(),
            ))
        };
        for &kind in Kind::ALL {
            for (group, process) in FormatSet::all().group_by_encoding(Some(kind)) {
                // The multiplier scatters the bits, and the shift gives values of every size.
                for payload in (0..2000_u64)
                    .map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (index % 61))
                {
                    let expected = decode(process.format(), kind, payload);
                    assert!(
                        group
                            .iter()
                            .all(|format| decode(format, kind, payload) == expected),
                        "{kind} {payload:#x}"
                    );
                }
            }
        }
    }
}
