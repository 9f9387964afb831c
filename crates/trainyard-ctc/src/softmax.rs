//! From scores of any kind to probabilities and their logarithms.

use fearless_simd::{dispatch, f64x8, prelude::*};
use trainyard_base::exp::lanes::exp;
use trainyard_base::vector::level;

use crate::vector::LANES;
use crate::{Error, Float, ScoreKind, Scores};

/// Turns the scores of one frame into log-probabilities.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Normaliser {
    // Kept apart, since a huge `top` would swallow the other in their sum.
    top: f64,
    log_sum: f64,
}

impl Normaliser {
    const NONE: Self = Self { top: 0.0, log_sum: 0.0 };

    #[inline(always)]
    pub fn log_probability(self, kind: ScoreKind, score: impl Float) -> f64 {
        match kind {
            ScoreKind::Probabilities => libm::log(score.into()),
            _ => (score.into() - self.top) - self.log_sum,
        }
    }
}

/// Works out one frame's probabilities at a time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Softmax {
    weights: Vec<[f64; LANES]>,
}

impl Softmax {
    /// Numbers in proportion to the probabilities of a valid `row`, whose maximum is at `best`,
    /// and the factor that turns them into the probabilities.
    #[inline(always)]
    pub fn weights<S: Simd, F: Float>(
        &mut self,
        simd: S,
        kind: ScoreKind,
        row: &[F],
        best: usize,
    ) -> (&mut [f64], f64) {
        self.weights.resize(row.len().div_ceil(LANES), [0.0; LANES]);
        let (used, padding) = self.weights.as_flattened_mut().split_at_mut(row.len());
        for (weight, &score) in used.iter_mut().zip(row) {
            *weight = score.into();
        }
        padding.fill(f64::NEG_INFINITY);
        let mut factor = 1.0;
        if kind != ScoreKind::Probabilities {
            let top = if kind == ScoreKind::Logits { finite_top(row, best) } else { 0.0 };
            let mut sum = f64x8::splat(simd, 0.0);
            for lanes in &mut self.weights {
                let weights = exp(simd, f64x8::load_array_ref(simd, lanes) - top);
                weights.store_array(lanes);
                sum += weights;
            }
            if kind == ScoreKind::Logits {
                // The best class weighs 1, unless no class is possible at all.
                factor = 1.0 / sum.reduce_sum().max(1.0);
            }
        }
        (&mut self.weights.as_flattened_mut()[..row.len()], factor)
    }
}

#[inline(always)]
fn finite_top<F: Float>(row: &[F], best: usize) -> f64 {
    row[best].into().max(f64::MIN)
}

impl<F: Float> Scores<'_, F> {
    /// Each frame's normaliser. Only logits need one, so only they are read and checked.
    ///
    /// For them, `softmax` receives the probabilities of as many frames as it has room for.
    pub(crate) fn normalisers(&self, softmax: &mut [F]) -> Result<Vec<Normaliser>, Error> {
        let mut normalisers = vec![Normaliser::NONE; self.frames()];
        if self.kind != ScoreKind::Logits {
            return Ok(normalisers);
        }
        let mut outputs = softmax.chunks_exact_mut(self.classes().max(1));
        let (mut spare, mut work) = (Vec::new(), Softmax::default());
        dispatch!(level(), simd => {
            for (frame, normaliser) in normalisers.iter_mut().enumerate() {
                self.check_interrupt()?;
                let row = self.row(frame, &mut spare);
                let best = self.best_class(simd, frame, row)?;
                let (weights, factor) = work.weights(simd, self.kind, row, best);
                *normaliser = Normaliser { top: finite_top(row, best), log_sum: -libm::log(factor) };
                for (output, weight) in outputs.next().unwrap_or_default().iter_mut().zip(weights) {
                    *output = F::nearest(*weight * factor);
                }
            }
            Ok(())
        })?;
        Ok(normalisers)
    }
}
