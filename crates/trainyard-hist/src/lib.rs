//! Binning, integer histograms and split search for tree learners.

mod error;
mod table;

pub use error::Error;
pub use table::{Columns, Compressed, Csc, Csr, Shape, Table, Value};
