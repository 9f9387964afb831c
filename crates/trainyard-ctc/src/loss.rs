//! The CTC loss and its gradient.

use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3, Axis};
use rayon::prelude::*;

use crate::batch::{LATTICE_COST, worth_threads};
use crate::lattice::{Lattice, Posteriors, Target};
use crate::softmax::Normaliser;
use crate::{Batch, Error, Float, ScoreKind, Scores};

/// One sequence's loss, with its gradient.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss<F> {
    /// As [`loss`] gives it.
    pub value: f64,
    /// The derivative of the loss by each score as it was passed, frames × classes.
    ///
    /// With `q` the posterior of a class at a frame and `p` its probability, this is `p - q` for
    /// logits, `-q` for log-probabilities, and `-q / p` for probabilities (0 where `q` is 0).
    pub gradient: Array2<F>,
}

/// The negative natural logarithm of the target's probability, summed over all its alignments.
///
/// It is not divided by any length, and never infinite: a target that does not fit its frames,
/// or has probability zero, is an error. A log-probability of -10⁹ or less counts as zero.
pub fn loss<F: Float>(scores: Scores<'_, F>, target: &[usize], blank: usize) -> Result<f64, Error> {
    let target = Target::new(scores, target, blank)?;
    Ok(0.0 - log_probability(scores, &scores.normalisers(&mut [])?, &target)?)
}

pub(crate) fn log_probability<F: Float>(
    scores: Scores<'_, F>,
    normalisers: &[Normaliser],
    target: &Target,
) -> Result<f64, Error> {
    let emissions = target.emissions(scores, normalisers);
    Lattice::new(target, &emissions).forward(&mut Posteriors::new(target, &mut |_, _| {}))
}

/// The [`loss`], and its gradient with respect to the scores.
///
/// ```
/// use ndarray::array;
/// use trainyard_ctc::{Scores, loss_and_gradient};
///
/// let mut logits = array![[0.0f32, 0.0], [0.0, 0.0]];
/// let before = loss_and_gradient(Scores::logits(&logits), &[1], 0)?;
/// logits.scaled_add(-1.0, &before.gradient);
/// assert!(loss_and_gradient(Scores::logits(&logits), &[1], 0)?.value < before.value);
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
pub fn loss_and_gradient<F: Float>(
    scores: Scores<'_, F>,
    target: &[usize],
    blank: usize,
) -> Result<Loss<F>, Error> {
    let mut gradient = vec![F::default(); scores.values.len()];
    let value = write_gradient(scores, target, blank, &mut gradient)?;
    let gradient =
        Array2::from_shape_vec(scores.values.dim(), gradient).expect("one value a score");
    Ok(Loss { value, gradient })
}

/// Returns the loss. `gradient` has a zero for each score, in row-major order.
fn write_gradient<F: Float>(
    scores: Scores<'_, F>,
    target: &[usize],
    blank: usize,
    gradient: &mut [F],
) -> Result<f64, Error> {
    let target = Target::new(scores, target, blank)?;
    let normalisers = scores.normalisers(gradient)?;
    let emissions = target.emissions(scores, &normalisers);
    let mut subtract = |frame: usize, posteriors: &[f64]| {
        let row = &mut gradient[frame * scores.classes()..][..scores.classes()];
        for (&class, &posterior) in target.classes.iter().zip(posteriors) {
            let slope = if scores.kind == ScoreKind::Probabilities && posterior > 0.0 {
                posterior / scores.values[[frame, class]].into()
            } else {
                posterior
            };
            row[class] = F::nearest(row[class].into() - slope);
        }
    };
    let total = Lattice::new(&target, &emissions)
        .there_and_back(&mut Posteriors::new(&target, &mut subtract))?;
    Ok(0.0 - total)
}

/// [`loss`] on each sequence of a batch.
///
/// A sequence at fault gets an error that names it, and does not affect the others. The whole
/// call fails only if there is not one target for each sequence.
pub fn loss_batch<F: Float>(
    batch: &Batch<'_, F>,
    targets: &[impl AsRef<[usize]> + Sync],
    blank: usize,
) -> Result<Vec<Result<f64, Error>>, Error> {
    batch.map_targets(targets, |scores, target| loss(scores, target, blank))
}

/// [`loss_and_gradient`] on each sequence of a batch, with errors as in [`loss_batch`].
pub fn loss_and_gradient_batch<F: Float>(
    batch: &Batch<'_, F>,
    targets: &[impl AsRef<[usize]> + Sync],
    blank: usize,
) -> Result<Vec<Result<Loss<F>, Error>>, Error> {
    batch.map_targets(targets, |scores, target| loss_and_gradient(scores, target, blank))
}

/// The loss of each sequence of a batch, with all gradients written to one array of sequences ×
/// frames × classes, in any memory order.
///
/// The gradient is 0 in the padding, and for a sequence at fault, whose error is as in
/// [`loss_batch`]. The whole call fails if the targets or the array do not fit the batch.
///
/// ```
/// use ndarray::Array3;
/// use trainyard_ctc::{Batch, ScoreKind, loss_and_gradient_padded};
///
/// let logits = Array3::<f32>::zeros((2, 3, 4));
/// let batch = Batch::padded(&logits, ScoreKind::Logits, &[3, 2])?;
/// let mut gradient = Array3::zeros(logits.dim());
/// let losses = loss_and_gradient_padded(&batch, &[[1], [2]], 0, gradient.view_mut())?;
/// assert!(losses.iter().all(Result::is_ok) && gradient[[1, 1, 2]] < 0.0);
/// assert_eq!(gradient[[1, 2, 2]], 0.0);
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
pub fn loss_and_gradient_padded<F: Float>(
    batch: &Batch<'_, F>,
    targets: &[impl AsRef<[usize]> + Sync],
    blank: usize,
    mut gradient: ArrayViewMut3<'_, F>,
) -> Result<Vec<Result<f64, Error>>, Error> {
    let (sequences, (rows, frames, classes)) = (batch.sequences(), gradient.dim());
    batch.check_count(targets.len(), "targets")?;
    batch.check_count(rows, "gradients")?;
    let is_misfit = |scores: &Scores<'_, F>| {
        scores.frames() > frames || (scores.frames() > 0 && scores.classes() != classes)
    };
    if let Some(index) = sequences.iter().position(is_misfit) {
        let (scores, gradient) = (sequences[index].values.dim(), (frames, classes));
        return Err(Error::GradientShape { scores, gradient }.in_sequence(index));
    }
    let write = |(index, out): (usize, ArrayViewMut2<'_, F>)| {
        write_padded(sequences[index], targets[index].as_ref(), blank, out)
            .map_err(|error| error.in_sequence(index))
    };
    let is_large = worth_threads(gradient.len().saturating_mul(LATTICE_COST));
    let outputs = Vec::from_iter(gradient.outer_iter_mut().enumerate());
    Ok(match is_large {
        true => outputs.into_par_iter().map(write).collect(),
        false => outputs.into_iter().map(write).collect(),
    })
}

fn write_padded<F: Float>(
    scores: Scores<'_, F>,
    target: &[usize],
    blank: usize,
    mut out: ArrayViewMut2<'_, F>,
) -> Result<f64, Error> {
    out.fill(F::default());
    let mut real = out.split_at(Axis(0), scores.frames()).0;
    if let Some(row_major) = real.as_slice_mut() {
        let loss = write_gradient(scores, target, blank, row_major);
        return loss.inspect_err(|_| row_major.fill(F::default()));
    }
    let loss = loss_and_gradient(scores, target, blank)?;
    real.assign(&loss.gradient);
    Ok(loss.value)
}
