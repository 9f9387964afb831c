//! The number types of scores, and the vector arithmetic that the kernels share.
//!
//! Whatever rounds does so in eight lanes of `f64` on every processor, without fused
//! multiply-add or the platform's maths library, so that results have the same bits everywhere.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x4, f64x2, f64x8};
use trainyard_base::vector::level;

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

/// A bit for each of at most 64 values, set if it is above `floor`.
fn places_above(values: &[f64], floor: f64) -> u64 {
    fearless_simd::dispatch!(level(), simd => {
        let (whole, rest) = values.as_chunks();
        let mut places = rest.iter().rfold(0, |places, &value| places << 1 | u64::from(value > floor));
        for lanes in whole.iter().rev() {
            places = places << LANES | f64x8::load_array_ref(simd, lanes).simd_gt(floor).to_bitmask();
        }
        places
    })
}

/// Visits the place of each value above `floor`, with no branch on the values themselves.
#[inline(always)]
pub(crate) fn for_each_above(values: &[f64], floor: f64, mut visit: impl FnMut(usize)) {
    for (group, values) in values.chunks(64).enumerate() {
        let mut places = places_above(values, floor);
        while places != 0 {
            visit(group * 64 + places.trailing_zeros() as usize);
            places &= places - 1;
        }
    }
}
