//! Where each token stands in the hypothesis, as bits.
//!
//! A full table of tokens by columns would grow with the square of the length. This keeps only
//! the words that are not zero, and spreads them out for one strip's tokens and band at a time.

use std::ops::Range;

use super::lanes::Lines;
use super::numbering::Numbering;

const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Occurrences {
    /// For each token, its range in `words`.
    lists: Vec<Range<u32>>,
    /// The index of a word of 64 columns, and the token's bits in it.
    words: Vec<(u32, u64)>,
    /// For each token of the current strip, which band in `bands` is its own.
    slots: Vec<u32>,
    in_strip: Vec<u32>,
    bands: Lines<u64>,
}

impl Occurrences {
    pub fn index(&mut self, tokens: &Numbering) {
        self.in_strip.clear();
        self.slots.clear();
        self.slots.resize(tokens.count(), NO_SLOT);
        self.lists.clear();
        self.lists.resize(tokens.count(), 0..0);
        for &token in &tokens.hypothesis {
            self.lists[token as usize].end += 1;
        }
        let word_count = tokens.hypothesis.len().div_ceil(64) as u32;
        let mut start = 0;
        for list in &mut self.lists {
            // Each list begins with a spare entry, so that the loop below needs no branch.
            let room = list.end.min(word_count) + 1;
            *list = start + 1..start + 1;
            start += room;
        }
        self.words.clear();
        self.words.resize(start as usize, (u32::MAX, 0));
        for (column, &token) in tokens.hypothesis.iter().enumerate() {
            let (word, end) = ((column / 64) as u32, &mut self.lists[token as usize].end);
            *end += u32::from(self.words[*end as usize - 1].0 != word);
            let entry = &mut self.words[*end as usize - 1];
            *entry = (word, entry.1 | 1 << (column % 64));
        }
    }

    /// Prepares [`Self::band`] for these tokens, over a range of words.
    pub fn spread(&mut self, tokens: &[u32], band: Range<usize>) {
        for token in self.in_strip.drain(..) {
            self.slots[token as usize] = NO_SLOT;
        }
        for &token in tokens {
            if self.slots[token as usize] == NO_SLOT {
                self.slots[token as usize] = self.in_strip.len() as u32;
                self.in_strip.push(token);
            }
        }
        let bands = self.bands.reserve(self.in_strip.len() * band.len());
        bands.fill(0);
        for (&token, bits) in self.in_strip.iter().zip(bands.chunks_exact_mut(band.len())) {
            let list = &self.lists[token as usize];
            let words = &self.words[list.start as usize..list.end as usize];
            let skipped = words.partition_point(|&(word, _)| (word as usize) < band.start);
            for &(word, columns) in &words[skipped..] {
                let Some(bits) = bits.get_mut(word as usize - band.start) else { break };
                *bits = columns;
            }
        }
    }

    /// The columns of the band, `width` words wide, that hold a token.
    #[inline(always)]
    pub fn band(&self, token: u32, width: usize) -> &[u64] {
        &self.bands[self.slots[token as usize] as usize * width..][..width]
    }
}
