//! Properties of the oracle, the adapter protocol and vector files.

use super::text::assert_printable;
use arbitrary::{Arbitrary, Result, Unstructured};
use objtag::suite::{self, Answer, Request, Setting, run_reference};
use objtag::{Format, Kind, generators};

/// A setting and a request.
#[derive(Clone)]
pub struct RequestCase(pub Setting, pub Request);

impl std::fmt::Debug for RequestCase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} with {}", self.1, self.0)
    }
}

impl Arbitrary<'_> for RequestCase {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let setting: Setting = u.arbitrary()?;
        let (process, format) = (setting.process(), setting.process().format());
        let kind = *u.choose(Kind::ALL)?;
        let request = match u.arbitrary::<u8>()? % 8 {
            0 => Request::Decode(generators::arbitrary_word(u, process)?),
            1 => Request::Unpack(generators::arbitrary_word(u, process)?),
            2 if u.arbitrary()? => Request::Class(generators::arbitrary_word(u, process)?),
            2 => Request::Slot(generators::arbitrary_word(u, process)?),
            3..6 if format != Format::NONE => {
                Request::Encode(generators::arbitrary_input(u, format, kind)?)
            }
            _ => Request::Decode(generators::arbitrary_object_word(u, process, kind)?),
        };
        Ok(Self(setting, request))
    }
}

/// The codec agrees with the oracle, which reads the format from the spec.
pub fn check_oracle(RequestCase(setting, request): RequestCase) {
    let (process, case) = (
        setting.process(),
        suite::oracle::build_case(&setting, request),
    );
    assert_eq!(
        run_reference(process, &case.request),
        case.expected,
        "{} with {setting}",
        case.request
    );
    if let Request::Decode(word) = case.request {
        let canonical = process
            .unpack(word)
            .is_none_or(|envelope| envelope.check_canonical().is_ok());
        assert_eq!(canonical, case.canonical, "{} with {setting}", case.request);
    }
}

/// Inserts `text` into `valid` position an offset derived from `position`. If the top bit of `position` is set, the rest of
/// `valid` is dropped. The valid prefix lets the input reach the later stages of a parser.
pub(crate) fn splice_bytes(valid: &[u8], position: u16, text: &[u8]) -> Vec<u8> {
    let (before, after) = valid.split_at(usize::from(position) % (valid.len() + 1));
    [
        before,
        text,
        if position & 0x8000 == 0 { after } else { &[] },
    ]
    .concat()
}

/// Requests, replies and declarations round-trip through the protocol. A corrupted line causes no panic,
/// and a reply that it parses to round-trips too.
pub fn check_protocol((RequestCase(setting, request), position, text): (RequestCase, u16, &[u8])) {
    let to_line = |write: &dyn Fn(&mut Vec<u8>)| {
        let mut line = Vec::new();
        write(&mut line);
        line
    };
    let line = to_line(&|line| request.write_request(line));
    assert_eq!(
        Request::parse_request(&line).map(|reparsed| reparsed.to_string()),
        Some(request.to_string())
    );
    if let Some(request) = Request::parse_request(&splice_bytes(&line, position, text)) {
        run_reference(setting.process(), &request);
    }

    let answer = run_reference(setting.process(), &request);
    let line = to_line(&|line| answer.write_reply(line));
    assert!(answer.is_valid_for(&request) && Answer::parse_reply(&line) == Some(answer));
    if let Some(answer) = Answer::parse_reply(&splice_bytes(&line, position, text)) {
        assert_printable(&answer);
        assert_eq!(
            Answer::parse_reply(&to_line(&|line| answer.write_reply(line))),
            Some(answer)
        );
    }
    super::harness::check_declaration(setting, position, text);
}

/// A case round-trips through a vector file. A corrupted line is rejected, or still has a case.
pub fn check_vector((RequestCase(setting, request), position, text): (RequestCase, u16, &[u8])) {
    let mut case = suite::oracle::build_case(&setting, request);
    case.id = "id".into();
    let line = suite::Vector::from_case(&case).to_json();
    let reparsed = suite::parse_vectors(&line).expect("a saved vector parses");
    let is_same_case = |reparsed: suite::Case| {
        reparsed.request.to_string() == case.request.to_string()
            && reparsed.expected == case.expected
    };
    assert!(
        reparsed[0].setting == setting && reparsed[0].cases().any(is_same_case),
        "{line}"
    );
    match suite::parse_vectors(&String::from_utf8_lossy(&splice_bytes(
        line.as_bytes(),
        position,
        text,
    ))) {
        Ok(vectors) => assert!(vectors.iter().all(|vector| vector.cases().count() > 0)),
        Err(error) => assert_printable(&error),
    }
}
