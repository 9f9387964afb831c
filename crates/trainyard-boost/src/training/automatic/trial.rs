//! One recipe on every fold, until more rounds no longer help.

use super::judge::Judge;
use super::member::Member;
use crate::model::Tree;
use crate::{Error, Params};

/// Held-out rows are judged after each of these many rounds.
pub(super) const STRIDE: usize = 5;

/// A trial ends once its rounds since the best add up to so many whole steps, plus a share of those
/// before it.
const PATIENCE_STEPS: f64 = 3.0;
const PATIENCE_SHARE: f64 = 0.1;
/// Or once it has taken so many steps in all, or so many rounds.
const MAX_STEPS: f64 = 400.0;
const MAX_ROUNDS: usize = 20_000;
/// Or once it trails the leader by more than this times what the later half of its rounds gained.
const HOPE: f64 = 2.0;

/// Or once the last quarter of its rounds gained less than this share of what is at stake.
const CRAWL: f64 = 0.003;

/// In prediction, so many nodes take as long as looking up one tree's leaf.
const NODES_PER_TREE: f64 = 40.0;

/// The time that predicting with these trees takes, in trees without nodes.
pub(super) fn cost(trees: &[Tree]) -> f64 {
    trees.iter().map(|tree| 1.0 + tree.nodes().len() as f64 / NODES_PER_TREE).sum()
}

pub(super) struct Trial<'a> {
    pub params: Params,
    /// One for each fold.
    pub members: Vec<Member<'a>>,
    pub is_open: bool,
    /// After 0 rounds, [`STRIDE`] rounds, and so on: the least badness so far.
    course: Vec<f64>,
    pub best_rounds: usize,
    /// Of the judged rows, after those.
    pub best_scores: Vec<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(params: Params, members: Vec<Member<'a>>, judge: &Judge) -> Self {
        let first = if judge.is_of_order() { f64::INFINITY } else { judge.badness(judge.start) };
        let best_scores = judge.start.to_vec();
        Self { params, members, is_open: true, course: vec![first], best_rounds: 0, best_scores }
    }

    pub fn badness(&self) -> f64 {
        self.course[self.course.len() - 1]
    }

    /// Takes in the last [`STRIDE`] rounds. `places` are each fold's rows among the judged ones.
    pub fn judge(&mut self, judge: &Judge, places: &[Vec<usize>]) -> Result<(), Error> {
        let mut scores = judge.start.to_vec();
        for (member, places) in self.members.iter().zip(places) {
            let outputs = member.held_out_scores()?.chunks(places.len().max(1));
            for (all, own) in scores.chunks_mut(judge.rows().max(1)).zip(outputs) {
                places.iter().zip(own).for_each(|(&place, &score)| all[place] = score);
            }
        }
        let mut badness = judge.badness(&scores);
        if badness + self.params.min_improvement < self.badness() {
            (self.best_rounds, self.best_scores) = (self.course.len() * STRIDE, scores);
        } else {
            badness = self.badness();
        }
        self.course.push(badness);
        Ok(())
    }

    /// Ends it, if more rounds are not worth their time. Without a `budget`, any size will do.
    pub fn review(&mut self, leader: f64, budget: Option<f64>) {
        let rounds = (self.course.len() - 1) * STRIDE;
        let patience = PATIENCE_STEPS / self.params.learning_rate;
        let waited = (rounds - self.best_rounds) as f64;
        let is_stale = waited >= patience + PATIENCE_SHARE * self.best_rounds as f64;
        let late_gain = self.course[self.course.len() / 2] - self.badness();
        let is_hopeless =
            rounds as f64 >= 2.0 * patience && self.badness() - leader > HOPE * late_gain;
        // A loss near zero, or near the constant's, leaves little to gain.
        let at_stake = self.badness().abs().min(self.course[0] - self.badness());
        let last_gain = self.course[self.course.len() * 3 / 4] - self.badness();
        let is_crawling = rounds as f64 >= 4.0 * patience && last_gain < CRAWL * at_stake;
        let is_full = budget.is_some_and(|budget| self.cost_at(rounds) >= budget);
        self.is_open &=
            !(is_stale || is_hopeless || is_crawling || is_full || rounds >= self.max_rounds());
    }

    pub fn max_rounds(&self) -> usize {
        ((MAX_STEPS / self.params.learning_rate) as usize).clamp(STRIDE, MAX_ROUNDS)
    }

    /// Of one member's first rounds, for each output.
    pub fn cost_at(&self, rounds: usize) -> f64 {
        let model = self.members[0].model();
        let width = model.output().width();
        cost(&model.trees()[..rounds.min(model.rounds()) * width]) / width as f64
    }
}
