//! The pinball loss at several quantiles, with one output for each.

use super::derivatives::each_output;
use super::order::{Slopes, quantile_of_labels};
use super::quantile::Quantile;
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::Error;
use crate::model::Output;

pub(super) struct Quantiles {
    pub alphas: Vec<f64>,
}

impl Loss for Quantiles {
    fn names(&self) -> &'static [&'static str] {
        &["quantiles"]
    }

    fn output(&self) -> Output {
        Output::Quantiles { count: self.alphas.len() }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(self.alphas.iter().map(|&alpha| quantile_of_labels(targets, alpha)).collect())
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let even = Slopes::new(0.5, 0.5, targets);
        Ok(each_output(self.alphas.iter().map(|&alpha| even.tilted(alpha)).collect(), targets))
    }

    fn leaf_value(&self, output: usize) -> LeafValue {
        LeafValue::Quantile(self.alphas[output])
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        let of_output = |(&alpha, &prediction)| Quantile { alpha }.of_row(label, &[prediction]);
        self.alphas.iter().zip(predictions).map(of_output).sum::<f64>() / self.alphas.len() as f64
    }
}
