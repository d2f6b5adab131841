//! Tags and their names.

use super::target::FORMAT_VERSIONS;
use super::{Format, FormatVersion, Kind, Layout, ParameterError};
use core::fmt;

/// Returns the kind of the payload of tag `number` in `format`.
const fn compute_kind(format: Format, number: u16) -> Kind {
    let kind = Kind::from_tag_number(number);
    match kind.tag_number(format) {
        Some(current_number) if current_number == number => kind,
        _ => Kind::Opaque,
    }
}

/// The results of [`compute_kind`] for the basic tags, by format version. They do not depend on the layout.
///
/// A lookup avoids the branches on the tag, which a mix of kinds would mispredict.
const BASIC_KINDS: &[[Kind; 8]; FORMAT_VERSIONS.len()] = &{
    let mut kinds = [[Kind::Opaque; 8]; FORMAT_VERSIONS.len()];
    let mut index = 0;
    while index < kinds.len() * 8 {
        let ((version, ..), number) = (FORMAT_VERSIONS[index / 8], index % 8);
        kinds[version as usize][number] =
            compute_kind(Format::new(Layout::Lsb, version), number as u16);
        index += 1;
    }
    kinds
};

/// A tag of one [`Format`]. A tag that no class uses is still valid, but has no name.
///
/// ```
/// use objtag::{Tag, Target};
///
/// let format = "arm64-apple-ios17".parse::<Target>().unwrap().format();
/// assert_eq!(Tag::new(format, 17)?.name(), Some("UIColor"));
/// assert_eq!(Tag::new(format, 200)?.name(), None);
/// assert!(Tag::new(format, 7).is_err());
/// # Ok::<(), objtag::ParameterError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    number: u16,
    format: Format,
    kind: Kind,
}

impl Tag {
    /// The value of the tag field that marks an extended tag.
    pub(super) const EXTENDED_MARKER: u16 = 7;
    pub(super) const FIRST_EXTENDED: u16 = 8;
    const LAST_EXTENDED: u16 = 263;

    /// Returns tag `number` of `format`.
    ///
    /// # Errors
    ///
    /// If `number` is reserved or out of range in `format`.
    #[inline]
    pub const fn new(format: Format, number: u16) -> Result<Self, ParameterError> {
        let exists = match number {
            0..Self::EXTENDED_MARKER => format.layout().is_some(),
            Self::EXTENDED_MARKER => format.layout().is_some() && !format.has_extended_tags(),
            Self::FIRST_EXTENDED..=Self::LAST_EXTENDED => format.has_extended_tags(),
            _ => false,
        };
        if exists {
            Ok(Self::unchecked(format, number))
        } else {
            Err(ParameterError::InvalidTag { number, format })
        }
    }

    /// Returns the tag for payloads of `kind`, or `None` if `format` has no such tag.
    #[inline]
    pub const fn for_kind(format: Format, kind: Kind) -> Option<Self> {
        match kind.tag_number(format) {
            Some(number) => Some(Self {
                number,
                format,
                kind,
            }),
            None => None,
        }
    }

    #[inline]
    pub(super) const fn unchecked(format: Format, number: u16) -> Self {
        let kind = if number < Self::FIRST_EXTENDED
            && let Some(version) = format.version()
        {
            BASIC_KINDS[version as usize][number as usize]
        } else {
            compute_kind(format, number)
        };
        Self {
            number,
            format,
            kind,
        }
    }

    /// The number, from 0 to 263.
    pub const fn number(self) -> u16 {
        self.number
    }

    /// The format that the tag belongs to.
    pub const fn format(self) -> Format {
        self.format
    }

    /// The kind of the payload.
    pub const fn kind(self) -> Kind {
        self.kind
    }

    /// Whether the tag is stored in the extended field.
    pub const fn is_extended(self) -> bool {
        self.number >= Self::FIRST_EXTENDED
    }

    /// The width of the payload: 60 bits, or 52 for an extended tag.
    pub const fn payload_bits(self) -> u32 {
        if self.is_extended() { 52 } else { 60 }
    }

    /// The class or framework that the tag is assigned to.
    pub const fn name(self) -> Option<&'static str> {
        let has_current_tags = self.format.is_at_least(FormatVersion::Mavericks);
        let is_renumbered = self.format.is_at_least(FormatVersion::MountainLion);
        // The `Opaque` arms and the numbered arms are assigned tags with no known payload in this format.
        match (self.kind, self.number) {
            (Kind::Opaque, 0) if is_renumbered => Some("NSAtom"),
            (Kind::Opaque, 2) if has_current_tags => Kind::String.tag_name(),
            (Kind::Opaque, 4) if is_renumbered => Some("DateTS"),
            (Kind::Opaque, 7) if !is_renumbered => Some("DateTS"),
            (Kind::Opaque, 0..=4) => None,
            (_, 8..=11) => Some("Photos"),
            (_, 14..=15) => Some("XPC"),
            (_, 16) => Some("NSColor"),
            (_, 17) => Some("UIColor"),
            (_, 18) => Some("CGColor"),
            (_, 23..=25) => Some("Foundation"),
            (_, 26) => Some("CGRegion"),
            (_, number) => Kind::from_tag_number(number).tag_name(),
        }
    }

    /// The class name that logs and debuggers print, or [`Self::name`] if that is not known.
    pub const fn class_name(self) -> Option<&'static str> {
        match self.kind.class_names() {
            [class, ..] => Some(class),
            [] if self.number == 16 => Some("_NSTaggedPointerColor"),
            [] => self.name(),
        }
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "tag {} ({})",
            self.number,
            self.name().unwrap_or("unnamed")
        )
    }
}
