//! A loss that the user writes.

use std::fmt;
use std::ops::Deref;

use fearless_simd::dispatch;
use rayon::prelude::*;
use trainyard_hist::vector_level;

use super::derivatives::{OfOutput, weigh};
use super::{Derivatives, Labels, LeafValue, Loss, Targets};
use crate::model::Output;
use crate::{CHUNK, Error, memory};

/// Why a [`CustomObjective`] failed. Any error or text converts into it.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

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
    ///
    /// Implement this or [`try_derivatives`](Self::try_derivatives). With neither, the gradients are
    /// NaN, which training refuses.
    fn derivatives(
        &self,
        labels: &[f64],
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) {
        let _ = (labels, scores, hessians);
        gradients.fill(f32::NAN);
    }

    /// As [`derivatives`](Self::derivatives), for a loss that can fail. Training then ends, on every
    /// rank, with the failure's message.
    fn try_derivatives(
        &self,
        labels: &[f64],
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) -> Result<(), Failure> {
        self.derivatives(labels, scores, gradients, hessians);
        Ok(())
    }

    /// One row's loss, for validation.
    fn loss(&self, label: f64, scores: &[f64]) -> f64;
}

/// Holds a reference to the objective, or a box.
pub(crate) struct Custom<P>(pub P);

impl<P: Deref<Target: CustomObjective> + Send + Sync> Loss for Custom<P> {
    fn names(&self) -> &'static [&'static str] {
        &["custom"]
    }

    fn output(&self) -> Output {
        Output::Raw { outputs: self.0.outputs() }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Numbers
    }

    fn initial_scores(&self, _: Targets) -> Result<Vec<f64>, Error> {
        Ok((0..self.0.outputs()).map(|output| self.0.initial_score(output)).collect())
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let zeros = || memory::zeros("derivatives", targets.labels.len(), self.0.outputs());
        Ok(Box::new(AllOutputs {
            objective: &*self.0,
            targets,
            gradients: zeros()?,
            hessians: zeros()?,
        }))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::Newton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        self.0.loss(label, predictions)
    }
}

struct AllOutputs<'a, O: ?Sized> {
    objective: &'a O,
    targets: Targets<'a>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
}

impl<O: CustomObjective + ?Sized> Derivatives for AllOutputs<'_, O> {
    fn start_round(&mut self, _: usize, scores: &[f64]) -> Result<(), Error> {
        let Self { objective, targets, gradients, hessians } = self;
        let outcome = objective.try_derivatives(targets.labels, scores, gradients, hessians);
        targets.cluster.agree(outcome.map_err(|cause| Error::Objective(cause.to_string())))
    }

    fn of_output(&mut self, output: usize, _: &[f64]) -> OfOutput<'_> {
        let rows = self.targets.labels.len();
        let gradients = &mut self.gradients[output * rows..][..rows];
        let hessians = &mut self.hessians[output * rows..][..rows];
        if let Some(weights) = &self.targets.weights.values {
            for values in [&mut *gradients, &mut *hessians] {
                let chunks = values.par_chunks_mut(CHUNK).zip(weights.par_chunks(CHUNK));
                chunks.for_each(|(values, weights)| {
                    dispatch!(vector_level(), _ => weigh(values, weights));
                });
            }
        }
        (gradients, Some(hessians))
    }
}
