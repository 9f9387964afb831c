//! Scores of whole sentences and texts.

use std::str::SplitWhitespace;

use crate::table::LOG10;
use crate::words::{END, START};
use crate::{Error, Model, Result, WordId};

/// Room for this many saves most sentences from growing a vector.
const USUAL_WORDS: usize = 32;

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
        self.score_ids(&self.ids_of(text.split_whitespace(), bounds), bounds)
    }

    /// The words' ids, between those of the markers that `bounds` asks for and the model has.
    fn ids_of<'a>(&self, words: impl Iterator<Item = &'a str>, bounds: Bounds) -> Vec<WordId> {
        let mut keys = Vec::with_capacity(USUAL_WORDS);
        keys.extend(words.map(|word| self.words.key(word.as_bytes())));
        let ids = keys.iter().map(|key| self.words.search(key).unwrap_or(self.unknown()));
        let (start, end) = (self.start.filter(|_| bounds.start), self.end.filter(|_| bounds.end));
        start.into_iter().chain(ids).chain(end).collect()
    }

    /// What [`Model::score`] gives word by word, to the bit. This goes order by order, where no
    /// search waits for another's result, so that their memory is fetched side by side.
    fn score_ids(&self, ids: &[WordId], bounds: Bounds) -> Vec<f32> {
        let mut scores = Vec::from_iter(ids.iter().map(|&id| self.unigrams[id as usize].log10));
        // The slot of each n-gram of the order below, and the position of the word after it.
        let mut contexts = Vec::from_iter(ids.iter().copied().zip(1..ids.len()));
        for (length, table) in (1..).zip(&self.tables) {
            contexts.iter().for_each(|&(slot, next)| table.prefetch_tags((slot, ids[next])));
            contexts.iter().for_each(|&(slot, next)| table.prefetch_slot((slot, ids[next])));
            contexts.retain_mut(|(slot, next)| {
                let Ok(found) = table.search(*slot, ids[*next]) else {
                    scores[*next] += self.back_off(length, *slot).0;
                    return false;
                };
                scores[*next] = table.number(found, LOG10);
                (*slot, *next) = (found, *next + 1);
                *next < ids.len()
            });
        }
        if bounds.start && self.start.is_some() {
            scores.remove(0);
        }
        if bounds.end && self.end.is_none() {
            scores.push(0.0);
        }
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
        let ids = model.ids_of(words(sentence)?, Bounds::SENTENCE);
        let scores = model.score_ids(&ids, Bounds::SENTENCE);
        let Some((&end, of_words @ [_, ..])) = scores.split_last() else { return Ok(()) };
        let first_word = usize::from(model.start.is_some());
        for (&id, &log10) in ids[first_word..].iter().zip(of_words) {
            if id == model.unknown() {
                self.unknown_words += 1;
                self.unknown_log10 += f64::from(log10);
            } else {
                self.known_log10 += f64::from(log10);
            }
        }
        self.words += of_words.len() as u64;
        self.sentences += 1;
        self.ends += u64::from(model.end.is_some());
        self.known_log10 += f64::from(end);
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
