//! Integer sums of gradients, and their meaning as real numbers.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

/// The gradient, hessian and count of some rows, as integers. Sums are exact, so their order does
/// not matter and subtraction loses nothing. Read one through the [`Scale`] of its gradients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Sum {
    pub(crate) gradient: i64,
    /// The hessian above the count, so that one 128-bit addition updates a bin.
    pub(crate) weight: i64,
}

impl Add for Sum {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient.wrapping_add(other.gradient),
            weight: self.weight.wrapping_add(other.weight),
        }
    }
}

impl Sub for Sum {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient.wrapping_sub(other.gradient),
            weight: self.weight.wrapping_sub(other.weight),
        }
    }
}

impl AddAssign for Sum {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Sum {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl std::iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

/// A [`Sum`] as real numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// Sum of the gradients.
    pub gradient: f64,
    /// Sum of the hessians; the count where there are none.
    pub hessian: f64,
    /// Number of rows.
    pub count: usize,
}

/// What one integer step of a [`Sum`] is worth. Both units are powers of two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub(crate) gradient_unit: f64,
    pub(crate) hessian_unit: f64,
    pub(crate) count_bits: u32,
}

impl Scale {
    /// Reads a sum.
    pub fn totals(&self, sum: Sum) -> Totals {
        Totals {
            gradient: sum.gradient as f64 * self.gradient_unit,
            hessian: self.hessian_steps(sum) as f64 * self.hessian_unit,
            count: self.count(sum),
        }
    }

    pub(crate) fn hessian_steps(&self, sum: Sum) -> i64 {
        sum.weight >> self.count_bits
    }

    pub(crate) fn count(&self, sum: Sum) -> usize {
        (sum.weight & ((1 << self.count_bits) - 1)) as usize
    }
}
