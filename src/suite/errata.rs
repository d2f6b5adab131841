//! Released vectors that were later found to be wrong.

use serde::Deserialize;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The record of a withdrawn vector. No run includes that vector, in any suite version.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Erratum {
    /// The suite version that withdrew it.
    #[serde(rename = "since")]
    pub since_version: u32,
    /// What was wrong.
    pub reason: String,
    /// The ID of the vector that has the corrected answer, if there is one.
    pub replaced_by: Option<String>,
}

/// Returns the erratum for the vector with this ID, if it is withdrawn.
pub fn find_erratum(vector_id: &str) -> Option<&'static Erratum> {
    static ERRATA: LazyLock<HashMap<String, Erratum>> = LazyLock::new(|| {
        toml::from_str(include_str!("../../spec/errata.toml"))
            .expect("the embedded spec/errata.toml is valid")
    });
    ERRATA.get(vector_id)
}
