//! Counts every n-gram of a text, up to the order.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use trainyard_base::prefetch;

use crate::table::AHEAD;
use crate::words::{END, START, UNKNOWN, UPPER_UNKNOWN, Words};
use crate::{Error, Result, WordId, limits, sentence};

pub(super) const UNKNOWN_ID: WordId = 0;
pub(super) const START_ID: WordId = 1;
pub(super) const END_ID: WordId = 2;
/// Tokens that are counted together, one order after another.
const BATCH_TOKENS: usize = 1 << 14;
const NONE: u32 = u32::MAX;

/// An n-gram. A unigram's place is its word's id, and its context and suffix are 0.
#[derive(Clone, Copy)]
pub(super) struct Ngram {
    /// The places, in the order below, of this n-gram without its last and its first word.
    pub(super) context: u32,
    pub(super) suffix: u32,
    pub(super) word: WordId,
    pub(super) count: u32,
}

/// The words of a text, and its n-grams of each order as they first appeared.
pub(super) struct Counted {
    pub(super) words: Words,
    pub(super) orders: Vec<Vec<Ngram>>,
}

pub(super) struct Counts {
    words: Words,
    unigrams: Vec<Ngram>,
    longer: Vec<Tally>,
    /// Whole sentences, with their markers, that are yet to be counted.
    waiting: Vec<WordId>,
    tokens: usize,
    /// For each waiting token, the place of the n-gram that it ends, in two orders.
    places: [Vec<u32>; 2],
}

impl Counts {
    pub(super) fn new(order: usize) -> Result<Self> {
        let mut words = Words::with_capacity(0);
        for marker in [UNKNOWN, START, END] {
            words.push(marker)?;
        }
        let longer = (1..order).map(|_| Tally::new()).collect();
        let (unigrams, waiting, places) = Default::default();
        Ok(Self { words, unigrams, longer, waiting, tokens: 0, places })
    }

    pub(super) fn add(&mut self, sentence: &str) -> Result<()> {
        let start = self.waiting.len();
        let added = self.push_tokens(sentence);
        if !matches!(added, Ok(1..)) {
            self.waiting.truncate(start);
        }
        added?;
        if self.waiting.len() >= BATCH_TOKENS { self.count_waiting() } else { Ok(()) }
    }

    /// Returns the number of words.
    fn push_tokens(&mut self, sentence: &str) -> Result<usize> {
        let mut count = 0;
        self.waiting.push(START_ID);
        for word in sentence::words(sentence)? {
            self.waiting.push(match self.words.find(word.as_bytes()) {
                Some(id) => id,
                None if word == UPPER_UNKNOWN => UNKNOWN_ID,
                None => self.words.push(word)?,
            });
            count += 1;
        }
        self.waiting.push(END_ID);
        Ok(count)
    }

    fn count_waiting(&mut self) -> Result<()> {
        self.tokens = self.tokens.saturating_add(self.waiting.len());
        Error::check(self.tokens, limits::TOKENS, "words and sentence marks in a text")?;
        let new_ids = self.unigrams.len() as WordId..self.words.len() as WordId;
        self.unigrams.extend(new_ids.map(|word| Ngram { context: 0, suffix: 0, word, count: 0 }));
        for &token in self.waiting.iter().filter(|&&token| token != START_ID) {
            self.unigrams[token as usize].count += 1;
        }
        let [shorter, longer] = &mut self.places;
        shorter.clone_from(&self.waiting);
        let mut ngrams = self.unigrams.len();
        for tally in &mut self.longer {
            tally.count(&self.waiting, shorter, longer);
            std::mem::swap(shorter, longer);
            ngrams += tally.ngrams.len();
            Error::check(ngrams, limits::NGRAMS, "n-grams")?;
        }
        self.waiting.clear();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Counted> {
        self.count_waiting()?;
        if self.tokens == 0 {
            return Err(Error::NoText);
        }
        let longer = self.longer.into_iter().map(|tally| tally.ngrams);
        let orders = [self.unigrams].into_iter().chain(longer).collect();
        Ok(Counted { words: self.words, orders })
    }
}

/// The n-grams of one order. The index is written out here so that it can be prefetched.
struct Tally {
    ngrams: Vec<Ngram>,
    /// Places in `ngrams`, by linear probing. Its length is a power of two, and half is free.
    index: Vec<u32>,
    hasher: RandomState,
}

impl Tally {
    fn new() -> Self {
        Self { ngrams: Vec::new(), index: vec![NONE], hasher: RandomState::default() }
    }

    #[inline]
    fn home(&self, context: u32, word: WordId) -> usize {
        self.hasher.hash_one((context, word)) as usize & (self.index.len() - 1)
    }

    #[inline]
    fn after(&self, slot: usize) -> usize {
        (slot + 1) & (self.index.len() - 1)
    }

    /// Counts the n-gram that each token ends, and gives their places, from those one word shorter.
    fn count(&mut self, tokens: &[WordId], shorter: &[u32], places: &mut Vec<u32>) {
        self.reserve(tokens.len());
        places.clear();
        places.resize(tokens.len(), NONE);
        for at in 1..tokens.len() {
            if at + 2 * AHEAD < tokens.len() {
                let home = |at: usize| self.home(shorter[at - 1], tokens[at]);
                prefetch::to_first_level(&self.index[home(at + 2 * AHEAD)]);
                if let Some(ngram) = self.ngrams.get(self.index[home(at + AHEAD)] as usize) {
                    prefetch::to_first_level(ngram);
                }
            }
            let (context, suffix, word) = (shorter[at - 1], shorter[at], tokens[at]);
            // No n-gram reaches back past the start of its sentence.
            if word != START_ID && context != NONE {
                places[at] = self.count_one(Ngram { context, suffix, word, count: 1 });
            }
        }
    }

    #[inline]
    fn count_one(&mut self, ngram: Ngram) -> u32 {
        let mut slot = self.home(ngram.context, ngram.word);
        while let Some(found) = self.ngrams.get_mut(self.index[slot] as usize) {
            if (found.context, found.word) == (ngram.context, ngram.word) {
                found.count += 1;
                return self.index[slot];
            }
            slot = self.after(slot);
        }
        self.index[slot] = self.ngrams.len() as u32;
        self.ngrams.push(ngram);
        self.index[slot]
    }

    fn reserve(&mut self, more: usize) {
        let slots = 2 * (self.ngrams.len() + more);
        if slots <= self.index.len() {
            return;
        }
        // Freed first, so that the two are never held together.
        self.index = Vec::new();
        self.index = vec![NONE; slots.next_power_of_two()];
        for (place, ngram) in self.ngrams.iter().enumerate() {
            if let Some(later) = self.ngrams.get(place + AHEAD) {
                prefetch::to_first_level(&self.index[self.home(later.context, later.word)]);
            }
            let mut slot = self.home(ngram.context, ngram.word);
            while self.index[slot] != NONE {
                slot = self.after(slot);
            }
            self.index[slot] = place as u32;
        }
    }
}
