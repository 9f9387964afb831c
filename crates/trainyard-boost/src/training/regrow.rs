//! Sends binned rows down trees that were grown earlier.

use trainyard_hist::{BinMapper, Rule as BinRule, Test};

use super::rows::Rows;
use crate::Error;
use crate::model::{Child, Node, Rule, Side, Tree};

/// Adds a round's trees to the rows' `scores`, which are output by output.
pub(super) fn add_round(trees: &[Tree], rows: &Rows, scores: &mut [f64]) -> Result<(), Error> {
    let binned = &rows.binned;
    for (tree, scores) in trees.iter().zip(scores.chunks_mut(binned.rows().max(1))) {
        let mut values = vec![0.0; tree.leaves().len()];
        for (leaf, &number) in tree.leaves().iter().zip(&numbers(tree).of_leaves) {
            values[number] = leaf.value;
        }
        binned.add_to_scores(&splits(tree, binned.mappers()), &values, scores)?;
    }
    Ok(())
}

/// The splits that a tree was grown by, on bins that have its thresholds.
pub(super) fn splits(tree: &Tree, mappers: &[BinMapper]) -> Vec<(usize, BinRule)> {
    let rule = |node: &Node| {
        let mapper = &mappers[node.feature];
        let test = match &node.rule {
            Rule::Threshold { threshold, missing }
            | Rule::ThresholdOfNonzero { threshold, missing } => {
                let bin = mapper.bounds().partition_point(|bound| bound < threshold) as u32;
                Test::AtMost { bin, missing_left: *missing == Side::Left }
            }
            Rule::Categories(codes) => {
                Test::OneOf(codes.iter().map(|&code| mapper.bin(f64::from(code))).collect())
            }
        };
        BinRule { feature: node.feature, test }
    };
    numbers(tree).of_nodes.into_iter().zip(tree.nodes().iter().map(rule)).collect()
}

/// The engine's numbers: a split leaves its own to the left child, and the right gets the next.
struct Numbers {
    of_nodes: Vec<usize>,
    of_leaves: Vec<usize>,
}

fn numbers(tree: &Tree) -> Numbers {
    let (mut of_nodes, mut of_leaves) = (vec![0; tree.nodes().len()], vec![0; tree.leaves().len()]);
    for (index, node) in tree.nodes().iter().enumerate() {
        for (child, number) in [(node.left, of_nodes[index]), (node.right, index + 1)] {
            match child {
                Child::Node(node) => of_nodes[node as usize] = number,
                Child::Leaf(leaf) => of_leaves[leaf as usize] = number,
            }
        }
    }
    Numbers { of_nodes, of_leaves }
}
