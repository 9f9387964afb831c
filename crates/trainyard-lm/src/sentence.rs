//! Scores of whole sentences and texts.

use std::str::SplitWhitespace;

use crate::words::{END, START};
use crate::{Error, Model, Result, State};

/// The words of a line of text, without the markers that it may stand between.
pub(crate) fn words(line: &str) -> Result<SplitWhitespace<'_>> {
    let mut words = line.split_whitespace();
    if words.clone().next() == Some(START) {
        words.next();
    }
    if words.clone().next_back() == Some(END) {
        words.next_back();
    }
    if line.contains('<')
        && let Some(marker) = words.clone().find(|word| [START, END].contains(word))
    {
        return Err(Error::malformed(format!(
            "{marker} stands inside a sentence; put each sentence on a line of its own"
        )));
    }
    Ok(words)
}

/// Which ends of a text are those of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The first word follows `<s>`.
    pub start: bool,
    /// `</s>` follows the last word, and is scored too.
    pub end: bool,
}

impl Bounds {
    /// A whole sentence.
    pub const SENTENCE: Self = Self { start: true, end: true };
}

impl Model {
    /// The log₁₀ probability of each word, which white space separates, and then of the end.
    pub fn score_words(&self, text: &str, bounds: Bounds) -> Vec<f32> {
        let mut state = if bounds.start { self.start() } else { State::EMPTY };
        let mut scores = Vec::new();
        for word in text.split_whitespace() {
            let log10;
            (log10, state) = self.score(state, self.id_or_unknown(word));
            scores.push(log10);
        }
        scores.extend(bounds.end.then(|| self.score_end(state)));
        scores
    }

    /// The sum of [`score_words`](Self::score_words).
    pub fn score_text(&self, text: &str, bounds: Bounds) -> f64 {
        self.score_words(text, bounds).into_iter().map(f64::from).sum()
    }

    /// The log₁₀ probability of a sentence, with its end.
    pub fn score_sentence(&self, sentence: &str) -> f64 {
        self.score_text(sentence, Bounds::SENTENCE)
    }
}

/// How well a model predicts a text, which is [added](Self::add) a sentence at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Perplexity {
    /// Sentences that have a word.
    pub sentences: u64,
    /// Their words, without markers.
    pub words: u64,
    /// Those of the words that the model lacks.
    pub unknown_words: u64,
    /// The ends of sentences that were scored: all, unless the model has no `</s>`.
    ends: u64,
    known_log10: f64,
    unknown_log10: f64,
}

impl Perplexity {
    /// Scores a sentence, which is read as [`Estimator::add`](crate::Estimator::add) reads it.
    pub fn add(&mut self, model: &Model, sentence: &str) -> Result<()> {
        let (mut sum, mut state) = (*self, model.start());
        for word in words(sentence)? {
            let id = model.id_or_unknown(word);
            let log10;
            (log10, state) = model.score(state, id);
            sum.words += 1;
            if id == model.unknown() {
                sum.unknown_words += 1;
                sum.unknown_log10 += f64::from(log10);
            } else {
                sum.known_log10 += f64::from(log10);
            }
        }
        if sum.words > self.words {
            sum.sentences += 1;
            sum.ends += u64::from(model.has_end());
            sum.known_log10 += f64::from(model.score_end(state));
            *self = sum;
        }
        Ok(())
    }

    /// Fails if no sentence had a word, since the perplexities would not be numbers.
    pub fn checked(self) -> Result<Self> {
        if self.words == 0 { Err(Error::NoText) } else { Ok(self) }
    }

    /// The log₁₀ probability of the whole text.
    pub fn log10(&self) -> f64 {
        self.known_log10 + self.unknown_log10
    }

    /// The perplexity over all words and the ends of sentences.
    pub fn with_unknown(&self) -> f64 {
        libm::exp10(-self.log10() / (self.words + self.ends) as f64)
    }

    /// The same without the unknown words, on whose cost tools disagree.
    pub fn without_unknown(&self) -> f64 {
        libm::exp10(-self.known_log10 / (self.words - self.unknown_words + self.ends) as f64)
    }
}
