//! Finds every row's leaf by testing every node on vectors of bytes.
//!
//! A tree's exits are numbered so that each node's are consecutive. A row holds the first exit of
//! the node it has reached, and moves on if it passes that node's test. With parents tested before
//! children, one sweep over the nodes leaves each row at its own exit.
//!
//! Exits are held as wrapping distances from the tested node's first. That is zero for the node's
//! rows and past the node's last exit for all others, so moving on is a plain maximum.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayViewMut1, ArrayViewMut2};
use trainyard_hist::vector_level;

use super::{BLOCK, Lane, Test};
use crate::model::{Child, Tree};

/// What a byte can number. Larger trees are cut into pieces.
const MAX_EXITS: usize = 256;
/// Trees whose leaves are added in one pass over the scores.
const ADDED_TOGETHER: usize = 4;

/// A node. Its bytes are repeated four times, as processors broadcast those for free.
struct Step {
    plane: u32,
    mask: u32,
    limit: u32,
    /// Added first, to count exits from this node's first instead of the previous node's.
    shift: u32,
    /// The exits that a passing row skips.
    skip: u32,
}

struct Piece {
    steps: Range<usize>,
    /// Its first exit among all of the model's.
    base: u32,
    /// The exit that its last step counts from.
    origin: u8,
    /// The exit of an earlier piece that leads here, if it is not the top of its tree.
    entrance: Option<u32>,
}

#[derive(Default)]
pub(super) struct Sweeper {
    steps: Vec<Step>,
    pieces: Vec<Piece>,
    /// Each tree's pieces.
    trees: Vec<Range<usize>>,
    /// The leaf's value at each exit.
    values: Vec<f64>,
    /// And its index in its tree.
    leaves: Vec<u32>,
}

impl Sweeper {
    /// `tests` are those of all the trees' nodes, in order.
    pub fn new(trees: &[Tree], mut tests: &[Test]) -> Self {
        let mut sweeper = Self::default();
        for tree in trees {
            sweeper.push(tree, tests);
            tests = &tests[tree.nodes().len()..];
        }
        sweeper
    }

    fn push(&mut self, tree: &Tree, tests: &[Test]) {
        let cuts = Cuts::new(tree);
        let first_piece = self.pieces.len();
        let mut tops = VecDeque::from([(tree.root(), None)]);
        while let Some((top, entrance)) = tops.pop_front() {
            let (first_step, base) = (self.steps.len(), self.values.len());
            let (mut pending, mut origin) = (vec![top], 0_u8);
            while let Some(child) = pending.pop() {
                match child {
                    Child::Leaf(leaf) => {
                        self.values.push(tree.leaves()[leaf as usize].value);
                        self.leaves.push(leaf);
                    }
                    Child::Node(node) if child != top && cuts.is_top[node as usize] => {
                        tops.push_back((child, Some(self.values.len() as u32)));
                        self.values.push(0.0);
                        self.leaves.push(0);
                    }
                    Child::Node(node) => {
                        let (test, node) = (tests[node as usize], &tree.nodes()[node as usize]);
                        let (passed, failed) = match test.passes_left {
                            true => (node.left, node.right),
                            false => (node.right, node.left),
                        };
                        let first = (self.values.len() - base) as u8;
                        let repeat = |byte| u32::from_ne_bytes([byte; 4]);
                        self.steps.push(Step {
                            plane: test.plane as u32,
                            mask: repeat(test.mask as u8),
                            limit: repeat(test.limit as u8),
                            shift: repeat(origin.wrapping_sub(first)),
                            skip: repeat(cuts.exits_of(failed) as u8),
                        });
                        origin = first;
                        pending.extend([passed, failed]);
                    }
                }
            }
            let steps = first_step..self.steps.len();
            self.pieces.push(Piece { steps, base: base as u32, origin, entrance });
        }
        self.trees.push(first_piece..self.pieces.len());
    }

    pub fn add(&self, planes: &[Lane<i8>], mut scores: ArrayViewMut2<'_, f64>) {
        let (rows, width) = scores.dim();
        let (mut exits, mut sums) = ([[0; BLOCK]; ADDED_TOGETHER], [0.0; BLOCK]);
        for (output, mut scores) in scores.columns_mut().into_iter().enumerate() {
            let mut sums = ArrayViewMut1::from(&mut sums[..rows]);
            sums.assign(&scores);
            let slice = sums.as_slice_mut().expect("it was made from a slice");
            let mut held = 0;
            for tree in self.trees.iter().skip(output).step_by(width) {
                let pieces = &self.pieces[tree.clone()];
                dispatch!(vector_level(), simd => self.route(simd, pieces, planes, &mut exits[held]));
                held = (held + 1) % ADDED_TOGETHER;
                if held == 0 {
                    add_leaves(&self.values, &exits, slice);
                }
            }
            for exits in &exits[..held] {
                add_leaves(&self.values, std::array::from_ref(exits), slice);
            }
            scores.assign(&sums);
        }
    }

