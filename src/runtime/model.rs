//! [`Runtime`], with its equivalents of the runtime's functions for tagged pointers and classes.

use super::classes::ClassTable;
use super::heap::Memory;
use super::{Class, DebugVariables, Fault, Launch};
use crate::{Envelope, Kind, Process, Slot, Tag};

/// The kinds whose classes are registered in every process.
const DEFAULT_KINDS: &[Kind] = &[Kind::Number, Kind::String, Kind::Date];

/// One running process: its obfuscation, its class table and a simulated heap.
///
/// An object is a `u64`, as in a real process, and 0 is `nil`. A method that creates an object returns
/// a reference that the caller owns.
///
/// ```
/// use objtag::Object;
/// use objtag::runtime::{Class, Launch, Runtime};
///
/// let launch = Launch::new("x86_64-apple-macos10.14".parse()?);
/// let mut runtime = Runtime::launch(launch, || 0x56b1_9f9c_2784_8d66);
///
/// let small = runtime.create(Object::Int(123))?;
/// assert_eq!(small, 0x56b1_9f9c_2784_f641);
/// assert_eq!(runtime.class_of(small)?, Some(Class::NUMBER));
/// assert_eq!((runtime.int_value(small)?, runtime.bytes_used(small)?), (123, 8));
///
/// let large = runtime.create(Object::Long(1 << 55))?;
/// assert_eq!((runtime.is_tagged(large), runtime.bytes_used(large)?), (false, 24));
/// runtime.release(large)?;
/// assert!(runtime.release(large).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Runtime {
    process: Process,
    enabled: bool,
    table: ClassTable,
    pub(super) memory: Memory,
}

impl Runtime {
    /// Starts a process, and registers Foundation's classes for tagged numbers, strings and dates.
    ///
    /// `random` must return 64 random bits. If the process is obfuscated it is called once for the
    /// obfuscator, and on the split layout once more for the permutation.
    pub fn launch(launch: Launch, random: impl FnMut() -> u64) -> Self {
        Self::with_classes(
            launch.generate_process(random),
            launch.disable_tagged_pointers,
            DEFAULT_KINDS,
        )
    }

    /// Like [`Self::launch`], for a process whose obfuscator and permutation are already known.
    pub fn new(process: Process) -> Self {
        Self::with_classes(process, false, DEFAULT_KINDS)
    }

    /// Like [`Self::new`], but registers the [class](Class::of) of every kind that the format has.
    pub fn with_every_class(process: Process) -> Self {
        Self::with_classes(process, false, Kind::ALL)
    }

    fn with_classes(process: Process, disabled: bool, kinds: &[Kind]) -> Self {
        let format = process.format();
        let enabled = format.layout().is_some() && !disabled;
        let mut runtime = Self {
            process,
            enabled,
            table: ClassTable::EMPTY,
            memory: Memory::default(),
        };
        for tag in kinds.iter().filter_map(|&kind| Tag::for_kind(format, kind)) {
            if let Ok(slot) = runtime.compute_slot(tag.number()) {
                runtime.table.set(slot, Class::of(tag.kind()));
            }
        }
        runtime
    }

    /// The codec for this process's words.
    pub const fn process(&self) -> &Process {
        &self.process
    }

    /// Whether the process has tagged pointers.
    #[doc(alias = "_objc_taggedPointersEnabled")]
    pub const fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Whether `word` has the tag bit. As in Apple's runtime, this ignores the class table, and whether tagged pointers are disabled.
    #[doc(alias = "_objc_isTaggedPointer")]
    pub const fn is_tagged(&self, word: u64) -> bool {
        self.process.format().is_tagged(word)
    }

    /// Returns the word for `tag` and `payload`. As in Apple's runtime, a payload that is too wide is truncated.
    ///
    /// # Errors
    ///
    /// If tagged pointers are disabled, or the format has no such tag. Apple's runtime checks neither.
    #[doc(alias = "_objc_makeTaggedPointer")]
    pub fn make(&self, tag: u16, payload: u64) -> Result<u64, Fault> {
        if !self.enabled {
            return Err(Fault::Disabled);
        }
        let width = Tag::new(self.process.format(), tag)
            .map_err(Fault::Tag)?
            .payload_bits();
        self.process
            .pack(tag, payload % (1 << width))
            .map_err(Fault::Tag)
    }

