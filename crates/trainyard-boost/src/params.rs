//! Settings for training.

use serde::{Deserialize, Serialize};
use trainyard_hist::{BinParams, Error as InputError, TreeParams};

use crate::{Dataset, Error, Metric, Model, Objective, Training};

/// Everything that decides the model besides the data. The defaults are LightGBM's, but for a
/// limit on the step of classifiers (see `tree`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// The loss to minimise. Default squared error.
    pub objective: Objective,
    /// Most rounds to add; each has one tree for each output. Default 100.
    pub rounds: usize,
    /// The share of each tree's step that is taken. Default 0.1.
    pub learning_rate: f64,
    /// How columns are binned, and which hold categories.
    pub bins: BinParams,
    /// The size of the trees, and their splits. Where the mean weight is below 1, `min_hessian`,
    /// `category_smoothing` and `category_l2` shrink with it. For the Poisson, binary and
    /// multiclass objectives, no `max_step` means 4 over the learning rate.
    pub tree: TreeParams,
    /// Each row's chance to be used in a round. Default 1.
    pub row_fraction: f64,
    /// The share of the features that each tree may use. Default 1.
    pub feature_fraction: f64,
    /// Seed of those two draws. Default 0.
    pub seed: u64,
    /// What is measured on the validation set. Default the objective's own loss.
    pub metrics: Vec<Metric>,
    /// Stops once the first metric has not improved for this many rounds, and keeps the best
    /// round. Default never.
    pub early_stopping: Option<usize>,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            objective: Objective::SquaredError,
            rounds: 100,
            learning_rate: 0.1,
            bins: BinParams::default(),
            tree: TreeParams::default(),
            row_fraction: 1.0,
            feature_fraction: 1.0,
            seed: 0,
            metrics: vec![Metric::Loss],
            early_stopping: None,
        }
    }
}

impl Params {
    /// Trains a model. [`Training`] has more options.
    pub fn fit(&self, data: Dataset) -> Result<Model, Error> {
        Ok(Training::new(self).fit(data)?.model)
    }

    /// Fails on settings that no data allows. Training calls this itself.
    pub fn check(&self) -> Result<(), Error> {
        let check = InputError::check_parameter;
        check("rounds", 0.0, "at least 1", self.rounds > 0)?;
        let rate = self.learning_rate;
        check("learning_rate", rate, "positive and finite", rate > 0.0 && rate.is_finite())?;
        for (name, share) in
            [("row_fraction", self.row_fraction), ("feature_fraction", self.feature_fraction)]
        {
            check(name, share, "above 0 and at most 1", share > 0.0 && share <= 1.0)?;
        }
        check("early_stopping", 0.0, "at least 1", self.early_stopping != Some(0))?;
        check("the number of metrics", 0.0, "at least 1", !self.metrics.is_empty())?;
        self.objective.check()?;
        Ok(self.tree.check()?)
    }
}
