//! A short list of words, in which nearly all words of a text are looked up in vain.

use foldhash::HashMap;

pub(super) struct Lexicon<T> {
    /// For each first and last letter, a bit for each length that a listed word has.
    lengths: [[u16; 32]; 32],
    words: HashMap<String, T>,
}

impl<T: Copy> Lexicon<T> {
    pub fn new(entries: impl IntoIterator<Item = (impl Into<String>, T)>) -> Self {
        let words: HashMap<String, T> =
            entries.into_iter().map(|(word, meaning)| (word.into(), meaning)).collect();
        let mut lengths = [[0; 32]; 32];
        for (first, last, length) in words.keys().map(|word| outline(word.as_bytes())) {
            lengths[first][last] |= length;
        }
        Self { lengths, words }
    }

    /// The word must not be empty.
    #[inline(always)]
    pub fn get(&self, word: &str) -> Option<T> {
        let (first, last, length) = outline(word.as_bytes());
        if self.lengths[first][last] & length == 0 { None } else { self.words.get(word).copied() }
    }
}

#[inline(always)]
fn outline(word: &[u8]) -> (usize, usize, u16) {
    (usize::from(word[0] % 32), usize::from(word[word.len() - 1] % 32), 1 << (word.len() % 16))
}
