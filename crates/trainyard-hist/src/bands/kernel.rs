//! The innermost loop: add each row's value to one cell of each of a few features.

use super::flush::Cell;
use crate::column::Bin;
use crate::memory::prefetch;

/// Most features in a pass.
pub(super) const MAX_FEATURES: usize = 16;
/// A row's bins lie within this many of its first.
pub(super) const WINDOW: usize = 64;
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

pub(super) struct Pass<'a, B, C> {
    /// Row by row, with a [`WINDOW`] to spare at the end.
    pub bins: &'a [B],
    pub row_length: usize,
    /// By row.
    pub values: &'a [C],
    pub rows: &'a [u32],
    /// Rows to fetch from memory meanwhile.
    pub ahead: &'a [u32],
    /// Increasing positions in a row.
    pub features: &'a [u32],
}

impl<B: DenseBin, C: Cell> Pass<'_, B, C> {
    /// Adds onto `cells`, which has a stride for each of the features.
    pub fn run(&self, cells: &mut [C]) {
        let count = self.features.len();
        let adjacent = (self.features[count - 1] - self.features[0]) as usize == count - 1;
        macro_rules! unrolled {
            ($($n:literal)*) => {
                match count {
                    $($n if adjacent => self.add::<$n, true>(cells),
                      $n => self.add::<$n, false>(cells),)*
                    _ => unreachable!("a pass has at most {MAX_FEATURES} features"),
                }
            };
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    }

    #[inline(never)]
    fn add<const N: usize, const ADJACENT: bool>(&self, cells: &mut [C]) {
        let &Self { row_length, values, rows, ahead, features, .. } = self;
        let cells = &mut cells[..N * B::STRIDE];
        let bins = &self.bins[features[0] as usize..];
        let offsets: [usize; N] = std::array::from_fn(|index| {
            if ADJACENT { index } else { (features[index] - features[0]) as usize % WINDOW }
        });
        let mut ahead =
            ahead.chunks(ahead.len().div_ceil(rows.len().div_ceil(BURST).max(1)).max(1));
        for burst in rows.chunks(BURST) {
            for &row in ahead.next().unwrap_or_default() {
                prefetch(bins, row as usize * row_length);
                prefetch(values, row as usize);
            }
            for &row in burst {
                let first = row as usize * row_length;
                let (window, value) = (&bins[first..first + WINDOW], values[row as usize]);
                for index in 0..N {
                    let bin = window[offsets[index]].index() % B::LIMIT;
                    cells[index * B::STRIDE + bin].add(value);
                }
            }
        }
    }
}
