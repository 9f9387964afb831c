//! Row-wise blocks of dense bins.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::dispatch;

use super::flush::{Cell, flush};
use super::kernel::{DenseBin, LEAD, MAX_IN_PLACE, Pass, add_in_place};
use super::slots::{Digit, Slots};
use super::stage::{BATCH, PASS_WIDTH, ROW_BYTES, Rows};
use super::{Cells, Job, Scratch};
use crate::gradients::{PACKED_ROWS, Values};
use crate::memory::Aligned;
use crate::parallel::share;
use crate::{Column, Sum, parallel, vector_level};

/// The cells of a pass stay in the first-level cache.
const PASS_BYTES: usize = 32 << 10;
/// Rows transposed at a time.
const TILE: usize = 512;
/// Rows between two flushes.
const STRETCH: usize = PACKED_ROWS / BATCH * BATCH;
/// Every leaf pays for each combination in a shared slot, which so many rows of the table repay.
const ROWS_A_COMBINATION: usize = 150;
/// Copying a row costs as much as summing one in so many of its slots.
const SLOTS_A_COPY: usize = 6;

#[derive(Debug)]
pub(super) struct Block<B> {
    bins: Aligned,
    slots: Slots,
    /// A power of two, so that no row straddles two cache lines.
    row_length: usize,
    bin_type: PhantomData<B>,
}

impl<B: DenseBin> Block<B> {
    pub fn new(columns: &[&Column], rows: usize) -> Self {
        let counts: Vec<_> = columns.iter().map(|column| column.bin_count()).collect();
        let slots = Slots::new(&counts, u8::LIMIT.min(rows / ROWS_A_COMBINATION));
        let row_length = slots.sizes.len().next_power_of_two();
        let mut bins = Aligned::default();
        let all = &mut bins.grown::<B>(rows * row_length + PASS_WIDTH)[..rows * row_length];
        let tiles = all.chunks_mut(TILE * row_length).enumerate();
        parallel::map(tiles, rows * row_length, |(index, tile)| {
            for (column, &digit) in columns.iter().zip(&slots.digits) {
                Self::write(column, digit, index * TILE, tile, row_length);
            }
        });
        Self { bins, slots, row_length, bin_type: PhantomData }
    }

    /// Adds a column's digit to the rows of a `tile`, of which the first is `first`.
    fn write(column: &Column, digit: Digit, first: usize, tile: &mut [B], row_length: usize) {
        let rows = first..first + tile.len() / row_length;
        let mut bins = [column.omitted_bin().unwrap_or(0); TILE];
        column.for_each_stored(rows, |row, bin| bins[(row - first) % TILE] = bin);
        for (row, bin) in tile.chunks_exact_mut(row_length).zip(bins) {
            row[digit.slot] = B::narrow(row[digit.slot].into() + bin * digit.unit as u32);
        }
    }

    pub fn sum(&self, job: &Job, scratch: &mut Scratch, planes: &mut Cells) {
        let slot_of = |&position: &u32| self.slots.digits[position as usize].slot;
        let wanted = job.request.live.iter().fold(0u64, |set, at| set | 1 << slot_of(at));
        let Some(last) = wanted.checked_ilog2() else { return };
        let span = wanted.trailing_zeros() as usize..last as usize + 1;
        let unwanted = span.len() - wanted.count_ones() as usize;
        match job.context.gradients.values() {
            Values::Packed(layout, values)
                if size_of::<B>() == 1 && unwanted <= 1 + span.len() / SLOTS_A_COPY =>
            {
                let spanned = (u64::MAX >> (u64::BITS as usize - span.len())) << span.start;
                self.sum_slots::<i64>(
                    job,
                    spanned,
                    layout,
                    scratch,
                    planes,
                    |positions, scratch| {
                        self.add_in_place(job, values, span.clone(), positions, scratch);
                    },
                );
            }
            Values::Packed(layout, values) => {
                let plan = Plan::new::<B, i64>(wanted, &self.slots);
                self.sum_slots::<i64>(
                    job,
                    wanted,
                    layout,
                    scratch,
                    planes,
                    |positions, scratch| {
                        self.add_staged(job, values, &plan, positions, scratch);
                    },
                );
            }
            Values::Wide(values) => {
                let plan = Plan::new::<B, Sum>(wanted, &self.slots);
                self.sum_slots::<Sum>(job, wanted, (), scratch, planes, |positions, scratch| {
                    self.add_staged(job, values, &plan, positions, scratch);
                });
            }
        }
    }

