//! Row-wise blocks of dense bins.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::dispatch;

use super::flush::{Cell, flush};
use super::kernel::{DenseBin, Pass};
use super::stage::{BATCH, PASS_WIDTH, ROW_BYTES, Rows};
use super::{Cells, Job, Scratch, share};
use crate::gradients::{PACKED_ROWS, Values};
use crate::memory::Aligned;
use crate::{Column, parallel, vector_level};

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

    pub fn sum(&self, job: &Job, scratch: &mut Scratch, planes: &mut Cells) {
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
        planes: &mut Cells,
    ) {
        let live = job.request.live;
        let row_bytes = self.row_length * size_of::<B>();
        let table = Rows { bins: self.bins.values(), row_bytes, values };
        let Plan { picks, passes } = Plan::new::<B, C>(job);
        let cells = scratch.dense_cells.grown::<C>(live.len() * B::STRIDE);

        let Range { start, end } = job.request.positions;
        // An empty leaf is still flushed once, which clears the planes.
        for unflushed in (start..end.max(start + 1)).step_by(PACKED_ROWS / BATCH * BATCH) {
            for first in (unflushed..end).step_by(BATCH).take(PACKED_ROWS / BATCH) {
                job.list_rows(first, 2 * BATCH, &mut scratch.rows);
                let (rows, ahead) = scratch.rows.split_at(BATCH.min(scratch.rows.len()));
                scratch.stage.fill(table, rows, &picks);
                for (pass, (first_byte, features)) in passes.iter().enumerate() {
                    let (bins, values) = (scratch.stage.bins(*first_byte), scratch.stage.values());
                    let ahead = &ahead[share(0..ahead.len(), pass, passes.len())];
                    Pass { bins, values, ahead, table }
                        .run::<B>(&mut cells[features.start * B::STRIDE..features.end * B::STRIDE]);
                }
            }
            dispatch!(vector_level(), simd => {
                for (&position, cells) in live.iter().zip(cells.chunks_exact_mut(B::STRIDE)) {
                    let planes = planes.of_feature(job.feature(position));
                    let cells = &mut cells[..planes[0].len()];
                    flush(simd, cells, layout, planes, unflushed == start);
                }
            });
        }
    }
}

/// How a job's live features are staged, and divided among passes.
struct Plan {
    /// The byte of a row that each staged byte comes from.
    picks: [u8; ROW_BYTES],
    /// Each pass's first staged byte, and its range among the live features.
    passes: Vec<(usize, Range<usize>)>,
}

impl Plan {
    fn new<B, C>(job: &Job) -> Self {
        let (live, width) = (job.request.live, size_of::<B>());
        let mut plan = Self { picks: [0; ROW_BYTES], passes: Vec::new() };
        let strips = (live.len() * width).div_ceil(PASS_WIDTH);
        for strip in 0..strips {
            let members = share(0..live.len(), strip, strips);
            let positions = &live[members.clone()];
            let bytes = positions.iter().flat_map(|&at| (at as usize * width..).take(width));
            let picks = plan.picks[strip * PASS_WIDTH..].iter_mut();
            picks.zip(bytes).for_each(|(pick, byte)| *pick = byte as u8);
            let bins: usize = positions.iter().map(|&position| job.feature(position).bins).sum();
            let passes = (bins * size_of::<C>()).div_ceil(PASS_BYTES).min(members.len());
            plan.passes.extend((0..passes).map(|pass| {
                let features = share(members.clone(), pass, passes);
                (strip * PASS_WIDTH + (features.start - members.start) * width, features)
            }));
        }
        plan
    }
}
