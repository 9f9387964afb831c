//! Log loss for labels that are themselves probabilities.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

/// A probability counts as at least this.
const LEAST_SHARE: f64 = 1e-12;

#[derive(Clone, Copy)]
pub(crate) struct CrossEntropy;

impl Loss for CrossEntropy {
    fn names(&self) -> &'static [&'static str] {
        &["cross_entropy", "xentropy"]
    }

    fn output(&self) -> Output {
        Output::CrossEntropy
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Shares
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![super::log_odds(labels::mean(targets)?)])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(*self, targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        let log = |share: f64| libm::log(share.max(LEAST_SHARE));
        -label * log(predictions[0]) - (1.0 - label) * log(1.0 - predictions[0])
    }
}

impl Formula for CrossEntropy {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let odds = rough_exp(score);
        let against = (1.0 + odds).recip();
        ((odds * (1.0 - label) - label) * against, odds * against * against)
    }
}
