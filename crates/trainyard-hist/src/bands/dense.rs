//! Row-wise blocks of dense bins.

use std::marker::PhantomData;

use fearless_simd::dispatch;

use super::flush::{Cell, flush};
use super::kernel::{DenseBin, MAX_FEATURES, Pass, WINDOW};
use super::{Job, Planes, Scratch};
use crate::gradients::{PACKED_ROWS, Values};
use crate::memory::Aligned;
use crate::{Column, parallel, vector_level};

/// Most bytes in a row of a block: one cache line.
pub(super) const ROW_BYTES: usize = 64;
/// The rows of a batch stay in the second-level cache for all its passes.
const BATCH_BYTES: usize = 256 << 10;
/// The cells of a pass stay in the first-level cache.
const PASS_BYTES: usize = 32 << 10;
/// How far prefetching starts ahead of the first row.
const LEAD: usize = 24;
/// Rows transposed at a time.
const TILE: usize = 512;

#[derive(Debug)]
pub(super) struct Block<B> {
    bins: Aligned,
    /// A power of two, so that no row straddles two cache lines.
    row_length: usize,
    bin_type: PhantomData<B>,
}

impl<B: DenseBin> Block<B> {
    pub fn new(columns: &[&Column], rows: usize) -> Self {
        let row_length = columns.len().next_power_of_two();
        let mut bins = Aligned::default();
        let all = &mut bins.grown::<B>((rows + 1) * row_length + WINDOW)[..rows * row_length];
        parallel::map(
            all.chunks_mut(TILE * row_length).enumerate(),
            rows * row_length,
            |(index, tile)| {
                let first = index * TILE;
                let rows = first..first + tile.len() / row_length;
                for (position, column) in columns.iter().enumerate() {
                    if let Some(common) = column.omitted_bin().filter(|&bin| bin != 0) {
                        tile[position..]
                            .iter_mut()
                            .step_by(row_length)
                            .for_each(|slot| *slot = B::narrow(common));
                    }
                    column.for_each_stored(rows.clone(), |row, bin| {
                        tile[(row - first) * row_length + position] = B::narrow(bin);
                    });
                }
            },
        );
        Self { bins, row_length, bin_type: PhantomData }
    }

    pub fn sum(&self, job: &Job, scratch: &mut Scratch, planes: &mut Planes) {
        match job.context.gradients.values() {
            Values::Packed(layout, values) => self.sum_cells(job, values, layout, scratch, planes),
            Values::Wide(values) => self.sum_cells(job, values, (), scratch, planes),
        }
    }

    fn sum_cells<C: Cell>(
        &self,
        job: &Job,
        values: &[C],
        layout: C::Layout,
        scratch: &mut Scratch,
        planes: &mut Planes,
    ) {
        let live = job.request.live;
        let bytes =
            size_of::<C>() * live.iter().map(|&position| job.feature(position).bins).sum::<usize>();
        let passes =
            bytes.div_ceil(PASS_BYTES).max(live.len().div_ceil(MAX_FEATURES)).min(live.len());
        let batch = PACKED_ROWS.min(BATCH_BYTES / (self.row_length * size_of::<B>()));
        let cells = scratch.dense_cells.grown::<C>(MAX_FEATURES * B::STRIDE);
        let (gradient, weight) = planes.both_mut();
        let mut fetched = LEAD;
        // An empty leaf still has one batch, which clears the planes.
        for first in
            (job.positions.start..job.positions.end.max(job.positions.start + 1)).step_by(batch)
        {
            job.list_rows(first, 2 * batch, &mut scratch.rows);
            let listed = &scratch.rows[..];
            let rows = &listed[..batch.min(listed.len())];
            for pass in 0..passes {
                let features = &live[pass * live.len() / passes..(pass + 1) * live.len() / passes];
                // Each pass fetches its share of the next batch, so that memory is never idle.
                let wanted = rows.len() + (listed.len() - rows.len()) * (pass + 1) / passes;
                let ahead = &listed[fetched.min(wanted)..wanted];
                fetched = wanted;
                Pass {
                    bins: self.bins.values::<B>(),
                    row_length: self.row_length,
                    values,
                    rows,
                    ahead,
                    features,
                }
                .run(cells);
                dispatch!(vector_level(), simd => {
                    for (&position, cells) in features.iter().zip(cells.chunks_exact_mut(B::STRIDE)) {
                        let feature = job.feature(position);
                        let range = feature.start..feature.end;
                        let cells = &mut cells[..range.len()];
                        let planes = [&mut gradient[range.clone()], &mut weight[range]];
                        flush(simd, cells, layout, planes, first == job.positions.start);
                    }
                });
            }
            fetched -= rows.len();
        }
    }
}
