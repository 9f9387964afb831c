//! What earlier settings left of an epoch of frames, on all ranks, from the lengths alone.

use std::ops::Range;

use super::rest::Rest;
use super::share::Cuts;
use crate::error::{Error, Result};
use crate::random::{Purpose, Random};
use crate::reader::Reader;
use crate::state::{Stage, require};
use crate::{Params, Source};

/// The frames that are left after these stages, unless there are no stages.
pub(super) fn rest_after<'a, S: Source<'a>>(
    history: &[Stage],
    reader: &Reader<S>,
    params: &Params,
    epoch: u64,
) -> Result<Option<Rest>> {
    if history.is_empty() {
        return Ok(None);
    }
    let all = reader.outline.frames.ok_or(Error::NeedsLengths { job: "sharding" })?;
    let mut rest = Rest::of(0..all);
    for stage in history {
        let mut left = Left { ordinals: Rest::default(), params, epoch, stage };
        let frames = rest.len();
        if let Some(fill) = stage.fill {
            let first = reader.frames_in(0..fill.start.position);
            let start = rest.count_in(0..first.saturating_add(fill.start.frame as u64));
            require(fill.served <= stage.pool, "it points past the end of its fill")?;
            left.add(start..frames, 0, fill.number, fill.served);
        } else {
            let cuts = Cuts::new(frames, stage.ranks * stage.runs, stage.size, params.drop_last);
            (0..stage.ranks * stage.runs).for_each(|number| left.add_run(&cuts, number));
        }
        rest = rest.select(&left.ordinals);
    }
    Ok(Some(rest))
}

/// Collects what one stage left, by the frames' ordinals among those that it had to serve.
struct Left<'s> {
    ordinals: Rest,
    params: &'s Params,
    epoch: u64,
    stage: &'s Stage,
}

impl Left<'_> {
    fn add_run(&mut self, cuts: &Cuts, number: usize) {
        // A worker serves its runs one after another.
        let (within_rank, workers) = (number % self.stage.runs, self.stage.steps.len());
        let earlier_steps = (within_rank / workers) as u64 * cuts.steps;
        let steps = self.stage.steps[within_rank % workers].saturating_sub(earlier_steps);
        let (run, turns, fill) = (cuts.run(number), cuts.turns(number, steps), self.stage.pool);
        let (fills, served) = (turns / fill as u64, turns % fill as u64);
        self.add(run.start + (turns - served)..run.end, number, fills, served as usize);
    }

    /// Adds frames that begin with a fill, but for the first `served` in that fill's order.
    fn add(&mut self, frames: Range<u64>, run: usize, fill: u64, served: usize) {
        if served == 0 || !self.params.shuffle {
            return self.ordinals.push(frames.start + served as u64..frames.end);
        }
        let size = (frames.end - frames.start).min(self.stage.pool as u64);
        let mut order = Vec::from_iter(0..size as u32);
        let purpose = Purpose::Fill { rank: run, number: fill };
        Random::new(self.params.seed, self.epoch, purpose).shuffle(&mut order);
        let mut is_left = vec![true; order.len()];
        order.iter().take(served).for_each(|&frame| is_left[frame as usize] = false);
        for (frame, _) in (frames.start..).zip(is_left).filter(|&(_, is_left)| is_left) {
            self.ordinals.push(frame..frame + 1);
        }
        self.ordinals.push(frames.start + size..frames.end);
    }
}
