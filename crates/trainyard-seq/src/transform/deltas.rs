use fearless_simd::{dispatch, f32x16, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2};
use trainyard_base::vector::level;

use super::{BLOCK_FRAMES, Frames, Transform, for_each_block, run, widened};
use crate::vector::{copy_row, prefetch_past};
use crate::{Error, Result};

const LANES: usize = 16;
/// Values filtered at a time: two such tiles and their output stay in the L1 cache.
const TILE_VALUES: usize = 1536;

/// Appends time derivatives to each frame, as Kaldi's `add-deltas` does.
///
/// A row holds the frame, then its first derivative, then its second, up to the order. Every order
/// sees the input's first and last frame repeated past the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deltas {
    order: usize,
    window: usize,
}

/// Order 2 and window 2.
impl Default for Deltas {
    fn default() -> Self {
        Self { order: 2, window: 2 }
    }
}

impl Deltas {
    /// Sets the highest derivative, from 0 to 16.
    pub fn with_order(self, order: usize) -> Result<Self> {
        if order > 16 {
            let (what, allowed) = ("the delta order", "at most 16");
            return Err(Error::Setting { what, allowed, found: order });
        }
        Ok(Self { order, ..self })
    }

    /// Sets how many frames on each side make the first derivative, from 1 to 1,000.
    pub fn with_window(self, window: usize) -> Result<Self> {
        if !(1..=1000).contains(&window) {
            let (what, allowed) = ("the delta window", "from 1 to 1000");
            return Err(Error::Setting { what, allowed, found: window });
        }
        Ok(Self { window, ..self })
    }

    /// Writes the rows from `first` on.
    ///
    /// A tile of frames is widened by all the context that the highest order needs. Filtering it
    /// once for each order then equals Kaldi's longer filters on the clamped input, and runs over
    /// flat memory whatever the width.
    #[inline(always)]
    fn write<S: Simd>(self, simd: S, frames: Frames<'_, f32>, first: usize, out: &mut [f32]) {
        let Self { order, window } = self;
        let (width, reach) = (frames.width, order * window);
        let out_width = width * (order + 1);
        let tile_rows = (TILE_VALUES / width).max(8 * reach).clamp(1, out.len() / out_width);
        let tile_len = (tile_rows + 2 * reach) * width + LANES;
        let mut scratch = vec![0.0; 2 * tile_len];
        let (mut source, mut target) = scratch.split_at_mut(tile_len);
        for (tile, out) in out.chunks_mut(tile_rows * out_width).enumerate() {
            let mut len = (out.len() / out_width + 2 * reach) * width;
            let start = first + tile * tile_rows;
            frames.copy_clamped(start, reach, &mut source[..len]);
            let mut unread = frames.rows((start + reach + tile_rows).min(frames.len), frames.len);
            for derivative in 0..=order {
                if derivative > 0 {
                    len -= 2 * window * width;
                    let target_vectors = &mut target[..len.next_multiple_of(LANES)];
                    differentiate(simd, source, width, window, target_vectors, unread);
                    unread = &[];
                    (source, target) = (target, source);
                }
                let rows = source[(order - derivative) * window * width..].chunks_exact(width);
                for (out, row) in out.chunks_exact_mut(out_width).zip(rows) {
                    copy_row(row, &mut out[derivative * width..][..width]);
                }
            }
        }
    }
}

/// Row `t` of `target` becomes the slope of `source` at row `t + window`. Meanwhile as much of
/// `unread` comes from memory.
#[inline(always)]
fn differentiate<S: Simd>(
    simd: S,
    source: &[f32],
    width: usize,
    window: usize,
    target: &mut [f32],
    unread: &[f32],
) {
    let squares = (window * (window + 1) * (2 * window + 1) / 3) as f32;
    let target = target.as_chunks_mut::<LANES>().0;
    let count = target.len();
    let shifted = |row: usize| &source[row * width..].as_chunks::<LANES>().0[..count];
    // Two distances a pass, which is all of the usual window.
    for near in (1..=window).step_by(2) {
        let far = window.min(near + 1);
        let rows = [window + near, window - near, window + far, window - far].map(shifted);
        for (at, sum) in target.iter_mut().enumerate() {
            if let Some(vector) = unread.as_chunks::<LANES>().0.get(at) {
                prefetch_past(vector, 0);
            }
            let rise = |later: usize| {
                f32x16::load_array_ref(simd, &rows[later][at])
                    - f32x16::load_array_ref(simd, &rows[later + 1][at])
            };
            let mut slope = rise(0) * (near as f32 / squares);
            if far > near {
                slope += rise(2) * (far as f32 / squares);
            }
            if near > 1 {
                slope += f32x16::load_array_ref(simd, sum);
            }
            slope.store_array(sum);
        }
    }
}

impl Transform<f32> for Deltas {
    fn output_dim(&self, dim: (usize, usize)) -> Result<(usize, usize)> {
        widened(dim, self.order + 1)
    }

    fn apply_into(&self, frames: ArrayView2<'_, f32>, out: ArrayViewMut2<'_, f32>) -> Result<()> {
        let width = out.ncols();
        run(self, frames, out, |frames, out| {
            for_each_block(out, width, BLOCK_FRAMES, |first, out| {
                dispatch!(level(), simd => self.write(simd, frames, first, out));
            });
            Ok(())
        })
    }
}
