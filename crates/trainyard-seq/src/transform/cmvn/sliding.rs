use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2};
use trainyard_base::vector::level;

use super::Normalize;
use super::lanes::{LANES, Sums, load, store};
use super::moments::require_finite;
use crate::Result;
use crate::error::positive;
use crate::transform::{BLOCK_FRAMES, Frames, Transform, for_each_block, run};

/// Kaldi's floor for sliding windows.
const VARIANCE_FLOOR: f64 = 1e-10;

/// Normalises each frame by a window around it, as Kaldi's `apply-cmvn-sliding` does.
///
/// By default the window is the frame and the 600 before it, and the earliest frames look ahead to
/// the first 100. Time does not depend on the window's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlidingCmvn {
    normalize: Normalize,
    window: usize,
    min_window: usize,
    centered: bool,
}

impl SlidingCmvn {
    /// Kaldi's default window.
    pub fn new(normalize: Normalize) -> Self {
        Self { normalize, window: 600, min_window: 100, centered: false }
    }

    /// Sets Kaldi's `--cmn-window`: the frames before the current one or, if centred, all frames.
    pub fn with_window(self, window: usize) -> Result<Self> {
        Ok(Self { window: positive("the CMVN window", window)?, ..self })
    }

    /// Sets Kaldi's `--min-cmn-window`: how far the earliest frames look ahead, unless centred.
    #[must_use]
    pub fn with_min_window(self, min_window: usize) -> Self {
        Self { min_window, ..self }
    }

    /// Centres the window on the frame, shifting it inward at the ends.
    #[must_use]
    pub fn centered(self) -> Self {
        Self { centered: true, ..self }
    }

    /// The window of frame `at` among `len`. It holds that frame, and neither end ever moves back.
    #[inline(always)]
    fn window_of(&self, at: usize, len: usize) -> Range<usize> {
        let start = at.saturating_sub(if self.centered { self.window / 2 } else { self.window });
        let end = if self.centered { start + self.window } else { self.min_window.max(at + 1) };
        start.saturating_sub(end.saturating_sub(len))..end.min(len)
    }

    /// Writes the rows from `first` on.
    ///
    /// Subtracting frames from a running sum would leave the rounding error of a loud frame behind
    /// for good. So rows go in runs whose windows all hold one pivot frame. A window is then a
    /// tabulated sum back from the pivot plus a running sum forward from it, and nothing is ever
    /// subtracted.
    #[inline(always)]
    fn write<S: Simd>(
        &self,
        simd: S,
        frames: Frames<'_, f32>,
        mut first: usize,
        mut out: &mut [f32],
    ) {
        let Frames { values, len, width } = frames;
        let (mut windows, mut tails) = (Vec::new(), Vec::new());
        while !out.is_empty() {
            let Range { start, end: split } = self.window_of(first, len);
            windows.clear();
            windows.extend(
                (first..first + out.len() / width)
                    .map(|at| self.window_of(at, len))
                    .take_while(|window| window.start < split)
                    .map(|window| (1.0 / window.len() as f64, window)),
            );
            let run;
            (run, out) = out.split_at_mut(windows.len() * width);
            tails.resize(windows[windows.len() - 1].1.start - start + 1, Sums::zero(simd));
            // The last group goes first, since it spills into the columns of the first.
            for column in (0..width).step_by(LANES).rev() {
                let pivot = load(simd, values, (split - 1) * width + column);
                let mut sums = Sums::zero(simd);
                for frame in (start..split).rev() {
                    sums.add(load(simd, values, frame * width + column) - pivot);
                    if let Some(tail) = tails.get_mut(frame - start) {
                        *tail = sums;
                    }
                }
                let (mut head, mut end) = (Sums::zero(simd), split);
                for (row, (share, window)) in windows.iter().enumerate() {
                    while end < window.end {
                        head.add(load(simd, values, end * width + column) - pivot);
                        end += 1;
                    }
                    let tail = tails[window.start - start];
                    let offset = (tail.linear + head.linear) * *share;
                    let mut value =
                        load(simd, values, (first + row) * width + column) - pivot - offset;
                    if self.normalize == Normalize::MeanAndVariance {
                        let variance = (tail.squares + head.squares) * *share - offset * offset;
                        value /= variance.max(VARIANCE_FLOOR).sqrt();
                    }
                    store(value, run, row * width + column);
                }
            }
            first += windows.len();
        }
    }
}

impl Transform<f32> for SlidingCmvn {
    fn output_dim(&self, dim: (usize, usize)) -> Result<(usize, usize)> {
        Ok(dim)
    }

    fn apply_into(&self, frames: ArrayView2<'_, f32>, out: ArrayViewMut2<'_, f32>) -> Result<()> {
        run(self, frames, out, |frames, out| {
            require_finite(frames)?;
            // Each block starts by summing a whole window, so it must span several.
            let rows = self.window.max(self.min_window).saturating_mul(8).max(BLOCK_FRAMES);
            for_each_block(out, frames.width, rows, |first, out| {
                dispatch!(level(), simd => self.write(simd, frames, first, out));
            });
            Ok(())
        })
    }
}
