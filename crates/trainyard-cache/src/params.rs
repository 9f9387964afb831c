//! Settings, and their checks.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Rows of a fill are numbered in 32 bits, its context rows included.
pub(crate) const MAX_FRAMES: usize = 1 << 31;
const MAX_CONTEXT: usize = 1 << 16;
const MAX_QUEUE: usize = 1 << 16;
/// The most batches that are queued unless the user asks for more.
pub(crate) const DEFAULT_QUEUE: usize = 256;
pub(crate) const MAX_WORLD_SIZE: usize = 1 << 24;

/// How much the cache holds, and so how far frames mix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Capacity {
    /// This many frames in a fill, at most 2³¹. It need not be a multiple of the batch size.
    Frames(usize),
    /// As many frames as fit in this many bytes, together with their bookkeeping, the queued
    /// batches, the batch being built and the one in the caller's hands. Only the segment being
    /// read comes on top.
    Bytes(usize),
}

/// The neighbours served with each frame, oldest first. A segment's edge frames repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// Frames before it, at most 65,536.
    pub left: usize,
    /// Frames after it, at most 65,536.
    pub right: usize,
}

impl Context {
    /// Frames in one served row.
    pub(crate) fn span(self) -> usize {
        self.left + 1 + self.right
    }
}

/// Which of several processes this is. The default is the only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shard {
    /// This process, counted from 0.
    pub rank: usize,
    /// The number of processes.
    pub world_size: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { rank: 0, world_size: 1 }
    }
}

impl Shard {
    fn check(self) -> Result<()> {
        within("world_size", self.world_size, 1..=MAX_WORLD_SIZE)?;
        if self.rank < self.world_size { Ok(()) } else { Err(Error::Rank(self)) }
    }
}

/// Settings for batches of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// Frames in a batch. Default 256.
    pub batch_size: usize,
    /// The size of a fill. Default 32,768 frames.
    pub capacity: Capacity,
    /// Shuffle each fill, and the segments of a source that can be indexed. Default on.
    pub shuffle: bool,
    /// Decides the order, together with the epoch. All ranks must use the same. Default 0.
    pub seed: u64,
    /// Drop and count the frames that do not make a whole batch. Default off.
    pub drop_last: bool,
    /// Neighbours to splice onto each frame. Default none.
    pub context: Context,
    /// This process's part of each epoch. Default all of it.
    pub shard: Shard,
    /// Batches that prefetching keeps ready while the next fill is read. A capacity in bytes
    /// always sets their room aside, so that the order is the same with and without prefetching.
    /// By default one fill's batches, or a quarter of a capacity in bytes, and at most 256.
    pub queue: Option<usize>,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            batch_size: 256,
            capacity: Capacity::Frames(32_768),
            shuffle: true,
            seed: 0,
            drop_last: false,
            context: Context::default(),
            shard: Shard::default(),
            queue: None,
        }
    }
}

impl Params {
    pub(crate) fn check(&self) -> Result<()> {
        within("batch_size", self.batch_size, 1..=MAX_FRAMES)?;
        match self.capacity {
            Capacity::Frames(frames) => within("capacity", frames, 1..=MAX_FRAMES)?,
            Capacity::Bytes(bytes) => within("capacity", bytes, 1..=usize::MAX)?,
        }
        within("context.left", self.context.left, 0..=MAX_CONTEXT)?;
        within("context.right", self.context.right, 0..=MAX_CONTEXT)?;
        within("queue", self.queue.unwrap_or(0), 0..=MAX_QUEUE)?;
        self.shard.check()
    }

    /// Refuses a change to the settings that must last for a whole epoch.
    pub(crate) fn check_same(&self, saved: &Self) -> Result<()> {
        same("shuffle", saved.shuffle, self.shuffle)?;
        same("seed", saved.seed, self.seed)?;
        same("drop_last", saved.drop_last, self.drop_last)?;
        same("context", saved.context, self.context)
    }

    /// Whether both cut an epoch into the same fills and batches.
    pub(crate) fn cuts_like(&self, other: &Self) -> bool {
        let queue_takes_room = matches!(self.capacity, Capacity::Bytes(_));
        (self.batch_size, self.capacity) == (other.batch_size, other.capacity)
            && self.shard.world_size == other.shard.world_size
            && (!queue_takes_room || self.queue == other.queue)
    }
}

/// Settings for batches of whole sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SequenceParams {
    /// The budget of a batch once padded: its sequences times the longest of them never exceed
    /// this. Default 16,384.
    pub max_frames: usize,
    /// Sequences are sorted by length in pools of about this many frames for each rank. A larger
    /// pool pads less; a smaller one varies the batches more between epochs. One pool is held in
    /// memory, unless the source can be indexed and knows its lengths. Default 1,048,576.
    pub pool_frames: usize,
    /// Shuffle each pool's batches, and the segments of a source that can be indexed. Default on.
    pub shuffle: bool,
    /// Decides the order, together with the epoch. All ranks must use the same. Default 0.
    pub seed: u64,
    /// This process's part of each epoch. Default all of it.
    pub shard: Shard,
    /// Batches that prefetching keeps ready. By default 2, or if pools are held in memory one
    /// pool's batches, and at most 256.
    pub queue: Option<usize>,
}

impl Default for SequenceParams {
    fn default() -> Self {
        let Params { shuffle, seed, shard, queue, .. } = Params::default();
        Self { max_frames: 16_384, pool_frames: 1 << 20, shuffle, seed, shard, queue }
    }
}

impl SequenceParams {
    pub(crate) fn check(&self) -> Result<()> {
        within("max_frames", self.max_frames, 1..=MAX_FRAMES)?;
        within("pool_frames", self.pool_frames, 1..=MAX_FRAMES)?;
        within("queue", self.queue.unwrap_or(0), 0..=MAX_QUEUE)?;
        self.shard.check()
    }

    /// Refuses a change to the settings that must last for a whole epoch.
    pub(crate) fn check_same(&self, saved: &Self) -> Result<()> {
        same("shuffle", saved.shuffle, self.shuffle)?;
        same("seed", saved.seed, self.seed)
    }

    /// Whether both cut an epoch into the same pools and batches.
    pub(crate) fn cuts_like(&self, other: &Self) -> bool {
        (self.max_frames, self.pool_frames) == (other.max_frames, other.pool_frames)
            && self.shard.world_size == other.shard.world_size
    }
}

pub(crate) fn within(name: &'static str, value: usize, range: RangeInclusive<usize>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Setting { name, value, min: *range.start(), max: *range.end() })
}

fn same<V: PartialEq + std::fmt::Debug>(name: &'static str, saved: V, given: V) -> Result<()> {
    if saved == given {
        return Ok(());
    }
    Err(Error::SettingsChanged { name, saved: format!("{saved:?}"), given: format!("{given:?}") })
}
