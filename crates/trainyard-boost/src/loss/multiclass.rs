//! Log loss of a softmax over several classes.

use std::ops::Range;

use fearless_simd::dispatch;
use trainyard_base::exp::rough_exp;
use trainyard_hist::{parallel, vector_level};

use super::derivatives::{Buffers, Formula, OfOutput};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels, log_probability};
use crate::model::Output;
use crate::{CHUNK, Error};

pub(super) struct Multiclass {
    pub classes: usize,
}

impl Loss for Multiclass {
    fn names(&self) -> &'static [&'static str] {
        &["multiclass", "softmax"]
    }

    fn output(&self) -> Output {
        Output::Multiclass { classes: self.classes }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn labels(&self) -> Labels {
        Labels::Classes(self.classes)
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(labels::class_shares(targets, self.classes).into_iter().map(log_probability).collect())
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let zeros = || vec![0.0; targets.labels.len()];
        Ok(Box::new(Softmax {
            factor: self.classes as f64 / (self.classes - 1) as f64,
            peaks: zeros(),
            normalisers: zeros(),
            buffers: Buffers::new(targets),
        }))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        -log_probability(predictions[label as usize])
    }
}

struct Softmax<'a> {
    /// Lengthens the hessians, because all classes' trees move at once.
    factor: f64,
    /// Each row's largest score and the reciprocal of its sum of exponentials. With these, only one
    /// class's derivatives are in memory at a time.
    peaks: Vec<f64>,
    normalisers: Vec<f64>,
    buffers: Buffers<'a>,
}

impl Derivatives for Softmax<'_> {
    fn start_round(&mut self, _: usize, scores: &[f64]) -> Result<(), Error> {
        let rows = self.peaks.len();
        let chunks = self.peaks.chunks_mut(CHUNK).zip(self.normalisers.chunks_mut(CHUNK));
        parallel::map(chunks.enumerate(), 3 * scores.len(), |(index, (peaks, sums))| {
            let classes = scores.chunks(rows).map(|class| &class[index * CHUNK..]);
            dispatch!(vector_level(), _ => normalise(classes, peaks, sums));
        });
        Ok(())
    }

    fn of_output(&mut self, output: usize, scores: &[f64]) -> OfOutput<'_> {
        let Self { factor, peaks, normalisers, buffers } = self;
        buffers.fill(OneClass { class: output as f64, factor: *factor, peaks, normalisers }, scores)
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

#[derive(Clone, Copy)]
struct OneClass<'a> {
    class: f64,
    factor: f64,
    peaks: &'a [f64],
    normalisers: &'a [f64],
}

impl Formula for OneClass<'_> {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn within(self, rows: Range<usize>) -> Self {
        Self { peaks: &self.peaks[rows.clone()], normalisers: &self.normalisers[rows], ..self }
    }

    #[inline(always)]
    fn derive(self, row: usize, score: f64, label: f64) -> (f64, f64) {
        let share = rough_exp(score - self.peaks[row]) * self.normalisers[row];
        (share - f64::from(label == self.class), share * (1.0 - share) * self.factor)
    }
}
