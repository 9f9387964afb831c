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

    pub fn cells(&mut self) -> Cells<'_> {
        let (gradient, weight) = self.both_mut();
        Cells { first: 0, gradient, weight }
    }
}

/// A stretch of [`Planes`], whose cells keep their numbers.
pub(crate) struct Cells<'a> {
    first: usize,
    gradient: &'a mut [i64],
    weight: &'a mut [i64],
}

impl Cells<'_> {
    /// Takes away the cells from `first` on.
    pub fn split_off(&mut self, first: usize) -> Self {
        let [gradient, weight] = [&mut self.gradient, &mut self.weight].map(|plane| {
            plane.split_off_mut(first - self.first..).expect("the cell is in the stretch")
        });
        Self { first, gradient, weight }
    }

    #[inline(always)]
    pub fn feature(&self, feature: &Feature) -> Cumulative<'_> {
        let start = feature.start - self.first;
        Cumulative { gradient: &self.gradient[start..], weight: &self.weight[start..] }
    }

    /// The gradients and the weights.
    #[inline(always)]
    pub fn of_feature(&mut self, feature: &Feature) -> [&mut [i64]; 2] {
        let cells = feature.start - self.first..feature.end - self.first;
        [&mut self.gradient[cells.clone()], &mut self.weight[cells]]
    }

    /// The same from the feature's first cell to the end of the stretch.
    #[inline(always)]
    pub fn onwards(&mut self, feature: &Feature) -> [&mut [i64]; 2] {
        let start = feature.start - self.first;
        [&mut self.gradient[start..], &mut self.weight[start..]]
    }

    pub fn add(&mut self, other: &Planes, runs: impl Iterator<Item = Range<usize>>) {
        let (gradient, weight) = other.both();
        self.combine([&gradient[self.first..], &weight[self.first..]], runs, i64::wrapping_add);
    }

    /// `other` must start at the same cell.
    pub fn subtract(&mut self, other: &Cells, runs: impl Iterator<Item = Range<usize>>) {
        self.combine([other.gradient, other.weight], runs, i64::wrapping_sub);
    }

    /// Replaces each cell of `runs` with `operation(ours, theirs)`.
    fn combine(
        &mut self,
        [gradient, weight]: [&[i64]; 2],
        runs: impl Iterator<Item = Range<usize>>,
        operation: impl Fn(i64, i64) -> i64,
    ) {
        dispatch!(vector_level(), _ => {
            for run in runs {
                let cells = run.start - self.first..run.end - self.first;
                for (ours, theirs) in [(&mut *self.gradient, gradient), (&mut *self.weight, weight)] {
                    for (a, &b) in ours[cells.clone()].iter_mut().zip(&theirs[cells.clone()]) {
                        *a = operation(*a, b);
                    }
                }
            }
        });
    }
}

/// One feature's running sums, followed by enough cells of no meaning to fill any vector.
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
        let mut planes = Planes { length, ..self.of_length(length).take() };
        planes.words.grown::<i64>(2 * length);
        planes
    }

    pub fn give(&self, planes: Planes) {
        self.of_length(planes.length).give(planes);
    }

    fn of_length(&self, length: usize) -> &Pool<Planes> {
        &self.0[length.ilog2() as usize % self.0.len()]
    }
}
