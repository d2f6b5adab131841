//! `NSManagedObjectID`.

use super::EncodeError;
use super::bits::BitField;
use core::fmt;

const KEY: BitField = BitField::new(59, 18, "key");
const INDEX: BitField = BitField::new(17, 1, "index");
const TEMPORARY: BitField = BitField::new(0, 0, "temporary");

/// A Core Data object ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    /// The primary key: the `1` of `x-coredata://…/Item/p1`.
    pub key: u64,
    /// The index of the (store, entity) pair in a table that each process builds.
    pub index: u32,
    /// Whether the object has not been saved yet.
    pub temporary: bool,
}

impl ObjectId {
    pub(super) const FIELDS: [BitField; 3] = [KEY, INDEX, TEMPORARY];

    pub(super) const fn decode(payload: u64) -> Self {
        Self {
            key: KEY.extract(payload),
            index: INDEX.extract(payload) as u32,
            temporary: TEMPORARY.extract(payload) == 1,
        }
    }

    pub(super) const fn encode(self) -> Result<u64, EncodeError> {
        // Core Data compares the key as a signed number, so a negative key is truncated, not rejected.
        if self.key as i64 > KEY.max() as i64 {
            Err(EncodeError::ObjectIdKeyOutOfRange(self.key))
        } else if self.index as u64 > INDEX.max() {
            Err(EncodeError::IndexOutOfRange {
                index: self.index as u64,
                max: INDEX.max() as u32,
            })
        } else {
            Ok(KEY.insert(self.key)
                + INDEX.insert(self.index as u64)
                + TEMPORARY.insert(self.temporary as u64))
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let temporary = if self.temporary { "temporary " } else { "" };
        write!(
            f,
            "{temporary}object ID with key {}, entity record {}",
            self.key, self.index
        )
    }
}
