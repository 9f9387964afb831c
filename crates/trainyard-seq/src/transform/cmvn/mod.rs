//! Cepstral mean and variance normalisation.

mod exact;
mod lanes;
mod moments;
mod sliding;
mod stats;

use fearless_simd::{dispatch, f64x8, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2};

use self::lanes::{LANES, load, store};
use self::moments::Moments;
pub use self::sliding::SlidingCmvn;
pub use self::stats::CmvnStats;
use super::{BLOCK_FRAMES, Frames, Transform, for_each_block, run};
use crate::error::expect_width;
use crate::vector::level;
use crate::{Error, Result};

/// Kaldi's floor, which keeps a constant column finite.
const VARIANCE_FLOOR: f64 = 1e-20;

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
    /// The mean and the scale of each group of columns.
    groups: Vec<[[f64; LANES]; 2]>,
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
        let mut groups = vec![[[0.0; LANES], [1.0; LANES]]; width.div_ceil(LANES)];
        for (column, (mean, variance)) in columns.enumerate() {
            let [means, scales] = &mut groups[column / LANES];
            means[column % LANES] = mean;
            if normalize == Normalize::MeanAndVariance {
                scales[column % LANES] = variance.max(VARIANCE_FLOOR).sqrt().recip();
            }
        }
        Self { width, groups }
    }

    fn write(&self, frames: Frames<'_, f32>, out: &mut [f32]) {
        for_each_block(out, self.width, BLOCK_FRAMES, |first, out| {
            let values = frames.rows(first, frames.len);
            dispatch!(level(), simd => self.write_block(simd, values, out));
        });
    }

    #[inline(always)]
    fn write_block<S: Simd>(&self, simd: S, values: &[f32], out: &mut [f32]) {
        for row in (0..out.len()).step_by(self.width) {
            for (group, [mean, scale]) in self.groups.iter().enumerate() {
                let at = row + group * LANES;
                let centered = load(simd, values, at) - f64x8::load_array_ref(simd, mean);
                store(centered * f64x8::load_array_ref(simd, scale), out, at);
            }
        }
    }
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
