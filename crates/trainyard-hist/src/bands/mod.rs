//! The table laid out for summing: bands of features whose histograms are built together.

mod dense;
mod flush;
mod kernel;
mod layout;
mod planes;
mod sparse;
mod stage;

use std::ops::Range;

pub use layout::SparseLayout;
pub(crate) use layout::lay_out;
pub(crate) use planes::{Cumulative, Planes, PlanesPool};

use crate::memory::Aligned;
use crate::partition::Partition;
use crate::pool::Pool;
use crate::{Gradients, OrderedColumn, Sum, parallel};

/// A column's place in its band, with what the hot loops need of its mapper.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    pub column: usize,
    /// Its first cell, and the next feature's.
    pub start: usize,
    pub end: usize,
    pub bins: usize,
    pub common_bin: usize,
    pub has_missing_bin: bool,
    pub is_categorical: bool,
}

#[derive(Debug)]
enum Store<'a> {
    Bytes(dense::Block<u8>),
    Words(dense::Block<u16>),
    Rows(sparse::Rows),
    Ordered(Vec<OrderedColumn<'a>>),
}

/// Some features, in column order, and their bins.
#[derive(Debug)]
pub(crate) struct Band<'a> {
    pub features: Vec<Feature>,
    pub cells: usize,
    /// The cost of summing one row, in cell updates.
    pub row_work: usize,
    store: Store<'a>,
}

/// What all bands share while a tree grows.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub partition: &'a Partition,
    pub gradients: &'a Gradients,
    pub scratch: &'a Pool<Scratch>,
    pub planes: &'a PlanesPool,
    /// Of all bands.
    pub row_work: usize,
}

/// Which histogram to build.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub leaf: usize,
    /// What each feature's bins must add up to. Sparse stores find their common bins from it, so of
    /// the parts that are added afterwards exactly one must carry it.
    pub total: Sum,
    /// Positions of the wanted features. The others' cells are left undefined.
    pub live: &'a [u32],
}

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    rows: Vec<u32>,
    stage: stage::Stage,
    /// All zero between jobs.
    dense_cells: Aligned,
    sparse_cells: Vec<Sum>,
}

impl<'a> Band<'a> {
    /// Sums a leaf's rows.
    pub fn build(&self, context: Context, request: Request) -> Planes {
        let rows = context.partition.count(request.leaf);
        // Bands run side by side, so only one that is more than a thread's share is divided.
        let repaid = rows * self.row_work / parallel::TASK_WORK.max(4 * self.cells);
        let parts = match self.store {
            Store::Ordered(_) => 1,
            _ if repaid < 2 || !parallel::is_worthwhile(rows * self.row_work) => 1,
            _ => repaid
                .min((self.row_work * rayon::current_num_threads()).div_ceil(context.row_work)),
        };
        self.build_parts(context, request, 0..rows, parts)
    }

    fn build_parts(
        &self,
        context: Context,
        request: Request,
        positions: Range<usize>,
        parts: usize,
    ) -> Planes {
        if parts > 1 {
            let middle = positions.start + positions.len() * (parts / 2) / parts;
            let without_total = Request { total: Sum::default(), ..request };
            let (mut first, second) = rayon::join(
                || self.build_parts(context, request, positions.start..middle, parts / 2),
                || {
                    self.build_parts(
                        context,
                        without_total,
                        middle..positions.end,
                        parts - parts / 2,
                    )
                },
            );
            first.combine(&second, self.live_cells(request.live), i64::wrapping_add);
            context.planes.give(second);
            return first;
        }
        let mut planes = context.planes.take(self.cells);
        let job = Job { context, request, positions, band: self };
        context.scratch.with(|scratch| match &self.store {
            Store::Bytes(block) => block.sum(&job, scratch, &mut planes),
            Store::Words(block) => block.sum(&job, scratch, &mut planes),
            Store::Rows(rows) => rows.sum(&job, scratch, &mut planes),
            Store::Ordered(columns) => sparse::sum_ordered(columns, &job, scratch, &mut planes),
        });
        planes
    }

    /// The cells of the `live` features, in as few runs as possible.
    pub fn live_cells(&self, live: &[u32]) -> impl Iterator<Item = Range<usize>> {
        live.chunk_by(|a, b| a + 1 == *b).map(|run| {
            self.features[run[0] as usize].start..self.features[run[run.len() - 1] as usize].end
        })
    }

    /// The columns that must follow each split.
    pub fn ordered_columns(&mut self) -> &mut [OrderedColumn<'a>] {
        match &mut self.store {
            Store::Ordered(columns) => columns,
            _ => &mut [],
        }
    }
}

/// One thread's part of a [`Request`].
struct Job<'a> {
    context: Context<'a>,
    request: Request<'a>,
    /// Which of the leaf's rows.
    positions: Range<usize>,
    band: &'a Band<'a>,
}

impl Job<'_> {
    /// Replaces `rows` with up to `count` of the job's rows, from position `first` on.
    fn list_rows(&self, first: usize, count: usize, rows: &mut Vec<u32>) {
        rows.clear();
        let positions = first..self.positions.end.min(first + count);
        self.context.partition.copy_rows(self.request.leaf, positions, rows);
    }

    fn feature(&self, position: u32) -> &Feature {
        &self.band.features[position as usize]
    }
}
