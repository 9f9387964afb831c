//! The model of a run, whose latest rounds DART and forests keep rescaling.

use std::sync::OnceLock;

use super::scores::{ForestScores, Grid, Scores};
use crate::model::Tree;
use crate::{Boosting, Dataset, Error, Model};

pub(super) struct Ensemble {
    boosting: Boosting,
    /// The rounds that no longer change. With plain boosting, that is all of them.
    settled: Model,
    /// The later ones. A forest's are at their full size.
    pub open: Vec<Vec<Tree>>,
    /// Absent with plain boosting.
    pub grid: Option<Grid>,
    /// The learning rate that each open round was grown with.
    rates: Vec<f64>,
    /// Both together, made when asked for.
    whole: OnceLock<Model>,
}

impl Ensemble {
    /// The run began when the `model` had `first_round` rounds. A forest goes on growing as one.
    pub fn new(
        boosting: Boosting,
        mut model: Model,
        first_round: usize,
        grid: impl FnOnce() -> Grid,
    ) -> Self {
        let grid = (boosting != Boosting::Gradient).then(grid);
        let mut open = Vec::new();
        if let Some(grid) = grid {
            let is_forest = boosting == Boosting::Forest;
            let first = if is_forest && model.is_forest() { 0 } else { first_round };
            let factor = if is_forest { (model.rounds() - first) as f64 } else { 1.0 };
            let rounds = model.trees().chunks(model.output().width()).skip(first);
            let restore =
                |trees: &[Tree]| trees.iter().map(|tree| grid.scale(tree, 0.0, factor)).collect();
            open = rounds.map(restore).collect();
            model.truncate(first);
        }
        Self { boosting, settled: model, open, grid, rates: Vec::new(), whole: OnceLock::new() }
    }

    pub fn rounds(&self) -> usize {
        self.settled.rounds() + self.open.len()
    }

    pub fn settled(&self) -> &Model {
        &self.settled
    }

    /// For what the model records.
    pub fn settled_mut(&mut self) -> &mut Model {
        self.whole.take();
        &mut self.settled
    }

    pub fn replace(&mut self, round: usize, trees: Vec<Tree>) {
        self.whole.take();
        self.open[round] = trees;
    }

    /// Call it once for each round that was open from the start.
    pub fn push_rate(&mut self, rate: f64) {
        self.rates.push(rate);
    }

    pub fn push(&mut self, trees: Vec<Tree>, rate: f64) -> Result<(), Error> {
        self.whole.take();
        if self.grid.is_some() {
            self.open.push(trees);
            self.push_rate(rate);
            return Ok(());
        }
        self.settled.push_round(trees)?;
        self.settled.record_learning_rate(self.settled.rounds() - 1, rate);
        Ok(())
    }

    pub fn model(&self) -> &Model {
        if self.open.is_empty() {
            &self.settled
        } else {
            self.whole.get_or_init(|| self.first(self.rounds()))
        }
    }

    pub fn into_first(mut self, rounds: usize) -> Model {
        if !self.open.is_empty() {
            return self.first(rounds);
        }
        self.settled.truncate(rounds);
        self.settled
    }

    /// The model as it was at so many rounds. DART's earlier states are gone.
    pub fn first(&self, rounds: usize) -> Model {
        let mut model = self.settled.clone();
        let kept = &self.open[..rounds.saturating_sub(model.rounds()).min(self.open.len())];
        let is_forest = self.boosting == Boosting::Forest;
        let divisor = if is_forest { kept.len() as f64 } else { 1.0 };
        for (trees, &rate) in kept.iter().zip(&self.rates) {
            let trees = trees.iter().map(|tree| tree.map_values(|value| value / divisor));
            model.push_round(trees.collect()).expect("the trees were grown for this model");
            model.record_learning_rate(model.rounds() - 1, rate);
        }
        if is_forest && self.settled.rounds() == 0 {
            model.record_forest();
        }
        model.truncate(rounds);
        model
    }

    pub fn score(&self, data: Dataset) -> Result<Scores, Error> {
        let mut total = data.starting_scores(self.settled.output().width())?;
        data.add_raw_scores(&self.settled, &mut total)?;
        let Some(grid) = self.grid else { return Ok(Scores { total, forest: None }) };
        let mut open = Model::new(self.settled.schema().clone(), self.settled.output())?;
        self.open.iter().try_for_each(|trees| open.push_round(trees.clone()))?;
        let mut scores = Scores { total, forest: None };
        if self.boosting == Boosting::Forest {
            let zeros = || crate::memory::zeros("scores", data.labels.len(), open.output().width());
            let base = std::mem::replace(&mut scores.total, zeros()?);
            scores.forest = Some(ForestScores { base, sums: zeros()? });
        } else {
            scores.total.iter_mut().for_each(|score| *score = grid.round(*score));
        }
        data.add_raw_scores(&open, scores.growing())?;
        scores.average(self.open.len());
        Ok(scores)
    }
}
