//! Runs libFuzzer on a C adapter that is linked with it. All of objtag's `unsafe` code is here.
//!
//! With `OBJTAG_GUIDED` defined, the adapter's `objtag_serve` calls [`objtag_guided`] instead of reading
//! standard input. Requests and replies use the protocol's text format, so the adapter runs unchanged.

use objtag::harness::{Capabilities, GuidedFuzzer, Outcome, TestInput};
use objtag::suite::{Answer, Setting};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::io::Write;

type Exchange = unsafe extern "C" fn(request: *const c_char, reply: *mut *const c_char) -> usize;
type FuzzTarget = unsafe extern "C" fn(data: *const u8, size: usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        argc: *mut c_int,
        argv: *mut *mut *mut c_char,
        target: FuzzTarget,
    ) -> c_int;
    fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> c_int;
}

struct LinkedAdapter {
    fuzzer: GuidedFuzzer,
    exchange: Exchange,
    needs_runtime: bool,
    /// The last process that was sent, and whether the adapter supports it.
    process: Option<(Setting, bool)>,
    /// The next request, without its NUL terminator.
    request_line: Vec<u8>,
}

thread_local!(static ADAPTER: RefCell<Option<LinkedAdapter>> = const { RefCell::new(None) });

impl LinkedAdapter {
    /// Sends and clears `request_line`, and returns the reply.
    fn send_request(&mut self) -> &[u8] {
        let mut reply = std::ptr::null();
        self.request_line.push(0);
        // SAFETY: the request ends in NUL. `exchange` returns a reply of `length` bytes that is valid until
        // the next call, which the borrow of `self` prevents.
        unsafe {
            let length = (self.exchange)(self.request_line.as_ptr().cast(), &mut reply);
            self.request_line.clear();
            std::slice::from_raw_parts(reply.cast(), length)
        }
    }

    /// Executes `input`, and returns whether the reply is an unexpected failure.
    fn run_case(&mut self, input: &TestInput) -> bool {
        let TestInput { setting, request } = input;
        if self.process.is_none_or(|(current, _)| current != *setting) {
            self.request_line.extend_from_slice(b"process ");
            self.request_line
                .extend_from_slice(setting.format_fields().as_bytes());
            let mut is_supported = self.send_request() == b"ok";
            if self.needs_runtime {
                for request in setting.runtime_requests() {
                    self.request_line.extend_from_slice(request.as_bytes());
                    is_supported &= self.send_request() == b"ok";
                }
            }
            self.process = Some((*setting, is_supported));
        }
        if self.process.is_some_and(|(_, is_supported)| !is_supported) {
            return self
                .fuzzer
                .is_new_failure(input, Outcome::Answer(Answer::Unsupported));
        }
        request.write_request(&mut self.request_line);
        let answer =
            Answer::parse_reply(self.send_request()).filter(|answer| answer.is_valid_for(request));
        answer.is_none_or(|answer| self.fuzzer.is_new_failure(input, Outcome::Answer(answer)))
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ADAPTER.with_borrow_mut(|adapter| {
        let adapter = adapter
            .as_mut()
            .expect("objtag_guided sets ADAPTER before it starts libFuzzer");
        // On abort, libFuzzer saves the input, and the launcher reports it.
        if adapter.fuzzer.decode_input(bytes).is_some_and(|input| {
            !adapter.fuzzer.is_in_crashing_group(&input) && adapter.run_case(&input)
        }) {
            std::process::abort();
        }
    });
});

/// Fuzzes the adapter. `OBJTAG_FUZZER_ARGUMENTS` holds libFuzzer's arguments, one per line.
///
/// # Safety
///
/// `declaration` must be a NUL-terminated string, and `exchange` must meet the contract that
/// `objtag_adapter.h` documents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objtag_guided(declaration: *const c_char, exchange: Exchange) -> c_int {
    // SAFETY: the declaration is a C string.
    let declaration = unsafe { CStr::from_ptr(declaration) }.to_string_lossy();
    let mut capabilities = Capabilities::new("", []);
    let parse_result = declaration
        .lines()
        .try_for_each(|line| capabilities.parse_line(line))
        .map_err(|error| error.to_string());
    let needs_runtime = capabilities.runtime;
    match parse_result.and_then(|()| {
        GuidedFuzzer::from_environment(capabilities).map_err(|error| error.to_string())
    }) {
        Ok(fuzzer) => ADAPTER.set(Some(LinkedAdapter {
            fuzzer,
            exchange,
            needs_runtime,
            process: None,
            request_line: Vec::new(),
        })),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "{error}");
            return 2;
        }
    }
    let arguments = std::env::var("OBJTAG_FUZZER_ARGUMENTS").unwrap_or_default();
    let arguments = ["guided"].into_iter().chain(arguments.lines());
    let mut pointers = Vec::from_iter(
        arguments
            .filter_map(|text| CString::new(text).ok())
            .map(CString::into_raw),
    );
    let (mut argc, mut argv) = (pointers.len() as c_int, pointers.as_mut_ptr());
    // SAFETY: `argv` points to `argc` C strings, which are never freed.
    unsafe { LLVMFuzzerRunDriver(&mut argc, &mut argv, LLVMFuzzerTestOneInput) }
}
