//! The options that describe a process.

use objtag::inference::ProcessConstraints;
use objtag::suite::{Grade, Request, Rule, Setting, oracle};
use objtag::text::{PartialPermutation, parse_hex, parse_target_description};
use objtag::{ParameterError, Target};

#[derive(clap::Args, Clone, Copy)]
pub struct ProcessArgs {
    /// The platform, such as "iOS 17.2", "macOS 14 Intel" or arm64-apple-ios17.2. The version is that
    /// of the OS that ran the process, not the deployment target. It defaults to the latest
    #[arg(long, value_parser = parse_target_description)]
    pub target: Option<Target>,

    /// The process's objc_debug_taggedpointer_obfuscator. If omitted, it is unknown, not zero
    #[arg(long, value_name = "HEX", value_parser = parse_hex)]
    pub obfuscator: Option<u64>,

    /// The process's objc_debug_tag60_permutations, such as 3,0,6,1,5,2,4,7, with ? for an unknown
    /// entry. If omitted, it is the identity if the obfuscator is 0, and otherwise unknown
    #[arg(long, value_name = "LIST")]
    pub permutation: Option<PartialPermutation>,
}

impl ProcessArgs {
    pub fn to_constraints(self) -> Result<ProcessConstraints, ParameterError> {
        ProcessConstraints::new(self.target, self.obfuscator, self.permutation)
    }
}

/// Returns the rule that decides `request` on `target`, if no source or observation confirms it.
pub fn find_inferred_rule(target: Target, request: Request) -> Option<&'static Rule> {
    let rule = oracle::build_case(&Setting::unobfuscated(target), request).rule;
    (rule.grade == Grade::Inferred).then_some(rule)
}
