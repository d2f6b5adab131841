//! Model-based testing of `Runtime`: it must agree with a map of objects and a map of classes.

use crate::codec::predict_decoded_date;
use arbitrary::{Arbitrary, Result, Unstructured};
use objtag::runtime::{Class, Contents, Fault, Launch, Runtime};
use objtag::text::EncodeInput;
use objtag::{Format, Kind, Tag, Target, Version, generators};
use std::collections::BTreeMap;

/// A simulated program: its launch options, the random bits for its launch, and its operations.
#[derive(Clone, Debug)]
pub struct Program {
    launch: Launch,
    random_values: [u64; 2],
    operations: Vec<Operation>,
}

/// A `u8` argument selects one of the objects created so far, which may have been freed.
#[derive(Clone, Debug)]
enum Operation {
    Create(EncodeInput),
    Literal(String),
    MutableString(String),
    NewObject,
    Retain(u8),
    Release(u8),
    Copy(u8),
    MutableCopy(u8),
    Append(u8, String),
    Register(u16, Option<Class>),
    /// Sends messages to an arbitrary word.
    SendToWord(u64),
}

impl Arbitrary<'_> for Program {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let target: Target = u.arbitrary()?;
        let [
            has_other_sdk,
            disable_tagged_pointers,
            disable_tag_obfuscation,
        ] = u.arbitrary::<[u8; 3]>()?.map(|byte| byte % 8 == 7);
        let launch = Launch {
            target,
            sdk: if has_other_sdk {
                Version::new(u.int_in_range(0..=26)?, u.int_in_range(0..=16)?)
            } else {
                target.version()
            },
            disable_tagged_pointers,
            disable_tag_obfuscation,
        };
        let (random_values, mut operations) = (u.arbitrary()?, Vec::new());
        while !u.is_empty() && operations.len() < 64 {
            operations.push(arbitrary_operation(u, target.format())?);
        }
        Ok(Self {
            launch,
            random_values,
            operations,
        })
    }
}

fn arbitrary_operation(u: &mut Unstructured<'_>, format: Format) -> Result<Operation> {
    let arbitrary_text =
        |u: &mut Unstructured<'_>| match generators::arbitrary_input(u, format, Kind::String)? {
            EncodeInput::String(text) => Ok(text),
            _ => Err(arbitrary::Error::IncorrectFormat),
        };
    Ok(match u.int_in_range(0..=15)? {
        0 | 1 => Operation::Create(generators::arbitrary_input(u, format, Kind::Number)?),
        2 | 3 => Operation::Create(generators::arbitrary_input(u, format, Kind::String)?),
        4 => Operation::Create(generators::arbitrary_input(u, format, Kind::Date)?),
        5 => Operation::Literal(arbitrary_text(u)?),
        6 => Operation::MutableString(arbitrary_text(u)?),
        7 => Operation::NewObject,
        8 => Operation::Retain(u.arbitrary()?),
        9 | 10 => Operation::Release(u.arbitrary()?),
        11 => Operation::Copy(u.arbitrary()?),
        12 => Operation::MutableCopy(u.arbitrary()?),
        13 => Operation::Append(u.arbitrary()?, arbitrary_text(u)?),
        14 => Operation::Register(
            *u.choose(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 135, 136, 263, 264])?,
            *u.choose(&[None, Some(Class::new("A")), Some(Class::new("B"))])?,
        ),
        _ => Operation::SendToWord(generators::arbitrary_bits(u)?),
    })
}

/// How long an object lives.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Lifetime {
    /// It is tagged, or a constant.
    Static,
    RetainCount(u64),
}

#[derive(Clone, Debug)]
struct Entry {
    contents: Contents,
    lifetime: Lifetime,
    mutable: bool,
}

struct Model {
    runtime: Runtime,
    objects: BTreeMap<u64, Entry>,
    classes: BTreeMap<u16, Class>,
}

/// Runs the program and asserts that each live object has its expected contents, that using a freed
/// object fails, and that no object leaks.
pub fn check_runtime(
    Program {
        launch,
        random_values,
        operations,
    }: Program,
) {
    let mut random_values = random_values.into_iter();
    let runtime = Runtime::launch(launch, || {
        random_values
            .next()
            .expect("a launch calls `random` at most twice")
    });
    let format = launch.target.format();
    assert_eq!(
        runtime.is_enabled(),
        format.layout().is_some() && !launch.disable_tagged_pointers
    );
    let decoder = runtime
        .debug_variables()
        .process(format)
        .expect("a runtime's variables are consistent");
    assert!(decoder == *runtime.process() || !runtime.is_enabled());

    let foundation =
        [Kind::Number, Kind::String, Kind::Date].map(|kind| Tag::for_kind(format, kind));
    let classes = foundation
        .into_iter()
        .flatten()
        .filter(|_| runtime.is_enabled());
    let classes = classes
        .filter_map(|tag| Some((tag.number(), Class::new(tag.class_name()?))))
        .collect();
    let mut model = Model {
        runtime,
        objects: BTreeMap::new(),
        classes,
    };
    model.new_object();
    for operation in operations {
        model.apply(operation);
        model
            .objects
            .iter()
            .for_each(|(&word, entry)| assert_matches_entry(&model.runtime, word, entry));
    }
    for (&word, entry) in &model.objects {
        if let Lifetime::RetainCount(count) = entry.lifetime {
            assert!(count == 0 || model.runtime.heap_bytes() >= 16);
            (0..count).for_each(|_| {
                model
                    .runtime
                    .release(word)
                    .expect("the map holds this reference")
            });
        }
    }
    assert_eq!(model.runtime.heap_bytes(), 0, "an object leaked");
}

