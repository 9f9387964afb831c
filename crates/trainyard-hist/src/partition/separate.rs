//! Splits one chunk's rows of a leaf. Each vector of rows is compressed once to either side, so
//! the rows keep their order and no branch depends on a row.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::MAX_CHUNK;
use crate::column::{Bin, Bins, with_bins};
use crate::sides::{ByteRule, Sides, bit_within_byte};
use crate::{Column, vector_level};

/// Rows whose sides are looked up before any is moved.
const BATCH: usize = 512;
/// Bytes in the widest vector.
const WIDEST: usize = 64;
/// If a leaf has one in so many of the rows that it spans, testing all of those is the faster way.
const MAX_SPREAD: usize = 22;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    right: Vec<u16>,
    /// A bit for each row, which is set if it goes right.
    bits: Vec<u8>,
    /// For sparse columns: 1 on the rows that do not go where the common bin does, else 0.
    differs: Vec<u8>,
    /// Each row's leaf, once the tree is grown.
    pub leaves: Vec<u8>,
}

/// Moves the rows that go left to the front of `order`, and returns how many they are. `order` has
/// increasing offsets among `rows`.
pub(super) fn separate(
    order: &mut [u16],
    rows: Range<usize>,
    column: &Column,
    sides: &Sides,
    scratch: &mut Scratch,
) -> usize {
    let Scratch { right, bits, differs, .. } = scratch;
    let (Some(&first), Some(&last)) = (order.first(), order.last()) else { return 0 };
    let span = usize::from(first)..usize::from(last) + 1;
    right.resize(right.len().max(order.len() + WIDEST), 0);
    let is_crowded = span.len() <= MAX_SPREAD * order.len();
    let mover = Mover { order, right, read: 0, stayed: 0 };
    let goes_left = &sides.goes_left[..];
    let Some(common) = column.omitted_bin() else {
        return match (column.bins(), sides.of_bytes) {
            (Bins::U8(bins), Some(rule)) if is_crowded => {
                mover.by_bits(mark(&bins[rows], span, rule, bits))
            }
            (any, _) => with_bins!(any, bins => mover.by_bins(&bins[rows], goes_left)),
        };
    };
    let usual = goes_left[common as usize];
    let spanned = rows.start + span.start..rows.start + span.end;
    differs.resize(MAX_CHUNK, 0);
    column.for_each_stored(spanned, |row, bin| {
        differs[row - rows.start] = u8::from(goes_left[bin as usize] != usual);
    });
    let rule = ByteRule::one_of(&[u32::from(usual ^ 1)]);
    let stayed = mover.by_bits(mark(differs, span.clone(), rule, bits));
    differs[span].fill(0);
    stayed
}

/// Sets the bits of those in `span` that go right, and clears the others'. Two vectors can be read
/// from any of them.
fn mark<'a>(bins: &[u8], span: Range<usize>, rule: ByteRule, bits: &'a mut Vec<u8>) -> &'a [u8] {
    #[inline(always)]
    fn of_group<S: Simd>(simd: S, bins: &[u8; WIDEST], rule: &ByteRule) -> [u8; WIDEST / 8] {
        let mut word = 0;
        for (index, bins) in bins.chunks_exact(S::u8s::LEN).enumerate() {
            let moves = rule.goes_right(simd, S::u8s::from_slice(simd, bins));
            word |= moves.to_bitmask() << (index * S::u8s::LEN);
        }
        word.to_le_bytes()
    }
    bits.resize(bits.len().max(bins.len() / 8 + 3 * WIDEST), 0);
    let first = span.start / WIDEST;
    let (groups, rest) = bins[first * WIDEST..span.end].as_chunks();
    let words = &mut bits.as_chunks_mut().0[first..];
    let mut last = [0; WIDEST];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(vector_level(), simd => {
        // A copy stays in registers, where the captured rule is read again after each store.
        let copy = rule;
        for (word, group) in words.iter_mut().zip(groups) {
            *word = of_group(simd, group, &copy);
        }
        words[groups.len()] = of_group(simd, &last, &copy);
    });
    bits
}

