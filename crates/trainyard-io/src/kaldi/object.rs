use ndarray::Array2;

use crate::element::{Float, convert_floats, sealed::Element as _};
use crate::error::Fault;
use crate::limits;

/// The value of an entry, in the type in which it was stored.
///
/// Compressed matrices arrive as `Matrix`. Text records no precision, so it arrives as doubles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Object {
    /// Rows of `f32`.
    Matrix(Array2<f32>),
    /// Rows of `f64`.
    DoubleMatrix(Array2<f64>),
    /// A vector of `f32`.
    Vector(Vec<f32>),
    /// A vector of `f64`.
    DoubleVector(Vec<f64>),
    /// A vector of integers, such as an alignment.
    Ints(Vec<i32>),
}

impl Object {
    /// The rows of a matrix, or the values of a vector.
    pub(super) fn length(&self) -> usize {
        match self {
            Self::Matrix(matrix) => matrix.nrows(),
            Self::DoubleMatrix(matrix) => matrix.nrows(),
            Self::Vector(values) => values.len(),
            Self::DoubleVector(values) => values.len(),
            Self::Ints(values) => values.len(),
        }
    }

    /// The object as a row-major matrix of `T`; a float vector gives one row. `None` for integers.
    pub fn into_matrix<T: Float>(self) -> Option<Array2<T>> {
        fn convert<S: Float, T: Float>(matrix: Array2<S>) -> Option<Array2<T>> {
            let shape = matrix.dim();
            let is_whole = matrix.is_standard_layout();
            let matrix = if is_whole { matrix } else { matrix.as_standard_layout().into_owned() };
            let (mut values, start) = matrix.into_raw_vec_and_offset();
            values.drain(..start.unwrap_or(0));
            values.truncate(shape.0 * shape.1);
            Array2::from_shape_vec(shape, convert_floats(values)).ok()
        }
        fn row<S: Float, T: Float>(values: Vec<S>) -> Option<Array2<T>> {
            let shape = (values.len().min(1), values.len());
            Array2::from_shape_vec(shape, convert_floats(values)).ok()
        }
        match self {
            Self::Matrix(matrix) => convert(matrix),
            Self::DoubleMatrix(matrix) => convert(matrix),
            Self::Vector(values) => row(values),
            Self::DoubleVector(values) => row(values),
            Self::Ints(_) => None,
        }
    }

    /// The object as integers, if it is a vector of whole numbers.
    pub fn into_ints(self) -> Option<Vec<i32>> {
        match self {
            Self::Ints(values) => Some(values),
            Self::Vector(values) => values.iter().map(|&v| i32::from_float(v.into())).collect(),
            Self::DoubleVector(values) => values.into_iter().map(i32::from_float).collect(),
            Self::Matrix(_) | Self::DoubleMatrix(_) => None,
        }
    }
}

pub(super) fn size(value: i32) -> Result<usize, Fault> {
    usize::try_from(value).map_err(|_| format!("the size {value} is negative").into())
}

pub(super) fn value_count(rows: usize, columns: usize) -> Result<u64, Fault> {
    let count = rows as u64 * columns as u64;
    Fault::check(count, limits::ARRAY_VALUES, "values in an array")?;
    Ok(count)
}

/// Kaldi has one empty matrix, of no rows and no columns.
pub(super) fn matrix<T>(rows: usize, columns: usize, values: Vec<T>) -> Result<Array2<T>, Fault> {
    let shape = if values.is_empty() { (0, 0) } else { (rows, columns) };
    Array2::from_shape_vec(shape, values).map_err(|cause| cause.to_string().into())
}
