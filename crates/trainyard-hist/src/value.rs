//! The two element types of a table.

use std::fmt::Debug;

/// A table's element: `f32` or `f64`. NaN is a missing value.
pub trait Value:
    sealed::Sortable + bytemuck::Pod + Debug + Default + PartialOrd + Into<f64> + Send + Sync
{
    /// The largest value of this type that is at most `bound`, so that `value <= floor_of(bound)`
    /// decides exactly as the comparison in `f64` does.
    fn floor_of(bound: f64) -> Self;
}

impl Value for f32 {
    fn floor_of(bound: f64) -> f32 {
        let nearest = bound as f32;
        if f64::from(nearest) > bound { nearest.next_down() } else { nearest }
    }
}

impl Value for f64 {
    fn floor_of(bound: f64) -> f64 {
        bound
    }
}

pub(crate) mod sealed {
    /// Integers sort about twice as fast as floats.
    pub trait Sortable {
        type Key: radsort::Key + Copy + Default + Ord + Send;
        fn key(self) -> Self::Key;
        fn from_key(key: Self::Key) -> f64;
    }

    macro_rules! sortable {
        ($float:ty, $key:ty) => {
            impl Sortable for $float {
                type Key = $key;

                #[inline]
                fn key(self) -> $key {
                    let bits = self.to_bits().cast_signed();
                    bits ^ ((bits >> (<$key>::BITS - 1)) & <$key>::MAX)
                }

                #[inline]
                fn from_key(key: $key) -> f64 {
                    // `key` is its own inverse.
                    let bits = Self::from_bits(key.cast_unsigned()).key();
                    Self::from_bits(bits.cast_unsigned()).into()
                }
            }
        };
    }
    sortable!(f32, i32);
    sortable!(f64, i64);
}
