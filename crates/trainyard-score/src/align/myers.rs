//! One row of the unit-cost table from the row above, a bit for each column (Myers 1999, in
//! Hyyrö's formulation). Neighbouring cells differ by at most one, so two bits describe each.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use fearless_simd::prelude::*;

use super::lanes::shift_up;
use crate::order::Moves;

/// Arithmetic on a row as one long integer, a piece at a time from its low end.
pub(super) trait Carries {
    type Bits: Copy
        + BitAnd<Output = Self::Bits>
        + BitOr<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Not<Output = Self::Bits>;

    fn add(&mut self, left: Self::Bits, right: Self::Bits) -> Self::Bits;

    /// Shifts towards higher columns. A one enters the row, since its edge is a run of deletions.
    fn shift(&mut self, bits: Self::Bits) -> Self::Bits;
}

/// Updates a piece of a row, given which of its columns hold the new row's token.
///
/// `rises` and `falls` mark the cells that cost one more, and one less, than their left
/// neighbour. Returns where a match, a substitution, a deletion and an insertion are cheapest.
#[inline(always)]
pub(super) fn step<C: Carries>(
    carries: &mut C,
    equal: C::Bits,
    rises: &mut C::Bits,
    falls: &mut C::Bits,
) -> [C::Bits; 4] {
    let seeds = equal & *rises;
    // The carry into each bit says that the cell to its left is cheaper than the one above that.
    let left_drops = carries.add(seeds, *rises) ^ seeds ^ *rises;
    let level_diagonal = equal | *falls | left_drops;
    let climbs = *falls | !(level_diagonal | *rises);
    let left_climbs = carries.shift(climbs);
    *rises = left_drops | !(level_diagonal | left_climbs);
    *falls = left_climbs & level_diagonal;
    [equal, !level_diagonal, climbs, *rises]
}

/// Reads one column of what [`step`] returned.
#[inline(always)]
pub(super) fn moves_at(cheapest: [u64; 4], bit: usize) -> Moves {
    Moves::new(cheapest.map(|bits| bits >> bit & 1 == 1))
}

/// A row of a few words.
pub(super) struct Words {
    carry: bool,
    below: u64,
}

impl Words {
    #[inline(always)]
    pub fn new() -> Self {
        Self { carry: false, below: u64::MAX }
    }
}

impl Carries for Words {
    type Bits = u64;

    #[inline(always)]
    fn add(&mut self, left: u64, right: u64) -> u64 {
        let sum;
        (sum, self.carry) = left.carrying_add(right, self.carry);
        sum
    }

    #[inline(always)]
    fn shift(&mut self, bits: u64) -> u64 {
        bits << 1 | std::mem::replace(&mut self.below, bits) >> 63
    }
}

/// A row of any number of vectors.
pub(super) struct Vectors<S: Simd> {
    simd: S,
    carry: u64,
    below: S::u64s,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, carry: 0, below: S::u64s::splat(simd, u64::MAX) }
    }
}

impl<S: Simd> Carries for Vectors<S> {
    type Bits = S::u64s;

    #[inline(always)]
    fn add(&mut self, left: S::u64s, right: S::u64s) -> S::u64s {
        let sum = left + right;
        let overflows = sum.simd_lt(right).to_bitmask();
        let full = sum.simd_eq(u64::MAX).to_bitmask();
        // With a bit for each lane, one scalar addition ripples carries through the full lanes.
        let rippled = (overflows << 1) + full + self.carry;
        self.carry = rippled >> S::u64s::LEN;
        let carried = <S::u64s as SimdBase<S>>::Mask::from_bitmask(self.simd, rippled ^ full);
        carried.select(sum + 1, sum)
    }

    #[inline(always)]
    fn shift(&mut self, bits: S::u64s) -> S::u64s {
        let below = std::mem::replace(&mut self.below, bits);
        bits << 1 | shift_up(below, bits) >> 63
    }
}
