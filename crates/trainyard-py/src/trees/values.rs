//! Rows as the numbers that trees test, in the layout that they came in.

use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use ndarray::{Array2, Ix2, ShapeBuilder};
use numpy::PyArray1;
use pyo3::prelude::*;
use trainyard_boost::{BinParams, Features, Shape, Table};
use trainyard_hist::{BinnedTable, Csr};
use trainyard_tabular::Coded;

use super::foreign;
use super::params::Params;
use super::schema::Schema;
use crate::arrays::{Held, Numbers};
use crate::error::{Error, Result};
use crate::threads;

/// What holds a table's numbers.
trait Store: Send + Sync {
    /// A table may borrow a list of its columns, which lives no longer than this call.
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()>;
}

impl<T: Sync> Store for Held<T, Ix2>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()> {
        user(Table::from(self.view()).into())
    }
}

/// Compressed rows.
struct Sparse<T: ArrowNativeType> {
    shape: Shape,
    offsets: Vec<usize>,
    indices: ScalarBuffer<u32>,
    values: ScalarBuffer<T>,
}

impl<T: ArrowNativeType> Store for Sparse<T>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()> {
        user(Table::from_csr(self.shape, &self.offsets, &self.indices, &self.values)?.into())
    }
}

impl<T: Send + Sync> Store for Array2<T>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()> {
        user(Table::from(self).into())
    }
}

impl Store for Coded {
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()> {
        user(self.view().features()?)
    }
}

impl Store for BinnedTable {
    fn lend(&self, user: &mut dyn FnMut(Features) -> Result<()>) -> Result<()> {
        user(self.into())
    }
}

#[derive(FromPyObject)]
enum Floats<'py> {
    F32(Bound<'py, PyArray1<f32>>),
    F64(Bound<'py, PyArray1<f64>>),
}

/// A table of numbers. It shares the memory of the arrays that it was made of.
#[pyclass(frozen, from_py_object, module = "trainyard._core.trees")]
#[derive(Clone)]
pub struct Values {
    store: Arc<dyn Store>,
    #[pyo3(get)]
    pub rows: usize,
    #[pyo3(get)]
    pub columns: usize,
}

impl Values {
    fn new(store: impl Store + 'static, Shape { rows, columns }: Shape) -> Self {
        Self { store: Arc::new(store), rows, columns }
    }

    pub fn of_coded(coded: Coded) -> Result<Self> {
        let shape = coded.view().features()?.shape();
        Ok(Self::new(coded, shape))
    }

    pub fn with<R>(&self, user: impl FnOnce(Features) -> Result<R>) -> Result<R> {
        let (mut user, mut outcome) = (Some(user), None);
        self.store.lend(&mut |features| {
            outcome = user.take().map(|user| user(features)).transpose()?;
            Ok(())
        })?;
        Ok(outcome.expect("a store lends its table once"))
    }
}

#[pymethods]
impl Values {
    #[staticmethod]
    fn dense(array: &Bound<PyAny>) -> Result<Self> {
        let array = Numbers::new(array, "the table")?;
        let &[rows, columns] = array.shape() else {
            return Err(Error::value("the table must have rows and columns"));
        };
        Ok(match array.is_double() {
            true => Self::new(array.hold::<f64, Ix2>()?, Shape { rows, columns }),
            false => Self::new(array.hold::<f32, Ix2>()?, Shape { rows, columns }),
        })
    }

    #[staticmethod]
    fn sparse(
        shape: (usize, usize),
        offsets: &Bound<PyArray1<u64>>,
        indices: &Bound<PyArray1<u32>>,
        values: Floats,
    ) -> Result<Self> {
        let shape = Shape { rows: shape.0, columns: shape.1 };
        let offsets = foreign::buffer(offsets)?.iter().map(|&at| at as usize).collect();
        let indices = foreign::buffer(indices)?;
        Ok(match values {
            Floats::F32(values) => {
                let values = foreign::buffer(&values)?;
                Self::new(Sparse { shape, offsets, indices, values }, shape)
            }
            Floats::F64(values) => {
                let values = foreign::buffer(&values)?;
                Self::new(Sparse { shape, offsets, indices, values }, shape)
            }
        })
    }

    /// The rows' bins, which give the same new model in far less memory.
    fn binned(
        &self,
        py: Python,
        params: &Params,
        schema: &Schema,
        weights: Option<&Bound<PyArray1<f64>>>,
        n_jobs: Option<isize>,
    ) -> Result<Self> {
        let categorical = schema.0.categorical.keys().copied().collect();
        let bins = BinParams { categorical, ..params.0.bins.clone() };
        let (values, weights) = (self.clone(), weights.map(foreign::buffer).transpose()?);
        threads::run_owned(py, n_jobs, move |_| {
            values.with(|features| {
                let binned = match features {
                    Features::F32(table) => BinnedTable::fit(table, weights.as_deref(), &bins)?,
                    Features::F64(table) => BinnedTable::fit(table, weights.as_deref(), &bins)?,
                    Features::Binned(table) => table.clone(),
                };
                Ok(Self::new(binned, features.shape()))
            })
        })
    }

    /// A copy of the rows at these positions.
    fn take(&self, py: Python, rows: &Bound<PyArray1<u64>>) -> Result<Self> {
        let rows: Vec<usize> = foreign::buffer(rows)?.iter().map(|&row| row as usize).collect();
        if let Some(row) = rows.iter().find(|&&row| row >= self.rows) {
            return Err(Error::value(format!("there is no row {row} among {}", self.rows)));
        }
        let copy = |features: Features| match features {
            Features::F32(table) => copy_rows(table, &rows),
            Features::F64(table) => copy_rows(table, &rows),
            Features::Binned(_) => Err(Error::value("rows cannot be taken from bins")),
        };
        py.detach(|| self.with(copy))
    }
}

fn copy_rows<T: ArrowNativeType>(table: Table<T>, rows: &[usize]) -> Result<Values>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    let shape = Shape { rows: rows.len(), ..table.shape() };
    let size = (shape.rows, shape.columns);
    Ok(match table {
        Table::Dense(view) => {
            Values::new(Array2::from_shape_fn(size, |(row, at)| view[[rows[row], at]]), shape)
        }
        Table::Columns(columns) => {
            let cell = |(row, at): (usize, usize)| columns.slices()[at][rows[row]];
            Values::new(Array2::from_shape_fn(size.f(), cell), shape)
        }
        Table::Csr(matrix) => {
            let (offsets, indices, values) = sparse_rows(&matrix, rows.iter().copied());
            let (indices, values) = (indices.into(), ScalarBuffer::<T>::from(values));
            Values::new(Sparse { shape, offsets, indices, values }, shape)
        }
        Table::Csc(_) => unreachable!("sparse tables are held by row"),
    })
}

/// The offsets, indices and values of some rows.
pub fn sparse_rows<T: Copy>(
    matrix: &Csr<T>,
    rows: impl Iterator<Item = usize>,
) -> (Vec<usize>, Vec<u32>, Vec<T>) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in rows {
        indices.extend(matrix.line(row).0);
        values.extend(matrix.line(row).1);
        offsets.push(values.len());
    }
    (offsets, indices, values)
}
