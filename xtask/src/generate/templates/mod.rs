//! The templates of the derived vectors. They take their limits and bit fields from the rules.
//!
//! The names in these files become vector IDs, so a name that has been released must not change.

mod classes;
mod common_values;
mod envelopes;
mod payloads;
mod releases;
mod scalars;

use super::builder::VectorBuilder;
use objtag::suite::Vector;

/// Builds every derived vector.
pub fn build_vectors() -> Vec<Vector> {
    let mut builder = VectorBuilder::default();
    envelopes::add_targets(&mut builder);
    envelopes::add_envelopes(&mut builder);
    scalars::add_numbers(&mut builder);
    scalars::add_strings(&mut builder);
    scalars::add_dates(&mut builder);
    payloads::add_collections(&mut builder);
    payloads::add_xpc_integers(&mut builder);
    payloads::add_other_payloads(&mut builder);
    payloads::add_extreme_payloads(&mut builder);
    common_values::add_common_values(&mut builder);
    releases::add_all_releases(&mut builder);
    classes::add_class_lookups(&mut builder);
    builder.vectors
}
