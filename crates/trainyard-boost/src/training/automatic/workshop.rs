//! Grows many members side by side, and reports and saves between their steps.

use rayon::prelude::*;
use trainyard_hist::Cluster;

use super::material::Split;
use super::member::{Member, Order};
use crate::training::checkpoint::Grown;
use crate::training::ensemble::Ensemble;
use crate::training::{Checkpoint, Status, Training};
use crate::{Error, Params};

pub(super) struct Workshop<'w, 'a> {
    training: &'w mut Training<'a>,
    /// The model without trees.
    empty: &'w Ensemble,
    /// Every member's trees, if they are saved or were loaded. The choices between the steps follow
    /// from them, so a resumed run makes them again, and only need not search for its splits.
    saved: Vec<Grown>,
    /// Absent if nothing is saved.
    digests: Option<[u64; 2]>,
    members_made: usize,
    /// Of all stages.
    rounds: usize,
    pub is_cancelled: bool,
}

impl<'w, 'a> Workshop<'w, 'a> {
    pub fn new(
        training: &'w mut Training<'a>,
        empty: &'w Ensemble,
        saved: Vec<Grown>,
        digests: Option<[u64; 2]>,
    ) -> Self {
        let digests = digests.filter(|_| training.checkpoints.is_some());
        Self { training, empty, saved, digests, members_made: 0, rounds: 0, is_cancelled: false }
    }

    /// A member for each recipe and its rows.
    pub fn make(
        &mut self,
        wishes: &[(&Params, &Split)],
        max_bins: usize,
    ) -> Result<Vec<Member<'a>>, Error> {
        let order = |(number, &(params, split)): (usize, &(&Params, _))| {
            let mut params = params.clone();
            params.tree.histogram_bytes /= wishes.len();
            Order { number, params, split, max_bins, loss: self.training.loss() }
        };
        let orders: Vec<_> = (self.members_made..).zip(wishes).map(order).collect();
        self.members_made += wishes.len();
        let cluster = self.training.cluster;
        side_by_side(orders, cluster, |order| Member::new(order, cluster))
    }

    /// Grows each member to its number of rounds, as one step of `rounds` for checkpoints.
    pub fn step(
        &mut self,
        mut goals: Vec<(&mut Member, usize)>,
        rounds: usize,
    ) -> Result<(), Error> {
        let cluster = self.training.cluster;
        side_by_side(goals.iter_mut().collect(), cluster, |(member, rounds)| {
            member.grow_to(*rounds, self.saved.get(member.number))
        })?;
        let before = self.rounds;
        self.rounds += rounds;
        let Some(schedule) = &mut self.training.checkpoints else { return Ok(()) };
        self.saved.resize_with(self.saved.len().max(self.members_made), Grown::default);
        let mut has_news = false;
        for (member, _) in goals {
            has_news |= member.save(&mut self.saved[member.number]);
        }
        if has_news && (before + 1..=self.rounds).any(|rounds| schedule.is_due(0, rounds, cluster))
        {
            self.save()?;
        }
        Ok(())
    }

    pub fn report(&mut self, status: Status) {
        self.is_cancelled |= self.training.is_cancelled(self.empty, status);
    }

    /// Saves the checkpoint that was skipped, if one was.
    pub fn close(mut self) -> Result<(), Error> {
        let skipped = self.training.checkpoints.as_ref().and_then(|schedule| schedule.skipped());
        skipped.map_or(Ok(()), |_| self.save())
    }

    fn save(&mut self) -> Result<(), Error> {
        let Training { params, cluster, checkpoints, .. } = self.training;
        let Some((schedule, digests)) = checkpoints.as_mut().zip(self.digests) else {
            return Ok(());
        };
        schedule.save(|| Checkpoint::of_members(self.empty, params, &self.saved, digests), *cluster)
    }
}

/// On several ranks, one after another: their messages must not overlap.
pub(super) fn side_by_side<I: Send, R: Send>(
    items: Vec<I>,
    cluster: &dyn Cluster,
    task: impl Fn(I) -> Result<R, Error> + Send + Sync,
) -> Result<Vec<R>, Error> {
    if cluster.size() > 1 || items.len() == 1 {
        return items.into_iter().map(task).collect();
    }
    // All are run, so that the error is the first one on any threads.
    let results: Vec<_> = items.into_par_iter().with_max_len(1).map(task).collect();
    results.into_iter().collect()
}
