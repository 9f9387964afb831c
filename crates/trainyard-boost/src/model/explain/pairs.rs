//! Collects a group's interaction values in its rows' matrices.

use fearless_simd::Simd;
use ndarray::ArrayViewMut3;

use super::group::{Pairs, Rows};

/// Up to this many tested features, the sums for all pairs take 2 MB and are kept as vectors.
/// Beyond it, they go straight to the matrices, and take no memory of their own.
const MAX_BUFFERED: usize = 128;

/// The matrices of one output, as rows by features by features.
pub(super) struct Matrices<'a, 'm> {
    matrices: ArrayViewMut3<'m, f64>,
    /// The column of each tested feature.
    columns: &'a [usize],
    /// The pairs below the diagonal, line by line. Empty if there are too many.
    buffer: &'a mut Vec<Rows>,
}

fn place(high: usize, low: usize) -> usize {
    high * high.saturating_sub(1) / 2 + low
}

impl<'a, 'm> Matrices<'a, 'm> {
    /// The matrices must hold zeros.
    pub fn new(
        matrices: ArrayViewMut3<'m, f64>,
        columns: &'a [usize],
        buffer: &'a mut Vec<Rows>,
    ) -> Self {
        buffer.clear();
        if columns.len() <= MAX_BUFFERED {
            buffer.resize(place(columns.len(), 0), Rows::default());
        }
        Self { matrices, columns, buffer }
    }

    /// Gives each feature of a pair half its sum, and the diagonal what is left of `values`.
    pub fn finish(mut self, values: &[Rows]) {
        let mut rests = Vec::with_capacity(values.len());
        for (row, mut matrix) in self.matrices.outer_iter_mut().enumerate() {
            rests.clear();
            rests.extend(values.iter().map(|values| values.0[row]));
            for (high, &line) in self.columns.iter().enumerate() {
                for (low, &column) in self.columns[..high].iter().enumerate() {
                    let buffered = self.buffer.get(place(high, low));
                    let half =
                        buffered.map_or_else(|| matrix[[line, column]], |sums| sums.0[row]) / 2.0;
                    // Most pairs of a wide model never meet, and their mirror is far off in memory.
                    if half != 0.0 {
                        matrix[[line, column]] = half;
                        matrix[[column, line]] = half;
                        rests[high] -= half;
                        rests[low] -= half;
                    }
                }
            }
            for (&column, &rest) in self.columns.iter().zip(&rests) {
                matrix[[column, column]] = rest;
            }
        }
    }
}

impl Pairs for Matrices<'_, '_> {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, [one, other]: [usize; 2], values: &Rows) {
        let (high, low) = (one.max(other), one.min(other));
        if let Some(sums) = self.buffer.get_mut(place(high, low)) {
            return sums.add(simd, values);
        }
        let (line, column) = (self.columns[high], self.columns[low]);
        for (row, value) in (0..self.matrices.dim().0).zip(&values.0) {
            self.matrices[[row, line, column]] += value;
        }
    }
}
