use std::iter::Sum;
use std::ops::Add;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::exact::{Exact, spread};
use super::moments::Moments;
use crate::batch::joint_width;
use crate::error::expect_shape;
use crate::transform::Frames;
use crate::{Error, Result};

/// Counts up to this are exact as f64, and their sums fit [`Exact`].
const MAX_FRAMES: u64 = 1 << 53;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Column {
    sum: Exact<1>,
    squares: Exact<2>,
}

/// The frame count and each column's sum and sum of squares, from which a [`Cmvn`](crate::Cmvn) is
/// made.
///
/// The totals are wide integers. So the same sequences give the same bits however they are shared
/// among threads or machines and in whatever order the parts are merged, and a large mean does not
/// drown the variance. The first frame sets the width; `+` and `sum` fail if widths differ.
///
/// ```
/// use ndarray::array;
/// use trainyard_seq::CmvnStats;
///
/// let (a, b) = (array![[1e6 - 1.0]], array![[1e6 + 1.0]]);
/// let both = (CmvnStats::of(a.view())? + CmvnStats::of(b.view())?)?;
/// assert_eq!((both.means(), both.variances()), (Some(vec![1e6]), Some(vec![1.0])));
/// # Ok::<(), trainyard_seq::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct CmvnStats {
    frames: u64,
    /// Empty exactly when there are no frames.
    columns: Vec<Column>,
}

#[derive(Deserialize)]
#[serde(rename = "CmvnStats")]
struct Unchecked {
    frames: u64,
    columns: Vec<Column>,
}

impl TryFrom<Unchecked> for CmvnStats {
    type Error = Error;

    fn try_from(Unchecked { frames, columns }: Unchecked) -> Result<Self> {
        let totals = columns.iter().map(|column| (column.sum.to_f64(), column.squares.to_f64()));
        check_totals(frames, totals)?;
        let mut stats = Self::new();
        stats.grow(frames, columns.len())?;
        stats.columns.iter_mut().zip(columns).for_each(|(column, saved)| *column = saved);
        Ok(stats)
    }
}

/// Refuses totals that `frames` finite f32 values cannot have, with a margin for rounding.
fn check_totals(frames: u64, totals: impl Iterator<Item = (f64, f64)>) -> Result<()> {
    let largest = 4.0 * f64::from(f32::MAX);
    let limit = frames as f64 * largest;
    for (column, (sum, squares)) in totals.enumerate() {
        if !(sum.abs() <= limit && (0.0..=limit * largest).contains(&squares)) {
            return Err(Error::Stats(format!(
                "column {column}: {frames} frames cannot have the sum {sum:e} and the sum of \
                 squares {squares:e}"
            )));
        }
    }
    Ok(())
}

impl CmvnStats {
    /// Statistics of no frames.
    pub fn new() -> Self {
        Self::default()
    }

    /// The statistics of one sequence.
    pub fn of(frames: ArrayView2<'_, f32>) -> Result<Self> {
        let mut stats = Self::new();
        stats.accumulate(frames)?;
        Ok(stats)
    }

    /// Adds a sequence. NaN, infinity or another width is an error, and nothing is added.
    pub fn accumulate(&mut self, frames: ArrayView2<'_, f32>) -> Result<()> {
        let (len, width) = frames.dim();
        joint_width(self.columns.len(), (len, width))?;
        if len == 0 {
            return Ok(());
        }
        self.add_blocks(&Frames::with(frames, Moments::of_blocks)?, len, width)
    }

    pub(super) fn add_blocks(
        &mut self,
        blocks: &[Moments],
        len: usize,
        width: usize,
    ) -> Result<()> {
        self.grow(len as u64, width)?;
        for block in blocks {
            let frames = block.frames as f64;
            // Each value is the pivot plus a distance. The square of an f32 is exact in f64.
            for (Column { sum, squares }, part) in self.columns.iter_mut().zip(&block.columns) {
                sum.add_product(frames, part.pivot);
                sum.add_product(1.0, part.linear);
                squares.add_product(frames, part.pivot * part.pivot);
                squares.add_product(2.0 * part.pivot, part.linear);
                squares.add_product(1.0, part.squares);
            }
        }
        Ok(())
    }

