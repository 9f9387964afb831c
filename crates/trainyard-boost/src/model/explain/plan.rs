//! The trees laid out for explanations: what holds for every row is worked out once.

use std::collections::BTreeMap;
use std::ops::Range;

use super::points::Points;
use crate::model::{Child, Error, Tree};

/// A node. Its ways are in an order that puts a split before a leaf.
pub(super) struct Split {
    /// The share of its training rows that take the first way.
    pub share: f64,
    /// The product of the shares on the way here, at splits of the same feature.
    pub cover: f64,
    /// The same product for its parent's feature.
    pub parent_cover: f64,
    /// The values of the ways that end in leaves.
    pub leaves: [f64; 2],
    /// Its index in its tree.
    pub node: u32,
    /// An index into [`Plan::features`].
    pub feature: u32,
    /// The root's is 1, which leaves 0 to stand for no split.
    pub depth: u32,
    /// The depth of the nearest split of the same feature above it.
    pub earlier: u32,
    /// How many of its ways lead to splits.
    pub splits_below: u8,
    pub is_first_way_left: bool,
    /// Whether its parent's second way leads to it.
    pub is_second: bool,
}

/// One tree.
pub(super) struct Route {
    /// Parents before children, and first ways before second ones.
    pub splits: Vec<Split>,
    /// Its first node among those of all the trees.
    pub first_node: usize,
    /// Indices into [`Plan::passes`].
    pub passes: Range<usize>,
    /// The mean of its leaves over the training rows.
    pub expected: f64,
    /// The depth of its deepest split.
    pub depth: usize,
}

pub(in crate::model) struct Plan {
    /// The columns that some tree tests, in increasing order.
    pub(super) features: Vec<usize>,
    pub(super) passes: Vec<Points>,
    /// For a tree that cannot be explained, a node without training rows.
    routes: Vec<Result<Route, usize>>,
}

impl Plan {
    pub(super) fn new(trees: &[Tree]) -> Self {
        let mut features: Vec<_> = trees.iter().flat_map(Tree::nodes).map(|n| n.feature).collect();
        features.sort_unstable();
        features.dedup();
        features.shrink_to_fit();
        let mut path = Path { latest: vec![0; features.len()], ..Path::default() };
        let (mut passes, mut known_passes) = (Vec::new(), BTreeMap::new());
        let (mut routes, mut first_node) = (Vec::new(), 0);
        for tree in trees {
            routes.push(rows_under_nodes(tree).map(|rows| {
                let (splits, distinct) = lay_out(tree, &rows, &features, &mut path);
                let passes = known_passes.entry(distinct).or_insert_with(|| {
                    let start = passes.len();
                    passes.extend(Points::for_features(distinct));
                    start..passes.len()
                });
                let depth = splits.iter().map(|split| split.depth as usize).max().unwrap_or(0);
                Route { splits, first_node, passes: passes.clone(), expected: mean(tree), depth }
            }));
            first_node += tree.nodes().len();
        }
        Self { features, passes, routes }
    }

    pub(super) fn check(&self, trees: Range<usize>) -> Result<(), Error> {
        trees.into_iter().try_for_each(|tree| match self.routes[tree] {
            Ok(_) => Ok(()),
            Err(node) => Err(Error::NoRowCounts { tree, node }),
        })
    }

    pub(super) fn route(&self, tree: usize) -> &Route {
        self.routes[tree].as_ref().expect("the trees were checked")
    }
}

fn mean(tree: &Tree) -> f64 {
    if let [only] = tree.leaves() {
        return only.value;
    }
    let rows: f64 = tree.leaves().iter().map(|leaf| leaf.count as f64).sum();
    tree.leaves().iter().map(|leaf| leaf.count as f64 / rows * leaf.value).sum()
}

fn rows_under(tree: &Tree, rows_under_nodes: &[f64], child: Child) -> f64 {
    match child {
        Child::Node(node) => rows_under_nodes[node as usize],
        Child::Leaf(leaf) => tree.leaves()[leaf as usize].count as f64,
    }
}

/// Summed from the leaves, so that a split's shares add up to one whatever its own record says.
/// The error is the highest node without rows.
fn rows_under_nodes(tree: &Tree) -> Result<Vec<f64>, usize> {
    let nodes = tree.nodes();
    let mut parents_first = Vec::from_iter(0..nodes.len().min(1));
    for visited in 0..nodes.len() {
        let node = &nodes[parents_first[visited]];
        for child in [node.left, node.right] {
            if let Child::Node(index) = child {
                parents_first.push(index as usize);
            }
        }
    }
    let mut rows = vec![0.0; nodes.len()];
    for &index in parents_first.iter().rev() {
        let ways = [nodes[index].left, nodes[index].right];
        rows[index] = ways.iter().map(|&child| rows_under(tree, &rows, child)).sum();
    }
    parents_first.into_iter().find(|&index| rows[index] == 0.0).map_or(Ok(rows), Err)
}

/// The splits above the one that is being laid out.
#[derive(Default)]
struct Path {
    steps: Vec<Step>,
    /// For each feature, the depth of its last split on the path.
    latest: Vec<u32>,
    distinct_features: usize,
}

struct Step {
    feature: usize,
    earlier: u32,
    /// The cover of its feature after the way that the path takes.
    cover: f64,
}

impl Path {
    fn push(&mut self, feature: usize) -> u32 {
        let earlier = self.latest[feature];
        self.steps.push(Step { feature, earlier, cover: 1.0 });
        self.latest[feature] = self.steps.len() as u32;
        self.distinct_features += usize::from(earlier == 0);
        earlier
    }

    fn truncate(&mut self, length: usize) {
        for step in self.steps.drain(length..).rev() {
            self.latest[step.feature] = step.earlier;
            self.distinct_features -= usize::from(step.earlier == 0);
        }
    }
}

/// Returns the splits, and the most distinct features on one path.
fn lay_out(tree: &Tree, rows: &[f64], features: &[usize], path: &mut Path) -> (Vec<Split>, usize) {
    let (mut splits, mut distinct) = (Vec::with_capacity(tree.nodes().len()), 0);
    let mut pending = vec![(tree.root(), 1, false, 1.0)];
    while let Some((child, depth, is_second, parent_cover)) = pending.pop() {
        let Child::Node(index) = child else { continue };
        let node = &tree.nodes()[index as usize];
        let feature = features.binary_search(&node.feature).expect("it is a tested feature");
        path.truncate(depth as usize - 1);
        if let Some(parent) = path.steps.last_mut() {
            parent.cover = parent_cover;
        }
        let earlier = path.push(feature);
        let cover = if earlier == 0 { 1.0 } else { path.steps[earlier as usize - 1].cover };
        distinct = distinct.max(path.distinct_features);

        let is_first_way_left = matches!(node.left, Child::Node(_));
        let ways =
            if is_first_way_left { [node.left, node.right] } else { [node.right, node.left] };
        let shares = ways.map(|way| rows_under(tree, rows, way) / rows[index as usize]);
        let leaves = ways.map(|way| match way {
            Child::Node(_) => 0.0,
            Child::Leaf(leaf) => tree.leaves()[leaf as usize].value,
        });
        splits.push(Split {
            share: shares[0],
            cover,
            parent_cover,
            leaves,
            node: index,
            feature: feature as u32,
            depth,
            earlier,
            splits_below: ways.iter().filter(|way| matches!(way, Child::Node(_))).count() as u8,
            is_first_way_left,
            is_second,
        });
        pending.push((ways[1], depth + 1, true, cover * shares[1]));
        pending.push((ways[0], depth + 1, false, cover * shares[0]));
    }
    (splits, distinct)
}
