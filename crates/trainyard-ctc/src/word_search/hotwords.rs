//! Phrases to favour, as an Aho-Corasick automaton whose matches begin and end with words.
//!
//! It is written here because the search needs the tree itself: each node has a credit for the
//! phrases that may come of it.

use super::model::{LIMIT, check_setting};
use super::spelling::Spelling;
use super::trie::{Keys, Trie};
use crate::Error;

/// A word or phrase to favour.
#[derive(Clone, Debug, PartialEq)]
pub struct Hotword {
    /// The words, with white space between them.
    pub phrase: String,
    /// What each occurrence of the whole phrase adds to a score, from -1,000 to 1,000. By default
    /// it is 10, or in a list of `n` above 200 it is 10 × √(200 / `n`).
    pub weight: Option<f64>,
}

impl Hotword {
    /// A phrase with a weight of its own. A negative one makes the phrase less likely.
    pub fn new(phrase: impl Into<String>, weight: f64) -> Self {
        Self { phrase: phrase.into(), weight: Some(weight) }
    }
}

impl From<&str> for Hotword {
    fn from(phrase: &str) -> Self {
        phrase.to_owned().into()
    }
}

impl From<String> for Hotword {
    fn from(phrase: String) -> Self {
        Self { phrase, weight: None }
    }
}

/// Each hotword that was not said can cause an error. At the weight that suits a short list, a
/// long one would cause more errors than it mends.
fn default_weight(hotwords: usize) -> f64 {
    const WEIGHT: f64 = 10.0;
    const SHORT_LIST: usize = 200;
    WEIGHT * (SHORT_LIST as f64 / hotwords.max(SHORT_LIST) as f64).sqrt()
}

/// The longest end of a text that begins a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Match(u32);

impl Match {
    /// At the start of a word, with nothing matched.
    pub const START: Self = Self(Trie::ROOT);
    /// Within a word that is part of no phrase.
    pub const OUTSIDE: Self = Self(u32::MAX);
}

#[derive(Clone, Copy)]
struct Node {
    /// The longest shorter match.
    fallback: Match,
    /// The summed weights of the phrases that end here.
    bonus: f64,
    /// The greatest share of a weight that an unfinished phrase has earned here.
    credit: f32,
    /// Whether a phrase with a positive weight passes or ends here.
    is_wanted: bool,
}

impl Node {
    const PLAIN: Self =
        Self { fallback: Match::OUTSIDE, bonus: 0.0, credit: 0.0, is_wanted: false };
}

pub(super) struct Hotwords {
    /// Each key ends in a space.
    trie: Trie,
    nodes: Vec<Node>,
}

/// What comes of the end of a word.
pub(super) struct WordEnd {
    pub next: Match,
    pub bonus: f64,
    /// Whether the word is in its place in a phrase that is favoured.
    pub is_wanted: bool,
}

impl Hotwords {
    pub fn none() -> Self {
        Self { trie: Trie::empty(), nodes: vec![Node::PLAIN] }
    }

    pub fn new(hotwords: Vec<Hotword>, spelling: &Spelling) -> Result<Self, Error> {
        let (mut keys, mut key) = (Keys::new(), Vec::new());
        let default_weight = default_weight(hotwords.len());
        for (index, Hotword { phrase, weight }) in hotwords.into_iter().enumerate() {
            let weight = weight.unwrap_or(default_weight);
            write_key(&phrase, weight, spelling, &mut key).map_err(|cause| Error::Hotword {
                index,
                phrase,
                cause: Box::new(cause),
            })?;
            keys.push(&key, (weight, key.len()));
        }
        let (trie, phrases) = Trie::new(keys)?;
        let mut nodes = vec![Node::PLAIN; trie.len()];
        // What each byte earns of the phrases at or below a node.
        let mut rates = vec![0.0; trie.len()];
        // Of a phrase that is given twice, the last weight stands.
        for (node, (weight, length)) in phrases {
            nodes[node as usize].bonus = weight;
            rates[node as usize] = (weight / length as f64).max(0.0) as f32;
        }
        trie.spread_maxima(&mut rates);
        let mut this = Self { trie, nodes };
        this.link(&rates);
        Ok(this)
    }

    /// Gives each node its fallback, and what it inherits from that.
    fn link(&mut self, rates: &[f32]) {
        let mut depths = vec![0u32; self.trie.len()];
        for parent in 0..self.trie.len() {
            for child in self.trie.children(parent as u32) {
                let fallback = match (parent as u32, self.trie.byte(child)) {
                    (Trie::ROOT, _) => Match::OUTSIDE,
                    (_, byte) => self.step(self.nodes[parent].fallback, byte),
                };
                let rate = |node: u32| rates[node as usize];
                let onward = self.trie.children(child).map(rate).fold(0.0, f32::max);
                let (shorter, index) = (*self.node(fallback), child as usize);
                depths[index] = depths[parent] + 1;
                self.nodes[index] = Node {
                    fallback,
                    bonus: self.nodes[index].bonus + shorter.bonus,
                    credit: (onward * depths[index] as f32).max(shorter.credit),
                    is_wanted: rate(child) > 0.0 || shorter.is_wanted,
                };
            }
        }
    }

    #[inline]
    fn node(&self, Match(node): Match) -> &Node {
        self.nodes.get(node as usize).unwrap_or(&Node::PLAIN)
    }

    #[inline]
    pub fn step(&self, mut at: Match, byte: u8) -> Match {
        while at != Match::OUTSIDE {
            if let Some(child) = self.trie.child(at.0, byte) {
                return Match(child);
            }
            at = self.node(at).fallback;
        }
        if byte == b' ' { Match::START } else { Match::OUTSIDE }
    }

    #[inline]
    pub fn end_word(&self, at: Match) -> WordEnd {
        let mut next = self.step(at, b' ');
        let &Node { bonus, is_wanted, .. } = self.node(next);
        // A finished phrase is forgotten, so that its hypothesis competes with the others again.
        while next != Match::START && self.trie.children(next.0).is_empty() {
            next = self.node(next).fallback;
        }
        WordEnd { next, bonus, is_wanted }
    }

    #[inline]
    pub fn credit(&self, at: Match) -> f64 {
        f64::from(self.node(at).credit)
    }
}

fn write_key(
    phrase: &str,
    weight: f64,
    spelling: &Spelling,
    key: &mut Vec<u8>,
) -> Result<(), Error> {
    check_setting("its weight", weight, -LIMIT, LIMIT)?;
    key.clear();
    spelling.push_words(phrase, key)?;
    if key.is_empty() { Err(Error::NoWords) } else { Ok(()) }
}
