//! Object creation, reference counting and memory usage.

use super::heap::{POINTER_BYTES, Storage};
use super::{Class, Contents, Fault, Runtime};
use crate::{Date, FormatVersion, Object};

impl Runtime {
    /// Creates a number, a date or an immutable string: tagged if it fits, and otherwise on the heap.
    ///
    /// A `BOOL`, the empty string, NaN, the infinities and the distant dates are constants instead.
    ///
    /// # Errors
    ///
    /// [`Fault::UnsupportedKind`] for any other kind of object.
    pub fn create(&mut self, object: Object<'_>) -> Result<u64, Fault> {
        let box_integer = |value: i128| (Class::NUMBER, Contents::Integer(value));
        let (class, contents) = match object {
            Object::Char(value) => box_integer(value.into()),
            Object::Short(value) => box_integer(value.into()),
            Object::Int(value) => box_integer(value.into()),
            Object::Long(value) => box_integer(value.into()),
            Object::UChar(value) => box_integer(value.into()),
            Object::UShort(value) => box_integer(value.into()),
            Object::UInt(value) => box_integer(value.into()),
            Object::ULong(value) => box_integer(value.into()),
            Object::Float(value) => (Class::NUMBER, Contents::Float(value.into())),
            Object::Double(value) => (Class::NUMBER, Contents::Float(value)),
            Object::Date(seconds) => (Class::DATE, Contents::Date(seconds)),
            Object::Bool(value) => {
                return Ok(self
                    .memory
                    .intern_constant(Class::BOOLEAN, Contents::Integer(value.into())));
            }
            Object::String(text) => return Ok(self.string(text)),
            _ => return Err(Fault::UnsupportedKind(object.kind())),
        };
        Ok(self.tag_or_allocate(object, class, contents))
    }

    /// Creates an immutable string at run time, like `stringWithFormat:`.
    pub fn string(&mut self, text: &str) -> u64 {
        if text.is_empty() {
            return self.literal(text);
        }
        self.tag_or_allocate(
            Object::String(text),
            Class::STRING,
            Contents::String(text.into()),
        )
    }

    fn tag_or_allocate(&mut self, object: Object<'_>, class: Class, contents: Contents) -> u64 {
        let is_constant = match contents {
            Contents::Float(value) => !value.is_finite(),
            Contents::Date(seconds) => Date::DISTANT.contains(&seconds),
            _ => false,
        };
        match self.process().encode(object) {
            Ok(word) if self.is_enabled() => word,
            _ if is_constant => self.memory.intern_constant(class, contents),
            _ => self.memory.allocate(class, Storage::Immutable, contents),
        }
    }

    /// The literal `@"text"`, which is never tagged and never freed. Equal literals are one object.
    pub fn literal(&mut self, text: &str) -> u64 {
        self.memory
            .intern_constant(Class::CONSTANT_STRING, Contents::String(text.into()))
    }

    /// The literal `@123`. From macOS 11 and iOS 14 the compiler can make it a constant, and the model always does.
    pub fn int_literal(&mut self, value: i32) -> u64 {
        let contents = Contents::Integer(value.into());
        if self.process().format().is_at_least(FormatVersion::BigSur) {
            return self
                .memory
                .intern_constant(Class::CONSTANT_INTEGER, contents);
        }
        self.tag_or_allocate(Object::Int(value), Class::NUMBER, contents)
    }

    /// Creates an `NSMutableString`, which is never tagged.
    pub fn mutable_string(&mut self, text: &str) -> u64 {
        self.memory.allocate(
            Class::STRING,
            Storage::Mutable,
            Contents::String(text.into()),
        )
    }

    /// `[NSObject new]`
    pub fn new_object(&mut self) -> u64 {
        self.memory
            .allocate(Class::OBJECT, Storage::Immutable, Contents::Opaque)
    }

    /// Reads `word->isa` from memory, as code that does not know about tagged pointers would.
    ///
    /// # Errors
    ///
    /// [`Fault::BadAccess`] for a tagged word or any other invalid address, and [`Fault::UseAfterFree`].
    pub fn isa(&self, word: u64) -> Result<Class, Fault> {
        Ok(self.memory.get(word)?.class)
    }

    /// Whether `word` is an ordinary pointer: it is neither tagged nor `nil`.
    pub(super) fn is_address(&self, word: u64) -> bool {
        word != 0 && !self.is_tagged(word)
    }

    /// Increments the retain count, and returns `word`. It does nothing to a tagged word, a constant or `nil`.
    ///
    /// # Errors
    ///
    /// If `word` is the address of a freed object, or of no object.
    #[doc(alias = "objc_retain")]
    pub fn retain(&mut self, word: u64) -> Result<u64, Fault> {
        if self.is_address(word) {
            self.memory.retain(word)?;
        }
        Ok(word)
    }

    /// Decrements the retain count, and frees the object at zero. It does nothing to a tagged word, a
    /// constant or `nil`.
    ///
    /// # Errors
    ///
    /// [`Fault::OverRelease`] for a freed object, and [`Fault::BadAccess`] for an invalid address.
    #[doc(alias = "objc_release")]
    pub fn release(&mut self, word: u64) -> Result<(), Fault> {
        if self.is_address(word) {
            self.memory.release(word)
        } else {
            Ok(())
        }
    }

    /// The retain count according to the runtime. For a tagged word it is the word itself.
    ///
    /// # Errors
    ///
    /// If `word` is the address of a freed object, or of no object.
    #[doc(alias = "_objc_rootRetainCount")]
    pub fn root_retain_count(&self, word: u64) -> Result<u64, Fault> {
        if self.is_address(word) {
            Ok(self.memory.get(word)?.retain_count)
        } else {
            Ok(word)
        }
    }

    /// A lower bound for the memory of a reference and its object in a 64-bit process: 8 bytes for the
    /// word, and at least 16 more for an object on the heap.
    ///
    /// # Errors
    ///
    /// If `word` is the address of a freed object, or of no object.
    pub fn bytes_used(&self, word: u64) -> Result<usize, Fault> {
        if self.is_address(word) {
            Ok(POINTER_BYTES + self.memory.get(word)?.heap_bytes())
        } else {
            Ok(POINTER_BYTES)
        }
    }

    /// The bytes of all live objects on the heap. It is 0 exactly when there are none.
    pub fn heap_bytes(&self) -> usize {
        self.memory.heap_bytes()
    }
}
