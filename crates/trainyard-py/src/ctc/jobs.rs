//! What a decoder can do with one utterance, with results that Python takes as they are.

use trainyard_ctc::{BeamSearch, Float, WordSpan};
use trainyard_speech::{Result, Utterance};

/// The text, the first frame, the frame after the last, and the confidence.
pub type Word = (String, usize, usize, f64);
/// The text, the score, and the labels.
pub type Hypothesis = (String, f64, Vec<usize>);

pub trait Job: Sync {
    type Output: Send;

    /// About how many states are visited for each frame of an utterance of `frames`.
    fn states(&self, frames: usize) -> usize;

    fn run<F: Float>(&self, index: usize, utterance: &Utterance<F>) -> Result<Self::Output>;
}

/// A beam search, or none, with its width.
pub struct Search(pub Option<BeamSearch>, pub usize);

impl Job for Search {
    type Output = String;

    fn states(&self, _frames: usize) -> usize {
        self.1
    }

    fn run<F: Float>(&self, _index: usize, utterance: &Utterance<F>) -> Result<String> {
        utterance.transcribe(self.0.as_ref())
    }
}

pub struct Words(pub Search);

impl Job for Words {
    type Output = Vec<Word>;

    fn states(&self, frames: usize) -> usize {
        if self.0.0.is_some() { self.0.1 + frames } else { 0 }
    }

    fn run<F: Float>(&self, _index: usize, utterance: &Utterance<F>) -> Result<Vec<Word>> {
        utterance.words(self.0.0.as_ref()).map(words)
    }
}

pub struct NBest(pub BeamSearch, pub usize);

impl Job for NBest {
    type Output = Vec<Hypothesis>;

    fn states(&self, _frames: usize) -> usize {
        self.1
    }

    fn run<F: Float>(&self, _index: usize, utterance: &Utterance<F>) -> Result<Vec<Hypothesis>> {
        let found = utterance.hypotheses(&self.0)?.into_iter();
        Ok(found.map(|(text, one)| (text, one.score(), one.labels)).collect())
    }
}

fn words(spans: Vec<WordSpan>) -> Vec<Word> {
    // Rounded probabilities may be a little above 1.
    let word =
        |span: WordSpan| (span.text, span.frames.start, span.frames.end, span.confidence.min(1.0));
    spans.into_iter().map(word).collect()
}
