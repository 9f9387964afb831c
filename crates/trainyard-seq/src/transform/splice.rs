use ndarray::{ArrayView2, ArrayViewMut2};

use super::{BLOCK_FRAMES, Transform, for_each_block, run, widened};
use crate::Result;

/// Joins each frame with its neighbours, oldest first, as Kaldi's `splice-feats` does.
///
/// The first and the last frame repeat where the context reaches past the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splice {
    /// Frames of context before each frame; 4 by default.
    pub left: usize,
    /// Frames of context after each frame; 4 by default.
    pub right: usize,
}

impl Default for Splice {
    fn default() -> Self {
        Self { left: 4, right: 4 }
    }
}

impl<T: Copy + Send + Sync> Transform<T> for Splice {
    fn output_dim(&self, dim: (usize, usize)) -> Result<(usize, usize)> {
        widened(dim, self.left.saturating_add(self.right).saturating_add(1))
    }

    fn apply_into(&self, frames: ArrayView2<'_, T>, out: ArrayViewMut2<'_, T>) -> Result<()> {
        let width = out.ncols();
        run(self, frames, out, |frames, out| {
            for_each_block(out, width, BLOCK_FRAMES, |first, out| {
                for (at, row) in (first..).zip(out.chunks_exact_mut(width)) {
                    frames.copy_clamped(at, self.left, row);
                }
            });
            Ok(())
        })
    }
}
