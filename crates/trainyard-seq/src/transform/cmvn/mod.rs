//! Cepstral mean and variance normalisation.

mod compact;
mod exact;
mod lanes;
mod moments;
mod sliding;
mod stats;

use fearless_simd::dispatch;
use ndarray::{ArrayView2, ArrayViewMut2};
use trainyard_base::vector::level;

pub use self::compact::CompactCmvn;
use self::moments::Moments;
pub use self::sliding::SlidingCmvn;
pub use self::stats::CmvnStats;
use super::{BLOCK_FRAMES, Frames, Transform, for_each_block, run};
use crate::error::expect_width;
use crate::{Error, Result};

/// Kaldi's floor, which keeps a constant column finite.
const VARIANCE_FLOOR: f64 = 1e-20;

/// Short frames are normalised this many at a time, a power of two that fills whole vectors.
const TILE_FRAMES: usize = 16;
const LONG_ROW: usize = 256;

/// What CMVN takes out of each column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Normalize {
    /// Subtract the mean: Kaldi's default.
    Mean,
    /// Also divide by the standard deviation: Kaldi's `--norm-vars`.
    MeanAndVariance,
}

/// Normalises by fixed statistics, a speaker's or a corpus's, as Kaldi's `apply-cmvn` does.
#[derive(Clone, Debug, PartialEq)]
pub struct Cmvn {
    width: usize,
    /// For each value of a few frames: half its mean, what rounding that to `f32` lost, and twice
    /// its scale. The second keeps a large mean exact, and halving keeps a difference finite.
    tile: Vec<f32>,
}

impl Cmvn {
    /// Fails if `stats` have seen no frames.
    pub fn new(stats: &CmvnStats, normalize: Normalize) -> Result<Self> {
        if stats.frames() == 0 { Err(Error::NoFrames) } else { Ok(Self::of(stats, normalize)) }
    }

    /// Statistics without frames give a transform that accepts only sequences without frames.
    pub(crate) fn of(stats: &CmvnStats, normalize: Normalize) -> Self {
        Self::from_columns(stats.means_and_variances(), normalize)
    }

    fn from_columns(
        columns: impl ExactSizeIterator<Item = (f64, f64)>,
        normalize: Normalize,
    ) -> Self {
        let width = columns.len();
        let len = if width < LONG_ROW { TILE_FRAMES * width } else { width };
        let mut tile = vec![0.0; 3 * len];
        for (column, (mean, variance)) in columns.enumerate() {
            let scale = match normalize {
                Normalize::Mean => 1.0,
                Normalize::MeanAndVariance => variance.max(VARIANCE_FLOOR).sqrt().recip(),
            };
            let coarse = (mean / 2.0) as f32;
            let fine = (mean / 2.0 - f64::from(coarse)) as f32;
            for (part, value) in [coarse, fine, (2.0 * scale) as f32].into_iter().enumerate() {
                tile[part * len + column] = value;
            }
        }
        for part in 0..3 {
            let (part, mut filled) = (&mut tile[part * len..][..len], width);
            while filled < len {
                part.copy_within(..filled, filled);
                filled *= 2;
            }
        }
        Self { width, tile }
    }

    fn write(&self, frames: Frames<'_, f32>, out: &mut [f32]) {
        for_each_block(out, self.width, BLOCK_FRAMES, |first, out| {
            let values = frames.rows(first, frames.len);
            dispatch!(level(), _ => self.write_block(values, out));
        });
    }

    #[inline(always)]
    fn write_block(&self, values: &[f32], out: &mut [f32]) {
        for (out, values) in out.chunks_mut(self.tile_len()).zip(values.chunks(self.tile_len())) {
            let ([coarse, fine, scale], values) =
                (self.tile_parts(out.len()), &values[..out.len()]);
            for (at, out) in out.iter_mut().enumerate() {
                *out = normalized(values[at], coarse[at], fine[at], scale[at]);
            }
        }
    }

    #[inline(always)]
    fn tile_len(&self) -> usize {
        self.tile.len() / 3
    }

    /// The first `count` values of each part of the tile.
    #[inline(always)]
    fn tile_parts(&self, count: usize) -> [&[f32]; 3] {
        let part = |index: usize| &self.tile[index * self.tile_len()..][..count];
        [part(0), part(1), part(2)]
    }
}

#[inline(always)]
fn normalized(value: f32, coarse: f32, fine: f32, scale: f32) -> f32 {
    (0.5 * value - coarse - fine) * scale
}

impl Transform<f32> for Cmvn {
    fn output_dim(&self, (rows, width): (usize, usize)) -> Result<(usize, usize)> {
        if rows > 0 {
            expect_width(self.width, width)?;
        }
        Ok((rows, width))
    }

    fn apply_into(&self, frames: ArrayView2<'_, f32>, out: ArrayViewMut2<'_, f32>) -> Result<()> {
        run(self, frames, out, |frames, out| {
            self.write(frames, out);
            Ok(())
        })
    }
}

/// Normalises each sequence by its own statistics. A constant column becomes 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UtteranceCmvn(pub Normalize);

impl Transform<f32> for UtteranceCmvn {
    fn output_dim(&self, dim: (usize, usize)) -> Result<(usize, usize)> {
        Ok(dim)
    }

    fn apply_into(&self, frames: ArrayView2<'_, f32>, out: ArrayViewMut2<'_, f32>) -> Result<()> {
        run(self, frames, out, |frames, out| {
            let cmvn = match Moments::of_blocks(frames)?.as_slice() {
                // With nothing to merge, exact sums would only cost time.
                [block] => Cmvn::from_columns(block.means_and_variances(), self.0),
                blocks => {
                    let mut stats = CmvnStats::new();
                    stats.add_blocks(blocks, frames.len, frames.width)?;
                    Cmvn::of(&stats, self.0)
                }
            };
            cmvn.write(frames, out);
            Ok(())
        })
    }
}
