//! The list of built-in losses.

use std::fmt;
use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::{
    Labels, Loss, absolute, binary, cross_entropy, fair, gamma, huber, intensity, lambdarank, mape,
    multiclass, one_against_all, poisson, quantile, quantiles, root, squared, tweedie, xendcg,
};
use crate::model::Output;
use crate::ranking::Gains;
use crate::{Model, Params};

/// A built-in loss. [`LossParams`](crate::LossParams) has the rest of its settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Objective {
    /// Predicts the mean.
    SquaredError,
    /// Predicts the median.
    AbsoluteError,
    /// Predicts a quantile.
    Quantile {
        /// Which one, between 0 and 1.
        alpha: f64,
    },
    /// Predicts the mean of counts or other labels that are not negative.
    Poisson,
    /// Predicts the probability of label 1 against label 0.
    Binary,
    /// Predicts each class's probability.
    Multiclass {
        /// Labels are whole numbers below this.
        classes: usize,
    },
    /// Predicts the mean of amounts that are often zero, such as insurance claims.
    Tweedie,
    /// Predicts the mean of positive amounts.
    Gamma,
    /// Squared error near the label, and absolute error far from it.
    Huber,
    /// Bends smoothly from squared to absolute error.
    Fair,
    /// Absolute error as a share of the label.
    Mape,
    /// Predicts a probability from labels between 0 and 1.
    CrossEntropy,
    /// Predicts the intensity of events from labels between 0 and 1, with weights as exposures.
    Intensity,
    /// Predicts each class's probability against the others. They need not add up to 1.
    OneAgainstAll {
        /// Labels are whole numbers below this.
        classes: usize,
    },
    /// Ranks each query's rows, from pairs of them.
    LambdaRank,
    /// Ranks each query's rows, from their softmax.
    XeNdcg,
    /// Predicts each of [`LossParams::quantiles`](crate::LossParams::quantiles). They never cross.
    Quantiles,
}

impl Objective {
    /// One of each kind, with the parameters that it has when only its name is given.
    pub(crate) const ALL: [Self; 17] = [
        Self::SquaredError,
        Self::AbsoluteError,
        Self::Quantile { alpha: 0.9 },
        Self::Poisson,
        Self::Binary,
        Self::Multiclass { classes: 2 },
        Self::Tweedie,
        Self::Gamma,
        Self::Huber,
        Self::Fair,
        Self::Mape,
        Self::CrossEntropy,
        Self::Intensity,
        Self::OneAgainstAll { classes: 2 },
        Self::LambdaRank,
        Self::XeNdcg,
        Self::Quantiles,
    ];

    /// The objective that a model was trained with, if it is built in and the model records it.
    pub fn of_model(model: &Model) -> Option<Self> {
        let with_recorded = |objective| match objective {
            Self::Quantile { .. } => model.alpha().map(|alpha| Self::Quantile { alpha }),
            plain => Some(plain.with_classes(model.output().width())),
        };
        let kind = discriminant(&model.output().without_root());
        let is_its = |objective: &Self| discriminant(&objective.loss().output()) == kind;
        Self::ALL.into_iter().find(is_its).and_then(with_recorded)
    }

    /// Whether its labels are classes, numbered from 0.
    pub fn has_classes(self) -> bool {
        self.classes().is_some()
    }

    /// The same objective for this many classes, if it counts them.
    pub fn with_classes(mut self, count: usize) -> Self {
        if let Self::Multiclass { classes } | Self::OneAgainstAll { classes } = &mut self {
            *classes = count;
        }
        self
    }

    /// The number of classes, if its labels are classes.
    pub fn classes(self) -> Option<usize> {
        match self.loss().labels() {
            Labels::Classes(count) => Some(count),
            _ => None,
        }
    }

    /// Whether it ranks the rows of queries.
    pub fn is_ranking(self) -> bool {
        matches!(self, Self::LambdaRank | Self::XeNdcg)
    }

    /// With default settings, for what depends on none.
    pub(crate) fn loss(self) -> Box<dyn Loss> {
        Params { objective: self, ..Params::default() }.make_loss()
    }
}

impl Params {
    /// What a model that is trained with these predicts.
    pub fn output(&self) -> Output {
        self.make_loss().output()
    }

    pub(crate) fn make_loss(&self) -> Box<dyn Loss> {
        let settings = &self.loss;
        let binary = binary::Binary {
            sigmoid: settings.sigmoid,
            positive_weight: settings.positive_weight,
            boosts_minority: settings.boosts_minority,
        };
        let loss: Box<dyn Loss> = match self.objective {
            Objective::SquaredError => Box::new(squared::SquaredError),
            Objective::AbsoluteError => Box::new(absolute::AbsoluteError),
            Objective::Quantile { alpha } => Box::new(quantile::Quantile { alpha }),
            Objective::Poisson => Box::new(poisson::Poisson::new(settings.poisson_damping)),
            Objective::Binary => Box::new(binary),
            Objective::Multiclass { classes } => Box::new(multiclass::Multiclass { classes }),
            Objective::Tweedie => Box::new(tweedie::Tweedie { power: settings.tweedie_power }),
            Objective::Gamma => Box::new(gamma::Gamma),
            Objective::Huber => Box::new(huber::Huber { delta: settings.huber_delta }),
            Objective::Fair => Box::new(fair::Fair { c: settings.fair_c }),
            Objective::Mape => Box::new(mape::Mape),
            Objective::CrossEntropy => Box::new(cross_entropy::CrossEntropy),
            Objective::Intensity => Box::new(intensity::Intensity),
            Objective::OneAgainstAll { classes } => {
                Box::new(one_against_all::OneAgainstAll { classes, each: binary })
            }
            Objective::LambdaRank => Box::new(lambdarank::LambdaRank {
                sigmoid: settings.sigmoid,
                truncation: settings.truncation,
                is_normalised: settings.normalises_queries,
                gains: Gains::new(&settings.label_gains),
            }),
            Objective::XeNdcg => {
                Box::new(xendcg::XeNdcg { seed: self.seeds.objective.unwrap_or(self.seed) })
            }
            Objective::Quantiles => {
                Box::new(quantiles::Quantiles { alphas: settings.quantiles.clone() })
            }
        };
        match loss.output().with_root().filter(|_| settings.fits_root) {
            Some(output) => Box::new(root::OfRoot { loss, output }),
            None => loss,
        }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.loss().names()[0])
    }
}
