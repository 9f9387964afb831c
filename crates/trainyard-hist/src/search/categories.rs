//! The search among a column's categories. Its last bin, of missing and rare ones, stays right.

use super::{Rule, Search, Test};
use crate::Sum;
use crate::bands::{Cumulative, Feature};
use crate::leaves::Look;

/// Bins with their gradient per hessian.
pub(crate) type Ranking = Vec<(f64, u32)>;

impl Search<'_> {
    pub(super) fn try_categories(
        &mut self,
        feature: &Feature,
        sums: Cumulative,
        look: Look,
        ranking: &mut Ranking,
    ) {
        let categories = feature.bins - 1;
        let found = if feature.bins <= self.criteria.params.max_one_hot_bins {
            self.try_each_alone(look.places(categories), sums)
        } else {
            self.try_sets(categories, sums, look, ranking)
        };
        if let Some(mut bins) = found {
            bins.sort_unstable();
            self.rule = Some(Rule { feature: feature.column, test: Test::OneOf(bins) });
        }
    }

    fn try_each_alone(
        &mut self,
        bins: std::ops::Range<usize>,
        sums: Cumulative,
    ) -> Option<Vec<u32>> {
        let (criteria, mut best) = (self.criteria, None);
        for bin in bins {
            if self.consider(&criteria, sums.bin(bin), None) {
                best = Some(bin as u32);
            }
        }
        best.map(|bin| vec![bin])
    }

    /// Ranks the categories, and grows a set from each end of the ranking.
    fn try_sets(
        &mut self,
        categories: usize,
        sums: Cumulative,
        look: Look,
        ranking: &mut Ranking,
    ) -> Option<Vec<u32>> {
        let criteria = self.criteria.for_sets();
        let (params, scale) = (criteria.params, criteria.scale);
        let smoothing = params.category_smoothing / scale.hessian_unit;
        ranking.clear();
        for bin in 0..categories {
            let sum = sums.bin(bin);
            if scale.count(sum) >= params.min_category_rows.max(1) {
                let hessian = (criteria.hessian(sum) + smoothing).max(1.0);
                ranking.push((sum.gradient as f64 / hessian, bin as u32));
            }
        }
        let largest = params.max_category_set.min(ranking.len().div_ceil(2));
        sort_ends(ranking, largest);
        let ranked = |from_top: bool, place: usize| {
            ranking[if from_top { ranking.len() - 1 - place } else { place }].1
        };

        let (mut best, sizes) = (None, look.places(largest));
        for from_top in [false, true] {
            let (mut left, mut tried_rows) = (Sum::default(), 0);
            for place in 0..largest {
                left += sums.bin(ranked(from_top, place) as usize);
                if scale.count(self.total - left) < params.min_category_group {
                    break;
                }
                if sizes.contains(&place)
                    && criteria.suffices(left, 1)
                    && scale.count(left) - tried_rows >= params.min_category_group
                {
                    tried_rows = scale.count(left);
                    if self.consider(&criteria, left, None) {
                        best = Some((from_top, place));
                    }
                }
            }
        }
        best.map(|(from_top, last)| (0..=last).map(|place| ranked(from_top, place)).collect())
    }
}

/// Puts the `count` lowest and the `count` highest in their sorted places.
fn sort_ends(ranking: &mut Ranking, count: usize) {
    let order = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if ranking.len() > 4 * count {
        let (_, _, rest) = ranking.select_nth_unstable_by(count, order);
        rest.select_nth_unstable_by(rest.len() - count, order);
        ranking.drain(count..ranking.len() - count);
    }
    ranking.sort_unstable_by(order);
}
