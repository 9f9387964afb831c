//! Vector tests without divisions, which discard nearly every threshold before it is scored.

use fearless_simd::prelude::*;

use super::{Criteria, Limits};
use crate::Sum;

/// A sieve passes scores this close to the best, which is more than its rounding errors. So it
/// never changes the result, whatever the vector width.
const MARGIN: f64 = 1e-8;
/// Up to these, in rows and in steps, the smoothed test neither overflows nor loses its margin.
const MAX_SMOOTHING: f64 = 1e5;
const MAX_L2: f64 = 1e60;

/// The sums to the left of a vector of thresholds.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd> {
    pub gradient: S::f64s,
    pub hessian: S::f64s,
    pub rows: S::f64s,
}

/// An upper bound on the scores of one leaf's splits. It leaves out L1 and the constraints, which
/// can only lower them. Below, `a` and `b` are the children's hessians with their penalty.
#[derive(Clone, Copy)]
pub(super) struct Sieve {
    /// The leaf's sums.
    gradient: f64,
    hessian: f64,
    rows: f64,
    l2: f64,
    /// Zero where the bound leaves it out too.
    smoothing: f64,
    /// A child's excess is its gradient less this much for each step of its hessian.
    mean: f64,
    /// The part of the score that is the same for all splits, less its rounding errors.
    base: f64,
    /// Turns the rest of a score into a bar.
    per_score: f64,
}

impl Sieve {
    pub fn new(criteria: &Criteria, total: Sum, limits: Limits) -> Self {
        let (gradient, hessian) = (total.gradient as f64, criteria.hessian(total));
        let (rows, l2) = (criteria.scale.count(total) as f64, criteria.l2);
        let both = hessian + 2.0 * l2;
        let is_smoothed = criteria.smoothing > 0.0
            && criteria.smoothing <= MAX_SMOOTHING
            && criteria.l1 == 0.0
            && l2 <= MAX_L2
            && (limits.low..=limits.high).contains(&limits.anchor);
        let (smoothing, mean, base, per_score) = if is_smoothed {
            let mean = -limits.anchor;
            let (gained, lost) = (2.0 * mean * gradient, mean * mean * both);
            (criteria.smoothing, mean, gained - lost + (gained.abs() + lost) * MARGIN, 1.0)
        } else {
            (0.0, gradient / both, gradient * (gradient / both), both.recip())
        };
        Self { gradient, hessian, rows, l2, smoothing, mean, base, per_score }
    }

    pub fn is_smoothed(&self) -> bool {
        self.smoothing > 0.0
    }

    /// What the tests take, to pass all that may reach `score`.
    #[inline(always)]
    pub fn bar(&self, score: f64) -> f64 {
        (score - score.abs() * MARGIN - self.base) * self.per_score
    }

    /// With `t = a + b`, the children's score is `G²/t + excess² t/(a b)`.
    #[inline(always)]
    pub fn plain<S: Simd>(&self, left: Lanes<S>, bar: f64) -> S::mask64s {
        let (a, b) = (left.hessian + self.l2, (-left.hessian + self.hessian) + self.l2);
        let excess = left.gradient - a * self.mean;
        (excess * excess).simd_gt(a * b * bar)
    }

    /// Smoothing leaves a child of `n` rows `1 - s²/(n + s)²` of its `excess²/a`.
    #[inline(always)]
    pub fn smoothed<S: Simd>(&self, left: Lanes<S>, bar: f64) -> S::mask64s {
        let (a, b) = (left.hessian + self.l2, (-left.hessian + self.hessian) + self.l2);
        let left_excess = left.gradient - a * self.mean;
        let right_excess = (-left.gradient + self.gradient) - b * self.mean;
        let left_rows = left.rows + self.smoothing;
        let right_rows = -left.rows + (self.rows + self.smoothing);
        let (left_square, right_square) = (left_rows * left_rows, right_rows * right_rows);
        let lost = self.smoothing * self.smoothing;
        let left_above = left_excess * left_excess * (left_square - lost);
        let right_above = right_excess * right_excess * (right_square - lost);
        let (left_below, right_below) = (a * left_square, b * right_square);
        (left_above * right_below + right_above * left_below)
            .simd_ge(left_below * right_below * bar)
    }
}
