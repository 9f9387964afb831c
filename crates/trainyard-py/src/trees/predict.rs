//! What a model makes of a table, a block of rows at a time.

use std::ops::Range;

use ndarray::{ArrayViewMut, Axis, Ix2, IxDyn};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use trainyard_boost::{Features, Model, Shape, Table};
use trainyard_hist::Value;
use trainyard_tabular::predict::Request;
use trainyard_tabular::{Notes, Predictor, Source};

use super::values::Values;
use crate::error::{Error, Result};
use crate::threads::Stop;

/// One kind of result.
pub trait Answer: Send + 'static {
    type Cell: Element + bytemuck::Zeroable + Copy + Send;
    /// About as many rows times trees as take a second.
    const BLOCK_WORK: usize;

    /// The shape of one row's result.
    fn shape(&self, model: &Model, rounds: usize) -> Vec<usize>;

    /// `cells` are zeros, row after row.
    fn fill<T: Value>(&self, job: &Job, table: Table<T>, cells: &mut [Self::Cell]) -> Result<()>;
}

pub struct Job<'a> {
    pub predictor: &'a Predictor,
    pub rounds: Range<usize>,
    pub stop: &'a Stop,
}

pub struct Scores {
    pub are_raw: bool,
}
pub struct Leaves;
pub struct Shap;
pub struct Interactions;
/// The values that the trees test.
pub struct Tested;

impl Answer for Scores {
    type Cell = f64;
    const BLOCK_WORK: usize = 1 << 29;

    fn shape(&self, model: &Model, _: usize) -> Vec<usize> {
        vec![model.output().width()]
    }

    fn fill<T: Value>(&self, job: &Job, table: Table<T>, cells: &mut [f64]) -> Result<()> {
        let (model, view) = (job.model(), by_row(&table, cells)?);
        model.add_raw_scores(job.rounds.clone(), table, view)?;
        if !self.are_raw {
            model.output().transform_on_threads(cells);
        }
        Ok(())
    }
}

impl Answer for Leaves {
    type Cell = u32;
    const BLOCK_WORK: usize = 1 << 25;

    fn shape(&self, model: &Model, rounds: usize) -> Vec<usize> {
        vec![rounds * model.output().width()]
    }

    fn fill<T: Value>(&self, job: &Job, table: Table<T>, cells: &mut [u32]) -> Result<()> {
        Ok(job.model().leaf_indices_into(job.rounds.clone(), table, by_row(&table, cells)?)?)
    }
}

impl Answer for Shap {
    type Cell = f64;
    const BLOCK_WORK: usize = 1 << 23;

    fn shape(&self, model: &Model, _: usize) -> Vec<usize> {
        vec![model.output().width(), model.schema().feature_count + 1]
    }

    fn fill<T: Value>(&self, job: &Job, table: Table<T>, cells: &mut [f64]) -> Result<()> {
        Ok(job.model().shap_values_into(job.rounds.clone(), table, by_row(&table, cells)?)?)
    }
}

impl Answer for Interactions {
    type Cell = f64;
    const BLOCK_WORK: usize = 1 << 21;

    fn shape(&self, model: &Model, _: usize) -> Vec<usize> {
        let features = model.schema().feature_count;
        vec![model.output().width(), features, features]
    }

    fn fill<T: Value>(&self, job: &Job, table: Table<T>, cells: &mut [f64]) -> Result<()> {
        let (model, Shape { rows, columns }) = (job.model(), table.shape());
        let shape = (rows, model.output().width(), columns, columns);
        let view = ArrayViewMut::from_shape(shape, cells)?;
        Ok(model.shap_interactions_into(job.rounds.clone(), table, view)?)
    }
}

impl Answer for Tested {
    type Cell = f64;
    const BLOCK_WORK: usize = 1 << 29;

    fn shape(&self, model: &Model, _: usize) -> Vec<usize> {
        vec![model.schema().feature_count]
    }

    fn fill<T: Value>(&self, _: &Job, table: Table<T>, cells: &mut [f64]) -> Result<()> {
        for ((row, column), cell) in by_row(&table, cells)?.indexed_iter_mut() {
            *cell = table.value(row, column);
        }
        Ok(())
    }
}

fn by_row<'a, T, C>(table: &Table<T>, cells: &'a mut [C]) -> Result<ArrayViewMut<'a, C, Ix2>> {
    let rows = table.shape().rows;
    Ok(ArrayViewMut::from_shape((rows, cells.len() / rows.max(1)), cells)?)
}

