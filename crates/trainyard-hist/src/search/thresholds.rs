//! The search along a column of numbers.
//!
//! A vector test without divisions discards nearly every threshold; only the rest are scored.

use fearless_simd::prelude::*;
use trainyard_base::vector::ROUNDER;

use super::{Monotone, Rule, Search, Test};
use crate::Sum;
use crate::bands::{Cumulative, Feature};
use crate::leaves::Look;

/// The sieve passes scores this close to the best, which is more than its rounding errors. So it
/// never changes the result, whatever the vector width.
const MARGIN: f64 = 1e-8;

impl Search<'_> {
    #[inline(always)]
    pub(super) fn try_thresholds<S: Simd>(
        &mut self,
        simd: S,
        feature: &Feature,
        sums: Cumulative,
        direction: Option<Monotone>,
        look: Look,
    ) {
        let scale = self.criteria.scale;
        let numbers = feature.bins - usize::from(feature.has_missing_bin);
        let missing = self.total - sums.through(numbers - 1);
        let has_missing = scale.count(missing) > 0;
        for missing_left in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            // With missing values on the right, the last bin parts them from all the numbers.
            let thresholds = numbers - usize::from(missing_left || !has_missing);
            let extra = if missing_left { missing } else { Sum::default() };
            let found = if look == Look::Everywhere {
                self.scan(simd, sums, thresholds, extra, direction)
            } else {
                let criteria = self.criteria;
                look.places(numbers - usize::from(!has_missing)).find(|&bin| {
                    bin < thresholds
                        && self.consider(&criteria, sums.through(bin) + extra, direction, false)
                })
            };
            if let Some(bin) = found {
                // With none to learn from, missing values follow the majority.
                let left_is_larger = scale.count(self.left) > scale.count(self.total - self.left);
                let missing_left = missing_left || (!has_missing && left_is_larger);
                let test = Test::AtMost { bin: bin as u32, missing_left };
                self.rule = Some(Rule { feature: feature.column, test });
            }
        }
    }

    /// The highest best of the first `thresholds`, with `extra` on the left, if it is a record.
    ///
    /// With the penalty in the hessians `a` and `b`, and `t = a + b`, the children's score without
    /// L1, smoothing or constraints, which can only lower it, is `G²/t + (G_left - a G/t)² t/(a b)`.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        sums: Cumulative,
        thresholds: usize,
        extra: Sum,
        direction: Option<Monotone>,
    ) -> Option<usize> {
        let lanes = S::i64s::LEN;
        let criteria = self.criteria;
        let (gradient, hessian) = (self.total.gradient as f64, criteria.hessian(self.total));
        let per_hessian = (hessian + 2.0 * criteria.l2).recip();
        let mean = gradient * per_hessian;
        let bar_for = |score: f64| (score - score.abs() * MARGIN - gradient * mean) * per_hessian;
        let count_bits = criteria.scale.count_bits;
        let min_rows = criteria.min_rows as i64;
        let max_rows = criteria.scale.count(self.total) as i64 - min_rows;

        let length = thresholds.next_multiple_of(lanes);
        let vectors = sums.gradient[..length]
            .chunks_exact(lanes)
            .zip(sums.weight[..length].chunks_exact(lanes));
        let (mut best, mut bar) = (None, bar_for(self.score));
        for (first, (gradients, weights)) in (0..).step_by(lanes).zip(vectors) {
            let weights = S::i64s::from_slice(simd, weights) + extra.weight;
            let steps = weights.bitcast::<S::u64s>() >> count_bits;
            let left_hessian = to_float::<S>(steps.bitcast(), 0);
            let (a, b) = (left_hessian + criteria.l2, (-left_hessian + hessian) + criteria.l2);
            let excess =
                to_float::<S>(S::i64s::from_slice(simd, gradients), extra.gradient) - a * mean;
            let (square, product) = (excess * excess, a * b);
            if square.simd_gt(product * bar).all_false() {
                continue;
            }
            let counts = weights & ((1 << count_bits) - 1);
            let mut open = (counts.simd_ge(min_rows) & counts.simd_le(max_rows)).to_bitmask();
            open &= (1 << lanes.min(thresholds - first)) - 1;
            // On a rising curve the highest lane sets a bar that the others fail.
            loop {
                open &= square.simd_gt(product * bar).to_bitmask();
                let Some(lane) = open.checked_ilog2() else { break };
                open ^= 1 << lane;
                let bin = first + lane as usize;
                let wins_tie = best.is_some_and(|best| best < bin);
                if self.consider(&criteria, sums.through(bin) + extra, direction, wins_tie) {
                    (best, bar) = (Some(bin), bar_for(self.score));
                }
            }
        }
        best
    }
}

/// `integers + offset`, which must be below 2^51.
#[inline(always)]
fn to_float<S: Simd>(integers: S::i64s, offset: i64) -> S::f64s {
    let shifted = integers + ROUNDER.to_bits().cast_signed().wrapping_add(offset);
    shifted.bitcast::<S::f64s>() - ROUNDER
}
