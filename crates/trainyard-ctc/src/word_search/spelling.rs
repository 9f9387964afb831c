//! One spelling in which a vocabulary's tokens, a model's words and hotwords can be compared.
//!
//! It is in one letter case if the vocabulary or the model is. A space ends a word, and so does
//! punctuation that is part of none of the model's words.

use crate::vocabulary::Case;
use crate::{Error, Vocabulary, WordBoundary};

/// Punctuation that stands beside words. An apostrophe is part of its word.
const MARKS: &str = ".,;:!?\"()-–—…“”„«»¿¡、。，；：！？（）،؛؟।";

pub(super) struct Spelling {
    vocabulary: Vocabulary,
    /// The model's letter case, if it has only one and the vocabulary has both.
    fold: Option<Case>,
    breaks: Vec<char>,
    /// What each ASCII character becomes, if a token spells it alone and it does not end a word.
    letters: [Option<u8>; 128],
    tokens: Vec<Token>,
}

pub(super) struct Token {
    /// What the token adds to the text, with a space for a word boundary.
    pub written: Vec<u8>,
    /// The same in the common spelling.
    pub compared: Vec<u8>,
}

impl Spelling {
    pub fn new<'a>(vocabulary: &Vocabulary, model_words: impl Iterator<Item = &'a str>) -> Self {
        let mut breaks = Vec::from_iter(MARKS.chars());
        let (mut has_upper, mut has_lower) = (false, false);
        for word in model_words.filter(|word| !word.starts_with(['<', '['])) {
            has_upper = has_upper || word.contains(char::is_uppercase);
            has_lower = has_lower || word.contains(char::is_lowercase);
            if !word.chars().all(char::is_alphanumeric) && word.contains(char::is_alphanumeric) {
                breaks.retain(|&mark| !word.contains(mark));
            }
        }
        let fold = match (vocabulary.case(), has_upper, has_lower) {
            (None, true, false) => Some(Case::Upper),
            (None, false, true) => Some(Case::Lower),
            _ => None,
        };
        let vocabulary = vocabulary.clone();
        let mut this = Self { vocabulary, fold, breaks, letters: [None; 128], tokens: Vec::new() };
        let token = |written: &Vec<u8>| Token {
            compared: this.compared(written),
            written: written.clone(),
        };
        this.tokens = this.vocabulary.spellings().iter().map(token).collect();
        this.letters = std::array::from_fn(|byte| this.letter(byte as u8));
        this
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    #[inline]
    pub fn token(&self, label: u32) -> &Token {
        &self.tokens[label as usize]
    }

    /// Appends each word of `text` with a space after it, or fails if the tokens cannot spell it.
    pub fn push_words(&self, text: &str, key: &mut Vec<u8>) -> Result<(), Error> {
        for word in text.split_whitespace() {
            let start = key.len();
            let letter = |byte: u8| self.letters.get(usize::from(byte)).copied().flatten();
            key.extend(word.bytes().map_while(letter));
            if key.len() - start == word.len() {
                key.push(b' ');
                continue;
            }
            key.truncate(start);
            let written = self.written(word).or_else(|error| match self.fold {
                // Case will not matter, and a vocabulary of both may lack some capitals.
                Some(_) => self.written(&word.to_lowercase()).map_err(|_| error),
                None => Err(error),
            });
            let compared = self.compared(&written?);
            for part in compared.split(|&byte| byte == b' ').filter(|part| !part.is_empty()) {
                key.extend_from_slice(part);
                key.push(b' ');
            }
        }
        Ok(())
    }

    /// A word as the tokens would write it.
    fn written(&self, word: &str) -> Result<Vec<u8>, Error> {
        let lacks = |mark: char| {
            MARKS.contains(mark) && self.vocabulary.labels(mark.encode_utf8(&mut [0; 4])).is_err()
        };
        let labels = self.vocabulary.labels(word).or_else(|error| {
            let plain = word.replace(['‘', '’', 'ʼ'], "'").replace(lacks, " ");
            self.vocabulary.labels(&plain).map_err(|cause| match cause {
                Error::Unspellable { character, .. } => {
                    Error::Unspellable { word: word.to_owned(), character }
                }
                _ => error,
            })
        })?;
        let spellings = self.vocabulary.spellings();
        Ok(labels.iter().flat_map(|&label| spellings[label].iter().copied()).collect())
    }

    fn compared(&self, written: &[u8]) -> Vec<u8> {
        // A byte piece may be only part of a character.
        let Ok(text) = str::from_utf8(written) else { return written.to_vec() };
        let mut text =
            text.replace(|c: char| c.is_ascii_whitespace() || self.breaks.contains(&c), " ");
        if let Some(case) = self.fold {
            text = case.convert(&text);
        }
        if self.vocabulary.boundary() == WordBoundary::Unmarked {
            // Nothing shows where words end, so each character is one.
            text = text.chars().flat_map(|character| [character, ' ']).collect();
        }
        text.into_bytes()
    }

    fn letter(&self, byte: u8) -> Option<u8> {
        if !byte.is_ascii_alphanumeric() && byte != b'\'' {
            return None;
        }
        // Twice over, it must both begin a word and go on with one.
        let twice = self.written(&String::from_iter([char::from(byte); 2])).ok()?;
        let &[first, second] = twice.trim_ascii() else { return None };
        let is_token = self.vocabulary.spellings().iter().any(|token| token[..] == [first]);
        match self.compared(&[first])[..] {
            [letter] if is_token && first == second => Some(letter),
            _ => None,
        }
    }
}
