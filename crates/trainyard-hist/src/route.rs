//! Sends all rows down a finished tree, a vector of rows at a time.
//!
//! Every split looks at every row, but 64 rows take about a cycle. So on trees whose leaves and
//! bins fit a byte, this is several times as fast as moving rows from leaf to leaf.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use crate::column::Bins;
use crate::memory::Aligned;
use crate::sides::ByteRule;
use crate::{BinnedTable, Column, Rule, parallel, vector_level};

/// Rows whose leaves stay in the first-level cache.
const BLOCK: usize = 1 << 13;
/// Lanes of `u8` in the widest vector.
const WIDEST: usize = 64;

struct Step<'a> {
    leaf: u8,
    column: &'a Column,
    rule: ByteRule,
}

pub(crate) struct Route<'a>(Vec<Step<'a>>);

impl<'a> Route<'a> {
    /// Absent if a leaf or a bin does not fit a byte. The splits must be valid.
    pub fn new(table: &'a BinnedTable, splits: &[(usize, Rule)]) -> Option<Self> {
        u8::try_from(splits.len()).ok()?;
        let step = |(leaf, rule): &(usize, Rule)| {
            let column = &table.columns()[rule.feature];
            let rule = ByteRule::new(&rule.test, &table.mappers()[rule.feature])?;
            Some(Step { leaf: *leaf as u8, column, rule })
        };
        splits.iter().map(step).collect::<Option<_>>().map(Self)
    }

    /// Adds `values[leaf]` to the score of each of the table's rows.
    pub fn add_to_scores(&self, values: &[f64], scores: &mut [f64]) {
        let work = scores.len() * (2 + self.0.len() / 32);
        parallel::map(scores.chunks_mut(BLOCK).enumerate(), work, |(block, scores)| {
            let mut room = Aligned::default();
            let leaves = room.grown(scores.len().next_multiple_of(WIDEST));
            self.find_leaves(block * BLOCK..block * BLOCK + scores.len(), leaves);
            add_by_leaf(values, leaves, scores);
        });
    }

    /// `leaves` starts as zeros, and fills whole vectors.
    fn find_leaves(&self, rows: Range<usize>, leaves: &mut [u8]) {
        let mut spare = Vec::new();
        dispatch!(vector_level(), simd => {
            for (step, new_leaf) in self.0.iter().zip(1..=u8::MAX) {
                let (whole, rest) = step.bins(rows.clone(), &mut spare).as_chunks::<WIDEST>();
                let mut last = [0; WIDEST];
                last[..rest.len()].copy_from_slice(rest);
                let (leaves, last_leaves) = leaves.split_at_mut(size_of_val(whole));
                step.apply(simd, whole.as_flattened(), leaves, new_leaf);
                step.apply(simd, &last, last_leaves, new_leaf);
            }
        });
    }
}

/// Adds to each score the value of its row's leaf. There are at most 256 `values`.
pub(crate) fn add_by_leaf(values: &[f64], leaves: &[u8], scores: &mut [f64]) {
    let mut by_byte = [0.0; 256];
    by_byte[..values.len()].copy_from_slice(values);
    for (score, &leaf) in scores.iter_mut().zip(leaves) {
        *score += by_byte[usize::from(leaf)];
    }
}

impl Step<'_> {
    fn bins<'a>(&'a self, rows: Range<usize>, spare: &'a mut Vec<u8>) -> &'a [u8] {
        if let (Bins::U8(bins), None) = (self.column.bins(), self.column.omitted_bin()) {
            return &bins[rows];
        }
        spare.clear();
        spare.resize(rows.len(), self.column.omitted_bin().unwrap_or(0) as u8);
        self.column.for_each_stored(rows.clone(), |row, bin| spare[row - rows.start] = bin as u8);
        spare
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, bins: &[u8], leaves: &mut [u8], new_leaf: u8) {
        let (lanes, leaf, rule) = (S::u8s::LEN, self.leaf, self.rule);
        for (bins, slots) in bins.chunks_exact(lanes).zip(leaves.chunks_exact_mut(lanes)) {
            let (bins, leaves) = (S::u8s::from_slice(simd, bins), S::u8s::from_slice(simd, slots));
            let moves = rule.goes_right(simd, bins) & leaves.simd_eq(leaf);
            moves.select(S::u8s::splat(simd, new_leaf), leaves).store_slice(slots);
        }
    }
}
