//! The number types that arrays are read into and written from.

use std::borrow::Cow;

use bytemuck::Pod;

/// A number type that numpy files are read into and written from.
///
/// Floats take any number, rounded to the nearest. Integers take only values that they hold exactly.
pub trait Element: sealed::Element {}

/// `f32` or `f64`.
pub trait Float: Element + Into<f64> + sealed::Float {}

pub(crate) mod sealed {
    pub trait Element: bytemuck::Pod + Send + Sync + 'static {
        /// numpy's letter for the type.
        const KIND: u8;
        fn from_integer(value: i128) -> Option<Self>;
        fn from_float(value: f64) -> Option<Self>;
    }

    pub trait Float: zmij::Float {
        fn rounded(value: f64) -> Self;
    }
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Element for $float {}
        impl Float for $float {}
        impl sealed::Element for $float {
            const KIND: u8 = b'f';
            #[inline]
            fn from_integer(value: i128) -> Option<Self> {
                Some(value as Self)
            }
            #[inline]
            fn from_float(value: f64) -> Option<Self> {
                Some(value as Self)
            }
        }
        impl sealed::Float for $float {
            #[inline]
            fn rounded(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! integers {
    ($kind:literal: $($integer:ty),*) => {$(
        impl Element for $integer {}
        impl sealed::Element for $integer {
            const KIND: u8 = $kind;
            #[inline]
            fn from_integer(value: i128) -> Option<Self> {
                value.try_into().ok()
            }
            #[inline]
            fn from_float(value: f64) -> Option<Self> {
                Self::from_integer(value as i128).filter(|_| value.fract() == 0.0)
            }
        }
    )*};
}
integers!(b'i': i8, i16, i32, i64);
integers!(b'u': u8, u16, u32, u64);

pub(crate) fn reverse_bytes<T: Pod>(values: &mut [T]) {
    values.iter_mut().for_each(|value| bytemuck::bytes_of_mut(value).reverse());
}

/// Converts between this machine's byte order and little-endian, in either direction.
pub(crate) fn little_endian<T: Pod>(mut values: Vec<T>) -> Vec<T> {
    if cfg!(target_endian = "big") {
        reverse_bytes(&mut values);
    }
    values
}

pub(crate) fn little_endian_bytes<T: Pod>(values: &[T]) -> Cow<'_, [u8]> {
    if cfg!(target_endian = "big") {
        Cow::Owned(bytemuck::cast_slice(&little_endian(values.to_vec())).to_vec())
    } else {
        Cow::Borrowed(bytemuck::cast_slice(values))
    }
}

/// The same values as type `T`. No copy is made if that is their type already.
pub(crate) fn convert_floats<S: Float, T: Float>(values: Vec<S>) -> Vec<T> {
    if size_of::<S>() == size_of::<T>() {
        bytemuck::cast_vec(values)
    } else {
        values.iter().map(|&value| T::rounded(value.into())).collect()
    }
}

/// Appends the shortest digits that read back as `value`; `inf`, `-inf` or `nan` if not finite.
pub(crate) fn push_float<T: Float>(text: &mut Vec<u8>, value: T) {
    let mut buffer = zmij::Buffer::new();
    let digits = if value.into().is_nan() { "nan" } else { buffer.format(value) };
    text.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}
