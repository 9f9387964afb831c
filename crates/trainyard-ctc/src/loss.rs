//! The CTC loss and its gradient.

use ndarray::Array2;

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
    let target = Target::new(scores, target, blank)?;
    let mut gradient = vec![F::default(); scores.values.len()];
    let normalisers = scores.normalisers(&mut gradient)?;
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
    let gradient =
        Array2::from_shape_vec(scores.values.dim(), gradient).expect("one value a score");
    Ok(Loss { value: 0.0 - total, gradient })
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
