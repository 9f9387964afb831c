//! The loss of a batch as PyTorch's `ctc_loss` defines it, in a forward and a backward pass.

use fearless_simd::dispatch;
use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};
use rayon::prelude::*;
use trainyard_base::vector::level;

use crate::batch::worth_threads;
use crate::lattice::{Lattice, Posteriors, Target};
use crate::softmax::Softmax;
use crate::{Batch, Error, Float, ScoreKind, Scores};

/// A greater score has no exponential in `f64`, and counts as infinite.
const GREATEST: f64 = 700.0;

/// How the losses of a batch are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// One value for each sequence.
    None,
    /// The mean of the losses, each divided by its target's length, or by 1 if that is 0.
    #[default]
    Mean,
    /// The sum of the losses.
    Sum,
}

/// The settings of a [`TorchLoss`], with PyTorch's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TorchLossOptions {
    /// The blank's class.
    pub blank: usize,
    /// How the losses are combined.
    pub reduction: Reduction,
    /// An impossible target has a loss and a gradient of 0, rather than infinity and NaN.
    pub zero_infinity: bool,
    /// Keep nothing for [`TorchLoss::write_gradient`], which halves the time.
    pub forward_only: bool,
}

/// The loss of a batch by PyTorch's rules, which differ from those of [`loss`](crate::loss()).
///
/// Scores are logarithms that are used as they are, whatever their kind, and may be above 0. An
/// impossible target has an infinite loss, and NaN among a target's scores gives a loss of NaN.
#[derive(Clone, Debug)]
pub struct TorchLoss {
    options: TorchLossOptions,
    sequences: Vec<Sequence>,
}

#[derive(Clone, Debug, Default)]
struct Sequence {
    loss: f64,
    labels: usize,
    shape: (usize, usize),
    /// The blank and the distinct labels, and for each frame the posterior of each.
    classes: Vec<usize>,
    posteriors: Vec<f64>,
}

impl TorchLoss {
    /// The forward pass. A label that is the blank, or no class at all, is an error.
    pub fn new<F: Float>(
        batch: &Batch<'_, F>,
        targets: &[impl AsRef<[usize]> + Sync],
        options: TorchLossOptions,
    ) -> Result<Self, Error> {
        let sequences = batch.map_targets(targets, |scores, labels| {
            let shape = scores.values.dim();
            let mut sequence = Sequence { labels: labels.len(), shape, ..Sequence::default() };
            sequence.loss = match sequence.forward(scores, labels, options) {
                Ok(log_probability) => 0.0 - log_probability,
                Err(Error::TargetTooLong { .. } | Error::ImpossibleTarget) => f64::INFINITY,
                Err(Error::InvalidScore { .. }) => f64::NAN,
                Err(error) => return Err(error),
            };
            Ok(sequence)
        })?;
        Ok(Self { options, sequences: sequences.into_iter().collect::<Result<_, _>>()? })
    }

    /// The loss of each sequence, or the one value that they are reduced to.
    pub fn values(&self) -> Vec<f64> {
        let parts = self.sequences.iter().map(|sequence| match self.is_zeroed(sequence) {
            true => 0.0,
            false => sequence.loss * self.share(sequence),
        });
        match self.options.reduction {
            Reduction::None => parts.collect(),
            Reduction::Mean | Reduction::Sum => vec![parts.sum()],
        }
    }

