//! `Arbitrary` for the public types, biased toward the boundary values of the format.
//!
//! quickcheck, libFuzzer and `objtag fuzz` all use these generators. A run that is pinned to a suite version
//! must generate the same cases in every release, so the way they consume bytes must not change.
//!
//! ```
//! use arbitrary::Unstructured;
//!
//! let mut bytes = Unstructured::new(b"any bytes will do, from a fuzzer or a random source");
//! let process: objtag::Process = bytes.arbitrary()?;
//! let word = objtag::generators::arbitrary_word(&mut bytes, &process)?;
//! assert_eq!(process.unpack(word).is_some(), process.format().is_tagged(word));
//! # Ok::<(), arbitrary::Error>(())
//! ```

#[cfg(feature = "std")]
mod input;
#[cfg(feature = "std")]
pub use input::{arbitrary_input, arbitrary_object_word};

use crate::{Envelope, Format, ObjectId, Permutation, Process, Tag, Target, Value};
use arbitrary::{Arbitrary, Error, Result, Unstructured};
use std::{sync::LazyLock, vec::Vec};

/// Generates an integer below `count` from one byte.
#[inline]
fn generate_int_below(u: &mut Unstructured<'_>, count: usize) -> Result<usize> {
    // This reads the same byte as `arbitrary::<u8>()`, but is generic, so it can be inlined across crates.
    Ok(usize::from(u.int_in_range(0..=u8::MAX)?) % count)
}

fn choose<T: Copy>(u: &mut Unstructured<'_>, choices: &[T]) -> Result<T> {
    Ok(choices[generate_int_below(u, choices.len())?])
}

/// Generates any `u64`. Most results have many leading zeros or are within 2 of a power of two, and half
/// are then negated.
///
/// # Errors
///
/// Any error of `u` is returned.
pub fn arbitrary_bits(u: &mut Unstructured<'_>) -> Result<u64> {
    let [selector, exponent] = u.arbitrary::<[u8; 2]>()?;
    let magnitude = match selector % 4 {
        0 => u.arbitrary::<u64>()? >> (exponent % 64),
        1 => u.arbitrary()?,
        _ => (1_u64 << (exponent % 64))
            .wrapping_add(u64::from(selector / 8 % 5))
            .wrapping_sub(2),
    };
    Ok(if selector & 4 == 0 {
        magnitude
    } else {
        magnitude.wrapping_neg()
    })
}

/// Generates a process of `format`.
///
/// # Errors
///
/// Any error of `u` is returned.
pub fn arbitrary_process(u: &mut Unstructured<'_>, format: Format) -> Result<Process> {
    let (obfuscator, permutation) = match generate_int_below(u, 8)? {
        0 => (0, Permutation::IDENTITY),
        1 => (u64::MAX, u.arbitrary()?),
        _ => u.arbitrary()?,
    };
    let permutation = if format.has_permutation() {
        permutation
    } else {
        Permutation::IDENTITY
    };
    Ok(Process::unchecked(
        format,
        obfuscator & format.obfuscator_mask(),
        permutation,
    ))
}

/// Generates a tag number and a payload that fits it. The tag is valid unless `format` has no tagged pointers.
fn arbitrary_envelope(u: &mut Unstructured<'_>, format: Format) -> Result<(u16, u64)> {
    let number = match generate_int_below(u, 4)? {
        0 => choose(u, &[7, 8, 19, 20, 21, 22, 135, 136, 137, 263])?,
        1 => u.arbitrary::<u16>()? % 264,
        _ => generate_int_below(u, 7)? as u16,
    };
    let number = if Tag::new(format, number).is_ok() {
        number
    } else {
        number % 7
    };
    let width = Tag::new(format, number).map_or(60, Tag::payload_bits);
    // Numbers and strings keep a code in the low four bits, and their value above it.
    let payload = if u.arbitrary()? {
        arbitrary_bits(u)?
    } else {
        arbitrary_bits(u)? << 4 | generate_int_below(u, 16)? as u64
    };
    Ok((number, payload & u64::MAX >> (64 - width)))
}

