//! Unit costs for a sentence or a paragraph, whose whole table is small enough to fill and keep.

use std::hash::Hash;

use fearless_simd::{Level, dispatch};

use super::myers::{Words, moves_at, step};
use super::numbering::Numbering;
use super::walk::{Cell, Table};
use crate::Op;
use crate::order::Moves;

const WORD_COLUMNS: usize = u64::BITS as usize;
const MAX_WORDS: usize = 8;
/// The most tokens on either side.
pub(super) const MAX_TOKENS: usize = MAX_WORDS * WORD_COLUMNS;

#[derive(Clone, Debug, Default)]
pub(super) struct Short {
    /// The words in a row.
    width: usize,
    cheapest: Vec<[u64; 4]>,
    /// For each token's number, the columns that hold it.
    columns: Vec<u64>,
}

impl Short {
    pub fn fill<T: Eq + Hash>(
        &mut self,
        level: Level,
        numbering: &mut Numbering,
        reference: &[T],
        hypothesis: &[T],
    ) {
        self.width = hypothesis.len().div_ceil(WORD_COLUMNS);
        let words = reference.len() * self.width;
        if self.cheapest.len() < words {
            self.cheapest.resize(words, [0; 4]);
        }
        if self.width == 1 {
            dispatch!(level, _ => fill_by_comparing(&mut self.cheapest, reference, hypothesis));
        } else {
            numbering.assign(reference, hypothesis);
            dispatch!(level, _ => self.fill_by_number(numbering));
        }
    }

    #[inline(always)]
    fn fill_by_number(&mut self, tokens: &Numbering) {
        let width = self.width;
        self.columns.clear();
        self.columns.resize(tokens.count() * width, 0);
        for (column, &token) in tokens.hypothesis.iter().enumerate() {
            self.columns[token as usize * width + column / WORD_COLUMNS] |=
                1 << (column % WORD_COLUMNS);
        }
        let mut above = [(u64::MAX, 0); MAX_WORDS];
        for (row, &token) in self.cheapest.chunks_exact_mut(width).zip(&tokens.reference) {
            let mut carries = Words::new();
            let equal = &self.columns[token as usize * width..];
            for ((cheapest, &equal), (rises, falls)) in row.iter_mut().zip(equal).zip(&mut above) {
                *cheapest = step(&mut carries, equal, rises, falls);
            }
        }
    }
}

/// With one word in a row, comparing all the tokens is faster than hashing them.
#[inline(always)]
fn fill_by_comparing<T: Eq>(rows: &mut [[u64; 4]], reference: &[T], hypothesis: &[T]) {
    let (mut rises, mut falls) = (u64::MAX, 0);
    for (row, token) in rows.iter_mut().zip(reference) {
        let mut equal = 0;
        for (column, other) in hypothesis.iter().enumerate() {
            equal |= u64::from(token == other) << column;
        }
        *row = step(&mut Words::new(), equal, &mut rises, &mut falls);
    }
}

impl Table for Short {
    #[inline(always)]
    fn moves(&self, at: Cell) -> Moves {
        let Some(bit) = at.column.checked_sub(1) else { return Moves::only(Op::Deletion) };
        let word = (at.row - 1) * self.width + bit / WORD_COLUMNS;
        moves_at(self.cheapest[word], bit % WORD_COLUMNS)
    }
}
