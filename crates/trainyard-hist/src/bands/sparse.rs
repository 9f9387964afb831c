//! Histograms of sparse columns, which visit only the entries outside each common bin.

use fearless_simd::{dispatch, prelude::*};

use super::flush::Cell;
use super::{Cells, Feature, Job, Scratch};
use crate::memory::prefetch;
use crate::vector::MAX_LANES;
use crate::{Column, OrderedColumn, Sum, vector_level};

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

    /// The sum of each bin but the common ones.
    pub fn sum<'a>(&self, job: &Job, scratch: &'a mut Scratch) -> &'a mut [Sum] {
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
        cells
    }
}

/// As [`Rows::sum`].
pub(super) fn sum_ordered<'a>(
    columns: &[OrderedColumn],
    job: &Job,
    scratch: &'a mut Scratch,
) -> &'a mut [Sum] {
    let cells = cleared(job, &mut scratch.sparse_cells);
    for &position in job.request.live {
        let Feature { start, end, .. } = *job.feature(position);
        columns[position as usize].add_entries(
            job.request.place.number(),
            job.context.gradients,
            &mut cells[start..end],
        );
    }
    cells
}

/// The band's cells and a spare vector, with those of the live features zero.
fn cleared<'a>(job: &Job, cells: &'a mut Vec<Sum>) -> &'a mut [Sum] {
    cells.resize(cells.len().max(job.band.cells + MAX_LANES), Sum::default());
    job.band.live_cells(job.request.live).for_each(|run| cells[run].fill(Sum::default()));
    cells
}

/// Gives each common bin what the others leave of the total, stores the running sums, and takes
/// them from the `parent`'s. Doing all of that to one feature at a time spares trips to memory.
pub(super) fn accumulate(
    job: &Job,
    cells: &mut [Sum],
    planes: &mut Cells,
    mut parent: Option<&mut Cells>,
) {
    let scale = job.context.gradients.scale();
    dispatch!(vector_level(), simd => {
        for &position in job.request.live {
            let feature = job.feature(position);
            let (cells, common) = (&mut cells[feature.start..], feature.common_bin);
            cells[common] = Sum::default();
            let uncommon = sum_of_first(simd, cells, feature.bins);
            cells[common] = job.request.total - uncommon;
            let mut own = Some(planes.onwards(feature));
            if let Some(own) = own.take_if(|_| scale.count(uncommon) < job.request.min_rows) {
                set_bin(own, common, cells[common]);
            }
            let parent = parent.as_mut().map(|parent| parent.onwards(feature));
            if own.is_some() || parent.is_some() {
                run_through(simd, cells, feature.bins, own, parent);
            }
        }
    });
}

/// Makes one bin of some running sums right.
#[inline(always)]
fn set_bin(planes: [&mut [i64]; 2], bin: usize, sum: Sum) {
    for (plane, value) in planes.into_iter().zip([sum.gradient, sum.weight]) {
        plane[bin.saturating_sub(1)] = 0;
        plane[bin] = value;
    }
}

/// A vector can be read from any of the first `count` cells.
#[inline(always)]
fn sum_of_first<S: Simd>(simd: S, cells: &[Sum], count: usize) -> Sum {
    let (lanes, words) = (S::i64s::LEN, 2 * count);
    let mut sums = S::i64s::splat(simd, 0);
    let vectors = bytemuck::cast_slice(cells)[..words.next_multiple_of(lanes)].chunks_exact(lanes);
    for (index, vector) in vectors.enumerate() {
        sums += first_lanes(simd, S::i64s::from_slice(simd, vector), words - index * lanes);
    }
    let pairs = sums.as_slice().as_chunks().0.iter();
    pairs.map(|&[gradient, weight]| Sum { gradient, weight }).sum()
}

/// Stores the running sums of `bins` cells in `own`, and takes them from those in `parent`. The
/// last vector spoils cells of `own` that the next features have yet to be given.
#[inline(always)]
fn run_through<S: Simd>(
    simd: S,
    cells: &[Sum],
    bins: usize,
    mut own: Option<[&mut [i64]; 2]>,
    mut parent: Option<[&mut [i64]; 2]>,
) {
    let lanes = S::i64s::LEN;
    let mut carry = [S::i64s::splat(simd, 0); 2];
    for (index, cells) in cells[..bins.next_multiple_of(lanes)].chunks_exact(lanes).enumerate() {
        let (first, running) = (index * lanes, Sum::running(simd, cells, (), &mut carry));
        for (plane, sums) in running.into_iter().enumerate() {
            if let Some(own) = &mut own {
                sums.store_slice(&mut own[plane][first..][..lanes]);
            }
            if let Some(parent) = &mut parent {
                let slots = &mut parent[plane][first..][..lanes];
                let rest = S::i64s::from_slice(simd, slots) - first_lanes(simd, sums, bins - first);
                rest.store_slice(slots);
            }
        }
    }
}

/// With zeros after the first `count` lanes.
#[inline(always)]
fn first_lanes<S: Simd>(simd: S, vector: S::i64s, count: usize) -> S::i64s {
    let is_kept = S::i64s::from_fn(simd, |lane| lane as i64).simd_lt(count as i64);
    is_kept.select(vector, S::i64s::splat(simd, 0))
}
