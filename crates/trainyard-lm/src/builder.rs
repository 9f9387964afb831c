//! Fills a model's tables, one order after another.

use crate::link::{PRUNED, link};
use crate::model::Weights;
use crate::table::{self, BACKOFF, Key, LOG10, SUFFIX, Table};
use crate::words::{UNKNOWN, Words};
use crate::{Error, Model, Result, WordId, limits};

/// What an unknown word costs in a model that does not say, as in KenLM.
pub(crate) const UNLISTED_UNKNOWN: f32 = -100.0;
const ABSENT: u32 = u32::MAX;

/// N-grams of one length, in any order.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) words: Vec<WordId>,
    pub(crate) weights: Vec<Weights>,
}

/// Why a batch was refused, and which of its n-grams is to blame.
pub(crate) type Refusal = (usize, Error);

pub(crate) struct Tables {
    tables: Vec<Table>,
    unigrams: usize,
    order: usize,
    /// How many n-grams the newest table is said to get.
    expected: usize,
    pruned_contexts: usize,
    keys: Vec<Key>,
}

/// A model of order 1, to which [`Tables::finish`] adds the rest.
pub(crate) fn unigram_model(mut words: Words, mut unigrams: Vec<Weights>) -> Result<Model> {
    let unknown = match words.unknown() {
        Some(unknown) => unknown,
        None => {
            unigrams.push(Weights { log10: UNLISTED_UNKNOWN, backoff: 0.0 });
            words.push(UNKNOWN)?
        }
    };
    Ok(Model::new(words, unigrams, unknown))
}

impl Tables {
    pub(crate) fn new(unigrams: usize, order: usize) -> Self {
        let (tables, keys) = (Vec::new(), Vec::new());
        Self { tables, unigrams, order, expected: 0, pruned_contexts: 0, keys }
    }

    /// Goes on to n-grams that are one word longer.
    pub(crate) fn begin_order(&mut self, expected: usize) {
        if let Some(newest) = self.tables.len().checked_sub(1) {
            self.shrink(newest);
        }
        self.expected = expected;
        self.tables.push(Table::with_capacity(self.believable(), self.next_width()));
    }

    /// Adds a whole order of n-grams, each as its context's slot and its word. Returns their slots.
    pub(crate) fn add_order(&mut self, keys: &[Key], weights: &[Weights]) -> Result<Vec<u32>> {
        let mut table = Table::with_capacity(keys.len(), self.next_width());
        let mut slots = Vec::with_capacity(keys.len());
        for (index, (&(context, word), &weights)) in keys.iter().zip(weights).enumerate() {
            table.prefetch(&keys[index..]);
            slots.push(put(&mut table, context, word, weights)?);
        }
        self.tables.push(table);
        Ok(slots)
    }

    fn next_width(&self) -> usize {
        table::width(self.tables.len() + 2, self.order)
    }

    fn ngrams(&self) -> usize {
        self.unigrams + self.tables.iter().map(|table| table.len).sum::<usize>()
    }

    /// As much of the expected count as may be taken on trust: a false one must not use up memory.
    fn believable(&self) -> usize {
        self.expected.min(self.ngrams().saturating_mul(64)).min(limits::NGRAMS)
    }

    pub(crate) fn add(&mut self, batch: &Batch) -> Result<(), Refusal> {
        let (length, count) = (self.tables.len() + 1, batch.weights.len());
        let newest = length - 2;
        self.make_room(newest, count).map_err(|cause| (0, cause))?;
        self.find_keys(batch, length);
        let table = &mut self.tables[newest];
        for (index, &(context, word)) in self.keys.iter().enumerate() {
            table.prefetch(&self.keys[index..]);
            if context != ABSENT {
                put(table, context, word, batch.weights[index]).map_err(|cause| (index, cause))?;
            }
        }
        // These come last, because adding a context may move the others.
        for (index, words) in batch.words.chunks_exact(length).enumerate() {
            if self.keys[index].0 == ABSENT {
                self.add_with_context(words, batch.weights[index])
                    .map_err(|cause| (index, cause))?;
            }
        }
        Ok(())
    }

