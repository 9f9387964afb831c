//! Poisson's loss, whose scores are the logarithm of a mean.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

/// The hessian is `exp(score + damping)`, which shortens the first, overshooting steps.
pub(crate) const USUAL_DAMPING: f64 = 0.7;
const USUAL_FACTOR: f64 = 2.013_752_707_470_476_6;

#[derive(Clone, Copy)]
pub(crate) struct Poisson {
    damping: f64,
    factor: f64,
}

impl Poisson {
    pub fn new(damping: f64) -> Self {
        Self { damping, factor: USUAL_FACTOR * libm::exp(damping - USUAL_DAMPING) }
    }
}

impl Loss for Poisson {
    fn names(&self) -> &'static [&'static str] {
        &["poisson"]
    }

    fn output(&self) -> Output {
        Output::Poisson
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        let unusual = (self.damping != USUAL_DAMPING).then_some(self.damping);
        unusual.map(|damping| ("poisson_max_delta_step", damping)).into_iter().collect()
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
        predictions[0] - label * libm::log(predictions[0].max(f64::MIN_POSITIVE))
    }
}

impl Formula for Poisson {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let mean = rough_exp(score);
        (mean - label, mean * self.factor)
    }
}
