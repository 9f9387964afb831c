//! What can go wrong.

use std::fmt;

use crate::{Layout, Phase, Shard};

/// An error of the caller's own, raised while reading a segment.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Names a segment in an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SegmentName {
    /// Its index in the source, or the number of segments that came before it.
    pub index: usize,
    /// Its key, if it has one.
    pub key: Option<String>,
}

impl From<usize> for SegmentName {
    fn from(index: usize) -> Self {
        Self { index, key: None }
    }
}

impl fmt::Display for SegmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "segment {}", self.index)?;
        self.key.as_ref().map_or(Ok(()), |key| write!(f, " ({key:?})"))
    }
}

/// Why a setting, a segment, a call or a saved state was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields mean")]
pub enum Error {
    /// A setting lies outside its range.
    #[error("{name} is {value}, but must be from {min} to {max}")]
    Setting { name: &'static str, value: usize, min: usize, max: usize },
    /// The rank is not below the world size.
    #[error("rank {} does not exist in a world of {}", .0.rank, .0.world_size)]
    Rank(Shard),
    /// A capacity in bytes leaves no room for a frame.
    #[error("{segment}: a capacity of {bytes} bytes is too small, its frames need {needed}")]
    CapacityTooSmall { segment: SegmentName, bytes: usize, needed: usize },
    /// The buffers for frames this wide overflow or cannot be allocated.
    #[error("{segment}: the buffers for frames of {layout} do not fit in memory")]
    TooLarge { segment: SegmentName, layout: Layout },
    /// Features and targets differ in length.
    #[error("{segment} has {frames} frames but {targets} targets")]
    TargetCount { segment: SegmentName, frames: usize, targets: usize },
    /// Features and weights differ in length.
    #[error("{segment} has {frames} frames but {weights} weights")]
    WeightCount { segment: SegmentName, frames: usize, weights: usize },
    /// A segment's frames are not shaped like those of the first one read.
    #[error("{segment} has frames of {found}, but those before it have {expected}")]
    LayoutChanged { segment: SegmentName, expected: Layout, found: Layout },
    /// A segment is not as long as the source's list of lengths says.
    #[error("{segment} has {frames} frames, but its length was given as {declared}")]
    WrongLength { segment: SegmentName, frames: usize, declared: usize },
    /// A stream ended before its list of lengths did.
    #[error("the source ended after {found} segments, but {declared} lengths were given")]
    MissingSegments { found: usize, declared: usize },
    /// A stream went on after its list of lengths ended.
    #[error("the source has more segments than the {declared} whose lengths were given")]
    SurplusSegments { declared: usize },
    /// The segments' lengths add up to more than can be counted.
    #[error("{segment}: the lengths add up to 2^62 frames or more")]
    TooManyFrames { segment: SegmentName },
    /// The job needs a source that knows its segments' lengths.
    #[error("{job} needs a source that knows the lengths of its segments")]
    NeedsLengths { job: &'static str },
    /// Workers cannot share a stream.
    #[error("dealing batches to workers needs a source that can be indexed")]
    NeedsIndex,
    /// One sequence alone breaks the budget of a batch.
    #[error("{segment} has {frames} frames, more than the {max_frames} that a batch may hold")]
    TooLong { segment: SegmentName, frames: usize, max_frames: usize },
    /// The source failed to deliver a segment.
    #[error("cannot read {segment}: {cause}")]
    Source { segment: SegmentName, cause: SourceError },
    /// A [`Cache`](crate::Cache) cannot do this in its present phase.
    #[error("cannot {action} while the cache is {phase}")]
    WrongPhase { action: &'static str, phase: Phase },
    /// A [`Cache`](crate::Cache) holds too few frames for a batch.
    #[error("no batch to take: the cache holds {held} frames, and a batch has {batch_size}")]
    NoBatch { held: u64, batch_size: usize },
    /// The state was saved under other settings.
    #[error("the state was saved with {name} = {saved}, not {given}")]
    SettingsChanged { name: &'static str, saved: String, given: String },
    /// A worker's state says nothing of the other workers.
    #[error(
        "the state is that of worker {index} of {count}; other workers, ranks or sizes need the \
         states of all workers, joined"
    )]
    WorkerState { index: usize, count: usize },
    /// The states to join are not one for each worker of one rank, in one epoch.
    #[error("the states to join must be one for each worker of one rank, in one epoch")]
    NotAllWorkers,
    /// Rejected segments moved the frames after them, so the lengths do not tell what was served.
    #[error(
        "segments were rejected, so this state does not tell other ranks what was served; resume \
         with the saved rank and settings"
    )]
    Rejections,
    /// The state was saved from other data.
    #[error("the state was saved from another source: {difference}")]
    SourceChanged { difference: &'static str },
    /// A loaded state contradicts itself.
    #[error("the saved state is damaged: {reason}")]
    DamagedState { reason: &'static str },
    /// The system refused to start the prefetching thread.
    #[error("cannot start the prefetching thread: {0}")]
    Thread(std::io::Error),
    /// The scratch storage of a full shuffle failed.
    #[error("the shuffle's scratch storage failed: {0}")]
    Scratch(std::io::Error),
}
