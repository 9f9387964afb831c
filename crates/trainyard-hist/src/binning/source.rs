//! Reads any table column by column.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::memory::prefetch;
use crate::{Csr, Table, Value, parallel};

/// Most values in a [`Run`].
pub(super) const RUN: usize = 512;
/// Columns read together: a cache line of a row-major `f32` table.
const GROUP: usize = 16;
/// Fewest rows that repay laying the mappers out for them.
const MIN_PART: usize = 1 << 13;

/// A column's stored entries.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries<'a, T: Value> {
    pub rows: Cow<'a, [u32]>,
    pub values: Cow<'a, [T]>,
}

pub(super) enum Source<'a, T: Value> {
    Dense(ArrayView2<'a, T>),
    Columns(&'a [&'a [T]]),
    Sparse(Vec<Entries<'a, T>>),
}

/// The rows to read.
pub(super) enum Picks {
    All(usize),
    Some {
        rows: Vec<u32>,
        /// For sparse tables: each row's position in `rows`, or `u32::MAX`.
        position_of: Vec<u32>,
    },
}

impl Picks {
    pub fn len(&self) -> usize {
        match self {
            Self::All(rows) => *rows,
            Self::Some { rows, .. } => rows.len(),
        }
    }

    pub fn row(&self, position: usize) -> usize {
        match self {
            Self::All(_) => position,
            Self::Some { rows, .. } => rows[position] as usize,
        }
    }
}

/// Some of a column's values, with their increasing positions among the picked rows. Positions
/// that no run mentions hold zero.
pub(super) struct Run<'a, T> {
    pub positions: &'a [u32],
    pub values: &'a [T],
}

impl<'a, T: Value> Source<'a, T> {
    pub fn new(table: Table<'a, T>) -> Self {
        let columns = table.shape().columns;
        match table {
            Table::Dense(view) => Self::Dense(view),
            Table::Columns(table) => Self::Columns(table.slices()),
            Table::Csr(csr) => Self::Sparse(transpose(csr, table.shape().rows, columns)),
            Table::Csc(csc) => {
                let borrow = |(rows, values): (&'a [u32], &'a [T])| Entries {
                    rows: rows.into(),
                    values: values.into(),
                };
                Self::Sparse((0..columns).map(|column| borrow(csc.line(column))).collect())
            }
        }
    }

    pub fn columns(&self) -> usize {
        match self {
            Self::Dense(view) => view.ncols(),
            Self::Columns(columns) => columns.len(),
            Self::Sparse(columns) => columns.len(),
        }
    }

    /// At most this many values are read from the picked rows.
    pub fn stored_values(&self, picks: &Picks) -> usize {
        let dense = picks.len().saturating_mul(self.columns());
        match self {
            Self::Sparse(columns) => dense.min(columns.iter().map(|c| c.rows.len()).sum()),
            _ => dense,
        }
    }

    /// Picks `rows`, which increase, out of `total`.
    pub fn pick(&self, rows: Vec<u32>, total: usize) -> Picks {
        if rows.len() == total {
            return Picks::All(total);
        }
        let mut position_of = Vec::new();
        if let Self::Sparse(_) = self {
            position_of.resize(total, u32::MAX);
            (0..).zip(&rows).for_each(|(position, &row)| position_of[row as usize] = position);
        }
        Picks::Some { rows, position_of }
    }

    /// Into how many parts threads should cut so many rows. Cutting a narrow row-major table by
    /// columns would have every thread read all of its memory.
    pub fn row_parts(&self, rows: usize) -> usize {
        let threads = parallel::threads_for(rows.saturating_mul(self.columns()));
        let is_narrow = !matches!(self, Self::Sparse(_)) && self.columns() < 2 * GROUP * threads;
        if is_narrow && threads > 1 { (4 * threads).min(rows / MIN_PART).max(1) } else { 1 }
    }

    /// Calls `task` with one of the [parts](Self::row_parts).
    pub fn with_rows<R>(&self, rows: Range<usize>, task: impl FnOnce(&Source<T>) -> R) -> R {
        match self {
            Self::Dense(view) => task(&Source::Dense(view.slice_axis(Axis(0), rows.into()))),
            Self::Columns(columns) => {
                let parts: Vec<_> = columns.iter().map(|column| &column[rows.clone()]).collect();
                task(&Source::Columns(&parts))
            }
            Self::Sparse(_) => unreachable!("a sparse table is cut by columns"),
        }
    }

    /// Runs `task` in parallel on groups of `states`, one state for each column from `first` on.
    /// It gets the group's columns and their states.
    pub fn for_groups<S: Send>(
        &self,
        first: usize,
        states: &mut [S],
        rows: usize,
        task: impl Fn(Range<usize>, &mut [S]) + Send + Sync,
    ) {
        let work = rows.saturating_mul(states.len()).saturating_mul(8);
        let threads = parallel::threads_for(work);
        let groups = states.len().div_ceil(GROUP).next_multiple_of(threads).max(1);
        let width = states.len().div_ceil(groups).max(1);
        parallel::map(states.chunks_mut(width).enumerate(), work, |(group, states)| {
            let start = first + group * width;
            task(start..start + states.len(), states);
        });
    }

