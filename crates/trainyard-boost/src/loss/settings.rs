//! The settings of the built-in losses, and of the metrics that share them.

use serde::{Deserialize, Serialize};

use super::poisson::USUAL_DAMPING;
use crate::{Error, Model, Objective, Params};

/// What each class's rows weigh, times their own weights.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClassWeights {
    /// 1.
    #[default]
    Equal,
    /// What gives every class the same total, and keeps the total of all.
    Balanced,
    /// One weight for each class.
    List(Vec<f64>),
}

/// Each applies only to the objectives and metrics that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LossParams {
    /// Whether a model starts from the best constant. It never does with offsets. Default true.
    pub starts_from_constant: bool,
    /// Tweedie's variance power, from 1 (Poisson) up to 2 (gamma). Default 1.5.
    pub tweedie_power: f64,
    /// The error at which Huber's loss turns from squared to absolute. Default 0.9.
    pub huber_delta: f64,
    /// The same for the fair loss. Default 1.
    pub fair_c: f64,
    /// Poisson's hessian is multiplied by its exponential. Default 0.7.
    pub poisson_damping: f64,
    /// The rising quantiles of [`Objective::Quantiles`]. Default 0.05, 0.5 and 0.95.
    pub quantiles: Vec<f64>,
    /// The quantile of the pinball metric, where the objective has none. Default 0.9.
    pub metric_alpha: f64,
    /// Fits the labels' square roots, with squared, absolute, quantile, fair or MAPE loss.
    pub fits_root: bool,
    /// The slope of the logistic in the binary, one-against-all and lambdarank losses. Default 1.
    pub sigmoid: f64,
    /// For any objective with classes. They weigh the loss, and not the metrics.
    pub class_weights: ClassWeights,
    /// Multiplies the derivatives of the positive class, binary or one-against-all. Unlike a class
    /// weight, it leaves the initial score alone. Default 1.
    pub positive_weight: f64,
    /// As `positive_weight`, for whichever side has fewer rows, by the ratio of the two.
    pub boosts_minority: bool,
    /// Each label's gain in lambdarank and NDCG. Default empty, for 2^label - 1.
    pub label_gains: Vec<f64>,
    /// Lambdarank takes the pairs with a row among so many of the first. Default 30.
    pub truncation: usize,
    /// Whether lambdarank evens out the pulls of queries. Default true.
    pub normalises_queries: bool,
}

impl Default for LossParams {
    fn default() -> Self {
        Self {
            starts_from_constant: true,
            tweedie_power: 1.5,
            huber_delta: 0.9,
            fair_c: 1.0,
            poisson_damping: USUAL_DAMPING,
            quantiles: vec![0.05, 0.5, 0.95],
            metric_alpha: 0.9,
            fits_root: false,
            sigmoid: 1.0,
            class_weights: ClassWeights::Equal,
            positive_weight: 1.0,
            boosts_minority: false,
            label_gains: Vec::new(),
            truncation: 30,
            normalises_queries: true,
        }
    }
}

impl LossParams {
    /// What the table's ranges cannot say.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let refuse = |name, expected, list: &[f64]| {
            Err(Error::parameter(name, expected, format!("{list:?}")))
        };
        if self.quantiles.is_empty() || !self.quantiles.is_sorted_by(|a, b| a < b) {
            return refuse("quantiles", "in rising order", &self.quantiles);
        }
        if !self.label_gains.is_sorted() {
            return refuse("label_gains", "in rising order", &self.label_gains);
        }
        if self.boosts_minority && self.positive_weight != 1.0 {
            return Err(Error::ParametersClash("is_unbalance", "scale_pos_weight"));
        }
        Ok(())
    }
}

impl Params {
    /// The defaults, with the loss that `model` was trained on as far as it records it. `None` for a
    /// custom objective, and for a quantile that is not recorded.
    pub fn of_model(model: &Model) -> Option<Self> {
        let mut params = Self { objective: Objective::of_model(model)?, ..Self::default() };
        params.follow_model(model);
        Some(params)
    }

    /// Takes from `model` each setting of its loss that is at its default here, so that training
    /// goes on as it began.
    pub(crate) fn follow_model(&mut self, model: &Model) {
        let (ours, usual, output) = (&mut self.loss, LossParams::default(), model.output());
        let huber_delta = model.recorded("alpha").filter(|_| self.objective == Objective::Huber);
        for (setting, usual, recorded) in [
            (
                &mut ours.tweedie_power,
                usual.tweedie_power,
                model.recorded("tweedie_variance_power"),
            ),
            (&mut ours.huber_delta, usual.huber_delta, huber_delta),
            (&mut ours.fair_c, usual.fair_c, model.recorded("fair_c")),
            (
                &mut ours.poisson_damping,
                usual.poisson_damping,
                model.recorded("poisson_max_delta_step"),
            ),
            (&mut ours.sigmoid, usual.sigmoid, output.sigmoid().or(model.recorded("sigmoid"))),
            (&mut ours.positive_weight, usual.positive_weight, model.recorded("scale_pos_weight")),
        ] {
            if *setting == usual {
                *setting = recorded.unwrap_or(usual);
            }
        }
        ours.fits_root |= output != output.without_root();
        ours.boosts_minority |= model.recorded("is_unbalance") == Some(1.0);
        ours.normalises_queries &= model.recorded("lambdarank_norm") != Some(0.0);
        if let Some(level) = model.recorded("lambdarank_truncation_level")
            && ours.truncation == usual.truncation
        {
            ours.truncation = level as usize;
        }
        if ours.quantiles == usual.quantiles && !model.quantiles().is_empty() {
            ours.quantiles = model.quantiles().to_vec();
        }
        if ours.class_weights == ClassWeights::Equal {
            ours.class_weights = model.class_weights();
        }
        if ours.label_gains.is_empty() {
            ours.label_gains = model.label_gains().to_vec();
        }
    }
}
