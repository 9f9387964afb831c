//! The table in which several tokens of one side may match one token of the other.
//!
//! Neighbouring cells can then differ by any amount, which rules out the bit-parallel fill. So
//! rows hold plain costs, but only for the cells from which the goal is within reach. One row of
//! each strip is kept, and a strip is filled again when the way back comes to it.

use std::iter::repeat_n;

use super::walk::Cell;
use crate::order::Moves;
use crate::{Costs, Error, Op, Rules, Stop};

const MIN_STRIP_ROWS: usize = 64;
const UNREACHED: u32 = u32::MAX;

/// The tokens from `start` to before `end`, which together equal a `token` of the other side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Join {
    pub start: usize,
    pub end: usize,
    pub token: u64,
}

/// The cheapest steps, given a cost that is known to be enough. A join is taken only where no
/// other move is as cheap, which with Kaldi's rules is how `kaldialign` breaks ties.
pub(super) fn align(
    rules: &Rules,
    tokens: [&[u64]; 2],
    joins: [Vec<Join>; 2],
    enough: u32,
    stop: Stop,
) -> Result<Vec<Op>, Error> {
    let table = Table::new(rules.costs, tokens, joins);
    let mut at = Cell { row: tokens[0].len(), column: tokens[1].len() };
    let mut goal = Goal { cell: at, cost: enough };
    let strip_rows = at.row.isqrt().max(MIN_STRIP_ROWS);

    let mut row = table.first_row(goal);
    let mut checkpoints = vec![row.clone()];
    let mut spare = Row::default();
    for _ in 1..at.row.div_ceil(strip_rows) {
        stop.check()?;
        for _ in 0..strip_rows {
            table.advance(&row, &mut spare, goal);
            std::mem::swap(&mut row, &mut spare);
        }
        checkpoints.push(row.clone());
    }

    let mut ops = Vec::new();
    let mut strip = vec![Row::default(); strip_rows.min(at.row) + 1];
    for checkpoint in checkpoints.into_iter().rev() {
        stop.check()?;
        let top = checkpoint.index;
        strip[0] = checkpoint;
        for index in 1..=at.row.saturating_sub(top) {
            let (filled, rest) = strip.split_at_mut(index);
            table.advance(&filled[index - 1], &mut rest[0], goal);
        }
        while at.row > top {
            let [above, here] = [&strip[at.row - top - 1], &strip[at.row - top]];
            let (op, from) = table.way_back(rules, [above, here], at.column);
            let paid = (rules.costs.thirds(&[op]) / 3) as u32;
            goal = Goal { cell: from, cost: here.cost(at.column) - paid };
            ops.extend(repeat_n(op, (at.row - from.row).max(1)));
            at = from;
        }
    }
    ops.extend(repeat_n(Op::Insertion, at.column));
    ops.reverse();
    Ok(ops)
}

/// A cell that the cheapest path passes, and a cost that it does not pass there.
#[derive(Clone, Copy)]
struct Goal {
    cell: Cell,
    cost: u32,
}

#[derive(Clone, Default)]
struct Row {
    index: usize,
    first_column: usize,
    costs: Vec<u32>,
    /// The cells of later rows that joins from earlier rows lead to, with their costs.
    leaps: Vec<(Cell, u32)>,
}

impl Row {
    fn cost(&self, column: usize) -> u32 {
        *self.costs.get(column.wrapping_sub(self.first_column)).unwrap_or(&UNREACHED)
    }

    fn end(&self) -> usize {
        self.first_column + self.costs.len()
    }
}

struct Table<'a> {
    costs: Costs,
    tokens: [&'a [u64]; 2],
    /// The reference's joins by their start, and the hypothesis's by their token.
    joins: [Vec<Join>; 2],
    /// For each side and place, how many gaps before it some join could close.
    closable: [Vec<usize>; 2],
}

