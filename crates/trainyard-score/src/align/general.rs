//! The general fill: any costs, and references with alternatives.
//!
//! A cell is stored with the cost of inserting the rest of the hypothesis added. An insertion
//! then changes nothing, and a row is the running minimum of what comes from the row above.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::{Lines, shift_up};
use super::lattice::{Lattice, Node, Reach};
use super::numbering::Numbering;
use super::strips::{self, Fill, Goal};
use super::walk::{Cell, Path, Table};
use crate::order::Moves;
use crate::{Costs, Error, Op};

/// No stored value reaches this, and adding one edit to it does not overflow.
pub(super) const COST_LIMIT: u32 = 4_000_000_000;
const STRIP_ROWS: usize = 64;
const FIRST_SLACK_IN_EDITS: u64 = 32;
const MAX_LANES: usize = 16;

/// Costs in a unit fine enough to price the extras of a lattice. Passing an `@` costs one.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub edits: Costs,
    omission: u32,
    addition: u32,
    /// The least that any hypothesis token costs without a partner.
    least_insertion: u32,
}

impl Prices {
    /// As in sclite, an optional token without a partner costs two thirds, and an `@` at most a
    /// thousandth of the costs' unit. It need be no smaller than what keeps all below one unit.
    pub fn new(costs: Costs, nodes: &[Node], optional_columns: &[bool]) -> Self {
        let nothings = nodes.iter().filter(|node| matches!(node, Node::Nothing { .. })).count();
        let omits = nodes.iter().any(|node| matches!(node, Node::Token { optional: true, .. }));
        let adds = optional_columns.contains(&true);
        let needs_thirds = omits && !costs.deletion.is_multiple_of(3)
            || adds && !costs.insertion.is_multiple_of(3);
        let thirds = if needs_thirds { 3 } else { 1 };
        let scale = thirds * (nothings + 1).min(1000) as u32;
        let edits = Costs {
            substitution: costs.substitution * scale,
            deletion: costs.deletion * scale,
            insertion: costs.insertion * scale,
        };
        let (omission, addition) = (edits.deletion / 3 * 2, edits.insertion / 3 * 2);
        Self {
            edits,
            omission,
            addition,
            least_insertion: if adds { addition } else { edits.insertion },
        }
    }

    fn leaving_out(self, optional: bool) -> u32 {
        if optional { self.omission } else { self.edits.deletion }
    }

    /// The least that it can cost to align some reference tokens with `columns` others.
    fn at_least(self, tokens: Reach, columns: usize) -> u64 {
        columns.saturating_sub(tokens.most) as u64 * u64::from(self.least_insertion)
            + tokens.fewest.saturating_sub(columns) as u64 * u64::from(self.edits.deletion)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    /// The token of each column, padded to whole vectors.
    columns: Vec<u32>,
    /// What inserting the token of each column costs, padded alike.
    insertions: Vec<u32>,
    /// What inserting all tokens after each column costs.
    rest: Vec<u32>,
    table: Lines<u32>,
    /// The rows of a lattice that the way back left, last first.
    pub visited: Vec<usize>,
}

impl Scratch {
    fn lay_out(&mut self, prices: Prices, hypothesis: &[u32], optional: &[bool]) {
        self.columns.clear();
        self.columns.push(u32::MAX);
        self.columns.extend(hypothesis);
        self.columns.extend([u32::MAX; MAX_LANES]);

        self.insertions.clear();
        self.insertions.resize(self.columns.len(), prices.edits.insertion);
        for (insertion, _) in self.insertions[1..].iter_mut().zip(optional).filter(|(_, is)| **is) {
            *insertion = prices.addition;
        }
        self.rest.clear();
        self.rest.resize(hypothesis.len() + 1, 0);
        for column in (0..hypothesis.len()).rev() {
            self.rest[column] = self.rest[column + 1] + self.insertions[column + 1];
        }
    }
}

/// Walks back from the last cell to row 0, and returns the column reached.
///
/// `optional_columns` marks the hypothesis's optional tokens, or is empty if it has none.
pub(super) fn align(
    level: Level,
    prices: Prices,
    nodes: &[Node],
    optional_columns: &[bool],
    tokens: &Numbering,
    scratch: &mut Scratch,
    path: &mut Path<'_>,
) -> Result<usize, Error> {
    let cell = Cell { row: tokens.reference.len(), column: tokens.hypothesis.len() };
    scratch.visited.clear();
    scratch.lay_out(prices, &tokens.hypothesis, optional_columns);
    let lattice = Lattice::new(nodes);
    let cuts = lattice.cuts(cell.row, STRIP_ROWS);
    let least = Goal { cell, cost: prices.at_least(lattice.between(0, cell.row), cell.column) };
    let slack = FIRST_SLACK_IN_EDITS * u64::from(prices.edits.highest());
    let mut fill = General { level, prices, lattice, tokens, scratch, top: 0, band: 0..0 };
    strips::align(&mut fill, &cuts, least, slack, path)
}

#[derive(Clone)]
struct Row {
    first_column: usize,
    values: Vec<u32>,
}

struct General<'a> {
    level: Level,
    prices: Prices,
    lattice: Lattice<'a>,
    tokens: &'a Numbering,
    scratch: &'a mut Scratch,
    /// The row above the last strip filled, and the columns of its band.
    top: usize,
    band: Range<usize>,
}

