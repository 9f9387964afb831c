//! Prediction for one row and for tables.
//!
//! Two engines give the same bits, since both add a row's leaves in the order of the trees. The
//! [`Walker`] follows one row's paths; [`Blocks`] tests every node on hundreds of rows at once.

pub(super) mod blocks;
mod dataset;
mod leaves;
#[cfg(test)]
mod tests;
pub(super) mod walker;

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::{Arc, Mutex, OnceLock};

use ndarray::{Array2, ArrayViewMut, ArrayViewMut1, ArrayViewMut2, Axis, Dimension};
use rayon::prelude::*;
use trainyard_hist::{Table, Value};

use super::explain::Plan;
use super::{Error, Model, Output, Tree};
use crate::memory;
use blocks::{BLOCK, Blocks};
pub use dataset::DatasetParts;
use walker::Walker;

/// Processor cycles of work that repay waking another thread.
const THREAD_CYCLES: usize = 100_000;

/// A model's trees, laid out for prediction.
#[derive(Clone, Default)]
pub(super) struct Engines {
    /// Always up to date, so that one row needs no allocation.
    pub walker: Walker,
    /// Built for the first large table.
    blocks: OnceLock<Arc<Blocks>>,
    /// Built for the first explanation.
    pub plan: OnceLock<Arc<Plan>>,
}

impl Engines {
    pub fn push(&mut self, tree: &Tree) {
        self.walker.push(tree);
        self.blocks.take();
        self.plan.take();
    }

    pub fn truncate(&mut self, trees: usize) {
        self.walker.truncate(trees);
        self.blocks.take();
        self.plan.take();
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
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        self.check_buffer(scores.dim(), table.shape().rows)?;
        self.add_trees(self.trees_of(rounds)?, table, scores, None);
        Ok(())
    }

    pub(super) fn trees_of(&self, rounds: impl RangeBounds<usize>) -> Result<Range<usize>, Error> {
        let start = match rounds.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match rounds.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.rounds(),
        };
        if start > end || end > self.rounds() {
            return Err(Error::RoundRange { range: start..end, rounds: self.rounds() });
        }
        Ok(start * self.output.width()..end * self.output.width())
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
        let engine = self.choose_engine(trees.clone(), &table);
        let job = Job { trees, table, scores, output };
        match engine {
            Engine::Walker { cycles } => self.add_by_walking(job, cycles),
            Engine::Blocks { cycles } => self.add_in_blocks(job, cycles),
        }
    }

    fn choose_engine<T: Value>(&self, trees: Range<usize>, table: &Table<'_, T>) -> Engine {
        let (rows, nodes) = (table.shape().rows, self.engines.walker.node_count(trees.clone()));
        let is_sparse = matches!(table, Table::Csr(_) | Table::Csc(_));
        let walking = rows.saturating_mul(Walker::cycles_per_row(trees.len(), nodes, is_sparse));
        let per_block = Blocks::cycles_per_block(trees.len(), nodes, self.schema.feature_count);
        let in_blocks = rows.div_ceil(BLOCK).saturating_mul(per_block);
        if walking <= in_blocks || !self.has_room_for_blocks(trees) {
            Engine::Walker { cycles: walking }
        } else {
            Engine::Blocks { cycles: in_blocks }
        }
    }

    fn add_by_walking<T: Value>(
        &self,
        Job { trees, table, scores, output }: Job<T>,
        cycles: usize,
    ) {
        share_rows(scores, WALKED_ROWS, cycles, |(), first, mut scores| {
            for (row, scores) in (first..).zip(scores.rows_mut()) {
                walk_row(&self.engines.walker, trees.clone(), &table, row, scores);
            }
            transform(output, scores);
        });
    }

    fn add_in_blocks<T: Value>(&self, Job { trees, table, scores, output }: Job<T>, cycles: usize) {
        let blocks = self.blocks_of(trees);
        share_rows(scores, BLOCK, cycles, |scratch, first, mut scores| {
            blocks.add(&table, first, scores.view_mut(), scratch);
            transform(output, scores);
        });
    }

    pub(super) fn blocks_of(&self, trees: Range<usize>) -> Arc<Blocks> {
        let build = || Arc::new(Blocks::new(&self.trees[trees.clone()]));
        let is_whole = trees.len() == self.trees.len();
        if is_whole { self.engines.blocks.get_or_init(build).clone() } else { build() }
    }

    /// Without it the walker serves, which allocates nothing.
    fn has_room_for_blocks(&self, trees: Range<usize>) -> bool {
        let is_built = trees.len() == self.trees.len() && self.engines.blocks.get().is_some();
        is_built || memory::check_room(String::new, memory::bytes_of(&self.trees[trees])).is_ok()
    }
}

/// The faster engine for a table, and its rough cost.
enum Engine {
    Walker { cycles: usize },
    Blocks { cycles: usize },
}

pub(super) fn check_shape(
    what: &'static str,
    found: &[usize],
    expected: &[usize],
) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::ResultShape { what, found: found.into(), expected: expected.into() })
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
pub(super) fn share_rows<S: Default, A: Send, D: Dimension>(
    mut results: ArrayViewMut<'_, A, D>,
    chunk_rows: usize,
    cycles: usize,
    task: impl Fn(&mut S, usize, ArrayViewMut<'_, A, D>) + Sync,
) {
    let wanted = results.len_of(Axis(0)).div_ceil(chunk_rows).min(cycles / THREAD_CYCLES);
    // A queue, since rayon's own splitting would make new scratch space for every split.
    let chunks = Mutex::new(results.axis_chunks_iter_mut(Axis(0), chunk_rows).enumerate());
    let next = || chunks.lock().expect("taking a chunk does not panic").next();
    let work = || {
        let mut scratch = S::default();
        while let Some((index, chunk)) = next() {
            task(&mut scratch, index * chunk_rows, chunk);
        }
    };
    if wanted <= 1 {
        return work();
    }
    (0..wanted.min(rayon::current_num_threads())).into_par_iter().for_each(|_| work());
}

fn transform(output: Option<Output>, mut scores: ArrayViewMut2<'_, f64>) {
    if let Some(output) = output {
        output.transform(scores.as_slice_mut().expect("the scores are row-major"));
    }
}

/// Unlike [`Table::value`], it looks at the layout once for the whole row.
fn walk_row<T: Value>(
    walker: &Walker,
    trees: Range<usize>,
    table: &Table<'_, T>,
    row: usize,
    scores: ArrayViewMut1<'_, f64>,
) {
    match table {
        Table::Dense(view) => {
            let values = view.row(row);
            walker.add(trees, |column| values[column].into(), scores);
        }
        Table::Columns(columns) => {
            walker.add(trees, |column| columns.slices()[column][row].into(), scores);
        }
        Table::Csr(matrix) => walker.add(trees, |column| matrix.value(row, column), scores),
        Table::Csc(matrix) => walker.add(trees, |column| matrix.value(column, row), scores),
    }
}
