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
use crate::route::add_by_leaf;
use crate::sides::Sides;
use crate::{BinnedTable, Rule, parallel, vector_level};

const MAX_CHUNK: usize = 1 << 16;
const MIN_CHUNK: usize = 1 << 12;

/// Some of a leaf's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub leaf: usize,
    pub half: Half,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Both,
    Left,
    /// With the number that it gets if it is the next new leaf.
    Right(usize),
}

impl Place {
    pub fn whole(leaf: usize) -> Self {
        Self { leaf, half: Half::Both }
    }

    /// Its number as a leaf.
    pub fn number(self) -> usize {
        if let Half::Right(number) = self.half { number } else { self.leaf }
    }
}

/// A leaf's stretch of a chunk's order. Until it is halved, its middle is its end.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: usize,
    middle: usize,
    end: usize,
}

impl Stretch {
    fn new(Range { start, end }: Range<usize>) -> Self {
        Self { start, middle: end, end }
    }
}

#[derive(Debug)]
struct Chunk {
    rows: Range<usize>,
    /// Offsets from the chunk's first row; those of each half of a leaf increase.
    order: Vec<u16>,
    leaves: Vec<Stretch>,
}

impl Chunk {
    fn offsets(&self, place: Place) -> &[u16] {
        let Stretch { start, middle, end } = self.leaves[place.leaf];
        match place.half {
            Half::Both => &self.order[start..end],
            Half::Left => &self.order[start..middle],
            Half::Right(_) => &self.order[middle..end],
        }
    }

    /// Every row must be in a leaf whose number fits a byte.
    fn leaf_of_each_row<'a>(&self, room: &'a mut Vec<u8>) -> &'a [u8] {
        room.resize(MAX_CHUNK, 0);
        let room = &mut room[..MAX_CHUNK];
        for leaf in 0..self.leaves.len() {
            for &offset in self.offsets(Place::whole(leaf)) {
                room[usize::from(offset)] = leaf as u8;
            }
        }
        &room[..self.rows.len()]
    }
}

#[derive(Debug)]
pub(crate) struct Partition {
    chunks: Vec<Chunk>,
    /// Of the rules that are being applied.
    sides: Vec<Sides>,
    scratch: Pool<Scratch>,
}

impl Partition {
    pub fn new(rows: usize) -> Self {
        let threads = if rows < 2 * MIN_CHUNK { 1 } else { rayon::current_num_threads() };
        let count = rows.div_ceil(MAX_CHUNK).next_multiple_of(threads).max(1);
        let size = rows.div_ceil(count).max(MIN_CHUNK);
        let chunk =
            |first| Chunk { rows: first..rows.min(first + size), order: vec![], leaves: vec![] };
        Self {
            chunks: (0..rows).step_by(size).map(chunk).collect(),
            sides: Vec::new(),
            scratch: Pool::default(),
        }
    }

    /// Puts all rows in leaf 0, or, given flags and a value, those whose flag has that value.
    pub fn reset(&mut self, only: Option<(&[bool], bool)>) {
        let rows = self.chunks.last().map_or(0, |chunk| chunk.rows.end);
        parallel::map(&mut self.chunks, rows / 2, |chunk| {
            chunk.order.resize(chunk.rows.len(), 0);
            let only = only.map(|(flags, wanted)| (&flags[chunk.rows.clone()], wanted));
            let kept = dispatch!(vector_level(), simd => list(simd, &mut chunk.order, only));
            chunk.leaves.clear();
            chunk.leaves.push(Stretch::new(0..kept));
        });
    }

    pub fn count(&self, place: Place) -> usize {
        self.chunks.iter().map(|chunk| chunk.offsets(place).len()).sum()
    }

    /// In order.
    pub fn rows(&self, place: Place) -> impl Iterator<Item = usize> {
        self.chunks.iter().flat_map(move |chunk| {
            let mut offsets = chunk.offsets(place).to_vec();
            // The stable sort finds the sorted halves, and only merges them.
            offsets.sort();
            offsets.into_iter().map(|offset| chunk.rows.start + usize::from(offset))
        })
    }

    /// Appends the rows at `positions` among those of `place` to `out`.
    pub fn copy_rows(&self, place: Place, positions: Range<usize>, out: &mut Vec<u32>) {
        let (mut skip, mut wanted) = (positions.start, positions.len());
        for chunk in &self.chunks {
            let offsets = chunk.offsets(place);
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

    /// Sorts the rows of each leaf into the halves that its valid rule gives.
    pub fn halve(&mut self, table: &BinnedTable, splits: &[(usize, Rule)]) {
        self.sides.resize_with(self.sides.len().max(splits.len()), Sides::default);
        let mut work = 0;
        for (index, (leaf, rule)) in splits.iter().enumerate() {
            self.sides[index].assign(rule, table.mappers());
            let count = self.count(Place::whole(*leaf));
            // A leaf's rows are spread over the whole column, most of which is therefore read.
            work += count + (table.rows() / 4).min(8 * count);
        }
        parallel::map(&mut self.chunks, work, |Chunk { rows, order, leaves }| {
            self.scratch.with(|scratch| {
                for ((leaf, rule), sides) in splits.iter().zip(&self.sides) {
                    let Stretch { start, middle, end } = &mut leaves[*leaf];
                    let (order, column) =
                        (&mut order[*start..*end], &table.columns()[rule.feature]);
                    *middle = *start + separate(order, rows.clone(), column, sides, scratch);
                }
            });
        });
    }

    /// Makes the right half of a leaf a new last leaf.
    pub fn part_halves(&mut self, leaf: usize) {
        for Chunk { leaves, .. } in &mut self.chunks {
            let Stretch { start, middle, end } = leaves[leaf];
            leaves[leaf] = Stretch::new(start..middle);
            leaves.push(Stretch::new(middle..end));
        }
    }

    /// Undoes [`halve`](Self::halve).
    pub fn join_halves(&mut self, leaf: usize) {
        for Chunk { order, leaves, .. } in &mut self.chunks {
            let Stretch { start, end, .. } = leaves[leaf];
            leaves[leaf] = Stretch::new(start..end);
            order[start..end].sort();
        }
    }

    /// Adds `values[leaf]` to the score of each of the leaf's rows.
    pub fn add_to_scores(&self, values: &[f64], scores: &mut [f64]) {
        let Some(size) = self.chunks.first().map(|chunk| chunk.rows.len()) else { return };
        let work = 4 * scores.len();
        parallel::map(self.chunks.iter().zip(scores.chunks_mut(size)), work, |(chunk, scores)| {
            let rows = chunk.leaves.iter().map(|leaf| leaf.end - leaf.start).sum::<usize>();
            if rows == scores.len() && values.len() <= 256 {
                return self.scratch.with(|scratch| {
                    add_by_leaf(values, chunk.leaf_of_each_row(&mut scratch.leaves), scores);
                });
            }
            // Scores come from memory, and far faster in order than leaf by leaf.
            (0..scores.len()).step_by(8).for_each(|row| prefetch(scores, row));
            for (leaf, &value) in values.iter().enumerate() {
                for &offset in chunk.offsets(Place::whole(leaf)) {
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
