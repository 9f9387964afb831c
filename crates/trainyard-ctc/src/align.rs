//! Forced alignment: where in the frames a known target lies.

use crate::lattice::{BestPath, Lattice, Target};
use crate::spans::SpanCutter;
use crate::{Batch, Error, Float, Scores, TokenSpan};

/// The most probable path that spells a target.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ForcedAlignment {
    /// Each frame's class, blanks included.
    pub path: Vec<usize>,
    /// One span for each label of the target.
    pub tokens: Vec<TokenSpan>,
    /// The natural logarithm of the path's probability.
    pub log_probability: f64,
}

/// Finds the best alignment of `target` by exact search. Ties go to the earlier start.
///
/// Time grows as frames × labels, and memory as labels × √frames.
pub fn forced_align<F: Float>(
    scores: Scores<'_, F>,
    target: &[usize],
    blank: usize,
) -> Result<ForcedAlignment, Error> {
    let mut tokens = Vec::with_capacity(target.len());
    let target = Target::new(scores, target, blank)?;
    let normalisers = scores.normalisers(&mut [])?;
    let mut best = BestPath::new(&target);
    let log_probability =
        Lattice::new(&target, &target.emissions(scores, &normalisers)).there_and_back(&mut best)?;

    let mut cutter = SpanCutter::new(blank);
    for (frame, (&class, normaliser)) in best.path.iter().zip(&normalisers).enumerate() {
        let log = || normaliser.log_probability(scores.kind, scores.values[[frame, class]]);
        tokens.extend(cutter.push(class, if class == blank { 0.0 } else { libm::exp(log()) }));
    }
    tokens.extend(cutter.current());
    Ok(ForcedAlignment { path: best.path, tokens, log_probability })
}

/// [`forced_align`] on each sequence of a batch, with errors as in [`loss_batch`](crate::loss_batch).
pub fn forced_align_batch<F: Float>(
    batch: &Batch<'_, F>,
    targets: &[impl AsRef<[usize]> + Sync],
    blank: usize,
) -> Result<Vec<Result<ForcedAlignment, Error>>, Error> {
    batch.map_targets(targets, |scores, target| forced_align(scores, target, blank))
}