impl<'a> Table<'a> {
    fn new(costs: Costs, tokens: [&'a [u64]; 2], mut joins: [Vec<Join>; 2]) -> Self {
        let closable = [0, 1].map(|side| {
            let (mut joins, mut reach, mut count) = (joins[side].iter().peekable(), 0, 0);
            let count_up_to = |place| {
                while let Some(join) = joins.next_if(|join| join.start < place) {
                    reach = reach.max(join.end);
                }
                count += usize::from(place < reach);
                count
            };
            (0..=tokens[side].len()).map(count_up_to).collect()
        });
        joins[1].sort_by_key(|join| join.token);
        Self { costs, tokens, joins, closable }
    }

    /// Whether a cell's cost leaves enough for the tokens that one side then has too many.
    fn is_within_reach(&self, at: Cell, cost: u32, goal: Goal) -> bool {
        if at.row > goal.cell.row || at.column > goal.cell.column {
            return false;
        }
        let (rows, columns) = (goal.cell.row - at.row, goal.cell.column - at.column);
        let free_rows = self.closable[0][goal.cell.row] - self.closable[0][at.row];
        let free_columns = self.closable[1][goal.cell.column] - self.closable[1][at.column];
        let deleted = rows.saturating_sub(columns + free_rows) as u64;
        let inserted = columns.saturating_sub(rows + free_columns) as u64;
        let least =
            deleted * u64::from(self.costs.deletion) + inserted * u64::from(self.costs.insertion);
        u64::from(cost) + least <= u64::from(goal.cost)
    }

    fn first_row(&self, goal: Goal) -> Row {
        let mut row = Row { costs: vec![0], ..Row::default() };
        self.finish(&mut row, goal);
        row
    }

    fn advance(&self, above: &Row, row: &mut Row, goal: Goal) {
        let index = above.index + 1;
        row.index = index;
        row.leaps.clone_from(&above.leaps);
        self.add_leaps(above, &mut row.leaps, goal);

        let arriving = row.leaps.iter().filter(|(cell, _)| cell.row == index);
        let last_column = self.tokens[1].len();
        let band = [above.first_column, above.end().min(last_column)];
        let band = band.into_iter().filter(|_| !above.costs.is_empty());
        let columns = arriving.map(|(cell, _)| cell.column).chain(band);
        row.first_column = columns.clone().min().unwrap_or(0);
        row.costs.clear();
        row.costs.resize(columns.max().map_or(0, |last| last + 1 - row.first_column), UNREACHED);

        if !above.costs.is_empty() {
            let Costs { substitution, deletion, .. } = self.costs;
            let token = self.tokens[0][above.index];
            let below = &mut row.costs[above.first_column - row.first_column..];
            for (cell, &cost) in below.iter_mut().zip(&above.costs) {
                *cell = cost.saturating_add(deletion);
            }
            let heard = &self.tokens[1][above.first_column..];
            for ((cell, &cost), &other) in below[1..].iter_mut().zip(&above.costs).zip(heard) {
                let price = if token == other { 0 } else { substitution };
                *cell = cost.saturating_add(price).min(*cell);
            }
        }
        for (cell, cost) in row.leaps.extract_if(.., |(cell, _)| cell.row == index) {
            let known = &mut row.costs[cell.column - row.first_column];
            *known = cost.min(*known);
        }
        self.finish(row, goal);
    }

    /// Notes where the joins that leave a row lead.
    fn add_leaps(&self, from: &Row, leaps: &mut Vec<(Cell, u32)>, goal: Goal) {
        let mut leap = |row, column, cost| {
            if self.is_within_reach(Cell { row, column }, cost, goal) {
                leaps.push((Cell { row, column }, cost));
            }
        };
        let first = self.joins[0].partition_point(|join| join.start < from.index);
        for join in self.joins[0][first..].iter().take_while(|join| join.start == from.index) {
            let heard = self.tokens[1].iter().enumerate().take(from.end()).skip(from.first_column);
            for (column, _) in heard.filter(|&(_, &token)| token == join.token) {
                leap(join.end, column + 1, from.cost(column));
            }
        }
        for join in self.heard_in_parts(self.tokens[0][from.index], from.first_column..from.end()) {
            leap(from.index + 1, join.end, from.cost(join.start));
        }
    }

    /// The hypothesis's joins that equal a token and start in these columns.
    fn heard_in_parts(&self, token: u64, columns: std::ops::Range<usize>) -> &[Join] {
        let before = |column| {
            self.joins[1].partition_point(|join| (join.token, join.start) < (token, column))
        };
        &self.joins[1][before(columns.start)..before(columns.end)]
    }

    /// Adds the insertions, and drops the cells at either end that are out of reach.
    fn finish(&self, row: &mut Row, goal: Goal) {
        let mut inserted = UNREACHED;
        for cell in &mut row.costs {
            *cell = inserted.min(*cell);
            inserted = cell.saturating_add(self.costs.insertion);
        }
        let index = row.index;
        let is_alive = |column, cost| self.is_within_reach(Cell { row: index, column }, cost, goal);
        while is_alive(row.end(), inserted) {
            row.costs.push(inserted);
            inserted = inserted.saturating_add(self.costs.insertion);
        }
        while row.costs.last().is_some_and(|&cost| !is_alive(row.end() - 1, cost)) {
            row.costs.pop();
        }
        let cells = (row.first_column..).zip(&row.costs);
        let dead = cells.take_while(|&(column, &cost)| !is_alive(column, cost)).count();
        row.costs.drain(..dead);
        row.first_column += dead;
    }

    /// The step into a cell of the cheapest path, and the cell that it comes from.
    fn way_back(&self, rules: &Rules, [above, here]: [&Row; 2], column: usize) -> (Op, Cell) {
        let Costs { substitution, deletion, insertion } = self.costs;
        let (row, left) = (here.index, column.wrapping_sub(1));
        let (said, heard) = (self.tokens[0][row - 1], self.tokens[1].get(left).copied());
        let leads_here = |cost: u32, price| cost.saturating_add(price) == here.cost(column);
        let moves = [
            heard == Some(said) && leads_here(above.cost(left), 0),
            heard != Some(said) && leads_here(above.cost(left), substitution),
            leads_here(above.cost(column), deletion),
            leads_here(here.cost(left), insertion),
        ];
        if moves.contains(&true) {
            let op = rules.order.choose(Moves::new(moves));
            let row = row - usize::from(op.takes_reference());
            return (op, Cell { row, column: column - usize::from(op.takes_hypothesis()) });
        }
        // The two words that end here decide which join it is.
        let before = self.joins[0].partition_point(|join| join.start < row);
        let mut heard_in_parts = self.heard_in_parts(said, above.first_column..column).iter();
        let from = match heard_in_parts.rfind(|join| join.end == column) {
            Some(join) => Cell { row: row - 1, column: join.start },
            None => {
                let ends_here = |join: &&Join| join.end == row && Some(join.token) == heard;
                let join = self.joins[0][..before].iter().rfind(ends_here);
                Cell { row: join.expect("a move leads to each cell").start, column: left }
            }
        };
        (Op::Compound, from)
    }
}
