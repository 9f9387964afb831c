//! The search along a column of numbers.
//!
//! A [sieve](super::sieve) marks the vectors of thresholds that may hold a record. Only those are
//! scored, and neither loop has a branch that depends on the sums.

use fearless_simd::prelude::*;
use trainyard_base::vector::ROUNDER;

use super::sieve::Lanes;
use super::{Monotone, Rule, Search, Test};
use crate::Sum;
use crate::bands::{Cumulative, Feature};
use crate::leaves::Look;

/// Thresholds that are sieved at a time: one bit each.
const BLOCK: usize = 64;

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
                        && self.consider(&criteria, sums.through(bin) + extra, direction)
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
        let (criteria, sieve) = (self.criteria, self.sieve);
        let count_bits = criteria.scale.count_bits;
        let min_rows = criteria.min_rows as f64;
        let max_rows = criteria.scale.count(self.total) as f64 - min_rows;
        let (mut score, mut best) = (self.score, None);
        let mut bar = sieve.bar(score);
        for first in (0..thresholds).step_by(BLOCK) {
            let count = BLOCK.min(thresholds - first);
            let cells = first..first + count.next_multiple_of(lanes);
            let (gradients, weights) = (&sums.gradient[cells.clone()], &sums.weight[cells]);
            let mut open = 0;
            let vectors = gradients.chunks_exact(lanes).zip(weights.chunks_exact(lanes));
            for (gradients, weights) in vectors.rev() {
                let left = load(simd, gradients, weights, extra, count_bits);
                let passes = if sieve.is_smoothed() {
                    sieve.smoothed(left, bar)
                } else {
                    sieve.plain(left, bar)
                };
                let is_allowed = left.rows.simd_ge(min_rows) & left.rows.simd_le(max_rows);
                open = (open << lanes) | (passes & is_allowed).to_bitmask();
            }
            open &= u64::MAX >> (BLOCK - count);
            if open == 0 {
                continue;
            }
            let mut tops = S::f64s::splat(simd, f64::NEG_INFINITY);
            let mut places = S::f64s::splat(simd, 0.0);
            while open != 0 {
                let at = open.trailing_zeros() as usize / lanes * lanes;
                let is_open = S::mask64s::from_bitmask(simd, open >> at);
                open &= !(((1 << lanes) - 1) << at);
                let left = load(simd, &gradients[at..], &weights[at..], extra, count_bits);
                let (scores, is_allowed) = self.score_lanes(left, direction);
                let is_top = is_open & is_allowed & scores.simd_ge(tops);
                tops = is_top.select(scores, tops);
                places =
                    is_top.select(S::f64s::from_fn(simd, |lane| lane as f64) + at as f64, places);
            }
            let top = tops.reduce_max();
            if top > score || (top == score && best.is_some()) {
                let place = tops.simd_eq(top).select(places, S::f64s::splat(simd, 0.0));
                (score, best) = (top, Some(first + place.reduce_max() as usize));
                bar = sieve.bar(score);
            }
        }
        best.filter(|&bin| self.consider(&criteria, sums.through(bin) + extra, direction))
    }

    /// The scores that [`consider`](Self::consider) gives, to the bit, and whether the hessians and
    /// the constraint allow them.
    #[inline(always)]
    fn score_lanes<S: Simd>(
        &self,
        left: Lanes<S>,
        direction: Option<Monotone>,
    ) -> (S::f64s, S::mask64s) {
        let criteria = &self.criteria;
        let right = Lanes::<S> {
            gradient: -left.gradient + self.total.gradient as f64,
            hessian: -left.hessian + criteria.hessian(self.total),
            rows: -left.rows + criteria.scale.count(self.total) as f64,
        };
        let (left_value, left_score) = criteria.fit_lanes(left, self.limits);
        let (right_value, right_score) = criteria.fit_lanes(right, self.limits);
        let suffices = left.hessian.min(right.hessian).simd_ge(criteria.min_hessian);
        let is_allowed = match direction {
            None => suffices,
            Some(Monotone::Increasing) => suffices & left_value.simd_le(right_value),
            Some(Monotone::Decreasing) => suffices & left_value.simd_ge(right_value),
        };
        (left_score + right_score, is_allowed)
    }
}

