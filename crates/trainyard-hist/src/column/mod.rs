//! One column of bins, dense or sparse, in the narrowest integers that hold them.

mod v1;

use std::fmt;
use std::ops::Range;

use serde::Deserialize;

use crate::{Error, Gradients, Sum};

/// How a column is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    /// Whether only the rows outside the common bin are kept.
    pub sparse: bool,
    /// Width of a bin: 8, 16 or 32.
    pub bits: u32,
}

impl Storage {
    /// Sparse, where allowed, when the common bin holds at least 80% of the rows.
    pub fn choose(bin_count: usize, sparse_rate: f64, allow_sparse: bool) -> Self {
        let bits = match bin_count {
            ..=0x100 => 8,
            0x101..=0x1_0000 => 16,
            _ => 32,
        };
        Self { sparse: allow_sparse && sparse_rate >= 0.8, bits }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} u{}", if self.sparse { "sparse" } else { "dense" }, self.bits)
    }
}

/// An integer that holds a bin.
pub(crate) trait Bin:
    bytemuck::Pod + Default + Into<u32> + Send + Sync + fmt::Debug
{
    /// `bin` must fit.
    fn narrow(bin: u32) -> Self;

    fn index(self) -> usize {
        self.into() as usize
    }
}

macro_rules! bin {
    ($($integer:ty),*) => {$(
        impl Bin for $integer {
            fn narrow(bin: u32) -> Self {
                bin as Self
            }
        }
    )*};
}
bin!(u8, u16, u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Bins {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
}

/// Evaluates `$body` with `$bins` bound to the vector inside a [`Bins`], whatever its width.
macro_rules! with_bins {
    ($any:expr, $bins:ident => $body:expr) => {
        match $any {
            $crate::column::Bins::U8($bins) => $body,
            $crate::column::Bins::U16($bins) => $body,
            $crate::column::Bins::U32($bins) => $body,
        }
    };
}
pub(crate) use with_bins;

/// The bin of every row of one column.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "v1::Saved")]
pub struct Column {
    rows: usize,
    bin_count: usize,
    omitted_bin: Option<u32>,
    /// The increasing rows of `bins` in a sparse column; empty in a dense one.
    entry_rows: Vec<u32>,
    bins: Bins,
}

impl Column {
    /// Stores every row's bin.
    pub fn dense(bins: &[u32], bin_count: usize) -> Result<Self, Error> {
        Self::checked(bins, bin_count, None)
    }

    /// Stores only the rows outside `common_bin`.
    pub fn sparse(bins: &[u32], bin_count: usize, common_bin: u32) -> Result<Self, Error> {
        Self::checked(bins, bin_count, Some(common_bin))
    }

    fn checked(bins: &[u32], bin_count: usize, omitted_bin: Option<u32>) -> Result<Self, Error> {
        Error::check_limit("rows", bins.len(), crate::MAX_ROWS)?;
        Error::check_limit("bins", bin_count, crate::MAX_ROWS)?;
        let highest = bins.iter().copied().chain(omitted_bin).max().unwrap_or(0);
        Error::check_index("bin", highest as usize, bin_count)?;
        let mut column = Self::empty(bin_count, omitted_bin);
        column.extend(bins);
        Ok(column)
    }

    pub(crate) fn empty(bin_count: usize, omitted_bin: Option<u32>) -> Self {
        let bins = match Storage::choose(bin_count, 0.0, false).bits {
            8 => Bins::U8(Vec::new()),
            16 => Bins::U16(Vec::new()),
            _ => Bins::U32(Vec::new()),
        };
        Self { rows: 0, bin_count, omitted_bin, entry_rows: Vec::new(), bins }
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        if self.omitted_bin.is_none() {
            with_bins!(&mut self.bins, bins => bins.reserve(rows));
        }
    }

    pub(crate) fn extend(&mut self, new: &[u32]) {
        fn append<B: Bin>(bins: &mut Vec<B>, new: impl Iterator<Item = u32>) {
            bins.extend(new.map(B::narrow));
        }
        let first = self.rows as u32;
        self.rows += new.len();
        let Some(omitted) = self.omitted_bin else {
            return with_bins!(&mut self.bins, bins => append(bins, new.iter().copied()));
        };
        let old = self.entry_rows.len();
        let mut kept = old;
        self.entry_rows.resize(old + new.len(), 0);
        for (row, &bin) in (first..).zip(new) {
            self.entry_rows[kept] = row;
            kept += usize::from(bin != omitted);
        }
        self.entry_rows.truncate(kept);
        let kept = self.entry_rows[old..].iter().map(|&row| new[(row - first) as usize]);
        with_bins!(&mut self.bins, bins => append(bins, kept));
    }

    /// Appends `bins` at increasing `positions` after `first_row`, and `filler` in the gaps.
    pub(crate) fn extend_at(
        &mut self,
        first_row: usize,
        positions: &[u32],
        bins: &[u32],
        filler: u32,
    ) {
        let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else { return };
        if (last - first) as usize + 1 == bins.len() {
            self.fill_to(first_row + first as usize, filler);
            return self.extend(bins);
        }
        let entries = positions.iter().map(|&position| first_row + position as usize).zip(bins);
        if self.omitted_bin != Some(filler) {
            return entries.for_each(|(row, &bin)| {
                self.fill_to(row, filler);
                self.fill_to(row + 1, bin);
            });
        }
        self.rows = first_row + last as usize + 1;
        with_bins!(&mut self.bins, stored => {
            for (row, &bin) in entries.filter(|&(_, &bin)| bin != filler) {
                self.entry_rows.push(row as u32);
                stored.push(Bin::narrow(bin));
            }
        });
    }

    /// Appends the rows of a column that is stored alike.
    pub(crate) fn append(&mut self, other: &Self) {
        self.entry_rows.extend(other.entry_rows.iter().map(|row| self.rows as u32 + row));
        self.rows += other.rows;
        match (&mut self.bins, &other.bins) {
            (Bins::U8(ours), Bins::U8(theirs)) => ours.extend(theirs),
            (Bins::U16(ours), Bins::U16(theirs)) => ours.extend(theirs),
            (Bins::U32(ours), Bins::U32(theirs)) => ours.extend(theirs),
            _ => unreachable!("the columns have the same bins"),
        }
    }

    /// Appends `bin` until there are `rows` rows.
    pub(crate) fn fill_to(&mut self, rows: usize, bin: u32) {
        let added = self.rows as u32..rows as u32;
        self.rows = rows;
        if self.omitted_bin != Some(bin) {
            with_bins!(&mut self.bins, bins => bins.resize(bins.len() + added.len(), Bin::narrow(bin)));
            if self.omitted_bin.is_some() {
                self.entry_rows.extend(added);
            }
        }
    }

    /// The flagged rows. `counts` has the number of them up to and including each row.
    pub(crate) fn select(&self, flags: &[bool], counts: &[u32]) -> Self {
        let mut selected = Self::empty(self.bin_count, self.omitted_bin);
        selected.rows = counts.last().map_or(0, |&count| count as usize);
        let is_sparse = self.omitted_bin.is_some();
        with_bins!(&mut selected.bins, bins => {
            bins.reserve(if is_sparse { 0 } else { selected.rows });
            self.for_each_entry(|row, bin| {
                if flags[row] {
                    bins.push(Bin::narrow(bin));
                    selected.entry_rows.extend(is_sparse.then(|| counts[row] - 1));
                }
            });
        });
        selected
    }

    /// The same rows with `new_bins[bin]` for each bin. No other may join the omitted one.
    pub(crate) fn recoded(&self, new_bins: &[u32], bin_count: usize) -> Self {
        let omitted_bin = self.omitted_bin.map(|bin| new_bins[bin as usize]);
        let mut recoded = Self::empty(bin_count, omitted_bin);
        (recoded.rows, recoded.entry_rows) = (self.rows, self.entry_rows.clone());
        with_bins!(&self.bins, old => with_bins!(&mut recoded.bins, new => {
            *new = old.iter().map(|bin| Bin::narrow(new_bins[bin.index()])).collect();
        }));
        recoded
    }

    /// Number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Number of bins.
    pub fn bin_count(&self) -> usize {
        self.bin_count
    }

    /// How the column is stored.
    pub fn storage(&self) -> Storage {
        Storage {
            sparse: self.omitted_bin.is_some(),
            ..Storage::choose(self.bin_count, 0.0, false)
        }
    }

    /// The bin that a sparse column leaves out.
    pub fn omitted_bin(&self) -> Option<u32> {
        self.omitted_bin
    }

    /// The bin of `row`, if there is such a row.
    pub fn get(&self, row: usize) -> Option<u32> {
        (row < self.rows).then(|| {
            let mut found = self.omitted_bin.unwrap_or(0);
            self.for_each_stored(row..row + 1, |_, bin| found = bin);
            found
        })
    }

    /// Calls `visit` with each row and its bin, in order, but for the rows of the omitted bin.
    pub fn for_each_entry(&self, visit: impl FnMut(usize, u32)) {
        self.for_each_stored(0..self.rows, visit);
    }

    /// The number of rows in each bin.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.bin_count];
        self.for_each_entry(|_, bin| counts[bin as usize] += 1);
        if let Some(omitted) = self.omitted_bin {
            counts[omitted as usize] = self.rows - self.entry_rows.len();
        }
        counts
    }

    /// Adds the gradients of `rows` onto `histogram`, which has one sum for each bin. To grow
    /// trees, [`Leaves`](crate::Leaves) is far faster: it sums many columns a pass.
    pub fn add_histogram(
        &self,
        rows: &[u32],
        gradients: &Gradients,
        histogram: &mut [Sum],
    ) -> Result<(), Error> {
        Error::check_length("gradients", self.rows, gradients.rows())?;
        Error::check_length("histogram bins", self.bin_count, histogram.len())?;
        rows.iter().try_for_each(|&row| Error::check_index("row", row as usize, self.rows))?;
        for (row, bin) in rows.iter().filter_map(|&row| Some((row, self.get(row as usize)?))) {
            histogram[bin as usize] += gradients.at(row as usize);
        }
        Ok(())
    }

    pub(crate) fn bins(&self) -> &Bins {
        &self.bins
    }

    /// Calls `visit` with the row and bin of each stored entry among `rows`.
    #[inline]
    pub(crate) fn for_each_stored(&self, rows: Range<usize>, mut visit: impl FnMut(usize, u32)) {
        if self.omitted_bin.is_none() {
            with_bins!(&self.bins, bins => {
                rows.clone().zip(&bins[rows]).for_each(|(row, &bin)| visit(row, bin.index() as u32));
            });
            return;
        }
        let position = |row| self.entry_rows.partition_point(|&other| (other as usize) < row);
        let entries = position(rows.start)..position(rows.end);
        with_bins!(&self.bins, bins => {
            for (&row, &bin) in self.entry_rows[entries.clone()].iter().zip(&bins[entries]) {
                visit(row as usize, bin.index() as u32);
            }
        });
    }
}
