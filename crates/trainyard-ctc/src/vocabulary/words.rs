//! Words with their frames and confidence.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Vocabulary;
use crate::{Error, Float, Scores, TokenSpan, WordTime, forced_align};

/// One word, and the frames from its first token to its last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WordSpan {
    /// The word.
    pub text: String,
    /// Its frames, without the blanks and separators around it.
    pub frames: Range<usize>,
    /// The mean probability over the frames of its tokens.
    pub confidence: f64,
}

impl Vocabulary {
    /// Groups decoded or aligned tokens into the words of [`Self::text`].
    pub fn words(&self, tokens: &[TokenSpan]) -> Result<Vec<WordSpan>, Error> {
        let (mut words, mut text, mut first) = (Vec::new(), Vec::new(), 0);
        let mut end_word = |text: &mut Vec<u8>, tokens: &[TokenSpan]| {
            if !text.is_empty() {
                words.push(self.word(String::from_utf8_lossy(text).into_owned(), tokens));
                text.clear();
            }
        };
        let mut end = 0;
        for (position, token) in tokens.iter().enumerate() {
            for &byte in self.spelling(position, token.label)? {
                if byte.is_ascii_whitespace() {
                    end_word(&mut text, &tokens[first..end]);
                } else {
                    first = if text.is_empty() { position } else { first };
                    end = position + 1;
                    text.push(byte);
                }
            }
        }
        end_word(&mut text, &tokens[first..end]);
        Ok(words)
    }

    /// Checks the scores' width and finds each word of `text` in them, by [`forced_align`].
    ///
    /// The words are returned as they were written, whatever tokens spell them. Punctuation that
    /// the vocabulary lacks takes no time, and is left out where it stands alone.
    pub fn align<F: Float>(
        &self,
        scores: Scores<'_, F>,
        text: &str,
    ) -> Result<Vec<WordSpan>, Error> {
        self.check(scores)?;
        let (mut words, mut labels) = (Vec::new(), Vec::new());
        for word in text.split_whitespace() {
            let start = labels.len();
            self.push_spoken(word, &mut labels)?;
            if labels.len() > start {
                words.push((word, start..labels.len()));
            }
        }
        self.prefer_separator(scores, &mut labels)?;
        let tokens = forced_align(scores, &labels, self.blank)?.tokens;
        Ok(words
            .into_iter()
            .map(|(word, labels)| self.word(word.to_owned(), &tokens[labels]))
            .collect())
    }

    fn word(&self, text: String, tokens: &[TokenSpan]) -> WordSpan {
        let spelling = tokens.iter().filter(|token| !self.letters(token.label).is_empty());
        let WordTime { frames, confidence } =
            WordTime::of(spelling).unwrap_or(WordTime { frames: 0..0, confidence: 0.0 });
        WordSpan { text, frames, confidence }
    }
}
