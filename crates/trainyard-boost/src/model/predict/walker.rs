//! Follows one row down several trees at a time, so that their loads overlap.

use std::ops::Range;

use ndarray::ArrayViewMut1;

use crate::model::tree::{ZERO_BAND, category_code};
use crate::model::{Child, Rule, Side, Tree};

const LANES: usize = 8;

/// A node, or a leaf, which leads to itself so that a finished lane needs no branch.
#[derive(Clone, Copy)]
struct Fork {
    /// A threshold, or a leaf's value.
    number: f64,
    /// Right, then left, counted from the tree's first fork.
    next: [u32; 2],
    feature: u32,
    /// Whether missing values go left.
    missing_left: bool,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Nonzero,
    /// The bits of `number` are an index into the sets.
    Categories,
}

#[derive(Clone, Default)]
pub(in crate::model) struct Walker {
    /// Each tree's nodes, then its leaves.
    forks: Vec<Fork>,
    sets: Vec<Box<[u32]>>,
    /// Each tree's first fork and first set.
    starts: Vec<(usize, usize)>,
}

impl Walker {
    pub fn push(&mut self, tree: &Tree) {
        self.starts.push((self.forks.len(), self.sets.len()));
        let first_leaf = tree.nodes().len() as u32;
        for node in tree.nodes() {
            let (kind, number, missing) = match node.rule {
                Rule::Threshold { threshold, missing } => (Kind::Plain, threshold, missing),
                Rule::ThresholdOfNonzero { threshold, missing } => {
                    (Kind::Nonzero, threshold, missing)
                }
                Rule::Categories(ref codes) => {
                    self.sets.push(codes[..].into());
                    (Kind::Categories, f64::from_bits(self.sets.len() as u64 - 1), Side::Right)
                }
            };
            let next = [node.right, node.left].map(|child| match child {
                Child::Node(index) => index,
                Child::Leaf(index) => first_leaf + index,
            });
            let (feature, missing_left) = (node.feature as u32, missing == Side::Left);
            self.forks.push(Fork { number, next, feature, missing_left, kind });
        }
        self.forks.extend(tree.leaves().iter().zip(first_leaf..).map(|(leaf, at)| Fork {
            number: leaf.value,
            next: [at; 2],
            feature: 0,
            missing_left: false,
            kind: Kind::Plain,
        }));
    }

    pub fn truncate(&mut self, trees: usize) {
        if let Some(&(forks, sets)) = self.starts.get(trees) {
            self.forks.truncate(forks);
            self.sets.truncate(sets);
            self.starts.truncate(trees);
        }
    }

    pub fn node_count(&self, trees: Range<usize>) -> usize {
        let start = |tree| self.starts.get(tree).map_or(self.forks.len(), |&(fork, _)| fork);
        (start(trees.end) - start(trees.start) - trees.len()) / 2
    }

    /// A rough cost, to choose an engine by.
    pub fn cycles_per_row(trees: usize, nodes: usize, is_sparse: bool) -> usize {
        let depth = 2 * (nodes / trees.max(1) + 1).ilog2() as usize + 1;
        trees * depth * if is_sparse { 30 } else { 5 }
    }

    /// Adds the leaves that a row reaches in `trees`, which are whole rounds.
    pub fn add(
        &self,
        trees: Range<usize>,
        value_of: impl Fn(usize) -> f64,
        mut scores: ArrayViewMut1<'_, f64>,
    ) {
        let mut output = 0;
        self.walk(trees, value_of, |leaf| {
            scores[output] += leaf.number;
            output = if output + 1 == scores.len() { 0 } else { output + 1 };
        });
    }

    /// Writes the index of the leaf that a row reaches in each of `trees`.
    pub fn find_leaves(
        &self,
        trees: Range<usize>,
        value_of: impl Fn(usize) -> f64,
        mut leaves: ArrayViewMut1<'_, u32>,
    ) {
        let mut tree = trees.start;
        self.walk(trees.clone(), value_of, |leaf| {
            leaves[tree - trees.start] = leaf.next[0] - self.node_count(tree..tree + 1) as u32;
            tree += 1;
        });
    }

    /// Whether a node of `tree` sends a row left.
    #[inline(always)]
    pub fn tests_of<'a>(
        &'a self,
        tree: usize,
        value_of: &'a impl Fn(usize) -> f64,
    ) -> impl Fn(usize) -> bool + 'a {
        let forks = &self.forks[self.starts[tree].0..];
        #[inline(always)]
        move |node| self.sends_left(&forks[node], value_of(forks[node].feature as usize))
    }

    #[inline(always)]
    fn walk(
        &self,
        trees: Range<usize>,
        value_of: impl Fn(usize) -> f64,
        mut reach: impl FnMut(&Fork),
    ) {
        for group in self.starts[trees].chunks(LANES) {
            // Spare lanes repeat the last tree.
            let roots: [_; LANES] = std::array::from_fn(|lane| group[lane.min(group.len() - 1)].0);
            let mut forks = roots.map(|root| &self.forks[root]);
            while forks.iter().fold(false, |open, fork| open | (fork.next[0] != fork.next[1])) {
                for (fork, root) in forks.iter_mut().zip(roots) {
                    let is_left = self.sends_left(fork, value_of(fork.feature as usize));
                    *fork = &self.forks[root + fork.next[usize::from(is_left)] as usize];
                }
            }
            for leaf in &forks[..group.len()] {
                reach(leaf);
            }
        }
    }

    #[inline(always)]
    fn sends_left(&self, fork: &Fork, value: f64) -> bool {
        if fork.kind == Kind::Plain {
            (value <= fork.number) | (value.is_nan() & fork.missing_left)
        } else {
            self.rarer_sends_left(fork, value)
        }
    }

    fn rarer_sends_left(&self, fork: &Fork, value: f64) -> bool {
        if fork.kind == Kind::Categories {
            self.sets[fork.number.to_bits() as usize].binary_search(&category_code(value)).is_ok()
        } else if value.abs() > ZERO_BAND {
            value <= fork.number
        } else {
            fork.missing_left
        }
    }
}
