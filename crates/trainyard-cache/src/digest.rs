//! Fingerprints by which a saved state recognises its source, the same on every platform.

use std::any::Any;

use crate::{Element, Segment, TargetDim};

/// Values looked at in each buffer: enough to tell two corpora apart, too few to cost time.
const SAMPLES: usize = 64;

/// The finaliser of SplitMix64: every input bit reaches every output bit.
#[inline]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Digest(pub u64);

impl Digest {
    #[inline]
    pub fn add(&mut self, word: u64) {
        self.0 = mix(self.0.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word);
    }

    pub fn join(mut self, other: Self) -> Self {
        self.add(other.0);
        self
    }

    /// Adds a segment's length, key and first value.
    pub fn add_segment<F: Element, T: Element, D: TargetDim>(&mut self, s: &Segment<'_, F, T, D>) {
        self.add(s.frames() as u64 ^ s.features.first().map_or(0, bits).rotate_left(32));
        for chunk in s.key.as_deref().unwrap_or_default().as_bytes().chunks(8) {
            self.add(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    pub fn add_value<V: Element>(&mut self, value: &V) {
        self.add(bits(value));
    }

    /// Adds some values from all over a buffer.
    pub fn add_sample<V: Element>(&mut self, values: &[V]) {
        spread(values).for_each(|value| self.add_value(value));
    }
}

/// Some values from all over a buffer.
pub(crate) fn spread<V>(values: &[V]) -> impl Iterator<Item = &V> {
    // An odd step does not stay in one column of rows whose width is a power of two.
    values.iter().step_by((values.len() / SAMPLES) | 1)
}

/// The bits of a primitive number. Other types may hold padding, so they count as 0.
fn bits<V: Element>(value: &V) -> u64 {
    let value: &dyn Any = value;
    macro_rules! integers {
        ($($kind:ty)*) => { None$(.or_else(|| value.downcast_ref::<$kind>().map(|&v| v as u64)))* };
    }
    integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool)
        .or_else(|| value.downcast_ref::<f32>().map(|v| v.to_bits().into()))
        .or_else(|| value.downcast_ref::<f64>().map(|v| v.to_bits()))
        .unwrap_or(0)
}
