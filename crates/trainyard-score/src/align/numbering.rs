//! Tokens of any type as small integers.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

#[derive(Clone, Debug, Default)]
pub(super) struct Numbering {
    /// A number for each reference token. Those that the hypothesis lacks share the highest.
    pub reference: Vec<u32>,
    pub hypothesis: Vec<u32>,
    /// Where each number first stands in the hypothesis.
    firsts: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Numbering {
    pub fn assign<T: Eq + Hash>(&mut self, reference: &[T], hypothesis: &[T]) {
        let Self { firsts, table, hasher, .. } = self;
        // Clearing takes time with the capacity, which a long pair may have left behind.
        if table.capacity() > 8 * hypothesis.len().max(64) {
            *table = HashTable::new();
        }
        table.clear();
        firsts.clear();
        self.hypothesis.clear();
        self.hypothesis.extend(hypothesis.iter().enumerate().map(|(position, token)| {
            let hash = hasher.hash_one(token);
            let known = table.find(hash, |&number| hypothesis[firsts[number as usize]] == *token);
            known.copied().unwrap_or_else(|| {
                let number = firsts.len() as u32;
                firsts.push(position);
                let rehash = |&number: &u32| hasher.hash_one(&hypothesis[firsts[number as usize]]);
                table.insert_unique(hash, number, rehash);
                number
            })
        }));
        self.reference.clear();
        self.reference.extend(reference.iter().map(|token| {
            let same = |&number: &u32| hypothesis[firsts[number as usize]] == *token;
            table.find(hasher.hash_one(token), same).copied().unwrap_or(firsts.len() as u32)
        }));
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        self.firsts.len() + 1
    }
}
