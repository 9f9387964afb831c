//! How rounds are combined, and which rows each learns from.

use serde::{Deserialize, Serialize};

/// How a round's trees join the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Boosting {
    /// They correct the sum of all earlier trees.
    #[default]
    Gradient,
    /// They stand in for a few earlier rounds, drawn at random, which then shrink.
    Dart,
    /// They start afresh, and the model is their mean. The learning rate does not apply.
    Forest,
}

/// The settings of [`Boosting::Dart`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DartParams {
    /// The share of the earlier rounds that is dropped. Default 0.1.
    pub drop_rate: f64,
    /// Most rounds dropped at once. Default 50.
    pub max_drop: Option<usize>,
    /// The chance that a round drops none. Default 0.5.
    pub skip_rate: f64,
    /// Whether all rounds are as likely to be dropped, and not by their weights.
    pub is_uniform: bool,
    /// Whether the new round weighs the learning rate, and not 1, against each dropped one.
    pub is_xgboost: bool,
}

impl Default for DartParams {
    fn default() -> Self {
        Self {
            drop_rate: 0.1,
            max_drop: Some(50),
            skip_rate: 0.5,
            is_uniform: false,
            is_xgboost: false,
        }
    }
}

/// How rows are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Strategy {
    /// By [`Params::row_fraction`](crate::Params::row_fraction).
    #[default]
    Bagging,
    /// Those with the largest gradients, and a sample of the others with more weight.
    Goss,
}

/// The drawing of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SamplingParams {
    /// Default bagging.
    pub strategy: Strategy,
    /// Rounds for which a bag is kept. Default 1.
    pub period: usize,
    /// For the binary objective, the chance of a row of class 1. If this or the next is below 1,
    /// the two replace `row_fraction`. Default 1.
    pub positive_fraction: f64,
    /// The chance of a row of class 0. Default 1.
    pub negative_fraction: f64,
    /// Whether a bag holds whole queries.
    pub by_query: bool,
    /// The share of all rows that GOSS keeps for their gradients. Default 0.2.
    pub top_fraction: f64,
    /// The share of all rows that GOSS draws from the others. Default 0.1.
    pub other_fraction: f64,
}

impl Default for SamplingParams {
    fn default() -> Self {
        Self {
            strategy: Strategy::Bagging,
            period: 1,
            positive_fraction: 1.0,
            negative_fraction: 1.0,
            by_query: false,
            top_fraction: 0.2,
            other_fraction: 0.1,
        }
    }
}

impl SamplingParams {
    pub(crate) fn is_by_class(&self) -> bool {
        self.positive_fraction < 1.0 || self.negative_fraction < 1.0
    }
}

/// Seeds that replace [`Params::seed`](crate::Params::seed) for one kind of draw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Seeds {
    /// Bagging and GOSS.
    pub rows: Option<u64>,
    /// The features of trees and of nodes.
    pub features: Option<u64>,
    /// Random thresholds.
    pub thresholds: Option<u64>,
    /// DART's dropped rounds.
    pub drops: Option<u64>,
    /// XE-NDCG's gains.
    pub objective: Option<u64>,
}

/// What a stream of draws is for. Bags and trees' features have the streams below all of these.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Objective = 1,
    Goss = 2,
    Drops = 3,
    Folds = 4,
}

impl Purpose {
    pub fn stream(self, index: usize) -> u64 {
        ((self as u64) << 56) | index as u64
    }
}
