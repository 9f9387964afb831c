//! What each format gives the reader: a header, and then Arrow arrays.

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::ArrayRef;

use super::cell::Spelling;
use super::periods::Period;
use super::{Rows, Typing};
use crate::error::Result;

/// What a table says before its rows.
#[derive(Default)]
pub(super) struct Header {
    pub path: PathBuf,
    pub names: Option<Vec<String>>,
    /// One for each column.
    pub typings: Vec<Typing>,
    /// The columns that hold pandas' periods.
    pub periods: BTreeMap<usize, Period>,
    /// The columns that the table's metadata calls its index.
    pub index: Vec<usize>,
    /// Only text has one.
    pub sample: Option<Sample>,
}

/// The first rows of data in a text.
pub(super) struct Sample {
    pub separator: u8,
    pub rows: Vec<Vec<String>>,
}

/// What a format should make of a column's next cells, if they are plain text. It may always give
/// them as text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Numbers,
    /// Numbers, unless `f64` may have rounded a whole one.
    ShortNumbers,
    /// Like `ShortNumbers`, if there are enough to settle the column's type. Truth values are text.
    Either,
    Texts,
}

/// The rows of a table.
pub(super) trait Stream: Send {
    /// Adds the next rows to `rows`, and returns their cells in blocks of one array for each of
    /// `wanted`, whose columns are the same in every call. There are no blocks at the end, and only
    /// one while any column is [`Want::Either`].
    fn next(
        &mut self,
        wanted: &[(usize, Want)],
        spelling: &Spelling,
        rows: &mut Rows,
    ) -> Result<Vec<Vec<ArrayRef>>>;
}

pub(super) type Opening = (Header, Box<dyn Stream>);

/// Rows in a block of typed columns, so that a block stays in the processor's caches.
pub(super) fn block_rows(columns: usize) -> usize {
    (super::CHUNK_VALUES / columns.max(64)).max(1024)
}
