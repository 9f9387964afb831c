//! The workers among which a rank deals its share, as those of PyTorch's `DataLoader`.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::params::within;
use crate::{Shard, Source};

pub(crate) const MAX_WORKERS: usize = 1 << 10;

/// Which of a rank's workers this is. The default is the only one.
///
/// Each worker serves some of the rank's batches. In a job of several ranks, those batches do not
/// depend on the number of workers, so ranks need not have equally many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worker {
    /// This worker, counted from 0.
    pub index: usize,
    /// The number of the rank's workers, at most 1,024.
    pub count: usize,
}

impl Default for Worker {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl Worker {
    pub(crate) fn check(self) -> Result<()> {
        within("the number of workers", self.count, 1..=MAX_WORKERS)?;
        within("the worker", self.index, 0..=self.count - 1)
    }

    /// Nothing for the only worker of the only rank, which has nothing to deal.
    pub(crate) fn checked<'a, S: Source<'a>>(self, shard: Shard) -> Result<Option<Self>> {
        self.check()?;
        if self.count == 1 && shard.world_size == 1 {
            return Ok(None);
        }
        if S::INDEXED { Ok(Some(self)) } else { Err(Error::NeedsIndex) }
    }
}
