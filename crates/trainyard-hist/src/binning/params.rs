//! Settings for binning.

use serde::{Deserialize, Serialize};

use crate::Error;

/// How columns are cut into bins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BinParams {
    /// Most bins for a column's numbers; missing values get one more. A category column goes past
    /// it to cover 99% of its rows. Default 255.
    pub max_bins: usize,
    /// Rarer values share a bin with their neighbours, and rarer categories with the missing
    /// values. Default 3.
    pub min_rows_per_bin: usize,
    /// Larger tables are binned from a sample of between half this many rows and all of them.
    /// Default 200,000.
    pub sample_rows: usize,
    /// The columns that hold category codes: whole numbers below 2^31, negative meaning missing.
    pub categorical: Vec<usize>,
    /// Whether bins hold equal weight instead of equal numbers of rows. Rows of weight zero are
    /// ignored either way. Default false.
    pub weighted_quantiles: bool,
    /// Seed of the sample. Default 0.
    pub seed: u64,
}

impl Default for BinParams {
    fn default() -> Self {
        Self {
            max_bins: 255,
            min_rows_per_bin: 3,
            sample_rows: 200_000,
            categorical: Vec::new(),
            weighted_quantiles: false,
            seed: 0,
        }
    }
}

impl BinParams {
    pub(super) fn check(&self, columns: usize) -> Result<(), Error> {
        Error::check_limit("columns", columns, crate::MAX_COLUMNS)?;
        for (name, count) in [("max_bins", self.max_bins), ("sample_rows", self.sample_rows)] {
            Error::check_parameter(name, count as f64, "at least 1", count >= 1)?;
        }
        let exists = |&column| Error::check_index("categorical column", column, columns);
        self.categorical.iter().try_for_each(exists)
    }
}
