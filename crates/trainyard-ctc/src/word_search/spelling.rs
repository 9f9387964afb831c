//! One spelling in which a vocabulary's tokens, a model's words and hotwords can be compared.
//!
//! It is in one letter case if the vocabulary or the model is. A space ends a word, and so does
//! punctuation that the model's words lack. In a script without spaces each character is a word,
//! unless the model has longer ones.

use trainyard_score::is_unspaced;

use super::census::{Census, MARKS};
use crate::vocabulary::Case;
use crate::{Error, Vocabulary, WordBoundary};

pub(super) struct Spelling {
    vocabulary: Vocabulary,
    /// The model's letter case, if it has only one and the vocabulary has both.
    fold: Option<Case>,
    breaks: Vec<char>,
    /// Whether a character is a word of its own.
    stands_alone: fn(char) -> bool,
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
    pub fn new(vocabulary: &Vocabulary, census: &Census) -> Self {
        let mut this = Self {
            vocabulary: vocabulary.clone(),
            fold: census.case().filter(|_| vocabulary.case().is_none()),
            breaks: MARKS.chars().filter(|&mark| !census.has_mark(mark)).collect(),
            stands_alone: match vocabulary.boundary() {
                WordBoundary::Unmarked => |_| true,
                _ if census.has_unspaced_words() => |_| false,
                _ => is_unspaced,
            },
            letters: [None; 128],
            tokens: Vec::new(),
        };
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
        let Ok(text) = str::from_utf8(written) else { return self.compared_byte(written) };
        let folded = self.fold.map(|case| case.convert(text));
        let mut compared = String::with_capacity(text.len());
        for character in folded.as_deref().unwrap_or(text).chars() {
            if character.is_ascii_whitespace() || self.breaks.contains(&character) {
                compared.push(' ');
            } else if (self.stands_alone)(character) {
                compared.extend([' ', character, ' ']);
            } else {
                compared.push(character);
            }
        }
        compared.into_bytes()
    }

    /// A piece that is one byte of a character. The first byte tells a Han character from others.
    fn compared_byte(&self, piece: &[u8]) -> Vec<u8> {
        match piece {
            &[first @ 0xe4..=0xe9] if (self.stands_alone)('一') => vec![b' ', first],
            _ => piece.to_vec(),
        }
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
