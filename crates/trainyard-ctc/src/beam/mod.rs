//! Prefix beam search.

mod cutoff;
mod model;
mod prefixes;
mod trie;

use fearless_simd::dispatch;
use trainyard_base::vector::level;

pub use self::model::{LanguageModel, NoLanguageModel};
use self::prefixes::Beam;
use crate::lattice::Target;
use crate::loss::log_probability;
use crate::softmax::Softmax;
use crate::{Batch, Error, Float, Scores};

/// At most this many hypotheses, within this logarithm of the best, make a close finish.
const FINALISTS: usize = 4;
const CLOSE: f64 = 0.1;

/// One entry of an n-best list.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Hypothesis {
    /// The decoded classes, without blanks.
    pub labels: Vec<usize>,
    /// The natural logarithm of the summed probability of its alignments that stayed in the beam,
    /// or of all its alignments if it was in a close finish.
    pub log_probability: f64,
    /// The sum of the scores that the language model gave it.
    pub model_score: f64,
}

impl Hypothesis {
    /// What hypotheses are ranked by.
    pub fn score(&self) -> f64 {
        self.log_probability + self.model_score
    }
}

/// Searches for the most probable labellings, summing over each one's alignments.
///
/// After each frame the best `width` prefixes are kept, and nothing else is pruned: a class is
/// passed over only where it could not have entered the beam. If the best few end within a tenth
/// of each other, and have at most four labels for each place in the beam, their exact
/// probabilities decide.
///
/// ```
/// use ndarray::array;
/// use trainyard_ctc::{BeamSearch, Scores};
///
/// let frames = array![[0.6, 0.4], [0.6, 0.4]];
/// let found = BeamSearch::new(10)?.n_best(2)?.decode(Scores::probabilities(&frames), 0)?;
/// assert_eq!(found[0].labels, [1]); // 0.64, though the blank leads on each frame
/// assert!(found[1].labels.is_empty()); // 0.36
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BeamSearch<M = NoLanguageModel> {
    width: usize,
    n_best: usize,
    model: M,
    /// Whether the end of the sequence may still change the ranking.
    scores_endings: bool,
}

/// The widest beam that is accepted.
pub(crate) const MAX_WIDTH: usize = 1_000_000;

impl BeamSearch {
    /// A search that keeps `width` prefixes, from 1 to a million, and returns the best one.
    pub fn new(width: usize) -> Result<Self, Error> {
        if !(1..=MAX_WIDTH).contains(&width) {
            return Err(Error::InvalidBeamWidth { width });
        }
        Ok(Self { width, n_best: 1, model: NoLanguageModel, scores_endings: false })
    }
}

impl<M: LanguageModel> BeamSearch<M> {
    /// Returns up to this many hypotheses, from 1 to the width.
    pub fn n_best(self, n_best: usize) -> Result<Self, Error> {
        if !(1..=self.width).contains(&n_best) {
            return Err(Error::InvalidNBest { n_best, width: self.width });
        }
        Ok(Self { n_best, ..self })
    }

    /// Adds a language model's scores while searching.
    pub fn language_model<N: LanguageModel>(self, model: N) -> BeamSearch<N> {
        BeamSearch { width: self.width, n_best: self.n_best, model, scores_endings: true }
    }

    /// The best hypotheses, best first. There is at least one.
    pub fn decode<F: Float>(
        &self,
        scores: Scores<'_, F>,
        blank: usize,
    ) -> Result<Vec<Hypothesis>, Error> {
        scores.check_blank(blank)?;
        let mut beam = Beam::new(&self.model, self.width, blank)?;
        let (mut spare, mut softmax) = (Vec::new(), Softmax::default());
        let wanted = self.n_best.max(FINALISTS);
        dispatch!(level(), simd => {
            for frame in 0..scores.frames() {
                scores.check_interrupt()?;
                let row = scores.row(frame, &mut spare);
                let best = scores.best_class(simd, frame, row)?;
                let (weights, factor) = softmax.weights(simd, scores.kind, row, best);
                if frame + 1 == scores.frames() && !self.scores_endings {
                    beam.narrow(wanted);
                }
                if !beam.advance(weights, factor, best)? {
                    return Err(Error::NoHypothesis { frames: frame + 1 });
                }
            }
            Ok(())
        })?;
        let mut hypotheses = beam.finish(wanted)?;
        if hypotheses.is_empty() {
            return Err(Error::NoHypothesis { frames: scores.frames() });
        }
        self.settle_close_finish(scores, blank, &mut hypotheses)?;
        hypotheses.truncate(self.n_best);
        Ok(hypotheses)
    }

    /// The beam loses some alignments of each prefix, and so may misjudge a close finish.
    fn settle_close_finish<F: Float>(
        &self,
        scores: Scores<'_, F>,
        blank: usize,
        ranked: &mut [Hypothesis],
    ) -> Result<(), Error> {
        let is_close = |one: &&Hypothesis| one.score() > ranked[0].score() - CLOSE;
        let finalists = ranked.iter().take(FINALISTS).take_while(is_close).count();
        // The exact sum's time grows with the length, so it is bounded by that of the search.
        if finalists < 2 || ranked[0].labels.len() > 4 * self.width {
            return Ok(());
        }
        let normalisers = scores.normalisers(&mut [])?;
        for one in &mut ranked[..finalists] {
            let target = Target::new(scores, &one.labels, blank)?;
            let exact = log_probability(scores, &normalisers, &target)?;
            one.log_probability = one.log_probability.max(exact);
        }
        ranked[..finalists].sort_by(|a, b| b.score().total_cmp(&a.score()));
        Ok(())
    }

    /// [`Self::decode`] on each sequence of a batch. An error names the first sequence at fault.
    pub fn decode_batch<F: Float>(
        &self,
        batch: &Batch<'_, F>,
        blank: usize,
    ) -> Result<Vec<Vec<Hypothesis>>, Error>
    where
        M: Sync,
    {
        batch.map(32 + self.width, |_, scores| self.decode(scores, blank)).into_iter().collect()
    }
}
