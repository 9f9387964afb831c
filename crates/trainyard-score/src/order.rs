//! Which of several equally cheap moves a tool takes.

use crate::Op;

/// The moves that reach a cell at its cost, as one bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Moves(u8);

impl Moves {
    pub const fn only(op: Op) -> Self {
        use Op::{Deletion, Insertion, Match, Substitution};
        Self::new([
            matches!(op, Match),
            matches!(op, Substitution),
            matches!(op, Deletion),
            matches!(op, Insertion),
        ])
    }

    /// From whether a match, a substitution, a deletion and an insertion are cheapest.
    #[inline(always)]
    pub const fn new([hit, substitution, deletion, insertion]: [bool; 4]) -> Self {
        Self(hit as u8 | (substitution as u8) << 1 | (deletion as u8) << 2 | (insertion as u8) << 3)
    }
}

/// A tool's order of preference, as its choice from each set of moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Order([Op; 16]);

impl Order {
    pub const fn new(preference: [Op; 4]) -> Self {
        let mut choices = [Op::Deletion; 16];
        let mut moves = 1;
        while moves < 16 {
            let mut rank = 0;
            while moves & Moves::only(preference[rank]).0 == 0 {
                rank += 1;
            }
            choices[moves as usize] = preference[rank];
            moves += 1;
        }
        Self(choices)
    }

    #[inline(always)]
    pub fn choose(&self, moves: Moves) -> Op {
        self.0[usize::from(moves.0)]
    }
}
