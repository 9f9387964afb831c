//! Unit costs for a sentence or a paragraph, whose whole table is small enough to fill and keep.
//!
//! Beyond one word of columns, tokens are compared by fingerprints of 16 bits, many at a time.
//! A false match can only lower costs. So a way back that meets none is the true one, ties and all.

use std::hash::{BuildHasher, Hash};

use fearless_simd::{Level, dispatch, prelude::*, u16x32};
use foldhash::fast::FixedState;

use super::myers::{Words, moves_at, step};
use super::numbering::Numbering;
use super::walk::{Cell, Path, Table};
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
    fingerprints: [Vec<u16>; 2],
}

impl Short {
    /// Walks back from the last cell to row 0, and returns the column reached.
    pub fn align<T: Eq + Hash>(
        &mut self,
        level: Level,
        numbering: &mut Numbering,
        [reference, hypothesis]: [&[T]; 2],
        path: &mut Path<'_>,
    ) -> usize {
        let last = Cell { row: reference.len(), column: hypothesis.len() };
        self.width = hypothesis.len().div_ceil(WORD_COLUMNS);
        let words = reference.len() * self.width;
        if self.cheapest.len() < words {
            self.cheapest.resize(words, [0; 4]);
        }
        if self.width == 1 {
            dispatch!(level, _ => fill_by_comparing(&mut self.cheapest, reference, hypothesis));
            return path.walk(self, last, 0);
        }

        let earlier_steps = path.ops.len();
        self.fill(level, [reference, hypothesis].map(|side| side.iter().map(fingerprint)));
        let column = path.walk(self, last, 0);
        if matches_are_true(&path.ops[earlier_steps..], reference, hypothesis) {
            return column;
        }
        path.ops.truncate(earlier_steps);
        numbering.assign(reference, hypothesis);
        let numbers = [&numbering.reference, &numbering.hypothesis];
        self.fill(level, numbers.map(|side| side.iter().map(|&number| number as u16)));
        path.walk(self, last, 0)
    }

    fn fill(&mut self, level: Level, sides: [impl Iterator<Item = u16>; 2]) {
        for (fingerprints, side) in self.fingerprints.iter_mut().zip(sides) {
            fingerprints.clear();
            fingerprints.extend(side);
        }
        // Nothing to the right of a cell bears on it, so the padding may be anything.
        self.fingerprints[1].resize(self.width * WORD_COLUMNS, 0);
        dispatch!(level, simd => match self.width {
            2 => self.fill_rows::<2>(simd),
            3 => self.fill_rows::<3>(simd),
            4 => self.fill_rows::<4>(simd),
            5 => self.fill_rows::<5>(simd),
            6 => self.fill_rows::<6>(simd),
            7 => self.fill_rows::<7>(simd),
            _ => self.fill_rows::<MAX_WORDS>(simd),
        });
    }

    /// With a constant width, the row above stays in registers.
    #[inline(always)]
    fn fill_rows<const WIDTH: usize>(&mut self, simd: impl Simd) {
        let [reference, hypothesis] = &self.fingerprints;
        let halves = &hypothesis.as_chunks::<32>().0[..2 * WIDTH];
        let mut above = [(u64::MAX, 0); WIDTH];
        for (row, &token) in self.cheapest.as_chunks_mut::<WIDTH>().0.iter_mut().zip(reference) {
            let mut carries = Words::new();
            for (word, (rises, falls)) in above.iter_mut().enumerate() {
                let low = u16x32::load_array_ref(simd, &halves[2 * word]).simd_eq(token);
                let high = u16x32::load_array_ref(simd, &halves[2 * word + 1]).simd_eq(token);
                let equal = low.to_bitmask() | high.to_bitmask() << 32;
                row[word] = step(&mut carries, equal, rises, falls);
            }
        }
    }
}

#[inline(always)]
fn fingerprint<T: Hash>(token: &T) -> u16 {
    FixedState::default().hash_one(token) as u16
}

/// Checks steps that lead back from the last cell to row 0.
fn matches_are_true<T: Eq>(steps: &[Op], reference: &[T], hypothesis: &[T]) -> bool {
    let (mut row, mut column, mut are_true) = (reference.len(), hypothesis.len(), true);
    for &op in steps {
        // Comparing at every step is quicker than guessing which are matches.
        let is_equal = reference[row - 1] == hypothesis[column.saturating_sub(1)];
        are_true &= is_equal | (op != Op::Match);
        row -= usize::from(op.takes_reference());
        column -= usize::from(op.takes_hypothesis());
    }
    are_true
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
