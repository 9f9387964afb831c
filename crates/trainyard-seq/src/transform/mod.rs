//! Transforms from one sequence of frames to another, defined as in Kaldi.

mod cmvn;
mod deltas;
mod splice;
mod subsample;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

pub use cmvn::{Cmvn, CmvnStats, CompactCmvn, Normalize, SlidingCmvn, UtteranceCmvn};
pub use deltas::Deltas;
pub use splice::Splice;
pub use subsample::Subsample;

use crate::error::expect_shape;
use crate::{Result, size};

const CONTIGUOUS: &str = "an array in standard layout is one slice";

/// Turns one sequence, with a frame in each row, into another.
///
/// Arrays may have any memory order, and a sequence without frames gives one without frames.
/// [`Ragged::transform`](crate::Ragged::transform) applies a transform to a whole batch.
pub trait Transform<T> {
    /// The rows and columns of the output for an input of `dim`.
    fn output_dim(&self, dim: (usize, usize)) -> Result<(usize, usize)>;

    /// Writes the result to `out`, which must have the [`output_dim`](Self::output_dim). An error
    /// leaves `out` unchanged.
    fn apply_into(&self, frames: ArrayView2<'_, T>, out: ArrayViewMut2<'_, T>) -> Result<()>;

    /// Returns the result in a new array.
    fn apply(&self, frames: ArrayView2<'_, T>) -> Result<Array2<T>>
    where
        T: Clone + Default,
    {
        let (rows, columns) = self.output_dim(frames.dim())?;
        let values = size::filled(&[rows, columns], T::default())?;
        let mut out = Array2::from_shape_vec((rows, columns), values).expect("filled to size");
        self.apply_into(frames, out.view_mut())?;
        Ok(out)
    }
}

/// A row-major sequence with at least one frame of at least one value.
#[derive(Clone, Copy)]
struct Frames<'a, T> {
    values: &'a [T],
    len: usize,
    width: usize,
}

impl<'a, T> Frames<'a, T> {
    /// Runs `kernel` on `frames`, which are copied first unless they are row-major already.
    fn with<R>(frames: ArrayView2<'_, T>, kernel: impl FnOnce(Frames<'_, T>) -> R) -> R
    where
        T: Clone,
    {
        let ((len, width), frames) = (frames.dim(), frames.as_standard_layout());
        kernel(Frames { values: frames.as_slice().expect(CONTIGUOUS), len, width })
    }

    #[inline(always)]
    fn rows(&self, start: usize, end: usize) -> &'a [T] {
        &self.values[start * self.width..end * self.width]
    }

    /// Fills `out` with consecutive frames, starting `back` before frame `at`. The first and the
    /// last frame stand in for those beyond the ends.
    #[inline(always)]
    fn copy_clamped(&self, at: usize, back: usize, mut out: &mut [T])
    where
        T: Copy,
    {
        let repeat = |frame: usize, out: &mut [T]| {
            let frame = self.rows(frame, frame + 1);
            out.chunks_mut(self.width).for_each(|out| out.copy_from_slice(frame));
        };
        if back > at {
            let before;
            (before, out) = out.split_at_mut((back - at) * self.width);
            repeat(0, before);
        }
        let real = self.rows(at.saturating_sub(back), self.len);
        if let Some(real) = real.get(..out.len()) {
            out.copy_from_slice(real);
        } else {
            let (inside, after) = out.split_at_mut(real.len());
            inside.copy_from_slice(real);
            repeat(self.len - 1, after);
        }
    }
}

/// Checks the shape of `out` and, unless it is empty, runs `kernel` on row-major slices.
fn run<T: Copy>(
    transform: &impl Transform<T>,
    frames: ArrayView2<'_, T>,
    mut out: ArrayViewMut2<'_, T>,
    kernel: impl FnOnce(Frames<'_, T>, &mut [T]) -> Result<()>,
) -> Result<()> {
    let (rows, columns) = transform.output_dim(frames.dim())?;
    expect_shape("the output", &[rows, columns], out.shape())?;
    if out.is_empty() {
        return Ok(());
    }
    Frames::with(frames, |frames| {
        if let Some(out) = out.as_slice_mut() {
            return kernel(frames, out);
        }
        let mut row_major = Array2::from_elem((rows, columns), frames.values[0]);
        kernel(frames, row_major.as_slice_mut().expect(CONTIGUOUS))?;
        out.assign(&row_major);
        Ok(())
    })
}

/// Frames that one thread handles at a time, so a transform of no more never touches rayon.
pub const BLOCK_FRAMES: usize = 4096;

/// Calls `write` with the first row and the values of each block of `rows` rows of `out`.
fn for_each_block<T: Send>(
    out: &mut [T],
    width: usize,
    rows: usize,
    write: impl Fn(usize, &mut [T]) + Sync,
) {
    let block_len = rows.saturating_mul(width);
    let write = |(block, out): (usize, &mut [T])| write(block * rows, out);
    if out.len() > block_len && size::worth_threads(out.len()) {
        out.par_chunks_mut(block_len).enumerate().for_each(write);
    } else {
        out.chunks_mut(block_len).enumerate().for_each(write);
    }
}

/// The size of `copies` frames side by side for each frame of `dim`.
fn widened((rows, width): (usize, usize), copies: usize) -> Result<(usize, usize)> {
    size::volume(&[rows, copies, width])?;
    Ok((rows, copies * width))
}
