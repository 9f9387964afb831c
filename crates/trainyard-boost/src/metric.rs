//! Measures of a model on a validation set.

use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use trainyard_hist::Cluster;

use crate::exact::Weights;
use crate::loss::{Loss, Targets};
use crate::model::{Link, Output};
use crate::{CHUNK, Error};

/// A weighted measure of predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Metric {
    /// The mean of the objective's own loss: squared, absolute or pinball error, Poisson's
    /// `prediction - label * ln(prediction)`, or log loss.
    Loss,
    /// The root of the mean squared error.
    RootMeanSquaredError,
    /// The mean absolute error.
    AbsoluteError,
    /// The share of rows whose likeliest class is wrong.
    ErrorRate,
    /// The area under a binary model's ROC curve; 0.5 if the rows are all of one class.
    Auc,
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.names()[0])
    }
}

impl Metric {
    pub(crate) const ALL: [Self; 5] =
        [Self::Loss, Self::RootMeanSquaredError, Self::AbsoluteError, Self::ErrorRate, Self::Auc];

    /// Its name, and then LightGBM's.
    pub(crate) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Loss => &["loss", "binary_logloss", "multi_logloss"],
            Self::RootMeanSquaredError => &["rmse", "root_mean_squared_error", "l2_root"],
            Self::AbsoluteError => &["mae", "mean_absolute_error", "l1"],
            Self::ErrorRate => &["error", "binary_error", "multi_error"],
            Self::Auc => &["auc"],
        }
    }

    /// Whether `value` is better than `other`. NaN is the worst.
    pub fn prefers(self, value: f64, other: f64) -> bool {
        let is_better = if self == Self::Auc { value > other } else { value < other };
        is_better || (other.is_nan() && !value.is_nan())
    }

    pub(crate) fn check(self, loss: &dyn Loss) -> Result<(), Error> {
        let output = loss.output();
        let (is_classifier, ranks_two_classes) = match output.traits().link {
            Link::Logistic { .. } => (true, true),
            Link::Softmax { .. } => (true, false),
            Link::Identity { .. } | Link::Exp => (false, output == Output::Raw { outputs: 1 }),
        };
        let suits = match self {
            Self::Loss => true,
            Self::RootMeanSquaredError | Self::AbsoluteError => output.width() == 1,
            Self::ErrorRate => is_classifier,
            Self::Auc => ranks_two_classes,
        };
        if suits {
            Ok(())
        } else {
            Err(Error::Metric { metric: self, objective: loss.names()[0].into() })
        }
    }

    /// Over all ranks' rows. `scores` are raw, output by output.
    pub(crate) fn measure(
        self,
        loss: &dyn Loss,
        scores: &[f64],
        Targets { labels, weights, cluster }: Targets,
    ) -> f64 {
        let mean = |of_row: &(dyn Fn(f64, &[f64]) -> f64 + Sync)| {
            weights.mean(&each_row(loss.output(), scores, labels, of_row), cluster)
        };
        match self {
            Self::Loss => mean(&|label, predictions| loss.of_row(label, predictions)),
            Self::RootMeanSquaredError => mean(&|label, p| (p[0] - label) * (p[0] - label)).sqrt(),
            Self::AbsoluteError => mean(&|label, predictions| (predictions[0] - label).abs()),
            Self::ErrorRate => {
                mean(&|label, predictions| f64::from(likeliest(predictions) as f64 != label))
            }
            Self::Auc => area_under_curve(scores, labels, weights, cluster),
        }
    }
}

fn each_row(
    output: Output,
    scores: &[f64],
    labels: &[f64],
    of_row: &(dyn Fn(f64, &[f64]) -> f64 + Sync),
) -> Vec<f64> {
    let mut values = labels.to_vec();
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(index, values)| {
        let mut predictions = vec![0.0; output.width()];
        for (row, value) in (index * CHUNK..).zip(values) {
            predictions
                .iter_mut()
                .enumerate()
                .for_each(|(output, p)| *p = scores[output * labels.len() + row]);
            output.transform(&mut predictions);
            *value = of_row(*value, &predictions);
        }
    });
    values
}

fn likeliest(probabilities: &[f64]) -> usize {
    match probabilities {
        [of_one] => usize::from(*of_one > 0.5),
        all => {
            (1..all.len()).fold(0, |best, class| if all[class] > all[best] { class } else { best })
        }
    }
}

fn area_under_curve(
    scores: &[f64],
    labels: &[f64],
    weights: &Weights,
    cluster: &dyn Cluster,
) -> f64 {
    // The weight's sign is the class, and the bits of a row order it whatever rank it came from.
    let row = |row: usize| {
        let bits = (scores[row] + 0.0).to_bits().cast_signed();
        let weight = if labels[row] > 0.0 { weights.at(row) } else { -weights.at(row) };
        [bits ^ ((bits >> 63) & i64::MAX), weight.to_bits().cast_signed()]
    };
    let mut rows = cluster.gather_values(&(0..labels.len()).map(row).collect::<Vec<_>>()).concat();
    rows.par_sort_unstable_by_key(|&[score, weight]| (score, weight));
    let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a[0] == b[0]) {
        let weights = tied.iter().map(|row| f64::from_bits(row[1].cast_unsigned()));
        let positive: f64 = weights.clone().map(|weight| weight.max(0.0)).sum();
        let negative: f64 = weights.map(|weight| (-weight).max(0.0)).sum();
        area += positive * (negatives + negative / 2.0);
        negatives += negative;
        positives += positive;
    }
    if negatives * positives > 0.0 { area / (negatives * positives) } else { 0.5 }
}
