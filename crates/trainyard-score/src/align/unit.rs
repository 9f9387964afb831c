//! The bit-parallel fill, for long sequences with unit costs.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::Lines;
use super::myers::{Vectors, moves_at, step};
use super::numbering::Numbering;
use super::occurrences::Occurrences;
use super::strips::{self, Fill, Goal};
use super::walk::{Cell, Path, Table};
use crate::order::Moves;
use crate::{Error, Op};

/// With the first guess of slack, a strip this high fills about one 512-bit vector a row.
const STRIP_ROWS: usize = 256;
const FIRST_SLACK: u64 = 128;

#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    occurrences: Occurrences,
    /// The rises and then the falls of the row being filled.
    row: Lines<u64>,
    /// For each row of a kept strip, a band of bits for each of the four moves.
    kept: Lines<u64>,
}

/// Walks back from the last cell to row 0, and returns the column reached.
pub(super) fn align(
    level: Level,
    tokens: &Numbering,
    scratch: &mut Scratch,
    path: &mut Path<'_>,
) -> Result<usize, Error> {
    let cell = Cell { row: tokens.reference.len(), column: tokens.hypothesis.len() };
    scratch.occurrences.index(tokens);
    let cuts: Vec<usize> = (0..cell.row).step_by(STRIP_ROWS).chain([cell.row]).collect();
    let least = Goal { cell, cost: cell.row.abs_diff(cell.column) as u64 };
    let mut fill = Unit { level, tokens, scratch, top: 0, band: 0..0 };
    strips::align(&mut fill, &cuts, least, FIRST_SLACK, path)
}

#[derive(Clone)]
struct Row {
    first_word: usize,
    /// The cost at the band's left edge, column `64 * first_word`.
    edge_cost: u64,
    /// The rises and falls of the columns to the right of the edge.
    words: Vec<(u64, u64)>,
}

impl Row {
    /// The column and cost at the left edge, and after each word.
    #[inline(always)]
    fn milestones(&self) -> impl Iterator<Item = (usize, u64)> {
        let edge = (64 * self.first_word, self.edge_cost);
        let rest = self.words.iter().scan(edge, |(column, cost), &(rises, falls)| {
            *column += 64;
            *cost = *cost + u64::from(rises.count_ones()) - u64::from(falls.count_ones());
            Some((*column, *cost))
        });
        [edge].into_iter().chain(rest)
    }

    #[inline(always)]
    fn cost(&self, column: usize) -> Option<u64> {
        let offset = column.checked_sub(64 * self.first_word)?;
        let (_, cost) = self.milestones().nth(offset / 64)?;
        let mask = (1 << (offset % 64)) - 1;
        let (rises, falls) = if mask == 0 { (0, 0) } else { *self.words.get(offset / 64)? };
        Some(cost + u64::from((rises & mask).count_ones()) - u64::from((falls & mask).count_ones()))
    }

    /// Drops the words from which the goal is out of reach. Returns the last column that is not.
    ///
    /// A cell's cost plus its distance from the goal's diagonal never falls with that distance,
    /// so the cells within reach form one run around the diagonal.
    #[inline(always)]
    fn trim(&mut self, row: usize, goal: Goal) -> Option<usize> {
        let diagonal = goal.cell.column as i64 - (goal.cell.row - row) as i64;
        let too_dear = |column: usize, cost| cost + diagonal.abs_diff(column as i64) > goal.cost;
        let edge = 64 * self.first_word;
        let mut last = edge + 64 * self.words.len();
        let nearest = diagonal.clamp(edge as i64, last as i64) as usize;
        if too_dear(nearest, self.cost(nearest)?) {
            return None;
        }
        let mut first = (edge, self.edge_cost);
        for (column, cost) in self.milestones().filter(|&(column, cost)| too_dear(column, cost)) {
            if column > nearest {
                last = column - 1;
                break;
            }
            first = (column, cost);
        }
        self.words.drain(..(first.0 - edge) / 64);
        (self.first_word, self.edge_cost) = (first.0 / 64, first.1);
        Some(last)
    }
}

