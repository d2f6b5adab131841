//! The simulated memory. No address is used twice, so every use of a freed object is detected.

use super::{Class, Fault};
use std::collections::HashMap;

pub(super) const POINTER_BYTES: usize = 8;
/// `malloc` rounds sizes up to this. A low address that is a multiple of it is untagged in every layout.
const MALLOC_ALIGNMENT: usize = 16;
const FIRST_ADDRESS: u64 = 0x6000_0000;

/// The value of an object, whether it is tagged or not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Contents {
    /// A number of any integer type, or a `BOOL`.
    Integer(i128),
    /// A float or a double.
    Float(f64),
    /// A date, in seconds since 2001-01-01 00:00:00 UTC.
    Date(f64),
    /// A string.
    String(String),
    /// No value: `nil`, an `NSObject`, or an object of a class that the caller registered.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    /// Part of the executable. It has no reference count and is never freed.
    Constant,
    Immutable,
    Mutable,
}

#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub(super) class: Class,
    pub(super) storage: Storage,
    pub(super) contents: Contents,
    /// Zero after the object has been freed.
    pub(super) retain_count: u64,
}

impl Instance {
    /// A lower bound for the allocation: an `isa`, and one byte per character or a 64-bit value.
    pub(super) fn heap_bytes(&self) -> usize {
        match (self.storage, &self.contents) {
            (Storage::Constant, _) => 0,
            (_, Contents::String(text)) => {
                (POINTER_BYTES + text.encode_utf16().count()).next_multiple_of(MALLOC_ALIGNMENT)
            }
            _ => MALLOC_ALIGNMENT,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    instances: HashMap<u64, Instance>,
    constants: Vec<u64>,
}

impl Memory {
    pub(super) fn allocate(&mut self, class: Class, storage: Storage, contents: Contents) -> u64 {
        let address = FIRST_ADDRESS + (self.instances.len() * MALLOC_ALIGNMENT) as u64;
        self.instances.insert(
            address,
            Instance {
                class,
                storage,
                contents,
                retain_count: 1,
            },
        );
        address
    }

    /// Returns the address of the constant with `contents`, and allocates it on first use.
    pub(super) fn intern_constant(&mut self, class: Class, contents: Contents) -> u64 {
        let is_match = |instance: &Instance| match (&instance.contents, &contents) {
            (Contents::Float(existing), Contents::Float(value)) if value.is_nan() => {
                existing.is_nan()
            }
            (existing, _) => instance.class == class && *existing == contents,
        };
        if let Some(&address) = self
            .constants
            .iter()
            .find(|address| is_match(&self.instances[address]))
        {
            return address;
        }
        let address = self.allocate(class, Storage::Constant, contents);
        self.constants.push(address);
        address
    }

    pub(super) fn get(&self, address: u64) -> Result<&Instance, Fault> {
        match self.instances.get(&address) {
            None => Err(Fault::BadAccess(address)),
            Some(&Instance {
                retain_count: 0,
                class,
                ..
            }) => Err(Fault::UseAfterFree { class, address }),
            Some(instance) => Ok(instance),
        }
    }

    pub(super) fn get_mut(&mut self, address: u64) -> Result<&mut Instance, Fault> {
        self.get(address)?;
        self.instances
            .get_mut(&address)
            .ok_or(Fault::BadAccess(address))
    }

    pub(super) fn retain(&mut self, address: u64) -> Result<(), Fault> {
        let instance = self.get_mut(address)?;
        if instance.storage != Storage::Constant {
            instance.retain_count += 1;
        }
        Ok(())
    }

    pub(super) fn release(&mut self, address: u64) -> Result<(), Fault> {
        match self.get_mut(address) {
            Ok(Instance {
                storage: Storage::Constant,
                ..
            }) => {}
            Ok(instance) => instance.retain_count -= 1,
            Err(Fault::UseAfterFree { class, address }) => {
                return Err(Fault::OverRelease { class, address });
            }
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.instances
            .values()
            .filter(|instance| instance.retain_count != 0)
            .map(Instance::heap_bytes)
            .sum()
    }
}
