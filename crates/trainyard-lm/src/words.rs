//! A model's words, numbered in the order in which they came.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Error, Result, limits};

/// A word's place among [`Model::words`](crate::Model::words).
pub type WordId = u32;

pub(crate) const START: &str = "<s>";
pub(crate) const END: &str = "</s>";
pub(crate) const UNKNOWN: &str = "<unk>";
pub(crate) const UPPER_UNKNOWN: &str = "<UNK>";

#[derive(Clone)]
pub(crate) struct Words {
    text: String,
    /// Where each word starts in `text`, and where the last one ends.
    bounds: Vec<usize>,
    index: HashTable<Entry>,
    hasher: RandomState,
}

/// Most words are short, and are told apart by this alone, without a visit to their text.
#[derive(Clone, Copy)]
struct Entry {
    packed: u64,
    length: u32,
    id: WordId,
}

const PACKED_BYTES: usize = size_of::<u64>();

/// With its length, this identifies a word of up to eight bytes.
#[inline]
fn pack(word: &[u8]) -> u64 {
    if let (Some(&head), Some(&tail)) = (word.first_chunk(), word.last_chunk()) {
        return u64::from(u32::from_le_bytes(head)) << 32 | u64::from(u32::from_le_bytes(tail));
    }
    let [first, .., last] = *word else { return word.first().map_or(0, |&only| only.into()) };
    u32::from_le_bytes([first, word[1], last, 0]).into()
}

#[inline]
fn hash(hasher: &RandomState, word: &[u8], packed: u64) -> u64 {
    if word.len() <= PACKED_BYTES { hasher.hash_one(packed) } else { hasher.hash_one(word) }
}

impl Words {
    pub(crate) fn with_capacity(words: usize) -> Self {
        let (index, hasher) = (HashTable::with_capacity(words), RandomState::default());
        Self { text: String::new(), bounds: vec![0], index, hasher }
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub(crate) fn get(&self, id: WordId) -> &str {
        &self.text[self.bounds[id as usize]..self.bounds[id as usize + 1]]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.bounds.windows(2).map(|bounds| &self.text[bounds[0]..bounds[1]])
    }

    #[inline]
    pub(crate) fn find(&self, word: &[u8]) -> Option<WordId> {
        let packed = pack(word);
        let is_word = |entry: &Entry| {
            entry.packed == packed
                && entry.length as usize == word.len()
                && (word.len() <= PACKED_BYTES || self.get(entry.id).as_bytes() == word)
        };
        self.index.find(hash(&self.hasher, word, packed), is_word).map(|entry| entry.id)
    }

    /// Adds a word that is not there yet.
    pub(crate) fn push(&mut self, word: &str) -> Result<WordId> {
        Error::check(self.len() + 1, limits::WORDS, "different words")?;
        Error::check(word.len(), limits::WORD_BYTES, "bytes in a word")?;
        let (id, packed) = (self.len() as WordId, pack(word.as_bytes()));
        self.text.push_str(word);
        self.bounds.push(self.text.len());
        let Self { text, bounds, index, hasher } = self;
        let hash_of = |entry: &Entry| {
            let word = &text.as_bytes()[bounds[entry.id as usize]..][..entry.length as usize];
            hash(hasher, word, entry.packed)
        };
        let entry = Entry { packed, length: word.len() as u32, id };
        index.insert_unique(hash_of(&entry), entry, hash_of);
        Ok(id)
    }

    /// The word that stands for all others. Beside `<unk>`, `<UNK>` is a word like any other.
    pub(crate) fn unknown(&self) -> Option<WordId> {
        self.find(UNKNOWN.as_bytes()).or_else(|| self.find(UPPER_UNKNOWN.as_bytes()))
    }
}
