//! Beam search for words, with a language model and hotwords.

mod beam;
mod census;
mod context;
mod hotwords;
mod lexicon;
mod model;
mod shortlist;
mod spelling;
mod stream;
mod text;
mod trail;
mod trie;

use std::fmt;
use std::sync::Arc;

use self::beam::Beam;
pub use self::beam::WordScratch;
use self::census::Census;
pub use self::hotwords::Hotword;
use self::hotwords::Hotwords;
use self::lexicon::Lexicon;
pub use self::model::{NoWordModel, Pruning, Weights, WordModel};
use self::shortlist::Shortlist;
use self::spelling::Spelling;
pub use self::stream::WordStream;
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
    n_best: usize,
}

impl WordSearch {
    /// A search for the tokens of `vocabulary` that only hotwords will steer.
    pub fn without_model(vocabulary: &Vocabulary) -> Self {
        Self::assemble(Spelling::new(vocabulary, &Census::default()), None)
    }
}

impl<M: WordModel> WordSearch<M> {
    /// A search for the tokens of `vocabulary`, with default settings and no hotwords.
    ///
    /// Letter case is ignored if the vocabulary or the model has only one. Each character is a
    /// word if the vocabulary does not mark words, and in a script without spaces unless the model
    /// has longer ones. A model is refused if it is of tokens, or they can spell few of its words.
    pub fn new(vocabulary: &Vocabulary, model: Option<M>) -> Result<Self, Error> {
        let census = model.as_ref().map(Census::of).unwrap_or_default();
        census.check(vocabulary.boundary())?;
        let spelling = Spelling::new(vocabulary, &census);
        let lexicon = model.map(|model| Lexicon::new(model, &spelling)).transpose()?;
        Ok(Self::assemble(spelling, lexicon))
    }

    fn assemble(spelling: Spelling, lexicon: Option<Lexicon<M>>) -> Self {
        Self {
            spelling: Arc::new(spelling),
            lexicon: lexicon.map(Arc::new),
            hotwords: Arc::new(Hotwords::none()),
            weights: Weights::default(),
            pruning: Pruning::default(),
            n_best: 1,
        }
    }

    /// Sets how much the model counts.
    pub fn weights(self, weights: Weights) -> Result<Self, Error> {
        Ok(Self { weights: weights.check()?, ..self })
    }

    /// Sets what is passed over.
    pub fn pruning(self, pruning: Pruning) -> Result<Self, Error> {
        let n_best = self.n_best;
        Self { pruning: pruning.check()?, ..self }.n_best(n_best)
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
        let hotwords =
            Hotwords::new(hotwords.into_iter().map(Into::into).collect(), &self.spelling)?;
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
        WordScratch { beam, shortlist }: &mut WordScratch<M>,
        scores: Scores<'_, F>,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        self.read(scores, 0, shortlist)?;
        self.search(beam, shortlist, scores)
    }

    /// The best hypothesis by each of `weights`. The scores are read only once.
    pub fn best_by_each<F: Float>(
        &self,
        weights: &[Weights],
        scores: Scores<'_, F>,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        let WordScratch { beam, shortlist } = &mut WordScratch::default();
        self.read(scores, 0, shortlist)?;
        let best = |&weights| {
            let search = self.clone().n_best(1)?.weights(weights)?;
            Ok(search.search(beam, shortlist, scores)?.swap_remove(0))
        };
        weights.iter().map(best).collect()
    }

    /// [`Self::decode`] on each sequence of a batch. An error names the first sequence at fault.
    pub fn decode_batch<F: Float>(
        &self,
        batch: &Batch<'_, F>,
    ) -> Result<Vec<Vec<TimedHypothesis>>, Error> {
        batch.map(32, |_, scores| self.decode(scores)).into_iter().collect()
    }

    /// Errors count frames from `first`.
    fn read<F: Float>(
        &self,
        scores: Scores<'_, F>,
        first: usize,
        shortlist: &mut Shortlist,
    ) -> Result<(), Error> {
        self.vocabulary().check(scores)?;
        shortlist.fill(scores, self.pruning.token_floor, first)
    }

    /// Searches the `shortlist` of `scores`.
    fn search<F: Float>(
        &self,
        beam: &mut Beam<M>,
        shortlist: &Shortlist,
        scores: Scores<'_, F>,
    ) -> Result<Vec<TimedHypothesis>, Error> {
        beam.restart(self);
        for choices in shortlist.frames() {
            scores.check_interrupt()?;
            beam.advance(self, choices);
        }
        Ok(beam.hypotheses(self))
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
