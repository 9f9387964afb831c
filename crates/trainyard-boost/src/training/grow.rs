//! Grows one tree, always splitting the leaf that gains most.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use trainyard_hist::{BinMapper, Leaves, Rule as BinRule, Test};

use super::scores::Grid;
use crate::Error;
use crate::model::{Child, Leaf, Node, Rule, Side, Tree};

/// Turns the engine's steps and sums into the model's.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub learning_rate: f64,
    /// Goes into every leaf of an output's first tree.
    pub initial_score: f64,
    pub weight_scale: f64,
    pub grid: Option<Grid>,
}

impl Units {
    pub fn value(self, step: f64) -> f64 {
        let change = self.learning_rate * step;
        self.initial_score + self.grid.map_or(change, |grid| grid.round(change))
    }

    fn leaf(self, leaves: &Leaves, leaf: usize) -> Result<Leaf, Error> {
        let totals = leaves.totals(leaf)?;
        let (value, weight) = (self.value(leaves.value(leaf)?), totals.hessian / self.weight_scale);
        Ok(Leaf { value, weight, count: totals.count as u64 })
    }
}

/// A tree whose leaf values are not final.
pub(super) struct Grown {
    /// Each split leaf with its rule, in order.
    pub splits: Vec<(usize, BinRule)>,
    nodes: Vec<Node>,
}

/// Splits the started tree of `leaves` until it is full or nothing gains.
pub(super) fn grow(
    leaves: &mut Leaves,
    mappers: &[BinMapper],
    units: Units,
) -> Result<Grown, Error> {
    // The bits of positive floats sort as they do.
    let offer =
        |leaves: &Leaves, leaf| Some((leaves.best_split(leaf)?.gain.to_bits(), Reverse(leaf)));
    let mut queue = BTreeSet::from_iter(offer(leaves, 0));
    let (mut splits, mut nodes) = (Vec::new(), Vec::<Node>::new());
    let mut parents = vec![None];
    while let Some(&(_, Reverse(leaf))) = queue.last() {
        leaves.expect_splits(queue.iter().rev().map(|&(_, Reverse(leaf))| leaf))?;
        queue.pop_last();
        let Some(split) = leaves.best_split(leaf).cloned() else { break };
        let unsplit = units.leaf(leaves, leaf)?;
        let right = leaves.split(leaf, &split.rule)?;
        queue.extend([leaf, right].into_iter().filter_map(|leaf| offer(leaves, leaf)));

        let index = nodes.len();
        if let Some(parent) = parents[leaf].replace(index) {
            let Node { left, right, .. } = &mut nodes[parent];
            let link = if *left == Child::Leaf(leaf as u32) { left } else { right };
            *link = Child::Node(index as u32);
        }
        parents.push(Some(index));
        nodes.push(Node {
            feature: split.rule.feature,
            rule: on_raw_values(&split.rule.test, &mappers[split.rule.feature]),
            left: Child::Leaf(leaf as u32),
            right: Child::Leaf(right as u32),
            gain: split.gain / units.weight_scale,
            unsplit,
        });
        splits.push((leaf, split.rule));
    }
    Ok(Grown { splits, nodes })
}

impl Grown {
    pub fn finish(self, leaves: &Leaves, values: &[f64], units: Units) -> Result<Tree, Error> {
        let leaf = |(leaf, &value)| Ok(Leaf { value, ..units.leaf(leaves, leaf)? });
        let leaves = values.iter().enumerate().map(leaf).collect::<Result<_, Error>>()?;
        Ok(Tree::new(self.nodes, leaves)?)
    }
}

fn on_raw_values(test: &Test, mapper: &BinMapper) -> Rule {
    match *test {
        Test::AtMost { bin, missing_left } => {
            let is_left = if mapper.missing_bin().is_some() {
                missing_left
            } else {
                mapper.bin(f64::NAN) <= bin
            };
            let missing = if is_left { Side::Left } else { Side::Right };
            Rule::Threshold { threshold: mapper.bounds()[bin as usize], missing }
        }
        Test::OneOf(ref bins) => {
            Rule::Categories(bins.iter().filter_map(|&bin| mapper.category(bin)).collect())
        }
    }
}
