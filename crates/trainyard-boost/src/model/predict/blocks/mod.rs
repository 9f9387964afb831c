//! Prediction for a block of rows at once.
//!
//! The columns that the trees use are copied out ([`gather`]) and reduced to planes of one byte a
//! row ([`numbers`], [`categories`]). Every node is then one comparison on a vector of bytes, with
//! no branch and no lookup ([`sweep`]).

mod categories;
mod gather;
mod numbers;
mod sweep;

use std::collections::BTreeMap;
use std::ops::Range;

use fearless_simd::{dispatch, i8x32, prelude::*};
use ndarray::ArrayViewMut2;
use trainyard_hist::{Table, Value, vector_level};

use crate::model::{Node, Rule, Tree};
use categories::CategoryCoder;
use gather::Gatherer;
use numbers::NumberCoder;
use sweep::Sweeper;

/// Rows in a block.
pub(in crate::model) const BLOCK: usize = 256;

/// One value for each row of a block.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Lane<T> {
    rows: [T; BLOCK],
    /// Keeps the same row of neighbouring lanes out of the same cache set.
    padding: u8,
}

impl<T: Copy + Default> Default for Lane<T> {
    fn default() -> Self {
        Self { rows: [T::default(); BLOCK], padding: 0 }
    }
}

/// A node in terms of bytes: a row passes if `plane[row] & mask > limit`.
#[derive(Clone, Copy, Default)]
struct Test {
    plane: usize,
    mask: i8,
    limit: i8,
    /// Whether the rows that pass go left.
    passes_left: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coding {
    Numbers { zero_is_missing: bool },
    Categories,
}

enum Coder {
    Numbers(NumberCoder),
    Categories(CategoryCoder),
}

pub(in crate::model) struct Blocks {
    gatherer: Gatherer,
    /// Each with its gathered column and its first plane.
    coders: Vec<(Coder, usize, usize)>,
    plane_count: usize,
    sweeper: Sweeper,
    /// Those of all the trees' nodes, in order.
    tests: Vec<Test>,
}

#[derive(Default)]
pub(in crate::model) struct Scratch<T> {
    columns: Vec<Lane<T>>,
    planes: Vec<Lane<i8>>,
}

impl Blocks {
    /// A rough cost, to choose an engine by.
    pub fn cycles_per_block(trees: usize, nodes: usize, features: usize) -> usize {
        fn lanes<S: Simd>(_: S) -> usize {
            S::i8s::LEN
        }
        let vectors = BLOCK / dispatch!(vector_level(), simd => lanes(simd));
        2 * nodes * vectors + BLOCK * (trees + 3 * features.min(nodes))
    }

    pub fn new(trees: &[Tree]) -> Self {
        let nodes: Vec<&Node> = trees.iter().flat_map(Tree::nodes).collect();
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, node) in nodes.iter().enumerate() {
            let coding = match node.rule {
                Rule::Threshold { .. } => Coding::Numbers { zero_is_missing: false },
                Rule::ThresholdOfNonzero { .. } => Coding::Numbers { zero_is_missing: true },
                Rule::Categories(_) => Coding::Categories,
            };
            groups.entry((node.feature, coding)).or_default().push(index);
        }
        let (mut features, mut coders, mut plane_count) = (Vec::new(), Vec::new(), 0);
        let mut tests = vec![Test::default(); nodes.len()];
        for ((feature, coding), members) in groups {
            if features.last() != Some(&feature) {
                features.push(feature);
            }
            let rules = members.iter().map(|&index| &nodes[index].rule);
            let (coder, own_tests) = match coding {
                Coding::Numbers { zero_is_missing } => {
                    let (coder, tests) = NumberCoder::new(rules, zero_is_missing);
                    (Coder::Numbers(coder), tests)
                }
                Coding::Categories => {
                    let (coder, tests) = CategoryCoder::new(rules);
                    (Coder::Categories(coder), tests)
                }
            };
            let first_plane = plane_count;
            coders.push((coder, features.len() - 1, first_plane));
            for (index, test) in members.into_iter().zip(own_tests) {
                tests[index] = Test { plane: first_plane + test.plane, ..test };
                plane_count = plane_count.max(tests[index].plane + 1);
            }
        }
        let (gatherer, sweeper) = (Gatherer::new(features), Sweeper::new(trees, &tests));
        Self { gatherer, coders, plane_count, sweeper, tests }
    }

    /// Adds the trees onto the scores of at most [`BLOCK`] rows, from `first_row` on.
    pub fn add<T: Value>(
        &self,
        table: &Table<'_, T>,
        first_row: usize,
        scores: ArrayViewMut2<'_, f64>,
        scratch: &mut Scratch<T>,
    ) {
        self.code(table, first_row..first_row + scores.nrows(), scratch);
        self.sweeper.add(&scratch.planes, scores);
    }

    /// Writes the leaves of at most [`BLOCK`] rows, from `first_row` on.
    pub fn find_leaves<T: Value>(
        &self,
        table: &Table<'_, T>,
        first_row: usize,
        leaves: ArrayViewMut2<'_, u32>,
        scratch: &mut Scratch<T>,
    ) {
        self.code(table, first_row..first_row + leaves.nrows(), scratch);
        self.sweeper.find_leaves(&scratch.planes, leaves);
    }

    /// Reduces at most [`BLOCK`] rows to the bytes that nodes test.
    pub fn code<'a, T: Value>(
        &'a self,
        table: &Table<'_, T>,
        rows: Range<usize>,
        Scratch { columns, planes }: &'a mut Scratch<T>,
    ) -> Coded<'a> {
        self.gatherer.gather(table, rows.clone(), columns);
        planes.resize(self.plane_count, Lane::default());
        for (coder, column, first_plane) in &self.coders {
            let (values, planes) = (&columns[*column].rows, &mut planes[*first_plane..]);
            match coder {
                Coder::Numbers(coder) => dispatch!(vector_level(), _ => coder.code(values, planes)),
                Coder::Categories(coder) => coder.code(&values[..rows.len()], planes),
            }
        }
        Coded { tests: &self.tests, planes }
    }
}

/// A block of rows, ready for any node's test.
#[derive(Clone, Copy)]
pub(in crate::model) struct Coded<'a> {
    tests: &'a [Test],
    planes: &'a [Lane<i8>],
}

impl Coded<'_> {
    /// A bit for each of 32 rows that goes left at a node, which is counted over all the trees.
    #[inline(always)]
    pub fn go_left<S: Simd>(&self, simd: S, node: usize, first_row: usize) -> u32 {
        let test = &self.tests[node];
        let bytes = i8x32::from_slice(simd, &self.planes[test.plane].rows[first_row..][..32]);
        let passes = (bytes & test.mask).simd_gt(test.limit).to_bitmask() as u32;
        if test.passes_left { passes } else { !passes }
    }
}
