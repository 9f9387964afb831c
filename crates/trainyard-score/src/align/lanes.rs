//! What both ways of filling the table need from vectors.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;

/// Moves each lane of `vector` up by one, and takes the lowest from the top of `below`.
#[inline(always)]
pub(super) fn shift_up<S: Simd, V: SimdBase<S>>(below: V, vector: V) -> V {
    match V::LEN {
        2 => below.slide::<1>(vector),
        4 => below.slide::<3>(vector),
        8 => below.slide::<7>(vector),
        16 => below.slide::<15>(vector),
        _ => unreachable!("vectors have 128 to 512 bits, and lanes 32 or 64"),
    }
}

/// Scratch space that starts on a cache line, so that no vector in it straddles two.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines<T> {
    buffer: Vec<T>,
    start: usize,
    end: usize,
}

impl<T: Copy + Default> Lines<T> {
    const LINE_BYTES: usize = 64;

    /// Makes room for `len` values, and leaves in them whatever was there.
    pub fn reserve(&mut self, len: usize) -> &mut [T] {
        let padded = len + Self::LINE_BYTES / size_of::<T>();
        if self.buffer.len() < padded {
            self.buffer.resize(padded, T::default());
        }
        self.start = self.buffer.as_ptr().addr().wrapping_neg() % Self::LINE_BYTES / size_of::<T>();
        self.end = self.start + len;
        self
    }
}

impl<T> Deref for Lines<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.buffer[self.start..self.end]
    }
}

impl<T> DerefMut for Lines<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[self.start..self.end]
    }
}
