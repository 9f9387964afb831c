//! Words as integers that are equal exactly when the words are.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u8x64};
use foldhash::HashMap;
use trainyard_base::vector::level;

/// A word this short is its own integer: its bytes, under a top byte that holds its length.
const SHORT_BYTES: usize = 7;
/// Longer words are numbered from here, where no length reaches.
const FIRST_LONG: u64 = u64::MAX << 56;
const FEW_LONG: usize = 12;
const BLOCK_BYTES: usize = 64;

/// Fills each list from its normalised text.
pub(crate) fn encode(texts: [&str; 2], lists: &mut [Vec<u64>; 2]) {
    if texts[0].len() + texts[1].len() < FEW_LONG * SHORT_BYTES {
        // Searching a few words is quicker than making a table.
        let (mut long_words, mut count) = ([&[][..]; FEW_LONG], 0);
        return encode_with(texts, lists, |word| {
            let known = long_words[..count].iter().position(|&other| other == word);
            known.unwrap_or_else(|| {
                long_words[count] = word;
                count += 1;
                count - 1
            })
        });
    }
    let expected = (texts[0].len() / 16).min(1024);
    let mut long_words = HashMap::with_capacity_and_hasher(expected, Default::default());
    encode_with(texts, lists, |word| {
        let next = long_words.len();
        *long_words.entry(word).or_insert(next)
    });
}

#[inline(always)]
fn encode_with<'a>(
    texts: [&'a str; 2],
    lists: &mut [Vec<u64>; 2],
    mut number_long: impl FnMut(&'a [u8]) -> usize,
) {
    for (text, words) in texts.map(str::as_bytes).into_iter().zip(lists) {
        words.clear();
        let mut start = 0;
        dispatch!(level(), simd => for_each_end(simd, text, #[inline(always)] |end| {
            let length = end - start;
            words.push(if length <= SHORT_BYTES {
                load(text, start) & ((1 << (8 * length)) - 1) | (length as u64) << 56
            } else {
                FIRST_LONG + number_long(&text[start..end]) as u64
            });
            start = end + 1;
        }));
    }
}

/// Visits the place of each word of normalised text.
#[inline(always)]
pub(super) fn for_each(text: &str, mut visit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    dispatch!(level(), simd => for_each_end(simd, text.as_bytes(), #[inline(always)] |end| {
        visit(start..end);
        start = end + 1;
    }));
}

/// The number of words in normalised text.
#[inline]
pub(crate) fn count(text: &str) -> usize {
    memchr::memchr_iter(b' ', text.as_bytes()).count() + usize::from(!text.is_empty())
}

#[inline(always)]
fn for_each_end(simd: impl Simd, text: &[u8], mut visit: impl FnMut(usize)) {
    let (blocks, rest) = text.as_chunks::<BLOCK_BYTES>();
    let mut last = [0; BLOCK_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let mut spaces = u8x64::load_array_ref(simd, block).simd_eq(b' ').to_bitmask();
        while spaces != 0 {
            visit(index * BLOCK_BYTES + spaces.trailing_zeros() as usize);
            spaces &= spaces - 1;
        }
    }
    if !text.is_empty() {
        visit(text.len());
    }
}

/// Up to eight bytes from `start`, lowest first.
#[inline(always)]
fn load(text: &[u8], start: usize) -> u64 {
    match text[start..].first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => text[start..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
