//! Gives columns of few bins one byte of a row between them.
//!
//! Summing is bound by one store for each byte of a row. Columns that share a byte are summed as
//! the combinations of their bins, with one store, and are told apart afterwards.

use std::cmp::Reverse;

use super::flush::Cell;

/// A column's bin is one digit of the number in a slot of each row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Digit {
    pub slot: usize,
    /// What a bin is multiplied by.
    pub unit: usize,
    pub bins: usize,
}

#[derive(Debug)]
pub(super) struct Slots {
    /// By column.
    pub digits: Vec<Digit>,
    /// By slot, how many numbers it can hold.
    pub sizes: Vec<usize>,
}

impl Slots {
    /// Places columns of so many `bins`. Those that share have at most `limit` combinations.
    pub fn new(bins: &[usize], limit: usize) -> Self {
        let mut digits: Vec<_> =
            bins.iter().map(|&bins| Digit { slot: 0, unit: 1, bins }).collect();
        let mut widest_first: Vec<_> = digits.iter_mut().collect();
        widest_first.sort_by_key(|digit| Reverse(digit.bins));
        let mut sizes: Vec<usize> = Vec::new();
        for digit in widest_first {
            let with_room = sizes.iter().position(|size| size * digit.bins <= limit);
            digit.slot = with_room.unwrap_or(sizes.len());
            sizes.resize(sizes.len().max(digit.slot + 1), 1);
            digit.unit = sizes[digit.slot];
            sizes[digit.slot] *= digit.bins;
        }
        // In the order of the columns, so that a run of columns is nearly a run of slots.
        let mut order = Vec::new();
        for digit in &mut digits {
            if !order.contains(&digit.slot) {
                order.push(digit.slot);
            }
            digit.slot = order.iter().take_while(|&&slot| slot != digit.slot).count();
        }
        Self { digits, sizes: order.into_iter().map(|slot| sizes[slot]).collect() }
    }
}

impl Digit {
    /// Adds the cell of each of a slot's `combinations` to that of its bin in this column.
    #[inline(always)]
    pub fn extract<C: Cell>(self, combinations: &[C], bins: &mut [C]) {
        for round in combinations.chunks_exact(self.unit * self.bins) {
            if self.unit == 1 {
                bins.iter_mut().zip(round).for_each(|(bin, &cell)| bin.add(cell));
                continue;
            }
            for (bin, cells) in bins.iter_mut().zip(round.chunks_exact(self.unit)) {
                cells.iter().for_each(|&cell| bin.add(cell));
            }
        }
    }
}
