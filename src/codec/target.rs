//! Targets, and the format of each.

use super::{Format, FormatVersion, Layout, error_enum, string_enum};
use core::fmt;

/// Each format version, with its first macOS version and its first major iOS version.
pub(super) const FORMAT_VERSIONS: [(FormatVersion, Version, u8); 12] = [
    (FormatVersion::Lion, Version::new(10, 7), 0),
    (FormatVersion::MountainLion, Version::new(10, 8), 0),
    (FormatVersion::Mavericks, Version::new(10, 9), 7),
    (FormatVersion::Yosemite, Version::new(10, 10), 9),
    (FormatVersion::ElCapitan, Version::new(10, 11), 9),
    (FormatVersion::Sierra, Version::new(10, 12), 10),
    (FormatVersion::HighSierra, Version::new(10, 13), 11),
    (FormatVersion::Mojave, Version::new(10, 14), 12),
    (FormatVersion::Catalina, Version::new(10, 15), 13),
    (FormatVersion::BigSur, Version::new(11, 0), 14),
    (FormatVersion::Sonoma, Version::new(14, 0), 17),
    (FormatVersion::Tahoe, Version::new(26, 0), 26),
];

string_enum! {
    /// A processor architecture. Its aliases come from triples, crash reports and common usage.
    #[non_exhaustive]
    pub enum Arch {
        /// 64-bit Intel, also under Rosetta.
        X86_64 = "x86_64" | "x86_64h" | "x86-64" | "x64" | "intel" | "rosetta",
        /// 64-bit Arm.
        Arm64 = "arm64" | "aarch64" | "arm-64" | "armv8" | "silicon" | "m1" | "m2" | "m3" | "m4" | "m5",
        /// 64-bit Arm with pointer authentication.
        Arm64e = "arm64e" | "arm64e.x1" | "arm-64e",
        /// 32-bit Intel.
        I386 = "i386" | "i686" | "x86_32",
        /// 32-bit Arm.
        Armv7 = "armv7" | "armv7s" | "armv7f",
        /// 32-bit Arm on Apple Watch.
        Armv7k = "armv7k",
        /// 64-bit Arm with 32-bit pointers.
        Arm64_32 = "arm64_32" | "arm-64_32",
    }
}

string_enum! {
    /// An operating system.
    #[non_exhaustive]
    pub enum Os {
        /// macOS, or OS X.
        MacOs = "macos" | "macosx" | "macosxserver" | "osx" | "mac",
        /// iOS and iPadOS.
        Ios = "ios" | "ipados" | "iphoneos" | "iphone" | "ipad",
        /// tvOS.
        TvOs = "tvos" | "appletvos",
        /// watchOS.
        WatchOs = "watchos",
        /// visionOS.
        VisionOs = "xros" | "visionos",
    }
}

impl Os {
    /// Converts an alternative number of a release to its official one.
    ///
    /// macOS 11 reports itself as 10.16 to old programs. In 2025 every OS skipped to 26, and its betas
    /// still had the next of the old numbers, such as iOS 19.
    pub(crate) const fn normalize_version(self, version: Version) -> Version {
        match (self, version.major, version.minor) {
            (Self::MacOs, 10, 16..) => Version::new(11, 0),
            (Self::MacOs, 16..26, minor)
            | (Self::Ios | Self::TvOs, 19..26, minor)
            | (Self::WatchOs, 12..26, minor)
            | (Self::VisionOs, 3..26, minor) => Version::new(26, minor),
            _ => version,
        }
    }
}

string_enum! {
    /// The environment in which a program for an OS runs.
    #[non_exhaustive]
    pub enum Environment {
        /// On its own hardware.
        Device = "device",
        /// In a simulator on a Mac.
        Simulator = "simulator" | "sim",
        /// On a Mac, through Mac Catalyst.
        Catalyst = "macabi",
    }
}

