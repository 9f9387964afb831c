//! The n-grams of one order from 2 up, in a hash table whose keys are exact.
//!
//! An n-gram's key is its last word and its context's slot in the order below. Each slot also has
//! a tag of one byte, kept apart: most searches are for absent n-grams, and end among the tags,
//! which stay in the cache. Snapshots hold tables as they are, so the hash is frozen.

use trainyard_base::prefetch;

use crate::{WordId, huge_pages};

/// Slots whose tags are compared at once. A group fills from its start.
pub(crate) const GROUP: usize = size_of::<u128>();
const EACH_BYTE: u128 = u128::MAX / 0xff;
/// Set in the tag of every slot that is in use.
const IN_USE: u8 = 0x80;
const EACH_IN_USE: u128 = EACH_BYTE * IN_USE as u128;

/// How many n-grams ahead memory is asked for.
pub(crate) const AHEAD: usize = 12;

/// The slot of an n-gram's context, and its last word.
pub(crate) type Key = (u32, WordId);

// A slot's fields. The highest order has only the first three.
pub(crate) const CONTEXT: usize = 0;
pub(crate) const WORD: usize = 1;
pub(crate) const LOG10: usize = 2;
pub(crate) const BACKOFF: usize = 3;
/// The node of the longest n-gram that ends this one. A bigram's is its word, so it needs none.
pub(crate) const SUFFIX: usize = 4;

#[derive(Clone)]
pub(crate) struct Table {
    /// One group at least has a free slot, which ends every search.
    pub(crate) tags: Vec<[u8; GROUP]>,
    pub(crate) fields: Vec<u32>,
    /// Fields in a slot.
    pub(crate) width: usize,
    pub(crate) len: usize,
    /// Nodes number the contexts of all orders: first the words, then each table's slots.
    pub(crate) first_node: u32,
}

/// The fields in a slot for n-grams of this length, in a model of this order.
pub(crate) fn width(length: usize, order: usize) -> usize {
    match length {
        _ if length == order => LOG10 + 1,
        2 => BACKOFF + 1,
        _ => SUFFIX + 1,
    }
}

/// The groups that `ngrams` fill to five sixths, which keeps searches short.
pub(crate) fn groups_for(ngrams: usize) -> usize {
    (ngrams + ngrams / 5) / GROUP + 1
}

pub(crate) fn count_in_use(tags: &[[u8; GROUP]]) -> usize {
    let in_use = |&group| (u128::from_le_bytes(group) & EACH_IN_USE).count_ones() as usize;
    tags.iter().map(in_use).sum()
}

#[inline]
fn first_slot(group: usize, marks: u128) -> u32 {
    (group * GROUP) as u32 + marks.trailing_zeros() / u8::BITS
}

impl Table {
    pub(crate) fn with_capacity(ngrams: usize, width: usize) -> Self {
        let groups = groups_for(ngrams);
        let (mut tags, mut fields) = (vec![[0; GROUP]; groups], vec![0; groups * GROUP * width]);
        huge_pages::ask_for(&mut tags);
        huge_pages::ask_for(&mut fields);
        Self { tags, fields, width, len: 0, first_node: 0 }
    }

    pub(crate) fn slots(&self) -> usize {
        self.tags.len() * GROUP
    }

    /// Whether searches would become long with `more` n-grams.
    pub(crate) fn is_crowded_by(&self, more: usize) -> bool {
        self.len + more > self.slots() - self.slots() / GROUP
    }

    #[inline]
    pub(crate) fn is_in_use(&self, slot: u32) -> bool {
        self.tags.as_flattened().get(slot as usize).is_some_and(|tag| tag & IN_USE != 0)
    }

    pub(crate) fn slots_in_use(&self) -> impl Iterator<Item = u32> {
        (0..self.slots() as u32).filter(|&slot| self.is_in_use(slot))
    }

    #[inline]
    pub(crate) fn slot(&self, slot: u32) -> &[u32] {
        &self.fields[slot as usize * self.width..][..self.width]
    }

