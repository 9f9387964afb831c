//! Sums of floats without rounding, so that their order cannot matter.

use num_traits::float::FloatCore;
use serde::{Deserialize, Serialize};

/// Enough for the frame count (2^53) times a sum of as many squares (2^256 each) in units of
/// 2^-298, and a sign.
const LIMBS: usize = 11;

/// The smallest f32 is 2^-149. Every sum of f32 values, however rounded, is a multiple of it.
const UNIT_EXPONENT: i32 = -149;

/// An integer count of the `POWER`-th power of the smallest f32, in two's complement with the
/// lowest limb first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Exact<const POWER: i32>([u64; LIMBS]);

impl<const POWER: i32> Exact<POWER> {
    /// Adds `a × b`, dropping what is smaller than the unit. The product must be in range.
    pub fn add_product(&mut self, a: f64, b: f64) {
        let ((a, a_exponent, a_sign), (b, b_exponent, b_sign)) =
            (a.integer_decode(), b.integer_decode());
        let shift = i32::from(a_exponent + b_exponent) - POWER * UNIT_EXPONENT;
        let product = u128::from(a) * u128::from(b);
        let product = product.unbounded_shr(shift.min(0).unsigned_abs());
        let (limb, bit) = (shift.max(0) as usize / 64, shift.max(0) as u32 % 64);
        let low = product << bit;
        let words = [low as u64, (low >> 64) as u64, product.unbounded_shr(128 - bit) as u64];
        self.add_words(limb, &words, a_sign != b_sign);
    }

    pub fn add(&mut self, other: &Self) {
        self.add_words(0, &other.0, false);
    }

    /// Adds or subtracts `words`, shifted up by `first` limbs.
    #[inline]
    fn add_words(&mut self, first: usize, words: &[u64], subtract: bool) {
        let mut carry = 0_i128;
        for (at, limb) in self.0.iter_mut().skip(first).enumerate() {
            let word = match words.get(at) {
                Some(&word) => i128::from(word),
                None if carry == 0 => return,
                None => 0,
            };
            carry += i128::from(*limb) + if subtract { -word } else { word };
            *limb = carry as u64;
            carry >>= 64;
        }
    }

    /// Adds or subtracts `words × factor`, shifted up by `first` limbs.
    fn add_multiple(&mut self, first: usize, words: &[u64; LIMBS], factor: u64, subtract: bool) {
        let (mut product, mut carry) = ([0; LIMBS], 0);
        for (low, word) in product.iter_mut().zip(words) {
            (*low, carry) = word.carrying_mul(factor, carry);
        }
        self.add_words(first, &product, subtract);
    }

    fn is_negative(&self) -> bool {
        self.0[LIMBS - 1].cast_signed() < 0
    }

    fn magnitude(&self) -> [u64; LIMBS] {
        let mut magnitude = Self::default();
        magnitude.add_words(0, &self.0, self.is_negative());
        magnitude.0
    }

    /// The nearest f64, but for what lies below the two highest limbs.
    pub fn to_f64(self) -> f64 {
        let limbs = self.magnitude();
        let top = limbs.iter().rposition(|&limb| limb != 0).unwrap_or(0).max(1);
        let leading = u128::from(limbs[top]) << 64 | u128::from(limbs[top - 1]);
        let exponent = 64 * (top as i32 - 1) + POWER * UNIT_EXPONENT;
        let value = leading as f64 * f64::from_bits(((1023 + exponent) as u64) << 52);
        if self.is_negative() { -value } else { value }
    }
}

/// `frames × squares − sum²`: the variance times the squared frame count, with no cancellation.
pub(super) fn spread(frames: u64, sum: &Exact<1>, squares: &Exact<2>) -> f64 {
    let mut spread = Exact::<2>::default();
    spread.add_multiple(0, &squares.0, frames, false);
    let sum = sum.magnitude();
    for (first, &limb) in sum.iter().enumerate().filter(|&(_, &limb)| limb != 0) {
        spread.add_multiple(first, &sum, limb, true);
    }
    spread.to_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_value_survives_next_to_the_largest() {
        let (tiny, huge) = (f64::from(f32::from_bits(1)), f64::from(f32::MAX));
        for sign in [1.0, -1.0] {
            let (mut sum, mut squares) = (Exact::<1>::default(), Exact::<2>::default());
            for (a, b) in [(huge, huge), (tiny, sign * tiny), (huge, -huge)] {
                sum.add_product(1.0, b);
                squares.add_product(a, b);
            }
            assert_eq!((sum.to_f64(), squares.to_f64()), (sign * tiny, sign * tiny * tiny));
        }
    }

    #[test]
    fn spread_is_exact_at_the_limits() {
        let (frames, value) = (1_u64 << 53, -f64::from(f32::MAX));
        let (mut sum, mut squares) = (Exact::default(), Exact::default());
        sum.add_product(frames as f64, value);
        squares.add_product(frames as f64, value * value);
        assert_eq!(spread(frames, &sum, &squares), 0.0);
        squares.add_product(1.0, 0.25);
        assert_eq!(spread(frames, &sum, &squares), frames as f64 / 4.0);
        assert_eq!(spread(frames, &Exact::default(), &squares), (frames as f64 * value).powi(2));
    }
}
