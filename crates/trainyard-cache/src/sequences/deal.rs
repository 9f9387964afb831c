//! A rank's batches of an epoch whose lengths are known, after whatever earlier settings served.

use super::plan::Plan;
use crate::reader::Reader;
use crate::state::{Saved, Stage};
use crate::{SequenceParams, Source};

/// The plan of the rank and worker of these settings, for the stage that `saved` is in.
pub(super) fn plan_epoch<'a, S: Source<'a>>(
    reader: &Reader<S>,
    params: &SequenceParams,
    saved: &Saved,
) -> Plan {
    // No budget reaches the largest of these.
    let lengths = Vec::from_iter(reader.lengths().map(|n| u32::try_from(n).unwrap_or(u32::MAX)));
    let mut is_served = vec![false; lengths.len()];
    for stage in &saved.history {
        let mut plan = Plan::new(&params_of(stage, params), saved.epoch, stage.lockstep);
        let workers = stage.steps.len();
        let most = stage.steps.iter().max().map_or(0, |&steps| steps as usize);
        plan.add_epoch(unserved(&lengths, &is_served), most.saturating_mul(workers));
        let was_taken = |&step: &usize| ((step / workers) as u64) < stage.steps[step % workers];
        for step in (0..plan.steps_of_all_ranks()).filter(was_taken) {
            plan.of_all_ranks(step).for_each(|member| is_served[member.position] = true);
        }
    }
    let mut plan = Plan::new(params, saved.epoch, saved.lockstep);
    plan.add_epoch(unserved(&lengths, &is_served), usize::MAX);
    plan.keep_own(saved.worker.unwrap_or_default());
    plan
}

/// The settings of an earlier stage.
pub(super) fn params_of(stage: &Stage, params: &SequenceParams) -> SequenceParams {
    let shard = crate::Shard { rank: 0, world_size: stage.ranks };
    SequenceParams { max_frames: stage.size, pool_frames: stage.pool, shard, ..*params }
}

fn unserved(lengths: &[u32], is_served: &[bool]) -> impl Iterator<Item = (usize, usize)> {
    let all = lengths.iter().map(|&frames| frames as usize).enumerate();
    all.filter(|&(position, _)| !is_served[position])
}
