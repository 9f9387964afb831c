//! What a model records of its training. Prediction uses none of it; refitting its leaves does.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Child, Error, Model, Node, Output, Tree};
use crate::{ClassWeights, LossParams};

/// Parameters under LightGBM's names.
pub(crate) type Parameters = BTreeMap<String, f64>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipe {
    /// Those that decide a leaf's value, as of the last round. All are finite.
    pub parameters: Parameters,
    /// For each of the first trees, the share of its step that its leaves hold, where it is known.
    pub shrinkages: Vec<Option<f64>>,
    /// Whether the rounds are a random forest's, each divided by their number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_forest: bool,
    /// Of a model of several quantiles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quantiles: Vec<f64>,
    /// Of a ranker that was given them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub label_gains: Vec<f64>,
    /// Of a classifier whose classes did not weigh the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_weights: Option<ClassWeights>,
}

impl Model {
    /// The quantile that a quantile model predicts. `None` for other models, and for one that was
    /// built by hand or saved by release 0.1.0.
    pub fn alpha(&self) -> Option<f64> {
        self.recorded("alpha").filter(|_| self.output.without_root() == Output::Quantile)
    }

    /// The quantiles that a model of several predicts, in rising order. Empty for other models, and
    /// for one that was built by hand.
    pub fn quantiles(&self) -> &[f64] {
        &self.recipe.quantiles
    }

    /// Whether the model is a random forest. Its leaves are already divided by its rounds.
    pub fn is_forest(&self) -> bool {
        self.recipe.is_forest
    }

    pub(crate) fn recorded(&self, name: &str) -> Option<f64> {
        self.recipe.parameters.get(name).copied()
    }

    pub(crate) fn label_gains(&self) -> &[f64] {
        &self.recipe.label_gains
    }

    pub(crate) fn class_weights(&self) -> ClassWeights {
        self.recipe.class_weights.clone().unwrap_or_default()
    }

    pub(crate) fn record_lists(&mut self, loss: &LossParams) {
        let LossParams { quantiles, label_gains, class_weights, .. } = loss;
        let is_weighted = *class_weights != ClassWeights::Equal;
        self.recipe.class_weights = is_weighted.then(|| class_weights.clone());
        let kept = |list: &[f64], is_used| if is_used { list.to_vec() } else { Vec::new() };
        self.recipe.quantiles = kept(quantiles, matches!(self.output, Output::Quantiles { .. }));
        self.recipe.label_gains =
            kept(label_gains, matches!(self.output, Output::LambdaRank | Output::XeNdcg));
    }

    pub(crate) fn record_forest(&mut self) {
        self.recipe.is_forest = true;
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
        if ![0, self.output.width()].contains(&recipe.quantiles.len()) {
            return Err(Error::InvalidOutput("its quantiles are not one for each output".into()));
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
        let shrinkage = |tree| Some(shrinkage(tree, width, rate));
        self.recipe.shrinkages.extend((first_tree..self.trees.len()).map(shrinkage));
    }

    /// Each tree's shrinkage, from an estimate of the learning rate where it was not recorded.
    pub(super) fn shrinkages(&self) -> impl Iterator<Item = f64> {
        let rate = LazyCell::new(|| self.estimate_learning_rate());
        (0..self.trees.len()).map(move |tree| {
            let recorded = self.recipe.shrinkages.get(tree).copied().flatten();
            recorded.unwrap_or_else(|| shrinkage(tree, self.output.width(), *rate))
        })
    }

    /// A split's gain was measured before its children's values were shrunk, so the two together
    /// give the rate. Penalties and limits blur it for small leaves, hence the median.
    fn estimate_learning_rate(&self) -> f64 {
        const USUAL_RATE: f64 = 0.1;
        // A leaf that holds a quantile says nothing of the gain.
        let has_plain_leaves = !self.output.traits().has_quantile_leaves;
        let of_split = |tree: &Tree, node: &Node| {
            let [left, right] = [node.left, node.right].map(|child| match child {
                Child::Node(index) => Some(tree.nodes()[index as usize].unsplit),
                Child::Leaf(index) => has_plain_leaves.then(|| tree.leaves()[index as usize]),
            });
            let (left, right) = (left?, right?);
            let weight = left.weight * right.weight / (left.weight + right.weight);
            let rate = (left.value - right.value).abs() * (weight / node.gain).sqrt();
            rate.is_normal().then_some(rate)
        };
        let unrecorded = |&(index, _): &(usize, &Tree)| {
            self.recipe.shrinkages.get(index).is_none_or(Option::is_none)
        };
        let mut rates = Vec::new();
        for (_, tree) in self.trees.iter().enumerate().filter(unrecorded) {
            rates.extend(tree.nodes().iter().filter_map(|node| of_split(tree, node)));
        }
        rates.sort_unstable_by(f64::total_cmp);
        let median = rates.get(rates.len() / 2);
        median.and_then(|rate| format!("{rate:.2e}").parse().ok()).unwrap_or(USUAL_RATE)
    }
}

/// The first round holds the initial scores, which were never shrunk.
fn shrinkage(tree: usize, outputs: usize, learning_rate: f64) -> f64 {
    if tree < outputs { 1.0 } else { learning_rate }
}
