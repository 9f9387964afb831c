//! Where scoring runs: handing a short job to a pool would take longer than the job.

use pyo3::prelude::*;
use trainyard_score::{Scorer, Stop};

use crate::error::Result;
use crate::threads;

/// No pair of texts this short takes more than a few milliseconds.
const SHORT_BYTES: usize = 1 << 11;

/// How much text a job has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    bytes: usize,
    longest: usize,
}

impl Size {
    pub fn of(lengths: impl IntoIterator<Item = usize>) -> Self {
        lengths.into_iter().fold(Self::default(), |size, length| Self {
            bytes: size.bytes + length,
            longest: size.longest.max(length),
        })
    }

    /// Whether scoring it may use rayon.
    pub fn is_large(self) -> bool {
        self.bytes >= Scorer::PARALLEL_BYTES
    }
}

/// Runs work that does nothing but score so much text.
pub fn by_size<T: Send>(
    py: Python,
    size: Size,
    n_jobs: Option<isize>,
    work: impl FnOnce(Stop) -> Result<T> + Send,
) -> Result<T> {
    if size.bytes <= SHORT_BYTES {
        work(Stop::NEVER)
    } else if size.longest <= SHORT_BYTES && !size.is_large() {
        py.detach(|| work(Stop::NEVER))
    } else {
        on_pool(py, n_jobs, work)
    }
}

/// Runs work that may be long, or may use rayon.
pub fn on_pool<T: Send>(
    py: Python,
    n_jobs: Option<isize>,
    work: impl FnOnce(Stop) -> Result<T> + Send,
) -> Result<T> {
    threads::run(py, n_jobs, |stop| work(Stop::when(&|| stop.is_set())))
}
