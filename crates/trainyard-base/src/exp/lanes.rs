//! The exponential in eight lanes, and in parts for products that would leave the range of `f64`.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::BIASED_ROUNDER;
use crate::vector::ROUNDER;

/// Two to the power of a whole number from -1022 to 1023, or zero for -1023.
#[inline(always)]
pub fn power_of_two<S: Simd>(exponent: f64x8<S>) -> f64x8<S> {
    let biased: u64x8<S> = (exponent + BIASED_ROUNDER).bitcast();
    (biased << 52).bitcast()
}

/// `exp(x)` as a factor near 1 and a whole power of two, for `x` of moderate size.
#[inline(always)]
pub fn exp_parts<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    // ln 2 in two parts, the first short enough for its multiples to be exact.
    const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() >> 32 << 32);
    const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let exponent = (x * std::f64::consts::LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    // Even and odd powers make two short chains of dependent operations instead of one long one.
    let square = r * r;
    let (mut even, mut odd) = (square * TAYLOR[12] + TAYLOR[10], square * TAYLOR[13] + TAYLOR[11]);
    for power in [8, 6, 4, 2, 0] {
        even = even * square + TAYLOR[power];
        odd = odd * square + TAYLOR[power + 1];
    }
    (even + odd * r, exponent)
}

/// `exp(x)` for `x` up to 700. Below -700 it is zero, which keeps clear of slow subnormal numbers.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    let (factor, exponent) = exp_parts(x.max(-700.0));
    x.simd_lt(-700.0).select(f64x8::splat(simd, 0.0), factor * power_of_two(exponent))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::level;

    #[test]
    fn exp_is_right_to_the_last_places() {
        let ours =
            |x| fearless_simd::dispatch!(level(), simd => exp(simd, f64x8::splat(simd, x))[0]);
        for x in (-70_000..70_000).map(|step| f64::from(step) / 100.01) {
            assert!((ours(x) / x.exp() - 1.0).abs() < 5e-16, "{x}");
        }
        assert_eq!([0.0, -701.0, f64::NEG_INFINITY].map(ours), [1.0, 0.0, 0.0]);
    }
}
