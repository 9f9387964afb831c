use ndarray::{ArrayView2, ArrayViewMut2, Axis, Slice};

use super::Transform;
use crate::Result;
use crate::error::{expect_shape, positive};

/// Keeps every n-th frame, as Kaldi's `subsample-feats` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subsample {
    step: usize,
    offset: usize,
}

impl Subsample {
    /// Keeps the frames 0, `step`, 2 × `step` and so on.
    pub fn every(step: usize) -> Result<Self> {
        Ok(Self { step: positive("the subsampling step", step)?, offset: 0 })
    }

    /// Starts at frame `offset` instead of 0. A shorter sequence gives no frames.
    #[must_use]
    pub fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The kept frames, without a copy.
    pub fn view<T>(self, frames: ArrayView2<'_, T>) -> ArrayView2<'_, T> {
        let len = frames.nrows();
        let step = self.step.min(len.max(1)) as isize;
        frames.slice_axis_move(Axis(0), Slice::from(self.offset.min(len)..).step_by(step))
    }
}

impl<T: Clone> Transform<T> for Subsample {
    fn output_dim(&self, (rows, width): (usize, usize)) -> Result<(usize, usize)> {
        Ok((rows.saturating_sub(self.offset).div_ceil(self.step), width))
    }

    fn apply_into(&self, frames: ArrayView2<'_, T>, mut out: ArrayViewMut2<'_, T>) -> Result<()> {
        let kept = self.view(frames);
        expect_shape("the output", kept.shape(), out.shape())?;
        out.assign(&kept);
        Ok(())
    }
}