impl General<'_> {
    fn cost_of(&self, value: u32, column: usize) -> u64 {
        u64::from(value - self.scratch.rest[column])
    }

    /// The columns that a path to the goal can cross in a strip.
    fn reachable(&self, row: &Row, rows: &Range<usize>, goal: Goal) -> Option<Range<usize>> {
        let end = goal.cell.column + 1;
        let rest = self.lattice.between(rows.start, goal.cell.row);
        let in_reach = |&(column, &value): &(usize, &u32)| {
            self.cost_of(value, column) + self.prices.at_least(rest, end - 1 - column) <= goal.cost
        };
        let mut cells = (row.first_column..end).zip(&row.values).filter(in_reach);
        let first = cells.next()?;
        let (last, &value) = cells.next_back().unwrap_or(first);

        // No path gets further right for less than one that matches every token and then inserts.
        let matches = self.lattice.between(rows.start, rows.end).most;
        let matched = last + matches;
        let most_saved = matches as u64 * u64::from(self.prices.edits.insertion);
        let rest = self.lattice.between(rows.end, goal.cell.row);
        let too_dear = |&column: &usize| {
            let only_inserting = self.cost_of(value, column);
            only_inserting + self.prices.at_least(rest, end - 1 - column) > goal.cost + most_saved
        };
        Some(first.0..(matched + 1..end).find(too_dear).unwrap_or(end))
    }

    #[inline(always)]
    fn fill_strip<S: Simd>(&mut self, simd: S, row: &mut Row, rows: Range<usize>, keep: bool) {
        let width = self.band.len();
        // A plain reference that is not being kept needs only the row above.
        let slot_mask = if keep || !self.lattice.is_plain() { usize::MAX } else { 1 };
        let slot = |row: usize| {
            let start = ((row - rows.start) & slot_mask) * width;
            start..start + width
        };
        let table = self.scratch.table.reserve((rows.len().min(slot_mask) + 1) * width);
        let columns =
            [&self.scratch.columns, &self.scratch.insertions].map(|all| &all[self.band.clone()]);

        let known = &row.values[self.band.start - row.first_column..];
        let known = &known[..known.len().min(width)];
        table[..known.len()].copy_from_slice(known);
        table[known.len()..width].fill(known[known.len() - 1]);
        for index in rows.start + 1..=rows.end {
            let node = self.lattice.node(index);
            let (Node::Token { from, .. }
            | Node::Nothing { from }
            | Node::Join { first: from, .. }) = node;
            let [above, new] =
                table.get_disjoint_mut([slot(from), slot(index)]).expect("rows do not overlap");
            match node {
                Node::Token { optional, .. } => {
                    let deletion = self.prices.leaving_out(optional);
                    let costs = Costs { deletion, ..self.prices.edits };
                    token_row(simd, costs, self.tokens.reference[index - 1], columns, above, new);
                }
                Node::Nothing { .. } => {
                    new.iter_mut().zip(above).for_each(|(new, above)| *new = *above + 1);
                }
                Node::Join { second, .. } => {
                    new.copy_from_slice(above);
                    let (before, new) = table.split_at_mut(slot(index).start);
                    for (new, &other) in new.iter_mut().zip(&before[slot(second)]) {
                        *new = other.min(*new);
                    }
                }
            }
        }
        row.first_column = self.band.start;
        row.values.clear();
        row.values.extend_from_slice(&table[slot(rows.end)]);
    }

    fn value(&self, row: usize, column: usize) -> u32 {
        self.scratch.table[(row - self.top) * self.band.len() + column - self.band.start]
    }
}

