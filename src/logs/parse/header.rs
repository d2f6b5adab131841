//! The header of a crash report in any format, and the tagged pointer formats that it allows.

use super::bytes::{contains, is_identifier_byte};
use crate::inference::FormatSet;
use crate::text::target::{parse_os_name, split_os_version};
use crate::{Arch, Environment, Os, Target, Version};

/// Some or all of the fields of a header.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CrashHeader {
    pub has_process_name: bool,
    pub arch: Option<Arch>,
    pub os: Option<Os>,
    pub version: Option<Version>,
    /// The OS in the summary line that starts an `.ips` file. The body repeats it.
    pub summary_os: Option<Os>,
    /// Whether the process ran in a simulator. The OS in the report may then be that of the Mac.
    pub is_simulator: bool,
}

impl CrashHeader {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Combines the fields of both. Returns `None` if `next` repeats a field, and so starts another report.
    pub fn merge(self, next: Self) -> Option<Self> {
        let repeats_field = self.has_process_name && next.has_process_name
            || self.arch.is_some() && next.arch.is_some()
            || self.os.is_some() && next.os.is_some();
        (!repeats_field && next.summary_os.is_none()).then_some(Self {
            has_process_name: self.has_process_name || next.has_process_name,
            arch: self.arch.or(next.arch),
            os: self.os.or(next.os),
            version: next.version.or(self.version),
            summary_os: self.summary_os,
            is_simulator: self.is_simulator || next.is_simulator,
        })
    }

    pub fn to_formats(self) -> FormatSet {
        let os = self
            .os
            .or(self.summary_os)
            .filter(|&os| os != Os::MacOs || !self.is_simulator);
        let is_arm_device = !self.is_simulator && os.is_some_and(|os| os != Os::MacOs);
        let archs = match &self.arch {
            Some(arch) => std::slice::from_ref(arch),
            None if is_arm_device => &[Arch::Arm64],
            None => &[Arch::X86_64, Arch::Arm64],
        };
        let unite = |to_set: &dyn Fn(Arch) -> Option<FormatSet>| {
            archs
                .iter()
                .filter_map(|&arch| to_set(arch))
                .reduce(|a, b| a | b)
        };
        let release_formats = unite(&|arch| {
            let target = Target::new(arch, os?, self.version?, Environment::Device).ok()?;
            Some(target.format().into())
        });
        // A release that never existed on the architecture says nothing.
        release_formats
            .or_else(|| unite(&|arch| Some(self.find_arch_formats(arch))))
            .unwrap_or_default()
    }

    fn find_arch_formats(&self, arch: Arch) -> FormatSet {
        let formats = FormatSet::for_arch(arch);
        if !self.is_simulator {
            return formats;
        }
        // Simulators came to arm64 together with the split layout.
        let layout = if arch == Arch::X86_64 {
            crate::Layout::Msb
        } else {
            crate::Layout::Split
        };
        formats
            & FormatSet::from_releases(|target| {
                target.os() == Os::Ios && target.format().layout() == Some(layout)
            })
    }
}

/// Parses the architecture that `text` starts with, as in `X86-64 (Native)`.
pub fn parse_arch(text: &[u8]) -> Option<Arch> {
    let name = text
        .split(|&byte| !is_identifier_byte(byte) && byte != b'-')
        .next()?;
    if name.eq_ignore_ascii_case(b"x86") {
        Some(Arch::I386)
    } else if name.eq_ignore_ascii_case(b"arm") {
        Some(Arch::Armv7)
    } else {
        Arch::from_name(name)
    }
}

/// Parses the OS and the version in a text such as `iPhone OS 17.2 (21C62)`.
pub fn parse_os_and_version(text: &[u8]) -> (Option<Os>, Option<Version>) {
    let text = String::from_utf8_lossy(text);
    let (name, version, _) = split_os_version(&text);
    let os = parse_os_name(name);
    (os, os.and(version.parse().ok()))
}

/// Returns whether a process's path, parent or coalition shows that it ran in a simulator.
pub fn indicates_simulator(text: &[u8]) -> bool {
    ["CoreSimulator/Devices", "launchd_sim", ".SimDevice."]
        .iter()
        .any(|marker| contains(text, marker))
}