/// Generates a word of `process`, which is usually tagged and may have any tag and payload.
///
/// # Errors
///
/// Any error of `u` is returned.
pub fn arbitrary_word(u: &mut Unstructured<'_>, process: &Process) -> Result<u64> {
    if generate_int_below(u, 4)? == 0 {
        return arbitrary_bits(u);
    }
    let (tag, payload) = arbitrary_envelope(u, process.format())?;
    Ok(process.pack(tag, payload).unwrap_or(payload))
}

/// Three quarters of the generated targets have one of these platforms.
const COMMON_PLATFORMS: &[&str] = &[
    "x86_64-apple-macos",
    "arm64-apple-ios",
    "x86_64-apple-ios-simulator",
    "arm64-apple-macos",
    "x86_64-apple-macos",
    "arm64e-apple-ios",
];
const RARE_PLATFORMS: &[&str] = &[
    "x86_64-apple-ios-macabi",
    "x86_64-apple-tvos-simulator",
    "x86_64-apple-watchos-simulator",
    "x86_64-apple-xros-simulator",
    "arm64-apple-ios-simulator",
    "arm64-apple-ios-macabi",
    "arm64-apple-tvos",
    "arm64-apple-watchos",
    "arm64-apple-xros-simulator",
    "arm64e-apple-macos",
    "arm64e-apple-xros",
    "i386-apple-macos",
    "i386-apple-ios-simulator",
    "armv7-apple-ios",
    "armv7k-apple-watchos",
    "arm64_32-apple-watchos",
];

/// The releases of each of those platforms. They are cached, because every fuzz input has a target.
static PLATFORM_RELEASES: LazyLock<[Vec<Vec<Target>>; 2]> = LazyLock::new(|| {
    let list_releases = |name: &&str| {
        name.parse::<Target>()
            .expect("the platform exists")
            .releases()
            .collect()
    };
    [COMMON_PLATFORMS, RARE_PLATFORMS]
        .map(|platforms| platforms.iter().map(list_releases).collect())
});

impl Arbitrary<'_> for Target {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let [list, platform, release] = u.arbitrary::<[u8; 3]>()?.map(usize::from);
        let platforms = &PLATFORM_RELEASES[list % 4 / 3];
        let releases = &platforms[platform % platforms.len()];
        Ok(releases[release % releases.len()])
    }
}

impl Arbitrary<'_> for Format {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        u.arbitrary().map(Target::format)
    }
}

impl Arbitrary<'_> for Permutation {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        u.arbitrary().map(Self::from_index)
    }
}

impl Arbitrary<'_> for Process {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let format = u.arbitrary()?;
        arbitrary_process(u, format)
    }
}

impl Arbitrary<'_> for Envelope {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        let format = u.arbitrary()?;
        let (number, payload) = arbitrary_envelope(u, format)?;
        Tag::new(format, number)
            .and_then(|tag| Self::new(tag, payload))
            .map_err(|_| Error::IncorrectFormat)
    }
}

impl Arbitrary<'_> for Tag {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        u.arbitrary().map(Envelope::tag)
    }
}

impl Arbitrary<'_> for Value {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        u.arbitrary::<Envelope>()?
            .decode()
            .map_err(|_| Error::IncorrectFormat)
    }
}

impl Arbitrary<'_> for ObjectId {
    fn arbitrary(u: &mut Unstructured<'_>) -> Result<Self> {
        Ok(Self {
            key: arbitrary_near_limit(u, 42)?,
            index: arbitrary_near_limit(u, 17)? as u32,
            temporary: u.arbitrary()?,
        })
    }
}

/// Generates a number that usually fits in `width` bits, and is often just below or at 2^`width`.
fn arbitrary_near_limit(u: &mut Unstructured<'_>, width: u32) -> Result<u64> {
    Ok(match generate_int_below(u, 16)? {
        15 => arbitrary_bits(u)?,
        12.. => (1 << width) + generate_int_below(u, 3)? as u64 - 2,
        _ => arbitrary_bits(u)? % (1 << width),
    })
}
