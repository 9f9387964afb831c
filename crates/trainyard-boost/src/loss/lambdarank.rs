//! LambdaRank: each pair of a query pulls as hard as swapping it would change the query's NDCG.

use fearless_simd::{dispatch, f32x16, prelude::*};
use trainyard_base::exp::rough_exp;
use trainyard_hist::vector_level;

use super::by_query::{ByQuery, Query, QueryFormula};
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;
use crate::ranking::{Gains, discounts};

/// Sums are kept in this many lanes whatever the processor has, and so have the same bits.
const LANES: usize = 16;
/// Scores this far apart have exponentials that `f32` holds side by side.
const WIDEST_SPREAD: f64 = 70.0;
/// Added to the distance that a pair's pull is divided by.
const LEAST_DISTANCE: f32 = 0.01;

pub(super) struct LambdaRank {
    pub sigmoid: f64,
    pub truncation: usize,
    pub is_normalised: bool,
    pub gains: Gains,
}

impl Loss for LambdaRank {
    fn names(&self) -> &'static [&'static str] {
        &["lambdarank"]
    }

    fn output(&self) -> Output {
        Output::LambdaRank
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        vec![
            ("sigmoid", self.sigmoid),
            ("lambdarank_truncation_level", self.truncation as f64),
            ("lambdarank_norm", self.is_normalised.into()),
        ]
    }

    fn labels(&self) -> Labels {
        Labels::Grades(self.gains.grades())
    }

    fn initial_scores(&self, _: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![0.0])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let queries = targets.queries.ok_or(Error::NoQueries("lambdarank".into()))?;
        let discounts = discounts(queries.longest());
        let mut gains = Vec::with_capacity(targets.labels.len());
        for labels in queries.each().map(|rows| &targets.labels[rows]) {
            let ideal = self.gains.ideal(labels, &discounts[..self.truncation.min(labels.len())]);
            let share = |&label: &f64| if ideal > 0.0 { self.gains.of(label) / ideal } else { 0.0 };
            gains.extend(labels.iter().map(|label| share(label) as f32));
        }
        let mut discounts: Vec<_> = discounts.into_iter().map(|discount| discount as f32).collect();
        discounts.resize(discounts.len().next_multiple_of(LANES), 0.0);
        Ok(Box::new(ByQuery::new(Pairs { loss: self, gains, discounts }, targets, queries)))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Newton
    }

    fn of_row(&self, _: f64, _: &[f64]) -> f64 {
        // A ranking is measured by the query.
        f64::NAN
    }
}

struct Pairs<'a> {
    loss: &'a LambdaRank,
    /// Each row's gain over its query's ideal DCG.
    gains: Vec<f32>,
    discounts: Vec<f32>,
}

/// One query by falling score. All but `keys` are padded to whole vectors.
#[derive(Default)]
struct Ranked {
    /// A score's leading bits, and then its row.
    keys: Vec<u64>,
    /// Negative in the padding.
    places: Vec<f32>,
    gains: Vec<f32>,
    /// How far each score is below the best.
    distances: Vec<f32>,
    exponentials: Vec<f32>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
    scores: Vec<f64>,
}

impl QueryFormula for Pairs<'_> {
    type Scratch = Ranked;

    fn scratch(&self, _: usize, _: usize) -> Ranked {
        Ranked::default()
    }

    fn derive(&self, query: Query, ranked: &mut Ranked) {
        let gains = &self.gains[query.rows.clone()];
        if gains.iter().all(|&gain| gain == gains[0]) {
            query.gradients.fill(0.0);
            return query.hessians.fill(0.0);
        }
        let row_mask = gains.len().next_power_of_two() as u64 - 1;
        ranked.sort(query.scores, gains, row_mask);
        let pull = dispatch!(vector_level(), simd => self.pull_pairs(simd, ranked));
        let sigmoid = self.loss.sigmoid;
        let total = 2.0 * sigmoid * f64::from(pull);
        let is_scaled = self.loss.is_normalised && total > 0.0;
        let scale =
            if is_scaled { libm::log1p(total) * std::f64::consts::LOG2_E / total } else { 1.0 };
        let (first, second) = ((scale * sigmoid) as f32, (scale * sigmoid * sigmoid) as f32);
        for (place, key) in ranked.keys.iter().enumerate() {
            let row = (key & row_mask) as usize;
            query.gradients[row] = ranked.gradients[place] * first;
            query.hessians[row] = ranked.hessians[place] * second;
        }
    }
}

