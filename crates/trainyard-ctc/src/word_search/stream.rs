//! A word search over scores that arrive in chunks.

use std::fmt;

use super::{WordModel, WordScratch, WordSearch};
use crate::{Error, Float, Scores, TimedHypothesis};

/// A [`WordSearch`] that is under way. However the frames are divided, its hypotheses are those
/// of [`WordSearch::decode`] on all of them.
pub struct WordStream<M: WordModel> {
    search: WordSearch<M>,
    scratch: WordScratch<M>,
}

impl<M: WordModel> WordSearch<M> {
    /// Starts a sequence whose scores will come in chunks.
    pub fn stream(&self) -> WordStream<M> {
        let mut scratch = WordScratch::default();
        scratch.beam.restart(self);
        WordStream { search: self.clone(), scratch }
    }
}

impl<M: WordModel> WordStream<M> {
    /// Takes the next frames, which count from the start of the stream.
    ///
    /// A refused chunk leaves the stream as it was. For that, an interrupt is heeded only while
    /// the chunk is checked.
    pub fn push<F: Float>(&mut self, chunk: Scores<'_, F>) -> Result<(), Error> {
        let WordScratch { beam, shortlist } = &mut self.scratch;
        self.search.read(chunk, beam.frames, shortlist)?;
        shortlist.frames().for_each(|choices| beam.advance(&self.search, choices));
        Ok(())
    }

    /// How many frames it has taken.
    pub fn frames(&self) -> usize {
        self.scratch.beam.frames
    }

    /// The best hypotheses if the sequence ended here, best first. There is at least one. Later
    /// frames may change any of their words.
    pub fn hypotheses(&self) -> Vec<TimedHypothesis> {
        self.scratch.beam.hypotheses(&self.search)
    }
}

impl<M: WordModel> fmt::Debug for WordStream<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WordStream").field("frames", &self.frames()).finish_non_exhaustive()
    }
}
