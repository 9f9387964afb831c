//! Finds the bins of many numbers without branches.

use fearless_simd::dispatch;
use trainyard_base::vector::ROUNDER;

use crate::{Value, vector_level};

/// Enough that on most columns no two bounds share a cell.
const CELLS_PER_BIN: usize = 4;

/// Bins many numbers at once by bounds of your own, as if they were compared in `f64`.
///
/// It lays equal cells over the bounds' range. A value's cell leaves only a few to search.
#[derive(Clone, Debug)]
pub struct Grid<T> {
    axis: Axis,
    /// For each cell, how many bounds lie in earlier cells.
    first_bins: Vec<u32>,
    /// Followed by enough infinities for a search from any bin.
    bounds: Vec<T>,
    /// Halvings that search the fullest cell.
    depth: u32,
    missing_bin: u32,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    low: f64,
    scale: f64,
    last_cell: f64,
}

impl Axis {
    /// Never falls as `value` rises, which is all that makes the bins right. NaN is in cell 0.
    #[inline(always)]
    fn cell(self, value: f64) -> u32 {
        let place = (value - self.low) * self.scale;
        let place = if place > 0.0 { place } else { 0.0 };
        let place = if place < self.last_cell { place } else { self.last_cell };
        (place + ROUNDER).to_bits() as u32
    }
}

impl<T: Value> Grid<T> {
    /// A value's bin is the number of `bounds` below it, and NaN's is `missing_bin`. The bounds must
    /// not decrease, or the bins mean nothing.
    pub fn new(bounds: &[f64], missing_bin: u32) -> Self {
        let mut bounds: Vec<T> = bounds.iter().map(|&bound| T::floor_of(bound)).collect();
        let finite =
            || bounds.iter().map(|&bound| bound.into()).filter(|bound: &f64| bound.is_finite());
        let (low, high) = (finite().next().unwrap_or(0.0), finite().next_back().unwrap_or(0.0));
        let cells = (CELLS_PER_BIN * bounds.len()).clamp(1, crate::MAX_ROWS);
        let scale = (cells as f64 / (high - low)).clamp(f64::MIN_POSITIVE, f64::MAX);
        let axis = Axis { low, scale, last_cell: (cells - 1) as f64 };

        let mut first_bins = vec![0u32; cells];
        bounds.iter().for_each(|&bound| first_bins[axis.cell(bound.into()) as usize] += 1);
        let depth = u32::BITS - first_bins.iter().copied().max().unwrap_or(0).leading_zeros();
        let mut before = 0;
        for slot in &mut first_bins {
            let count = *slot;
            *slot = before;
            before += count;
        }
        bounds.resize(bounds.len() + (1 << depth), T::floor_of(f64::INFINITY));
        Self { axis, first_bins, bounds, depth, missing_bin }
    }

    /// Writes each value's bin.
    ///
    /// # Panics
    /// If the two slices differ in length.
    pub fn bin_all(&self, values: &[T], bins: &mut [u32]) {
        assert_eq!(values.len(), bins.len(), "each value needs a bin");
        dispatch!(vector_level(), _ => self.search(values, bins));
    }

    #[inline(always)]
    fn search(&self, values: &[T], bins: &mut [u32]) {
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = self.axis.cell(value.into());
        }
        for bin in &mut *bins {
            *bin = self.first_bins[*bin as usize];
        }
        for halving in (0..self.depth).rev() {
            let middles = &self.bounds[(1 << halving) - 1..];
            for (bin, &value) in bins.iter_mut().zip(values) {
                *bin += u32::from(value > middles[*bin as usize]) << halving;
            }
        }
        for (bin, value) in bins.iter_mut().zip(values) {
            *bin = if value.partial_cmp(value).is_none() { self.missing_bin } else { *bin };
        }
    }
}
