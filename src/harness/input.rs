//! The input of one case: a request, and the process that it applies to.

use crate::suite::{Case, Request, Setting};
use std::fmt;

/// A request and the process that it applies to: a case without its expected reply.
#[derive(Clone, Debug, PartialEq)]
pub struct TestInput {
    /// The target, obfuscator and permutation.
    pub setting: Setting,
    /// The operation and its argument.
    pub request: Request,
}

impl From<&Case> for TestInput {
    fn from(case: &Case) -> Self {
        Self {
            setting: case.setting,
            request: case.request.clone(),
        }
    }
}

/// `PROCESS: REQUEST` in the protocol's syntax. Stored digests hash this text, so it must not change.
impl fmt::Display for TestInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut request = Vec::new();
        self.request.write_request(&mut request);
        let request = String::from_utf8_lossy(&request);
        write!(f, "{}: {request}", self.setting.format_fields())
    }
}
