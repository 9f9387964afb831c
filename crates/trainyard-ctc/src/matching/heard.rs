//! What the model heard, by each frame's best class.

use std::ops::Range;

use super::units::is_unspaced;
use crate::{Error, Float, Scores, TokenSpan, Vocabulary, WordBoundary, greedy_tokens};

pub(super) struct Heard {
    /// Only those that spell something.
    pub tokens: Vec<TokenSpan>,
    /// The tokens of each word.
    pub words: Vec<Range<usize>>,
    /// How many bytes the tokens before each one spell, and then all of them.
    letters_before: Vec<usize>,
    /// The frames that a letter takes in running speech. It stands in for the length of a frame.
    pub pace: f64,
    pub frames: usize,
}

impl Heard {
    pub fn new<F: Float>(vocabulary: &Vocabulary, scores: Scores<'_, F>) -> Result<Self, Error> {
        let (mut tokens, mut words) = (Vec::new(), Vec::<Range<usize>>::new());
        let (mut letters_before, mut is_ended) = (vec![0], true);
        for token in greedy_tokens(scores, vocabulary.blank())? {
            let letters = vocabulary.letters(token.label);
            let (begins, ends) = vocabulary.word_marks(token.label);
            if letters.is_empty() {
                is_ended |= ends;
                continue;
            }
            let is_alone = vocabulary.boundary() == WordBoundary::Unmarked
                || str::from_utf8(letters).is_ok_and(|letters| letters.contains(is_unspaced));
            match words.last_mut() {
                Some(word) if !(is_ended || begins || is_alone) => word.end += 1,
                _ => words.push(tokens.len()..tokens.len() + 1),
            }
            is_ended = ends || is_alone;
            letters_before.push(letters_before[tokens.len()] + letters.len());
            tokens.push(token);
        }
        let mut heard = Self { tokens, words, letters_before, pace: 1.0, frames: scores.frames() };
        heard.pace = heard.measure_pace();
        Ok(heard)
    }

    /// The slowest tenth of the tokens are taken to be followed by pauses.
    fn measure_pace(&self) -> f64 {
        let step = |index: usize| {
            let frames = self.tokens[index].frames.start - self.tokens[index - 1].frames.start;
            (frames, self.letters(index - 1..index))
        };
        let mut steps = Vec::from_iter((1..self.tokens.len()).map(step));
        steps.sort_unstable();
        steps.truncate(steps.len() * 9 / 10);
        let frames: usize = steps.iter().map(|&(frames, _)| frames).sum();
        let letters: usize = steps.iter().map(|&(_, letters)| letters).sum();
        // Where little is heard, lean to the three frames of wav2vec 2.0.
        (frames + 3) as f64 / (letters + 1) as f64
    }

    /// How many bytes these tokens spell. A byte is about a sound in most scripts.
    pub fn letters(&self, tokens: Range<usize>) -> usize {
        self.letters_before[tokens.end] - self.letters_before[tokens.start]
    }

    /// The frames of one token or more.
    pub fn frames_of(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].frames.start..self.tokens[tokens.end - 1].frames.end
    }

    /// The tokens that lie wholly in `frames`.
    pub fn tokens_in(&self, frames: &Range<usize>) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.frames.start < frames.start);
        let end = self.tokens.partition_point(|token| token.frames.end <= frames.end);
        first..end.max(first)
    }

    /// The words that lie wholly in `frames`.
    pub fn words_in(&self, frames: &Range<usize>) -> &[Range<usize>] {
        let tokens = self.tokens_in(frames);
        let first = self.words.partition_point(|word| word.start < tokens.start);
        let end = self.words.partition_point(|word| word.end <= tokens.end);
        &self.words[first..end.max(first)]
    }
}
