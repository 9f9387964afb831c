//! What a decoder can do with one utterance, with results that Python takes as they are.

use std::sync::Arc;

use trainyard_ctc::score::Syntax;
use trainyard_ctc::{Float, WordSpan};
use trainyard_speech::{Decoding, NGrams, Result, Transcription, Trial, Tuner, Utterance};

/// The text, the first frame, the frame after the last, and the confidence.
pub type Word = (String, usize, usize, f64);
/// The text, the score, the labels, and the words if their times were asked for.
pub type Hypothesis = (String, f64, Vec<usize>, Option<Vec<Word>>);

pub trait Job: Sync {
    type Output: Send;

    /// About how many states are visited for each frame of an utterance of `frames`.
    fn states(&self, frames: usize) -> usize;

    fn run<F: Float>(&self, index: usize, utterance: &Utterance<F>) -> Result<Self::Output>;
}

/// A search with its width, which is 0 if it is greedy.
pub struct Search(pub Decoding, pub usize);

impl Job for Search {
    type Output = String;

    fn states(&self, _frames: usize) -> usize {
        self.1
    }

    fn run<F: Float>(&self, _index: usize, utterance: &Utterance<F>) -> Result<String> {
        utterance.transcribe(&self.0)
    }
}

pub struct NBest {
    pub search: Search,
    pub is_timed: bool,
}

impl Job for NBest {
    type Output = Vec<Hypothesis>;

    fn states(&self, frames: usize) -> usize {
        // A plain beam's times come from forced alignment.
        let is_aligned = self.is_timed && matches!(self.search.0, Decoding::Plain(Some(_)));
        self.search.1 + if is_aligned { frames } else { 0 }
    }

    fn run<F: Float>(&self, _index: usize, utterance: &Utterance<F>) -> Result<Vec<Hypothesis>> {
        if let (Decoding::Plain(Some(beam)), false) = (&self.search.0, self.is_timed) {
            let found = utterance.hypotheses(beam)?.into_iter();
            return Ok(found.map(|(text, one)| (text, one.score(), one.labels, None)).collect());
        }
        let found = utterance.transcriptions(&self.search.0)?.into_iter().map(timed);
        let as_asked = |(text, score, labels, words): Hypothesis| {
            (text, score, labels, words.filter(|_| self.is_timed))
        };
        Ok(found.map(as_asked).collect())
    }
}

/// A tuner, with a reference for each utterance.
pub struct Tune(pub Arc<Tuner<NGrams>>, pub Vec<String>);

impl Job for Tune {
    type Output = Trial;

    fn states(&self, _frames: usize) -> usize {
        usize::MAX
    }

    fn run<F: Float>(&self, index: usize, utterance: &Utterance<F>) -> Result<Trial> {
        self.0.trial(utterance, &self.1[index], Syntax::Plain)
    }
}

pub fn timed(Transcription { text, words, hypothesis, .. }: Transcription) -> Hypothesis {
    let word = |span: WordSpan| (span.text, span.frames.start, span.frames.end, span.confidence);
    (text, hypothesis.score(), hypothesis.labels(), Some(words.into_iter().map(word).collect()))
}
