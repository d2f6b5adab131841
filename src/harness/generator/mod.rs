//! Produces the cases of a run, from vectors or from a seed, and fits them to the declaration.

pub(super) mod common_values;
pub(super) mod fuzzer_input;
mod platforms;
pub(super) mod random;
pub(super) mod retarget;
mod vectors;

#[cfg(feature = "reports")]
pub(super) use platforms::to_original_id;
pub(super) use platforms::{PlatformCopier, is_recorded_as_digest, is_selection_copy};
pub(super) use vectors::{
    RELEASE_ID_PREFIX, SEQUENCE_ID_PREFIX, apply_errata, find_sequence_name, fit_to_declaration,
    iter_golden_cases,
};
