//! The number types of scores, and the choice of vector instructions.

use fearless_simd::{Level, Simd, SimdFloat, SimdFloatElement, f32x4, f64x2};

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

/// The widest instructions that this processor has.
pub(crate) fn level() -> Level {
    Level::new()
}
