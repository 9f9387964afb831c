//! The losses that trees can be trained on.
//!
//! A loss is one file that implements [`Loss`]. [`Objective`] lists those that are built in.

mod absolute;
mod binary;
mod by_query;
mod cross_entropy;
mod custom;
mod derivatives;
mod fair;
mod gamma;
mod given;
mod huber;
mod intensity;
mod labels;
mod lambdarank;
mod mape;
mod multiclass;
mod objective;
mod one_against_all;
mod order;
mod poisson;
mod quantile;
mod quantiles;
mod root;
mod settings;
mod squared;
mod tweedie;
mod xendcg;

use trainyard_hist::Cluster;

pub(crate) use cross_entropy::CrossEntropy;
pub(crate) use custom::Custom;
pub use custom::{CustomObjective, Failure};
pub(crate) use derivatives::{Derivatives, OfOutput};
pub(crate) use fair::Fair;
pub(crate) use gamma::Gamma;
pub(crate) use given::{CallersLoss, Given};
pub(crate) use huber::Huber;
pub(crate) use labels::{Labels, class_shares};
pub(crate) use mape::Mape;
pub use objective::Objective;
pub(crate) use order::weighted_quantile;
pub(crate) use quantile::Quantile;
pub use settings::{ClassWeights, LossParams};
pub(crate) use tweedie::Tweedie;

use crate::Error;
use crate::exact::Weights;
use crate::model::Output;
use crate::ranking::Queries;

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

    /// How a leaf of this output gets its value.
    fn leaf_value(&self, output: usize) -> LeafValue;

    /// The loss of one row's predictions.
    fn of_row(&self, label: f64, predictions: &[f64]) -> f64;
}

/// All that a loss may know of this rank's rows, besides their scores.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub labels: &'a [f64],
    pub weights: &'a Weights,
    pub queries: Option<&'a Queries>,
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
    /// Their median, with each weighed by one over its label.
    RelativeMedian,
}

impl LeafValue {
    pub fn quantile(self) -> Option<f64> {
        match self {
            Self::Quantile(alpha) => Some(alpha),
            Self::RelativeMedian => Some(0.5),
            Self::Newton | Self::LimitedNewton => None,
        }
    }

    /// What a row counts for in a quantile, besides its weight.
    pub fn emphasis(self, label: f64) -> f64 {
        if matches!(self, Self::RelativeMedian) { mape::per_label(label) } else { 1.0 }
    }
}

/// Probabilities stay this far from 0 and 1.
const LEAST_PROBABILITY: f64 = 1e-15;

pub(crate) fn log_probability(probability: f64) -> f64 {
    libm::log(probability.max(LEAST_PROBABILITY))
}

fn log_odds(share: f64) -> f64 {
    libm::log(share.max(LEAST_PROBABILITY) / (1.0 - share).max(LEAST_PROBABILITY))
}
