//! A model's words, numbered in the order in which they came.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use trainyard_base::prefetch;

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
    /// Searched by linear probing, so that it can be prefetched. Its length is a power of two.
    index: Vec<Entry>,
    hasher: RandomState,
}

/// Most words are short, and are told apart by this alone, without a visit to their text.
#[derive(Clone, Copy)]
struct Entry {
    packed: u64,
    length: u32,
    id: WordId,
}

/// No word is empty.
const FREE: Entry = Entry { packed: 0, length: 0, id: 0 };

/// A word that is ready to be looked up.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    pub(crate) word: &'a [u8],
    packed: u64,
    home: usize,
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

/// A third of the index stays free, at least.
fn slots_for(words: usize) -> usize {
    (words + words / 2 + 1).next_power_of_two()
}

impl Words {
    pub(crate) fn with_capacity(words: usize) -> Self {
        let (index, hasher) = (vec![FREE; slots_for(words)], RandomState::default());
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
        self.search(&self.key(word)).ok()
    }

    /// Also asks for the memory that [`search`](Self::search) will need.
    #[inline]
    pub(crate) fn key<'a>(&self, word: &'a [u8]) -> Key<'a> {
        let packed = pack(word);
        let is_short = word.len() <= PACKED_BYTES;
        let hash = if is_short { self.hasher.hash_one(packed) } else { self.hasher.hash_one(word) };
        let home = hash as usize & (self.index.len() - 1);
        prefetch::to_first_level(&self.index[home]);
        Key { word, packed, home }
    }

    /// The word's id, or else the free slot where it belongs.
    #[inline(always)]
    pub(crate) fn search(&self, &Key { word, packed, home }: &Key) -> Result<WordId, usize> {
        let mut slot = home;
        loop {
            let entry = &self.index[slot];
            if entry.length == FREE.length {
                return Err(slot);
            }
            if (entry.packed, entry.length as usize) == (packed, word.len())
                && (word.len() <= PACKED_BYTES || self.get(entry.id).as_bytes() == word)
            {
                return Ok(entry.id);
            }
            slot = (slot + 1) & (self.index.len() - 1);
        }
    }

    /// Adds a word that is neither empty nor there yet.
    pub(crate) fn push(&mut self, word: &str) -> Result<WordId> {
        Error::check(self.len() + 1, limits::WORDS, "different words")?;
        Error::check(word.len(), limits::WORD_BYTES, "bytes in a word")?;
        let id = self.len() as WordId;
        self.text.push_str(word);
        self.bounds.push(self.text.len());
        if slots_for(self.len()) > self.index.len() {
            self.index = vec![FREE; slots_for(self.len())];
            (0..id).for_each(|earlier| self.enter(earlier));
        }
        self.enter(id);
        Ok(id)
    }

    fn enter(&mut self, id: WordId) {
        let key = self.key(self.get(id).as_bytes());
        let entry = Entry { packed: key.packed, length: key.word.len() as u32, id };
        if let Err(free) = self.search(&key) {
            self.index[free] = entry;
        }
    }

    /// The word that stands for all others. Beside `<unk>`, `<UNK>` is a word like any other.
    pub(crate) fn unknown(&self) -> Option<WordId> {
        self.find(UNKNOWN.as_bytes()).or_else(|| self.find(UPPER_UNKNOWN.as_bytes()))
    }
}
