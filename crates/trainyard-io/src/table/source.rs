use std::fmt;
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};

use crate::Input;

/// Where a table comes from. Paths, [`Input`]s and Arrow record batches convert into it.
///
/// A path names a file, a folder of Parquet parts, or with `-` standard input.
pub struct Source(pub(super) Origin);

pub(super) enum Origin {
    Path(PathBuf),
    Input(Input),
    Batches(Box<dyn RecordBatchReader + Send>),
}

impl Source {
    /// A table in memory, or a stream of its batches.
    pub fn batches(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self(Origin::Batches(Box::new(batches)))
    }

    /// The path, if the table can be read from it more than once.
    pub fn lasting_path(&self) -> Option<&Path> {
        match &self.0 {
            Origin::Path(path) if path.is_file() || path.is_dir() => Some(path),
            _ => None,
        }
    }
}

impl From<RecordBatch> for Source {
    fn from(batch: RecordBatch) -> Self {
        let schema = batch.schema();
        Self::batches(RecordBatchIterator::new([Ok(batch)], schema))
    }
}

impl From<Input> for Source {
    fn from(input: Input) -> Self {
        Self(Origin::Input(input))
    }
}

impl From<PathBuf> for Source {
    fn from(path: PathBuf) -> Self {
        Self(Origin::Path(path))
    }
}

impl From<String> for Source {
    fn from(path: String) -> Self {
        PathBuf::from(path).into()
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Source {
    fn from(path: &P) -> Self {
        path.as_ref().to_owned().into()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Origin::Path(path) => path.fmt(f),
            Origin::Input(input) => input.fmt(f),
            Origin::Batches(_) => f.write_str("Arrow batches"),
        }
    }
}
