//! Prediction for one row and for tables.
//!
//! Two engines give the same bits, since both add a row's leaves in the order of the trees. The
//! [`Walker`] follows one row's paths; [`Blocks`] tests every node on hundreds of rows at once.

mod blocks;
#[cfg(test)]
mod tests;
mod walker;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use ndarray::{Array2, ArrayViewMut1, ArrayViewMut2, Axis};
use rayon::prelude::*;
use trainyard_hist::{Table, Value};

use super::{Error, Model, Output, Tree};
use crate::memory;
use blocks::{BLOCK, Blocks};
use walker::Walker;

/// Processor cycles of work that repay waking another thread.
const THREAD_CYCLES: usize = 100_000;

/// A model's trees, laid out for prediction.
#[derive(Clone, Default)]
pub(super) struct Engines {
    /// Always up to date, so that one row needs no allocation.
    walker: Walker,
    /// Built for the first large table.
    blocks: OnceLock<Arc<Blocks>>,
}

impl Engines {
    pub fn push(&mut self, tree: &Tree) {
        self.walker.push(tree);
        self.blocks.take();
    }

    pub fn truncate(&mut self, trees: usize) {
        self.walker.truncate(trees);
        self.blocks.take();
    }
}

impl fmt::Debug for Engines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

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
        let trees = 0..self.trees.len();
        self.engines.walker.add(trees, |column| row[column].into(), scores.into());
        Ok(())
    }

    /// Predictions, rows by outputs.
    pub fn predict<'a, T: Value>(
        &self,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<f64>, Error> {
        self.score_all(table.into(), Some(self.output))
    }

    /// Raw scores, rows by outputs.
    pub fn predict_raw<'a, T: Value>(
        &self,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<f64>, Error> {
        self.score_all(table.into(), None)
    }

    /// Adds the trees of some rounds onto `scores`, which is rows by outputs in any memory order.
    /// Adding all rounds in order onto zeros gives the bits of [`Model::predict_raw`].
    pub fn add_raw_scores<'a, T: Value>(
        &self,
        rounds: Range<usize>,
        table: impl Into<Table<'a, T>>,
        scores: ArrayViewMut2<'_, f64>,
    ) -> Result<(), Error> {
        let (table, width) = (table.into(), self.output.width());
        self.schema.check_width(table.shape().columns)?;
        self.check_buffer(scores.dim(), table.shape().rows)?;
        if rounds.start > rounds.end || rounds.end > self.rounds() {
            return Err(Error::RoundRange { range: rounds, rounds: self.rounds() });
        }
        self.add_trees(rounds.start * width..rounds.end * width, table, scores, None);
        Ok(())
    }

    fn check_buffer(&self, found: (usize, usize), rows: usize) -> Result<(), Error> {
        let expected = (rows, self.output.width());
        if found == expected { Ok(()) } else { Err(Error::BufferShape { found, expected }) }
    }

    fn score_all<T: Value>(
        &self,
        table: Table<'_, T>,
        output: Option<Output>,
    ) -> Result<Array2<f64>, Error> {
        self.schema.check_width(table.shape().columns)?;
        let (rows, outputs) = (table.shape().rows, self.output.width());
        let zeros = memory::zeros("scores", rows, outputs)?;
        let mut scores = Array2::from_shape_vec((rows, outputs), zeros).expect("the sizes agree");
        self.add_trees(0..self.trees.len(), table, scores.view_mut(), output);
        Ok(scores)
    }

    /// With an `output` to transform them, the scores must be row-major.
    fn add_trees<T: Value>(
        &self,
        trees: Range<usize>,
        table: Table<'_, T>,
        scores: ArrayViewMut2<'_, f64>,
        output: Option<Output>,
    ) {
        let (rows, nodes) = (scores.nrows(), self.engines.walker.node_count(trees.clone()));
        let is_sparse = matches!(table, Table::Csr(_) | Table::Csc(_));
        let walking = rows.saturating_mul(Walker::cycles_per_row(trees.len(), nodes, is_sparse));
        let per_block = Blocks::cycles_per_block(trees.len(), nodes, self.schema.feature_count);
        let in_blocks = rows.div_ceil(BLOCK).saturating_mul(per_block);
        let job = Job { trees: trees.clone(), table, scores, output };
        if walking <= in_blocks || !self.has_room_for_blocks(trees) {
            self.add_by_walking(job, walking);
        } else {
            self.add_in_blocks(job, in_blocks);
        }
    }

    fn add_by_walking<T: Value>(
        &self,
        Job { trees, table, scores, output }: Job<T>,
        cycles: usize,
    ) {
        share_rows(scores, WALKED_ROWS, cycles, output, |(), first, mut scores| {
            for (row, scores) in (first..).zip(scores.rows_mut()) {
                walk_row(&self.engines.walker, trees.clone(), &table, row, scores);
            }
        });
    }

    fn add_in_blocks<T: Value>(&self, Job { trees, table, scores, output }: Job<T>, cycles: usize) {
        let build = || Arc::new(Blocks::new(&self.trees[trees.clone()]));
        let is_whole = trees.len() == self.trees.len();
        let blocks = if is_whole { self.engines.blocks.get_or_init(build) } else { &build() };
        share_rows(scores, BLOCK, cycles, output, |scratch, first, scores| {
            blocks.add(&table, first, scores, scratch);
        });
    }

    /// Without it the walker serves, which allocates nothing.
    fn has_room_for_blocks(&self, trees: Range<usize>) -> bool {
        let is_built = trees.len() == self.trees.len() && self.engines.blocks.get().is_some();
        is_built || memory::check_room(String::new, memory::bytes_of(&self.trees[trees])).is_ok()
    }
}

