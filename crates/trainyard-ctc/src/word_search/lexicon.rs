//! A model's words as a tree, which is followed letter by letter.

use super::model::{WordModel, bounded};
use super::spelling::Spelling;
use super::trie::{Keys, Trie};
use crate::Error;

/// A model fits a vocabulary if that can spell this share of its words, counted by probability.
/// One for another script or for tokens has next to none, and one with punctuation has most.
const LEAST_SHARE: f64 = 0.2;

/// ARPA files write -99 for a probability of zero.
const ZERO: f64 = -98.0;

pub(super) struct Lexicon<M> {
    pub model: M,
    trie: Trie,
    /// The words that end at node `n` are `ids[firsts[n]..firsts[n + 1]]`. There are several
    /// where they differ only in what the vocabulary cannot show, such as letter case.
    firsts: Vec<u32>,
    ids: Vec<u32>,
    /// The best score, without context, of the words at or below each node.
    prospects: Vec<f32>,
    /// The scores without context of the rarest word, and of an unknown one.
    pub rarest: f64,
    pub unknown: f64,
}

impl<M: WordModel> Lexicon<M> {
    pub fn new(model: M, spelling: &Spelling) -> Result<Self, Error> {
        let (mut keys, mut key) = (Keys::new(), Vec::new());
        let (mut spelled, mut unspelled, mut rarest) = (0.0, 0.0, 0.0f64);
        let mut likeliest_unspelled = (f64::NEG_INFINITY, "");
        for (id, word, score) in model.words() {
            let score = bounded(score);
            key.clear();
            let fits = spelling.push_words(word, &mut key).is_ok();
            match key.split_last() {
                Some((_, letters)) if fits && !letters.contains(&b' ') => {
                    keys.push(letters, (id, score as f32));
                    spelled += libm::exp10(score);
                    rarest = if score > ZERO { rarest.min(score) } else { rarest };
                }
                _ => {
                    unspelled += libm::exp10(score);
                    if score > likeliest_unspelled.0 {
                        likeliest_unspelled = (score, word);
                    }
                }
            }
        }
        if spelled < LEAST_SHARE * (spelled + unspelled) {
            return Err(Error::ModelMismatch { word: likeliest_unspelled.1.to_owned() });
        }

        let (trie, mut words) = Trie::new(keys)?;
        words.sort_by_key(|&(node, _)| node);
        let mut prospects = vec![f32::NEG_INFINITY; trie.len()];
        let mut firsts = vec![0; trie.len() + 1];
        for &(node, (_, score)) in &words {
            prospects[node as usize] = prospects[node as usize].max(score);
            firsts[node as usize + 1] += 1;
        }
        for node in 0..trie.len() {
            firsts[node + 1] += firsts[node];
        }
        trie.spread_maxima(&mut prospects);
        let ids = words.iter().map(|&(_, (id, _))| id).collect();
        let unknown = bounded(model.unknown());
        Ok(Self { model, trie, firsts, ids, prospects, rarest, unknown })
    }

    /// Where one more byte of a word leads.
    #[inline]
    pub fn step(&self, Place(node): Place, byte: u8) -> Place {
        if node == Place::UNKNOWN.0 {
            return Place::UNKNOWN;
        }
        self.trie.child(node, byte).map_or(Place::UNKNOWN, Place)
    }

    /// The best score, without context, of the words that may come of `place`.
    #[inline]
    pub fn prospect(&self, Place(node): Place) -> Option<f64> {
        self.prospects.get(node as usize).map(|&score| f64::from(score))
    }

    /// `place`, if a known word ends there.
    #[inline]
    pub fn word_at(&self, place: Place) -> Place {
        if self.ids_at(place).is_empty() { Place::UNKNOWN } else { place }
    }

    /// Asks the model about the word that ends at `place`. Of several, the likeliest counts.
    pub fn ask(&self, state: &M::State, place: Place) -> (M::State, f64) {
        let ask = |word| {
            let (next, score) = self.model.next(state, word);
            (next, bounded(score))
        };
        let answers = self.ids_at(place).iter().map(|&id| ask(Some(id)));
        let best = answers.reduce(|best, other| if other.1 > best.1 { other } else { best });
        best.unwrap_or_else(|| ask(None))
    }

    #[inline]
    fn ids_at(&self, Place(node): Place) -> &[u32] {
        match self.firsts.get(node as usize..) {
            Some(&[first, end, ..]) => &self.ids[first as usize..end as usize],
            _ => &[],
        }
    }
}

/// The letters of the current word, as far as the model is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place(u32);

impl Place {
    /// No letter yet.
    pub const START: Self = Self(Trie::ROOT);
    /// Letters that begin no known word.
    pub const UNKNOWN: Self = Self(u32::MAX);
}
