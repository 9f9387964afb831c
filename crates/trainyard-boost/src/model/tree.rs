//! One decision tree.

use serde::{Deserialize, Serialize};
use trainyard_base::any_float;

use super::Error;

/// LightGBM takes any value up to this magnitude for zero.
pub(super) const ZERO_BAND: f64 = 1e-35_f32 as f64;

/// One of a node's two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Towards [`Node::left`].
    Left,
    /// Towards [`Node::right`].
    Right,
}

/// Which values a node sends left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// Values that are at most the threshold.
    Threshold {
        /// Compared in `f64`. It may be infinite.
        #[serde(with = "any_float")]
        threshold: f64,
        /// Where NaN goes.
        missing: Side,
    },
    /// As [`Rule::Threshold`], but zero counts as missing too: LightGBM's `zero_as_missing`.
    ThresholdOfNonzero {
        /// Compared in `f64`. It may be infinite.
        #[serde(with = "any_float")]
        threshold: f64,
        /// Where NaN and zero go.
        missing: Side,
    },
    /// Values whose whole part is one of these codes, each at most `i32::MAX`. All else goes
    /// right, NaN included. [`Tree::new`] sorts them.
    Categories(Vec<u32>),
}

/// The whole part of `value`, or a number past every valid code.
#[inline]
pub(super) fn category_code(value: f64) -> u32 {
    if value > -1.0 { value as u32 } else { u32::MAX }
}

/// What a node leads to, by its index in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Child {
    /// An index into [`Tree::nodes`].
    Node(u32),
    /// An index into [`Tree::leaves`].
    Leaf(u32),
}

/// A leaf, or what a node would be as a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Leaf {
    /// What it adds to the raw score, with the learning rate and any initial score included.
    #[serde(with = "any_float")]
    pub value: f64,
    /// The sum of its training rows' hessians.
    #[serde(with = "any_float")]
    pub weight: f64,
    /// The number of its training rows.
    pub count: u64,
}

/// A split.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The column that it tests.
    pub feature: usize,
    /// Which values go left.
    pub rule: Rule,
    /// Where those go.
    pub left: Child,
    /// Where the others go.
    pub right: Child,
    /// How much the split lowered the training loss.
    #[serde(with = "any_float")]
    pub gain: f64,
    /// Its rows before the split. Prediction does not use this.
    pub unsplit: Leaf,
}

/// A checked binary tree. Node 0 is the root; a tree without nodes is its one leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Tree {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
}

#[derive(Deserialize)]
#[serde(rename = "Tree")]
struct Unchecked {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
}

impl TryFrom<Unchecked> for Tree {
    type Error = Error;

    fn try_from(tree: Unchecked) -> Result<Self, Error> {
        Self::new(tree.nodes, tree.leaves)
    }
}

impl Tree {
    /// Checks that exactly one path leads from the root to each node and leaf, that leaf values
    /// are finite, that no threshold is NaN, and that category codes are in range.
    pub fn new(mut nodes: Vec<Node>, leaves: Vec<Leaf>) -> Result<Self, Error> {
        let invalid = |cause| Err(Error::InvalidTree(cause));
        if leaves.len() != nodes.len() + 1 {
            let (nodes, leaves) = (nodes.len(), leaves.len());
            return invalid(format!("{nodes} nodes need {} leaves, not {leaves}", nodes + 1));
        }
        if let Some(index) = leaves.iter().position(|leaf| !leaf.value.is_finite()) {
            return invalid(format!("leaf {index} has the value {}", leaves[index].value));
        }
        for (index, node) in nodes.iter_mut().enumerate() {
            match &mut node.rule {
                Rule::Threshold { threshold, .. } | Rule::ThresholdOfNonzero { threshold, .. } => {
                    if threshold.is_nan() {
                        return invalid(format!("the threshold of node {index} is NaN"));
                    }
                }
                Rule::Categories(codes) => {
                    codes.sort_unstable();
                    codes.dedup();
                    if let Some(code) = codes.last().filter(|&&code| code > i32::MAX as u32) {
                        return invalid(format!("node {index} has category {code}, past i32::MAX"));
                    }
                }
            }
        }
        let tree = Self { nodes, leaves };
        tree.check_links().map_err(Error::InvalidTree)?;
        Ok(tree)
    }

    /// One leaf, of so many rows.
    pub(crate) fn constant(value: f64, rows: u64) -> Self {
        Self { nodes: Vec::new(), leaves: vec![Leaf { value, weight: rows as f64, count: rows }] }
    }

    fn check_links(&self) -> Result<(), String> {
        let mut seen_nodes = vec![false; self.nodes.len()];
        let mut seen_leaves = vec![false; self.leaves.len()];
        let mut pending = vec![self.root()];
        while let Some(child) = pending.pop() {
            let (kind, index, seen) = match child {
                Child::Node(index) => ("node", index as usize, &mut seen_nodes),
                Child::Leaf(index) => ("leaf", index as usize, &mut seen_leaves),
            };
            let seen = seen.get_mut(index).ok_or_else(|| format!("there is no {kind} {index}"))?;
            if std::mem::replace(seen, true) {
                return Err(format!("{kind} {index} is on a cycle or has two parents"));
            }
            if let Child::Node(_) = child {
                pending.extend([self.nodes[index].left, self.nodes[index].right]);
            }
        }
        match seen_nodes.iter().position(|seen| !seen) {
            Some(index) => Err(format!("no path leads from the root to node {index}")),
            None => Ok(()),
        }
    }

    /// The splits.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The leaves.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The same tree with other values in its leaves and nodes.
    pub(crate) fn map_values(&self, change: impl Fn(f64) -> f64) -> Self {
        let mut tree = self.clone();
        let unsplit = tree.nodes.iter_mut().map(|node| &mut node.unsplit);
        for leaf in tree.leaves.iter_mut().chain(unsplit) {
            leaf.value = change(leaf.value).clamp(f64::MIN, f64::MAX);
        }
        tree
    }

    pub(super) fn root(&self) -> Child {
        if self.nodes.is_empty() { Child::Leaf(0) } else { Child::Node(0) }
    }
}
