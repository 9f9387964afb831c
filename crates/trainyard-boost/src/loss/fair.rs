//! The fair loss, which bends smoothly from squared to absolute error.

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

#[derive(Clone, Copy)]
pub(crate) struct Fair {
    pub c: f64,
}

impl Loss for Fair {
    fn names(&self) -> &'static [&'static str] {
        &["fair"]
    }

    fn output(&self) -> Output {
        Output::Fair
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        vec![("fair_c", self.c)]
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
        self.c * error - self.c * self.c * libm::log1p(error / self.c)
    }
}

impl Formula for Fair {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let error = score - label;
        let share = self.c / (error.abs() + self.c);
        (share * error, share * share)
    }
}
