//! A fixed tree of byte strings, which holds a model's words or a list of hotwords.

use std::ops::Range;

use crate::Error;

/// The most bytes in all the strings of one tree, which leaves its users some node numbers.
const MAX_BYTES: usize = 1 << 31;

/// Strings laid end to end, each with a value.
pub(super) struct Keys<T> {
    bytes: Vec<u8>,
    keys: Vec<Key<T>>,
}

struct Key<T> {
    /// The first eight bytes, which settle most comparisons.
    head: u64,
    bytes: Range<usize>,
    value: T,
}

impl<T> Keys<T> {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), keys: Vec::new() }
    }

    pub fn push(&mut self, key: &[u8], value: T) {
        let mut head = [0; 8];
        head.iter_mut().zip(key).for_each(|(place, &byte)| *place = byte);
        let bytes = self.bytes.len()..self.bytes.len() + key.len();
        self.bytes.extend_from_slice(key);
        self.keys.push(Key { head: u64::from_be_bytes(head), bytes, value });
    }
}

/// Nodes are numbered level by level, so each comes after its parent and beside its siblings.
pub(super) struct Trie {
    /// The byte that leads to each node.
    bytes: Vec<u8>,
    /// Node `n` has the children `firsts[n]..firsts[n + 1]`.
    firsts: Vec<u32>,
}

impl Trie {
    pub const ROOT: u32 = 0;

    pub fn empty() -> Self {
        Self { bytes: vec![0], firsts: vec![1, 1] }
    }

    /// The tree, and each key's value with the node at which it ends. Equal keys are neighbours,
    /// in the order in which they were given.
    pub fn new<T>(keys: Keys<T>) -> Result<(Self, Vec<(u32, T)>), Error> {
        let Keys { bytes: text, mut keys } = keys;
        if text.len() > MAX_BYTES {
            return Err(Error::TooManyWords { limit: MAX_BYTES });
        }
        let spell = |key: &Key<T>| &text[key.bytes.clone()];
        keys.sort_by(|a, b| a.head.cmp(&b.head).then_with(|| spell(a).cmp(spell(b))));

        // A key adds a node on each level beyond what it shares with the key before it.
        let mut shared = Vec::with_capacity(keys.len());
        let mut next_on_level = vec![0; keys.iter().map(|key| key.bytes.len()).max().unwrap_or(0)];
        let mut previous: &[u8] = &[];
        for key in keys.iter().map(spell) {
            let common = key.iter().zip(previous).take_while(|(a, b)| a == b).count();
            next_on_level[common..key.len()].iter_mut().for_each(|count| *count += 1);
            shared.push(common);
            previous = key;
        }
        let mut nodes = 1;
        for count in &mut next_on_level {
            nodes += std::mem::replace(count, nodes);
        }

        let mut trie = Self { bytes: vec![0; nodes as usize], firsts: vec![0; nodes as usize + 1] };
        let mut ends = Vec::with_capacity(keys.len());
        for (key, common) in keys.into_iter().zip(shared) {
            let mut node = if common == 0 { Self::ROOT } else { next_on_level[common - 1] - 1 };
            for (next, &byte) in next_on_level[common..].iter_mut().zip(&spell(&key)[common..]) {
                trie.firsts[node as usize + 1] += 1;
                node = *next;
                *next += 1;
                trie.bytes[node as usize] = byte;
            }
            ends.push((node, key.value));
        }
        // So far these are counts of children.
        let mut first = 1;
        for count in &mut trie.firsts {
            first += *count;
            *count = first;
        }
        Ok((trie, ends))
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn children(&self, node: u32) -> Range<u32> {
        self.firsts[node as usize]..self.firsts[node as usize + 1]
    }

    /// The byte that leads to `node`.
    pub fn byte(&self, node: u32) -> u8 {
        self.bytes[node as usize]
    }

    #[inline]
    pub fn child(&self, node: u32, byte: u8) -> Option<u32> {
        let Range { start, end } = self.children(node);
        let bytes = &self.bytes[start as usize..end as usize];
        bytes.iter().position(|&other| other == byte).map(|place| start + place as u32)
    }

    /// Raises each node's value to the greatest below it.
    pub fn spread_maxima(&self, values: &mut [f32]) {
        for node in (0..self.len()).rev() {
            for child in self.children(node as u32) {
                values[node] = values[node].max(values[child as usize]);
            }
        }
    }
}