    /// Takes all n-grams one word further at a time, so that their waits for memory overlap.
    fn find_keys(&mut self, batch: &Batch, length: usize) {
        let keys = &mut self.keys;
        keys.clear();
        keys.extend(batch.words.chunks_exact(length).map(|words| (words[0], words[1])));
        for (table, position) in self.tables.iter().zip(2..length) {
            let (mut last_key, mut slot) = (None, ABSENT);
            for (index, words) in batch.words.chunks_exact(length).enumerate() {
                table.prefetch(&keys[index..]);
                let (context, word) = keys[index];
                if last_key.replace((context, word)) != Some((context, word)) {
                    slot = table.search(context, word).unwrap_or(ABSENT);
                }
                keys[index] = (slot, words[position]);
            }
        }
    }

    fn add_with_context(&mut self, words: &[WordId], weights: Weights) -> Result<()> {
        let newest = self.tables.len() - 1;
        let mut context = words[0];
        for (index, &word) in words[1..=newest].iter().enumerate() {
            self.make_room(index, 1)?;
            let table = &mut self.tables[index];
            context = table.search(context, word).unwrap_or_else(|free| {
                table.occupy(free, context, word)[LOG10] = PRUNED;
                self.pruned_contexts += 1;
                free
            });
        }
        put(&mut self.tables[newest], context, words[newest + 1], weights).map(drop)
    }

    fn make_room(&mut self, index: usize, more: usize) -> Result<()> {
        Error::check(self.ngrams() + more, limits::NGRAMS, "n-grams")?;
        if self.tables[index].is_crowded_by(more) {
            let needed = self.tables[index].len + more;
            let is_as_expected = index + 1 == self.tables.len() && needed <= self.expected;
            let ngrams = if is_as_expected { self.believable() } else { needed + needed / 2 };
            self.resize(index, ngrams.max(needed));
        }
        Ok(())
    }

    /// Gives back the room that a wrong count took, unless that is too little for the work.
    fn shrink(&mut self, index: usize) {
        let Table { ref tags, len, .. } = self.tables[index];
        if tags.len() > table::groups_for(len + len / 16) {
            self.resize(index, len);
        }
    }

    /// Moves one table's n-grams, and with them the keys of all longer ones.
    fn resize(&mut self, index: usize, ngrams: usize) {
        let mut new_slots;
        (self.tables[index], new_slots) = self.tables[index].moved(ngrams, None);
        for table in &mut self.tables[index + 1..] {
            let same_room = table.slots() * 5 / 6;
            (*table, new_slots) = table.moved(same_room.max(table.len), Some(&new_slots));
        }
    }

    /// Completes a model of order 1. Also gives the number of contexts that had to be put back.
    pub(crate) fn finish(mut self, mut model: Model) -> (Model, usize) {
        for index in 0..self.tables.len() {
            self.shrink(index);
        }
        model.tables = self.tables;
        model.number_nodes();
        for index in 0..model.tables.len() {
            if self.pruned_contexts > 0 || model.tables[index].width > SUFFIX {
                link(&mut model, index);
            }
        }
        (model, self.pruned_contexts)
    }
}

/// Returns the n-gram's slot.
#[inline]
fn put(table: &mut Table, context: u32, word: WordId, weights: Weights) -> Result<u32> {
    let numbers = [weights.log10.to_bits(), weights.backoff.to_bits()];
    let has_backoff = table.width > BACKOFF;
    match table.search(context, word) {
        Err(free) => {
            let fields = table.occupy(free, context, word);
            fields[LOG10] = numbers[0];
            if has_backoff {
                fields[BACKOFF] = numbers[1];
            }
            Ok(free)
        }
        Ok(slot) if table.slot(slot)[LOG10..].iter().zip(&numbers).all(|(a, b)| a == b) => Ok(slot),
        Ok(_) => Err(listed_twice()),
    }
}

pub(crate) fn listed_twice() -> Error {
    Error::malformed("this n-gram was listed before, with other numbers")
}
