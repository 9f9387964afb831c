//! Sizes that cannot overflow, and allocations that fail as errors.

use crate::{Error, Result};

/// Work on fewer values than this, in and out, stays on the calling thread and never touches rayon.
pub const PARALLEL_VALUES: usize = 1 << 19;

pub(crate) fn worth_threads(values: usize) -> bool {
    values >= PARALLEL_VALUES && rayon::current_num_threads() > 1
}

/// The product of `shape`. As in ndarray, the axes that are not empty must multiply to an `isize`.
pub(crate) fn volume(shape: &[usize]) -> Result<usize> {
    shape
        .iter()
        .try_fold(1_isize, |product, &len| product.checked_mul(len.max(1).try_into().ok()?))
        .map(|_| shape.iter().product())
        .ok_or_else(|| too_large(shape))
}

/// Makes room for `shape` in `values`, and returns its volume.
pub(crate) fn reserve<T>(values: &mut Vec<T>, shape: &[usize]) -> Result<usize> {
    let len = volume(shape)?;
    values.try_reserve(len.saturating_sub(values.len())).map_err(|_| too_large(shape))?;
    Ok(len)
}

pub(crate) fn with_room<T>(shape: &[usize]) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, shape)?;
    Ok(values)
}

pub(crate) fn filled<T: Clone>(shape: &[usize], value: T) -> Result<Vec<T>> {
    let mut values = with_room(shape)?;
    values.resize(shape.iter().product(), value);
    Ok(values)
}

fn too_large(shape: &[usize]) -> Error {
    Error::TooLarge { shape: shape.to_vec() }
}
