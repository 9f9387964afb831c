//! Tweedie's loss for amounts that are often zero, whose scores are the logarithm of a mean.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

/// A prediction counts as at least this.
const LEAST_MEAN: f64 = 1e-10;

#[derive(Clone, Copy)]
pub(crate) struct Tweedie {
    pub power: f64,
}

impl Loss for Tweedie {
    fn names(&self) -> &'static [&'static str] {
        &["tweedie"]
    }

    fn output(&self) -> Output {
        Output::Tweedie
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        vec![("tweedie_variance_power", self.power)]
    }

    fn labels(&self) -> Labels {
        Labels::NotNegative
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
        let mean = predictions[0].max(LEAST_MEAN);
        let (low, high) = (1.0 - self.power, 2.0 - self.power);
        if low == 0.0 {
            return mean - label * libm::log(mean);
        }
        libm::pow(mean, low) * (mean / high - label / low)
    }
}

impl Formula for Tweedie {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let (low, high) = (1.0 - self.power, 2.0 - self.power);
        let (pull, push) = (label * rough_exp(low * score), rough_exp(high * score));
        (push - pull, high * push - low * pull)
    }
}
