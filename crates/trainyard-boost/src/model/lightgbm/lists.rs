//! Writes the lists by which LightGBM turns a pandas frame's categories into codes.

use std::collections::{BTreeMap, HashMap};

use trainyard_base::saved::ByName;

use super::{CATEGORY_LISTS, EXTRAS, Extras};
use crate::model::{Categories, Encoder, Error, Schema};

/// LightGBM compares texts exactly. So each other spelling of a category gets a code of its own,
/// past the model's, which goes wherever the category's code goes.
pub(super) struct Lists<'a> {
    schema: &'a Schema,
    /// By feature and code, those further codes.
    further: HashMap<(usize, u32), Vec<u32>>,
    spellings: BTreeMap<usize, Vec<&'a String>>,
}

impl<'a> Lists<'a> {
    pub fn new(schema: &'a Schema) -> Result<Self, Error> {
        let mut typed = schema.reading.iter().flat_map(|read| read.contents.keys());
        if let Some(feature) = typed.find(|feature| schema.categorical.contains_key(feature)) {
            return Err(Error::Unwritable(format!(
                "typed dates or times as categories (feature {feature}); train on them as text"
            )));
        }
        let mut lists = Self { schema, further: HashMap::new(), spellings: BTreeMap::new() };
        for (&feature, spellings) in schema.reading.iter().flat_map(|read| &read.other_spellings) {
            let Some(text @ Categories::Text(list)) = schema.categorical.get(&feature) else {
                continue;
            };
            let encoder = Encoder::new(text);
            for spelling in spellings {
                let Some(code) = encoder.code(spelling) else { continue };
                let added = lists.spellings.entry(feature).or_default();
                let further = lists.further.entry((feature, code as u32)).or_default();
                further.push((list.len() + added.len()) as u32);
                added.push(spelling);
            }
        }
        Ok(lists)
    }

    /// A set of a feature's codes, with those of their other spellings, in rising order.
    pub fn with_spellings(&self, feature: usize, codes: &[u32]) -> Vec<u32> {
        let further = codes.iter().filter_map(|&code| self.further.get(&(feature, code)));
        let mut all: Vec<u32> = codes.iter().chain(further.flatten()).copied().collect();
        all.sort_unstable();
        all
    }

    /// The text's last lines. With an empty list of lists, as opposed to `null`, LightGBM refuses
    /// a frame that has category columns, whose codes it would otherwise make up.
    pub fn footer(&self) -> String {
        let extras = Extras { schema: Some(ByName(self.schema.clone())), ..Extras::default() };
        format!("{EXTRAS}{}\n\n{CATEGORY_LISTS}{}\n", json(&extras), self.as_json())
    }

    pub fn as_json(&self) -> String {
        let listed = self.schema.categorical.iter().filter(|(_, held)| held.list().is_some());
        let lists: Vec<String> = match &self.schema.unplaced {
            Some(unplaced) => unplaced.lists.iter().map(|list| as_json(list, &[])).collect(),
            None => {
                let others = |feature| self.spellings.get(feature).map_or(&[][..], Vec::as_slice);
                listed.map(|(feature, list)| as_json(list, others(feature))).collect()
            }
        };
        format!("[{}]", lists.join(","))
    }
}

fn as_json(categories: &Categories, others: &[&String]) -> String {
    let list = categories.list().unwrap_or_default();
    if categories.is_text() {
        json(&list.iter().chain(others.iter().copied()).collect::<Vec<_>>())
    } else {
        format!("[{}]", list.join(","))
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("texts and integers are valid JSON")
}