#[inline(always)]
fn token_row<S: Simd>(
    simd: S,
    costs: Costs,
    token: u32,
    [columns, insertions]: [&[u32]; 2],
    above: &[u32],
    new: &mut [u32],
) {
    let lanes = S::u32s::LEN;
    let hit = S::u32s::splat(simd, 0);
    let miss = S::u32s::splat(simd, costs.substitution);
    let mut above_left = S::u32s::splat(simd, COST_LIMIT);
    let mut cheapest_so_far = S::u32s::splat(simd, u32::MAX);
    let columns = columns.chunks_exact(lanes).zip(insertions.chunks_exact(lanes));
    let inputs = columns.zip(above.chunks_exact(lanes));
    for (new, ((columns, insertions), above)) in new.chunks_exact_mut(lanes).zip(inputs) {
        let above = S::u32s::from_slice(simd, above);
        let equal = S::u32s::from_slice(simd, columns).simd_eq(token);
        let step = equal.select(hit, miss) - S::u32s::from_slice(simd, insertions);
        let diagonal = shift_up(above_left, above) + step;
        let mut best = diagonal.min(above + costs.deletion);
        best = best.min(best.shift_elements_right::<1>(u32::MAX));
        best = best.min(best.shift_elements_right::<2>(u32::MAX));
        best = best.min(best.shift_elements_right::<4>(u32::MAX));
        best = best.min(best.shift_elements_right::<8>(u32::MAX));
        best.min(cheapest_so_far).store_slice(new);
        cheapest_so_far = cheapest_so_far.min(S::u32s::splat(simd, best[lanes - 1]));
        above_left = above;
    }
}

impl Fill for General<'_> {
    type Row = Row;
    const CHECKPOINTS: usize = 64;

    fn first_row(&self) -> Row {
        Row { first_column: 0, values: vec![self.scratch.rest[0]] }
    }

    fn advance(&mut self, row: &mut Row, rows: Range<usize>, goal: Goal, keep: bool) -> Option<()> {
        let band = self.reachable(row, &rows, goal)?;
        self.top = rows.start;
        self.band = band.start..band.start + band.len().next_multiple_of(MAX_LANES);
        dispatch!(self.level, simd => self.fill_strip(simd, row, rows, keep));
        row.values.truncate(band.len());
        Some(())
    }

    fn cost(&self, row: &Row, column: usize) -> Option<u64> {
        // The first row holds one cell, and insertions lead from there to the others.
        let index = column.checked_sub(row.first_column)?.min(row.values.len() - 1);
        Some(self.cost_of(row.values[index], column))
    }
}

impl Table for General<'_> {
    fn moves(&self, Cell { row, column }: Cell) -> Moves {
        let here = self.value(row, column);
        let at_edge = column == self.band.start;
        let insertion = !at_edge && self.value(row, column - 1) == here;
        match self.lattice.node(row) {
            Node::Token { from, optional } if !at_edge => {
                let equal = self.tokens.reference[row - 1] == self.scratch.columns[column];
                let diagonal = self.value(from, column - 1) - self.scratch.insertions[column];
                Moves::new([
                    equal && diagonal == here,
                    !equal && diagonal + self.prices.edits.substitution == here,
                    self.value(from, column) + self.prices.leaving_out(optional) == here,
                    insertion,
                ])
            }
            Node::Nothing { .. } => Moves::new([false, false, true, insertion]),
            _ => Moves::only(Op::Deletion),
        }
    }

    fn leave_row(&mut self, Cell { row, column }: Cell) -> usize {
        if !self.lattice.is_plain() {
            self.scratch.visited.push(row);
        }
        match self.lattice.node(row) {
            Node::Token { from, .. } | Node::Nothing { from } => from,
            Node::Join { first, .. } if self.value(first, column) == self.value(row, column) => {
                first
            }
            Node::Join { second, .. } => second,
        }
    }
}
