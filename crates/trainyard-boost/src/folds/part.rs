//! Some of a dataset's rows.

use std::borrow::Cow;
use std::ops::Range;

use trainyard_hist::{Alone, BinParams, BinnedTable, Error as InputError};

use crate::ranking::Queries;
use crate::{Dataset, Error, Features};

/// Binned rows with all that their [`Dataset`] had.
#[derive(Clone, Debug)]
pub struct Part {
    binned: BinnedTable,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
    queries: Option<Vec<usize>>,
}

impl Part {
    /// Borrows the rows.
    pub fn dataset(&self) -> Dataset<'_> {
        let (weights, offsets, queries) =
            (self.weights.as_deref(), self.offsets.as_deref(), self.queries.as_deref());
        Dataset { weights, offsets, queries, ..Dataset::new(&self.binned, &self.labels) }
    }
}

impl<'a> Dataset<'a> {
    /// The bins that training would make, for [`with_features`](Self::with_features).
    pub fn bin(&self, params: &BinParams) -> Result<Cow<'a, BinnedTable>, Error> {
        self.fit_bins(params, &Alone)
    }

    /// The same rows with other features, such as their bins.
    pub fn with_features(self, features: impl Into<Features<'a>>) -> Self {
        Self { features: features.into(), ..self }
    }

    /// Copies the flagged rows of a binned dataset, without binning again.
    pub fn select(&self, flags: &[bool]) -> Result<Part, Error> {
        let Features::Binned(table) = self.features else { return Err(Error::NotBinned) };
        let (binned, rows) = (table.select(flags)?, table.rows());
        InputError::check_length("labels", rows, self.labels.len())?;
        InputError::check_length("weights", rows, self.weights.map_or(rows, <[_]>::len))?;
        let offsets = self.offsets.map_or(0, <[_]>::len);
        InputError::check_length("offsets", offsets.next_multiple_of(rows.max(1)), offsets)?;
        let queries = self.queries.map(|sizes| Queries::new(sizes, rows)).transpose()?;
        let size = |rows: Range<usize>| flags[rows].iter().filter(|&&flag| flag).count();
        Ok(Part {
            binned,
            labels: flagged(self.labels, flags),
            weights: self.weights.map(|values| flagged(values, flags)),
            offsets: self.offsets.map(|values| flagged(values, flags)),
            queries: queries
                .map(|queries| queries.each().map(size).filter(|&size| size > 0).collect()),
        })
    }
}

/// The values of the flagged rows. There may be one run of values for each output.
pub(crate) fn flagged<T: Copy>(values: &[T], flags: &[bool]) -> Vec<T> {
    let pairs = values.iter().zip(flags.iter().cycle());
    pairs.filter_map(|(&value, &flag)| flag.then_some(value)).collect()
}
