//! When checkpoints are saved.

use std::time::Instant;

use trainyard_hist::Cluster;

use super::Checkpoint;
use crate::Error;

/// A paced run saves this many checkpoints whatever they cost, so a short run skips none.
const FREE_SAVES: usize = 10;
/// After those, it trains at least this many times as long as the last save took.
const TRAINING_PER_SAVE: u32 = 20;

type Save<'a> = Box<dyn FnMut(&Checkpoint) -> Result<(), Error> + 'a>;

pub(in crate::training) struct Schedule<'a> {
    pub every: usize,
    pub is_paced: bool,
    save: Save<'a>,
    saves: usize,
    /// Before this, another save would take too large a share of the time.
    rest_until: Instant,
    /// The round of the last checkpoint that was due, if it was skipped.
    skipped: Option<usize>,
}

impl<'a> Schedule<'a> {
    pub fn new(every: usize, is_paced: bool, save: Save<'a>) -> Self {
        Self { every, is_paced, save, saves: 0, rest_until: Instant::now(), skipped: None }
    }

    /// Whether to save now that the run has gone from `first_round` to `rounds`.
    pub fn is_due(&mut self, first_round: usize, rounds: usize, cluster: &dyn Cluster) -> bool {
        if !(rounds - first_round).is_multiple_of(self.every) {
            return false;
        }
        if !self.is_paced || self.saves < FREE_SAVES {
            return true;
        }
        // Clocks differ, and the ranks must save together.
        let mut resting = [(Instant::now() < self.rest_until).into()];
        cluster.sum(&mut resting);
        self.skipped = (resting[0] > 0).then_some(rounds);
        self.skipped.is_none()
    }

    /// The round that must still be saved when training ends.
    pub fn skipped(&self) -> Option<usize> {
        self.skipped
    }

    pub fn save(
        &mut self,
        make: impl FnOnce() -> Result<Checkpoint, Error>,
        cluster: &dyn Cluster,
    ) -> Result<(), Error> {
        let start = Instant::now();
        cluster.agree(make().and_then(|checkpoint| (self.save)(&checkpoint)))?;
        self.rest_until = Instant::now() + start.elapsed() * TRAINING_PER_SAVE;
        self.saves += 1;
        Ok(())
    }
}
