//! A regression loss on the labels' signed square roots. Training gives it the roots as its targets.

use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;

pub(super) struct OfRoot {
    pub loss: Box<dyn Loss>,
    pub output: Output,
}

impl Loss for OfRoot {
    fn names(&self) -> &'static [&'static str] {
        self.loss.names()
    }

    fn output(&self) -> Output {
        self.output
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        self.loss.parameters()
    }

    fn labels(&self) -> Labels {
        self.loss.labels()
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        self.loss.initial_scores(targets)
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        self.loss.derivatives(targets)
    }

    fn leaf_value(&self, output: usize) -> LeafValue {
        self.loss.leaf_value(output)
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        self.loss.of_row(label, predictions)
    }
}
