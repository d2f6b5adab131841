//! The error type of the runtime model.

use super::Class;
use crate::{Kind, ParameterError, PayloadError, error_enum};

error_enum! {
    /// An operation that would abort, crash or raise an exception in Apple's runtime, or that the model
    /// does not support.
    ///
    /// An operation that returns a `Fault` has no effect. `UnrecognizedSelector` has Foundation's message.
    #[non_exhaustive]
    pub enum Fault {
        Disabled => "tagged pointers are disabled in this process";
        Tag(error: ParameterError) => "{error}";
        TagTaken { tag: u16, old: Class, new: Class } =>
            "cannot register {new} for tag {tag}: it is already registered for {old}";
        BadAccess(word: u64) => "bad access: there is no object at {word:#x}";
        NoClass(word: u64) => "no class is registered for the tagged word {word:#x}";
        UnrecognizedSelector { class: Class, selector: &'static str, word: u64 } =>
            "-[{class} {selector}]: unrecognized selector sent to instance {word:#x}";
        Immutable(address: u64) => "the string at {address:#x} is immutable";
        OverRelease { class: Class, address: u64 } =>
            "over-release: the {class} at {address:#x} is already freed";
        UseAfterFree { class: Class, address: u64 } =>
            "use after free: the {class} at {address:#x} is already freed";
        InvalidPayload(reason: PayloadError) => "{reason}";
        UnsupportedKind(kind: Kind) => "the model does not support the kind {kind}: expected a number, a date or a string";
    }
}