    /// The tag of `word`, if it is tagged.
    #[doc(alias = "_objc_getTaggedPointerTag")]
    pub fn tag(&self, word: u64) -> Option<u16> {
        self.process
            .unpack(word)
            .map(|envelope| envelope.tag().number())
    }

    /// The payload of `word`, zero-extended, if it is tagged.
    #[doc(alias = "_objc_getTaggedPointerValue")]
    pub fn value(&self, word: u64) -> Option<u64> {
        self.process.unpack(word).map(Envelope::payload)
    }

    /// The payload of `word`, sign-extended, if it is tagged.
    #[doc(alias = "_objc_getTaggedPointerSignedValue")]
    pub fn signed_value(&self, word: u64) -> Option<i64> {
        self.process.unpack(word).map(Envelope::signed_payload)
    }

    /// Registers `class` for `tag`. `None` unregisters the current class.
    ///
    /// ```
    /// use objtag::runtime::{Class, Launch, Runtime};
    ///
    /// let mut runtime = Runtime::launch(Launch::new("arm64-apple-ios17".parse()?), || 0x1234_5678);
    /// let color = Some(Class::new("UIColor"));
    /// runtime.register_class(17, color)?;
    /// assert_eq!(runtime.class_of(runtime.make(17, 0xff)?)?, color);
    /// assert!(runtime.register_class(3, color).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Where Apple's runtime aborts: tagged pointers are disabled, or `tag` is invalid or has another class.
    #[doc(alias = "_objc_registerTaggedPointerClass")]
    pub fn register_class(&mut self, tag: u16, class: Option<Class>) -> Result<(), Fault> {
        let slot = self.compute_slot(tag)?;
        if let (Some(old), Some(new)) = (self.table.get(slot), class)
            && old != new
        {
            return Err(Fault::TagTaken { tag, old, new });
        }
        self.table.set(slot, class);
        Ok(())
    }

    /// The class of `tag`, or `None` if the tag is unregistered, reserved or out of range.
    #[doc(alias = "_objc_getClassForTag")]
    pub fn class_for_tag(&self, tag: u16) -> Option<Class> {
        self.table.get(self.compute_slot(tag).ok()?)
    }

    /// Returns the class in the slot of a tagged word, the `isa` of any other object, or `None` for `nil`.
    ///
    /// # Errors
    ///
    /// If `word` is the address of a freed object, or of no object.
    #[doc(alias = "object_getClass")]
    pub fn class_of(&self, word: u64) -> Result<Option<Class>, Fault> {
        match self.process.slot(word) {
            Some(slot) => Ok(self.table.get(slot)),
            None if word == 0 => Ok(None),
            None => self.isa(word).map(Some),
        }
    }

    fn compute_slot(&self, tag: u16) -> Result<Slot, Fault> {
        Ok(self
            .process
            .slot(self.make(tag, 0)?)
            .expect("`make` returns a tagged word"))
    }

    /// The variables that a debugger would read.
    pub fn debug_variables(&self) -> DebugVariables {
        let variables = DebugVariables::from_process(&self.process);
        if self.enabled {
            variables
        } else {
            variables.disabled()
        }
    }

    /// The basic class table, indexed by [`Slot::basic`]: 8 entries on the split layout, and otherwise 16.
    #[doc(alias = "objc_debug_taggedpointer_classes")]
    pub fn classes(&self) -> &[Option<Class>] {
        let is_split = self.process.format().has_permutation();
        &self.table.basic[..if is_split { 8 } else { 16 }]
    }

    /// The extended class table, indexed by [`Slot::extended`].
    #[doc(alias = "objc_debug_taggedpointer_ext_classes")]
    pub const fn ext_classes(&self) -> &[Option<Class>; 256] {
        &self.table.extended
    }
}