/// The first vector of running sums, with `extra` added to each.
#[inline(always)]
fn load<S: Simd>(
    simd: S,
    gradients: &[i64],
    weights: &[i64],
    extra: Sum,
    count_bits: u32,
) -> Lanes<S> {
    let lanes = S::i64s::LEN;
    let weights = S::i64s::from_slice(simd, &weights[..lanes]) + extra.weight;
    let steps = weights.bitcast::<S::u64s>() >> count_bits;
    Lanes {
        gradient: to_float::<S>(S::i64s::from_slice(simd, &gradients[..lanes]), extra.gradient),
        hessian: to_float::<S>(steps.bitcast(), 0),
        rows: to_float::<S>(weights & ((1 << count_bits) - 1), 0),
    }
}

/// `integers + offset`, which must be below 2^51.
#[inline(always)]
fn to_float<S: Simd>(integers: S::i64s, offset: i64) -> S::f64s {
    let shifted = integers + ROUNDER.to_bits().cast_signed().wrapping_add(offset);
    shifted.bitcast::<S::f64s>() - ROUNDER
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use trainyard_base::testing::at_every_level;

    use super::*;
    use crate::search::Criteria;
    use crate::{Draws, Gradients, SplitParams, vector_level};

    #[test]
    fn the_scan_finds_what_scoring_every_threshold_does() {
        at_every_level(|| (0..300).for_each(compare_on_a_random_leaf));
    }

    fn compare_on_a_random_leaf(seed: u64) {
        let mut draws = Draws { seed, stream: 0 }.starting_at(0);
        let mut below = |end: usize| draws.next().unwrap() as usize % end;
        let (rows, bins, lean) = (2 + below(200), 2 + below(300), below(9) as f32);
        let gradients: Vec<_> = (0..rows).map(|_| below(9) as f32 - lean).collect();
        let hessians: Vec<_> = (0..rows).map(|_| below(5) as f32 / 4.0).collect();
        let rounded = Gradients::new(&gradients, Some(&hessians)).unwrap();
        // The last rows are missing values, which go left.
        let known = rows - below(2) * below(rows);
        let extra = (known..rows).map(|row| rounded.at(row)).sum();
        let (mut gradient, mut weight) = (vec![0; bins + 8], vec![0; bins + 8]);
        for row in 0..known {
            for bin in below(bins)..bins {
                gradient[bin] += rounded.at(row).gradient;
                weight[bin] += rounded.at(row).weight;
            }
        }
        let sums = Cumulative { gradient: &gradient, weight: &weight };
        let params = SplitParams {
            min_rows: 1 + below(5),
            l1: [0.0, 0.0, 3.0][below(3)],
            l2: [0.0, 2.0, 1e100][below(5) / 2],
            max_step: [None, None, Some(0.7)][below(3)],
            ..SplitParams::default()
        };
        let criteria = Criteria::new(&params, [0.0, 0.5, 10.0, 1e4, 1e90][below(5)], &rounded);
        let direction =
            [None, None, Some(Monotone::Increasing), Some(Monotone::Decreasing)][below(4)];
        let total = rounded.total(None);
        let search = || Search::new(criteria, total, criteria.root(total).1);

        let (mut plain, mut fast) = (search(), search());
        let is_record =
            |&bin: &usize| plain.consider(&criteria, sums.through(bin) + extra, direction);
        let expected = (0..bins - 1).rev().filter(is_record).min();
        let found =
            dispatch!(vector_level(), simd => fast.scan(simd, sums, bins - 1, extra, direction));
        assert_eq!(
            (found, fast.score, fast.values),
            (expected, plain.score, plain.values),
            "{seed}"
        );
    }
}
