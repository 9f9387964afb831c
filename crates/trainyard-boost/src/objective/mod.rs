//! The losses that trees can be trained on.

mod derivatives;

use std::fmt;

use serde::{Deserialize, Serialize};
use trainyard_hist::{Cluster, Error as InputError};

pub(crate) use derivatives::Derivatives;

use crate::Error;
use crate::exact::{self, Weights};
use crate::model::Output;
use crate::quantile::quantile;

/// Labels are at most this large, which keeps their gradients within `f32`.
const MAX_LABEL: f64 = 1e30;
/// Probabilities stay this far from 0 and 1.
const LEAST_PROBABILITY: f64 = 1e-15;

/// A built-in loss.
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
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::SquaredError => "l2",
            Self::AbsoluteError => "l1",
            Self::Quantile { .. } => "quantile",
            Self::Poisson => "poisson",
            Self::Binary => "binary",
            Self::Multiclass { .. } => "multiclass",
        })
    }
}

impl Objective {
    pub(crate) fn check(self) -> Result<(), InputError> {
        let check = InputError::check_parameter;
        match self {
            Self::Quantile { alpha } => {
                check("alpha", alpha, "between 0 and 1", alpha > 0.0 && alpha < 1.0)
            }
            Self::Multiclass { classes } => {
                check("classes", classes as f64, "at least 2", classes >= 2)
            }
            _ => Ok(()),
        }
    }
}

/// A loss of your own, for [`Training::custom_objective`](crate::Training::custom_objective). Its
/// models predict raw scores.
pub trait CustomObjective: fmt::Debug + Sync {
    /// Scores for each row, and so trees in each round.
    fn outputs(&self) -> usize {
        1
    }

    /// Every row's score before the first tree.
    fn initial_score(&self, _output: usize) -> f64 {
        0.0
    }

    /// Writes the first and second derivative of the loss by each score, without weights. Hessians
    /// must not be negative. All but `labels` hold the rows of output 0, then of output 1, and so on.
    fn derivatives(
        &self,
        labels: &[f64],
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    );

    /// One row's loss, for validation.
    fn loss(&self, label: f64, scores: &[f64]) -> f64;
}

/// The loss in use.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal<'a> {
    BuiltIn(Objective),
    Custom(&'a dyn CustomObjective),
}

impl fmt::Display for Goal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BuiltIn(objective) => objective.fmt(f),
            Self::Custom(_) => f.write_str("custom"),
        }
    }
}

impl Goal<'_> {
    pub fn output(self) -> Output {
        match self {
            Self::BuiltIn(Objective::SquaredError) => Output::SquaredError,
            Self::BuiltIn(Objective::AbsoluteError) => Output::AbsoluteError,
            Self::BuiltIn(Objective::Quantile { .. }) => Output::Quantile,
            Self::BuiltIn(Objective::Poisson) => Output::Poisson,
            Self::BuiltIn(Objective::Binary) => Output::Binary { sigmoid: 1.0 },
            Self::BuiltIn(Objective::Multiclass { classes }) => Output::Multiclass { classes },
            Self::Custom(custom) => Output::Raw { outputs: custom.outputs() },
        }
    }

    /// The quantile of its residuals that each leaf takes, where a Newton step means nothing.
    pub fn leaf_quantile(self) -> Option<f64> {
        match self {
            Self::BuiltIn(Objective::AbsoluteError) => Some(0.5),
            Self::BuiltIn(Objective::Quantile { alpha }) => Some(alpha),
            _ => None,
        }
    }

    /// Whether a score is the logarithm of a mean or of odds.
    pub fn has_logarithmic_scores(self) -> bool {
        use Objective::{Binary, Multiclass, Poisson};
        matches!(self, Self::BuiltIn(Poisson | Binary | Multiclass { .. }))
    }

    pub fn check_labels(self, labels: &[f64]) -> Result<(), Error> {
        let (range, is_class, expected) = match self {
            Self::BuiltIn(Objective::Poisson) => (0.0..=MAX_LABEL, false, "from 0 to 1e30".into()),
            Self::BuiltIn(Objective::Binary) => (0.0..=1.0, true, "0 or 1".into()),
            Self::BuiltIn(Objective::Multiclass { classes }) => (
                0.0..=(classes - 1) as f64,
                true,
                format!("a whole number from 0 to {}", classes - 1),
            ),
            _ => (-MAX_LABEL..=MAX_LABEL, false, "a number from -1e30 to 1e30".into()),
        };
        let is_valid = |&label: &f64| {
            range.contains(&label) && (!is_class || f64::from(label as u32) == label)
        };
        match labels.iter().position(|label| !is_valid(label)) {
            Some(row) => Err(Error::Label { row, label: labels[row], expected }),
            None => Ok(()),
        }
    }

    /// The best constant for each output.
    pub fn initial_scores(
        self,
        labels: &[f64],
        weights: &Weights,
        cluster: &dyn Cluster,
    ) -> Result<Vec<f64>, Error> {
        let objective = match self {
            Self::BuiltIn(objective) => objective,
            Self::Custom(custom) => {
                return Ok((0..custom.outputs())
                    .map(|output| custom.initial_score(output))
                    .collect());
            }
        };
        if let Some(alpha) = self.leaf_quantile() {
            let rows = labels.iter().enumerate().map(|(row, &label)| (label, weights.at(row)));
            return Ok(vec![quantile(
                &mut rows.filter(|row| row.1 > 0.0).collect::<Vec<_>>(),
                alpha,
            )]);
        }
        if let Objective::Multiclass { classes } = objective {
            let mut members = vec![Vec::new(); classes];
            labels
                .iter()
                .enumerate()
                .for_each(|(row, &label)| members[label as usize].push(weights.at(row)));
            let share = |members: &Vec<f64>| exact::sum(members, cluster) / weights.total;
            return Ok(members
                .iter()
                .map(|members| libm::log(share(members).max(LEAST_PROBABILITY)))
                .collect());
        }
        let (largest, mean) = (exact::largest(labels, cluster), weights.mean(labels, cluster));
        Ok(vec![match objective {
            _ if largest > 0.0 && largest < MAX_LABEL.recip() => {
                return Err(Error::TinyLabels { largest });
            }
            Objective::Poisson if mean == 0.0 => return Err(Error::AllLabelsZero),
            Objective::Poisson => libm::log(mean),
            Objective::Binary => {
                libm::log(mean.max(LEAST_PROBABILITY) / (1.0 - mean).max(LEAST_PROBABILITY))
            }
            _ => mean,
        }])
    }

    /// The loss of one row's predictions.
    pub fn loss(self, label: f64, predictions: &[f64]) -> f64 {
        let (prediction, error) = (predictions[0], predictions[0] - label);
        let surprise = |probability: f64| -libm::log(probability.max(LEAST_PROBABILITY));
        match self {
            Self::BuiltIn(Objective::SquaredError) => error * error,
            Self::BuiltIn(Objective::AbsoluteError) => error.abs(),
            Self::BuiltIn(Objective::Quantile { alpha }) => {
                ((1.0 - alpha) * error).max(-alpha * error)
            }
            Self::BuiltIn(Objective::Poisson) => {
                prediction - label * libm::log(prediction.max(f64::MIN_POSITIVE))
            }
            Self::BuiltIn(Objective::Binary) => {
                surprise(if label == 1.0 { prediction } else { 1.0 - prediction })
            }
            Self::BuiltIn(Objective::Multiclass { .. }) => surprise(predictions[label as usize]),
            Self::Custom(custom) => custom.loss(label, predictions),
        }
    }
}
