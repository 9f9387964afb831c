//! A rank's part of an epoch of frames, which it works out alone from the lengths.
//!
//! The frames to serve, laid end to end, are cut into runs that differ by at most one frame. A
//! rank has one run, or several if it deals them to workers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rest::Rest;
use crate::error::{Error, Result};
use crate::params::{MAX_WORLD_SIZE, within};
use crate::reader::Reader;
use crate::{Capacity, Params, Source, Worker};

/// More would keep more workers busy, but each run ends in a short batch.
const MOST_RUNS: u64 = 64;
/// A run is worth its short batch if it has this many whole ones.
const LEAST_BATCHES: usize = 64;

/// A frame's place in the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub position: usize,
    pub frame: usize,
}

/// How frames are cut into runs of equally many steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cuts {
    frames: u64,
    runs: u64,
    batch_size: u64,
    pub steps: u64,
}

impl Cuts {
    pub fn new(frames: u64, runs: usize, batch_size: usize, drop_last: bool) -> Self {
        let (runs, batch_size) = (runs as u64, batch_size as u64);
        let steps = match drop_last {
            true => frames / runs / batch_size,
            false => frames.div_ceil(runs).div_ceil(batch_size),
        };
        Self { frames, runs, batch_size, steps }
    }

    /// A run's frames, counted among those to serve.
    pub fn run(&self, number: usize) -> Range<u64> {
        let cut = |run: u64| run * (self.frames / self.runs) + run.min(self.frames % self.runs);
        cut(number as u64)..cut(number as u64 + 1)
    }

    /// The frames of a run that have had their turn after some steps.
    pub fn turns(&self, number: usize, steps: u64) -> u64 {
        let (run, steps) = (self.run(number), steps.min(self.steps));
        let frames = run.end - run.start;
        let spare = frames.saturating_sub(self.steps - steps);
        spare.clamp(steps, steps * self.batch_size).min(frames)
    }

    /// The size of a run's batch number `step`, or nothing once all steps are taken.
    pub fn batch_size(&self, number: usize, step: u64, turns: u64) -> Option<usize> {
        let (run, later_steps) = (self.run(number), self.steps.checked_sub(step + 1)?);
        // Hold a frame back for each later step, so that none is empty without need.
        let spare = (run.end - run.start).saturating_sub(turns).saturating_sub(later_steps);
        Some(spare.clamp(1, self.batch_size) as usize)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    /// Counted over all ranks.
    pub number: usize,
    pub start: Place,
    /// The last run has no end: it reads on until the source stops.
    pub end: Option<Place>,
}

#[derive(Debug)]
pub(crate) struct Share {
    /// The frames to serve, unless those are all.
    pub rest: Option<Rest>,
    /// Nothing if there is just one run.
    pub cuts: Option<Cuts>,
    pub runs_per_rank: usize,
    /// Those of this rank and worker, in order.
    pub runs: Vec<Run>,
}

impl Share {
    pub fn new<'a, S: Source<'a>>(
        reader: &Reader<S>,
        params: &Params,
        worker: Option<Worker>,
        rest: Option<Rest>,
    ) -> Result<Self> {
        let (rank, ranks) = (params.shard.rank, params.shard.world_size);
        if ranks == 1 && worker.is_none() {
            return Ok(Self { rest, cuts: None, runs_per_rank: 1, runs: vec![Run::default()] });
        }
        let all = reader.outline.frames.ok_or(Error::NeedsLengths { job: "sharding" })?;
        let frames = rest.as_ref().map_or(all, Rest::len);
        let runs_per_rank = match worker {
            None => 1,
            Some(worker) if ranks == 1 => worker.count,
            Some(_) => runs_for_any_workers(frames / ranks as u64, params),
        };
        let total = ranks * runs_per_rank;
        within("the number of runs", total, 1..=MAX_WORLD_SIZE)?;
        let cuts = Cuts::new(frames, total, params.batch_size, params.drop_last);
        let mut share = Self { rest, cuts: Some(cuts), runs_per_rank, runs: Vec::new() };

        let Worker { index, count } = worker.unwrap_or_default();
        let mut walk = Walk::new(reader.lengths());
        for number in (index..runs_per_rank).step_by(count).map(|run| rank * runs_per_rank + run) {
            let mut locate = |ordinal| walk.place_of(share.frame_number(ordinal));
            let start = if number == 0 { Place::default() } else { locate(cuts.run(number).start) };
            let end = (number + 1 < total).then(|| locate(cuts.run(number).end));
            share.runs.push(Run { number, start, end });
        }
        Ok(share)
    }

    /// The number in the epoch of the frame that has so many before it among those to serve.
    pub fn frame_number(&self, ordinal: u64) -> u64 {
        self.rest.as_ref().map_or(ordinal, |rest| rest.nth(ordinal).unwrap_or(u64::MAX))
    }

    /// The first stretch to serve among some frames of a segment whose frame 0 has the number
    /// `first`. Where there is none, it is empty and lies at their end.
    pub fn first_stretch(&self, first: u64, frames: Range<usize>) -> Range<usize> {
        let Some(rest) = &self.rest else { return frames };
        match rest.first_in(first + frames.start as u64..first + frames.end as u64) {
            Some(found) => (found.start - first) as usize..(found.end - first) as usize,
            None => frames.end..frames.end,
        }
    }

    /// How many of those frames are to serve.
    pub fn count(&self, first: u64, frames: Range<usize>) -> usize {
        let Some(rest) = &self.rest else { return frames.len() };
        rest.count_in(first + frames.start as u64..first + frames.end as u64) as usize
    }
}

/// Ranks do not know each other's numbers of workers, so the data and the settings alone decide
/// how many runs each has. A power of two suits the usual numbers of workers.
fn runs_for_any_workers(frames: u64, params: &Params) -> usize {
    let fill = match params.capacity {
        Capacity::Frames(frames) => frames,
        Capacity::Bytes(_) => 0,
    };
    let least = fill.max(params.batch_size.saturating_mul(LEAST_BATCHES));
    1 << (frames / least as u64).clamp(1, MOST_RUNS).ilog2()
}

/// Finds the places of frames whose numbers ascend, in one pass over the lengths.
pub(crate) struct Walk<I: Iterator> {
    lengths: std::iter::Peekable<I>,
    position: usize,
    first: u64,
}

impl<I: Iterator<Item = usize>> Walk<I> {
    pub fn new(lengths: I) -> Self {
        Self { lengths: lengths.peekable(), position: 0, first: 0 }
    }

    pub fn place_of(&mut self, frame: u64) -> Place {
        while let Some(length) = self.lengths.next_if(|&length| self.first + length as u64 <= frame)
        {
            self.first += length as u64;
            self.position += 1;
        }
        let frame = self.lengths.peek().map_or(0, |_| frame - self.first);
        Place { position: self.position, frame: frame as usize }
    }
}
