//! Absolute error as a share of the label.

use super::derivatives::{Formula, row_by_row};
use super::order::{Slopes, weighted_quantile};
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;

pub(crate) struct Mape;

impl Loss for Mape {
    fn names(&self) -> &'static [&'static str] {
        &["mape", "mean_absolute_percentage_error"]
    }

    fn output(&self) -> Output {
        Output::Mape
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        let weighed = |(row, &label)| (label, targets.weights.at(row) * per_label(label));
        let rows = targets.labels.iter().enumerate().map(weighed);
        let mut counted: Vec<_> = rows.filter(|&(_, weight)| weight > 0.0).collect();
        Ok(vec![weighted_quantile(&mut counted, 0.5)])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        Ok(row_by_row(Relative(Slopes::new(1.0, 1.0, targets)), targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::RelativeMedian
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        (predictions[0] - label).abs() * per_label(label)
    }
}

/// What an error of 1 costs. Labels nearer to zero than 1 count as 1.
#[inline(always)]
pub(super) fn per_label(label: f64) -> f64 {
    if label.abs() > 1.0 { label.abs().recip() } else { 1.0 }
}

#[derive(Clone, Copy)]
struct Relative(Slopes);

impl Formula for Relative {
    const IS_FLAT: bool = true;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        (self.0.derive(0, score, label).0 * per_label(label), 1.0)
    }
}
