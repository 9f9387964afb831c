//! A rank's part of an epoch of frames, which it works out alone from the lengths.
//!
//! The epoch's segments, laid end to end, are cut into runs that differ by at most one frame.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::reader::Reader;
use crate::{Params, Source};

/// A frame's place in the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub position: usize,
    pub frame: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub start: Place,
    /// The last rank has no end: it reads on until the source stops.
    pub end: Option<Place>,
    frames: u64,
    /// The number of batches on every rank, where there are several.
    pub steps: Option<u64>,
}

impl Share {
    pub fn new<'a, S: Source<'a>>(reader: &Reader<S>, params: &Params) -> Result<Self> {
        let (rank, ranks) = (params.shard.rank as u64, params.shard.world_size as u64);
        if ranks == 1 {
            return Ok(Self { start: Place::default(), end: None, frames: 0, steps: None });
        }
        let total = reader.outline.frames.ok_or(Error::NeedsLengths { job: "sharding" })?;
        let cut = |rank: u64| rank * (total / ranks) + rank.min(total % ranks);
        let locate = |rank: u64| locate(reader.lengths(), cut(rank));
        let batch_size = params.batch_size as u64;
        Ok(Self {
            start: if rank == 0 { Place::default() } else { locate(rank) },
            end: (rank + 1 < ranks).then(|| locate(rank + 1)),
            frames: cut(rank + 1) - cut(rank),
            steps: Some(if params.drop_last {
                total / ranks / batch_size
            } else {
                total.div_ceil(ranks).div_ceil(batch_size)
            }),
        })
    }

    /// The size of batch number `step`, or nothing once all steps are taken.
    pub fn batch_size(&self, params: &Params, step: u64, served: u64) -> Option<usize> {
        let Some(steps) = self.steps else { return Some(params.batch_size) };
        let later_steps = steps.checked_sub(step + 1)?;
        // Hold a frame back for each later step, so that none is empty without need.
        let spare = self.frames.saturating_sub(served).saturating_sub(later_steps);
        Some(spare.clamp(1, params.batch_size as u64) as usize)
    }
}

fn locate(lengths: impl Iterator<Item = usize>, mut frame: u64) -> Place {
    let mut position = 0;
    for length in lengths {
        let Some(beyond) = frame.checked_sub(length as u64) else { break };
        (frame, position) = (beyond, position + 1);
    }
    Place { position, frame: frame as usize }
}
