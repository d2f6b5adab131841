//! Objective-C messages. The receiver's class determines whether it implements a selector. The result is
//! computed from the payload of a tagged word, or else from the simulated heap.

use super::heap::Storage;
use super::{Class, Contents, Fault, Runtime};
use crate::{Kind, NumberType, Value};

const STRING_CLASSES: &[Class] = &[Class::STRING, Class::CONSTANT_STRING, Class::TAGGED_STRING];
const NUMBER_CLASSES: &[Class] = &[Class::NUMBER, Class::CONSTANT_INTEGER, Class::BOOLEAN];
const DATE_CLASSES: &[Class] = &[Class::DATE, Class::TAGGED_DATE];
/// The tagged classes whose `retainCount` is 2^64 − 1.
const MAX_RETAIN_COUNT_CLASSES: &[Option<Class>] = &[
    Class::of(Kind::String),
    Class::of(Kind::ObjectId),
    Class::of(Kind::XpcUint64),
    Class::of(Kind::XpcInt64),
];

/// A message to `nil` does nothing, and returns 0.
impl Runtime {
    /// Returns the value of the object. For a tagged object, it does not read the heap.
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object.
    pub fn contents(&self, word: u64) -> Result<Contents, Fault> {
        let Some(class) = self.find_receiver_class(word)? else {
            return Ok(Contents::Opaque);
        };
        let Some(envelope) = self.process().unpack(word) else {
            return Ok(self.memory.get(word)?.contents.clone());
        };
        // The class defines the payload format, so a class that the caller registered has no known value.
        if envelope.tag().class_name() != Some(class.name()) {
            return Ok(Contents::Opaque);
        }
        Ok(match envelope.decode().map_err(Fault::InvalidPayload)? {
            Value::Number(number) => match number.ty() {
                NumberType::Float | NumberType::Double => Contents::Float(number.value() as f64),
                _ => Contents::Integer(number.value().into()),
            },
            Value::String(text) => Contents::String(text.as_str().into()),
            Value::Date(date) => Contents::Date(date.seconds()),
            _ => Contents::Opaque,
        })
    }

    /// `-intValue`: a number converted as in C, or the integer that a string starts with.
    ///
    /// Integers wrap. Strings saturate, and so do floats, for which C leaves the result undefined.
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object, or is neither a number nor a string.
    pub fn int_value(&self, word: u64) -> Result<i32, Fault> {
        Ok(
            match self.send_message(word, "intValue", &[NUMBER_CLASSES, STRING_CLASSES])? {
                Contents::Integer(value) => value as i32,
                Contents::Float(value) => value as i32,
                Contents::String(text) => parse_leading_integer(&text),
                _ => 0,
            },
        )
    }

    /// `-doubleValue`: a number converted as in C, or the decimal that a string starts with.
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object, or is neither a number nor a string.
    pub fn double_value(&self, word: u64) -> Result<f64, Fault> {
        Ok(
            match self.send_message(word, "doubleValue", &[NUMBER_CLASSES, STRING_CLASSES])? {
                Contents::Integer(value) => value as f64,
                Contents::Float(value) => value,
                Contents::String(text) => parse_leading_double(&text),
                _ => 0.0,
            },
        )
    }

    /// `-length`: the number of UTF-16 code units of a string.
    ///
    /// ```
    /// use objtag::runtime::{Launch, Runtime};
    ///
    /// let runtime = Runtime::launch(Launch::new("x86_64-apple-macos10.12".parse()?), || 0);
    /// assert_eq!(runtime.length(0x01ab_2004_f694_2ca5)?, "Intel Iris".len());
    /// assert_eq!(
    ///     runtime.length(0x127).unwrap_err().to_string(),
    ///     "-[__NSCFNumber length]: unrecognized selector sent to instance 0x127"
    /// );
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object, or is not a string.
    pub fn length(&self, word: u64) -> Result<usize, Fault> {
        Ok(
            match self.send_message(word, "length", &[STRING_CLASSES])? {
                Contents::String(text) => text.encode_utf16().count(),
                _ => 0,
            },
        )
    }