    /// `add` sums some of the job's rows into the dense cells: a stride for each slot in `summed`.
    fn sum_slots<C: Cell>(
        &self,
        job: &Job,
        summed: u64,
        layout: C::Layout,
        scratch: &mut Scratch,
        planes: &mut Cells,
        add: impl Fn(Range<usize>, &mut Scratch),
    ) {
        let Range { start, end } = job.request.positions;
        let stride_of =
            |slot: usize| (summed & ((1 << slot) - 1)).count_ones() as usize * B::STRIDE;
        let length = summed.count_ones() as usize * B::STRIDE;
        scratch.dense_cells.grown::<C>(length);
        // An empty leaf is still flushed once, which clears the planes.
        for first in (start..end.max(start + 1)).step_by(STRETCH) {
            add(first..end.min(first + STRETCH), scratch);
            let cells = scratch.dense_cells.grown::<C>(length);
            let extracted = scratch.extracted_cells.grown::<C>(u8::LIMIT);
            let mut uncleared = summed;
            dispatch!(vector_level(), simd => {
                for &position in job.request.live {
                    let digit = self.slots.digits[position as usize];
                    let size = self.slots.sizes[digit.slot];
                    let mut cells = &mut cells[stride_of(digit.slot)..];
                    if size == digit.bins {
                        uncleared &= !(1 << digit.slot);
                    } else {
                        digit.extract(&cells[..size], extracted);
                        cells = extracted;
                    }
                    let planes = planes.of_feature(job.feature(position));
                    flush(simd, &mut cells[..planes[0].len()], layout, planes, first == start);
                }
            });
            for slot in members(uncleared) {
                cells[stride_of(slot)..][..self.slots.sizes[slot]].fill(C::default());
            }
        }
    }

    fn rows<'a, C>(&'a self, values: &'a [C]) -> Rows<'a, C> {
        Rows { bins: self.bins.values(), row_bytes: self.row_length * size_of::<B>(), values }
    }

    fn add_in_place(
        &self,
        job: &Job,
        values: &[i64],
        slots: Range<usize>,
        positions: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let cells = scratch.dense_cells.grown(slots.len() * B::STRIDE);
        let passes = slots.len().div_ceil(MAX_IN_PLACE);
        for first in positions.clone().step_by(BATCH) {
            let count = BATCH.min(positions.end - first);
            job.list_rows(first, count + LEAD, &mut scratch.rows);
            scratch.rows.resize(count + LEAD, 0);
            for pass in 0..passes {
                let Range { start, end } = share(0..slots.len(), pass, passes);
                let cells = &mut cells[start * B::STRIDE..end * B::STRIDE];
                add_in_place(self.rows(values), &scratch.rows, count, slots.start + start, cells);
            }
        }
    }

    fn add_staged<C: Cell>(
        &self,
        job: &Job,
        values: &[C],
        Plan { picks, passes }: &Plan,
        positions: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let table = self.rows(values);
        for first in positions.step_by(BATCH) {
            job.list_rows(first, 2 * BATCH, &mut scratch.rows);
            let (rows, ahead) = scratch.rows.split_at(BATCH.min(scratch.rows.len()));
            scratch.stage.fill(table, rows, picks);
            for (pass, (first_byte, slots)) in passes.iter().enumerate() {
                let (bins, values) = (scratch.stage.bins(*first_byte), scratch.stage.values());
                let ahead = &ahead[share(0..ahead.len(), pass, passes.len())];
                let cells = scratch.dense_cells.grown(slots.end * B::STRIDE);
                Pass { bins, values, ahead, table }.run::<B>(&mut cells[slots.start * B::STRIDE..]);
            }
        }
    }
}

/// How the wanted slots are staged, and divided among passes.
struct Plan {
    /// The byte of a row that each staged byte comes from.
    picks: [u8; ROW_BYTES],
    /// Each pass's first staged byte, and its range among the wanted slots.
    passes: Vec<(usize, Range<usize>)>,
}

impl Plan {
    fn new<B, C>(wanted: u64, slots: &Slots) -> Self {
        let (count, width) = (wanted.count_ones() as usize, size_of::<B>());
        let mut wanted = members(wanted);
        let mut plan = Self { picks: [0; ROW_BYTES], passes: Vec::new() };
        let strips = (count * width).div_ceil(PASS_WIDTH);
        for strip in 0..strips {
            let (of_strip, mut cells) = (share(0..count, strip, strips), 0);
            let picks = plan.picks[strip * PASS_WIDTH..].chunks_exact_mut(width);
            for (picks, slot) in picks.take(of_strip.len()).zip(&mut wanted) {
                picks.iter_mut().zip(slot * width..).for_each(|(pick, byte)| *pick = byte as u8);
                cells += slots.sizes[slot];
            }
            let passes = (cells * size_of::<C>()).div_ceil(PASS_BYTES).min(of_strip.len());
            plan.passes.extend((0..passes).map(|pass| {
                let of_pass = share(of_strip.clone(), pass, passes);
                (strip * PASS_WIDTH + (of_pass.start - of_strip.start) * width, of_pass)
            }));
        }
        plan
    }
}

/// The bits that are set, lowest first.
fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
