//! XE-NDCG (Bruch, 2021): cross-entropy between a query's softmax and its randomly lowered gains.

use fearless_simd::dispatch;
use trainyard_base::exp::rough_exp;
use trainyard_hist::{Draws, vector_level};

use super::by_query::{ByQuery, Query, QueryFormula};
use super::{Derivatives, LEAST_PROBABILITY, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;
use crate::params::Purpose;
use crate::ranking::USUAL_GRADES;

pub(super) struct XeNdcg {
    pub seed: u64,
}

impl Loss for XeNdcg {
    fn names(&self) -> &'static [&'static str] {
        &["xendcg", "rank_xendcg", "xe_ndcg", "xe_ndcg_mart", "xendcg_mart"]
    }

    fn output(&self) -> Output {
        Output::XeNdcg
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Grades(USUAL_GRADES)
    }

    fn initial_scores(&self, _: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![0.0])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let first_row = targets.cluster.shard(targets.labels.len()).rows.start;
        let queries = targets.queries.ok_or(Error::NoQueries("xendcg".into()))?;
        let formula = Lists { seed: self.seed, first_row, labels: targets.labels };
        Ok(Box::new(ByQuery::new(formula, targets, queries)))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Newton
    }

    fn of_row(&self, _: f64, _: &[f64]) -> f64 {
        // A ranking is measured by the query.
        f64::NAN
    }
}

struct Lists<'a> {
    seed: u64,
    /// This rank's first row among all.
    first_row: usize,
    labels: &'a [f64],
}

struct Scratch {
    draws: Box<dyn Iterator<Item = u32>>,
    shares: Vec<f64>,
    steps: Vec<f64>,
    terms: Vec<f64>,
}

impl QueryFormula for Lists<'_> {
    type Scratch = Scratch;

    fn scratch(&self, round: usize, first_row: usize) -> Scratch {
        let draws = Draws { seed: self.seed, stream: Purpose::Objective.stream(round) };
        let draws = Box::new(draws.starting_at(self.first_row + first_row));
        Scratch { draws, shares: Vec::new(), steps: Vec::new(), terms: Vec::new() }
    }

    fn derive(&self, query: Query, Scratch { draws, shares, steps, terms }: &mut Scratch) {
        let gain = |(&label, draw): (&f64, u32)| {
            f64::from(1_u32 << label as u32) - f64::from(draw) / 4_294_967_296.0
        };
        steps.clear();
        steps.extend(self.labels[query.rows.clone()].iter().zip(draws).map(gain));
        if steps.len() == 1 {
            (query.gradients[0], query.hessians[0]) = (0.0, 0.0);
            return;
        }
        shares.resize(steps.len(), 0.0);
        terms.resize(steps.len(), 0.0);
        dispatch!(vector_level(), _ => newton_step(query, shares, steps, terms));
    }
}

/// The inverse hessian is cut off after three terms of its series. `steps` begin as the gains.
#[inline(always)]
fn newton_step(query: Query, shares: &mut [f64], steps: &mut [f64], terms: &mut [f64]) {
    let rows = query.scores.len();
    let (shares, steps, terms) = (&mut shares[..rows], &mut steps[..rows], &mut terms[..rows]);
    let peak = query.scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for (share, score) in shares.iter_mut().zip(query.scores) {
        *share = rough_exp(score - peak);
    }
    let [per_share, per_gain] = [sum(shares).recip(), sum(steps).recip()];
    for row in 0..rows {
        shares[row] *= per_share;
        steps[row] = shares[row] - steps[row] * per_gain;
        terms[row] = steps[row];
    }
    for _ in 0..2 {
        for row in 0..rows {
            terms[row] /= (1.0 - shares[row]) + LEAST_PROBABILITY;
        }
        let total = sum(terms);
        for row in 0..rows {
            terms[row] = shares[row] * (total - terms[row]);
            steps[row] += terms[row];
        }
    }
    let (gradients, hessians) = (&mut query.gradients[..rows], &mut query.hessians[..rows]);
    for row in 0..rows {
        gradients[row] = steps[row] as f32;
        hessians[row] = (shares[row] * (1.0 - shares[row]).abs()) as f32;
    }
}

/// In a fixed order that vectors can follow.
#[inline(always)]
fn sum(values: &[f64]) -> f64 {
    let (whole, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in whole {
        for lane in 0..8 {
            lanes[lane] += chunk[lane];
        }
    }
    lanes.iter().chain(rest).sum()
}
