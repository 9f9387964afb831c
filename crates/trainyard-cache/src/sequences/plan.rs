//! Which sequences make each batch, worked out from their lengths alone.
//!
//! Ranks in lockstep share each step: sequences of like length are dealt to them in turn, so all
//! have equally many and nearly the same longest. Version 1 gave each rank whole batches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::random::{Purpose, Random};
use crate::{SequenceParams, Shard, Worker};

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
    /// The ranks that share each of the batches.
    sharers: usize,
    members: Vec<Member>,
    batches: Vec<Range<usize>>,
    /// The first member of the pool that is still open, and the frames in that pool.
    pool_start: usize,
    pool_frames: usize,
}

impl Plan {
    pub fn new(params: &SequenceParams, epoch: u64, lockstep: bool) -> Self {
        let (members, batches) = Default::default();
        let sharers = if lockstep { params.shard.world_size } else { 1 };
        Self { params: *params, epoch, sharers, members, batches, pool_start: 0, pool_frames: 0 }
    }

    /// Plans these positions and lengths for all ranks, at least until `steps` steps are settled.
    pub fn add_epoch(&mut self, sequences: impl Iterator<Item = (usize, usize)>, steps: usize) {
        for (position, frames) in sequences {
            self.add(position, Some(frames));
            if self.pool_is_full() {
                self.close_pool();
                if self.has_settled(steps) {
                    return;
                }
            }
        }
        self.close_pool();
        self.top_up_last_step();
        self.halve_batches();
    }

    /// Whether nothing that is still to come can change the first `steps` steps.
    fn has_settled(&self, steps: usize) -> bool {
        let can_top_up = |batch: &Range<usize>| batch.len() >= 2 * self.sharers - 1;
        self.batches_per_step() == 1
            && self.batches.len() > steps
            && self.batches.last().is_some_and(can_top_up)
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

    /// Ranks that share batches join their pools, so that they pad no more than one rank does.
    pub fn pool_is_full(&self) -> bool {
        self.pool_frames >= self.params.pool_frames.saturating_mul(self.sharers)
            && (self.members.len() - self.pool_start).is_multiple_of(self.sharers)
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
            let count = (max_frames / longest.frames.max(1)).saturating_mul(self.sharers);
            let end = self.members.len().min(self.pool_start.saturating_add(count));
            self.batches.push(self.pool_start..end);
            self.pool_start = end;
        }
        if shuffle {
            random.shuffle(&mut self.batches[first_batch..]);
        }
        self.pool_frames = 0;
    }

    /// The step with the last members may have fewer than there are ranks. The latest steps that
    /// can spare some give it theirs, so that no rank's batch is empty without need.
    fn top_up_last_step(&mut self) {
        let Some(short) = self.batches.iter().position(|batch| batch.len() < self.sharers) else {
            return;
        };
        for donor in (0..self.batches.len()).rev() {
            let spare = self.batches[donor].len().saturating_sub(self.sharers);
            let count = spare.min(self.sharers - self.batches[short].len());
            let end = self.batches[donor].end;
            self.members.extend_from_within(end - count..end);
            self.batches[donor].end -= count;
            self.batches[short].end += count;
        }
    }

    fn batches_per_step(&self) -> usize {
        self.params.shard.world_size / self.sharers
    }

    /// Where ranks take whole batches, halves the fullest until all can have as many.
    fn halve_batches(&mut self) {
        let total = self.batches.len().next_multiple_of(self.batches_per_step());
        if total == self.batches.len() {
            return;
        }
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
        self.batches.resize(total, 0..0);
    }

    pub fn steps_of_all_ranks(&self) -> usize {
        self.batches.len() / self.batches_per_step()
    }

    /// What all ranks together take in a step, until [`Self::keep_own`].
    pub fn of_all_ranks(&self, step: usize) -> impl Iterator<Item = &Member> {
        let count = self.batches_per_step();
        (step * count..(step + 1) * count).flat_map(|batch| self.batch(batch))
    }

    /// Keeps this rank's part of the steps that fall to this worker.
    pub fn keep_own(&mut self, worker: Worker) {
        let Shard { rank, world_size } = self.params.shard;
        if world_size == 1 && worker.count == 1 {
            return;
        }
        let (mut members, mut batches) = (Vec::new(), Vec::new());
        for step in (worker.index..self.steps_of_all_ranks()).step_by(worker.count) {
            let (start, count) = (members.len(), self.batches_per_step());
            let shared = self.batch(step * count + rank % count);
            members.extend(shared.iter().skip(rank % self.sharers).step_by(self.sharers));
            batches.push(start..members.len());
        }
        (self.members, self.batches) = (members, batches);
    }

    /// Starts afresh under these settings.
    pub fn clear(&mut self, params: &SequenceParams) {
        *self = Self::new(params, self.epoch, false);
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

    /// The frames in these batches.
    pub fn frames(&self, steps: Range<usize>) -> u64 {
        steps.flat_map(|step| self.batch(step)).map(|member| member.frames as u64).sum()
    }
}
