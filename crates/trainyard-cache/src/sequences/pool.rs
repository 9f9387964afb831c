//! Sequences that were read before their batch's turn.
//!
//! An indexed source that knows its lengths needs none: each sequence is read when its turn comes.

use std::collections::HashMap;

use super::plan::Plan;
use crate::digest::Digest;
use crate::error::Result;
use crate::reader::Reader;
use crate::{SegmentOf, SequenceParams, Source};

pub(super) struct Pool<'a, S: Source<'a>> {
    pub reader: Reader<S>,
    /// The position after the last one read ahead.
    pub next: usize,
    /// By position. An error waits for its turn too, so that resuming does not repeat it.
    held: HashMap<usize, Result<SegmentOf<'a, S>>>,
    /// The frames in those.
    pub frames: u64,
    /// The positions of a stream with lengths that this rank has yet to serve.
    wanted: Vec<bool>,
    digest: Digest,
}

impl<'a, S: Source<'a>> Pool<'a, S> {
    pub fn new(reader: Reader<S>) -> Self {
        let (held, wanted, digest) = Default::default();
        Self { reader, next: 0, held, frames: 0, wanted, digest }
    }

    pub fn knows_lengths(&self) -> bool {
        self.reader.outline.frames.is_some()
    }

    /// Reads the next pool of a source without lengths, and makes it the plan.
    pub fn load(&mut self, plan: &mut Plan) {
        let params = plan.params;
        plan.clear(&params);
        self.digest = Digest::default();
        while !plan.pool_is_full()
            && let Some(item) = self.reader.read(self.reader.index(self.next))
        {
            plan.add(self.next, item.as_ref().ok().map(|segment| segment.frames()));
            item.iter().for_each(|segment| self.digest.add_segment(segment));
            self.hold(item);
            self.next += 1;
        }
        plan.close_pool();
    }

    /// Makes what is left of the pool the plan, under other settings.
    pub fn plan_again(&self, plan: &mut Plan, params: &SequenceParams) {
        plan.clear(params);
        let mut left = Vec::from_iter(&self.held);
        left.sort_unstable_by_key(|(position, _)| **position);
        for (&position, item) in left {
            plan.add(position, item.as_ref().ok().map(|segment| segment.frames()));
        }
        plan.close_pool();
    }

    /// Comes to where it would be had the plan's batches before `step` been served.
    pub fn skip_steps(&mut self, plan: &Plan, step: usize) {
        if !self.knows_lengths() {
            plan.positions(0..step).for_each(|position| drop(self.take(position)));
        } else if !S::INDEXED {
            self.wanted = vec![false; self.reader.outline.count.unwrap_or(0)];
            plan.positions(step..plan.steps()).for_each(|position| self.wanted[position] = true);
            plan.positions(0..step).for_each(|position| self.read_through(position));
        }
    }

    /// The sequence at this position, unless the source ended before it.
    pub fn take(&mut self, position: usize) -> Option<Result<SegmentOf<'a, S>>> {
        match (self.knows_lengths(), S::INDEXED) {
            (true, true) => return self.reader.read(self.reader.index(position)),
            (true, false) => self.read_through(position),
            (false, _) => {}
        }
        let item = self.held.remove(&position)?;
        self.frames -= item.as_ref().map_or(0, |segment| segment.frames() as u64);
        Some(item)
    }

    fn read_through(&mut self, position: usize) {
        while self.next <= position {
            if self.wanted[self.next]
                && let Some(item) = self.reader.read(self.next)
            {
                self.hold(item);
            }
            self.next += 1;
        }
        self.reader.skip_to(self.next);
    }

    fn hold(&mut self, item: Result<SegmentOf<'a, S>>) {
        self.frames += item.as_ref().map_or(0, |segment| segment.frames() as u64);
        self.held.insert(self.next, item);
    }

    /// Reports a stream that goes on after its lengths have ended.
    pub fn check_end(&mut self) -> Result<()> {
        let surplus = self.reader.outline.count.and_then(|count| self.reader.read(count));
        surplus.transpose().map(drop)
    }

    /// Of what resuming reads again to get here.
    pub fn digest(&self) -> Digest {
        self.digest.join(self.reader.trail)
    }
}