fn assert_matches_entry(runtime: &Runtime, word: u64, entry: &Entry) {
    if entry.lifetime == Lifetime::RetainCount(0) {
        return assert!(matches!(
            runtime.contents(word),
            Err(Fault::UseAfterFree { .. })
        ));
    }
    let actual = runtime.contents(word).expect("the object is alive");
    let is_equal = match (&entry.contents, &actual) {
        (Contents::Float(a), Contents::Float(b)) => {
            a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
        }
        (Contents::Date(a), Contents::Date(b)) => a.to_bits() == b.to_bits(),
        (expected, actual) => expected == actual,
    };
    assert!(is_equal, "{entry:?} has the contents {actual:?}");
    match &entry.contents {
        Contents::String(text) => {
            assert_eq!(
                runtime.length(word),
                Ok(text.chars().map(char::len_utf16).sum())
            )
        }
        _ => assert!(matches!(
            runtime.length(word),
            Err(Fault::UnrecognizedSelector { .. })
        )),
    }
    if let Contents::Integer(value) = entry.contents {
        assert_eq!(
            (runtime.int_value(word), runtime.double_value(word)),
            (Ok(value as i32), Ok(value as f64))
        );
    }
    match entry.lifetime {
        Lifetime::RetainCount(count) => assert_eq!(runtime.retain_count(word), Ok(count)),
        Lifetime::Static => assert_eq!(runtime.bytes_used(word), Ok(8)),
    }
    assert_eq!(runtime.isa(word).is_err(), runtime.is_tagged(word));
}

impl Model {
    fn apply(&mut self, operation: Operation) {
        match operation {
            Operation::Create(input) => {
                let word = self.runtime.create(
                    input
                        .as_object()
                        .expect("an encodable kind has an `Object`"),
                );
                self.record_created(word.expect("these kinds are modelled"), input);
            }
            Operation::Literal(text) => {
                let word = self.runtime.literal(&text);
                self.record_object(word, Contents::String(text), Lifetime::Static, false);
            }
            Operation::MutableString(text) => {
                let word = self.runtime.mutable_string(&text);
                self.record_object(word, Contents::String(text), Lifetime::RetainCount(1), true);
            }
            Operation::NewObject => self.new_object(),
            Operation::Retain(selector) => {
                let (word, _, alive) = self.select_object(selector);
                assert_eq!(self.runtime.retain(word).ok(), alive.then_some(word));
                self.adjust_retain_count(word, 1);
            }
            Operation::Release(selector) => {
                let (word, _, alive) = self.select_object(selector);
                match self.runtime.release(word) {
                    Ok(()) => assert!(alive),
                    Err(fault) => assert!(!alive && matches!(fault, Fault::OverRelease { .. })),
                }
                self.adjust_retain_count(word, -1);
            }
            Operation::Copy(selector) => {
                let (word, entry, alive) = self.select_object(selector);
                let copy = self.runtime.copy(word);
                assert_eq!(copy.is_ok(), alive && entry.contents != Contents::Opaque);
                match (copy, entry.contents) {
                    (Ok(copy), Contents::String(text)) if entry.mutable => {
                        self.record_created(copy, EncodeInput::String(text))
                    }
                    (Ok(copy), _) => {
                        assert_eq!(copy, word);
                        self.adjust_retain_count(word, 1);
                    }
                    (Err(_), _) => {}
                }
            }
            Operation::MutableCopy(selector) => {
                let (word, entry, alive) = self.select_object(selector);
                let copy = self.runtime.mutable_copy(word);
                assert_eq!(
                    copy.is_ok(),
                    alive && matches!(entry.contents, Contents::String(_))
                );
                if let Ok(copy) = copy {
                    self.record_object(copy, entry.contents, Lifetime::RetainCount(1), true);
                }
            }
            Operation::Append(selector, suffix) => {
                let (word, entry, alive) = self.select_object(selector);
                assert_eq!(
                    self.runtime.append(word, &suffix).is_ok(),
                    alive && entry.mutable
                );
                if let (true, Contents::String(text)) = (entry.mutable, &entry.contents) {
                    self.objects.insert(
                        word,
                        Entry {
                            contents: Contents::String(format!("{text}{suffix}")),
                            ..entry
                        },
                    );
                }
            }
            Operation::Register(tag, class) => self.register(tag, class),
            Operation::SendToWord(word) => {
                let known =
                    word == 0 || self.runtime.is_tagged(word) || self.objects.contains_key(&word);
                let replies = [
                    self.runtime.int_value(word).err(),
                    self.runtime.length(word).err(),
                ];
                assert_eq!(
                    replies.map(|fault| fault == Some(Fault::BadAccess(word))),
                    [!known; 2]
                );
            }
        }
    }

