//! Feature names, which LightGBM parts by spaces and copies into JSON without escapes.

use std::collections::{BTreeMap, HashSet};

use super::default_name;
use super::section::malformed;
use crate::model::{Error, Schema};

/// Begins a line after the trees, which LightGBM skips.
const ORIGINALS: &str = "trainyard_names:";

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || letter == '\0'
}

fn breaks_json(letter: char) -> bool {
    matches!(letter, '"' | '\\' | ..' ') && !is_space(letter)
}

/// The names as LightGBM gets them.
pub(super) struct Names {
    pub words: Vec<String>,
    /// The true name of each word that lost more than its spaces.
    originals: BTreeMap<String, String>,
}

impl Names {
    pub fn new(schema: &Schema) -> Result<Self, Error> {
        let mut originals = BTreeMap::new();
        let Some(names) = &schema.feature_names else {
            let words = (0..schema.feature_count).map(default_name).collect();
            return Ok(Self { words, originals });
        };
        let mut words: Vec<String> = names.iter().map(|name| name.replace(is_space, "_")).collect();
        let mut taken = HashSet::from([String::new()]);
        if let Some(at) = words.iter().position(|word| !taken.insert(word.clone())) {
            return Err(Error::Unwritable(format!(
                "the feature name {:?}, which is empty or the same as another once its spaces are \
                 underscores",
                names[at]
            )));
        }
        for (word, name) in words.iter_mut().zip(names) {
            if word.contains(breaks_json) {
                *word = word.replace(breaks_json, "_");
                while !taken.insert(word.clone()) {
                    word.push('_');
                }
                originals.insert(word.clone(), name.clone());
            }
        }
        Ok(Self { words, originals })
    }

    /// The line from which [`restore`] gets the true names, if any need it.
    pub fn footer(&self) -> String {
        if self.originals.is_empty() {
            return String::new();
        }
        let json = serde_json::to_string(&self.originals).expect("texts are valid JSON");
        format!("{ORIGINALS}{json}\n\n")
    }
}

pub(super) fn restore(schema: &mut Schema, footer: &[(usize, &str)]) -> Result<(), Error> {
    for &(line, text) in footer {
        let Some(json) = text.strip_prefix(ORIGINALS) else { continue };
        let mut originals: BTreeMap<String, String> = serde_json::from_str(json)
            .map_err(|error| malformed(line, format!("in its JSON: {error}")))?;
        for name in schema.feature_names.iter_mut().flatten() {
            if let Some(original) = originals.remove(name) {
                *name = original;
            }
        }
    }
    Ok(())
}
