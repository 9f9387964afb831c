//! Feature names, which LightGBM parts by spaces and copies into JSON without escapes.

use std::collections::HashSet;

use super::default_name;
use crate::model::{Error, Schema};

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || letter == '\0'
}

fn breaks_json(letter: char) -> bool {
    matches!(letter, '"' | '\\' | ..' ') && !is_space(letter)
}

/// The names as LightGBM gets them.
pub(super) fn words(schema: &Schema) -> Result<Vec<String>, Error> {
    let Some(names) = &schema.feature_names else {
        return Ok((0..schema.feature_count).map(default_name).collect());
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
    for word in words.iter_mut().filter(|word| word.contains(breaks_json)) {
        *word = word.replace(breaks_json, "_");
        while !taken.insert(word.clone()) {
            word.push('_');
        }
    }
    Ok(words)
}
