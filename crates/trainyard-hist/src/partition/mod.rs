//! Which rows each leaf holds.
//!
//! Rows are cut into chunks of at most 2^16, and each chunk keeps its own rows grouped by leaf. A
//! row is then a `u16`, and threads split their chunks with nothing to merge afterwards.

mod separate;

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use self::separate::{Scratch, separate};
use crate::memory::prefetch;
use crate::pool::Pool;
use crate::sides::Sides;
use crate::{Column, parallel, vector_level};

const MAX_CHUNK: usize = 1 << 16;
const MIN_CHUNK: usize = 1 << 13;

#[derive(Debug)]
struct Chunk {
    rows: Range<usize>,
    /// Offsets from the chunk's first row; each leaf's increase.
    order: Vec<u16>,
    leaves: Vec<Range<u32>>,
}

impl Chunk {
    fn leaf(&self, leaf: usize) -> Range<usize> {
        self.leaves[leaf].start as usize..self.leaves[leaf].end as usize
    }
}

#[derive(Debug)]
pub(crate) struct Partition {
    chunks: Vec<Chunk>,
    scratch: Pool<Scratch>,
}

impl Partition {
    pub fn new(rows: usize) -> Self {
        let threads = if rows < 2 * MIN_CHUNK { 1 } else { rayon::current_num_threads() };
        let count = rows.div_ceil(MAX_CHUNK).next_multiple_of(threads).max(1);
        let size = rows.div_ceil(count).max(MIN_CHUNK);
        let chunk =
            |first| Chunk { rows: first..rows.min(first + size), order: vec![], leaves: vec![] };
        Self { chunks: (0..rows).step_by(size).map(chunk).collect(), scratch: Pool::default() }
    }

    /// Puts all rows in leaf 0, or, given flags and a value, those whose flag has that value.
    pub fn reset(&mut self, only: Option<(&[bool], bool)>) {
        let rows = self.chunks.last().map_or(0, |chunk| chunk.rows.end);
        parallel::map(&mut self.chunks, rows / 4, |chunk| {
            chunk.order.resize(chunk.rows.len(), 0);
            let only = only.map(|(flags, wanted)| (&flags[chunk.rows.clone()], wanted));
            let kept = dispatch!(vector_level(), simd => list(simd, &mut chunk.order, only));
            chunk.leaves.clear();
            chunk.leaves.push(0..kept as u32);
        });
    }

    pub fn count(&self, leaf: usize) -> usize {
        self.chunks.iter().map(|chunk| chunk.leaf(leaf).len()).sum()
    }

    /// The leaf's rows, in order.
    pub fn rows(&self, leaf: usize) -> impl Iterator<Item = usize> {
        self.chunks.iter().flat_map(move |chunk| {
            let offsets = chunk.order[chunk.leaf(leaf)].iter();
            offsets.map(|&offset| chunk.rows.start + usize::from(offset))
        })
    }

    /// Appends the leaf's rows at `positions` to `out`.
    pub fn copy_rows(&self, leaf: usize, positions: Range<usize>, out: &mut Vec<u32>) {
        let (mut skip, mut wanted) = (positions.start, positions.len());
        for chunk in &self.chunks {
            let offsets = &chunk.order[chunk.leaf(leaf)];
            let taken = &offsets[skip.min(offsets.len())..(skip + wanted).min(offsets.len())];
            let first = chunk.rows.start as u32;
            out.extend(taken.iter().map(|&offset| first + u32::from(offset)));
            skip = skip.saturating_sub(offsets.len());
            wanted -= taken.len();
            if wanted == 0 {
                break;
            }
        }
    }

    /// Moves the rows that go right to a new last leaf.
    pub fn split(&mut self, leaf: usize, column: &Column, sides: &Sides) {
        let work = 2 * self.count(leaf);
        parallel::map(&mut self.chunks, work, |chunk| {
            let range = chunk.leaves[leaf].clone();
            let order = &mut chunk.order[range.start as usize..range.end as usize];
            let rows = chunk.rows.clone();
            let stayed = self.scratch.with(|scratch| separate(order, rows, column, sides, scratch));
            let middle = range.start + stayed as u32;
            chunk.leaves[leaf].end = middle;
            chunk.leaves.push(middle..range.end);
        });
    }

    /// Adds `values[leaf]` to the score of each of the leaf's rows.
    pub fn add_to_scores(&self, values: &[f64], scores: &mut [f64]) {
        let Some(size) = self.chunks.first().map(|chunk| chunk.rows.len()) else { return };
        let work = 2 * scores.len();
        parallel::map(self.chunks.iter().zip(scores.chunks_mut(size)), work, |(chunk, scores)| {
            // Scores come from memory, and far faster in order than leaf by leaf.
            (0..scores.len()).step_by(8).for_each(|row| prefetch(scores, row));
            for (leaf, &value) in values.iter().enumerate() {
                for &offset in &chunk.order[chunk.leaf(leaf)] {
                    scores[usize::from(offset)] += value;
                }
            }
        });
    }
}

/// Fills `order` with its own places: all, or `only` those whose flag has a value. Returns how many.
#[inline(always)]
fn list<S: Simd>(simd: S, order: &mut [u16], only: Option<(&[bool], bool)>) -> usize {
    let Some((flags, wanted)) = only else {
        order.iter_mut().enumerate().for_each(|(offset, slot)| *slot = offset as u16);
        return order.len();
    };
    let lanes = S::u16s::LEN;
    let (mut first, mut kept) = (0, 0);
    for flags in bytemuck::cast_slice(flags).chunks_exact(2 * lanes) {
        let (low, high) = S::u8s::from_slice(simd, flags).widen();
        for flags in [low, high] {
            let is_kept = flags.simd_eq(u16::from(wanted));
            let offsets = S::u16s::from_fn(simd, |lane| lane as u16) + first as u16;
            offsets.compress(is_kept).store_slice(&mut order[kept..][..lanes]);
            kept += is_kept.to_bitmask().count_ones() as usize;
            first += lanes;
        }
    }
    for (offset, &flag) in flags.iter().enumerate().skip(first) {
        order[kept] = offset as u16;
        kept += usize::from(flag == wanted);
    }
    kept
}
