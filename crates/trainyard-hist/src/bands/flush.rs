//! Moves a pass's cells into the running sums of a histogram.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use crate::Sum;
use crate::gradients::Packed;

/// What a pass adds up: a [`Packed`] word or a whole [`Sum`].
pub(super) trait Cell: Pod + Default {
    /// What it takes to read one.
    type Layout: Copy;

    fn add(&mut self, other: Self);

    /// The running gradients and weights of a vector of cells. `carry` links the calls.
    fn running<S: Simd>(
        simd: S,
        cells: &[Self],
        layout: Self::Layout,
        carry: &mut [S::i64s; 2],
    ) -> [S::i64s; 2];
}

impl Cell for i64 {
    type Layout = Packed;

    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self = self.wrapping_add(other);
    }

    #[inline(always)]
    fn running<S: Simd>(
        simd: S,
        cells: &[Self],
        layout: Packed,
        carry: &mut [S::i64s; 2],
    ) -> [S::i64s; 2] {
        // No field overflows on all of a pass's rows, so whole words can be summed.
        let words = running_sum(simd, S::i64s::from_slice(simd, cells), &mut carry[0]);
        let hessians = (words >> layout.hessian_shift) & layout.hessian_mask;
        [
            words >> layout.gradient_shift,
            (hessians << layout.count_bits) | (words & Packed::COUNT_MASK),
        ]
    }
}

impl Cell for Sum {
    type Layout = ();

    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self += other;
    }

    #[inline(always)]
    fn running<S: Simd>(simd: S, cells: &[Self], (): (), carry: &mut [S::i64s; 2]) -> [S::i64s; 2] {
        let (low, high) = bytemuck::cast_slice(cells).split_at(S::i64s::LEN);
        let (gradients, weights) =
            S::i64s::from_slice(simd, low).deinterleave(S::i64s::from_slice(simd, high));
        [running_sum(simd, gradients, &mut carry[0]), running_sum(simd, weights, &mut carry[1])]
    }
}

#[inline(always)]
fn running_sum<S: Simd>(simd: S, mut lanes: S::i64s, carry: &mut S::i64s) -> S::i64s {
    lanes += lanes.shift_elements_right::<1>(0);
    if S::i64s::LEN > 2 {
        lanes += lanes.shift_elements_right::<2>(0);
    }
    if S::i64s::LEN > 4 {
        lanes += lanes.shift_elements_right::<4>(0);
    }
    let before = *carry;
    *carry += S::i64s::splat(simd, lanes.as_slice()[S::i64s::LEN - 1]);
    lanes + before
}

/// Stores the running sums of `cells` in `planes`, or adds them, and zeroes the cells. All three
/// slices are the same whole number of vectors.
#[inline(always)]
pub(super) fn flush<S: Simd, C: Cell>(
    simd: S,
    cells: &mut [C],
    layout: C::Layout,
    planes: [&mut [i64]; 2],
    overwrite: bool,
) {
    let lanes = S::i64s::LEN;
    let [gradients, weights] = planes;
    let mut carry = [S::i64s::splat(simd, 0); 2];
    let targets = gradients.chunks_exact_mut(lanes).zip(weights.chunks_exact_mut(lanes));
    for (cells, (gradients, weights)) in cells.chunks_exact_mut(lanes).zip(targets) {
        let [mut gradient, mut weight] = C::running(simd, cells, layout, &mut carry);
        cells.fill(C::default());
        if !overwrite {
            gradient += S::i64s::from_slice(simd, gradients);
            weight += S::i64s::from_slice(simd, weights);
        }
        gradient.store_slice(gradients);
        weight.store_slice(weights);
    }
}
