//! A leaf's histogram, for learners with their own split search.

use std::ops::{Add, Sub};

use crate::{Scale, Sum, Totals};

/// The sum of each bin of each feature over some rows.
///
/// Histograms of one tree add and subtract exactly.
///
/// # Panics
/// `+` and `-` panic on histograms of different tables or scales.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    pub(crate) scale: Scale,
    /// Where each feature's sums start, and where the last one's end.
    pub(crate) starts: Vec<usize>,
    pub(crate) sums: Vec<Sum>,
}

impl Histogram {
    /// The integer sums of a feature's bins; none if there is no such feature.
    pub fn sums(&self, feature: usize) -> &[Sum] {
        match self.starts.get(feature..) {
            Some(&[start, end, ..]) => &self.sums[start..end],
            _ => &[],
        }
    }

    /// The same as real numbers.
    pub fn totals(&self, feature: usize) -> impl ExactSizeIterator<Item = Totals> {
        self.sums(feature).iter().map(|&sum| self.scale.totals(sum))
    }

    /// Reads the sums.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    fn combine(mut self, other: &Self, operation: fn(Sum, Sum) -> Sum) -> Self {
        assert!(self.scale == other.scale && self.starts == other.starts, "unrelated histograms");
        self.sums.iter_mut().zip(&other.sums).for_each(|(a, &b)| *a = operation(*a, b));
        self
    }
}

impl Add<&Self> for Histogram {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        self.combine(other, Sum::add)
    }
}

impl Sub<&Self> for Histogram {
    type Output = Self;

    fn sub(self, other: &Self) -> Self {
        self.combine(other, Sum::sub)
    }
}
