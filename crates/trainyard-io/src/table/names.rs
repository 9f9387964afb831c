//! Finds columns by name.

use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Place, Result, excerpt};

#[derive(Debug)]
pub(super) struct Names {
    pub all: Vec<String>,
    pub are_given: bool,
    pub row_index: Option<usize>,
    by_folded: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Names {
    /// Columns without a name get LightGBM's: `Column_0` for the first.
    pub fn new(given: Option<Vec<String>>, width: usize) -> Self {
        let are_given = given.is_some();
        let row_index = given.as_deref().and_then(row_index);
        let mut all = given.unwrap_or_else(|| vec![String::new(); width]);
        for (index, name) in all.iter_mut().enumerate() {
            *name = if name.is_empty() { format!("Column_{index}") } else { name.nfc().collect() };
        }
        Self { all, are_given, row_index, by_folded: OnceLock::new() }
    }

    pub fn find(&self, name: &str, place: impl Fn() -> Place) -> Result<usize> {
        let by_folded = self.by_folded.get_or_init(|| {
            let mut columns = HashMap::<_, Vec<_>>::default();
            for (index, name) in self.all.iter().enumerate() {
                columns.entry(folded(name)).or_default().push(index);
            }
            columns
        });
        let alike = by_folded.get(&folded(name)).map_or(&[][..], Vec::as_slice);
        let same: Vec<usize> =
            alike.iter().copied().filter(|&index| self.all[index] == name.trim()).collect();
        match if same.is_empty() { alike } else { &same } {
            [only] => Ok(*only),
            [first, second, ..] => Err(place().malformed(format!(
                "columns {} and {} are both named {name:?}; rename one",
                first + 1,
                second + 1
            ))),
            [] => {
                let position = name.parse().ok().filter(|&n| !self.are_given && n < self.all.len());
                let (name, found, has_names) = (name.to_owned(), self.summary(), self.are_given);
                position.ok_or_else(|| Error::NoSuchColumn {
                    place: place(),
                    name,
                    found,
                    has_names,
                })
            }
        }
    }

    fn summary(&self) -> String {
        const SHOWN: usize = 12;
        if !self.are_given {
            let last = self.all.len() - 1;
            return format!("the table has no header, so its columns are numbered 0 to {last}");
        }
        let shown: Vec<_> =
            self.all.iter().take(SHOWN).map(|n| format!("{:?}", excerpt(n))).collect();
        let rest = self.all.len().saturating_sub(SHOWN);
        let more = if rest > 0 { format!(" and {rest} more") } else { String::new() };
        format!("the table has {}{more}", shown.join(", "))
    }
}

/// pandas and R save the rows' numbers in an unnamed first column; Arrow has a name for them.
fn row_index(names: &[String]) -> Option<usize> {
    let is_index = |(position, name): (usize, &String)| {
        (position == 0 && matches!(name.as_str(), "" | "Unnamed: 0")) || name == "__index_level_0__"
    };
    names.iter().enumerate().position(is_index)
}

/// LightGBM saves a name's spaces as underscores, so the two are one here.
pub(super) fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase().nfc().collect()
}
