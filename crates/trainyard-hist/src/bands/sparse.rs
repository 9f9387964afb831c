//! Histograms of sparse columns, which visit only the entries outside each common bin.

use super::{Cells, Feature, Job, Scratch};
use crate::memory::prefetch;
use crate::{Column, OrderedColumn, Sum};

/// Rows listed at a time.
const BATCH: usize = 4096;
/// How many rows ahead entries are fetched; their offsets, twice as far.
const LEAD: usize = 8;

/// Each row's entries, as the cells that they add to.
#[derive(Debug)]
pub(super) struct Rows {
    offsets: Vec<usize>,
    cells: Vec<u32>,
}

impl Rows {
    pub fn new(features: &[Feature], columns: &[&Column], rows: usize) -> Self {
        fn for_each_entry(
            features: &[Feature],
            columns: &[&Column],
            mut visit: impl FnMut(usize, u32),
        ) {
            for (feature, column) in features.iter().zip(columns) {
                column.for_each_entry(|row, bin| {
                    if bin as usize != feature.common_bin {
                        visit(row, feature.start as u32 + bin);
                    }
                });
            }
        }
        let mut offsets = vec![0; rows + 1];
        for_each_entry(features, columns, |row, _| offsets[row] += 1);
        let mut entries = 0;
        for offset in &mut offsets {
            let count = *offset;
            *offset = entries;
            entries += count;
        }
        let mut cells = vec![0; entries];
        for_each_entry(features, columns, |row, cell| {
            cells[offsets[row]] = cell;
            offsets[row] += 1;
        });
        // Filling moved each row's offset to its end, which is the next row's start.
        offsets.rotate_right(1);
        offsets[0] = 0;
        Self { offsets, cells }
    }

    pub fn sum(&self, job: &Job, scratch: &mut Scratch, planes: &mut Cells) {
        let cells = cleared(job, &mut scratch.sparse_cells);
        let gradients = job.context.gradients;
        for first in job.request.positions.clone().step_by(BATCH) {
            job.list_rows(first, BATCH, &mut scratch.rows);
            let rows = &scratch.rows[..];
            for (position, &row) in rows.iter().enumerate() {
                if let Some(&[near, .., far]) = rows.get(position + LEAD..position + 2 * LEAD) {
                    prefetch(&self.offsets, far as usize);
                    prefetch(&self.cells, self.offsets[near as usize]);
                }
                let (row, value) = (row as usize, gradients.at(row as usize));
                for &cell in &self.cells[self.offsets[row]..self.offsets[row + 1]] {
                    cells[cell as usize] += value;
                }
            }
        }
        accumulate(job, cells, planes);
    }
}

pub(super) fn sum_ordered(
    columns: &[OrderedColumn],
    job: &Job,
    scratch: &mut Scratch,
    planes: &mut Cells,
) {
    let cells = cleared(job, &mut scratch.sparse_cells);
    for &position in job.request.live {
        let Feature { start, end, .. } = *job.feature(position);
        columns[position as usize].add_entries(
            job.request.place.number(),
            job.context.gradients,
            &mut cells[start..end],
        );
    }
    accumulate(job, cells, planes);
}

/// The band's cells, with those of the live features zero.
fn cleared<'a>(job: &Job, cells: &'a mut Vec<Sum>) -> &'a mut [Sum] {
    cells.resize(cells.len().max(job.band.cells), Sum::default());
    job.band.live_cells(job.request.live).for_each(|run| cells[run].fill(Sum::default()));
    cells
}

/// Gives each common bin what the others leave of the total, and stores the running sums.
fn accumulate(job: &Job, cells: &[Sum], planes: &mut Cells) {
    for &position in job.request.live {
        let Feature { start, end, common_bin, .. } = *job.feature(position);
        let (cells, [gradients, weights]) =
            (&cells[start..end], planes.of_feature(job.feature(position)));
        // Summing from either end up to the common bin never needs its value.
        let mut below = Sum::default();
        for bin in 0..common_bin {
            below += cells[bin];
            (gradients[bin], weights[bin]) = (below.gradient, below.weight);
        }
        let mut through = job.request.total;
        for bin in (common_bin..cells.len()).rev() {
            (gradients[bin], weights[bin]) = (through.gradient, through.weight);
            through -= cells[bin];
        }
    }
}
