//! Filling a long table in time of length × errors and in linear memory.
//!
//! The table is filled in strips of rows, and in each strip only across the band of columns
//! that a path within some cost can cross. That cost is guessed, and raised until a path is
//! found. Only a few rows are kept; the way back fills each strip again, in a far narrower band,
//! since by then it knows the cell that it must reach and the exact cost.
//!
//! Cells outside the band count as dearer than they are. That never changes the way back: every
//! cell on a cheapest path is in the band and exact, and no other cell can pass for one.

use std::ops::Range;

use self::Unfinished::{GaveUpAt, Stopped};
use super::walk::{Cell, Path, Table};
use crate::Error;

/// A cell to reach, at no more than a cost.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub cell: Cell,
    pub cost: u64,
}

/// A way of filling the table. As a [`Table`], it shows the last strip that it was told to keep.
pub(super) trait Fill: Table {
    /// The band of one row.
    type Row: Clone;
    /// The most rows saved at each level of the way back.
    const CHECKPOINTS: usize;

    fn first_row(&self) -> Self::Row;

    /// Moves `row` from `rows.start` to `rows.end`, or returns `None` if the goal is out of reach.
    fn advance(
        &mut self,
        row: &mut Self::Row,
        rows: Range<usize>,
        goal: Goal,
        keep: bool,
    ) -> Option<()>;

    /// The cost of a cell, if it is in the band.
    fn cost(&self, row: &Self::Row, column: usize) -> Option<u64>;
}

/// Walks back from `least.cell` to row 0, and returns the column reached.
///
/// No path is cheaper than `least.cost`; `slack` is the first guess of how much dearer the best
/// is. `cuts` are the rows where strips meet, from 0 to the last.
pub(super) fn align<F: Fill>(
    fill: &mut F,
    cuts: &[usize],
    least: Goal,
    mut slack: u64,
    path: &mut Path<'_>,
) -> Result<usize, Error> {
    let first_row = fill.first_row();
    loop {
        match trace(fill, cuts, &first_row, Goal { cost: least.cost + slack, ..least }, path) {
            Ok(column) => return Ok(column),
            Err(Stopped) => return Err(Error::Stopped),
            // Errors tend to be spread evenly, so the row where the slack ran out foretells how
            // much is needed. The bounds keep the whole search within a multiple of its last try.
            Err(GaveUpAt(row)) => {
                let growth = 1.2 * least.cell.row as f64 / row.max(1) as f64;
                slack = (slack as f64 * growth.clamp(1.5, 8.0)).ceil() as u64;
            }
        }
    }
}

enum Unfinished {
    GaveUpAt(usize),
    Stopped,
}

fn trace<F: Fill>(
    fill: &mut F,
    cuts: &[usize],
    first_row: &F::Row,
    goal: Goal,
    path: &mut Path<'_>,
) -> Result<usize, Unfinished> {
    let strips = cuts.len() - 1;
    let stride = strips.div_ceil(F::CHECKPOINTS);
    let mut checkpoints = Vec::new();
    let mut row = first_row.clone();
    for (strip, ends) in cuts.windows(2).enumerate() {
        path.stop.check().map_err(|_| Stopped)?;
        if strips > 1 && strip % stride == 0 {
            checkpoints.push((strip, row.clone()));
        }
        fill.advance(&mut row, ends[0]..ends[1], goal, strips == 1).ok_or(GaveUpAt(ends[0]))?;
    }
    let mut column = goal.cell.column;
    if fill.cost(&row, column).is_none_or(|cost| cost > goal.cost) {
        return Err(GaveUpAt(goal.cell.row));
    }
    if strips == 1 {
        return Ok(path.walk(fill, goal.cell, cuts[0]));
    }
    let mut end = strips;
    while let Some((start, checkpoint)) = checkpoints.pop() {
        let on_path = "a cell on a cheapest path is in the band";
        let cost = fill.cost(&row, column).expect(on_path);
        let goal = Goal { cell: Cell { row: cuts[end], column }, cost };
        column = match trace(fill, &cuts[start..=end], &checkpoint, goal, path) {
            Err(GaveUpAt(_)) => unreachable!("{on_path}"),
            traced => traced?,
        };
        (end, row) = (start, checkpoint);
    }
    Ok(column)
}
