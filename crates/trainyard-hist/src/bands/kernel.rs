//! The innermost loop: add each row's value to one cell of each of a few features.

use trainyard_base::prefetch::to_first_level;

use super::flush::Cell;
use super::stage::{PASS_WIDTH, Rows};
use crate::column::Bin;

/// Rows between two rounds of prefetching.
const BURST: usize = 8;

/// A bin type of the dense store. Fixed limits let the compiler drop every bounds check on cells.
pub(super) trait DenseBin: Bin {
    /// Most bins of a feature; a power of two.
    const LIMIT: usize;
    /// Cells from one feature to the next. The odd cache line keeps equal bins of different
    /// features out of the same cache set.
    const STRIDE: usize = Self::LIMIT + 8;
}

impl DenseBin for u8 {
    const LIMIT: usize = 256;
}

impl DenseBin for u16 {
    const LIMIT: usize = 4096;
}

pub(super) struct Pass<'a, C> {
    /// Each row's bins, from the pass's first feature on.
    pub bins: &'a [[u8; PASS_WIDTH]],
    pub values: &'a [C],
    /// Rows of `table` to fetch from memory meanwhile.
    pub ahead: &'a [u32],
    pub table: Rows<'a, C>,
}

impl<C: Cell> Pass<'_, C> {
    /// Adds onto `cells`, which has a stride for each feature.
    pub fn run<B: DenseBin>(&self, cells: &mut [C]) {
        macro_rules! unrolled {
            ($($n:literal)*) => {
                $(if const { $n * size_of::<B>() <= PASS_WIDTH } && cells.len() == $n * B::STRIDE {
                    return self.add::<B, $n>(cells);
                })*
            };
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
        unreachable!("a pass reads 1 to {PASS_WIDTH} bytes of a row");
    }

    #[inline(never)]
    fn add<B: DenseBin, const N: usize>(&self, cells: &mut [C]) {
        let &Self { bins, values, ahead, table } = self;
        let cells = &mut cells[..N * B::STRIDE];
        // Fetches are spread over the rows: all at once, they would wait for each other.
        let bursts = values.len().div_ceil(BURST).max(1);
        let mut ahead = ahead.chunks(ahead.len().div_ceil(bursts).max(1));
        for (bins, values) in bins.chunks(BURST).zip(values.chunks(BURST)) {
            ahead.next().unwrap_or_default().iter().for_each(|&row| table.prefetch(row as usize));
            for (bins, &value) in bins.iter().zip(values) {
                for (index, bytes) in bins.chunks_exact(size_of::<B>()).take(N).enumerate() {
                    let bin = bytemuck::pod_read_unaligned::<B>(bytes).index() % B::LIMIT;
                    cells[index * B::STRIDE + bin].add(value);
                }
            }
        }
    }
}

/// Most slots that [`add_in_place`] takes. Their cells overflow the first-level cache a little.
pub(super) const MAX_IN_PLACE: usize = 32;
/// How many rows ahead it fetches.
pub(super) const LEAD: usize = 32;

/// Adds the first `count` of `rows` onto `cells`, which has a stride for each slot from `first` on.
/// It reads the table where it lies, since a copy would take stores, which are what is scarce.
pub(super) fn add_in_place(
    table: Rows<i64>,
    rows: &[u32],
    count: usize,
    first: usize,
    cells: &mut [i64],
) {
    let table = Rows { bins: &table.bins[first..], ..table };
    macro_rules! unrolled {
        ($($n:literal)*) => {
            match cells.len() / u8::STRIDE {
                $($n => add_slots::<$n>(table, rows, count, cells),)*
                _ => unreachable!("a pass reads 1 to {MAX_IN_PLACE} slots"),
            }
        };
    }
    unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
}

#[inline(never)]
fn add_slots<const N: usize>(table: Rows<i64>, rows: &[u32], count: usize, cells: &mut [i64]) {
    let cells = &mut cells[..N * u8::STRIDE];
    for (&row, &ahead) in rows[..count].iter().zip(&rows[LEAD..LEAD + count]) {
        to_first_level(table.bins.as_ptr().wrapping_add(ahead as usize * table.row_bytes));
        to_first_level(table.values.as_ptr().wrapping_add(ahead as usize));
        let value = table.values[row as usize];
        for (slot, &bin) in table.bins_from::<N>(row as usize).iter().enumerate() {
            cells[slot * u8::STRIDE + usize::from(bin)].add(value);
        }
    }
}
