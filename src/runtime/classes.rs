//! Classes, and the two tables in which the runtime looks up the class of a tagged word.

use crate::{Kind, Slot};
use std::fmt;

/// An Objective-C class. Two are the same class when they have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(&'static str);

impl Class {
    /// The root class.
    pub const OBJECT: Self = Self("NSObject");
    /// Numbers, tagged or not.
    pub const NUMBER: Self = Self::of(Kind::Number).unwrap();
    /// Integer literals that the compiler made constants.
    pub const CONSTANT_INTEGER: Self = Self("NSConstantIntegerNumber");
    /// The two constants `@YES` and `@NO`.
    pub const BOOLEAN: Self = Self("__NSCFBoolean");
    /// Dates on the heap.
    pub const DATE: Self = Self("__NSDate");
    /// Tagged dates.
    pub const TAGGED_DATE: Self = Self::of(Kind::Date).unwrap();
    /// Strings on the heap, mutable or not.
    pub const STRING: Self = Self("__NSCFString");
    /// String literals.
    pub const CONSTANT_STRING: Self = Self::of(Kind::ConstantString).unwrap();
    /// Tagged strings.
    pub const TAGGED_STRING: Self = Self::of(Kind::String).unwrap();
    /// The placeholder in the basic table that redirects a lookup to the extended table.
    pub const UNRECOGNIZED: Self = Self("__NSUnrecognizedTaggedPointer");

    /// Creates the class named `name`.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Returns the class of tagged objects of `kind`, or `None` for [`Kind::Opaque`].
    pub const fn of(kind: Kind) -> Option<Self> {
        match kind.class_names() {
            [name, ..] => Some(Self(name)),
            [] => None,
        }
    }

    /// The name.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct ClassTable {
    pub(super) basic: [Option<Class>; 16],
    pub(super) extended: [Option<Class>; 256],
}

impl ClassTable {
    pub(super) const EMPTY: Self = Self {
        basic: [None; 16],
        extended: [None; 256],
    };

    pub(super) fn get(&self, slot: Slot) -> Option<Class> {
        // Apple's runtime first checks for the placeholder in the basic table. The result is the
        // same, because the extended table is empty until the placeholder is installed.
        match slot.extended {
            Some(index) => self.extended[usize::from(index)],
            None => self.basic[usize::from(slot.basic)],
        }
    }

    pub(super) fn set(&mut self, slot: Slot, class: Option<Class>) {
        self.basic[usize::from(slot.basic)] = match slot.extended {
            Some(index) => {
                self.extended[usize::from(index)] = class;
                Some(Class::UNRECOGNIZED)
            }
            None => class,
        };
    }
}
