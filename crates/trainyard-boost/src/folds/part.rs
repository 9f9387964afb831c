//! Some of a dataset's rows.

use std::borrow::Cow;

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
        let flagged = |values: &[f64]| -> Vec<f64> {
            values
                .iter()
                .zip(flags.iter().cycle())
                .filter_map(|(&value, &flag)| flag.then_some(value))
                .collect()
        };
        let queries = self.queries.map(|sizes| Queries::new(sizes, rows)).transpose()?;
        let size =
            |rows| flags[rows as std::ops::Range<usize>].iter().filter(|&&flag| flag).count();
        Ok(Part {
            binned,
            labels: flagged(self.labels),
            weights: self.weights.map(flagged),
            offsets: self.offsets.map(flagged),
            queries: queries
                .map(|queries| queries.each().map(size).filter(|&size| size > 0).collect()),
        })
    }
}
