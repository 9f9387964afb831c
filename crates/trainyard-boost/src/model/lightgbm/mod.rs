//! LightGBM's text format, version 4.

mod columns;
mod json;
mod lists;
mod names;
mod parameters;
mod read;
mod section;
mod write;

use serde::{Deserialize, Serialize};
use trainyard_base::saved::ByName;

use super::Schema;

/// The bits of a node's `decision_type`.
const CATEGORICAL: u8 = 1;
const MISSING_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;

const END_OF_TREES: &str = "end of trees";
const CATEGORY_LISTS: &str = "pandas_categorical:";
const EXTRAS: &str = "trainyard:";

/// What the format has no place for, as one line after the trees, which LightGBM skips.
#[derive(Default, Serialize, Deserialize)]
struct Extras {
    schema: Option<ByName<Schema>>,
    /// Release 0.1.0 wrote these two in its place. The second has the column of each list.
    #[serde(skip_serializing)]
    class_names: Option<Vec<String>>,
    #[serde(skip_serializing)]
    listed_columns: Option<Vec<usize>>,
}

/// What LightGBM calls a column that has no name.
fn default_name(column: usize) -> String {
    format!("Column_{column}")
}
