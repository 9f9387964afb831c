//! The validation metrics of each round, and the best round among them.

use serde::{Deserialize, Serialize};

use crate::{Metric, Params};

/// The validation metrics after one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many rounds the model had.
    pub rounds: usize,
    /// One value for each of [`Params::metrics`](crate::Params::metrics).
    #[serde(with = "trainyard_base::any_float::list")]
    pub metrics: Vec<f64>,
}

pub(super) struct History {
    /// The first metric, which decides what is best.
    metric: Metric,
    min_improvement: f64,
    evaluations: Vec<Evaluation>,
    /// The position of the earliest best.
    best: usize,
}

impl History {
    pub fn new(params: &Params) -> Self {
        let metric = params.metrics.first().copied().unwrap_or(Metric::Loss);
        Self { metric, min_improvement: params.min_improvement, evaluations: Vec::new(), best: 0 }
    }

    /// Ignores a round that measured nothing.
    pub fn push(&mut self, evaluation: Evaluation) {
        let Some(&value) = evaluation.metrics.first() else { return };
        let handicap = if self.metric.is_higher_better() {
            -self.min_improvement
        } else {
            self.min_improvement
        };
        let best = self.evaluations.get(self.best);
        if best.is_some_and(|best| self.metric.prefers(value + handicap, best.metrics[0])) {
            self.best = self.evaluations.len();
        }
        self.evaluations.push(evaluation);
    }

    pub fn best_round(&self) -> Option<usize> {
        self.evaluations.get(self.best).map(|best| best.rounds)
    }

    pub fn rounds_since_best(&self) -> usize {
        self.evaluations.len().saturating_sub(self.best + 1)
    }

    pub fn evaluations(&self) -> &[Evaluation] {
        &self.evaluations
    }

    pub fn into_evaluations(self) -> Vec<Evaluation> {
        self.evaluations
    }
}