struct Unit<'a> {
    level: Level,
    tokens: &'a Numbering,
    scratch: &'a mut Scratch,
    /// The row above the last strip filled, and the words of its band.
    top: usize,
    band: Range<usize>,
}

impl Unit<'_> {
    #[inline(always)]
    fn fill_strip<S: Simd, const KEEP: bool>(
        &mut self,
        simd: S,
        row: &mut Row,
        rows: Range<usize>,
        goal: Goal,
    ) -> Option<()> {
        let lanes = S::u64s::LEN;
        // Costs never fall along a diagonal, so reach moves right by at most a column a row.
        let last_column = (row.trim(rows.start, goal)? + rows.len()).min(goal.cell.column);
        let width = (last_column.div_ceil(64) - row.first_word).max(1).next_multiple_of(lanes);
        row.words.resize(width, (u64::MAX, 0));
        row.edge_cost += rows.len() as u64;
        (self.top, self.band) = (rows.start, row.first_word..row.first_word + width);

        let Scratch { occurrences, row: current, kept } = &mut *self.scratch;
        let tokens = &self.tokens.reference[rows];
        occurrences.spread(tokens, self.band.clone());
        let (rises, falls) = current.reserve(2 * width).split_at_mut(width);
        for (word, &bits) in row.words.iter().enumerate() {
            (rises[word], falls[word]) = bits;
        }
        let kept = kept.reserve(if KEEP { tokens.len() * 4 * width } else { 0 });
        for (index, &token) in tokens.iter().enumerate() {
            let mut carries = Vectors::new(simd);
            let equal = occurrences.band(token, width).chunks_exact(lanes);
            let pieces = rises.chunks_exact_mut(lanes).zip(falls.chunks_exact_mut(lanes));
            for (piece, (equal, (rises, falls))) in equal.zip(pieces).enumerate() {
                let equal = S::u64s::from_slice(simd, equal);
                let mut new_rises = S::u64s::from_slice(simd, rises);
                let mut new_falls = S::u64s::from_slice(simd, falls);
                let cheapest = step(&mut carries, equal, &mut new_rises, &mut new_falls);
                new_rises.store_slice(rises);
                new_falls.store_slice(falls);
                if KEEP {
                    for (op, bits) in cheapest.iter().enumerate() {
                        let start = (4 * index + op) * width + piece * lanes;
                        bits.store_slice(&mut kept[start..start + lanes]);
                    }
                }
            }
        }
        for (word, bits) in row.words.iter_mut().enumerate() {
            *bits = (rises[word], falls[word]);
        }
        Some(())
    }
}

impl Fill for Unit<'_> {
    type Row = Row;
    const CHECKPOINTS: usize = 512;

    fn first_row(&self) -> Row {
        let words = vec![(u64::MAX, 0); self.tokens.hypothesis.len().div_ceil(64)];
        Row { first_word: 0, edge_cost: 0, words }
    }

    fn advance(&mut self, row: &mut Row, rows: Range<usize>, goal: Goal, keep: bool) -> Option<()> {
        dispatch!(self.level, simd => if keep {
            self.fill_strip::<_, true>(simd, row, rows, goal)
        } else {
            self.fill_strip::<_, false>(simd, row, rows, goal)
        })
    }

    fn cost(&self, row: &Row, column: usize) -> Option<u64> {
        row.cost(column)
    }
}

impl Table for Unit<'_> {
    #[inline(always)]
    fn moves(&self, at: Cell) -> Moves {
        let Some(bit) = at.column.checked_sub(64 * self.band.start + 1) else {
            return Moves::only(Op::Deletion);
        };
        let width = self.band.len();
        let row = &self.scratch.kept[(at.row - self.top - 1) * 4 * width + bit / 64..];
        moves_at([row[0], row[width], row[2 * width], row[3 * width]], bit % 64)
    }
}
