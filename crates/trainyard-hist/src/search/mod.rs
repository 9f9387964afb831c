//! Finds a leaf's best split in its histogram.

mod categories;
mod criteria;
mod params;
mod rule;
mod sieve;
mod thresholds;

use std::cmp::Reverse;

use fearless_simd::Simd;

pub(crate) use categories::Ranking;
pub(crate) use criteria::{Criteria, Limits};
pub use params::{Monotone, SplitParams};
pub use rule::{Rule, Split, Test};

use self::sieve::Sieve;
use crate::Sum;
use crate::bands::{Cumulative, Feature};
use crate::leaves::Look;

/// A gain below this share of the leaf's score is the noise of floating point.
const NOISE: f64 = 1e-14;

/// The best split among some features.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub split: Split,
    pub left: Sum,
    /// Of the two children, in steps.
    pub values: [f64; 2],
    score: f64,
}

impl Candidate {
    /// Ties go to the lower feature, so the way that features are grouped does not matter.
    pub fn keep_better(best: &mut Option<Self>, other: Option<Self>) {
        let rank = |candidate: &Self| (candidate.score, Reverse(candidate.split.rule.feature));
        if other.as_ref().map(rank) > best.as_ref().map(rank) {
            *best = other;
        }
    }
}

/// A search through the features of one leaf, in column order.
pub(crate) struct Search<'a> {
    criteria: Criteria<'a>,
    total: Sum,
    limits: Limits,
    sieve: Sieve,
    own_score: f64,
    /// The score to beat. The next three fields belong to it, once there is a rule.
    score: f64,
    rule: Option<Rule>,
    left: Sum,
    values: [f64; 2],
}

impl<'a> Search<'a> {
    pub fn new(criteria: Criteria<'a>, total: Sum, limits: Limits) -> Self {
        let (_, own_score) = criteria.fit(total, limits);
        let min_gain = criteria.params.min_gain / criteria.score_unit();
        let score = own_score + min_gain.max(own_score.abs() * NOISE);
        Self {
            criteria,
            total,
            limits,
            sieve: Sieve::new(&criteria, total, limits),
            own_score,
            score,
            rule: None,
            left: total,
            values: [0.0; 2],
        }
    }

    /// Returns false if the feature can split neither this leaf nor any part of it.
    #[inline(always)]
    pub fn try_feature<S: Simd>(
        &mut self,
        simd: S,
        feature: &Feature,
        sums: Cumulative,
        direction: Option<Monotone>,
        look: Look,
        ranking: &mut Ranking,
    ) -> bool {
        if !look.is_here() {
            return look == Look::NotHere;
        }
        // One side of any split lacks the common bin.
        let uncommon = self.criteria.scale.count(self.total - sums.bin(feature.common_bin));
        if uncommon < self.criteria.min_rows {
            return false;
        }
        if feature.is_categorical {
            self.try_categories(feature, sums, look, ranking);
        } else {
            self.try_thresholds(simd, feature, sums, direction, look);
        }
        true
    }

    /// Takes the split that sends `left` to the left if it is allowed and the best so far. The
    /// caller then sets the rule.
    #[inline(always)]
    fn consider(&mut self, criteria: &Criteria, left: Sum, direction: Option<Monotone>) -> bool {
        let right = self.total - left;
        if !(criteria.suffices(left, 1) && criteria.suffices(right, 1)) {
            return false;
        }
        let (left_value, left_score) = criteria.fit(left, self.limits);
        let (right_value, right_score) = criteria.fit(right, self.limits);
        let is_ordered = match direction {
            None => true,
            Some(Monotone::Increasing) => left_value <= right_value,
            Some(Monotone::Decreasing) => left_value >= right_value,
        };
        let score = left_score + right_score;
        let is_best = is_ordered && score > self.score;
        if is_best {
            (self.score, self.left, self.values) = (score, left, [left_value, right_value]);
        }
        is_best
    }

    pub fn finish(self) -> Option<Candidate> {
        let Self { criteria, total, own_score, score, left, values, .. } = self;
        let split = Split {
            rule: self.rule?,
            gain: (score - own_score) * criteria.score_unit(),
            left: criteria.scale.totals(left),
            right: criteria.scale.totals(total - left),
        };
        Some(Candidate { split, left, values, score })
    }
}
