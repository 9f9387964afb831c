use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;
use trainyard_base::vector::level;

use super::lanes::{LANES, Sums, load};
use crate::transform::{BLOCK_FRAMES, Frames};
use crate::vector::prefetch_past;
use crate::{Error, Result, size};

/// Frames summed in registers before moving on to the next group of columns.
const TILE_FRAMES: usize = 8;
/// How far ahead of the sums the input is fetched.
const PREFETCHED_VALUES: usize = 1024;

/// The [`Sums`] of one column of a block.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub pivot: f64,
    pub linear: f64,
    pub squares: f64,
}

/// The sums of one block of frames, added up in order. All are finite.
pub(super) struct Moments {
    pub frames: usize,
    pub columns: Vec<Column>,
}

impl Moments {
    /// The moments of each block of `frames`, or an error for the first value that is not finite.
    pub fn of_blocks(frames: Frames<'_, f32>) -> Result<Vec<Self>> {
        let Frames { values, width, .. } = frames;
        let of_block = |block| dispatch!(level(), simd => Self::of(simd, block, width));
        let block_len = BLOCK_FRAMES.saturating_mul(width);
        let blocks: Vec<_> = if values.len() > block_len && size::worth_threads(values.len()) {
            values.par_chunks(block_len).map(of_block).collect()
        } else {
            values.chunks(block_len).map(of_block).collect()
        };
        // Squares of f32 cannot overflow f64, so only the input can make them infinite.
        if blocks.iter().flat_map(|block| &block.columns).any(|sums| !sums.squares.is_finite()) {
            require_finite(frames)?;
        }
        Ok(blocks)
    }

    #[inline(always)]
    fn of<S: Simd>(simd: S, values: &[f32], width: usize) -> Self {
        let mut groups = vec![Sums::zero(simd); width.div_ceil(LANES)];
        for tile in (0..values.len()).step_by(TILE_FRAMES * width) {
            let end = values.len().min(tile + TILE_FRAMES * width);
            prefetch_past(&values[tile..end], PREFETCHED_VALUES);
            for (group, total) in groups.iter_mut().enumerate() {
                let (pivot, mut sums) = (load(simd, values, group * LANES), *total);
                let mut at = tile + group * LANES;
                while at < end {
                    sums.add(load(simd, values, at) - pivot);
                    at += width;
                }
                *total = sums;
            }
        }
        let columns = values[..width].iter().enumerate().map(|(column, &pivot)| {
            let (sums, lane) = (&groups[column / LANES], column % LANES);
            Column { pivot: pivot.into(), linear: sums.linear[lane], squares: sums.squares[lane] }
        });
        Self { frames: values.len() / width, columns: columns.collect() }
    }

    pub fn means_and_variances(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let frames = self.frames as f64;
        self.columns.iter().map(move |column| {
            let offset = column.linear / frames;
            (column.pivot + offset, column.squares / frames - offset * offset)
        })
    }
}

/// Names the first value that is NaN or infinite.
pub(super) fn require_finite(Frames { values, width, .. }: Frames<'_, f32>) -> Result<()> {
    // A fold without an early exit vectorises.
    let all_finite = || values.iter().fold(true, |all, value| all & value.is_finite());
    if dispatch!(level(), _ => all_finite()) {
        return Ok(());
    }
    let at = values.iter().take_while(|value| value.is_finite()).count();
    Err(Error::NotFinite { frame: at / width, column: at % width, value: values[at] })
}
