//! Choosing a search, with or without an n-gram model and hotwords.

mod hotwords;
mod n_grams;
mod results;
mod tune;

use trainyard_ctc::{BeamSearch, Float, Pruning, Scores, Search, TimedHypothesis};
use trainyard_ctc::{Error as CtcError, Vocabulary, Weights, WordSearch, WordStream};

pub use self::hotwords::HotwordFile;
pub use self::n_grams::NGrams;
pub use self::results::{Transcription, Transcriptions};
pub use self::tune::{Trial, Tuner, Tuning};
use crate::Result;

/// The settings of a [`Decoding`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchOptions {
    /// The beam's width. Without one it is 100, unless there is no reason for a beam at all.
    pub width: Option<usize>,
    /// The most hypotheses to return.
    pub n_best: usize,
    /// How much the model counts.
    pub weights: Weights,
    /// As in [`Pruning`]. It applies only with a model or hotwords.
    pub margin: f64,
    /// As in [`Pruning`]. It applies only with a model or hotwords.
    pub token_floor: f64,
}

impl Default for SearchOptions {
    fn default() -> Self {
        let Pruning { margin, token_floor, .. } = Pruning::default();
        Self { width: None, n_best: 1, weights: Weights::default(), margin, token_floor }
    }
}

impl SearchOptions {
    /// Gives `search` these settings.
    pub fn apply(&self, search: WordSearch<NGrams>) -> Result<WordSearch<NGrams>> {
        let Self { weights, margin, token_floor, n_best, .. } = *self;
        let pruning = Pruning { width: self.beam_width(), margin, token_floor };
        Ok(search.weights(weights)?.pruning(pruning)?.n_best(n_best)?)
    }

    /// Starts a stream with `words`. Without that, it follows each frame's best class unless a
    /// width or an n-best list is asked for.
    pub fn stream(
        &self,
        words: Option<WordSearch<NGrams>>,
        vocabulary: &Vocabulary,
    ) -> Result<WordStream<NGrams>> {
        let search = match words {
            Some(words) => self.apply(words)?,
            None if self.is_greedy() => {
                WordSearch::new(vocabulary, None)?.pruning(Pruning::GREEDY)?
            }
            None => self.apply(WordSearch::new(vocabulary, None)?)?,
        };
        Ok(search.stream())
    }

    fn is_greedy(&self) -> bool {
        self.width.is_none() && self.n_best == 1
    }

    fn beam_width(&self) -> usize {
        self.width.unwrap_or(Pruning::default().width)
    }
}

/// The search that the program and Python use.
#[derive(Clone, Debug)]
pub enum Decoding {
    /// Each frame's best class, or a beam search over labels.
    Plain(Option<BeamSearch>),
    /// A search with a model, hotwords or both.
    Words(WordSearch<NGrams>),
}

impl Decoding {
    /// `words` with these settings. Without that, it is a beam search if a width or an n-best list
    /// is asked for, and otherwise greedy.
    pub fn new(words: Option<WordSearch<NGrams>>, options: &SearchOptions) -> Result<Self> {
        Ok(match words {
            Some(words) => Self::Words(options.apply(words)?),
            None if options.is_greedy() => Self::Plain(None),
            None => {
                Self::Plain(Some(BeamSearch::new(options.beam_width())?.n_best(options.n_best)?))
            }
        })
    }
}

impl Search for Decoding {
    fn hypotheses<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<TimedHypothesis>, CtcError> {
        match self {
            Self::Plain(beam) => beam.as_ref().hypotheses(scores, vocabulary),
            Self::Words(search) => search.hypotheses(scores, vocabulary),
        }
    }

    fn labels<F: Float>(
        &self,
        scores: Scores<'_, F>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<usize>, CtcError> {
        match self {
            Self::Plain(beam) => beam.as_ref().labels(scores, vocabulary),
            Self::Words(search) => search.labels(scores, vocabulary),
        }
    }
}