/// Rows to predict.
pub enum Input {
    Values(Values),
    Typed(Source, Box<Request>),
}

/// The results of all rows.
pub struct Answers<C> {
    shape: Vec<usize>,
    cells: Vec<C>,
    pub notes: Notes,
}

impl<C: Element> Answers<C> {
    pub fn into_array(self, py: Python) -> Result<Bound<PyAny>> {
        Ok(ndarray::Array::from_shape_vec(IxDyn(&self.shape), self.cells)?
            .into_pyarray(py)
            .into_any())
    }
}

impl Job<'_> {
    fn model(&self) -> &Model {
        self.predictor.model()
    }

    pub fn answer<A: Answer>(&self, answer: &A, input: Input) -> Result<Answers<A::Cell>> {
        let shape = [vec![0], answer.shape(self.model(), self.rounds.len())].concat();
        let mut all = Answers { shape, cells: Vec::new(), notes: Notes::default() };
        match input {
            Input::Values(values) => values.with(|rows| self.append(answer, rows, &mut all))?,
            Input::Typed(table, request) => {
                for chunk in self.predictor.coded_chunks(table, &request)? {
                    let chunk = chunk?;
                    self.append(answer, chunk.view().features()?, &mut all)?;
                    all.notes.append(chunk.notes);
                }
            }
        }
        Ok(all)
    }

    fn append<A: Answer>(
        &self,
        answer: &A,
        rows: Features,
        all: &mut Answers<A::Cell>,
    ) -> Result<()> {
        let Shape { rows: count, columns } = rows.shape();
        let expected = self.model().schema().feature_count;
        if columns != expected {
            return Err(
                trainyard_boost::model::Error::ColumnCount { found: columns, expected }.into()
            );
        }
        let width = all.shape[1..].iter().fold(1, |cells: usize, &side| cells.saturating_mul(side));
        let cells = grow(&mut all.cells, count.saturating_mul(width))?;
        all.shape[0] += count;
        match rows {
            _ if cells.is_empty() => Ok(()),
            Features::F32(table) => self.fill_blocks(answer, table, width, cells),
            Features::F64(table) => self.fill_blocks(answer, table, width, cells),
            Features::Binned(_) => Err(Error::value("bins cannot be predicted")),
        }
    }

    fn fill_blocks<A: Answer, T: Value>(
        &self,
        answer: &A,
        table: Table<T>,
        width: usize,
        cells: &mut [A::Cell],
    ) -> Result<()> {
        const FEWEST_ROWS: usize = 1024;
        let trees = self.rounds.len() * self.model().output().width();
        let block = (A::BLOCK_WORK / trees.max(1)).max(FEWEST_ROWS) * rayon::current_num_threads();
        if table.shape().rows <= block {
            self.stop.check()?;
            return answer.fill(self, table, cells);
        }
        for (index, cells) in cells.chunks_mut(block * width).enumerate() {
            self.stop.check()?;
            let rows = index * block..index * block + cells.len() / width;
            with_rows(table, rows, |part| answer.fill(self, part, cells))?;
        }
        Ok(())
    }
}

/// Appends zeros, or fails if there is no memory for them.
fn grow<C: bytemuck::Zeroable + Copy>(cells: &mut Vec<C>, more: usize) -> Result<&mut [C]> {
    let refusal =
        || pyo3::exceptions::PyMemoryError::new_err(format!("no room for {more} results"));
    let start = cells.len();
    if start == 0 {
        // These pages stay untouched until the threads write them.
        *cells = bytemuck::allocation::try_zeroed_vec(more).map_err(|()| refusal())?;
    } else {
        cells.try_reserve(more).map_err(|_| refusal())?;
        cells.resize(start + more, C::zeroed());
    }
    Ok(&mut cells[start..])
}

fn with_rows<T: Value>(
    table: Table<T>,
    rows: Range<usize>,
    user: impl FnOnce(Table<T>) -> Result<()>,
) -> Result<()> {
    match table {
        Table::Dense(view) => user(view.slice_axis(Axis(0), rows.into()).into()),
        Table::Columns(columns) => {
            let parts: Vec<_> = columns.slices().iter().map(|all| &all[rows.clone()]).collect();
            user(Table::from_columns(&parts)?)
        }
        Table::Csr(matrix) => {
            let shape = Shape { rows: rows.len(), ..table.shape() };
            let (offsets, indices, values) = super::values::sparse_rows(&matrix, rows);
            user(Table::from_csr(shape, &offsets, &indices, &values)?)
        }
        Table::Csc(_) => unreachable!("sparse tables are held by row"),
    }
}
