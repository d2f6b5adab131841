//! The tagged pointer format of a target, which consists of a layout and a format version.

use super::bits::BitField;
use super::string_enum;

string_enum! {
    /// The positions of the tag bit, the tag and the payload `P` in a word.
    ///
    /// ```text
    ///         basic tag                       extended tag, stored as E = tag - 8
    /// lsb     [63..4 P][3..1 tag][0 = 1]      [63..12 P][11..4 E][3..0 = 1111]
    /// msb     [63 = 1][62..60 tag][59..0 P]   [63..60 = 1111][59..52 E][51..0 P]
    /// split   [63 = 1][62..3 P][2..0 tag]     [63 = 1][62..55 E][54..3 P][2..0 = 111]
    /// ```
    pub enum Layout {
        /// macOS and Mac Catalyst on x86_64.
        Lsb = "lsb",
        /// arm64 before iOS 14, and the simulators on x86_64.
        Msb = "msb",
        /// arm64 from iOS 14 and macOS 11.
        Split = "split",
    }
}

impl Layout {
    /// The mask of the bit that marks a word as tagged.
    pub const fn tag_bit(self) -> u64 {
        match self {
            Self::Lsb => 1,
            Self::Msb | Self::Split => 1 << 63,
        }
    }

    /// The lowest bit of the three-bit tag field.
    pub const fn tag_shift(self) -> u32 {
        match self {
            Self::Lsb => 1,
            Self::Msb => 60,
            Self::Split => 0,
        }
    }

    /// The lowest bit of the eight-bit extended tag field.
    pub const fn extended_tag_shift(self) -> u32 {
        match self {
            Self::Lsb => 4,
            Self::Msb => 52,
            Self::Split => 55,
        }
    }

    /// The bits of a word that index the basic class table.
    pub(crate) const fn slot_field(self) -> BitField {
        match self {
            Self::Lsb => BitField::new(3, 0, "slot"),
            Self::Msb => BitField::new(63, 60, "slot"),
            Self::Split => BitField::new(2, 0, "slot"),
        }
    }

    /// The lowest bit of the payload of a basic or an extended tag.
    pub const fn payload_shift(self, is_extended: bool) -> u32 {
        match (self, is_extended) {
            (Self::Lsb, false) => 4,
            (Self::Lsb, true) => 12,
            (Self::Msb, _) => 0,
            (Self::Split, _) => 3,
        }
    }
}

/// A range of OS releases with the same format, named after its first macOS release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FormatVersion {
    /// OS X 10.7: tagged integers.
    Lion,
    /// OS X 10.8: the tags are renumbered.
    MountainLion,
    /// OS X 10.9, iOS 7: the current tags and number types; index paths.
    Mavericks,
    /// OS X 10.10: strings.
    Yosemite,
    /// OS X 10.11, iOS 9: 13-bit index paths, and strings on iOS.
    ElCapitan,
    /// macOS 10.12, iOS 10: extended tags.
    Sierra,
    /// macOS 10.13, iOS 11: numbers with the preserved bit can be decoded.
    HighSierra,
    /// macOS 10.14, iOS 12: obfuscation, and the XPC `uint64`.
    Mojave,
    /// macOS 10.15, iOS 13: the new date format, and the XPC `int64`.
    Catalina,
    /// macOS 11, iOS 14: the split layout on arm64.
    BigSur,
    /// macOS 14, iOS 17: index sets.
    Sonoma,
    /// macOS 26, iOS 26: indirect strings.
    Tahoe,
}

/// The tagged pointer format of a [`Target`](super::Target).
///
/// ```
/// use objtag::{Layout, Target};
///
/// let format = "arm64-apple-ios17.2".parse::<Target>()?.format();
/// assert_eq!(format.layout(), Some(Layout::Split));
/// assert_eq!("armv7-apple-ios9".parse::<Target>()?.format().layout(), None);
/// # Ok::<(), objtag::TargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    layout: Option<Layout>,
    version: FormatVersion,
}

impl Format {
    /// The format of a process that has no tagged pointers.
    pub const NONE: Self = Self {
        layout: None,
        version: FormatVersion::Lion,
    };

    pub(super) const fn new(layout: Layout, version: FormatVersion) -> Self {
        Self {
            layout: Some(layout),
            version,
        }
    }

    /// The layout, or `None` if there are no tagged pointers.
    pub const fn layout(self) -> Option<Layout> {
        self.layout
    }

    /// The format version, or `None` if there are no tagged pointers.
    pub const fn version(self) -> Option<FormatVersion> {
        if self.layout.is_some() {
            Some(self.version)
        } else {
            None
        }
    }

    /// Whether there are tagged pointers, and the format version is `version` or later.
    pub const fn is_at_least(self, version: FormatVersion) -> bool {
        self.layout.is_some() && self.version as u8 >= version as u8
    }

    /// Whether `word` is a tagged pointer. Obfuscation does not affect this.
    pub const fn is_tagged(self, word: u64) -> bool {
        match self.layout {
            Some(layout) => word & layout.tag_bit() != 0,
            None => false,
        }
    }

    /// Whether 7 in the tag field marks an extended tag.
    pub const fn has_extended_tags(self) -> bool {
        self.is_at_least(FormatVersion::Sierra)
    }

    /// Whether a process generates a random obfuscator at launch.
    pub const fn has_obfuscator(self) -> bool {
        self.is_at_least(FormatVersion::Mojave)
    }

    /// Whether a process generates a random permutation of the basic tags at launch.
    pub const fn has_permutation(self) -> bool {
        matches!(self.layout, Some(Layout::Split))
    }

    /// The bits that an obfuscator may have set.
    pub const fn obfuscator_mask(self) -> u64 {
        match self.layout {
            Some(Layout::Split) => 0x3fff_ffff_ffff_fff8,
            Some(layout) if self.has_obfuscator() => !layout.tag_bit(),
            _ => 0,
        }
    }

    /// Whether `word` has one of the split layout's tags from 136 up, which are never obfuscated.
    pub const fn skips_obfuscation(self, word: u64) -> bool {
        self.has_permutation() && word | self.obfuscator_mask() == u64::MAX
    }

    /// The characters of six-bit strings. Five-bit strings use the first 32.
    ///
    /// The table is the same in every known release, but Apple may change it.
    pub const fn string_table(self) -> &'static [u8; 64] {
        super::string::TABLE
    }
}
