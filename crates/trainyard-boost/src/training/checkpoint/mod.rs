//! What it takes to resume training, and to notice that it cannot be resumed.

mod saved;
mod schedule;
mod v1;

use serde::{Deserialize, Serialize};

pub(super) use schedule::Schedule;

use super::ensemble::Ensemble;
use super::history::{Evaluation, History};
use crate::model::Tree;
use crate::{Error, Model, Params, memory};

/// Training between two rounds. Save it with serde, and give it to
/// [`Training::resume`](crate::Training::resume).
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub(super) model: Model,
    pub(super) origin: Origin,
}

/// All of a checkpoint but its model. It is saved by name, so a new field needs only a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    params: Params,
    /// The rounds that the model had when the run began.
    pub first_round: usize,
    pub history: Vec<Evaluation>,
    /// Of the further validation sets, and then of the training rows if they are measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Vec<Evaluation>>,
    /// Of the training rows and the validation rows.
    digests: [u64; 2],
    /// Of automatic training, whose model has no trees until it ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Grown>,
}

/// The trees of one of automatic training's models.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Grown {
    pub params: Params,
    pub trees: Vec<Tree>,
}

impl Checkpoint {
    /// The state that the run had when its model had `rounds` rounds.
    pub(super) fn new(
        ensemble: &Ensemble,
        rounds: usize,
        params: &Params,
        first_round: usize,
        histories: &[History],
        digests: [u64; 2],
    ) -> Result<Self, Error> {
        let bytes = memory::bytes_of(ensemble.settled().trees());
        let open = ensemble.open.iter().map(|trees| memory::bytes_of(trees));
        memory::check_room(|| "a checkpoint".into(), bytes + open.sum::<usize>())?;
        let mut so_far = histories.iter().map(|history| {
            history.evaluations().iter().take_while(|past| past.rounds <= rounds).cloned().collect()
        });
        let (history, others) = (so_far.next().unwrap_or_default(), so_far.collect());
        let (params, members) = (params.clone(), Vec::new());
        let origin = Origin { params, first_round, history, others, digests, members };
        Ok(Self { model: ensemble.first(rounds), origin })
    }

    /// The state of automatic training.
    pub(super) fn of_members(
        empty: &Ensemble,
        params: &Params,
        members: &[Grown],
        digests: [u64; 2],
    ) -> Result<Self, Error> {
        let bytes = members.iter().map(|member| memory::bytes_of(&member.trees)).sum();
        memory::check_room(|| "a checkpoint".into(), bytes)?;
        let mut state = Self::new(empty, 0, params, 0, &[], digests)?;
        state.origin.members = members.to_vec();
        Ok(state)
    }

    /// Whether it is of automatic training.
    pub fn is_automatic(&self) -> bool {
        self.origin.params.effort.is_some()
    }

    /// The model so far. That of automatic training has no trees.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether the rounds that it mentions are those of its model.
    pub(super) fn is_consistent(&self) -> bool {
        let rounds = self.origin.first_round..=self.model.rounds();
        let mut evaluations = self.origin.history.iter().chain(self.origin.others.iter().flatten());
        !rounds.is_empty() && evaluations.all(|evaluation| rounds.contains(&evaluation.rounds))
    }
}

impl Origin {
    pub fn check(&self, params: &Params, digests: [u64; 2]) -> Result<(), Error> {
        if self.params.effort.is_some() && params.effort.is_none() {
            return Err(Error::ParametersClash("an automatic run's checkpoint", "a plain run"));
        }
        let changed = if !self.params.can_resume_as(params) {
            "parameters"
        } else if self.digests[0] != digests[0] {
            "training rows"
        } else if self.digests[1] != digests[1] {
            "validation rows"
        } else {
            return Ok(());
        };
        Err(Error::CheckpointMismatch(changed))
    }
}
