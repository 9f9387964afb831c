//! Borrowed tables of raw values, in the layouts that users have.

use ndarray::{Array2, ArrayBase, ArrayView2, Ix2, ViewRepr};

use crate::{Error, Value};

/// The size of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Number of rows.
    pub rows: usize,
    /// Number of columns.
    pub columns: usize,
}

/// Rows by columns of raw values. Absent entries of a sparse table are zeros.
#[derive(Clone, Copy, Debug)]
pub enum Table<'a, T> {
    /// A dense view in any memory order.
    // An `ArrayView2`, spelled out: the alias would make every table's lifetime invariant.
    Dense(ArrayBase<ViewRepr<&'a T>, Ix2, T>),
    /// One slice per column; see [`Table::from_columns`].
    Columns(Columns<'a, T>),
    /// Compressed sparse rows; see [`Table::from_csr`].
    Csr(Csr<'a, T>),
    /// Compressed sparse columns; see [`Table::from_csc`].
    Csc(Csc<'a, T>),
}

impl<'a, T> Table<'a, T> {
    /// A table of separate columns, which must be equally long.
    pub fn from_columns(columns: &'a [&'a [T]]) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, |column| column.len());
        match columns.iter().position(|column| column.len() != rows) {
            Some(column) => Err(Error::ColumnLength { column, found: columns[column].len(), rows }),
            None => Ok(Self::Columns(Columns { columns, rows })),
        }
    }

    /// A table whose row `r` holds the entries `offsets[r]..offsets[r + 1]`, with increasing column
    /// `indices`.
    pub fn from_csr(
        shape: Shape,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self, Error> {
        Compressed::new(shape, offsets, indices, values).map(Self::Csr)
    }

    /// A table whose column `c` holds the entries `offsets[c]..offsets[c + 1]`, with increasing row
    /// `indices`.
    pub fn from_csc(
        shape: Shape,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self, Error> {
        Compressed::new(shape, offsets, indices, values).map(Self::Csc)
    }

    /// Numbers of rows and columns.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Dense(view) => Shape { rows: view.nrows(), columns: view.ncols() },
            Self::Columns(table) => Shape { rows: table.rows, columns: table.columns.len() },
            Self::Csr(table) => table.shape,
            Self::Csc(table) => table.shape,
        }
    }

    /// One cell, which must lie within the table's shape.
    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> f64
    where
        T: Value,
    {
        match self {
            Self::Dense(view) => view[[row, column]].into(),
            Self::Columns(table) => table.columns[column][row].into(),
            Self::Csr(table) => table.value(row, column),
            Self::Csc(table) => table.value(column, row),
        }
    }
}

impl<'a, T> From<ArrayView2<'a, T>> for Table<'a, T> {
    fn from(view: ArrayView2<'a, T>) -> Self {
        Self::Dense(view)
    }
}

impl<'a, T> From<&'a Array2<T>> for Table<'a, T> {
    fn from(array: &'a Array2<T>) -> Self {
        Self::Dense(array.view())
    }
}

/// Equally long columns.
#[derive(Clone, Copy, Debug)]
pub struct Columns<'a, T> {
    columns: &'a [&'a [T]],
    rows: usize,
}

impl<'a, T> Columns<'a, T> {
    /// The columns.
    pub fn slices(&self) -> &'a [&'a [T]] {
        self.columns
    }
}

/// Checked compressed sparse rows.
pub type Csr<'a, T> = Compressed<'a, T, true>;
/// Checked compressed sparse columns.
pub type Csc<'a, T> = Compressed<'a, T, false>;

/// A checked sparse matrix, stored line by line: rows if `BY_ROW`, otherwise columns.
#[derive(Clone, Copy, Debug)]
pub struct Compressed<'a, T, const BY_ROW: bool> {
    shape: Shape,
    offsets: &'a [usize],
    indices: &'a [u32],
    values: &'a [T],
}

impl<'a, T, const BY_ROW: bool> Compressed<'a, T, BY_ROW> {
    fn new(
        shape: Shape,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self, Error> {
        let (line_name, lines, width) = if BY_ROW {
            ("row", shape.rows, shape.columns)
        } else {
            ("column", shape.columns, shape.rows)
        };
        let malformed = |cause| Err(Error::MalformedSparse(cause));
        if offsets.len().checked_sub(1) != Some(lines) {
            let found = offsets.len();
            return malformed(format!("{found} offsets for {lines} {line_name}s; give one more"));
        }
        if indices.len() != values.len() {
            return malformed(format!("{} indices for {} values", indices.len(), values.len()));
        }
        if offsets[0] != 0 || offsets[lines] != values.len() {
            let (first, last, count) = (offsets[0], offsets[lines], values.len());
            return malformed(format!("offsets run from {first} to {last}, not from 0 to {count}"));
        }
        for (line, ends) in offsets.windows(2).enumerate() {
            let Some(held) = indices.get(ends[0]..ends[1]) else {
                return malformed(format!("the offsets of {line_name} {line} are out of order"));
            };
            if !held.is_sorted_by(|a, b| a < b) {
                return malformed(format!("{line_name} {line} has unsorted or repeated indices"));
            }
            if let Some(index) = held.last().filter(|&&index| index as usize >= width) {
                return malformed(format!("{line_name} {line} has index {index}, past {width}"));
            }
        }
        Ok(Self { shape, offsets, indices, values })
    }

    /// The increasing indices and the values of one row (CSR) or column (CSC).
    ///
    /// # Panics
    /// If there is no such line.
    pub fn line(&self, line: usize) -> (&'a [u32], &'a [T]) {
        let entries = self.offsets[line]..self.offsets[line + 1];
        (&self.indices[entries.clone()], &self.values[entries])
    }

    /// The value at an index of one line, which is 0 if it has no entry there.
    ///
    /// # Panics
    /// If there is no such line.
    #[inline]
    pub fn value(&self, line: usize, index: usize) -> f64
    where
        T: Value,
    {
        let (indices, values) = self.line(line);
        let found = indices.binary_search_by(|&listed| (listed as usize).cmp(&index));
        found.map_or(0.0, |entry| values[entry].into())
    }
}
