//! Squared error, whose models predict the mean.

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels};
use crate::Error;
use crate::model::Output;

#[derive(Clone, Copy)]
pub(super) struct SquaredError;

impl Loss for SquaredError {
    fn names(&self) -> &'static [&'static str] {
        &[
            "l2",
            "regression",
            "regression_l2",
            "mean_squared_error",
            "mse",
            "l2_root",
            "root_mean_squared_error",
            "rmse",
        ]
    }

    fn output(&self) -> Output {
        Output::SquaredError
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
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
        let error = predictions[0] - label;
        error * error
    }
}

impl Formula for SquaredError {
    const IS_FLAT: bool = true;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        (score - label, 1.0)
    }
}
