//! Unit costs for a sentence: a row is one word, and tokens are compared without being hashed.

use fearless_simd::{Level, dispatch};

use super::myers::{OneWord, moves_at, step};
use super::walk::{Cell, Moves, Table};
use crate::score::Op;

/// The most tokens on either side.
pub(super) const MAX_TOKENS: usize = u64::BITS as usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Short {
    rows: Vec<[u64; 4]>,
}

impl Short {
    pub fn fill<T: Eq>(&mut self, level: Level, reference: &[T], hypothesis: &[T]) {
        self.rows.resize(MAX_TOKENS, [0; 4]);
        dispatch!(level, _ => fill(&mut self.rows, reference, hypothesis));
    }
}

#[inline(always)]
fn fill<T: Eq>(rows: &mut [[u64; 4]], reference: &[T], hypothesis: &[T]) {
    let (mut rises, mut falls) = (u64::MAX, 0);
    for (row, token) in rows.iter_mut().zip(reference) {
        let mut equal = 0;
        for (column, other) in hypothesis.iter().enumerate() {
            equal |= u64::from(token == other) << column;
        }
        *row = step(&mut OneWord, equal, &mut rises, &mut falls);
    }
}

impl Table for Short {
    #[inline(always)]
    fn moves(&self, at: Cell) -> Moves {
        match at.column {
            0 => Moves::only(Op::Deletion),
            column => moves_at(self.rows[at.row - 1], column - 1),
        }
    }
}
