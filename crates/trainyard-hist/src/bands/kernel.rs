//! The innermost loop: add each row's value to one cell of each of a few features.

use super::flush::Cell;
use super::stage::Rows;
use crate::column::Bin;

/// Most bytes of a row that one pass reads.
pub(super) const PASS_WIDTH: usize = 16;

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
    /// Starts at the first row's first feature, and has a [`PASS_WIDTH`] to spare at the end.
    pub staged: Rows<'a, C>,
    /// Rows of `table` to fetch from memory meanwhile.
    pub ahead: &'a [u32],
    pub table: Rows<'a, C>,
}

impl<C: Cell> Pass<'_, C> {
    /// Adds onto `cells`, which has a stride for each feature.
    pub fn run<B: DenseBin>(&self, cells: &mut [C]) {
        macro_rules! unrolled {
            ($($n:literal)*) => {
                match cells.len() / B::STRIDE {
                    $($n => if const { $n * size_of::<B>() <= PASS_WIDTH } {
                        return self.add::<B, $n>(cells);
                    })*
                    _ => {}
                }
            };
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
        unreachable!("a pass reads 1 to {PASS_WIDTH} bytes of a row");
    }

    #[inline(never)]
    fn add<B: DenseBin, const N: usize>(&self, cells: &mut [C]) {
        let &Self { staged, ahead, table } = self;
        let cells = &mut cells[..N * B::STRIDE];
        // Fetches are spread evenly over the rows: in a burst, they would wait for each other.
        let step = (ahead.len() << 16).div_ceil(staged.values.len().max(1));
        // A row is read whole and one turn early, which leaves the load ports to the cells.
        let mut next = (0, C::default());
        let mut add = |(bins, value): (u128, C)| {
            for index in 0..N {
                let bin = (bins >> (8 * size_of::<B>() * index)) as usize % B::LIMIT;
                cells[index * B::STRIDE + bin].add(value);
            }
        };
        for (position, &value) in staged.values.iter().enumerate() {
            if let Some(&row) = ahead.get((position * step) >> 16) {
                table.prefetch(row as usize);
            }
            let bins = u128::from_le_bytes(*staged.bins_from(position));
            add(std::mem::replace(&mut next, (bins, value)));
        }
        add(next);
    }
}
