//! Prediction for one row and for tables.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2};
use trainyard_hist::{Table, Value};

use super::{Error, Model};

impl Model {
    /// Writes one row's predictions, one for each output, without allocating.
    pub fn predict_row<T: Value>(&self, row: &[T], predictions: &mut [f64]) -> Result<(), Error> {
        self.predict_row_raw(row, predictions)?;
        self.output.transform(predictions);
        Ok(())
    }

    /// Writes one row's raw scores, one for each output, without allocating.
    pub fn predict_row_raw<T: Value>(&self, row: &[T], scores: &mut [f64]) -> Result<(), Error> {
        self.schema.check_width(row.len())?;
        self.check_buffer((1, scores.len()), 1)?;
        scores.fill(0.0);
        for round in self.trees.chunks(scores.len()) {
            for (score, tree) in scores.iter_mut().zip(round) {
                *score += tree.walk(|feature| row[feature].into());
            }
        }
        Ok(())
    }

    /// Predictions, rows by outputs.
    pub fn predict<'a, T: Value>(
        &self,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<f64>, Error> {
        let mut scores = self.predict_raw(table)?;
        for mut row in scores.rows_mut() {
            self.output.transform(row.as_slice_mut().expect("a new array is row-major"));
        }
        Ok(scores)
    }

    /// Raw scores, rows by outputs.
    pub fn predict_raw<'a, T: Value>(
        &self,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<f64>, Error> {
        let table = table.into();
        let mut scores = Array2::zeros((table.shape().rows, self.output.width()));
        self.add_raw_scores(0..self.rounds(), table, scores.view_mut())?;
        Ok(scores)
    }

    /// Adds the trees of some rounds onto `scores`, which is rows by outputs in any memory order.
    /// Adding all rounds in order onto zeros gives the bits of [`Model::predict_raw`].
    pub fn add_raw_scores<'a, T: Value>(
        &self,
        rounds: Range<usize>,
        table: impl Into<Table<'a, T>>,
        mut scores: ArrayViewMut2<'_, f64>,
    ) -> Result<(), Error> {
        let (table, width) = (table.into(), self.output.width());
        self.schema.check_width(table.shape().columns)?;
        self.check_buffer(scores.dim(), table.shape().rows)?;
        if rounds.start > rounds.end || rounds.end > self.rounds() {
            return Err(Error::RoundRange { range: rounds, rounds: self.rounds() });
        }
        for ((row, output), score) in scores.indexed_iter_mut() {
            for round in rounds.clone() {
                *score +=
                    self.trees[round * width + output].walk(|column| cell(&table, row, column));
            }
        }
        Ok(())
    }

    fn check_buffer(&self, found: (usize, usize), rows: usize) -> Result<(), Error> {
        let expected = (rows, self.output.width());
        if found == expected { Ok(()) } else { Err(Error::BufferShape { found, expected }) }
    }
}

#[inline]
fn cell<T: Value>(table: &Table<'_, T>, row: usize, column: usize) -> f64 {
    let find = |(indices, values): (&[u32], &[T]), wanted: usize| {
        let found = indices.binary_search_by(|&index| (index as usize).cmp(&wanted));
        found.map_or(0.0, |entry| values[entry].into())
    };
    match table {
        Table::Dense(view) => view[[row, column]].into(),
        Table::Columns(columns) => columns.slices()[column][row].into(),
        Table::Csr(matrix) => find(matrix.line(row), column),
        Table::Csc(matrix) => find(matrix.line(column), row),
    }
}
