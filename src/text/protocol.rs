//! Writing and reading the space-separated fields of a line of the adapter protocol.

use super::{parse_hex_digits, push_integer, push_word};
use crate::{NumberType, ObjectId};

/// Appends fields to a line. Every method except `write_raw` writes a space before its field.
pub(crate) struct FieldWriter<'a>(pub &'a mut Vec<u8>);

impl FieldWriter<'_> {
    #[inline]
    pub fn write_raw(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn write_word(&mut self, word: &u64) -> &mut Self {
        push_word(self.write_raw(" ").0, *word);
        self
    }

    #[inline]
    pub fn write_integer(&mut self, number: &impl itoa::Integer) -> &mut Self {
        push_integer(self.write_raw(" ").0, *number);
        self
    }

    pub fn write_bool(&mut self, flag: &bool) -> &mut Self {
        self.write_integer(&u8::from(*flag))
    }

    pub fn write_float(&mut self, value: &f32) -> &mut Self {
        self.write_raw(&format!(" {:#010x}", value.to_bits()))
    }

    pub fn write_double(&mut self, value: &f64) -> &mut Self {
        self.write_word(&value.to_bits())
    }

    pub fn write_number_type(&mut self, ty: &NumberType) -> &mut Self {
        self.write_raw(" ").write_raw(ty.name())
    }

    /// Writes `x`, and two hex digits for each byte.
    pub fn write_string(&mut self, text: &str) -> &mut Self {
        let digits = text.bytes().flat_map(|byte| [byte >> 4, byte & 15]);
        self.write_raw(" x")
            .0
            .extend(digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        self
    }

    pub fn write_symbol(&mut self, symbol: &str) -> &mut Self {
        self.write_raw(" ").write_raw(symbol)
    }

    pub fn write_list(&mut self, list: &[u64]) -> &mut Self {
        let Some((first, rest)) = list.split_first() else {
            return self.write_raw(" -");
        };
        self.write_integer(first);
        rest.iter()
            .for_each(|&item| push_integer(self.write_raw(",").0, item));
        self
    }

    pub fn write_object_id(&mut self, id: &ObjectId) -> &mut Self {
        self.write_integer(&id.key)
            .write_integer(&id.index)
            .write_bool(&id.temporary)
    }
}

/// Reads fields from the start of a line. A `read_` method returns `None` if its field is malformed.
pub(crate) struct FieldReader<'a>(pub &'a [u8]);

impl<'a> FieldReader<'a> {
    #[inline]
    pub fn next_field(&mut self) -> &'a [u8] {
        let end = self
            .0
            .iter()
            .position(|&byte| byte == b' ')
            .unwrap_or(self.0.len());
        let field = &self.0[..end];
        self.0 = self.0.get(end + 1..).unwrap_or_default();
        field
    }

    #[inline]
    pub fn read_word(&mut self) -> Option<u64> {
        parse_hex_digits(self.next_field().strip_prefix(b"0x")?)
    }

    #[inline]
    pub fn read_integer<T: std::str::FromStr>(&mut self) -> Option<T> {
        str::from_utf8(self.next_field()).ok()?.parse().ok()
    }

    pub fn read_bool(&mut self) -> Option<bool> {
        self.read_integer::<u8>()
            .filter(|&flag| flag < 2)
            .map(|flag| flag == 1)
    }

    pub fn read_float(&mut self) -> Option<f32> {
        self.read_word()?.try_into().ok().map(f32::from_bits)
    }

    pub fn read_double(&mut self) -> Option<f64> {
        self.read_word().map(f64::from_bits)
    }

    pub fn read_number_type(&mut self) -> Option<NumberType> {
        NumberType::from_name(self.next_field())
    }

    pub fn read_string(&mut self) -> Option<String> {
        let (pairs, []) = self.next_field().strip_prefix(b"x")?.as_chunks::<2>() else {
            return None;
        };
        let mut bytes = Vec::with_capacity(pairs.len());
        for pair in pairs {
            bytes.push(parse_hex_digits(pair)? as u8);
        }
        Some(
            String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        )
    }

    /// Reads an identifier, such as a class name.
    pub fn read_symbol(&mut self) -> Option<String> {
        let field = self.next_field();
        (!field.is_empty()).then(|| String::from_utf8_lossy(field).into())
    }

    pub fn read_list(&mut self) -> Option<Vec<u64>> {
        match self.next_field() {
            b"-" => Some(Vec::new()),
            list => list
                .split(|&byte| byte == b',')
                .map(|item| FieldReader(item).read_integer())
                .collect(),
        }
    }

    pub fn read_object_id(&mut self) -> Option<ObjectId> {
        Some(ObjectId {
            key: self.read_integer()?,
            index: self.read_integer()?,
            temporary: self.read_bool()?,
        })
    }

    /// Reads a field with `read`, unless it is the text `none`, which gives `Some(None)`.
    pub fn read_optional<T>(
        &mut self,
        none: &str,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Option<T>> {
        let field = self.next_field();
        if field == none.as_bytes() {
            Some(None)
        } else {
            read(&mut FieldReader(field)).map(Some)
        }
    }

    /// Whether every field has been read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
