//! The columns that are neither features nor the label.

use trainyard_io::table::{Column, Rows, Type};

use crate::groups::Groups;
use crate::roles::Selection;
use crate::{Error, Plan, Result};

/// As large as a label may be.
const MAX_OFFSET: f64 = 1e30;

#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub weights: Option<Vec<f64>>,
    pub offsets: Option<Vec<f64>>,
    pub groups: Groups,
}

impl Selection {
    /// What to read after all other columns, for [`Extras::take`].
    pub fn extras(&self) -> Vec<(usize, Type)> {
        let all =
            [(self.weight, Type::Number), (self.offset, Type::Number), (self.group, Type::Text)];
        all.into_iter().filter_map(|(column, wanted)| Some((column?, wanted))).collect()
    }
}

impl Extras {
    /// Takes them off the end of `columns`.
    pub fn take(plan: &Plan, columns: &mut Vec<Column>, rows: &Rows) -> Result<Self> {
        let mut take = |name: &Option<String>| name.as_ref().and_then(|_| columns.pop());
        let groups = take(&plan.group).as_ref().map(Groups::of_column).unwrap_or_default();
        let offsets = take(&plan.offset).map(|column| checked_offsets(column, rows)).transpose()?;
        let weights = take(&plan.weight).map(|column| checked_weights(column, rows)).transpose()?;
        Ok(Self { weights, offsets, groups })
    }
}

fn checked_weights(column: Column, rows: &Rows) -> Result<Vec<f64>> {
    let weights = column.values.into_f64();
    let Err(trainyard_hist::Error::Weight { row, weight }) =
        trainyard_hist::Error::check_weights(rows.len(), &weights, 0)
    else {
        return Ok(weights);
    };
    let cause = format!("the weight is {}, but must be finite and not negative", shown(weight));
    Err(Error::unfit(rows.place(row), cause))
}

fn checked_offsets(column: Column, rows: &Rows) -> Result<Vec<f64>> {
    let offsets = column.values.into_f64();
    match offsets.iter().enumerate().find_map(|(row, &offset)| Some((row, offset_fault(offset)?))) {
        Some((row, cause)) => Err(Error::unfit(rows.place(row), cause)),
        None => Ok(offsets),
    }
}

pub(crate) fn offset_fault(offset: f64) -> Option<String> {
    let is_valid = offset.abs() <= MAX_OFFSET;
    (!is_valid).then(|| format!("the offset is {}, but must be from -1e30 to 1e30", shown(offset)))
}

fn shown(value: f64) -> String {
    if value.is_nan() { "missing".into() } else { value.to_string() }
}
