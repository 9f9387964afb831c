//! Finds columns by name.

use std::sync::OnceLock;

use foldhash::HashMap;
use trainyard_base::spelling::column as folded;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Place, Result, excerpt};

#[derive(Debug)]
pub(super) struct Names {
    pub all: Vec<String>,
    pub are_given: bool,
    /// The columns that hold the rows' index.
    pub index: Vec<usize>,
    by_folded: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Names {
    /// Columns without a name get LightGBM's: `Column_0` for the first.
    pub fn new(given: Option<Vec<String>>, width: usize, named_index: &[usize]) -> Self {
        let are_given = given.is_some();
        let columns = given.iter().flatten().enumerate();
        let index = columns.filter(|(at, name)| named_index.contains(at) || is_index(*at, name));
        let index = index.map(|(at, _)| at).collect();
        let mut all = given.unwrap_or_else(|| vec![String::new(); width]);
        for (index, name) in all.iter_mut().enumerate() {
            *name = if name.is_empty() { format!("Column_{index}") } else { name.nfc().collect() };
        }
        Self { all, are_given, index, by_folded: OnceLock::new() }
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
        let closest = if same.is_empty() { alike } else { &same };
        match closest {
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
            let last = self.all.len().saturating_sub(1);
            return format!("the table has no header, so its columns are numbered 0 to {last}");
        }
        let shown: Vec<_> =
            self.all.iter().take(SHOWN).map(|n| format!("{:?}", excerpt(n))).collect();
        let rest = self.all.len().saturating_sub(SHOWN);
        let more = if rest > 0 { format!(" and {rest} more") } else { String::new() };
        format!("the table has {}{more}", shown.join(", "))
    }
}

/// pandas and R save the rows' numbers in an unnamed first column; Arrow has names for them.
fn is_index(position: usize, name: &str) -> bool {
    (position == 0 && matches!(name, "" | "Unnamed: 0")) || name.starts_with("__index_level_")
}
