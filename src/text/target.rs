//! Parsing of targets: as triples, and in the words that users and crash reports use.

use super::ParseError;
use crate::{Arch, Environment, Os, Target, TargetError, Version};

/// Parses a target triple. Unlike that of `str::parse`, its error quotes `text`.
///
/// # Errors
///
/// If `text` is not the triple of a platform that has existed.
pub fn parse_target(text: &str) -> Result<Target, ParseError> {
    text.trim()
        .parse()
        .map_err(|error: TargetError| ParseError::new(text, "a target", error))
}

/// Parses a triple, or a description such as `iOS 10.2`, `macOS 14 Intel` or `iOS 17 simulator arm64`.
///
/// # Errors
///
/// If there is no such target, or its format depends on an architecture that `text` does not give.
pub fn parse_target_description(text: &str) -> Result<Target, ParseError> {
    let mut arch = None;
    let mut environment = Environment::Device;
    let mut os_tokens = Vec::new();
    let lowercase = text
        .to_ascii_lowercase()
        .replace("apple silicon", "silicon");
    for token in lowercase.split([' ', ',', '(', ')']) {
        match token {
            "simulator" | "sim" => environment = Environment::Simulator,
            "catalyst" => environment = Environment::Catalyst,
            "on" => {}
            // Users mean the 64-bit processors by these. Apple's crash reports mean the 32-bit ones.
            "arm" => arch = Some(Arch::Arm64),
            "x86" => arch = Some(Arch::X86_64),
            _ if let Some(named) = Arch::from_name(token.as_bytes()) => arch = Some(named),
            _ => os_tokens.push(token),
        }
    }
    let os_text = os_tokens.join(" ");
    let (name, version, build) = split_os_version(&os_text);
    // A release name such as Sonoma may precede the version, and a build number may follow it.
    let first_name = name
        .split_whitespace()
        .next()
        .filter(|_| !version.is_empty());
    let os = parse_os_name(name).or_else(|| parse_os_name(first_name?));
    let is_build_number = |token: &str| token.starts_with(char::is_numeric);
    let Some(os) = os.filter(|_| build.split_whitespace().all(is_build_number)) else {
        return parse_target(text);
    };

    let to_parse_error = |error: TargetError| ParseError::new(text, "a target", error);
    let version = match version {
        "" => Version::LATEST,
        _ => version.parse().map_err(to_parse_error)?,
    };
    let build_target = |arch| Target::new(arch, os, version, environment).map_err(to_parse_error);
    if let Some(arch) = arch {
        return build_target(arch);
    }
    match (build_target(Arch::X86_64), build_target(Arch::Arm64)) {
        (_, arm) if os != Os::MacOs && environment == Environment::Device => arm,
        (Ok(intel), Ok(arm)) if intel.format() != arm.format() => {
            let expected = "its format depends on the processor, so add Intel or arm64";
            Err(ParseError::new(text, "a target", expected))
        }
        (intel, _) => intel,
    }
}

/// Parses a name such as `iPhone OS`, ignoring case, spaces and punctuation.
pub(crate) fn parse_os_name(name: &str) -> Option<Os> {
    let letters: Vec<u8> = name.bytes().filter(u8::is_ascii_alphanumeric).collect();
    Os::from_name(&letters)
}

/// Splits `iPhone OS 17.2 (21C62)` into the name, the version and the rest.
pub(crate) fn split_os_version(text: &str) -> (&str, &str, &str) {
    let name_length = text.find(|c: char| c.is_ascii_digit());
    let (name, rest) = text.split_at(name_length.unwrap_or(text.len()));
    let version_length = rest.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (version, rest) = rest.split_at(version_length.unwrap_or(rest.len()));
    (name, version, rest)
}
