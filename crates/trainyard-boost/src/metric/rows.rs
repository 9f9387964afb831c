//! The metrics that sum a value for each row.

use rayon::prelude::*;

use crate::loss::{self, CrossEntropy, Loss, Targets, log_probability};
use crate::model::Output;
use crate::{CHUNK, Metric, Objective, Params, exact};

/// Poisson's predictions count as at least this.
const LEAST_MEAN: f64 = 1e-10;
/// Added to a prediction that the gamma deviance divides by.
const DEVIANCE_GUARD: f64 = 1e-9;
/// Scores that are turned into predictions at once.
const BATCH: usize = 1024;

pub(super) fn measure(
    metric: Metric,
    params: &Params,
    own: &dyn Loss,
    scores: &[f64],
    targets: Targets,
) -> f64 {
    let Targets { labels, weights, cluster, .. } = targets;
    let (output, settings) = (own.output(), &params.loss);
    let mean = |of_row: &(dyn Fn(f64, &[f64]) -> f64 + Sync)| {
        weights
            .mean(&each_row(output, scores, labels.len(), |row, p| of_row(labels[row], p)), cluster)
    };
    let of_loss = |loss: &dyn Loss| mean(&|label, predictions| loss.of_row(label, predictions));
    let squared = || mean(&|label, p| (p[0] - label) * (p[0] - label));
    match metric {
        Metric::RootMeanSquaredError => squared().sqrt(),
        Metric::SquaredError => squared(),
        Metric::R2 => {
            let centre = weights.mean(labels, cluster);
            let (variance, error) =
                (mean(&|label, _| (label - centre) * (label - centre)), squared());
            if variance > 0.0 { 1.0 - error / variance } else { f64::from(error == 0.0) }
        }
        Metric::AbsoluteError => mean(&|label, predictions| (predictions[0] - label).abs()),
        Metric::Quantile => match params.objective {
            _ if output.width() > 1 => of_loss(own),
            Objective::Quantile { alpha } => of_loss(&loss::Quantile { alpha }),
            _ => of_loss(&loss::Quantile { alpha: settings.metric_alpha }),
        },
        Metric::Mape => of_loss(&loss::Mape),
        Metric::Huber => of_loss(&loss::Huber { delta: settings.huber_delta }),
        Metric::Fair => of_loss(&loss::Fair { c: settings.fair_c }),
        Metric::Poisson => mean(&|label, predictions| {
            let mean = predictions[0].max(LEAST_MEAN);
            mean - label * libm::log(mean)
        }),
        Metric::Gamma => of_loss(&loss::Gamma),
        Metric::GammaDeviance => {
            let half = mean(&|label, predictions| {
                let ratio = label / (predictions[0] + DEVIANCE_GUARD);
                ratio - libm::log(ratio.max(0.0)) - 1.0
            });
            2.0 * half * (weights.total / weights.scale)
        }
        Metric::Tweedie => of_loss(&loss::Tweedie { power: settings.tweedie_power }),
        Metric::LogLoss => mean(&|label, predictions| {
            -log_probability(match predictions {
                [of_one] if label > 0.0 => *of_one,
                [of_one] => 1.0 - of_one,
                all => all[label as usize],
            })
        }),
        Metric::ErrorRate => mean(&|label, predictions| {
            f64::from(match predictions {
                [of_one] => (*of_one > 0.5) != (label > 0.0),
                all => likeliest(all) != label as usize,
            })
        }),
        Metric::TopError { classes } => mean(&|label, all| {
            f64::from(all.iter().filter(|&&other| other >= all[label as usize]).count() > classes)
        }),
        Metric::CrossEntropy => of_loss(&CrossEntropy),
        Metric::KullbackLeibler => mean(&|label, predictions| {
            CrossEntropy.of_row(label, predictions) - CrossEntropy.of_row(label, &[label])
        }),
        Metric::IntensityCrossEntropy => {
            let link = if let Output::Raw { .. } = output { Output::Intensity } else { output };
            let values = each_row(link, scores, labels.len(), |row, intensity| {
                let exposure = weights.at(row) / weights.scale;
                let chance = -libm::expm1(-exposure * intensity[0]);
                if exposure > 0.0 { CrossEntropy.of_row(labels[row], &[chance]) } else { 0.0 }
            });
            exact::sum(&values, cluster) / weights.rows as f64
        }
        _ => of_loss(own),
    }
}

/// Each row's own loss, without its weight.
pub(crate) fn losses_of_rows(loss: &dyn Loss, scores: &[f64], labels: &[f64]) -> Vec<f64> {
    each_row(loss.output(), scores, labels.len(), |row, predictions| {
        loss.of_row(labels[row], predictions)
    })
}

/// `of_row` gets a row's number and its predictions.
fn each_row(
    output: Output,
    scores: &[f64],
    rows: usize,
    of_row: impl Fn(usize, &[f64]) -> f64 + Sync,
) -> Vec<f64> {
    let (mut values, width) = (vec![0.0; rows], output.width());
    let batch_rows = BATCH.div_ceil(width);
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(index, values)| {
        let mut predictions = Vec::with_capacity(batch_rows * width);
        for (first, values) in
            (index * CHUNK..).step_by(batch_rows).zip(values.chunks_mut(batch_rows))
        {
            predictions.clear();
            for row in first..first + values.len() {
                predictions.extend((0..width).map(|output| scores[output * rows + row]));
            }
            output.transform(&mut predictions);
            for ((row, value), predictions) in (first..).zip(values).zip(predictions.chunks(width))
            {
                *value = of_row(row, predictions);
            }
        }
    });
    values
}

fn likeliest(all: &[f64]) -> usize {
    (1..all.len()).fold(0, |best, class| if all[class] > all[best] { class } else { best })
}
