//! The settings under which an epoch has run, from which any rank works out what is left of it.

use serde::{Deserialize, Serialize};

use super::{FillMark, Kind, Saved, State, is_default, is_one, one, require};
use crate::error::{Error, Result};
use crate::params::{MAX_FRAMES, MAX_WORLD_SIZE, within};
use crate::worker::MAX_WORKERS;
use crate::{Account, Shard, Worker};

/// Each change adds some 70 bytes to a state, and some time to resuming.
pub(super) const MAX_CHANGES: usize = 4096;

/// A part of an epoch that ran under one set of settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub ranks: usize,
    /// The runs of frames that each rank had.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub runs: usize,
    /// The batch size, or the budget of a batch of sequences.
    pub size: usize,
    /// The frames in a fill or in a pool.
    pub pool: usize,
    /// The steps that each of a rank's workers took.
    pub steps: Vec<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lockstep: bool,
    /// Where the only run of frames stood. Its steps do not say, as they may differ in size.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fill: Option<FillMark>,
}

impl Stage {
    pub(super) fn check(&self) -> Result<()> {
        let holds = (1..=MAX_WORLD_SIZE).contains(&self.ranks.saturating_mul(self.runs))
            && [self.size, self.pool].iter().all(|frames| (1..=MAX_FRAMES).contains(frames))
            && (1..=MAX_WORKERS).contains(&self.steps.len())
            && self.steps.iter().all(|&steps| steps < Account::LIMIT);
        require(holds, "an earlier setting is out of range")
    }
}

impl Saved {
    /// Whether the rest of the epoch must be dealt anew, which one worker of several cannot do.
    pub fn is_changed(&self, has_same_settings: bool, worker: Option<Worker>) -> Result<bool> {
        if !self.joined.is_empty() {
            return Ok(true);
        }
        let is_changed = !has_same_settings || worker != self.worker;
        match self.worker {
            Some(Worker { index, count }) if is_changed && count > 1 => {
                Err(Error::WorkerState { index, count })
            }
            _ => Ok(is_changed),
        }
    }

    /// The steps of its plan that this worker has taken, even those that gave no batch.
    pub fn planned_steps(&self) -> u64 {
        match self.kind {
            Kind::Sequences(_, mark) if self.steps > 0 => mark.step as u64 + 1,
            _ => self.steps,
        }
    }

    /// What has run since the last change.
    pub fn stage(&self, shard: Shard, size: usize, pool: usize) -> Stage {
        let own = vec![self.planned_steps()];
        let steps = if self.joined.is_empty() { own } else { self.joined.clone() };
        let (ranks, runs, lockstep) = (shard.world_size, self.runs, self.lockstep);
        Stage { ranks, runs, size, pool, steps, lockstep, fill: None }
    }

    /// The start of what follows this stage.
    pub fn after(&self, stage: Stage, kind: Kind, worker: Option<Worker>) -> Result<Self> {
        let mut history = self.history.clone();
        if stage.steps.iter().any(|&steps| steps > 0) {
            history.push(stage);
        }
        within("the number of changes in an epoch", history.len(), 0..=MAX_CHANGES)?;
        let earlier_steps = self.earlier_steps + self.steps;
        Ok(Self { history, earlier_steps, ..Self::start(self.epoch, self.source, kind, worker) })
    }

    /// Whether two states are of one epoch, with the same past and settings.
    fn is_like(&self, other: &Self) -> bool {
        let has_same_settings = match (self.kind, other.kind) {
            (Kind::Frames(one, _), Kind::Frames(other, _)) => one == other,
            (Kind::Sequences(one, _), Kind::Sequences(other, _)) => one == other,
            _ => false,
        };
        has_same_settings
            && (self.epoch, self.source, &self.history)
                == (other.epoch, other.source, &other.history)
    }
}

impl State {
    /// The state of a rank, from those of all its [`Worker`]s, in any order. It resumes with any
    /// ranks, workers and batch size, provided that all ranks had equally many workers.
    pub fn join(workers: &[Self]) -> Result<Self> {
        let mut all = Vec::from_iter(workers.iter().map(|state| &state.0));
        all.sort_by_key(|saved| saved.worker.map(|worker| worker.index));
        let belongs = |(index, saved): (usize, &&Saved)| {
            saved.worker.unwrap_or_default() == Worker { index, count: all.len() }
                && saved.joined.is_empty()
                && saved.is_like(all[0])
        };
        if all.is_empty() || !all.iter().enumerate().all(belongs) {
            return Err(Error::NotAllWorkers);
        }
        let mut whole = all[0].clone();
        for saved in &all[1..] {
            whole.steps += saved.steps;
            whole.account = whole.account + saved.account;
            whole.layout = whole.layout.or(saved.layout);
            whole.is_adrift |= saved.is_adrift;
            require(whole.steps.max(whole.account.read) < Account::LIMIT, "a count is too large")?;
        }
        if all.len() > 1 {
            whole.joined = all.iter().map(|saved| saved.planned_steps()).collect();
        }
        Ok(Self(whole))
    }
}
