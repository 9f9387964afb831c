//! What a model records of its training. Prediction uses none of it; refitting its leaves does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Error, Model, Output};

/// Parameters under LightGBM's names.
pub(crate) type Parameters = BTreeMap<String, f64>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipe {
    /// Those that decide a leaf's value, as of the last round. All are finite.
    pub parameters: Parameters,
    /// For each of the first trees, the share of its step that its leaves hold, where it is known.
    pub shrinkages: Vec<Option<f64>>,
}

impl Model {
    /// The quantile that a quantile model predicts. `None` for other models, and for one that was
    /// built by hand or saved by release 0.1.0.
    pub fn alpha(&self) -> Option<f64> {
        self.recipe.parameters.get("alpha").copied().filter(|_| self.output == Output::Quantile)
    }

    pub(super) fn with_recipe(self, recipe: Recipe) -> Result<Self, Error> {
        let (shrinkages, trees) = (recipe.shrinkages.len(), self.trees.len());
        if shrinkages > trees {
            return Err(Error::InvalidTree(format!("{shrinkages} shrinkages for {trees} trees")));
        }
        let is_bad = |shrinkage: &Option<f64>| shrinkage.is_some_and(|value| !value.is_finite());
        if let Some(tree) = recipe.shrinkages.iter().position(is_bad) {
            return Err(Error::InvalidTree(format!("the shrinkage of tree {tree} is not finite")));
        }
        if let Some((name, value)) = recipe.parameters.iter().find(|(_, value)| !value.is_finite())
        {
            return Err(Error::InvalidOutput(format!("{name} is {value}, but must be finite")));
        }
        Ok(Self { recipe, ..self })
    }

    pub(crate) fn record_parameters(&mut self, parameters: Parameters) {
        self.recipe.parameters = parameters;
    }

    /// Notes that the rounds from `first_round` on were trained at this rate.
    pub(crate) fn record_learning_rate(&mut self, first_round: usize, rate: f64) {
        let width = self.output.width();
        let first_tree = first_round.saturating_mul(width).min(self.trees.len());
        self.recipe.shrinkages.resize(first_tree, None);
        // The first round holds the initial scores, which were never shrunk.
        let shrinkage = |tree| Some(if tree < width { 1.0 } else { rate });
        self.recipe.shrinkages.extend((first_tree..self.trees.len()).map(shrinkage));
    }
}