/// The version of an OS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 17 of 17.2.
    pub major: u8,
    /// The 2 of 17.2.
    pub minor: u8,
}

impl Version {
    /// The latest release whose format is known.
    pub const LATEST: Self = Self::new(27, 0);

    /// Version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    const fn is_at_least(self, other: Self) -> bool {
        u16::from_be_bytes([self.major, self.minor])
            >= u16::from_be_bytes([other.major, other.minor])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The platform that ran a process.
///
/// It parses from a clang or Rust target triple. The version is that of the OS that *ran*
/// the process, not the deployment target. A triple without a version means the platform's latest release.
///
/// ```
/// use objtag::Target;
///
/// let target: Target = "aarch64-apple-darwin23".parse()?;
/// assert_eq!(target.to_string(), "arm64-apple-macos14.0");
/// # Ok::<(), objtag::TargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    arch: Arch,
    os: Os,
    environment: Environment,
    version: Version,
}

error_enum! {
    /// Why a triple, or a combination of its parts, is not a valid target.
    #[non_exhaustive]
    pub enum TargetError {
        Syntax => "expected ARCH-apple-OS[VERSION][-simulator|-macabi], such as arm64-apple-ios17.2";
        UnknownArch => "expected the architecture x86_64, arm64, arm64e, i386, armv7, armv7k or arm64_32";
        UnknownOs => "expected the OS macos, ios, tvos, watchos, xros or darwin";
        InvalidVersion => "expected a version such as 17, 17.2 or 10.15";
        InvalidEnvironment => "expected -simulator on any OS but macOS, -macabi on 64-bit iOS, or neither";
        UnsupportedPlatform => "expected an architecture on which that OS has run";
        VersionTooOld(first: Version) =>
            "expected version {first} or later on this architecture: give the OS that ran the process";
        VersionTooNew(dropped: Version) => "expected a version before {dropped}, which dropped this architecture";
    }
}

impl Target {
    /// Creates a target from its parts, and normalizes them.
    ///
    /// On Intel, an OS other than macOS runs in a simulator unless `environment` is Catalyst. macOS 10.16
    /// becomes 11, and the version numbers that Apple skipped before 26 become 26.
    ///
    /// # Errors
    ///
    /// If that version of `os` has never run on `arch` in `environment`.
    pub const fn new(
        arch: Arch,
        os: Os,
        version: Version,
        environment: Environment,
    ) -> Result<Self, TargetError> {
        use {Arch::*, Environment::*, Os::*};
        let environment = match (arch, os, environment) {
            (_, MacOs, Device) | (X86_64 | Arm64 | Arm64e, Ios, Catalyst) => environment,
            (_, MacOs, _) | (_, _, Catalyst) => return Err(TargetError::InvalidEnvironment),
            (X86_64 | I386, _, _) => Simulator,
            _ => environment,
        };
        // The first version that supports each platform, and the first that no longer does.
        let (first, dropped) = match (arch, os, environment) {
            (X86_64, MacOs, _) => ((10, 4), None),
            (Arm64 | Arm64e, MacOs, _) => ((11, 0), None),
            (X86_64, Ios, Catalyst) => ((13, 0), None),
            (Arm64 | Arm64e, Ios, Catalyst) => ((14, 0), None),
            (X86_64 | Arm64 | Arm64e, Ios, _) => ((7, 0), None),
            (X86_64 | Arm64 | Arm64e, TvOs, _) => ((9, 0), None),
            (X86_64 | Arm64 | Arm64e, WatchOs | VisionOs, _) => ((1, 0), None),
            (I386, MacOs, _) => ((10, 4), Some(Version::new(10, 15))),
            (I386, Ios, _) | (Armv7, Ios, Device) => ((2, 0), Some(Version::new(11, 0))),
            (I386, WatchOs, _) | (Armv7k, WatchOs, Device) => ((1, 0), Some(Version::new(9, 0))),
            (Arm64_32, WatchOs, Device) => ((5, 0), None),
            _ => return Err(TargetError::UnsupportedPlatform),
        };
        let (first, version) = (
            Version::new(first.0, first.1),
            os.normalize_version(version),
        );
        match dropped {
            Some(dropped) if version.is_at_least(dropped) => {
                Err(TargetError::VersionTooNew(dropped))
            }
            _ if version.is_at_least(first) => Ok(Self {
                arch,
                os,
                environment,
                version,
            }),
            _ => Err(TargetError::VersionTooOld(first)),
        }
    }

