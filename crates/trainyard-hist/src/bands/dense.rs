//! Row-wise blocks of dense bins.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::dispatch;

use super::flush::{Cell, flush};
use super::kernel::{DenseBin, PASS_WIDTH, Pass};
use super::stage::Rows;
use super::{Job, Planes, Scratch};
use crate::gradients::{PACKED_ROWS, Values};
use crate::memory::Aligned;
use crate::{Column, parallel, vector_level};

/// Most bytes in a row of a block: one cache line.
pub(super) const ROW_BYTES: usize = 64;
/// Rows staged at a time. They and the next batch stay in the second-level cache.
const BATCH: usize = PACKED_ROWS / 8;
/// The cells of a pass stay in the first-level cache.
const PASS_BYTES: usize = 32 << 10;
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
        let all = &mut bins.grown::<B>(rows * row_length + PASS_WIDTH)[..rows * row_length];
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
        let row_bytes = self.row_length * size_of::<B>();
        let table = Rows { bins: self.bins.values(), row_bytes, values };
        let picks = std::array::from_fn(|byte| {
            let position = live.get(byte / size_of::<B>()).map_or(0, |&position| position as usize);
            (position * size_of::<B>() + byte % size_of::<B>()) as u8
        });
        let bins = live.iter().map(|&position| job.feature(position).bins).sum::<usize>();
        let passes = (bins * size_of::<C>())
            .div_ceil(PASS_BYTES)
            .clamp((live.len() * size_of::<B>()).div_ceil(PASS_WIDTH), live.len());
        let share = |pass: usize, count: usize| pass * count / passes..(pass + 1) * count / passes;
        let cells = scratch.dense_cells.grown::<C>(live.len() * B::STRIDE);

        let Range { start, end } = job.positions;
        // An empty leaf is still flushed once, which clears the planes.
        for unflushed in (start..end.max(start + 1)).step_by(PACKED_ROWS / BATCH * BATCH) {
            for first in (unflushed..end).step_by(BATCH).take(PACKED_ROWS / BATCH) {
                job.list_rows(first, 2 * BATCH, &mut scratch.rows);
                let (rows, ahead) = scratch.rows.split_at(BATCH.min(scratch.rows.len()));
                let staged = scratch.stage.fill(table, rows, &picks);
                for pass in 0..passes {
                    let features = share(pass, live.len());
                    let bins = &staged.bins[features.start * size_of::<B>()..];
                    let ahead = &ahead[share(pass, ahead.len())];
                    Pass { staged: Rows { bins, ..staged }, ahead, table }
                        .run::<B>(&mut cells[features.start * B::STRIDE..features.end * B::STRIDE]);
                }
            }
            let (gradient, weight) = planes.both_mut();
            dispatch!(vector_level(), simd => {
                for (&position, cells) in live.iter().zip(cells.chunks_exact_mut(B::STRIDE)) {
                    let feature = job.feature(position);
                    let range = feature.start..feature.end;
                    let cells = &mut cells[..range.len()];
                    let planes = [&mut gradient[range.clone()], &mut weight[range]];
                    flush(simd, cells, layout, planes, unflushed == start);
                }
            });
        }
    }
}
