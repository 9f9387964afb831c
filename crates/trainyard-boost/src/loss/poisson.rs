//! Poisson's loss, whose scores are the logarithm of a mean.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

/// The hessian is `exp(score + 0.7)`, which shortens the first, overshooting steps.
const DAMPING: f64 = 2.013_752_707_470_476_6;

#[derive(Clone, Copy)]
pub(super) struct Poisson;

impl Loss for Poisson {
    fn names(&self) -> &'static [&'static str] {
        &["poisson"]
    }

    fn output(&self) -> Output {
        Output::Poisson
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::NotNegative
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        let mean = labels::mean(targets)?;
        if mean == 0.0 { Err(Error::AllLabelsZero) } else { Ok(vec![libm::log(mean)]) }
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(*self, targets))
    }

    fn leaf_value(&self) -> LeafValue {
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
        (mean - label, mean * DAMPING)
    }
}
