//! The first records of a text, as trimmed cells.

use std::collections::BTreeMap;

use trainyard_base::spelling::trim;

use super::split::{Record, Split, unquoted};
use crate::error::Fault;
use crate::limits;
use crate::table::blocks::LineFault;

pub(super) struct Row {
    pub record: Record,
    pub cells: Vec<String>,
    pub begins_with_quote: bool,
}

impl Row {
    /// The number of cells up to the last that holds something.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0) + 1
    }

    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }
}

/// The records that hold something.
pub(super) fn rows(split: &Split) -> Result<Vec<Row>, LineFault> {
    const MOST_CELLS: usize = 1 << 16;
    let (mut rows, mut total) = (Vec::new(), 0);
    for &record in &split.records {
        Fault::check(record.width.into(), limits::TABLE_COLUMNS as u64, "columns")
            .map_err(|fault| (record.line, fault))?;
        let text = |field| trim(&String::from_utf8_lossy(&unquoted(field))).to_owned();
        let cells: Vec<String> = split.fields(record, 0).map(text).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            total += cells.len();
            let begins_with_quote = split.text[split.span(record, 0)].starts_with(b"\"");
            rows.push(Row { record, cells, begins_with_quote });
        }
        if total > MOST_CELLS && rows.len() > 2 {
            break;
        }
    }
    Ok(rows)
}

/// The width that most cells' records have, and how many records have it.
pub(super) fn usual_width(records: impl Iterator<Item = Record>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    records.for_each(|record| *counts.entry(record.width as usize).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (width.min(8) * count, count)).unwrap_or((0, 0))
}