impl Ranked {
    /// Scores that differ only in the bits of `row_mask` tie, and ties keep the rows' order.
    fn sort(&mut self, scores: &[f64], gains: &[f32], row_mask: u64) {
        let key = |(row, score): (usize, &f64)| {
            let bits = (0.0 - score).to_bits().cast_signed();
            let rising = (bits ^ ((bits >> 63) | i64::MIN)).cast_unsigned();
            (rising & !row_mask) | row as u64
        };
        self.keys.clear();
        self.keys.extend(scores.iter().enumerate().map(key));
        self.keys.sort_unstable();
        let padded = scores.len().next_multiple_of(LANES);
        let rows = self.keys.iter().map(|key| (key & row_mask) as usize);
        self.scores.clear();
        self.scores.extend(rows.clone().map(|row| scores[row]));
        let best = self.scores[0];
        refill(&mut self.gains, rows.map(|row| gains[row]), padded, 0.0);
        refill(
            &mut self.distances,
            self.scores.iter().map(|score| (best - score) as f32),
            padded,
            0.0,
        );
        refill(&mut self.places, (0..scores.len() as i32).map(|place| place as f32), padded, -1.0);
        refill(&mut self.exponentials, [], padded, 1.0);
        refill(&mut self.gradients, [], padded, 0.0);
        refill(&mut self.hessians, [], padded, 0.0);
    }
}

fn refill(list: &mut Vec<f32>, values: impl IntoIterator<Item = f32>, length: usize, padding: f32) {
    list.clear();
    list.extend(values);
    list.resize(length, padding);
}

impl Pairs<'_> {
    /// Sums each place's derivatives, for a slope of 1, and returns the sum of all pairs' pulls.
    ///
    /// A pair's logistic is a ratio of its rows' exponentials, so no pair needs one of its own.
    #[inline(always)]
    fn pull_pairs<S: Simd>(&self, simd: S, ranked: &mut Ranked) -> f32 {
        let Ranked { places, gains, distances, exponentials, gradients, hessians, scores, .. } =
            ranked;
        let (rows, sigmoid) = (scores.len(), self.loss.sigmoid);
        let spread = scores[0] - scores[rows - 1];
        let by_distance = f32::from(self.loss.is_normalised && spread != 0.0);
        let least = if by_distance > 0.0 { LEAST_DISTANCE } else { 1.0 };
        let zero = f32x16::splat(simd, 0.0);
        let mut pulls = zero;
        for upper in 0..self.loss.truncation.min(rows - 1) {
            if upper == 0 || sigmoid * spread > WIDEST_SPREAD {
                for (exponential, score) in exponentials[upper..].iter_mut().zip(&scores[upper..]) {
                    *exponential = rough_exp(sigmoid * (score - scores[upper])) as f32;
                }
            }
            let [gain, distance, exponential, discount] =
                [gains[upper], distances[upper], exponentials[upper], self.discounts[upper]];
            let (mut gradient, mut hessian) = (zero, zero);
            for first in ((upper + 1) / LANES * LANES..rows).step_by(LANES) {
                let lanes = first..first + LANES;
                let lower = f32x16::from_slice(simd, &exponentials[lanes.clone()]);
                let gap = -f32x16::from_slice(simd, &gains[lanes.clone()]) + gain;
                let fall = -f32x16::from_slice(simd, &self.discounts[lanes.clone()]) + discount;
                let apart = (f32x16::from_slice(simd, &distances[lanes.clone()]) - distance).abs();
                let is_below =
                    f32x16::from_slice(simd, &places[lanes.clone()]).simd_gt(upper as f32);
                let change = is_below.select(gap * fall / (apart * by_distance + least), zero);
                let per_sum = f32x16::splat(simd, 1.0) / (lower + exponential);
                let (lower_wins, upper_wins) = (lower * per_sum, per_sum * exponential);
                let pull = gap.simd_gt(0.0).select(lower_wins, upper_wins) * change;
                let bend = lower_wins * upper_wins * change.abs();
                (gradient, hessian, pulls) = (gradient + pull, hessian + bend, pulls + pull.abs());
                let (gradients, hessians) = (&mut gradients[lanes.clone()], &mut hessians[lanes]);
                (f32x16::from_slice(simd, gradients) + pull).store_slice(gradients);
                (f32x16::from_slice(simd, hessians) + bend).store_slice(hessians);
            }
            gradients[upper] -= sum_lanes(gradient);
            hessians[upper] += sum_lanes(hessian);
        }
        sum_lanes(pulls)
    }
}

#[inline(always)]
fn sum_lanes<S: Simd>(vector: f32x16<S>) -> f32 {
    let mut lanes = [0.0; LANES];
    vector.store_slice(&mut lanes);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0]
}
