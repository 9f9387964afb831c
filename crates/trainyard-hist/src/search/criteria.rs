//! What a leaf is worth, in the integer steps of its gradients.

use fearless_simd::prelude::*;

use super::sieve::Lanes;
use super::{Monotone, SplitParams};
use crate::{Gradients, Scale, Sum};

/// The range that the largest step and monotone constraints leave a leaf's value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub low: f64,
    pub high: f64,
    /// The leaf's own value, towards which its children are smoothed.
    pub anchor: f64,
}

impl Limits {
    /// The limits of two children: a constrained split puts a wall halfway between their values.
    pub fn divide(self, direction: Option<Monotone>, values: [f64; 2]) -> [Self; 2] {
        let wall = values[0].midpoint(values[1]);
        let (below, above) = (Self { high: wall, ..self }, Self { low: wall, ..self });
        let [left, right] = match direction {
            None => [self, self],
            Some(Monotone::Increasing) => [below, above],
            Some(Monotone::Decreasing) => [above, below],
        };
        [Self { anchor: values[0], ..left }, Self { anchor: values[1], ..right }]
    }
}

/// [`SplitParams`] converted to steps.
#[derive(Clone, Copy)]
pub(crate) struct Criteria<'a> {
    pub params: &'a SplitParams,
    pub scale: Scale,
    pub min_rows: usize,
    pub l2: f64,
    pub l1: f64,
    /// In rows.
    pub smoothing: f64,
    pub min_hessian: f64,
    /// Below this a hessian sum is mostly rounding.
    least_hessian: f64,
}

impl<'a> Criteria<'a> {
    pub fn new(params: &'a SplitParams, smoothing: f64, gradients: &Gradients) -> Self {
        let (scale, least_hessian) = (gradients.scale(), gradients.least_hessian_steps());
        Self {
            params,
            scale,
            smoothing,
            min_rows: params.min_rows.clamp(1, crate::MAX_ROWS),
            l1: params.l1 / scale.gradient_unit,
            l2: params.l2 / scale.hessian_unit,
            min_hessian: least_hessian.max(params.min_hessian / scale.hessian_unit),
            least_hessian,
        }
    }

    /// The criteria for sets of categories.
    pub fn for_sets(self) -> Self {
        Self { l2: self.l2 + self.params.category_l2 / self.scale.hessian_unit, ..self }
    }

    /// The value and the limits of a root with these sums.
    pub fn root(&self, total: Sum) -> (f64, Limits) {
        let high = self.params.max_step.map_or(f64::INFINITY, |step| step / self.value_unit());
        let limits = Limits { low: -high, high, anchor: 0.0 };
        let (anchor, _) = Self { smoothing: 0.0, ..*self }.fit(total, limits);
        (anchor, Limits { anchor, ..limits })
    }

    /// What one step of a leaf value is worth.
    pub fn value_unit(&self) -> f64 {
        self.scale.gradient_unit / self.scale.hessian_unit
    }

    /// What one step of a score is worth.
    pub fn score_unit(&self) -> f64 {
        self.value_unit() * self.scale.gradient_unit
    }

    #[inline(always)]
    pub fn hessian(&self, sum: Sum) -> f64 {
        self.scale.hessian_steps(sum) as f64
    }

    /// Whether these rows are enough for `leaves` leaves.
    #[inline(always)]
    pub fn suffices(&self, sum: Sum, leaves: usize) -> bool {
        self.scale.count(sum) / leaves >= self.min_rows
            && self.hessian(sum) >= leaves as f64 * self.min_hessian
    }

    /// The best value within `limits`, and twice the loss that it saves.
    #[inline(always)]
    pub fn fit(&self, sum: Sum, limits: Limits) -> (f64, f64) {
        let gradient = sum.gradient as f64;
        let pull = (gradient.abs() - self.l1).max(0.0).copysign(-gradient);
        let hessian = self.hessian(sum) + self.l2;
        let free = if hessian < self.least_hessian { 0.0 } else { pull / hessian };
        let mut value = free.max(limits.low).min(limits.high);
        if self.smoothing > 0.0 {
            let rows = self.scale.count(sum) as f64;
            let mean = (value * rows + limits.anchor * self.smoothing) / (rows + self.smoothing);
            value = mean.max(limits.low).min(limits.high);
        }
        (value, value * (2.0 * pull - hessian * value))
    }

    /// The same steps as [`fit`](Self::fit), for sums whose hessians suffice.
    #[inline(always)]
    pub(super) fn fit_lanes<S: Simd>(&self, sums: Lanes<S>, limits: Limits) -> (S::f64s, S::f64s) {
        let pull = (sums.gradient.abs() - self.l1).max(0.0).copysign(-sums.gradient);
        let hessian = sums.hessian + self.l2;
        let mut value = (pull / hessian).max(limits.low).min(limits.high);
        if self.smoothing > 0.0 {
            let sum = value * sums.rows + limits.anchor * self.smoothing;
            value = (sum / (sums.rows + self.smoothing)).max(limits.low).min(limits.high);
        }
        (value, value * (pull * 2.0 - hessian * value))
    }
}
