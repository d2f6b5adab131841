//! The constants of the adapter protocol, which `docs/protocol.md` specifies.

/// The version of the protocol.
pub(super) const VERSION: u32 = 1;

/// The maximum length of a line.
pub(super) const MAX_LINE_BYTES: usize = 4096;
