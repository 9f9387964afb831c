//! One side of a corpus, as the tokens that are compared.

use std::borrow::Cow;

use super::steps::{self, Step};
use crate::text::tokens;
use crate::{Error, Stop, Unit};

/// The references or the hypotheses. Text that needs no change is borrowed.
#[derive(Clone, Debug)]
pub struct Sentences<'a>(Held<'a>);

#[derive(Clone, Debug)]
enum Held<'a> {
    /// Words have exactly one space between them.
    Texts(Vec<Cow<'a, str>>, Unit),
    Tokens(Vec<Vec<&'a str>>),
}

impl<'a> Sentences<'a> {
    /// Takes the texts through the steps, and splits them at U+0020.
    ///
    /// As in jiwer, no text at all counts as one empty sentence.
    pub fn words(
        texts: impl IntoIterator<Item = &'a str>,
        steps: &[Step],
        stop: Stop,
    ) -> Result<Self, Error> {
        Self::split(texts, steps, Unit::Word, stop)
    }

    /// Like [`words`](Self::words), with each code point a token.
    pub fn letters(
        texts: impl IntoIterator<Item = &'a str>,
        steps: &[Step],
        stop: Stop,
    ) -> Result<Self, Error> {
        Self::split(texts, steps, Unit::Char, stop)
    }

    /// Sentences that are split already.
    pub fn from_tokens(sentences: Vec<Vec<&'a str>>) -> Self {
        Self(Held::Tokens(sentences))
    }

    /// Each sentence's tokens.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = impl Iterator<Item = &str>> {
        (0..self.len()).map(|index| self.get(index).tokens())
    }

    fn split(
        texts: impl IntoIterator<Item = &'a str>,
        steps: &[Step],
        unit: Unit,
        stop: Stop,
    ) -> Result<Self, Error> {
        let mut texts = steps::apply(texts, steps, unit == Unit::Word, stop)?;
        if texts.is_empty() {
            texts.push(Cow::Borrowed(""));
        }
        Ok(Self(Held::Texts(texts, unit)))
    }

    pub(super) fn len(&self) -> usize {
        match &self.0 {
            Held::Texts(texts, _) => texts.len(),
            Held::Tokens(sentences) => sentences.len(),
        }
    }

    pub(super) fn length(&self, index: usize) -> usize {
        match &self.0 {
            Held::Texts(texts, _) => texts[index].len(),
            Held::Tokens(sentences) => sentences[index].len(),
        }
    }

    pub(super) fn get(&self, index: usize) -> Sentence<'_> {
        match &self.0 {
            Held::Texts(texts, unit) => Sentence::Text(&texts[index], *unit),
            Held::Tokens(sentences) => Sentence::Tokens(&sentences[index]),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sentence<'a> {
    Text(&'a str, Unit),
    Tokens(&'a [&'a str]),
}

impl<'a> Sentence<'a> {
    pub fn tokens(self) -> impl Iterator<Item = &'a str> {
        let (text, unit, ready) = match self {
            Self::Text(text, unit) => (text, unit, &[][..]),
            Self::Tokens(ready) => ("", Unit::Word, ready),
        };
        tokens(text, unit).chain(ready.iter().copied())
    }
}
