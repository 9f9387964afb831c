//! Each row's gradient and hessian, for one output at a time.

use fearless_simd::dispatch;
use rayon::prelude::*;
use trainyard_base::exp::rough_exp;
use trainyard_hist::vector_level;

use super::{Goal, Objective};
use crate::quantile::tie_distance;
use crate::{CHUNK, Error, memory};

/// Poisson's hessian is `exp(score + 0.7)`, which shortens the first, overshooting steps.
const POISSON_DAMPING: f64 = 2.013_752_707_470_476_6;

pub(crate) struct Derivatives<'a> {
    goal: Goal<'a>,
    labels: &'a [f64],
    weights: Option<&'a [f64]>,
    tie: f64,
    /// Of one output, or of all for a custom objective.
    gradients: Vec<f32>,
    hessians: Vec<f32>,
    /// For a softmax, each row's largest score and the reciprocal of its sum of exponentials. With
    /// these, only one class's derivatives are in memory at a time.
    peaks: Vec<f64>,
    normalisers: Vec<f64>,
}

impl<'a> Derivatives<'a> {
    pub fn new(
        goal: Goal<'a>,
        labels: &'a [f64],
        weights: Option<&'a [f64]>,
    ) -> Result<Self, Error> {
        let outputs = if let Goal::Custom(custom) = goal { custom.outputs() } else { 1 };
        let zeros = || memory::zeros("derivatives", labels.len(), outputs);
        let (peaks, normalisers) = Default::default();
        let tie = goal.leaf_quantile().map_or(0.0, |_| tie_distance(labels, weights));
        let (gradients, hessians) = (zeros()?, zeros()?);
        Ok(Self { goal, labels, weights, tie, gradients, hessians, peaks, normalisers })
    }

    /// Does what needs all outputs' scores, before any of the round's trees changes them.
    pub fn start_round(&mut self, scores: &[f64]) {
        let rows = self.labels.len();
        match self.goal {
            Goal::Custom(custom) => {
                custom.derivatives(self.labels, scores, &mut self.gradients, &mut self.hessians)
            }
            Goal::BuiltIn(Objective::Multiclass { .. }) => {
                self.peaks.resize(rows, 0.0);
                self.normalisers.resize(rows, 0.0);
                let chunks =
                    self.peaks.par_chunks_mut(CHUNK).zip(self.normalisers.par_chunks_mut(CHUNK));
                chunks.enumerate().for_each(|(index, (peaks, sums))| {
                    let classes = scores.chunks(rows).map(|class| &class[index * CHUNK..]);
                    dispatch!(vector_level(), _ => normalise(classes, peaks, sums));
                });
            }
            Goal::BuiltIn(_) => {}
        }
    }

    /// The weighted gradients of one output, and its hessians unless all are 1.
    pub fn of_output(&mut self, output: usize, scores: &[f64]) -> (&[f32], Option<&[f32]>) {
        let Self { goal, labels, weights, .. } = *self;
        let first = if let Goal::Custom(_) = goal { output * labels.len() } else { 0 };
        let gradients = &mut self.gradients[first..][..labels.len()];
        let hessians = &mut self.hessians[first..][..labels.len()];
        let chunks = gradients.par_chunks_mut(CHUNK).zip(hessians.par_chunks_mut(CHUNK));
        chunks.enumerate().for_each(|(index, (gradients, hessians))| {
            let rows = index * CHUNK..index * CHUNK + gradients.len();
            let chunk = Chunk {
                output,
                tie: self.tie,
                labels: &labels[rows.clone()],
                scores: &scores[rows.clone()],
                peaks: self.peaks.get(rows.clone()).unwrap_or_default(),
                normalisers: self.normalisers.get(rows.clone()).unwrap_or_default(),
            };
            dispatch!(vector_level(), _ => {
                if let Goal::BuiltIn(objective) = goal {
                    chunk.derive(objective, gradients, hessians);
                }
                if let Some(weights) = weights {
                    for values in [gradients, hessians] {
                        for (value, weight) in values.iter_mut().zip(&weights[rows.clone()]) {
                            *value = (f64::from(*value) * weight) as f32;
                        }
                    }
                }
            });
        });
        let is_flat = goal.leaf_quantile().is_some()
            || matches!(goal, Goal::BuiltIn(Objective::SquaredError));
        (gradients, (weights.is_some() || !is_flat).then_some(hessians))
    }
}

#[inline(always)]
fn normalise<'a>(
    classes: impl Iterator<Item = &'a [f64]> + Clone,
    peaks: &mut [f64],
    sums: &mut [f64],
) {
    peaks.fill(f64::NEG_INFINITY);
    sums.fill(0.0);
    for scores in classes.clone() {
        for (peak, &score) in peaks.iter_mut().zip(scores) {
            *peak = if score > *peak { score } else { *peak };
        }
    }
    for scores in classes {
        for ((sum, peak), score) in sums.iter_mut().zip(&*peaks).zip(scores) {
            *sum += rough_exp(score - peak);
        }
    }
    for sum in sums {
        *sum = sum.recip();
    }
}

struct Chunk<'a> {
    output: usize,
    tie: f64,
    labels: &'a [f64],
    scores: &'a [f64],
    peaks: &'a [f64],
    normalisers: &'a [f64],
}

impl Chunk<'_> {
    #[inline(always)]
    fn derive(&self, objective: Objective, gradients: &mut [f32], hessians: &mut [f32]) {
        let rows = self.labels.len();
        let (scores, gradients, hessians) =
            (&self.scores[..rows], &mut gradients[..rows], &mut hessians[..rows]);
        // A closure would be compiled without the vector instructions of its caller.
        macro_rules! each_row {
            (|$row:pat_param, $score:ident, $label:ident| $derivatives:expr) => {
                for row in 0..rows {
                    let ($row, $score, $label) = (row, scores[row], self.labels[row]);
                    let (gradient, hessian): (f64, f64) = $derivatives;
                    (gradients[row], hessians[row]) = (gradient as f32, hessian as f32);
                }
            };
        }
        match objective {
            Objective::SquaredError => each_row!(|_, score, label| (score - label, 1.0)),
            Objective::AbsoluteError => each_row!(|_, score, label| {
                let (is_above, is_below) = (score - label > self.tie, label - score > self.tie);
                (f64::from(is_above) - f64::from(is_below), 1.0)
            }),
            Objective::Quantile { alpha } => each_row!(|_, score, label| {
                let (is_above, is_below) = (score - label > self.tie, label - score > self.tie);
                (f64::from(is_above) * (1.0 - alpha) - f64::from(is_below) * alpha, 1.0)
            }),
            Objective::Poisson => each_row!(|_, score, label| {
                let mean = rough_exp(score);
                (mean - label, mean * POISSON_DAMPING)
            }),
            Objective::Binary => each_row!(|_, score, label| {
                // From the odds against the label, so that a probability near 1 loses no digits.
                let sign = 1.0 - 2.0 * label;
                let odds = rough_exp(sign * score);
                let right = (1.0 + odds).recip();
                (sign * (odds * right), odds * right * right)
            }),
            Objective::Multiclass { classes } => {
                let (peaks, normalisers) = (&self.peaks[..rows], &self.normalisers[..rows]);
                let (class, factor) = (self.output as f64, classes as f64 / (classes - 1) as f64);
                each_row!(|row, score, label| {
                    let share = rough_exp(score - peaks[row]) * normalisers[row];
                    (share - f64::from(label == class), share * (1.0 - share) * factor)
                });
            }
        }
    }
}
