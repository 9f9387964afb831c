//! Cross-entropy whose models predict an intensity. A row's weight is its exposure, and its chance of
//! an event is `1 - exp(-weight * intensity)`.

use rayon::prelude::*;

use super::cross_entropy::CrossEntropy;
use super::derivatives::{OfOutput, row_by_row};
use super::{Derivatives, LEAST_PROBABILITY, Labels, LeafValue, Loss, Targets, labels};
use crate::CHUNK;
use crate::Error;
use crate::model::Output;

pub(crate) struct Intensity;

impl Loss for Intensity {
    fn names(&self) -> &'static [&'static str] {
        &["cross_entropy_lambda", "xentlambda"]
    }

    fn output(&self) -> Output {
        Output::Intensity
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Shares
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![libm::log(libm::expm1(labels::mean(targets)?.max(LEAST_PROBABILITY)))])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let Some(weights) = &targets.weights.values else {
            return Ok(row_by_row(CrossEntropy, targets));
        };
        let zeros = || vec![0.0; weights.len()];
        Ok(Box::new(Exposed { targets, gradients: zeros(), hessians: zeros() }))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        CrossEntropy.of_row(label, &[-libm::expm1(-predictions[0])])
    }
}

struct Exposed<'a> {
    targets: Targets<'a>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
}

impl Derivatives for Exposed<'_> {
    fn start_round(&mut self, _: usize, _: &[f64]) -> Result<(), Error> {
        Ok(())
    }

    fn of_output(&mut self, _: usize, scores: &[f64]) -> OfOutput<'_> {
        let Targets { labels, weights, .. } = self.targets;
        let rows = self.gradients.par_iter_mut().zip(&mut self.hessians).with_min_len(CHUNK);
        rows.enumerate().for_each(|(row, (gradient, hessian))| {
            let (label, weight) = (labels[row], weights.at(row));
            let exposure = weight / weights.scale;
            let odds = trainyard_base::exp::rough_exp(scores[row]);
            let slope = odds / (1.0 + odds);
            let chance = (-libm::expm1(-exposure * libm::log1p(odds))).max(LEAST_PROBABILITY);
            let excess = 1.0 - label / chance;
            let bend = label * exposure * (1.0 - chance) / (chance * chance);
            *gradient = (weight * slope * excess) as f32;
            *hessian = (weight * slope * (excess / (1.0 + odds) + slope * bend)).max(0.0) as f32;
        });
        (&self.gradients, Some(&self.hessians))
    }
}