/// What either engine is asked to do.
struct Job<'t, 's, T> {
    trees: Range<usize>,
    table: Table<'t, T>,
    scores: ArrayViewMut2<'s, f64>,
    output: Option<Output>,
}

/// Rows in one task of the walker.
const WALKED_ROWS: usize = 8;

/// Runs `task` on chunks of rows, with a scratch value for each thread and the chunk's first row.
fn share_rows<S: Default>(
    mut scores: ArrayViewMut2<'_, f64>,
    chunk_rows: usize,
    cycles: usize,
    output: Option<Output>,
    task: impl Fn(&mut S, usize, ArrayViewMut2<'_, f64>) + Sync,
) {
    let wanted = scores.nrows().div_ceil(chunk_rows).min(cycles / THREAD_CYCLES);
    // A queue, since rayon's own splitting would make new scratch space for every split.
    let chunks = Mutex::new(scores.axis_chunks_iter_mut(Axis(0), chunk_rows).enumerate());
    let next = || chunks.lock().expect("taking a chunk does not panic").next();
    let work = || {
        let mut scratch = S::default();
        while let Some((index, mut chunk)) = next() {
            task(&mut scratch, index * chunk_rows, chunk.view_mut());
            if let Some(output) = output {
                output.transform(chunk.as_slice_mut().expect("the scores are row-major"));
            }
        }
    };
    match if wanted > 1 { wanted.min(rayon::current_num_threads()) } else { 1 } {
        1 => work(),
        threads => (0..threads).into_par_iter().for_each(|_| work()),
    }
}

fn walk_row<T: Value>(
    walker: &Walker,
    trees: Range<usize>,
    table: &Table<'_, T>,
    row: usize,
    scores: ArrayViewMut1<'_, f64>,
) {
    let find = |(indices, values): (&[u32], &[T]), wanted: usize| {
        let found = indices.binary_search_by(|&index| (index as usize).cmp(&wanted));
        found.map_or(0.0, |entry| values[entry].into())
    };
    match table {
        Table::Dense(view) => {
            let values = view.row(row);
            walker.add(trees, |column| values[column].into(), scores);
        }
        Table::Columns(columns) => {
            walker.add(trees, |column| columns.slices()[column][row].into(), scores);
        }
        Table::Csr(matrix) => {
            let entries = matrix.line(row);
            walker.add(trees, |column| find(entries, column), scores);
        }
        Table::Csc(matrix) => walker.add(trees, |column| find(matrix.line(column), row), scores),
    }
}
