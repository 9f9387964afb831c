//! Absolute error, whose models predict the median.

use super::derivatives::row_by_row;
use super::order::{Slopes, quantile_of_labels};
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;

pub(super) struct AbsoluteError;

impl Loss for AbsoluteError {
    fn names(&self) -> &'static [&'static str] {
        &["l1", "regression_l1", "mean_absolute_error", "mae"]
    }

    fn output(&self) -> Output {
        Output::AbsoluteError
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![quantile_of_labels(targets, 0.5)])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(Slopes::new(1.0, 1.0, targets), targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Quantile(0.5)
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        (predictions[0] - label).abs()
    }
}
