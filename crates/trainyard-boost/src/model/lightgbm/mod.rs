//! LightGBM's text format, version 4.

mod columns;
mod names;
mod parameters;
mod read;
mod section;
mod write;

use serde::{Deserialize, Serialize};

/// The bits of a node's `decision_type`.
const CATEGORICAL: u8 = 1;
const MISSING_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;

const END_OF_TREES: &str = "end of trees";
const CATEGORY_LISTS: &str = "pandas_categorical:";
const EXTRAS: &str = "trainyard:";

/// What the format has no place for, as one line after the trees, which LightGBM skips.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Extras {
    class_names: Option<Vec<String>>,
    /// The column of each of the `pandas_categorical` lists.
    listed_columns: Option<Vec<usize>>,
}

/// What LightGBM calls a column that has no name.
fn default_name(column: usize) -> String {
    format!("Column_{column}")
}
