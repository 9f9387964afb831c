//! What can go wrong.

/// Bad input to binning, histograms or split search.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error("column {column} has {found} rows, but column 0 has {rows}")]
    ColumnLength { column: usize, found: usize, rows: usize },
    #[error("malformed sparse matrix: {0}")]
    MalformedSparse(String),
}
