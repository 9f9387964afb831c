//! From a text as it is written to the text that is compared.

use std::borrow::Cow;
use std::sync::Arc;

use super::spellings::{Spellings, Summary};
use super::{Folding, normalize, plain, scripts, whisper};
use crate::{Error, Normalize, Options, Unit};

#[derive(Clone, Debug)]
pub(super) struct Form {
    normalizer: Normalize,
    folding: Folding,
    spellings: Option<Arc<Spellings>>,
    splits_han: bool,
    drops_spaces: bool,
}

impl Form {
    pub fn new(options: &Options) -> Self {
        Self {
            normalizer: options.normalize,
            folding: Folding::of_text(options),
            spellings: None,
            splits_han: options.unit == Unit::Mixed,
            drops_spaces: options.ignore_spaces,
        }
    }

    pub fn with_spellings(
        &self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, Error> {
        let spellings = Spellings::new(
            pairs,
            |phrase| self.words(phrase, None).into_owned(),
            |replacement| match self.normalizer {
                Normalize::Whisper | Normalize::WhisperBasic => {
                    normalize(&replacement.to_lowercase(), self.folding).into_owned()
                }
                Normalize::Plain => normalize(replacement, Folding::Unicode).into_owned(),
                Normalize::None => normalize(replacement, self.folding).into_owned(),
            },
        )?;
        Ok(Self { spellings: Some(Arc::new(spellings)), ..*self })
    }

    pub fn spellings(&self) -> Option<Summary> {
        self.spellings.as_ref().map(|spellings| spellings.summary())
    }

    /// Whether ASCII with single spaces is compared as it stands.
    #[inline]
    pub fn keeps_ascii(&self) -> bool {
        self.keeps_words() && self.folding == Folding::None
    }

    #[inline]
    fn keeps_words(&self) -> bool {
        self.normalizer == Normalize::None
            && self.spellings.is_none()
            && !(self.splits_han | self.drops_spaces)
    }

    /// Text with one space between words, or with none if spaces are ignored.
    #[inline]
    pub fn of<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.keeps_words() { normalize(text, self.folding) } else { self.rewritten(text) }
    }

    fn rewritten<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = self.words(text, self.spellings.as_deref());
        if self.splits_han && !text.is_ascii() {
            Cow::Owned(scripts::split_han(&text))
        } else if self.drops_spaces && text.contains(' ') {
            Cow::Owned(text.replace(' ', ""))
        } else {
            text
        }
    }

    fn words<'a>(&self, text: &'a str, spellings: Option<&Spellings>) -> Cow<'a, str> {
        // Whisper's output is not always in NFC or in lower case, and stays so unless that is asked.
        let folded = |text: String| match self.folding {
            Folding::None => Cow::Owned(text),
            folding => Cow::Owned(normalize(&text, folding).into_owned()),
        };
        let text = match self.normalizer {
            Normalize::None => normalize(text, self.folding),
            Normalize::Plain => plain::normalize(text),
            Normalize::WhisperBasic => folded(whisper::basic(text)),
            Normalize::Whisper => return folded(whisper::english(text, spellings)),
        };
        spellings.and_then(|spellings| spellings.apply(&text)).map_or(text, Cow::Owned)
    }
}
