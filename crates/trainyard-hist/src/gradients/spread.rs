//! The sizes of some values, which decide the unit that they are rounded to.

use bytemuck::{Pod, Zeroable};

use super::nearest;

/// Narrow values are used only if the typical one is at least 2 to this power.
const TYPICAL_BITS: i32 = 5;
/// Magnitudes are summed in steps that are this many bits below their ceiling.
const STEP_BITS: i32 = 31;

/// In integers that merge in any order.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Spread {
    /// Bits of the largest magnitude; infinity and NaN are above every finite one.
    largest: u32,
    /// The highest bits with the sign left in, which only a negative value puts above `-0.0`.
    highest: u32,
    exponent_sum: u64,
    nonzero: u64,
    /// The sum of the magnitudes, each rounded up. It needs the right ceiling.
    steps: i64,
}

impl Spread {
    /// Of one chunk. Without a `ceiling`, the magnitudes are not summed.
    #[inline(always)]
    pub fn of(values: &[f32], ceiling: Option<i32>) -> Self {
        let (mut largest, mut highest, mut exponent_sum, mut nonzero) = (0, 0, 0u32, 0u32);
        for value in values {
            let magnitude = value.abs().to_bits();
            largest = magnitude.max(largest);
            highest = value.to_bits().max(highest);
            exponent_sum = exponent_sum.wrapping_add(magnitude >> 23);
            nonzero = nonzero.wrapping_add(u32::from(magnitude != 0));
        }
        let mut steps = 0i64;
        if let Some(ceiling) = ceiling {
            let per_step = power_of_two(STEP_BITS - ceiling);
            for value in values {
                steps = steps.wrapping_add(nearest(f64::from(value.abs()) * per_step + 0.5));
            }
        }
        Self { largest, highest, exponent_sum: exponent_sum.into(), nonzero: nonzero.into(), steps }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            largest: self.largest.max(other.largest),
            highest: self.highest.max(other.highest),
            exponent_sum: self.exponent_sum + other.exponent_sum,
            nonzero: self.nonzero + other.nonzero,
            steps: self.steps.wrapping_add(other.steps),
        }
    }

    /// If any value is infinite, NaN or negative, then one of these two is.
    pub fn extremes(self) -> [f32; 2] {
        [self.largest, self.highest].map(f32::from_bits)
    }

    /// The least power of two that no magnitude exceeds.
    pub fn ceiling(self) -> i32 {
        (self.largest.div_ceil(1 << 23) as i32).max(1) - 127
    }

    /// The unit that fits every value in `bits`, if their geometric mean then keeps enough of them.
    pub fn narrow_unit(self, bits: u32) -> Option<f64> {
        let unit = self.ceiling() - bits as i32;
        let needed = i64::from(unit + TYPICAL_BITS + 127) * self.nonzero as i64;
        (self.exponent_sum as i64 >= needed).then(|| power_of_two(unit))
    }

    /// The finest unit with which all magnitudes, each rounded up, sum to under `bits` bits.
    pub fn wide_unit(self, bits: u32) -> f64 {
        let total = self.ceiling() - STEP_BITS + self.steps.max(1).ilog2() as i32;
        // Half of the range is left for the dither, which adds at most one step a row.
        power_of_two(total + 2 - bits as i32)
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