    /// Writes each row's leaf in each tree.
    pub fn find_leaves(&self, planes: &[Lane<i8>], mut leaves: ArrayViewMut2<'_, u32>) {
        let mut exits = [0; BLOCK];
        for (tree, mut leaves) in self.trees.iter().zip(leaves.columns_mut()) {
            let pieces = &self.pieces[tree.clone()];
            dispatch!(vector_level(), simd => self.route(simd, pieces, planes, &mut exits));
            for (leaf, &exit) in leaves.iter_mut().zip(&exits) {
                *leaf = self.leaves[exit as usize];
            }
        }
    }

    /// Finds each row's exit from one tree.
    #[inline(always)]
    fn route<S: Simd>(
        &self,
        simd: S,
        pieces: &[Piece],
        planes: &[Lane<i8>],
        exits: &mut [u32; BLOCK],
    ) {
        for &Piece { ref steps, base, origin, entrance } in pieces {
            let own = sweep(simd, &self.steps[steps.clone()], planes);
            let own = own.iter().map(|own| base + u32::from(own.wrapping_add(origin)));
            let pairs = exits.iter_mut().zip(own);
            match entrance {
                None => pairs.for_each(|(exit, own)| *exit = own),
                Some(entrance) => {
                    pairs.for_each(|(exit, own)| {
                        *exit = if *exit == entrance { own } else { *exit }
                    });
                }
            }
        }
    }
}

#[inline(always)]
fn sweep<S: Simd>(simd: S, steps: &[Step], planes: &[Lane<i8>]) -> [u8; BLOCK] {
    const IN_REGISTERS: usize = 8;
    let lanes = S::i8s::LEN;
    let vectors = IN_REGISTERS.min(BLOCK / lanes);
    let (zero, mut exits) = (S::u8s::splat(simd, 0), [0; BLOCK]);
    for start in (0..BLOCK).step_by(vectors * lanes) {
        let mut held = [zero; IN_REGISTERS];
        for step in steps {
            let mask = S::u32s::splat(simd, step.mask).to_bytes().cast_signed();
            let limit = S::u32s::splat(simd, step.limit).to_bytes().cast_signed();
            let shift = S::u32s::splat(simd, step.shift).to_bytes();
            let skip = S::u32s::splat(simd, step.skip).to_bytes();
            let bytes = &planes[step.plane as usize].rows[start..start + vectors * lanes];
            for (index, exit) in held[..vectors].iter_mut().enumerate() {
                let bytes = S::i8s::from_slice(simd, &bytes[index * lanes..][..lanes]);
                let passes = (bytes & mask).simd_gt(limit);
                *exit = (*exit + shift).max(passes.select(skip, zero));
            }
        }
        for (index, exit) in held[..vectors].iter().enumerate() {
            exit.store_slice(&mut exits[start + index * lanes..][..lanes]);
        }
    }
    exits
}

fn add_leaves<const TREES: usize>(values: &[f64], exits: &[[u32; BLOCK]; TREES], sums: &mut [f64]) {
    for (row, sum) in (0..BLOCK).zip(sums) {
        *sum = exits.iter().fold(*sum, |sum, exits| sum + values[exits[row] as usize]);
    }
}

/// Where a tree is cut, so that each piece has at most [`MAX_EXITS`] and all but the first have
/// over half as many.
struct Cuts {
    is_top: Vec<bool>,
    /// Each node's exits within its piece.
    exits: Vec<usize>,
}

impl Cuts {
    fn new(tree: &Tree) -> Self {
        let nodes = tree.nodes();
        let children = |node: usize| {
            [nodes[node].left, nodes[node].right].into_iter().filter_map(|child| match child {
                Child::Node(index) => Some(index as usize),
                Child::Leaf(_) => None,
            })
        };
        let mut parents_first = Vec::from_iter(0..nodes.len().min(1));
        for visited in 0..nodes.len() {
            parents_first.extend(children(parents_first[visited]));
        }
        let mut cuts = Self { is_top: vec![false; nodes.len()], exits: vec![0; nodes.len()] };
        for &node in parents_first.iter().rev() {
            loop {
                cuts.exits[node] =
                    cuts.exits_of(nodes[node].left) + cuts.exits_of(nodes[node].right);
                let whole = children(node).filter(|&child| !cuts.is_top[child]);
                match whole.max_by_key(|&child| cuts.exits[child]) {
                    Some(largest) if cuts.exits[node] > MAX_EXITS => cuts.is_top[largest] = true,
                    _ => break,
                }
            }
        }
        cuts
    }

    /// The exits that a child takes up in its parent's piece.
    fn exits_of(&self, child: Child) -> usize {
        match child {
            Child::Node(node) if !self.is_top[node as usize] => self.exits[node as usize],
            _ => 1,
        }
    }
}
