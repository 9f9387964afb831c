//! A sparse column whose entries are kept grouped by leaf.

use std::ops::Range;

use crate::column::{Bin, Bins, with_bins};
use crate::{Column, Error, Gradients, Sum};

/// A sparse column with each leaf's entries side by side, in row order, so that a leaf's histogram
/// touches nothing else.
///
/// ```
/// use trainyard_hist::{Column, Gradients, OrderedColumn, Sum};
///
/// let column = Column::sparse(&[0, 2, 0, 1], 3, 0)?;
/// let gradients = Gradients::new(&[0.5, 1.0, 2.0, 4.0], None)?;
/// let mut ordered = OrderedColumn::new(&column)?;
/// ordered.start(2, None)?;
/// ordered.split(0, 1, &[7, 7, 0, 0], 7)?;
/// let mut histogram = [Sum::default(); 3];
/// ordered.add_histogram(1, &gradients, gradients.sum(&[2, 3])?, &mut histogram)?;
/// assert_eq!(histogram.map(|sum| gradients.scale().totals(sum).gradient), [2.0, 4.0, 0.0]);
/// # Ok::<(), trainyard_hist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OrderedColumn<'a> {
    column: &'a Column,
    common_bin: usize,
    rows: Vec<u32>,
    bins: Bins,
    leaf_limit: usize,
    /// The entries of each leaf in use; empty until a tree starts.
    leaves: Vec<Option<Range<u32>>>,
    /// Entries on their way to a right leaf.
    moving: Vec<(u32, u32)>,
}

impl<'a> OrderedColumn<'a> {
    /// Wraps a sparse column.
    pub fn new(column: &'a Column) -> Result<Self, Error> {
        let common_bin = column.omitted_bin().ok_or(Error::NotSparse)? as usize;
        let bins = Column::empty(column.bin_count(), None).bins().clone();
        let (rows, leaves, moving) = Default::default();
        Ok(Self { column, common_bin, rows, bins, leaf_limit: 0, leaves, moving })
    }

    /// Starts a tree of up to `leaves` leaves, with the `used` rows, or all, in leaf 0.
    pub fn start(&mut self, leaves: usize, used: Option<&[bool]>) -> Result<(), Error> {
        Error::check_parameter("leaves", leaves as f64, "at least 1", leaves >= 1)?;
        Error::check_limit("leaves", leaves, crate::MAX_LEAVES)?;
        let rows = self.column.rows();
        Error::check_length("bagging flags", rows, used.map_or(rows, <[bool]>::len))?;
        self.rows.clear();
        with_bins!(&mut self.bins, bins => {
            bins.clear();
            self.column.for_each_stored(0..rows, |row, bin| {
                if used.is_none_or(|used| used[row]) {
                    self.rows.push(row as u32);
                    bins.push(Bin::narrow(bin));
                }
            });
        });
        self.leaf_limit = leaves;
        self.leaves.clear();
        self.leaves.push(Some(0..self.rows.len() as u32));
        Ok(())
    }

    /// Keeps in `leaf` the rows whose byte of `marks` equals `mark`, and moves the others to the
    /// unused `right_leaf`.
    pub fn split(
        &mut self,
        leaf: usize,
        right_leaf: usize,
        marks: &[u8],
        mark: u8,
    ) -> Result<(), Error> {
        let entries = self.entries(leaf)?;
        Error::check_index("leaf", right_leaf, self.leaf_limit)?;
        Error::check_length("marks", self.column.rows(), marks.len())?;
        if right_leaf == leaf || self.leaves.get(right_leaf).is_some_and(Option::is_some) {
            return Err(Error::LeafInUse(right_leaf));
        }
        self.moving.resize(self.moving.len().max(entries.len()), (0, 0));
        let (mut stayed, mut moved) = (entries.start, 0);
        with_bins!(&mut self.bins, bins => {
            for entry in entries.clone() {
                let (row, bin) = (self.rows[entry], bins[entry]);
                (self.rows[stayed], bins[stayed]) = (row, bin);
                self.moving[moved] = (row, bin.index() as u32);
                let stays = marks[row as usize] == mark;
                stayed += usize::from(stays);
                moved += usize::from(!stays);
            }
            for (entry, &(row, bin)) in (stayed..entries.end).zip(&self.moving) {
                (self.rows[entry], bins[entry]) = (row, Bin::narrow(bin));
            }
        });
        self.leaves.resize(self.leaves.len().max(leaf.max(right_leaf) + 1), None);
        self.leaves[leaf] = Some(entries.start as u32..stayed as u32);
        self.leaves[right_leaf] = Some(stayed as u32..entries.end as u32);
        Ok(())
    }

    /// The rows of `leaf` that lie outside the common bin, in order.
    pub fn entry_rows(&self, leaf: usize) -> Result<&[u32], Error> {
        Ok(&self.rows[self.entries(leaf)?])
    }

    /// Adds the leaf's histogram onto `histogram`. The common bin gets what the others leave of
    /// `total`, the sum of all the leaf's rows.
    pub fn add_histogram(
        &self,
        leaf: usize,
        gradients: &Gradients,
        total: Sum,
        histogram: &mut [Sum],
    ) -> Result<(), Error> {
        self.entries(leaf)?;
        Error::check_length("gradients", self.column.rows(), gradients.rows())?;
        Error::check_length("histogram bins", self.column.bin_count(), histogram.len())?;
        let stored = self.add_entries(leaf, gradients, histogram);
        histogram[self.common_bin] += total - stored;
        Ok(())
    }

    /// Adds the leaf's entries onto `histogram`, and returns their sum.
    pub(crate) fn add_entries(
        &self,
        leaf: usize,
        gradients: &Gradients,
        histogram: &mut [Sum],
    ) -> Sum {
        let entries = self.entries(leaf).unwrap_or_default();
        let mut stored = Sum::default();
        with_bins!(&self.bins, bins => {
            for (&row, bin) in self.rows[entries.clone()].iter().zip(&bins[entries]) {
                let sum = gradients.at(row as usize);
                histogram[bin.index()] += sum;
                stored += sum;
            }
        });
        stored
    }

    fn entries(&self, leaf: usize) -> Result<Range<usize>, Error> {
        if self.leaves.is_empty() {
            return Err(Error::NotStarted);
        }
        Error::check_index("leaf", leaf, self.leaf_limit)?;
        let entries = self.leaves.get(leaf).cloned().flatten().unwrap_or(0..0);
        Ok(entries.start as usize..entries.end as usize)
    }
}
