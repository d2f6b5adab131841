//! Appends vectors to a user's JSON Lines file.

use super::fs;
use crate::suite::{Vector, parse_vectors};
use std::collections::HashMap;
use std::io;
use std::path::Path;

/// Appends to the file at `path` each of `vectors` that it does not contain. Existing lines are kept.
///
/// Returns the IDs that the file already had with a different reply. Those vectors are appended with
/// the suffix `+2`, `+3` and so on.
///
/// # Errors
///
/// If the file is not a vector file, or cannot be written. It is then unchanged.
pub fn append_vectors(path: &Path, vectors: Vec<Vector>) -> io::Result<Vec<String>> {
    fs::edit_file(path, |text| {
        let existing = parse_vectors(text).map_err(io::Error::other)?;
        let mut contents_by_id = HashMap::<_, _>::from_iter(
            existing
                .iter()
                .map(|vector| (vector.id.clone(), to_comparison_key(vector))),
        );
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let mut conflicting_ids = Vec::new();
        for mut vector in vectors {
            let (original_id, contents) = (vector.id.clone(), to_comparison_key(&vector));
            let mut suffix = 1;
            while contents_by_id
                .get(&vector.id)
                .is_some_and(|other| *other != contents)
            {
                suffix += 1;
                vector.id = format!("{original_id}+{suffix}");
            }
            if contents_by_id.insert(vector.id.clone(), contents).is_none() {
                conflicting_ids.extend((suffix > 1).then_some(original_id));
                *text += &(vector.to_json() + "\n");
            }
        }
        Ok(conflicting_ids)
    })
}

/// What `vector` asserts, without the obfuscation, which differs between two launches of a process.
fn to_comparison_key(vector: &Vector) -> impl PartialEq + use<> {
    let envelope = vector
        .word
        .and_then(|word| vector.setting.process().unpack(word));
    let untagged_word = vector.word.filter(|_| envelope.is_none());
    let input = vector.input.as_ref().map(ToString::to_string);
    (
        envelope,
        untagged_word,
        vector.expected.clone(),
        input,
        vector.expects_heap,
    )
}
