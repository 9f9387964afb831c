//! Beam search for words, with a language model and hotwords.

mod beam;
mod context;
mod hotwords;
mod lexicon;
mod model;
mod spelling;
mod stream;
mod text;
mod trail;
mod trie;

use std::fmt;
use std::sync::Arc;

use fearless_simd::dispatch;
use trainyard_base::vector::level;

pub use self::beam::WordScratch;
pub use self::hotwords::Hotword;
use self::hotwords::Hotwords;
use self::lexicon::Lexicon;
pub use self::model::{NoWordModel, Pruning, Weights, WordModel};
use self::spelling::Spelling;
pub use self::stream::WordStream;
use crate::softmax::Softmax;
use crate::{Batch, Error, Float, Scores, TimedHypothesis, Vocabulary};

/// Searches for the likeliest texts, given a model of words, hotwords, or both.
///
/// A text's score is the logarithm of the summed probability of its alignments, whichever tokens
/// spell it, plus what [`Weights`] says for each word, plus the weight of each [`Hotword`] in it.
/// Clones share the model, so a clone with other settings or hotwords is cheap.
///
/// ```
/// use ndarray::array;
/// use trainyard_ctc::{Scores, Vocabulary, WordSearch};
///
/// let vocabulary = Vocabulary::new(["<pad>", "|", "J", "O", "A"])?;
/// let frames = array![[0.0, 0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.3, 0.7]];
/// let search = WordSearch::without_model(&vocabulary).hotwords(["Jo"])?;
/// assert_eq!(vocabulary.transcribe(Scores::probabilities(&frames), &search)?, "JO");
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
pub struct WordSearch<M = NoWordModel> {
    spelling: Arc<Spelling>,
    lexicon: Option<Arc<Lexicon<M>>>,
    hotwords: Arc<Hotwords>,
    weights: Weights,
    pruning: Pruning,
    /// The exponential of the floor for tokens.
    least_probability: f64,
    n_best: usize,
}

impl WordSearch {
    /// A search for the tokens of `vocabulary` that only hotwords will steer.
    pub fn without_model(vocabulary: &Vocabulary) -> Self {
        Self::assemble(Spelling::new(vocabulary, std::iter::empty()), None)
    }
}

impl<M: WordModel> WordSearch<M> {
    /// A search for the tokens of `vocabulary`, with default settings and no hotwords.
    ///
    /// Letter case is ignored if the vocabulary or the model has only one. If the vocabulary does
    /// not mark words, each character is a word. A model of whose words the tokens can spell few
    /// is an [`Error::ModelMismatch`].
    pub fn new(vocabulary: &Vocabulary, model: Option<M>) -> Result<Self, Error> {
        let words = model.iter().flat_map(|model| model.words().map(|(_, word, _)| word));
        let spelling = Spelling::new(vocabulary, words);
        let lexicon = model.map(|model| Lexicon::new(model, &spelling)).transpose()?;
        Ok(Self::assemble(spelling, lexicon))
    }

    fn assemble(spelling: Spelling, lexicon: Option<Lexicon<M>>) -> Self {
        let pruning = Pruning::default();
        Self {
            spelling: Arc::new(spelling),
            lexicon: lexicon.map(Arc::new),
            hotwords: Arc::new(Hotwords::none()),
            weights: Weights::default(),
            pruning,
            least_probability: libm::exp(pruning.token_floor),
            n_best: 1,
        }
    }

    /// Sets how much the model counts.
    pub fn weights(self, weights: Weights) -> Result<Self, Error> {
        Ok(Self { weights: weights.check()?, ..self })
    }

    /// Sets what is passed over.
    pub fn pruning(self, pruning: Pruning) -> Result<Self, Error> {
        let pruning = pruning.check()?;
        // Rounding may leave a second class above a probability of 1.
        let least_probability = match pruning.token_floor {
            0.0 => f64::INFINITY,
            floor => libm::exp(floor).max(f64::MIN_POSITIVE),
        };
        let n_best = self.n_best;
        Self { pruning, least_probability, ..self }.n_best(n_best)
    }

    /// Returns up to this many different texts, from 1 to the width.
    pub fn n_best(self, n_best: usize) -> Result<Self, Error> {
        if !(1..=self.pruning.width).contains(&n_best) {
            return Err(Error::InvalidNBest { n_best, width: self.pruning.width });
        }
        Ok(Self { n_best, ..self })
    }

    /// Favours these words and phrases, in place of any that were set before.
    ///
    /// They match whole words, and need not be known to the model. One that the tokens cannot
    /// spell is an [`Error::Hotword`].
    pub fn hotwords(self, hotwords: impl IntoIterator<Item: Into<Hotword>>) -> Result<Self, Error> {
        let hotwords = Hotwords::new(hotwords.into_iter().map(Into::into), &self.spelling)?;
        Ok(Self { hotwords: Arc::new(hotwords), ..self })
    }

    /// The vocabulary that the search was made for.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.spelling.vocabulary()
    }

    /// The best hypotheses, best first. There is at least one.
    pub fn decode<F: Float>(&self, scores: Scores<'_, F>) -> Result<Vec<TimedHypothesis>, Error> {
        self.decode_with(&mut WordScratch::default(), scores)
    }

    /// As [`Self::decode`], in the caller's memory. What it was used for before does not matter.
    pub fn decode_with<F: Float>(
        &self,
        WordScratch { beam, softmax }: &mut WordScratch<M>,
        scores: Scores<'_, F>,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        beam.restart(self);
        self.read(scores, 0, softmax, |weights, factor, best| {
            beam.advance(self, weights, factor, best);
        })?;
        Ok(beam.hypotheses(self))
    }

    /// [`Self::decode`] on each sequence of a batch. An error names the first sequence at fault.
    pub fn decode_batch<F: Float>(
        &self,
        batch: &Batch<'_, F>,
    ) -> Result<Vec<Vec<TimedHypothesis>>, Error> {
        batch.map(32, |_, scores| self.decode(scores)).into_iter().collect()
    }

    /// Checks each frame, and gives `visit` its weights, the factor that makes probabilities of
    /// them, and its best class. Errors count frames from `first`.
    fn read<F: Float>(
        &self,
        scores: Scores<'_, F>,
        first: usize,
        softmax: &mut Softmax,
        mut visit: impl FnMut(&[f64], f64, usize),
    ) -> Result<(), Error> {
        self.vocabulary().check(scores)?;
        let mut spare = Vec::new();
        dispatch!(level(), simd => {
            for frame in 0..scores.frames() {
                scores.check_interrupt()?;
                let row = scores.row(frame, &mut spare);
                let best = scores.best_class(simd, frame, row);
                let best = best.map_err(|error| error.after_frames(first))?;
                let (weights, factor) = softmax.weights(simd, scores.kind, row, best);
                if weights[best] == 0.0 {
                    return Err(Error::NoHypothesis { frames: first + frame + 1 });
                }
                visit(weights, factor, best);
            }
            Ok(())
        })
    }

    #[inline]
    fn blank(&self) -> u32 {
        self.vocabulary().blank() as u32
    }
}

impl<M> Clone for WordSearch<M> {
    fn clone(&self) -> Self {
        Self {
            spelling: self.spelling.clone(),
            lexicon: self.lexicon.clone(),
            hotwords: self.hotwords.clone(),
            ..*self
        }
    }
}

impl<M> fmt::Debug for WordSearch<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("WordSearch");
        fields.field("weights", &self.weights).field("pruning", &self.pruning);
        fields.field("n_best", &self.n_best).finish_non_exhaustive()
    }
}
