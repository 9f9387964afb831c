//! The losses that trees can be trained on.
//!
//! A loss is one file that implements [`Loss`]. [`Objective`] lists those that are built in.

mod absolute;
mod binary;
mod custom;
mod derivatives;
mod given;
mod labels;
mod multiclass;
mod objective;
mod order;
mod poisson;
mod quantile;
mod squared;

use trainyard_hist::Cluster;

pub(crate) use custom::Custom;
pub use custom::{CustomObjective, Failure};
pub(crate) use derivatives::Derivatives;
pub(crate) use given::{CallersLoss, Given};
pub(crate) use labels::Labels;
pub use objective::Objective;
pub(crate) use order::weighted_quantile;

use crate::Error;
use crate::exact::Weights;
use crate::model::Output;

/// All that training knows of a loss. No method has a default, so a new loss must answer each.
pub(crate) trait Loss: Send + Sync {
    /// Its name, and then the others that LightGBM has for it.
    fn names(&self) -> &'static [&'static str];

    /// What its models predict.
    fn output(&self) -> Output;

    /// Its own parameters under LightGBM's names, for the model to record.
    fn parameters(&self) -> Vec<(&'static str, f64)>;

    /// The labels that it takes.
    fn labels(&self) -> Labels;

    /// The best constant for each output, over the rows of all ranks.
    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error>;

    /// What gives these rows' gradients and hessians, round after round.
    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error>;

    /// How a leaf gets its value.
    fn leaf_value(&self) -> LeafValue;

    /// The loss of one row's predictions.
    fn of_row(&self, label: f64, predictions: &[f64]) -> f64;
}

/// All that a loss may know of this rank's rows, besides their scores.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub labels: &'a [f64],
    pub weights: &'a Weights,
    pub cluster: &'a dyn Cluster,
}

#[derive(Clone, Copy)]
pub(crate) enum LeafValue {
    /// Newton's step.
    Newton,
    /// Newton's step on a logarithm, which is limited by default.
    LimitedNewton,
    /// This quantile of its rows' residuals, where Newton's step means nothing.
    Quantile(f64),
}

impl LeafValue {
    pub fn quantile(self) -> Option<f64> {
        match self {
            Self::Quantile(alpha) => Some(alpha),
            Self::Newton | Self::LimitedNewton => None,
        }
    }
}

/// Probabilities stay this far from 0 and 1.
const LEAST_PROBABILITY: f64 = 1e-15;

fn log_probability(probability: f64) -> f64 {
    libm::log(probability.max(LEAST_PROBABILITY))
}
