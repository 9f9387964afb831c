//! The loop over rounds: measuring, stopping and saving.

use std::cell::OnceCell;

use super::checkpoint::Schedule;
use super::ensemble::Ensemble;
use super::history::History;
use super::run::{Outcome, Run};
use super::{Checkpoint, Ending, Evaluation, Progress, RowSet, Status, Trained, Training};
use crate::{Boosting, Dataset, Error};

impl<'a> Training<'a> {
    /// Trains.
    pub fn fit(mut self, data: Dataset) -> Result<Trained, Error> {
        if let Some(params) = self.for_all_rows.take() {
            return Training { params: &params, ..self }.fit(data);
        }
        let (params, cluster) = (self.params, self.cluster);
        if params.effort.is_some() {
            return self.fit_automatically(data);
        }
        let loss = self.loss();
        let (rows, ensemble, origin) = self.prepare(&*loss, data)?;
        let mut run = Run::new(params, loss, cluster, rows, ensemble)?;
        let sets = self.add_sets(&mut run)?;
        let known_digests = OnceCell::new();
        let digests = |run: &Run| *known_digests.get_or_init(|| run.digests());
        let mut histories: Vec<_> = sets.iter().map(|_| History::new(params)).collect();
        let mut first_round = run.ensemble().rounds();
        if let Some(origin) = origin {
            origin.check(params, digests(&run))?;
            first_round = origin.first_round;
            for (history, past) in
                histories.iter_mut().zip([origin.history].into_iter().chain(origin.others))
            {
                past.into_iter().for_each(|evaluation| history.push(evaluation));
            }
        } else if first_round > 0 {
            evaluate(&run, &sets, &mut histories)?;
        }
        run.record_since(first_round);
        let planned_rounds = first_round.saturating_add(params.rounds);
        let is_dart = params.boosting == Boosting::Dart;
        if is_dart && run.ensemble().rounds() > planned_rounds {
            return Err(Error::CheckpointMismatch("rounds, which DART cannot take back"));
        }

        let save = |schedule: &mut Schedule, run: &Run, rounds, histories: &[History]| {
            let (model, digests) = (run.ensemble(), digests(run));
            let make = || Checkpoint::new(model, rounds, params, first_round, histories, digests);
            schedule.save(make, cluster)
        };
        let ending = loop {
            if params
                .early_stopping
                .is_some_and(|patience| histories[0].rounds_since_best() >= patience)
            {
                break Ending::StoppedEarly;
            }
            if run.ensemble().rounds() >= planned_rounds {
                break Ending::Finished;
            }
            let outcome = run.round(None)?;
            if outcome == Outcome::NothingAdded {
                break Ending::NoSplit;
            }
            let (rounds, measured) =
                (run.ensemble().rounds(), evaluate(&run, &sets, &mut histories)?);
            if let Some(schedule) = &mut self.checkpoints
                && schedule.is_due(first_round, rounds, cluster)
            {
                save(schedule, &run, rounds, &histories)?;
            }
            if self.is_cancelled(run.ensemble(), Status::plain(rounds, planned_rounds, &measured)) {
                break Ending::Cancelled;
            }
            if outcome == Outcome::AddedLast {
                break Ending::NoSplit;
            }
        };
        let reached = run.ensemble().rounds();
        if let Some(schedule) = &mut self.checkpoints
            && let Some(rounds) = schedule.skipped()
        {
            save(schedule, &run, if is_dart { reached } else { rounds }, &histories)?;
        }

        let validated = histories.first().filter(|_| !self.validation.is_empty());
        let best_round = validated.and_then(History::best_round);
        let kept = params.early_stopping.and(best_round).unwrap_or(reached).min(planned_rounds);
        let trained = Trained::of(run.into_ensemble().into_first(kept), ending, None);
        Ok(Trained { best_round, ..self.with_histories(trained, sets, histories) })
    }

    /// Measures a finished model round by round, on the sets of a `run` that has none yet.
    pub(super) fn measure_rounds(
        &self,
        mut run: Run,
        sets: Vec<RowSet>,
        trained: Trained,
    ) -> Result<Trained, Error> {
        let mut histories: Vec<_> = sets.iter().map(|_| History::new(self.params)).collect();
        let rounds = trained.model.trees().chunks(trained.model.output().width());
        for trees in rounds.filter(|_| !sets.is_empty()) {
            run.replay(trees)?;
            evaluate(&run, &sets, &mut histories)?;
        }
        Ok(self.with_histories(trained, sets, histories))
    }

    fn with_histories(&self, trained: Trained, sets: Vec<RowSet>, all: Vec<History>) -> Trained {
        let validated = all.first().filter(|_| !self.validation.is_empty());
        let history = validated.map(|history| history.evaluations().to_vec()).unwrap_or_default();
        let histories = sets.into_iter().zip(all.into_iter().map(History::into_evaluations));
        Trained { history, histories: histories.collect(), ..trained }
    }

    /// The sets to measure, on each of which every metric can be.
    pub(super) fn add_sets<'r>(&self, run: &mut Run<'r>) -> Result<Vec<RowSet>, Error>
    where
        'a: 'r,
    {
        let mut sets = Vec::new();
        let check = |run: &Run, set| {
            self.params.metrics.iter().try_for_each(|&metric| run.check_metric(set, metric))
        };
        for &data in &self.validation {
            let rows = run.prepare_validation(data)?;
            let set = run.add_validation(rows);
            check(run, set).map_err(|error| error.in_validation(sets.len()))?;
            sets.push(set);
        }
        if self.measures_training {
            check(run, RowSet::Training)?;
            sets.push(RowSet::Training);
        }
        Ok(sets)
    }

    /// Reports progress. All ranks get the same answer.
    pub(super) fn is_cancelled(&mut self, so_far: &Ensemble, status: Status) -> bool {
        let Status { planned_rounds, metrics, sets, .. } = status;
        let is_break = self.on_round.as_mut().is_some_and(|call| {
            call(Progress { model: so_far.model(), planned_rounds, metrics, sets }).is_break()
        });
        let is_told = self.on_status.as_mut().is_some_and(|call| call(status).is_break());
        let mut cancelled = [(is_break || is_told).into()];
        self.cluster.sum(&mut cancelled);
        cancelled[0] > 0
    }
}

fn evaluate(
    run: &Run,
    sets: &[RowSet],
    histories: &mut [History],
) -> Result<Vec<(RowSet, Vec<f64>)>, Error> {
    let of_set = |(&set, history): (&RowSet, &mut History)| {
        let metrics = run.measure_all(set)?;
        history.push(Evaluation { rounds: run.ensemble().rounds(), metrics: metrics.clone() });
        Ok((set, metrics))
    };
    sets.iter().zip(histories).map(of_set).collect()
}
