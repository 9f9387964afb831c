//! Huber's loss: squared near the label, and absolute far from it.

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

#[derive(Clone, Copy)]
pub(crate) struct Huber {
    pub delta: f64,
}

impl Loss for Huber {
    fn names(&self) -> &'static [&'static str] {
        &["huber"]
    }

    fn output(&self) -> Output {
        Output::Huber
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.delta)]
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![labels::mean(targets)?])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(*self, targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Newton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        let error = (predictions[0] - label).abs();
        if error <= self.delta {
            0.5 * error * error
        } else {
            self.delta * (error - 0.5 * self.delta)
        }
    }
}

impl Formula for Huber {
    const IS_FLAT: bool = true;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let error = score - label;
        let capped = if error > self.delta { self.delta } else { error };
        (if capped < -self.delta { -self.delta } else { capped }, 1.0)
    }
}
