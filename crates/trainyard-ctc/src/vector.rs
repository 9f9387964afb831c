//! The number types of scores, and the vector arithmetic that the kernels share.
//!
//! Whatever rounds does so in eight lanes of `f64` on every processor, without fused
//! multiply-add or the platform's maths library, so that results have the same bits everywhere.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, SimdFloatElement, f32x4, f64x2, f64x8, u64x8};

/// The type of a score: `f32` or `f64`.
pub trait Float: SimdFloatElement + Into<f64> + Send + Sync + 'static {
    /// A 128-bit vector, for rows too short to fill the processor's widest.
    #[doc(hidden)]
    type Narrow<S: Simd>: SimdFloat<S, Element = Self>;

    #[doc(hidden)]
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    type Narrow<S: Simd> = f32x4<S>;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    type Narrow<S: Simd> = f64x2<S>;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// The processor's widest vectors, unless `TRAINYARD_SIMD` holds them to `avx2` or `baseline`.
#[inline]
pub(crate) fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    #[cfg(test)]
    if let Some(level) = crate::same_bits::LEVEL.get() {
        return level;
    }
    *LEVEL.get_or_init(|| {
        let widest = Level::new();
        match std::env::var("TRAINYARD_SIMD").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Ok("avx2") => widest.as_avx2().map_or(widest, Level::Avx2),
            _ => widest,
        }
    })
}

/// Asks for the cache line that lies `bytes` past `place`. Any address will do.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<S: Simd, T>(simd: S, place: &T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address)
            }
        );
        fetch(sse2, std::ptr::from_ref(place).cast::<i8>().wrapping_add(bytes));
    }
}

pub(crate) const LANES: usize = 8;

/// A vector at rest, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<f64x8<S>> for Lanes {
    #[inline(always)]
    fn from(vector: f64x8<S>) -> Self {
        Self(vector.to_array())
    }
}

/// Adding this rounds a small number to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Two to the power of a whole number from -1022 to 1023, or zero for -1023.
#[inline(always)]
pub(crate) fn power_of_two<S: Simd>(exponent: f64x8<S>) -> f64x8<S> {
    let biased: u64x8<S> = (exponent + (ROUNDER + 1023.0)).bitcast();
    (biased << 52).bitcast()
}

/// `exp(x)` as a factor near 1 and a whole power of two, for `x` of moderate size.
#[inline(always)]
pub(crate) fn exp_parts<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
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
pub(crate) fn exp<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    let (factor, exponent) = exp_parts(x.max(-700.0));
    x.simd_lt(-700.0).select(f64x8::splat(simd, 0.0), factor * power_of_two(exponent))
}

/// A bit for each of at most 64 values, set if it is above `floor`.
pub(crate) fn places_above(values: &[f64], floor: f64) -> u64 {
    fearless_simd::dispatch!(level(), simd => {
        let (whole, rest) = values.as_chunks();
        let mut places = rest.iter().rfold(0, |places, &value| places << 1 | u64::from(value > floor));
        for lanes in whole.iter().rev() {
            places = places << LANES | f64x8::load_array_ref(simd, lanes).simd_gt(floor).to_bitmask();
        }
        places
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
