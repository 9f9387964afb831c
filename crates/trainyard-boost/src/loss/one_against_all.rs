//! A binary log loss for each class against the others.

use super::binary::Binary;
use super::derivatives::each_output;
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels, log_odds, log_probability};
use crate::Error;
use crate::model::Output;

pub(super) struct OneAgainstAll {
    pub classes: usize,
    pub each: Binary,
}

impl Loss for OneAgainstAll {
    fn names(&self) -> &'static [&'static str] {
        &["one_against_all", "multiclassova", "multiclass_ova", "ova", "ovr"]
    }

    fn output(&self) -> Output {
        Output::OneAgainstAll { classes: self.classes, sigmoid: self.each.sigmoid }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        self.each.parameters()
    }

    fn labels(&self) -> Labels {
        Labels::Classes(self.classes)
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        let shares = labels::class_shares(targets, self.classes);
        Ok(shares.into_iter().map(|share| log_odds(share) / self.each.sigmoid).collect())
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let counts = labels::class_counts(targets, self.classes);
        let of_class =
            |class: usize| self.each.against_rest(class, counts[class], targets.weights.rows);
        Ok(each_output((0..self.classes).map(of_class).collect(), targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        -log_probability(predictions[label as usize])
    }
}
