//! Unit costs for a pair with few errors, in time of length + errors² (Ukkonen 1985).
//!
//! Costs never fall along a diagonal of the table. So the last row that each cost reaches on each
//! diagonal describes the whole table, and a run of matches is crossed in one step.
//!
//! Without this, scoring LibriSpeech's characters takes 3 times as long, and the command 1.5 times.

use super::short;
use super::walk::{Cell, Table};
use crate::order::Moves;
use crate::rules::common_prefix;

/// Below this many tokens, the bit-parallel fill is faster whatever the errors.
const MIN_TOKENS: usize = 8;
/// This bounds the memory.
const MAX_STEPS: usize = 1 << 20;
/// From this cost on, the rows crossed so far foretell the final cost.
const TELLING_COST: usize = 12;
/// A short pair loses little by a wrong guess, and much by a late one.
const SHORT_TELLING_COST: usize = 5;
const UNREACHED: i32 = i32::MIN;

/// A filled table, and the cost of the cell where the way back stands.
pub(super) struct Diagonals<'a, T> {
    reference: &'a [T],
    hypothesis: &'a [T],
    /// For each cost from -1 up, the last row of each diagonal, with two spare at either end.
    reach: &'a [i32],
    cost: usize,
}

impl<'a, T: Eq> Diagonals<'a, T> {
    /// Fills the table, or gives up as soon as there seem to be too many errors.
    pub fn fill(reach: &'a mut Vec<i32>, reference: &'a [T], hypothesis: &'a [T]) -> Option<Self> {
        let tokens = reference.len().min(hypothesis.len());
        if !(MIN_TOKENS..=MAX_STEPS).contains(&tokens) {
            return None;
        }
        // A row of the bit-parallel fill takes as long as 1 to 16 steps here, by its width.
        let (budget, telling_cost, patience) = match tokens <= short::MAX_TOKENS {
            true => (tokens * tokens.div_ceil(128), SHORT_TELLING_COST, 1),
            false => (MAX_STEPS.min(tokens * 16), TELLING_COST, 2),
        };
        let (highest_cost, least_cost) =
            (budget.isqrt(), reference.len().abs_diff(hypothesis.len()));
        if least_cost > highest_cost {
            return None;
        }
        let (rows, columns) = (reference.len() as i32, hypothesis.len() as i32);
        reach.clear();
        reach.extend([UNREACHED, -1, UNREACHED]);
        let mut matches = 0;
        for cost in 0..=highest_cost {
            let (start, width) = (reach.len(), 2 * cost + 5);
            reach.resize(start + width, UNREACHED);
            let (before, new) = reach.split_at_mut(start);
            let new = &mut new[2..width - 2];
            let sources = before[start + 2 - width..].windows(3);
            for (index, (row, sources)) in new.iter_mut().zip(sources).enumerate() {
                let diagonal = index as i32 - cost as i32;
                *row =
                    entry([sources[0], sources[1], sources[2]]).min(rows).min(columns - diagonal);
            }
            let mut furthest = 0;
            for (index, row) in new.iter_mut().enumerate() {
                // Off the table, these wrap to beyond either side's end.
                let at = *row as usize;
                let column = at.wrapping_add(index).wrapping_sub(cost);
                if reference.get(at).is_some_and(|token| hypothesis.get(column) == Some(token)) {
                    let run = common_prefix(&reference[at..], &hypothesis[column..]);
                    *row += run as i32;
                    matches += run;
                }
                furthest = furthest.max(*row);
            }
            if cost >= least_cost && new[cost + hypothesis.len() - reference.len()] == rows {
                return Some(Self { reference, hypothesis, reach, cost });
            }
            let foretold = cost as u64 * rows as u64 / furthest.max(1) as u64;
            if matches > budget + 2 * tokens
                || cost >= telling_cost && foretold > patience * highest_cost as u64
            {
                break;
            }
        }
        None
    }

    /// What one edit less reached on the diagonals left of, through and right of a cell.
    #[inline(always)]
    fn sources(&self, at: Cell) -> [i32; 3] {
        let left = self.cost * (self.cost + 3) + at.column - at.row;
        [self.reach[left], self.reach[left + 1], self.reach[left + 2]]
    }
}

/// The last row of a diagonal that an insertion, a substitution or a deletion leads to.
#[inline(always)]
fn entry([left, same, right]: [i32; 3]) -> i32 {
    left.max(same + 1).max(right + 1)
}

impl<T: Eq> Table for Diagonals<'_, T> {
    #[inline(always)]
    fn moves(&self, at: Cell) -> Moves {
        let ([left, same, right], row) = (self.sources(at), at.row as i32);
        let hit = at.column > 0 && self.reference[at.row - 1] == self.hypothesis[at.column - 1];
        Moves::new([hit, row <= same + 1, row <= right + 1, row <= left])
    }

    #[inline(always)]
    fn sure_matches(&self, at: Cell) -> usize {
        at.row.saturating_sub(entry(self.sources(at)) as usize)
    }

    #[inline(always)]
    fn leave_error(&mut self) {
        self.cost -= 1;
    }
}