struct Mover<'a> {
    order: &'a mut [u16],
    right: &'a mut [u16],
    /// Rows that are dealt with, and those of them that went left.
    read: usize,
    stayed: usize,
}

impl Mover<'_> {
    fn by_bits(self, bits: &[u8]) -> usize {
        dispatch!(vector_level(), simd => self.follow_bits(simd, bits))
    }

    fn by_bins<B: Bin>(self, bins: &[B], goes_left: &[u16]) -> usize {
        dispatch!(vector_level(), simd => self.follow_bins(simd, bins, goes_left))
    }

    /// Rows that are near each other find their bits with one shuffle.
    #[inline(always)]
    fn follow_bits<S: Simd>(mut self, simd: S, bits: &[u8]) -> usize {
        let (lanes, bytes) = (S::u16s::LEN, S::u8s::LEN);
        let goes_right = |offset: u16| bits[usize::from(offset / 8)] >> (offset % 8) & 1;
        while let Some(next) = self.order.get(self.read..self.read + lanes) {
            let (offsets, first_byte) = (S::u16s::from_slice(simd, next), next[0] / 8);
            let mut moves = 0;
            if usize::from(next[lanes - 1] / 8 - first_byte) < 2 * bytes {
                let (low, high) = bits[usize::from(first_byte)..][..2 * bytes].split_at(bytes);
                let places = ((offsets >> 3) - first_byte).bitcast::<S::u8s>();
                let found = S::u8s::from_slice(simd, low)
                    .concat_swizzle_dyn(S::u8s::from_slice(simd, high), places);
                let found = found & bit_within_byte(simd, offsets.bitcast());
                moves = (found.bitcast::<S::u16s>() & 0xff).simd_gt(0).to_bitmask();
            } else {
                for &offset in next.iter().rev() {
                    moves = 2 * moves + u64::from(goes_right(offset));
                }
            }
            self.deal::<S>(offsets, S::mask16s::from_bitmask(simd, moves));
        }
        self.finish(|offset| usize::from(goes_right(offset) ^ 1))
    }

    #[inline(always)]
    fn follow_bins<S: Simd, B: Bin>(mut self, simd: S, bins: &[B], goes_left: &[u16]) -> usize {
        // Spares byte-sized bins their bounds check.
        assert!(goes_left.len() >= 256);
        let side_of = |offset: u16| goes_left[bins[usize::from(offset)].index()];
        let lanes = S::u16s::LEN;
        let mut sides = [0; BATCH];
        while self.read + lanes <= self.order.len() {
            let count = BATCH.min(self.order.len() - self.read) / lanes * lanes;
            let batch = self.order[self.read..][..count].as_chunks::<8>().0;
            for (sides, offsets) in sides.as_chunks_mut::<8>().0.iter_mut().zip(batch) {
                for (side, &offset) in sides.iter_mut().zip(offsets) {
                    *side = side_of(offset);
                }
            }
            for sides in sides[..count].chunks_exact(lanes) {
                let offsets = S::u16s::from_slice(simd, &self.order[self.read..][..lanes]);
                self.deal::<S>(offsets, S::u16s::from_slice(simd, sides).simd_eq(0));
            }
        }
        self.finish(|offset| usize::from(side_of(offset)))
    }

    #[inline(always)]
    fn deal<S: Simd>(&mut self, offsets: S::u16s, moves: S::mask16s) {
        let lanes = S::u16s::LEN;
        offsets.compress(!moves).store_slice(&mut self.order[self.stayed..][..lanes]);
        offsets.compress(moves).store_slice(&mut self.right[self.read - self.stayed..][..lanes]);
        self.stayed += lanes - moves.to_bitmask().count_ones() as usize;
        self.read += lanes;
    }

    /// Deals with the last rows one by one. `goes_left` gives 1 or 0.
    #[inline(always)]
    fn finish(self, goes_left: impl Fn(u16) -> usize) -> usize {
        let Self { order, right, read, mut stayed } = self;
        for position in read..order.len() {
            let offset = order[position];
            (order[stayed], right[position - stayed]) = (offset, offset);
            stayed += goes_left(offset);
        }
        let moved = order.len() - stayed;
        order[stayed..].copy_from_slice(&right[..moved]);
        stayed
    }
}
