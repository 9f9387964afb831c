//! Copies a batch of a leaf's scattered rows next to each other, so that only one loop waits for
//! memory and the passes read nothing but the features that they need.

use fearless_simd::{dispatch, prelude::*, u8x16, u8x32, u8x64};

use super::flush::Cell;
use crate::gradients::PACKED_ROWS;
use crate::memory::{Aligned, prefetch};
use crate::vector_level;

/// Most bytes in a row of a block: one cache line.
pub(super) const ROW_BYTES: usize = 64;
/// Most bytes of a row that one pass reads.
pub(super) const PASS_WIDTH: usize = 16;
/// Most rows in a batch. It and the next stay in the second-level cache.
pub(super) const BATCH: usize = PACKED_ROWS / 8;

/// The spare rows also keep the strips out of each other's cache sets.
type Strip = [[u8; PASS_WIDTH]; BATCH + 5];

/// Bins, row by row, and each row's value.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, C> {
    pub bins: &'a [u8],
    pub row_bytes: usize,
    pub values: &'a [C],
}

impl<C> Rows<'_, C> {
    /// The first bytes of a row, perhaps with some of the next.
    #[inline(always)]
    pub fn bins_from<const BYTES: usize>(&self, row: usize) -> &[u8; BYTES] {
        self.bins[row * self.row_bytes..].first_chunk().expect("there are bytes to spare")
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        prefetch(self.bins, row * self.row_bytes);
        prefetch(self.values, row);
    }
}

/// A batch, in strips that each hold [`PASS_WIDTH`] bytes of every row.
#[derive(Debug, Default)]
pub(super) struct Stage {
    strips: Aligned,
    values: Aligned,
    rows: usize,
}

impl Stage {
    /// Copies `rows` of `table`. Byte `i` of a copy is byte `picks[i]` of its row.
    pub fn fill<C: Cell>(&mut self, table: Rows<C>, rows: &[u32], picks: &[u8; ROW_BYTES]) {
        self.rows = rows.len();
        let strips = self.strips.grown::<Strip>(ROW_BYTES / PASS_WIDTH);
        let values = self.values.grown::<C>(BATCH);
        macro_rules! copy {
            ($simd:ident, $vector:ident, $bytes:literal) => {{
                let (table, strips) = (table, &mut strips[..$bytes / PASS_WIDTH]);
                let picks = $vector::from_slice($simd, &picks[..$bytes]);
                for (position, (value, &row)) in (0..BATCH).zip(values.iter_mut().zip(rows)) {
                    let whole = $vector::from_slice($simd, table.bins_from::<$bytes>(row as usize));
                    let picked = whole.swizzle_dyn(picks);
                    for (strip, &part) in strips.iter_mut().zip(picked.as_slice().as_chunks().0) {
                        strip[position] = part;
                    }
                    *value = table.values[row as usize];
                }
            }};
        }
        dispatch!(vector_level(), simd => match table.row_bytes {
            ..=16 => copy!(simd, u8x16, 16),
            32 => copy!(simd, u8x32, 32),
            _ => copy!(simd, u8x64, 64),
        });
    }

    /// Each row's bytes from `first` to the end of that byte's strip, and then some of no meaning.
    pub fn bins(&self, first: usize) -> &[[u8; PASS_WIDTH]] {
        let start = first / PASS_WIDTH * size_of::<Strip>() + first % PASS_WIDTH;
        &self.strips.values()[start..].as_chunks().0[..self.rows]
    }

    pub fn values<C: Cell>(&self) -> &[C] {
        &self.values.values()[..self.rows]
    }
}
