//! Digests, which record thousands of failures exactly, in one line for each signature.

use crate::harness::targets::Platform;
use crate::harness::verdict::{CaseResult, FailureSignature, compute_fnv1a_hash};
use crate::text::ParseError;
use std::collections::BTreeMap;
use std::{fmt, str::FromStr};

/// The cases that a digest covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::harness) enum DigestScope {
    /// The recorded fuzz run.
    Fuzz,
    /// The vectors that were retargeted to this platform.
    Platform(Platform),
}

/// Written as `fuzz: decode number value` or `arm64-apple-macos: decode number value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::harness) struct DigestKey {
    pub scope: DigestScope,
    pub signature: FailureSignature,
}

/// The number of some failures, and an order-independent hash of their requests and replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::harness) struct Digest {
    pub count: u32,
    pub hash: u64,
}

pub(super) type Digests = BTreeMap<DigestKey, Digest>;

/// Adds `failure` to the digest of each of its signatures. Files store the result, so it must not change.
pub(super) fn add_failure(digests: &mut Digests, scope: DigestScope, failure: &CaseResult) {
    let line = format!(
        "{} -> {}",
        failure.input(),
        failure.outcome().to_recorded_reply()
    );
    // Lines that differ only at the end have similar hashes, whose differences could cancel in the sum.
    let hash = compute_fnv1a_hash(&format!("{:016x}{line}", compute_fnv1a_hash(&line)));
    for signature in failure.signatures() {
        let digest = digests.entry(DigestKey { scope, signature }).or_default();
        digest.count += 1;
        digest.hash = digest.hash.wrapping_add(hash);
    }
}

impl fmt::Display for DigestKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scope {
            DigestScope::Fuzz => write!(f, "fuzz: {}", self.signature),
            DigestScope::Platform(platform) => write!(f, "{platform}: {}", self.signature),
        }
    }
}

impl FromStr for DigestKey {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (scope, signature) = text.split_once(": ").unwrap_or((text, ""));
        let scope = match scope {
            "fuzz" => DigestScope::Fuzz,
            platform => DigestScope::Platform(platform.parse()?),
        };
        Ok(Self {
            scope,
            signature: signature.parse()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::{make_config, parse_result};

    fn compute_digests(exchanges: &[&str]) -> Digests {
        let mut digests = Digests::new();
        for exchange in exchanges {
            let failure = parse_result(
                &make_config(&[]),
                &format!("x86_64-apple-macos13: decode {exchange}"),
            );
            add_failure(&mut digests, DigestScope::Fuzz, &failure);
        }
        digests
    }

    #[test]
    fn digest_depends_on_each_request_and_reply_but_not_on_their_order() {
        let recorded = compute_digests(&["0x127 -> number int 5", "0x227 -> number int 6"]);
        assert_eq!(
            recorded,
            compute_digests(&["0x227 -> number int 6", "0x127 -> number int 5"])
        );
        assert_ne!(
            recorded,
            compute_digests(&["0x127 -> number int 6", "0x227 -> number int 5"])
        );
        assert_ne!(
            recorded,
            compute_digests(&["0x127 -> number int 5", "0x327 -> number int 6"])
        );
        assert_ne!(recorded, compute_digests(&["0x127 -> number int 5"]));
    }
}
