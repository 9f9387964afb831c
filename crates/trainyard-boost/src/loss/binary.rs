//! Log loss for two classes, whose scores are the logarithm of the odds of class 1.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{
    Derivatives, LEAST_PROBABILITY, Labels, LeafValue, Loss, Targets, labels, log_probability,
};
use crate::Error;
use crate::model::Output;

#[derive(Clone, Copy)]
pub(super) struct Binary;

impl Loss for Binary {
    fn names(&self) -> &'static [&'static str] {
        &["binary"]
    }

    fn output(&self) -> Output {
        Output::Binary { sigmoid: 1.0 }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Classes(2)
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        let share = labels::mean(targets)?;
        let odds = share.max(LEAST_PROBABILITY) / (1.0 - share).max(LEAST_PROBABILITY);
        Ok(vec![libm::log(odds)])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(*self, targets))
    }

    fn leaf_value(&self) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        -log_probability(if label == 1.0 { predictions[0] } else { 1.0 - predictions[0] })
    }
}

impl Formula for Binary {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        // From the odds against the label, so that a probability near 1 loses no digits.
        let sign = 1.0 - 2.0 * label;
        let odds = rough_exp(sign * score);
        let right = (1.0 + odds).recip();
        (sign * (odds * right), odds * right * right)
    }
}