    fn new_object(&mut self) {
        let word = self.runtime.new_object();
        self.record_object(word, Contents::Opaque, Lifetime::RetainCount(1), false);
    }

    /// Checks the `word` that the runtime created for `input`, and records it.
    fn record_created(&mut self, word: u64, input: EncodeInput) {
        let encoded = input
            .as_object()
            .and_then(|object| self.runtime.process().encode(object).ok());
        let tagged = encoded.filter(|_| self.runtime.is_enabled());
        assert_eq!(self.runtime.is_tagged(word).then_some(word), tagged);
        let (contents, is_constant) = match input {
            EncodeInput::Float(value) => (Contents::Float(value.into()), !value.is_finite()),
            EncodeInput::Double(value) => (Contents::Float(value), !value.is_finite()),
            EncodeInput::Date(seconds) => (
                Contents::Date(if tagged.is_some() {
                    predict_decoded_date(self.runtime.process(), seconds)
                } else {
                    seconds
                }),
                [63_113_904_000.0, -63_114_076_800.0].contains(&seconds),
            ),
            EncodeInput::Bool(value) => (Contents::Integer(value.into()), true),
            EncodeInput::String(ref text) => (Contents::String(text.clone()), text.is_empty()),
            _ => (
                Contents::Integer(input.as_integer().expect("the rest are integers")),
                false,
            ),
        };
        let lifetime = if is_constant || tagged.is_some() {
            Lifetime::Static
        } else {
            Lifetime::RetainCount(1)
        };
        self.record_object(word, contents, lifetime, false);
    }

    fn record_object(&mut self, word: u64, contents: Contents, lifetime: Lifetime, mutable: bool) {
        if let Some(earlier) = self.objects.insert(
            word,
            Entry {
                contents,
                lifetime,
                mutable,
            },
        ) {
            assert_eq!(
                (earlier.lifetime, lifetime),
                (Lifetime::Static, Lifetime::Static),
                "two objects share {word:#x}"
            );
            assert_matches_entry(&self.runtime, word, &earlier);
        }
    }

    /// Returns the word and the entry of an object, and whether it is alive.
    fn select_object(&self, selector: u8) -> (u64, Entry, bool) {
        let (&word, entry) = self
            .objects
            .iter()
            .cycle()
            .nth(selector.into())
            .expect("there is a first object");
        (
            word,
            entry.clone(),
            entry.lifetime != Lifetime::RetainCount(0),
        )
    }

    fn adjust_retain_count(&mut self, word: u64, change: i64) {
        if let Some(Entry {
            lifetime: Lifetime::RetainCount(count @ 1..),
            ..
        }) = self.objects.get_mut(&word)
        {
            *count = count.wrapping_add_signed(change);
        }
    }

    fn register(&mut self, tag: u16, class: Option<Class>) {
        let old = self.classes.get(&tag).copied();
        // Never unregister Foundation's classes: the tagged objects in `self.objects` are their instances.
        if class.is_none()
            && matches!(
                old,
                Some(Class::NUMBER | Class::TAGGED_STRING | Class::TAGGED_DATE)
            )
        {
            return;
        }
        let exists =
            self.runtime.is_enabled() && Tag::new(self.runtime.process().format(), tag).is_ok();
        let allowed = exists && (old.is_none() || class.is_none() || old == class);
        assert_eq!(self.runtime.register_class(tag, class).is_ok(), allowed);
        match class {
            Some(class) if allowed => _ = self.classes.insert(tag, class),
            None => _ = self.classes.remove(&tag),
            Some(_) => {}
        }
        for tag in self.classes.keys().copied().chain([tag]) {
            let class = self.classes.get(&tag).copied();
            assert_eq!(self.runtime.class_for_tag(tag), class);
            let actual = self
                .runtime
                .make(tag, u64::MAX)
                .and_then(|word| self.runtime.class_of(word));
            assert_eq!(actual.ok().flatten(), class);
        }
    }
}
