//! Each row's gradient and hessian, for one output at a time.

use std::ops::Range;

use fearless_simd::dispatch;
use trainyard_hist::{GradientSource, parallel, vector_level};

use super::Targets;
use crate::{CHUNK, Error};

/// One output's weighted gradients, and its hessians unless all are 1.
pub(crate) type OfOutput<'a> = (&'a [f32], Option<&'a [f32]>);

pub(crate) trait Derivatives: Send {
    /// Does what needs all outputs' scores, before any of the round's trees changes them.
    fn start_round(&mut self, round: usize, scores: &[f64]) -> Result<(), Error>;

    /// `scores` are that output's.
    fn of_output(&mut self, output: usize, scores: &[f64]) -> OfOutput<'_>;

    /// The same without storing them, where that is faster.
    fn on_demand<'a>(&'a self, _scores: &'a [f64]) -> Option<Box<dyn GradientSource + 'a>> {
        None
    }
}

/// The derivatives of one row. This is no closure because its methods must be `#[inline(always)]`,
/// to be compiled with the vector instructions of their caller.
pub(super) trait Formula: Copy + Send + Sync {
    /// Whether every hessian is 1.
    const IS_FLAT: bool;

    /// The formula for a chunk of rows, which `derive` numbers from 0.
    #[inline(always)]
    fn within(self, _rows: Range<usize>) -> Self {
        self
    }

    /// The gradient and the hessian, without the weight.
    fn derive(self, row: usize, score: f64, label: f64) -> (f64, f64);
}

/// Room for the derivatives of one output.
pub(super) struct Buffers<'a> {
    targets: Targets<'a>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
}

impl<'a> Buffers<'a> {
    pub fn new(targets: Targets<'a>) -> Self {
        let zeros = || vec![0.0; targets.labels.len()];
        Self { targets, gradients: zeros(), hessians: zeros() }
    }

    pub fn fill<F: Formula>(&mut self, formula: F, scores: &[f64]) -> OfOutput<'_> {
        let source = self.source(formula, scores);
        let chunks = self.gradients.chunks_mut(CHUNK).zip(self.hessians.chunks_mut(CHUNK));
        parallel::map(chunks.enumerate(), 4 * scores.len(), |(index, (gradients, hessians))| {
            source.fill(index * CHUNK, gradients, hessians);
        });
        (&self.gradients, source.has_hessians().then_some(&self.hessians))
    }

    fn source<'b, F>(&self, formula: F, scores: &'b [f64]) -> Source<'b, F>
    where
        'a: 'b,
    {
        let Targets { labels, weights, .. } = self.targets;
        Source { formula, scores, labels, weights: weights.values.as_deref() }
    }
}

/// A formula with the rows that it is applied to.
struct Source<'a, F> {
    formula: F,
    scores: &'a [f64],
    labels: &'a [f64],
    weights: Option<&'a [f64]>,
}

impl<F: Formula> GradientSource for Source<'_, F> {
    fn has_hessians(&self) -> bool {
        self.weights.is_some() || !F::IS_FLAT
    }

    fn fill(&self, first: usize, gradients: &mut [f32], hessians: &mut [f32]) {
        let &Self { formula, scores, labels, weights } = self;
        dispatch!(vector_level(), _ => {
            // Slices of one known length need no bounds checks.
            let count = gradients.len();
            let (scores, labels) = (&scores[first..][..count], &labels[first..][..count]);
            let (formula, hessians) = (formula.within(first..first + count), &mut hessians[..count]);
            for row in 0..count {
                let (gradient, hessian) = formula.derive(row, scores[row], labels[row]);
                (gradients[row], hessians[row]) = (gradient as f32, hessian as f32);
            }
            if let Some(weights) = weights {
                weigh(gradients, &weights[first..]);
                weigh(hessians, &weights[first..]);
            }
        });
    }
}

#[inline(always)]
pub(super) fn weigh(values: &mut [f32], weights: &[f64]) {
    for (value, weight) in values.iter_mut().zip(weights) {
        *value = (f64::from(*value) * weight) as f32;
    }
}

/// The derivatives of a loss that looks at nothing but a row's one score and its label.
pub(super) fn row_by_row<'a>(
    formula: impl Formula + 'a,
    targets: Targets<'a>,
) -> Box<dyn Derivatives + 'a> {
    each_output(vec![formula], targets)
}

/// The same with a formula for each output.
pub(super) fn each_output<'a>(
    formulas: Vec<impl Formula + 'a>,
    targets: Targets<'a>,
) -> Box<dyn Derivatives + 'a> {
    Box::new(RowByRow { formulas, buffers: Buffers::new(targets) })
}

struct RowByRow<'a, F> {
    formulas: Vec<F>,
    buffers: Buffers<'a>,
}

impl<F: Formula> Derivatives for RowByRow<'_, F> {
    fn start_round(&mut self, _: usize, _: &[f64]) -> Result<(), Error> {
        Ok(())
    }

    fn of_output(&mut self, output: usize, scores: &[f64]) -> OfOutput<'_> {
        self.buffers.fill(self.formulas[output], scores)
    }

    fn on_demand<'a>(&'a self, scores: &'a [f64]) -> Option<Box<dyn GradientSource + 'a>> {
        // Outputs differ in their units, and each change of unit would compute all rows again.
        let [formula] = self.formulas[..] else { return None };
        Some(Box::new(self.buffers.source(formula, scores)))
    }
}