    /// The backward pass, given the same batch and the derivative by each of the
    /// [`values`](Self::values). `gradient` is sequences × frames × classes, and all zeros.
    ///
    /// As in PyTorch, a score's gradient is its exponential less its posterior.
    ///
    /// # Panics
    ///
    /// If the loss is `forward_only`, or a shape is not that of the forward pass.
    pub fn write_gradient<F: Float>(
        &self,
        batch: &Batch<'_, F>,
        upstream: &[f64],
        mut gradient: ArrayViewMut3<'_, F>,
    ) -> Result<(), Error> {
        assert!(!self.options.forward_only, "the forward pass kept no posteriors");
        assert_eq!(gradient.len_of(Axis(0)), self.sequences.len());
        let is_reduced = self.options.reduction != Reduction::None;
        let write = |(index, out)| {
            let sequence: &Sequence = &self.sequences[index];
            if self.is_zeroed(sequence) {
                return Ok(());
            }
            let weight = upstream[if is_reduced { 0 } else { index }] * self.share(sequence);
            sequence.backward(batch.sequences()[index], weight, out)
        };
        let is_large = worth_threads(gradient.len().saturating_mul(8));
        let outputs = Vec::from_iter(gradient.outer_iter_mut().enumerate());
        match is_large {
            true => outputs.into_par_iter().try_for_each(write),
            false => outputs.into_iter().try_for_each(write),
        }
    }

    fn is_zeroed(&self, sequence: &Sequence) -> bool {
        self.options.zero_infinity && sequence.loss == f64::INFINITY
    }

    fn share(&self, sequence: &Sequence) -> f64 {
        match self.options.reduction {
            Reduction::Mean => 1.0 / (self.sequences.len() * sequence.labels.max(1)) as f64,
            Reduction::None | Reduction::Sum => 1.0,
        }
    }
}

impl Sequence {
    fn forward<F: Float>(
        &mut self,
        scores: Scores<'_, F>,
        labels: &[usize],
        options: TorchLossOptions,
    ) -> Result<f64, Error> {
        let target = Target::new(scores, labels, options.blank)?;
        let emissions = |frame: usize, logs: &mut [f64]| {
            scores.check_interrupt()?;
            let row = scores.values.row(frame);
            for (log, &class) in logs.iter_mut().zip(&target.classes) {
                let (value, kind) = (row[class].into(), scores.kind);
                if !(..=GREATEST).contains(&value) {
                    return Err(Error::InvalidScore { frame, class, value, kind });
                }
                *log = value;
            }
            Ok(())
        };
        let mut lattice = Lattice::new(&target, &emissions);
        if options.forward_only {
            return lattice.forward(&mut Posteriors::new(&target, &mut |_, _| {}));
        }
        let width = target.classes.len();
        self.classes.clone_from(&target.classes);
        self.posteriors = vec![0.0; scores.frames() * width];
        let mut keep = |frame: usize, posteriors: &[f64]| {
            self.posteriors[frame * width..][..width].copy_from_slice(&posteriors[..width]);
        };
        lattice.there_and_back(&mut Posteriors::new(&target, &mut keep))
    }

    fn backward<F: Float>(
        &self,
        scores: Scores<'_, F>,
        weight: f64,
        out: ArrayViewMut2<'_, F>,
    ) -> Result<(), Error> {
        assert_eq!((scores.values.dim(), out.ncols()), (self.shape, scores.classes()));
        let mut out = out.split_at(Axis(0), scores.frames()).0;
        if !self.loss.is_finite() {
            out.fill(F::nearest(f64::NAN));
            return Ok(());
        }
        let (mut spare, mut softmax) = (Vec::new(), Softmax::default());
        let frames = out.outer_iter_mut().zip(self.posteriors.chunks_exact(self.classes.len()));
        dispatch!(level(), simd => {
            for (frame, (mut out, posteriors)) in frames.enumerate() {
                scores.check_interrupt()?;
                let row = scores.row(frame, &mut spare);
                let (slopes, _) = softmax.weights(simd, ScoreKind::LogProbabilities, row, 0);
                for (&class, posterior) in self.classes.iter().zip(posteriors) {
                    slopes[class] -= posterior;
                }
                let slopes = slopes.iter().map(|slope| F::nearest(slope * weight));
                match out.as_slice_mut() {
                    Some(out) => out.iter_mut().zip(slopes).for_each(|(out, slope)| *out = slope),
                    None => out.iter_mut().zip(slopes).for_each(|(out, slope)| *out = slope),
                }
            }
            Ok(())
        })
    }
}
