//! What reading a table gives.

use std::mem;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Rows, cell};

/// The requested columns of a file, or of a chunk of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The columns, in the order of the request.
    pub columns: Vec<Column>,
    /// The rows' count and places.
    pub rows: Rows,
}

/// A column of numbers or of categories.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The name in the file, without padding.
    pub name: String,
    /// The numbers, or positions in `categories`. NaN is a missing value.
    pub values: Numbers,
    /// The names of the categories, or `None` for numbers.
    pub categories: Option<Vec<String>>,
    /// How many cells are missing because their category is unknown.
    pub unknown: usize,
}

impl Column {
    /// Whether a column's words are strays among numbers, rather than a sign of categories. Both
    /// arguments count numbers, then words: by cell, and by different text.
    pub fn holds_numbers(cells: [usize; 2], texts: [usize; 2]) -> bool {
        cells[0] >= cells[1] || texts[0] >= 10 * texts[1].max(2)
    }

    /// Makes this a column of the categories `names`. Values that are not among them go missing.
    ///
    /// Shards of one table get the codes of the joined table if each is recoded to the sorted union
    /// of their names.
    pub fn recode(&mut self, names: &[String]) {
        let codes: HashMap<&str, f64> =
            names.iter().enumerate().map(|(code, name)| (name.as_str(), code as f64)).collect();
        let code = |name: &str| codes.get(name).copied().unwrap_or(f64::NAN);
        let mut values = mem::take(&mut self.values).into_f64();
        let present = values.iter_mut().filter(|value| !value.is_nan());
        if let Some(old) = self.categories.replace(names.to_vec()) {
            let new: Vec<f64> = old.iter().map(|name| code(name)).collect();
            present.for_each(|value| *value = *new.get(*value as usize).unwrap_or(&f64::NAN));
        } else {
            present.for_each(|value| *value = code(&cell::spell(*value)));
        }
        self.values.extend(&values);
    }
}

/// Numbers, held as `f32` only if that changes none of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Every value is exactly an `f32`.
    F32(Vec<f32>),
    /// Some value needs an `f64`.
    F64(Vec<f64>),
}

impl Default for Numbers {
    fn default() -> Self {
        Self::F32(Vec::new())
    }
}

impl Numbers {
    /// The same values as `f64`.
    pub fn into_f64(self) -> Vec<f64> {
        match self {
            Self::F32(values) => values.into_iter().map(f64::from).collect(),
            Self::F64(values) => values,
        }
    }

    pub(super) fn extend(&mut self, more: &[f64]) {
        let fits = |value: f64| (f64::from(value as f32) == value) | value.is_nan();
        match self {
            Self::F64(values) => values.extend_from_slice(more),
            Self::F32(values) if more.iter().fold(true, |all, &value| all & fits(value)) => {
                values.extend(more.iter().map(|&value| value as f32));
            }
            Self::F32(_) => {
                *self = Self::F64(mem::take(self).into_f64());
                self.extend(more);
            }
        }
    }
}

/// Columns of one number type: `f32` if all of them are.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Columns of `f32`.
    F32(Vec<Vec<f32>>),
    /// Columns of `f64`.
    F64(Vec<Vec<f64>>),
}

impl Matrix {
    /// Brings columns to one type, copying only those that must be widened.
    pub fn new(columns: impl IntoIterator<Item = Numbers>) -> Self {
        let columns: Vec<Numbers> = columns.into_iter().collect();
        if columns.iter().any(|column| matches!(column, Numbers::F64(_))) {
            return Self::F64(columns.into_par_iter().map(Numbers::into_f64).collect());
        }
        let narrow = |column| if let Numbers::F32(values) = column { Some(values) } else { None };
        Self::F32(columns.into_iter().filter_map(narrow).collect())
    }
}
