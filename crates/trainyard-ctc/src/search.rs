//! What every way of decoding can do.

use crate::{BeamSearch, Error, Float, LanguageModel, Scores, TokenSpan, WordModel, WordSearch};
use crate::{Vocabulary, best_path, forced_align, greedy, greedy_tokens};

/// One entry of an n-best list, with the frames of its tokens.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TimedHypothesis {
    /// The decoded classes, without blanks. [`Vocabulary::words`] groups them.
    pub tokens: Vec<TokenSpan>,
    /// The natural logarithm of the summed probability of its alignments that the search kept.
    pub log_probability: f64,
    /// What the language model and the hotwords added to that.
    pub model_score: f64,
}

impl TimedHypothesis {
    /// What hypotheses are ranked by.
    pub fn score(&self) -> f64 {
        self.log_probability + self.model_score
    }

    /// The class of each token.
    pub fn labels(&self) -> Vec<usize> {
        self.tokens.iter().map(|token| token.label).collect()
    }
}

/// A way to decode: a [`BeamSearch`], a [`WordSearch`], or `None` for each frame's best class.
pub trait Search {
    /// The best hypotheses, best first. There is at least one.
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, Error>;

    /// The labels of the best hypothesis, which some searches find faster without their frames.
    fn labels<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<usize>, Error> {
        let found = self.hypotheses(scores, vocabulary)?;
        Ok(found.first().map(TimedHypothesis::labels).unwrap_or_default())
    }
}

impl<S: Search> Search for &S {
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        S::hypotheses(self, scores, vocabulary)
    }

    fn labels<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<usize>, Error> {
        S::labels(self, scores, vocabulary)
    }
}

impl<M: LanguageModel> Search for BeamSearch<M> {
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        let time = |one: crate::Hypothesis| {
            Ok(TimedHypothesis {
                tokens: forced_align(scores, &one.labels, vocabulary.blank())?.tokens,
                log_probability: one.log_probability,
                model_score: one.model_score,
            })
        };
        self.decode(scores, vocabulary.blank())?.into_iter().map(time).collect()
    }

    fn labels<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<usize>, Error> {
        Ok(self.decode(scores, vocabulary.blank())?.swap_remove(0).labels)
    }
}

impl<M: WordModel> Search for WordSearch<M> {
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        if self.vocabulary().spellings() != vocabulary.spellings() {
            return Err(Error::OtherVocabulary);
        }
        self.decode(scores)
    }
}

// No other `Option` is a search, so a plain `None` needs no type.
impl Search for Option<&BeamSearch> {
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        if let Some(beam) = self {
            return beam.hypotheses(scores, vocabulary);
        }
        let tokens = greedy_tokens(scores, vocabulary.blank())?;
        let frames = best_path(scores)?.into_iter().zip(scores.normalisers(&mut [])?).enumerate();
        let logs = frames.map(|(frame, (class, normaliser))| {
            normaliser.log_probability(scores.kind, scores.values[[frame, class]])
        });
        Ok(vec![TimedHypothesis { tokens, log_probability: logs.sum(), model_score: 0.0 }])
    }

    fn labels<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<usize>, Error> {
        match self {
            Some(beam) => beam.labels(scores, vocabulary),
            None => greedy(scores, vocabulary.blank()),
        }
    }
}
