//! The table laid out for summing: bands of features whose histograms are built together.

mod dense;
mod flush;
mod kernel;
mod layout;
mod planes;
mod slots;
mod sparse;
mod stage;

use std::ops::Range;

pub use layout::SparseLayout;
pub(crate) use layout::lay_out;
pub(crate) use planes::{Cells, Cumulative, Planes, PlanesPool};

use crate::memory::Aligned;
use crate::partition::{Partition, Place};
use crate::pool::Pool;
use crate::{Gradients, OrderedColumn, Sum};

/// A slice of so many features has enough to add for each row that it fetches.
const WIDE_SLICE: usize = 6;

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
    /// The cost of clearing, subtracting and searching two histograms.
    leaf_work: usize,
    store: Store<'a>,
}

/// What all bands share while a tree grows.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub partition: &'a Partition,
    pub gradients: &'a Gradients,
    pub scratch: &'a Pool<Scratch>,
    pub planes: &'a PlanesPool,
}

/// Which histogram to build.
pub(crate) struct Request<'a> {
    pub place: Place,
    /// Which of the leaf's rows.
    pub positions: Range<usize>,
    /// What each feature's bins must add up to. Sparse stores find their common bins from it, so of
    /// the parts that are added afterwards exactly one must carry it.
    pub total: Sum,
    /// Positions of the wanted features. The others' cells are left undefined.
    pub live: &'a [u32],
    /// A feature with fewer rows outside its common bin splits nothing, so only that bin is needed.
    pub min_rows: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    rows: Vec<u32>,
    stage: stage::Stage,
    /// All zero between jobs.
    dense_cells: Aligned,
    /// One column of a shared slot. All zero between columns.
    extracted_cells: Aligned,
    sparse_cells: Vec<Sum>,
}

impl<'a> Band<'a> {
    /// Sums some of a leaf's rows, and takes the sums from those of its `parent`, which must start
    /// at the same cell.
    pub fn sum(
        &self,
        context: Context,
        request: Request,
        cells: &mut Cells,
        parent: Option<&mut Cells>,
    ) {
        let job = Job { context, request, band: self };
        context.scratch.with(|scratch| {
            match &self.store {
                Store::Bytes(block) => block.sum(&job, scratch, cells),
                Store::Words(block) => block.sum(&job, scratch, cells),
                Store::Rows(rows) => {
                    return sparse::accumulate(&job, rows.sum(&job, scratch), cells, parent);
                }
                Store::Ordered(columns) => {
                    let bins = sparse::sum_ordered(columns, &job, scratch);
                    return sparse::accumulate(&job, bins, cells, parent);
                }
            }
            if let Some(parent) = parent {
                parent.subtract(cells, self.live_cells(job.request.live));
            }
        });
    }

    /// What it takes to sum so many rows, and to clear, subtract and search, in cell updates.
    pub fn work(&self, rows: usize) -> usize {
        rows * self.row_work + self.leaf_work
    }

    /// Into how many parts to cut so many `rows`, for the sake of `shares` tasks. Each part has all
    /// cells to clear and to add, where each slice of features has all rows to fetch.
    pub fn row_parts(&self, rows: usize, shares: usize) -> usize {
        if matches!(self.store, Store::Ordered(_)) {
            return 1;
        }
        let has_wide_slices = shares * WIDE_SLICE <= self.most_slices();
        if has_wide_slices && rows < self.cells {
            return 1;
        }
        shares.min(rows * self.row_work / (4 * self.cells)).max(1)
    }

    /// Into how many runs of features its histograms can be cut. Only dense ones end on a vector.
    pub fn most_slices(&self) -> usize {
        if matches!(self.store, Store::Bytes(_) | Store::Words(_)) {
            self.features.len()
        } else {
            1
        }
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

/// A [`Request`] with all that it takes.
struct Job<'a> {
    context: Context<'a>,
    request: Request<'a>,
    band: &'a Band<'a>,
}

impl Job<'_> {
    /// Replaces `rows` with up to `count` of the job's rows, from position `first` on.
    fn list_rows(&self, first: usize, count: usize, rows: &mut Vec<u32>) {
        rows.clear();
        let positions = first..self.request.positions.end.min(first + count);
        self.context.partition.copy_rows(self.request.place, positions, rows);
    }

    fn feature(&self, position: u32) -> &Feature {
        &self.band.features[position as usize]
    }
}
