//! Batches of sequences with different lengths.

mod chunking;
mod packed;
mod padded;
mod ragged;

use ndarray::{ArrayView, Dimension};

pub use chunking::Chunking;
pub use packed::Packed;
pub use padded::{Layout, pad};
pub use ragged::Ragged;

use crate::error::expect_width;
use crate::{Error, Result};

const VALID: &str = "the shape was computed from the values";

/// Appends `array` in row-major order, whatever its order in memory.
pub(crate) fn append<T: Clone, D: Dimension>(values: &mut Vec<T>, array: ArrayView<'_, T, D>) {
    if let Some(contiguous) = array.as_slice() {
        return values.extend_from_slice(contiguous);
    }
    for row in array.rows() {
        match row.as_slice() {
            Some(contiguous) => values.extend_from_slice(contiguous),
            None => values.extend((0..row.len()).map(|column| row[column].clone())),
        }
    }
}

/// The width of a collection, 0 while unknown, once a sequence of `dim` has joined it. A sequence
/// without frames fits any width, since files give such a one no columns.
pub(crate) fn joint_width(width: usize, dim: (usize, usize)) -> Result<usize> {
    match (width, dim) {
        (_, (0, _)) => Ok(width),
        (_, (_, 0)) => Err(Error::EmptyFrame),
        (0, (_, found)) => Ok(found),
        (_, (_, found)) => expect_width(width, found).map(|()| width),
    }
}

/// The width that all `sequences` share.
fn common_width<T>(sequences: &[ndarray::ArrayView2<'_, T>]) -> Result<usize> {
    sequences.iter().enumerate().try_fold(0, |width, (index, sequence)| {
        joint_width(width, sequence.dim()).map_err(|error| error.in_sequence(index))
    })
}
