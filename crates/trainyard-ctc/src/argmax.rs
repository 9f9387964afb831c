//! A frame's first maximum, and the check of its scores, in one pass.

use fearless_simd::prelude::*;
use trainyard_base::prefetch;

use crate::{Error, Float, Scores};

/// Vectors in a block. Their comparison masks together fill at most 64 bits.
const BLOCK: usize = 4;
/// How far ahead to ask for scores. The processor's own guess stops at the end of each page.
const AHEAD_BYTES: usize = 4096;

impl<F: Float> Scores<'_, F> {
    /// The first best class of `row`, which holds the scores of `frame`, if they are all valid.
    #[inline(always)]
    pub(crate) fn best_class<S: Simd>(
        &self,
        simd: S,
        frame: usize,
        row: &[F],
    ) -> Result<usize, Error> {
        let (least, greatest) = self.kind.limits();
        let least = F::nearest(least);
        let best = if row.len() >= F::Native::<S>::LEN {
            argmax::<S, F, F::Native<S>>(simd, row, least)
        } else if row.len() >= F::Narrow::<S>::LEN {
            argmax::<S, F, F::Narrow<S>>(simd, row, least)
        } else {
            plain_argmax(row, least)
        };
        match best {
            Some((class, top)) if top.into() <= greatest => Ok(class),
            _ => Err(self.fault_in(frame)),
        }
    }
}

/// The place and value of the first maximum, or `None` if a value is NaN or below `least`.
#[inline(always)]
fn plain_argmax<F: Float>(row: &[F], least: F) -> Option<(usize, F)> {
    let mut best = (0, *row.first()?);
    let mut valid = true;
    for (class, &value) in row.iter().enumerate() {
        valid &= value >= least;
        best = std::hint::select_unpredictable(value > best.1, (class, value), best);
    }
    valid.then_some(best)
}

/// As [`plain_argmax`], for a row of at least one vector. The last load overlaps the one before.
#[inline(always)]
fn argmax<S: Simd, F: Float, V: SimdFloat<S, Element = F>>(
    simd: S,
    row: &[F],
    least: F,
) -> Option<(usize, F)> {
    if row.len() <= 2 * V::LEN {
        return argmax_of_few::<S, F, V, 2>(simd, row, least);
    }
    let span = BLOCK * V::LEN;
    if row.len() <= span {
        return argmax_of_few::<S, F, V, BLOCK>(simd, row, least);
    }
    // Each lane keeps its maximum and the first block that held it, so only one block is reread.
    let last = row.len() - span;
    let mut valid = V::Mask::splat(simd, true);
    let mut best = V::splat(simd, F::nearest(f64::NEG_INFINITY));
    let mut best_block = V::splat(simd, F::from(0u8));
    let mut block = best_block;
    for start in (0..row.len()).step_by(span) {
        let [a, b, c, d] = load::<S, F, V, BLOCK>(simd, &row[start.min(last)..][..span]);
        valid &= (a.simd_ge(least) & b.simd_ge(least)) & (c.simd_ge(least) & d.simd_ge(least));
        let top = a.max(b).max(c.max(d));
        best_block = top.simd_gt(best).select(block, best_block);
        best = best.max(top);
        block += F::from(1u8);
    }
    if valid.any_false() {
        return None;
    }
    let block: f64 = best.simd_eq(best.reduce_max()).select(best_block, block).reduce_min().into();
    let start = (block as u32 as usize * span).min(last);
    let (place, top) = argmax_of_few::<S, F, V, BLOCK>(simd, &row[start..][..span], least)?;
    Some((start + place, top))
}

/// As [`plain_argmax`], for a row of one to `N` vectors.
#[inline(always)]
fn argmax_of_few<S: Simd, F: Float, V: SimdFloat<S, Element = F>, const N: usize>(
    simd: S,
    row: &[F],
    least: F,
) -> Option<(usize, F)> {
    let parts = load::<S, F, V, N>(simd, row);
    let (mut best, mut valid) = (parts[0], parts[0].simd_ge(least));
    for part in &parts[1..] {
        best = best.max(*part);
        valid &= part.simd_ge(least);
    }
    let top = best.reduce_max();
    let mut places = 0;
    for (index, part) in parts.iter().enumerate() {
        places |= part.simd_eq(top).to_bitmask() << (index * V::LEN).min(row.len() - V::LEN);
    }
    valid.all_true().then_some((places.trailing_zeros() as usize, top))
}

#[inline(always)]
fn load<S: Simd, F: Float, V: SimdFloat<S, Element = F>, const N: usize>(
    simd: S,
    row: &[F],
) -> [V; N] {
    let ahead = row.as_ptr().wrapping_byte_add(AHEAD_BYTES);
    for index in (0..N).step_by(64 / (V::LEN * size_of::<F>())) {
        prefetch::to_first_level(ahead.wrapping_add(index * V::LEN));
    }
    let mut parts = [V::from_slice(simd, &row[..V::LEN]); N];
    for (index, part) in parts.iter_mut().enumerate().skip(1) {
        *part = V::from_slice(simd, &row[(index * V::LEN).min(row.len() - V::LEN)..][..V::LEN]);
    }
    parts
}
