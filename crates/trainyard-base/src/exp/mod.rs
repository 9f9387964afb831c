//! The exponential, in plain operations that vectorise and round alike on every processor.
//!
//! Boosting uses these, and CTC those of [`lanes`]. The two sum their series in different orders,
//! so one cannot stand in for the other without changing results in the last place.

pub mod lanes;

use std::f64::consts::{LN_2, LOG2_E};

use crate::vector::ROUNDER;

/// Adding this leaves the nearest integer in the low bits, biased as an exponent is.
const BIASED_ROUNDER: f64 = ROUNDER + 1023.0;
/// Scores count as at most this far from zero, which keeps their exponentials normal in `f32`.
const MAX_EXPONENT: f64 = 75.0;

/// Right to 3e-10 within 75 of zero, and flat from there: enough for gradients.
#[inline(always)]
pub fn rough_exp(x: f64) -> f64 {
    let x = x.clamp(-MAX_EXPONENT, MAX_EXPONENT);
    let twos = x * LOG2_E + BIASED_ROUNDER;
    series::<8>(x - (twos - BIASED_ROUNDER) * LN_2) * power_of_two(twos)
}

/// Right to about a unit in the last place, over the whole range.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // So few digits that its product with any exponent is exact, and what it lacks of ln 2.
    const LN_2_HIGH: f64 = 2_977_044_472.0 / 4_294_967_296.0;
    const LN_2_LOW: f64 = -4.200_915_072_681_084_6e-11;
    let x = x.clamp(-750.0, 750.0);
    let twos = (x * LOG2_E + ROUNDER) - ROUNDER;
    let rest = (x - twos * LN_2_HIGH) - twos * LN_2_LOW;
    // In two factors, so that the result can overflow or be subnormal.
    let half = twos * 0.5 + BIASED_ROUNDER;
    let other_half = (twos - (half - BIASED_ROUNDER)) + BIASED_ROUNDER;
    series::<13>(rest) * power_of_two(half) * power_of_two(other_half)
}

#[inline(always)]
fn series<const DEGREE: usize>(x: f64) -> f64 {
    const TERMS: [f64; 14] = {
        let (mut terms, mut factorial, mut power) = ([1.0; 14], 1.0, 1);
        while power < terms.len() {
            factorial *= power as f64;
            terms[power] = 1.0 / factorial;
            power += 1;
        }
        terms
    };
    let mut sum = TERMS[DEGREE];
    for power in (0..DEGREE).rev() {
        sum = sum * x + TERMS[power];
    }
    sum
}

#[inline(always)]
fn power_of_two(biased: f64) -> f64 {
    f64::from_bits(biased.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::{exp, rough_exp};

    #[test]
    fn the_rough_one_matches_the_library() {
        for x in (-7400..7400).map(|step| f64::from(step) / 100.01) {
            assert!((rough_exp(x) / x.exp() - 1.0).abs() < 3e-10, "{x}");
        }
        assert_eq!(rough_exp(0.0), 1.0);
    }

    #[test]
    fn the_full_one_matches_the_library() {
        let steps = (-80_000..80_000).map(|step| f64::from(step) / 100.01);
        for x in steps.chain([f64::NEG_INFINITY, -1e300, 1e-300, 1e300, f64::INFINITY]) {
            assert!(exp(x).to_bits().abs_diff(libm::exp(x).to_bits()) <= 1, "{x}");
        }
        assert_eq!(exp(0.0), 1.0);
        assert!(exp(f64::NAN).is_nan());
    }
}
