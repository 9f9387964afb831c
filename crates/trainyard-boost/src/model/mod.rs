//! Trained models: prediction, importance, serde, and LightGBM's text format.
//!
//! ```
//! use trainyard_boost::model::{Child, Leaf, Model, Node, Output, Rule, Schema, Side, Tree};
//!
//! let rule = Rule::Threshold { threshold: 0.5, missing: Side::Right };
//! let (left, right) = (Child::Leaf(0), Child::Leaf(1));
//! let node = Node { feature: 0, rule, left, right, gain: 1.0, unsplit: Leaf::default() };
//! let leaves = [-1.0, 1.0].map(|value| Leaf { value, ..Leaf::default() });
//! let mut model = Model::new(Schema::new(1), Output::SquaredError)?;
//! model.push_round(vec![Tree::new(vec![node], leaves.to_vec())?])?;
//! let table = ndarray::array![[0.0], [2.0], [f64::NAN]];
//! assert_eq!(model.predict(&table)?, ndarray::array![[-1.0], [1.0], [1.0]]);
//! # Ok::<(), trainyard_boost::model::Error>(())
//! ```

mod categories;
mod error;
mod explain;
mod lightgbm;
mod output;
mod predict;
mod reading;
mod recipe;
mod refit;
mod rounds;
mod saved;
mod schema;
mod tree;
pub(crate) mod v1;

pub use categories::{Categories, Encoder};
pub use error::Error;
pub use output::{Output, RootLoss};
pub use predict::DatasetParts;
pub use reading::{Candidate, Content, Reading, UnplacedLists};
pub use schema::Schema;
pub use tree::{Child, Leaf, Node, Rule, Side, Tree};

pub(crate) use output::Link;
pub(crate) use recipe::Parameters;
use recipe::Recipe;

/// Rounds of trees, one for each output, whose leaves add up to a row's raw scores.
///
/// Models are equal if their schemas, outputs and trees are, whatever they record of their training.
#[derive(Clone, Debug)]
pub struct Model {
    schema: Schema,
    output: Output,
    trees: Vec<Tree>,
    recipe: Recipe,
    engines: predict::Engines,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.schema == other.schema && self.output == other.output && self.trees == other.trees
    }
}

/// How much a model leans on one feature.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The sum of its splits' gains.
    pub gain: f64,
    /// The number of its splits.
    pub count: usize,
}

impl Model {
    /// A model without trees, whose raw scores are zero.
    pub fn new(schema: Schema, output: Output) -> Result<Self, Error> {
        output.check()?;
        schema.check(output)?;
        let (trees, recipe, engines) = Default::default();
        Ok(Self { schema, output, trees, recipe, engines })
    }

    fn from_trees(schema: Schema, output: Output, trees: Vec<Tree>) -> Result<Self, Error> {
        let mut model = Self::new(schema, output)?;
        let mut trees = trees.into_iter();
        while trees.len() > 0 {
            model.push_round(trees.by_ref().take(output.width()).collect())?;
        }
        Ok(model)
    }

    /// Appends one tree for each output. After an error the model is as it was.
    pub fn push_round(&mut self, trees: Vec<Tree>) -> Result<(), Error> {
        if trees.len() != self.output.width() {
            return Err(Error::RoundSize { found: trees.len(), expected: self.output.width() });
        }
        self.check_features(self.trees.len(), &trees)?;
        trees.iter().for_each(|tree| self.engines.push(tree));
        self.recipe.is_forest = false;
        self.trees.extend(trees);
        Ok(())
    }

    fn check_features(&self, first_tree: usize, trees: &[Tree]) -> Result<(), Error> {
        for (tree_index, tree) in (first_tree..).zip(trees) {
            for (index, Node { feature, rule, .. }) in tree.nodes().iter().enumerate() {
                let fault = if *feature >= self.schema.feature_count {
                    "which the model lacks"
                } else if matches!(rule, Rule::Categories(_))
                    && !self.schema.categorical.contains_key(feature)
                {
                    "which is numeric, for categories"
                } else {
                    continue;
                };
                return Err(Error::InvalidTree(format!(
                    "node {index} of tree {tree_index} tests feature {feature}, {fault}"
                )));
            }
        }
        Ok(())
    }

    /// The same trees under another description of their features and classes.
    pub fn with_schema(self, schema: Schema) -> Result<Self, Error> {
        schema.check(self.output)?;
        let model = Self { schema, ..self };
        model.check_features(0, &model.trees)?;
        Ok(model)
    }

    /// The number of rounds.
    pub fn rounds(&self) -> usize {
        self.trees.len() / self.output.width()
    }

    /// The trees, round by round, and within a round output by output.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The features and classes.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// How raw scores become predictions.
    pub fn output(&self) -> Output {
        self.output
    }

    /// Each feature's importance.
    pub fn importance(&self) -> Vec<Importance> {
        let mut features = vec![Importance::default(); self.schema.feature_count];
        for node in self.trees.iter().flat_map(Tree::nodes) {
            features[node.feature].gain += node.gain;
            features[node.feature].count += 1;
        }
        features
    }
}
