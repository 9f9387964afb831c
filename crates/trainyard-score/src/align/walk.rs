//! The way back through a filled table: the one place where ties are broken.
//!
//! The cell at row `i` and column `j` holds the cheapest cost of turning the first `i` reference
//! tokens into the first `j` hypothesis tokens.

use crate::order::{Moves, Order};
use crate::{Op, Stop};

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub row: usize,
    pub column: usize,
}

/// Some rows of a filled table.
pub(super) trait Table {
    fn moves(&self, at: Cell) -> Moves;

    /// How many matches lead back from a cell with no other move as cheap, if that is quick to tell.
    #[inline(always)]
    fn sure_matches(&self, _at: Cell) -> usize {
        0
    }

    /// Notes that the way back has passed an error.
    #[inline(always)]
    fn leave_error(&mut self) {}

    /// The row that any move but an insertion comes from.
    #[inline(always)]
    fn leave_row(&mut self, at: Cell) -> usize {
        at.row - 1
    }
}

/// An alignment under construction, last step first.
pub(super) struct Path<'a> {
    pub order: &'a Order,
    pub ops: &'a mut Vec<Op>,
    pub stop: Stop<'a>,
}

impl Path<'_> {
    /// Walks back from a cell to the row `top`, and returns the column reached.
    #[inline(always)]
    pub fn walk(&mut self, table: &mut impl Table, mut at: Cell, top: usize) -> usize {
        while at.row > top {
            let run = table.sure_matches(at);
            if run > 0 {
                self.repeat(Op::Match, run);
                at = Cell { row: at.row - run, column: at.column - run };
                continue;
            }
            let op = self.order.choose(table.moves(at));
            self.ops.push(op);
            if op.is_error() {
                table.leave_error();
            }
            if op.takes_reference() {
                at.row = table.leave_row(at);
            }
            at.column -= usize::from(op.takes_hypothesis());
        }
        at.column
    }

    pub fn repeat(&mut self, op: Op, count: usize) {
        self.ops.resize(self.ops.len() + count, op);
    }
}

/// The part of the table where one side is a prefix of the other, which needs no filling.
pub(super) struct Nested<'a, T> {
    pub reference: &'a [T],
    pub hypothesis: &'a [T],
}

impl<T: Eq> Table for Nested<'_, T> {
    fn moves(&self, Cell { row, column }: Cell) -> Moves {
        let hit = column > 0 && self.reference[row - 1] == self.hypothesis[column - 1];
        Moves::new([hit, false, row > column, row < column])
    }

    fn sure_matches(&self, Cell { row, column }: Cell) -> usize {
        if row == column { row } else { 0 }
    }
}
