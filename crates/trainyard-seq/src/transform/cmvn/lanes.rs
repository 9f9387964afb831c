//! Groups of eight columns, read as f32 and computed as f64.
//!
//! A row's last group runs on into the next row instead of needing a scalar tail. Those surplus
//! lanes are ignored when read; when written, the caller must write the next row afterwards.

use fearless_simd::{f64x8, prelude::*};

pub(super) const LANES: usize = 8;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f64x8<S> {
    let narrow = match values.get(at..at + LANES) {
        Some(group) => group.try_into().expect("a whole group"),
        None => load_end(&values[at..]),
    };
    let mut wide = [0.0; LANES];
    for lane in 0..LANES {
        wide[lane] = f64::from(narrow[lane]);
    }
    f64x8::load_array(simd, wide)
}

#[cold]
fn load_end(values: &[f32]) -> [f32; LANES] {
    let mut group = [0.0; LANES];
    group[..values.len()].copy_from_slice(values);
    group
}

#[inline(always)]
pub(super) fn store<S: Simd>(wide: f64x8<S>, out: &mut [f32], at: usize) {
    let mut narrow = [0.0; LANES];
    for lane in 0..LANES {
        narrow[lane] = wide[lane] as f32;
    }
    match out.get_mut(at..at + LANES) {
        Some(group) => group.copy_from_slice(&narrow),
        None => store_end(narrow, &mut out[at..]),
    }
}

#[cold]
fn store_end(group: [f32; LANES], out: &mut [f32]) {
    out.copy_from_slice(&group[..out.len()]);
}

/// Sums of values' distances from a pivot and of their squares.
///
/// With one of the values as the pivot, a large mean costs no precision and a constant column sums
/// to exactly 0.
#[derive(Clone, Copy)]
pub(super) struct Sums<S: Simd> {
    pub linear: f64x8<S>,
    pub squares: f64x8<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { linear: f64x8::splat(simd, 0.0), squares: f64x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn add(&mut self, distance: f64x8<S>) {
        self.linear += distance;
        self.squares += distance * distance;
    }
}