    /// `-retainCount`.
    ///
    /// | Receiver | Result |
    /// |---|---|
    /// | A tagged number | 2^63 − 1 |
    /// | A tagged string, object ID or XPC integer | 2^64 − 1 |
    /// | A CoreFoundation constant: a `BOOL`, NaN or an infinity | 2^60 − 1 |
    /// | Any other constant | 2^64 − 1 |
    /// | Anything else | [`Self::root_retain_count`] |
    ///
    /// # Errors
    ///
    /// If `word` is not a live object, or its tag has no class.
    pub fn retain_count(&self, word: u64) -> Result<u64, Fault> {
        match self.find_receiver_class(word)? {
            Some(Class::NUMBER) if self.is_tagged(word) => Ok(i64::MAX as u64),
            class if MAX_RETAIN_COUNT_CLASSES.contains(&class) => Ok(u64::MAX),
            Some(Class::NUMBER | Class::BOOLEAN) if self.has_storage(word, Storage::Constant) => {
                Ok((1 << 60) - 1)
            }
            _ if self.has_storage(word, Storage::Constant) => Ok(u64::MAX),
            _ => self.root_retain_count(word),
        }
    }

    /// `-copy`: the receiver, retained. A mutable string gives a new immutable one, tagged if it fits.
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object, or is not a number, a date or a string.
    pub fn copy(&mut self, word: u64) -> Result<u64, Fault> {
        match self.send_message(
            word,
            "copyWithZone:",
            &[NUMBER_CLASSES, DATE_CLASSES, STRING_CLASSES],
        )? {
            Contents::String(text) if self.has_storage(word, Storage::Mutable) => {
                Ok(self.string(&text))
            }
            _ => self.retain(word),
        }
    }

    /// `-mutableCopy`: a new mutable string.
    ///
    /// # Errors
    ///
    /// If `word` is not a live, valid object, or is not a string.
    pub fn mutable_copy(&mut self, word: u64) -> Result<u64, Fault> {
        Ok(
            match self.send_message(word, "mutableCopyWithZone:", &[STRING_CLASSES])? {
                Contents::String(text) => self.mutable_string(&text),
                _ => 0,
            },
        )
    }

    /// `-appendString:`
    ///
    /// # Errors
    ///
    /// If `word` is not a live mutable string. A tagged string does not implement the selector.
    pub fn append(&mut self, word: u64, suffix: &str) -> Result<(), Fault> {
        match self.send_message(
            word,
            "appendString:",
            &[&[Class::STRING, Class::CONSTANT_STRING]],
        )? {
            Contents::String(text) if self.has_storage(word, Storage::Mutable) => {
                self.memory.get_mut(word)?.contents = Contents::String(text + suffix);
                Ok(())
            }
            Contents::String(_) => Err(Fault::Immutable(word)),
            _ => Ok(()),
        }
    }

    fn has_storage(&self, word: u64, storage: Storage) -> bool {
        self.memory
            .get(word)
            .is_ok_and(|instance| instance.storage == storage)
    }

    /// Returns the class of the receiver `word`, or `None` for `nil`.
    fn find_receiver_class(&self, word: u64) -> Result<Option<Class>, Fault> {
        match self.class_of(word)? {
            None if word != 0 => Err(Fault::NoClass(word)),
            class => Ok(class),
        }
    }

    /// Returns the contents of `word`, if its class is in `implementers`, the classes that implement `selector`.
    fn send_message(
        &self,
        word: u64,
        selector: &'static str,
        implementers: &[&[Class]],
    ) -> Result<Contents, Fault> {
        match self.find_receiver_class(word)? {
            Some(class) if !implementers.iter().any(|classes| classes.contains(&class)) => {
                Err(Fault::UnrecognizedSelector {
                    class,
                    selector,
                    word,
                })
            }
            _ => self.contents(word),
        }
    }
}

/// Parses the integer at the start of `text` as `CFStringGetIntValue` does. White space may precede
/// and follow the sign. The result saturates, and is 0 if there is no digit.
fn parse_leading_integer(text: &str) -> i32 {
    let text = text.trim_start();
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start();
    let digits = unsigned.chars().map_while(|c| c.to_digit(10));
    digits.fold(0, |value: i32, digit| {
        value.saturating_mul(10).saturating_add(sign * digit as i32)
    })
}

/// Parses the longest decimal at the start of `text`, after white space. Returns 0 if there is none.
fn parse_leading_double(text: &str) -> f64 {
    let text = text.trim_start();
    let end = text
        .find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
        .unwrap_or(text.len());
    (1..=end)
        .rev()
        .find_map(|end| text[..end].parse().ok())
        .unwrap_or(0.0)
}
