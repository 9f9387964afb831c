//! Which sequences make each batch, worked out from their lengths alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::random::{Purpose, Random};
use crate::{SequenceParams, Shard};

/// A sequence, by its position in the epoch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub position: usize,
    pub frames: usize,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub params: SequenceParams,
    epoch: u64,
    members: Vec<Member>,
    batches: Vec<Range<usize>>,
    /// The first member of the pool that is still open, and the frames in that pool.
    pool_start: usize,
    pool_frames: usize,
}

impl Plan {
    pub fn new(params: &SequenceParams, epoch: u64) -> Self {
        let (members, batches) = Default::default();
        Self { params: *params, epoch, members, batches, pool_start: 0, pool_frames: 0 }
    }

    /// Plans a whole epoch, and keeps this rank's batches.
    pub fn add_epoch(&mut self, lengths: impl Iterator<Item = usize>) {
        for (position, frames) in lengths.enumerate() {
            self.add(position, Some(frames));
            if self.pool_is_full() {
                self.close_pool();
            }
        }
        self.close_pool();
        self.deal();
    }

    /// Adds a sequence to the open pool; it has no length if it could not be read.
    pub fn add(&mut self, position: usize, frames: Option<usize>) {
        let max_frames = self.params.max_frames;
        // A failure weighs as much as a batch, so that a failing source is soon reported.
        let weight = frames.unwrap_or(max_frames).max(1);
        self.pool_frames = self.pool_frames.saturating_add(weight);
        // One that will be refused rides along with the shortest, and leaves no batch empty.
        let frames = frames.filter(|&frames| frames <= max_frames).unwrap_or(0);
        self.members.push(Member { position, frames });
    }

    pub fn pool_is_full(&self) -> bool {
        self.pool_frames >= self.params.pool_frames
    }

    /// Sorts the open pool by length and cuts it into batches.
    pub fn close_pool(&mut self) {
        let SequenceParams { max_frames, shuffle, seed, .. } = self.params;
        let pool = &mut self.members[self.pool_start..];
        let Some(first) = pool.first() else { return };
        let mut random = Random::new(seed, self.epoch, Purpose::Pool { start: first.position });
        if shuffle {
            // Sequences of one length meet other companions in each epoch.
            random.shuffle(pool);
        }
        pool.sort_by_key(|member| Reverse(member.frames));

        let first_batch = self.batches.len();
        while let Some(longest) = self.members.get(self.pool_start) {
            let count = max_frames / longest.frames.max(1);
            let end = self.members.len().min(self.pool_start.saturating_add(count));
            self.batches.push(self.pool_start..end);
            self.pool_start = end;
        }
        if shuffle {
            random.shuffle(&mut self.batches[first_batch..]);
        }
        self.pool_frames = 0;
    }

    /// Halves the fullest batches until all ranks can have as many, and keeps this rank's.
    fn deal(&mut self) {
        let Shard { rank, world_size } = self.params.shard;
        let total = self.batches.len().next_multiple_of(world_size);
        let sizes = self.batches.iter().map(Range::len);
        let mut fullest: BinaryHeap<(usize, usize)> = sizes.zip(0..).collect();
        while self.batches.len() < total
            && let Some((size @ 2.., index)) = fullest.pop()
        {
            let Range { start, end } = self.batches[index];
            let middle = start + size / 2;
            fullest.extend([(middle - start, index), (end - middle, self.batches.len())]);
            self.batches[index] = start..middle;
            self.batches.push(middle..end);
        }
        self.batches = self.batches.drain(..).skip(rank).step_by(world_size).collect();
        self.batches.resize(total / world_size, 0..0);
    }

    pub fn clear(&mut self) {
        *self = Self::new(&self.params, self.epoch);
    }

    pub fn steps(&self) -> usize {
        self.batches.len()
    }

    /// The members of one batch, longest first.
    pub fn batch(&self, step: usize) -> &[Member] {
        &self.members[self.batches[step].clone()]
    }

    /// The positions of all members of these batches.
    pub fn positions(&self, steps: Range<usize>) -> impl Iterator<Item = usize> {
        steps.flat_map(|step| self.batch(step)).map(|member| member.position)
    }
}
