//! Constructors for the unit tests of the harness.

use super::capabilities::Capabilities;
use super::config::RunConfig;
use super::input::TestInput;
use super::outcome::{ExecutionError, ExecutionErrorKind, Outcome};
use super::verdict::CaseResult;
use crate::suite::{Answer, Request, Setting, oracle};

/// The configuration of an implementation that declares everything, and then `declaration_lines`.
pub fn make_config(declaration_lines: &[&str]) -> RunConfig {
    let mut capabilities = Capabilities::all("test");
    for line in declaration_lines {
        capabilities.parse_line(line).unwrap();
    }
    RunConfig::new(capabilities, None).unwrap()
}

pub fn make_error(kind: ExecutionErrorKind) -> ExecutionError {
    ExecutionError {
        kind,
        message: kind.to_string(),
        crash_site: None,
    }
}

/// Parses `TARGET [OBFUSCATOR]: REQUEST`.
pub fn parse_input(text: &str) -> TestInput {
    let (process, request) = text.split_once(": ").unwrap();
    let obfuscator = if process.contains(' ') { "" } else { " 0x0" };
    TestInput {
        setting: Setting::parse_fields(&format!("{process}{obfuscator} 0,1,2,3,4,5,6,7")).unwrap(),
        request: Request::parse_request(request.as_bytes()).unwrap(),
    }
}

/// Parses `[ID = ]TARGET [OBFUSCATOR]: REQUEST -> REPLY`. REPLY can also be a kind of error, or `not run`.
pub fn parse_result(config: &RunConfig, text: &str) -> CaseResult {
    let (id, exchange) = text.split_once(" = ").unwrap_or(("", text));
    let (input, reply) = exchange.split_once(" -> ").unwrap();
    let outcome = match reply.parse() {
        Ok(kind) => Outcome::Error(Box::new(make_error(kind))),
        Err(_) if reply == "not run" => Outcome::NotRun,
        Err(_) => Outcome::Answer(Answer::parse_reply(reply.as_bytes()).unwrap()),
    };
    let TestInput { setting, request } = parse_input(input);
    let mut case = oracle::build_case(&setting, request);
    case.id = id.into();
    CaseResult::new(config, case, outcome)
}