    /// Returns the yearly releases of a platform, oldest first.
    pub(super) fn list_major_releases(
        arch: Arch,
        os: Os,
        environment: Environment,
    ) -> impl DoubleEndedIterator<Item = Self> + Clone {
        let (os_x_minors, first_major) = match os {
            Os::MacOs => (6..16, 11),
            Os::Ios | Os::TvOs => (0..0, 7),
            Os::WatchOs => (0..0, 2),
            Os::VisionOs => (0..0, 1),
        };
        let os_x_versions = os_x_minors.map(|minor| Version::new(10, minor));
        os_x_versions
            .chain((first_major..=Version::LATEST.major).map(|major| Version::new(major, 0)))
            .filter(move |&version| os.normalize_version(version) == version)
            .filter_map(move |version| Self::new(arch, os, version, environment).ok())
    }

    /// The architecture.
    pub const fn arch(self) -> Arch {
        self.arch
    }

    /// The OS.
    pub const fn os(self) -> Os {
        self.os
    }

    /// The version of the OS.
    pub const fn version(self) -> Version {
        self.version
    }

    /// The environment.
    pub const fn environment(self) -> Environment {
        self.environment
    }

    /// The format of this target's tagged pointers.
    pub const fn format(self) -> Format {
        let Some(format_version) = self.format_version() else {
            return Format::NONE;
        };
        let layout = match (self.arch, self.environment) {
            (Arch::X86_64, Environment::Simulator) => Layout::Msb,
            (Arch::X86_64, _) => Layout::Lsb,
            (Arch::Arm64 | Arch::Arm64e, _)
                if format_version as u8 >= FormatVersion::BigSur as u8 =>
            {
                Layout::Split
            }
            (Arch::Arm64 | Arch::Arm64e, _) => Layout::Msb,
            _ => return Format::NONE,
        };
        Format::new(layout, format_version)
    }

    pub(crate) const fn format_version(self) -> Option<FormatVersion> {
        let equivalent_ios_major = match (self.os, self.version.major) {
            (Os::WatchOs, major @ ..26) => major + 7,
            (Os::VisionOs, major @ ..26) => major + 16,
            (_, major) => major,
        };
        let mut candidates = FORMAT_VERSIONS.as_slice();
        while let [earlier @ .., (format_version, macos, ios)] = candidates {
            let is_reached = match self.os {
                Os::MacOs => self.version.is_at_least(*macos),
                _ => equivalent_ios_major >= *ios,
            };
            if is_reached {
                return Some(*format_version);
            }
            candidates = earlier;
        }
        None
    }

    /// Every yearly release of this target's OS on its architecture, oldest first.
    pub fn releases(self) -> impl Iterator<Item = Self> + Clone {
        Self::list_major_releases(self.arch, self.os, self.environment)
    }

    /// Every yearly release of macOS and iOS on x86_64 and arm64. Together they cover every format.
    pub fn macos_and_ios_releases() -> impl Iterator<Item = Self> + Clone {
        [
            (Arch::X86_64, Os::MacOs),
            (Arch::Arm64, Os::Ios),
            (Arch::X86_64, Os::Ios),
            (Arch::Arm64, Os::MacOs),
        ]
        .into_iter()
        .flat_map(|(arch, os)| Self::list_major_releases(arch, os, Environment::Device))
    }
}
