//! Bringing the features of a corpus to one type.

use ndarray::Array2;
use trainyard_io::sequences::Matrix;

use crate::{Error, Result};

/// The type of the features that are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// `float32`.
    Single,
    /// `float64`.
    Double,
}

impl Precision {
    pub(super) fn of(matrix: &Matrix) -> Self {
        match matrix {
            Matrix::Single(_) => Self::Single,
            Matrix::Double(_) => Self::Double,
        }
    }
}

pub(super) fn widen(matrix: Matrix) -> Array2<f64> {
    match matrix {
        Matrix::Single(values) => values.mapv(f64::from),
        Matrix::Double(values) => values,
    }
}

/// Precision is lost only `on_request`.
pub(super) fn narrow(matrix: Matrix, on_request: bool) -> Result<Array2<f32>> {
    let values = match matrix {
        Matrix::Single(values) => return Ok(values),
        Matrix::Double(values) => values,
    };
    if !on_request && !values.is_empty() {
        return Err(Error::MixedPrecision);
    }
    let overflows = |value: &&f64| value.is_finite() && (**value as f32).is_infinite();
    match values.iter().find(overflows) {
        Some(&value) => Err(Error::Overflow { value }),
        None => Ok(values.mapv(|value| value as f32)),
    }
}
