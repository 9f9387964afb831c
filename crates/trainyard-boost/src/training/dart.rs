//! DART: a round is grown without a few earlier ones, which then shrink to make room for it.

use rayon::prelude::*;
use trainyard_hist::{BinnedTable, Draws};

use super::ensemble::Ensemble;
use super::regrow::splits;
use super::rows::Scored;
use crate::model::Tree;
use crate::params::Purpose;
use crate::{CHUNK, Error, Params};

#[derive(Default)]
pub(super) struct Dart {
    /// Each open round's share of its full step.
    weights: Vec<f64>,
    /// The same when it was grown.
    rates: Vec<f64>,
    /// The round to come, once it has been planned.
    plan: Option<Plan>,
    /// The training scores without the dropped rounds, and with them shrunk.
    without: Vec<f64>,
    shrunk: Vec<f64>,
}

struct Plan {
    choice: Choice,
    /// The dropped rounds, shrunk.
    trees: Vec<Vec<Tree>>,
}

struct Choice {
    dropped: Vec<usize>,
    /// What the dropped rounds are multiplied by.
    factor: f64,
    /// The learning rate of the new round.
    rate: f64,
}

impl Dart {
    /// The state after so many rounds of a run.
    pub fn new(params: &Params, rounds: usize) -> Self {
        let mut dart = Self::default();
        for _ in 0..rounds {
            let choice = dart.choose(params);
            dart.reweigh(&choice);
        }
        dart
    }

    fn choose(&self, params: &Params) -> Choice {
        let (settings, rounds) = (&params.dart, self.weights.len());
        let seed = params.seeds.drops.unwrap_or(params.seed);
        let draws = Draws { seed, stream: Purpose::Drops.stream(rounds) }.starting_at(0);
        let mut chances = draws.map(|draw| f64::from(draw) / 4_294_967_296.0);
        let mut dropped = Vec::new();
        if chances.next().is_some_and(|chance| chance >= settings.skip_rate) {
            let most = settings.max_drop.unwrap_or(usize::MAX);
            let rate = settings.drop_rate.min(most as f64 / rounds as f64);
            let mean = self.weights.iter().sum::<f64>() / rounds as f64;
            let odds =
                |round: usize| if settings.is_uniform { 1.0 } else { self.weights[round] / mean };
            let drawn =
                (0..rounds).zip(chances).filter(|&(round, chance)| chance < rate * odds(round));
            dropped.extend(drawn.map(|(round, _)| round).take(most));
        }
        let (count, rate) = (dropped.len() as f64, params.learning_rate);
        let newcomer = if settings.is_xgboost && count > 0.0 { rate } else { 1.0 };
        Choice { dropped, factor: count / (count + newcomer), rate: rate / (count + newcomer) }
    }

    fn reweigh(&mut self, choice: &Choice) {
        choice.dropped.iter().for_each(|&round| self.weights[round] *= choice.factor);
        self.weights.push(choice.rate);
        self.rates.push(choice.rate);
    }

    pub fn rates(&self) -> &[f64] {
        &self.rates
    }

    pub fn forget_plan(&mut self) {
        self.plan = None;
    }

    /// Draws the rounds to drop, and returns the training scores without them if there are any.
    /// The `constants` of the first open round are no part of its trees' work, and stay.
    pub fn plan(
        &mut self,
        params: &Params,
        ensemble: &Ensemble,
        constants: &[f64],
        (table, scores): (&BinnedTable, &[f64]),
    ) -> Result<Option<&[f64]>, Error> {
        if self.plan.is_none() {
            let (choice, mut trees) = (self.choose(params), Vec::new());
            let grid = ensemble.grid.expect("DART has a grid");
            if !choice.dropped.is_empty() {
                copy(scores, &mut self.without);
                copy(scores, &mut self.shrunk);
            }
            for &round in &choice.dropped {
                let mut shrunk_trees = Vec::new();
                for (output, tree) in ensemble.open[round].iter().enumerate() {
                    let constant = if round == 0 { constants[output] } else { 0.0 };
                    let shrunk = grid.scale(tree, constant, choice.factor);
                    let removal: Vec<_> =
                        tree.leaves().iter().map(|leaf| constant - leaf.value).collect();
                    let rows = output * table.rows()..(output + 1) * table.rows();
                    let additions = [
                        (&removal[..], &mut self.without[rows.clone()]),
                        (&changes(tree, &shrunk)[..], &mut self.shrunk[rows]),
                    ];
                    table.add_to_each(&splits(tree, table.mappers()), additions)?;
                    shrunk_trees.push(shrunk);
                }
                trees.push(shrunk_trees);
            }
            self.plan = Some(Plan { choice, trees });
        }
        let has_dropped = self.plan.as_ref().is_some_and(|plan| !plan.trees.is_empty());
        Ok(has_dropped.then_some(&self.without))
    }

    /// Shrinks the planned rounds everywhere. Returns the new round's rate, and what `plan` did.
    pub fn shrink(
        &mut self,
        ensemble: &mut Ensemble,
        scores: &mut Vec<f64>,
        validation: &mut [Scored],
    ) -> Result<(f64, Option<&[f64]>), Error> {
        let Plan { choice, trees } = self.plan.take().expect("the round was planned");
        for (&round, shrunk_trees) in choice.dropped.iter().zip(trees) {
            for Scored { rows, scores } in &mut *validation {
                let outputs = scores.total.chunks_mut(rows.binned.rows().max(1));
                for ((tree, shrunk), scores) in
                    ensemble.open[round].iter().zip(&shrunk_trees).zip(outputs)
                {
                    let splits = splits(tree, rows.binned.mappers());
                    rows.binned.add_to_scores(&splits, &changes(tree, shrunk), scores)?;
                }
            }
            ensemble.replace(round, shrunk_trees);
        }
        self.reweigh(&choice);
        if choice.dropped.is_empty() {
            return Ok((choice.rate, None));
        }
        std::mem::swap(scores, &mut self.shrunk);
        Ok((choice.rate, Some(&self.without)))
    }

    /// Takes back the weight of a round that could not be grown.
    pub fn abandon_round(&mut self) {
        self.weights.pop();
        self.rates.pop();
    }
}

fn copy(from: &[f64], to: &mut Vec<f64>) {
    to.resize(from.len(), 0.0);
    let chunks = to.par_chunks_mut(CHUNK).zip(from.par_chunks(CHUNK));
    chunks.for_each(|(to, from)| to.copy_from_slice(from));
}

fn changes(before: &Tree, after: &Tree) -> Vec<f64> {
    before.leaves().iter().zip(after.leaves()).map(|(old, new)| new.value - old.value).collect()
}
