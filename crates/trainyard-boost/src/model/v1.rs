//! The first binary layout of a model. Never change these types: users' files hold their fields by
//! position and their variants by index. The second layout has the same trees.

use std::collections::BTreeMap;

use serde::de::SeqAccess;
use serde::{Deserialize, Serialize};
use trainyard_base::saved::{FirstLayout, next};

use crate::model::{self as live, Error};

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Model {
    schema: Schema,
    output: Output,
    trees: Vec<Tree>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    feature_count: u64,
    feature_names: Option<Vec<String>>,
    categorical: BTreeMap<usize, Categories>,
    class_names: Option<Vec<String>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Categories {
    Codes,
    Text(Vec<String>),
    Literals(Vec<String>),
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Output {
    Raw { outputs: usize },
    SquaredError,
    AbsoluteError,
    Quantile,
    Huber,
    Fair,
    Mape,
    Poisson,
    Gamma,
    Tweedie,
    Binary { sigmoid: f64 },
    Multiclass { classes: usize },
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Node {
    feature: usize,
    rule: Rule,
    left: Child,
    right: Child,
    gain: f64,
    unsplit: Leaf,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Rule {
    Threshold { threshold: f64, missing: Side },
    ThresholdOfNonzero { threshold: f64, missing: Side },
    Categories(Vec<u32>),
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Side {
    Left,
    Right,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Child {
    Node(u32),
    Leaf(u32),
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Leaf {
    value: f64,
    weight: f64,
    count: u64,
}

impl FirstLayout for Schema {
    const FIELDS: &[&str] = &["feature_count", "feature_names", "categorical", "class_names"];
    type Head = u64;

    /// A model has at most 2^26 features.
    fn mark() -> u64 {
        u64::MAX
    }

    fn read_rest<'de, A: SeqAccess<'de>>(
        feature_count: u64,
        rest: &mut A,
    ) -> Result<Self, A::Error> {
        let (feature_names, categorical) = (next(rest)?, next(rest)?);
        Ok(Self { feature_count, feature_names, categorical, class_names: next(rest)? })
    }
}

impl FirstLayout for Model {
    const FIELDS: &[&str] = &["schema", "output", "trees"];
    type Head = Schema;

    fn mark() -> Schema {
        Schema { feature_count: Schema::mark(), ..Schema::default() }
    }

    fn read_rest<'de, A: SeqAccess<'de>>(schema: Schema, rest: &mut A) -> Result<Self, A::Error> {
        Ok(Self { schema, output: next(rest)?, trees: next(rest)? })
    }
}

impl Model {
    /// The mark of a layout that begins with a model.
    pub fn impossible() -> Self {
        Self { schema: Self::mark(), output: Output::SquaredError, trees: Vec::new() }
    }

    pub fn migrate(self) -> Result<live::Model, Error> {
        live::Model::from_trees(self.schema.into(), self.output.into(), check_trees(self.trees)?)
    }
}

impl From<Schema> for live::Schema {
    fn from(saved: Schema) -> Self {
        let categories = |(column, categories)| match categories {
            Categories::Codes => (column, live::Categories::Codes),
            Categories::Text(list) => (column, live::Categories::Text(list)),
            Categories::Literals(list) => (column, live::Categories::Literals(list)),
        };
        let mut schema = Self::new(saved.feature_count.try_into().unwrap_or(usize::MAX));
        schema.feature_names = saved.feature_names;
        schema.categorical = saved.categorical.into_iter().map(categories).collect();
        schema.class_names = saved.class_names;
        schema
    }
}

impl From<Output> for live::Output {
    fn from(saved: Output) -> Self {
        match saved {
            Output::Raw { outputs } => Self::Raw { outputs },
            Output::SquaredError => Self::SquaredError,
            Output::AbsoluteError => Self::AbsoluteError,
            Output::Quantile => Self::Quantile,
            Output::Huber => Self::Huber,
            Output::Fair => Self::Fair,
            Output::Mape => Self::Mape,
            Output::Poisson => Self::Poisson,
            Output::Gamma => Self::Gamma,
            Output::Tweedie => Self::Tweedie,
            Output::Binary { sigmoid } => Self::Binary { sigmoid },
            Output::Multiclass { classes } => Self::Multiclass { classes },
        }
    }
}

pub(super) fn check_trees(trees: Vec<Tree>) -> Result<Vec<live::Tree>, Error> {
    let check = |Tree { nodes, leaves }| {
        let nodes = nodes.into_iter().map(Into::into).collect();
        live::Tree::new(nodes, leaves.into_iter().map(Into::into).collect())
    };
    trees.into_iter().map(check).collect()
}

impl From<&live::Tree> for Tree {
    fn from(tree: &live::Tree) -> Self {
        Self {
            nodes: tree.nodes().iter().cloned().map(Into::into).collect(),
            leaves: tree.leaves().iter().copied().map(Into::into).collect(),
        }
    }
}

/// Converts a tree's parts from the types of one module to those of another.
macro_rules! convert_parts {
    ($from:ident => $to:ident) => {
        impl From<$from::Node> for $to::Node {
            fn from(
                $from::Node { feature, rule, left, right, gain, unsplit }: $from::Node,
            ) -> Self {
                let (left, right) = (left.into(), right.into());
                Self { feature, rule: rule.into(), left, right, gain, unsplit: unsplit.into() }
            }
        }

        impl From<$from::Rule> for $to::Rule {
            fn from(rule: $from::Rule) -> Self {
                let side = |side| match side {
                    $from::Side::Left => $to::Side::Left,
                    $from::Side::Right => $to::Side::Right,
                };
                match rule {
                    $from::Rule::Threshold { threshold, missing } => {
                        Self::Threshold { threshold, missing: side(missing) }
                    }
                    $from::Rule::ThresholdOfNonzero { threshold, missing } => {
                        Self::ThresholdOfNonzero { threshold, missing: side(missing) }
                    }
                    $from::Rule::Categories(codes) => Self::Categories(codes),
                }
            }
        }

        impl From<$from::Child> for $to::Child {
            fn from(child: $from::Child) -> Self {
                match child {
                    $from::Child::Node(index) => Self::Node(index),
                    $from::Child::Leaf(index) => Self::Leaf(index),
                }
            }
        }

        impl From<$from::Leaf> for $to::Leaf {
            fn from($from::Leaf { value, weight, count }: $from::Leaf) -> Self {
                Self { value, weight, count }
            }
        }
    };
}
convert_parts!(self => live);
convert_parts!(live => self);
