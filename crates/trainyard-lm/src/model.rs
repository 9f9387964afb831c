//! Looking up a word after a context.

use std::fmt;

use crate::WordId;
use crate::table::{BACKOFF, LOG10, SUFFIX, Table, WORD};
use crate::words::{END, START, Words};

/// An n-gram model with back-off. It never changes, so threads can share it.
#[derive(Clone)]
pub struct Model {
    pub(crate) words: Words,
    pub(crate) unigrams: Vec<Weights>,
    /// Bigrams, trigrams and so on. Every n-gram's context is in the model too.
    pub(crate) tables: Vec<Table>,
    unknown: WordId,
    pub(crate) start: Option<WordId>,
    pub(crate) end: Option<WordId>,
}

/// An n-gram's two numbers, both logarithms to base 10.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Weights {
    pub(crate) log10: f32,
    pub(crate) backoff: f32,
}

/// What a model remembers of the words so far, in four bytes. Equal states give equal scores.
///
/// It has a meaning only for the model that gave it; another model may panic on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(pub(crate) u32);

impl State {
    /// No context: the next word gets its unigram's probability.
    pub const EMPTY: Self = Self(u32::MAX);
}

impl Model {
    /// `unknown` must be `words.unknown()`.
    pub(crate) fn new(words: Words, unigrams: Vec<Weights>, unknown: WordId) -> Self {
        let (start, end) = (words.find(START.as_bytes()), words.find(END.as_bytes()));
        Self { words, unigrams, tables: Vec::new(), unknown, start, end }
    }

    /// The number of words in the longest n-grams.
    pub fn order(&self) -> usize {
        self.tables.len() + 1
    }

    /// The numbers of unigrams, bigrams and so on.
    pub fn counts(&self) -> Vec<usize> {
        let longer = self.tables.iter().map(|table| table.len);
        [self.unigrams.len()].into_iter().chain(longer).collect()
    }

    /// Every word, in the order of their ids. The markers are among them.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.words.iter()
    }

    /// The word with this id.
    ///
    /// # Panics
    ///
    /// If the id is not one of this model's.
    pub fn word(&self, id: WordId) -> &str {
        self.words.get(id)
    }

    /// The id of a word that the model knows, in exactly this spelling.
    #[inline]
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.words.find(word.as_bytes())
    }

    /// The id of a word, or else [`unknown`](Self::unknown).
    #[inline]
    pub fn id_or_unknown(&self, word: &str) -> WordId {
        self.id(word).unwrap_or(self.unknown)
    }

    /// The id of `<unk>`, which stands for every word that the model lacks.
    pub fn unknown(&self) -> WordId {
        self.unknown
    }

    /// Whether this is `<s>`, `</s>` or `<unk>`, which nobody says.
    pub fn is_marker(&self, id: WordId) -> bool {
        [Some(self.unknown), self.start, self.end].contains(&Some(id))
    }

    /// The state at the start of a sentence.
    pub fn start(&self) -> State {
        self.start.map_or(State::EMPTY, |start| self.after_unigram(start))
    }

    /// The log₁₀ probability of `word` in `state`, and the state after it.
    ///
    /// # Panics
    ///
    /// If the id is not one of this model's.
    #[inline]
    pub fn score(&self, state: State, word: WordId) -> (f32, State) {
        let Some((length, slot)) = self.place_of(state) else {
            return (self.unigrams[word as usize].log10, self.after_unigram(word));
        };
        let table = &self.tables[length - 1];
        match table.search(slot, word) {
            Ok(found) if length < self.tables.len() => {
                (table.number(found, LOG10), State(table.first_node + found))
            }
            // An n-gram of the highest order is no context.
            Ok(found) => {
                let (_, shorter) = self.back_off(length, slot);
                (table.number(found, LOG10), self.score(shorter, word).1)
            }
            Err(_) => {
                let (backoff, shorter) = self.back_off(length, slot);
                let (log10, next) = self.score(shorter, word);
                (log10 + backoff, next)
            }
        }
    }

    /// The log₁₀ probability that the sentence ends in `state`. It is 0 in a model without `</s>`.
    pub fn score_end(&self, state: State) -> f32 {
        self.end.map_or(0.0, |end| self.score(state, end).0)
    }

    #[inline]
    fn after_unigram(&self, word: WordId) -> State {
        if self.tables.is_empty() { State::EMPTY } else { State(word) }
    }

    /// The number of words in a state, and its slot among the n-grams of that length.
    #[inline]
    fn place_of(&self, State(node): State) -> Option<(usize, u32)> {
        if (node as usize) < self.unigrams.len() {
            return Some((1, node));
        }
        if node == State::EMPTY.0 {
            return None;
        }
        let index = self.tables.iter().rposition(|table| table.first_node <= node)?;
        Some((index + 2, node - self.tables[index].first_node))
    }

    /// What it costs to forget a context's oldest word, and the state that is left.
    #[inline]
    pub(crate) fn back_off(&self, length: usize, slot: u32) -> (f32, State) {
        if length == 1 {
            return (self.unigrams[slot as usize].backoff, State::EMPTY);
        }
        let fields = self.tables[length - 2].slot(slot);
        let suffix = if length == 2 { fields[WORD] } else { fields[SUFFIX] };
        (f32::from_bits(fields[BACKOFF]), State(suffix))
    }

    pub(crate) fn nodes(&self) -> usize {
        self.unigrams.len() + self.tables.iter().map(Table::slots).sum::<usize>()
    }

    /// Numbers the nodes, once no table will change its size.
    pub(crate) fn number_nodes(&mut self) {
        let mut nodes = self.unigrams.len();
        for table in &mut self.tables {
            table.first_node = nodes as u32;
            nodes += table.slots();
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Model").field("counts", &self.counts()).finish_non_exhaustive()
    }
}
