//! The pinball loss, whose models predict a quantile.

use super::derivatives::row_by_row;
use super::order::{Slopes, quantile_of_labels};
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;

pub(crate) struct Quantile {
    pub alpha: f64,
}

impl Loss for Quantile {
    fn names(&self) -> &'static [&'static str] {
        &["quantile"]
    }

    fn output(&self) -> Output {
        Output::Quantile
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![quantile_of_labels(targets, self.alpha)])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(Slopes::new(self.alpha, 1.0 - self.alpha, targets), targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Quantile(self.alpha)
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        let error = predictions[0] - label;
        ((1.0 - self.alpha) * error).max(-self.alpha * error)
    }
}