    /// Counts `frames` more of `width`, whose values the caller then adds.
    fn grow(&mut self, frames: u64, width: usize) -> Result<()> {
        let width = joint_width(self.columns.len(), (usize::from(frames > 0), width))?;
        if frames > MAX_FRAMES - self.frames {
            return Err(Error::Stats("they count more than 2^53 frames".into()));
        }
        self.frames += frames;
        self.columns.resize(width, Column::default());
        Ok(())
    }

    /// The number of frames seen.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Each column's mean; `None` without frames.
    pub fn means(&self) -> Option<Vec<f64>> {
        (self.frames > 0).then(|| self.means_and_variances().map(|(mean, _)| mean).collect())
    }

    /// Each column's variance, with the frame count as the divisor; `None` without frames.
    pub fn variances(&self) -> Option<Vec<f64>> {
        (self.frames > 0).then(|| self.means_and_variances().map(|(_, var)| var).collect())
    }

    pub(super) fn means_and_variances(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let frames = self.frames as f64;
        self.columns.iter().map(move |Column { sum, squares }| {
            let variance = spread(self.frames, sum, squares).max(0.0) / (frames * frames);
            // The quotient can be an ulp off, which would keep a constant column from becoming 0.
            let rough = sum.to_f64() / frames;
            let mut remainder = *sum;
            remainder.add_product(-frames, rough);
            (rough + remainder.to_f64() / frames, variance)
        })
    }

    /// Kaldi's matrix: the sums and then the frame count in row 0, the sums of squares in row 1.
    ///
    /// It rounds the totals to f64; serde keeps them exact.
    pub fn to_kaldi(&self) -> Array2<f64> {
        let width = self.columns.len();
        let mut matrix = Array2::zeros((2, width + 1));
        for (at, column) in self.columns.iter().enumerate() {
            matrix[[0, at]] = column.sum.to_f64();
            matrix[[1, at]] = column.squares.to_f64();
        }
        matrix[[0, width]] = self.frames as f64;
        matrix
    }

    /// Takes the matrix that Kaldi's `compute-cmvn-stats` writes. Its count must be a whole number.
    pub fn from_kaldi(matrix: ArrayView2<'_, f64>) -> Result<Self> {
        let width = matrix.ncols().saturating_sub(1);
        expect_shape("Kaldi's statistics", &[2, width + 1], matrix.shape())?;
        let count = matrix[[0, width]];
        if count < 0.0 || count.fract() != 0.0 {
            return Err(Error::Stats(format!("{count} is not a whole number of frames")));
        }
        let mut stats = Self::new();
        stats.grow(count as u64, width)?;
        let totals = (0..width).map(|at| (matrix[[0, at]], matrix[[1, at]]));
        check_totals(stats.frames, totals.clone())?;
        for (column, (sum, squares)) in stats.columns.iter_mut().zip(totals) {
            column.sum.add_product(1.0, sum);
            column.squares.add_product(1.0, squares);
        }
        Ok(stats)
    }
}

impl Add<&Self> for CmvnStats {
    type Output = Result<Self>;

    fn add(mut self, other: &Self) -> Result<Self> {
        self.grow(other.frames, other.columns.len())?;
        for (column, other) in self.columns.iter_mut().zip(&other.columns) {
            column.sum.add(&other.sum);
            column.squares.add(&other.squares);
        }
        Ok(self)
    }
}

impl Add for CmvnStats {
    type Output = Result<Self>;

    fn add(self, other: Self) -> Result<Self> {
        self + &other
    }
}

impl Sum<CmvnStats> for Result<CmvnStats> {
    fn sum<I: Iterator<Item = CmvnStats>>(mut parts: I) -> Self {
        parts.try_fold(CmvnStats::new(), Add::add)
    }
}
