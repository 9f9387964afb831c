//! Reads any table column by column.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::ArrayView2;

use crate::{Csr, Table, Value, parallel};

/// Most values in a [`Run`].
pub(super) const RUN: usize = 512;
/// Columns read together: a cache line of a row-major `f32` table.
const GROUP: usize = 16;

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
                let column = match self {
                    Self::Dense(view) => view.column(column),
                    Self::Columns(columns) => ndarray::aview1(columns[column]),
                    Self::Sparse(_) => unreachable!("handled above"),
                };
                let values = match (picks, column.as_slice()) {
                    (Picks::All(_), Some(whole)) => &whole[span.clone()],
                    (Picks::All(_), None) => {
                        let part = column.slice_axis(ndarray::Axis(0), span.clone().into());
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
    let mut counts = vec![0; columns];
    (0..rows).flat_map(|row| csr.line(row).0).for_each(|&column| counts[column as usize] += 1);
    let mut lists: Vec<(Vec<u32>, Vec<T>)> =
        counts.iter().map(|&n| (Vec::with_capacity(n), Vec::with_capacity(n))).collect();
    for row in 0..rows {
        let (indices, values) = csr.line(row);
        for (&column, &value) in indices.iter().zip(values) {
            let list = &mut lists[column as usize];
            list.0.push(row as u32);
            list.1.push(value);
        }
    }
    let own =
        |(rows, values): (Vec<_>, Vec<_>)| Entries { rows: rows.into(), values: values.into() };
    lists.into_iter().map(own).collect()
}