    #[inline]
    pub(crate) fn slot_mut(&mut self, slot: u32) -> &mut [u32] {
        &mut self.fields[slot as usize * self.width..][..self.width]
    }

    #[inline]
    pub(crate) fn number(&self, slot: u32, field: usize) -> f32 {
        f32::from_bits(self.fields[slot as usize * self.width + field])
    }

    /// The group in which a search starts, and the key's tag.
    #[inline]
    fn home(&self, context: u32, word: WordId) -> (usize, u8) {
        let key = u64::from(context) << 32 | u64::from(word);
        let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let group = ((hash >> 32) * self.tags.len() as u64) >> 32;
        (group as usize, (hash >> 24) as u8 | IN_USE)
    }

    /// Marks the slots of a group that may have this tag, and those that are free.
    #[inline]
    fn compare(&self, group: usize, tag: u8) -> (u128, u128) {
        let tags = u128::from_le_bytes(self.tags[group]);
        // Finds each byte that is zero. A borrow may mark another slot in use, whose key differs.
        let differences = tags ^ (EACH_BYTE * u128::from(tag));
        (differences.wrapping_sub(EACH_BYTE) & !differences & EACH_IN_USE, !tags & EACH_IN_USE)
    }

    /// The n-gram's slot, or else the free slot where it belongs.
    #[inline(always)]
    pub(crate) fn search(&self, context: u32, word: WordId) -> Result<u32, u32> {
        let (mut group, tag) = self.home(context, word);
        loop {
            let (mut matches, free) = self.compare(group, tag);
            while matches != 0 {
                let slot = first_slot(group, matches);
                if self.fields[slot as usize * self.width..][..LOG10] == [context, word] {
                    return Ok(slot);
                }
                matches &= matches - 1;
            }
            if free != 0 {
                return Err(first_slot(group, free));
            }
            group = if group + 1 == self.tags.len() { 0 } else { group + 1 };
        }
    }

    /// Puts an n-gram in the free slot that [`search`](Self::search) gave, and returns its fields.
    #[inline]
    pub(crate) fn occupy(&mut self, slot: u32, context: u32, word: WordId) -> &mut [u32] {
        self.tags.as_flattened_mut()[slot as usize] = self.home(context, word).1;
        self.len += 1;
        let fields = self.slot_mut(slot);
        fields[..LOG10].copy_from_slice(&[context, word]);
        fields
    }

    /// Asks for what the searches after `keys[0]` will need: first the tags, and later the slot.
    #[inline]
    pub(crate) fn prefetch(&self, keys: &[Key]) {
        let Some(&later) = keys.get(2 * AHEAD) else { return };
        self.prefetch_tags(later);
        self.prefetch_slot(keys[AHEAD]);
    }

    #[inline]
    pub(crate) fn prefetch_tags(&self, (context, word): Key) {
        prefetch::to_first_level(self.tags.as_ptr().wrapping_add(self.home(context, word).0));
    }

    /// Reads the tags, which should have been asked for.
    #[inline]
    pub(crate) fn prefetch_slot(&self, (context, word): Key) {
        let (group, tag) = self.home(context, word);
        let (matches, free) = self.compare(group, tag);
        let slot = first_slot(group, matches | free) as usize;
        prefetch::to_first_level(self.fields.as_ptr().wrapping_add(slot * self.width));
    }

    /// A table for `ngrams`, with these in it, and the new slot for each old one. `contexts` says
    /// the same of the order below, if that has moved.
    pub(crate) fn moved(&self, ngrams: usize, contexts: Option<&[u32]>) -> (Self, Vec<u32>) {
        let mut table = Self::with_capacity(ngrams, self.width);
        let mut new_slots = vec![0; self.slots()];
        for old in self.slots_in_use() {
            let fields = self.slot(old);
            let context = contexts.map_or(fields[CONTEXT], |new| new[fields[CONTEXT] as usize]);
            let (Ok(slot) | Err(slot)) = table.search(context, fields[WORD]);
            table.occupy(slot, context, fields[WORD])[LOG10..].copy_from_slice(&fields[LOG10..]);
            new_slots[old as usize] = slot;
        }
        (table, new_slots)
    }
}
