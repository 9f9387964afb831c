//! Keeping some of a model's rounds.

use std::ops::Range;

use super::{Error, Model, Recipe, Tree};

impl Model {
    /// Keeps at most the first `rounds` rounds. A forest becomes the mean of those.
    pub fn truncate(&mut self, rounds: usize) {
        if self.is_forest() && rounds < self.rounds() {
            *self = self.slice(0..rounds).expect("the rounds are the model's");
        }
        self.trees.truncate(rounds.saturating_mul(self.output.width()));
        self.recipe.shrinkages.truncate(self.trees.len());
        self.engines.truncate(self.trees.len());
    }

    /// A model of these rounds alone; of a forest, their mean. Other models keep their initial
    /// scores in round 0.
    pub fn slice(&self, rounds: Range<usize>) -> Result<Self, Error> {
        if rounds.start > rounds.end || rounds.end > self.rounds() {
            return Err(Error::RoundRange { range: rounds, rounds: self.rounds() });
        }
        let width = self.output.width();
        let kept = rounds.start * width..rounds.end * width;
        let (before, after) = if self.is_forest() { (self.rounds(), rounds.len()) } else { (1, 1) };
        let scaled = |tree: &Tree| tree.map_values(|value| value * before as f64 / after as f64);
        let trees = self.trees[kept.clone()].iter().map(scaled).collect();
        let shrinkages = self.recipe.shrinkages.iter().take(kept.end).skip(kept.start);
        let recipe = Recipe { shrinkages: shrinkages.copied().collect(), ..self.recipe.clone() };
        Self::from_trees(self.schema.clone(), self.output, trees)?.with_recipe(recipe)
    }
}
