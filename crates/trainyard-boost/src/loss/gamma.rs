//! The gamma loss for positive amounts, whose scores are the logarithm of a mean.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

#[derive(Clone, Copy)]
pub(crate) struct Gamma;

impl Loss for Gamma {
    fn names(&self) -> &'static [&'static str] {
        &["gamma"]
    }

    fn output(&self) -> Output {
        Output::Gamma
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Positive
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![labels::log_mean(targets)?])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(*self, targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        label / predictions[0] + libm::log(predictions[0])
    }
}

impl Formula for Gamma {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let ratio = label * rough_exp(-score);
        (1.0 - ratio, ratio)
    }
}
