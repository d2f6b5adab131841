//! Parsing and formatting of target triples.

use super::{Arch, Environment, Os, Target, TargetError, Version};
use core::{fmt, str::FromStr};

impl FromStr for Version {
    type Err = TargetError;

    /// Parses `17`, `17.2` or `17.2.1`. The patch number never affects the format, and is dropped.
    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut numbers = [0; 3];
        for (position, number) in text.split('.').enumerate() {
            let component = numbers
                .get_mut(position)
                .ok_or(TargetError::InvalidVersion)?;
            *component = number.parse().map_err(|_| TargetError::InvalidVersion)?;
        }
        Ok(Self::new(numbers[0], numbers[1]))
    }
}

/// Converts the version of a Darwin kernel to that of its macOS release.
fn darwin_to_macos_version(kernel: Version) -> Result<Version, TargetError> {
    match kernel.major {
        0..4 => Err(TargetError::InvalidVersion),
        major @ 4..20 => Ok(Version::new(10, major - 4)),
        major @ 20..25 => Ok(Version::new(major - 9, 0)),
        25 => Ok(Version::new(26, 0)),
        major => Ok(Version::new(major, 0)),
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(triple: &str) -> Result<Self, TargetError> {
        let mut parts = triple.split('-');
        let [
            Some(arch),
            Some("apple"),
            Some(os_and_version),
            environment,
            None,
        ] = core::array::from_fn(|_| parts.next())
        else {
            return Err(TargetError::Syntax);
        };
        let arch = Arch::from_name(arch.as_bytes()).ok_or(TargetError::UnknownArch)?;
        let (os_name, version) = os_and_version.split_at(
            os_and_version
                .find(|c: char| !c.is_alphabetic())
                .unwrap_or(os_and_version.len()),
        );
        let is_darwin = os_name.eq_ignore_ascii_case("darwin");
        let os = Os::from_name(os_name.as_bytes())
            .or(is_darwin.then_some(Os::MacOs))
            .ok_or(TargetError::UnknownOs)?;
        let environment = match environment.map(|text| Environment::from_name(text.as_bytes())) {
            None => Environment::Device,
            Some(None | Some(Environment::Device)) => return Err(TargetError::InvalidEnvironment),
            Some(Some(environment)) => environment,
        };
        let version = match version {
            "" => Self::list_major_releases(arch, os, environment)
                .next_back()
                .map_or(Version::LATEST, Self::version),
            _ if is_darwin => darwin_to_macos_version(version.parse()?)?,
            // `macos10` is ambiguous: 10.7 to 10.15 all have different formats.
            "10" if os == Os::MacOs => return Err(TargetError::InvalidVersion),
            _ => version.parse()?,
        };
        Self::new(arch, os, version, environment)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-apple-{}{}", self.arch(), self.os(), self.version())?;
        match self.environment() {
            Environment::Device => Ok(()),
            environment => write!(f, "-{environment}"),
        }
    }
}
