//! Derivatives that are worked out a query at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::derivatives::{OfOutput, weigh};
use super::{Derivatives, Targets};
use crate::Error;
use crate::ranking::Queries;

/// One query's scores, and room for its derivatives without weights.
pub(super) struct Query<'a> {
    pub rows: Range<usize>,
    pub scores: &'a [f64],
    pub gradients: &'a mut [f32],
    pub hessians: &'a mut [f32],
}

pub(super) trait QueryFormula: Send + Sync {
    type Scratch;

    /// For the queries from `first_row` on, which are then derived in order.
    fn scratch(&self, round: usize, first_row: usize) -> Self::Scratch;

    fn derive(&self, query: Query, scratch: &mut Self::Scratch);
}

pub(super) struct ByQuery<'a, F> {
    formula: F,
    weights: Option<&'a [f64]>,
    queries: &'a Queries,
    round: usize,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
}

impl<'a, F> ByQuery<'a, F> {
    pub fn new(formula: F, targets: Targets<'a>, queries: &'a Queries) -> Self {
        let zeros = || vec![0.0; targets.labels.len()];
        let weights = targets.weights.values.as_deref();
        Self { formula, weights, queries, round: 0, gradients: zeros(), hessians: zeros() }
    }
}

impl<F: QueryFormula> Derivatives for ByQuery<'_, F> {
    fn start_round(&mut self, round: usize, _: &[f64]) -> Result<(), Error> {
        self.round = round;
        Ok(())
    }

    fn of_output(&mut self, _: usize, scores: &[f64]) -> OfOutput<'_> {
        let (mut gradients, mut hessians) = (&mut self.gradients[..], &mut self.hessians[..]);
        let mut tasks = Vec::new();
        for bounds in self.queries.batches() {
            let rows = ..bounds[bounds.len() - 1] - bounds[0];
            let parts = gradients.split_off_mut(rows).zip(hessians.split_off_mut(rows));
            tasks.push((bounds, parts.expect("the queries cover the rows")));
        }
        tasks.into_par_iter().for_each(|(bounds, (gradients, hessians))| {
            let first = bounds[0];
            let mut scratch = self.formula.scratch(self.round, first);
            for ends in bounds.windows(2) {
                let (rows, ours) = (ends[0]..ends[1], ends[0] - first..ends[1] - first);
                let (gradients, hessians) = (&mut gradients[ours.clone()], &mut hessians[ours]);
                let query = Query { scores: &scores[rows.clone()], rows, gradients, hessians };
                self.formula.derive(query, &mut scratch);
            }
            if let Some(weights) = self.weights {
                weigh(gradients, &weights[first..]);
                weigh(hessians, &weights[first..]);
            }
        });
        (&self.gradients, Some(&self.hessians))
    }
}
