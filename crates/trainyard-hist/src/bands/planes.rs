//! Histograms as the split search wants them: running sums, one array for each half of a [`Sum`].

use std::ops::Range;

use fearless_simd::dispatch;

use super::Feature;
use crate::memory::Aligned;
use crate::pool::Pool;
use crate::vector::MAX_LANES;
use crate::{Sum, vector_level};

/// One band's histogram. A feature's cell `b` holds the sum of its bins up to `b`.
#[derive(Debug, Default)]
pub(crate) struct Planes {
    words: Aligned,
    /// Length of a plane, with room to read a whole vector at any cell.
    length: usize,
}

impl Planes {
    fn both(&self) -> (&[i64], &[i64]) {
        self.words.values()[..2 * self.length].split_at(self.length)
    }

    /// The gradients and the weights.
    pub fn both_mut(&mut self) -> (&mut [i64], &mut [i64]) {
        self.words.grown(2 * self.length).split_at_mut(self.length)
    }

    #[inline(always)]
    pub fn feature(&self, feature: &Feature) -> Cumulative<'_> {
        let (gradient, weight) = self.both();
        Cumulative { gradient: &gradient[feature.start..], weight: &weight[feature.start..] }
    }

    /// Replaces each of `cells` with `operation(ours, theirs)`.
    pub fn combine(
        &mut self,
        other: &Self,
        cells: impl Iterator<Item = Range<usize>>,
        operation: impl Fn(i64, i64) -> i64,
    ) {
        let (ours, theirs) = (self.both_mut(), other.both());
        dispatch!(vector_level(), _ => {
            for cells in cells {
                for (ours, theirs) in [(&mut *ours.0, theirs.0), (&mut *ours.1, theirs.1)] {
                    for (a, &b) in ours[cells.clone()].iter_mut().zip(&theirs[cells.clone()]) {
                        *a = operation(*a, b);
                    }
                }
            }
        });
    }
}

/// One feature's running sums, followed by at least a vector of cells that mean nothing.
#[derive(Clone, Copy)]
pub(crate) struct Cumulative<'a> {
    pub gradient: &'a [i64],
    pub weight: &'a [i64],
}

impl Cumulative<'_> {
    /// The sum of the bins up to `bin`.
    #[inline(always)]
    pub fn through(self, bin: usize) -> Sum {
        Sum { gradient: self.gradient[bin], weight: self.weight[bin] }
    }

    #[inline(always)]
    pub fn bin(self, bin: usize) -> Sum {
        if bin == 0 { self.through(0) } else { self.through(bin) - self.through(bin - 1) }
    }
}

/// Spare planes by size, so that a small band never holds on to a large band's memory.
#[derive(Debug, Default)]
pub(crate) struct PlanesPool([Pool<Planes>; 32]);

impl PlanesPool {
    /// Planes with arbitrary contents.
    pub fn take(&self, cells: usize) -> Planes {
        let length = (cells + MAX_LANES).next_multiple_of(MAX_LANES);
        Planes { length, ..self.of_length(length).take() }
    }

    pub fn give(&self, planes: Planes) {
        self.of_length(planes.length).give(planes);
    }

    fn of_length(&self, length: usize) -> &Pool<Planes> {
        &self.0[length.ilog2() as usize % self.0.len()]
    }
}