    /// Starts loading some picked rows of a row-major table, in `columns`.
    fn prefetch(&self, picks: &Picks, positions: Range<usize>, columns: &Range<usize>) {
        let Self::Dense(view) = self else { return };
        let Some(values) = view.as_slice() else { return };
        for position in positions {
            let start = picks.row(position) * view.ncols();
            prefetch(values, start + columns.start);
            prefetch(values, start + columns.end - 1);
        }
    }

    /// Calls `visit` with the runs of each of `columns`, in row order, and with the column's
    /// offset in that range.
    pub fn read(&self, columns: Range<usize>, picks: &Picks, mut visit: impl FnMut(usize, Run<T>)) {
        let mut positions = [0; RUN];
        let mut values = [T::default(); RUN];
        if let Self::Sparse(all) = self {
            for (offset, entries) in all[columns].iter().enumerate() {
                for (rows, stored) in entries.rows.chunks(RUN).zip(entries.values.chunks(RUN)) {
                    let Picks::Some { position_of, .. } = picks else {
                        visit(offset, Run { positions: rows, values: stored });
                        continue;
                    };
                    let mut kept = 0;
                    for (&row, &value) in rows.iter().zip(stored) {
                        (positions[kept], values[kept]) = (position_of[row as usize], value);
                        kept += usize::from(positions[kept] != u32::MAX);
                    }
                    visit(offset, Run { positions: &positions[..kept], values: &values[..kept] });
                }
            }
            return;
        }
        for start in (0..picks.len()).step_by(RUN) {
            let span = start..picks.len().min(start + RUN);
            let (positions, values) = (&mut positions[..span.len()], &mut values[..span.len()]);
            positions.iter_mut().zip(start as u32..).for_each(|(slot, position)| *slot = position);
            for (offset, column) in columns.clone().enumerate() {
                // Each column asks for its share of the rows that come next.
                let next = span.end..picks.len().min(span.end + RUN);
                self.prefetch(picks, parallel::share(next, offset, columns.len()), &columns);
                let column = match self {
                    Self::Dense(view) => view.column(column),
                    Self::Columns(columns) => ndarray::aview1(columns[column]),
                    Self::Sparse(_) => unreachable!("handled above"),
                };
                let values = match (picks, column.as_slice()) {
                    (Picks::All(_), Some(whole)) => &whole[span.clone()],
                    (Picks::All(_), None) => {
                        let part = column.slice_axis(Axis(0), span.clone().into());
                        part.assign_to(ndarray::aview_mut1(values));
                        &*values
                    }
                    (Picks::Some { rows, .. }, _) => {
                        let picked = values.iter_mut().zip(&rows[span.clone()]);
                        picked.for_each(|(slot, &row)| *slot = column[row as usize]);
                        &*values
                    }
                };
                visit(offset, Run { positions, values });
            }
        }
    }
}

fn transpose<'a, T: Value>(csr: Csr<T>, rows: usize, columns: usize) -> Vec<Entries<'a, T>> {
    let entries: usize = (0..rows).map(|row| csr.line(row).0.len()).sum();
    let work = entries.saturating_mul(8);
    // Every task visits every row, or every column, which the entries must repay.
    let tasks = parallel::threads_for(work).min(entries / (rows + columns + 1)).max(1);
    let mut counts = parallel::map(0..tasks, work, |task| {
        let mut counts = vec![0; columns];
        for row in parallel::share(0..rows, task, tasks) {
            csr.line(row).0.iter().for_each(|&column| counts[column as usize] += 1);
        }
        counts
    });
    let mut totals: Vec<usize> = counts.pop().unwrap_or_default();
    for part in counts {
        totals.iter_mut().zip(part).for_each(|(total, count)| *total += count);
    }
    let (mut ends, mut before) = (vec![0; tasks + 1], 0);
    for (column, count) in totals.iter().enumerate() {
        ends[1 + (before / entries.div_ceil(tasks).max(1)).min(tasks - 1)..].fill(column + 1);
        before += count;
    }
    let parts = parallel::map(ends.windows(2), work, |ends| {
        transpose_columns(csr, rows, ends[0], &totals[ends[0]..ends[1]])
    });
    parts.into_iter().flatten().collect()
}

/// The columns from `first` on, which have so many entries.
fn transpose_columns<'a, T: Value>(
    csr: Csr<T>,
    rows: usize,
    first: usize,
    counts: &[usize],
) -> Vec<Entries<'a, T>> {
    let mut lists: Vec<(Vec<u32>, Vec<T>)> =
        counts.iter().map(|&n| (Vec::with_capacity(n), Vec::with_capacity(n))).collect();
    for row in 0..rows {
        let (indices, values) = csr.line(row);
        let skipped = indices.partition_point(|&column| (column as usize) < first);
        for (&column, &value) in indices[skipped..].iter().zip(&values[skipped..]) {
            let Some(list) = lists.get_mut(column as usize - first) else { break };
            list.0.push(row as u32);
            list.1.push(value);
        }
    }
    let own =
        |(rows, values): (Vec<_>, Vec<_>)| Entries { rows: rows.into(), values: values.into() };
    lists.into_iter().map(own).collect()
}
