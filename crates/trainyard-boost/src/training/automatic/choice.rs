//! What automatic training says of its result.

use std::fmt;

use crate::{Metric, Parameter, Params};

/// What automatic training chose, and what it expects of the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// What the model is a blend of. It is empty if nothing clearly beat a constant.
    pub ingredients: Vec<Ingredient>,
    /// The columns whose categories were ordered by their labels, once for all trees.
    pub encoded: Vec<usize>,
    /// Absent if the rows are one group, so that none could be held out.
    pub estimate: Option<Estimate>,
}

/// One recipe of a blend.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ingredient {
    /// With the rounds of one model.
    pub params: Params,
    /// How many models were trained with it, each with other draws.
    pub models: usize,
    /// What they count for together. The shares of a blend add up to about 1.
    pub share: f64,
}

/// How the blend did on rows that it was not trained on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The objective's own loss, or for ranking the first metric.
    pub metric: Metric,
    /// The blend's value.
    pub model: f64,
    /// That of the best constant, or of the offsets alone.
    pub constant: f64,
    /// How many rows were judged.
    pub rows: usize,
    /// How many folds they were in. `None` if they are the validation set.
    pub folds: Option<usize>,
}

impl Ingredient {
    /// The names and values of the parameters that recipes set.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let all = Parameter::ALL.iter().filter(|parameter| parameter.is_chosen());
        all.map(|parameter| (parameter.name, parameter.get(&self.params))).collect()
    }
}

impl fmt::Display for Ingredient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Params { rounds, learning_rate, tree, nodes, .. } = &self.params;
        write!(f, "{} × {rounds} rounds of {} leaves", self.models, tree.max_leaves)?;
        let short = |value: f64| (value * 1e4).round() / 1e4;
        write!(f, ", rate {}, l2 {}", short(*learning_rate), short(tree.split.l2))?;
        f.write_str(if nodes.random_thresholds { ", random thresholds" } else { "" })
    }
}
