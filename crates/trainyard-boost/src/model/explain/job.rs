//! Runs the walks over a table's rows and a model's outputs.

use std::ops::Range;

use fearless_simd::dispatch;
use ndarray::{ArrayViewMut1, ArrayViewMut2, ArrayViewMut4, Axis};
use trainyard_hist::{Table, Value, vector_level};

use super::group::{GROUP, GroupWalk, Pairs, Rows};
use super::pairs::Matrices;
use super::plan::Plan;
use super::row::RowWalk;
use crate::model::Model;
use crate::model::predict::blocks::{self, BLOCK, Coded};
use crate::model::predict::share_rows;

/// Up to this many rows, one at a time beats a group that is mostly empty.
const FEW_ROWS: usize = 4;
/// Rough processor cycles for one row at one node.
const CYCLES_ALONE: usize = 20;
const CYCLES_IN_GROUP: usize = 3;
/// So that threads finish at about the same time.
const TASKS_PER_THREAD: usize = 4;

/// What the memory for the results holds at the start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    /// Fresh zeros. Where a wide model tests no feature, their pages need never be touched.
    Zeros,
    Anything,
}

/// Whole rounds of a model, checked to have row counts.
pub(super) struct Job<'m> {
    pub model: &'m Model,
    pub plan: &'m Plan,
    pub trees: Range<usize>,
}

#[derive(Default)]
pub(super) struct RowScratch {
    walk: RowWalk,
    sums: Vec<f64>,
}

#[derive(Default)]
struct GroupScratch {
    walk: GroupWalk,
    /// For each tested feature.
    sums: Vec<Rows>,
}

impl Job<'_> {
    fn trees_of(&self, output: usize) -> impl Iterator<Item = usize> + use<> {
        self.trees.clone().skip(output).step_by(self.model.output.width())
    }

    pub fn expected(&self, output: usize) -> f64 {
        self.trees_of(output).fold(0.0, |sum, tree| sum + self.plan.route(tree).expected)
    }

    fn cycles(&self, rows: usize, per_node: usize) -> usize {
        let nodes = self.model.engines.walker.node_count(self.trees.clone());
        rows.saturating_mul(nodes * per_node + self.model.schema.feature_count)
    }

    /// Writes an output's part of one row of results, which holds zeros.
    fn write(
        &self,
        output: usize,
        sums: impl Iterator<Item = f64>,
        expected: f64,
        row: &mut ArrayViewMut1<'_, f64>,
    ) {
        let features = self.model.schema.feature_count;
        let start = output * (features + 1);
        for (feature, sum) in self.plan.features.iter().zip(sums) {
            row[start + feature] = sum;
        }
        row[start + features] = expected;
    }

    /// The `values` must hold zeros.
    pub fn explain_row(
        &self,
        value_of: impl Fn(usize) -> f64,
        mut values: ArrayViewMut1<'_, f64>,
        RowScratch { walk, sums }: &mut RowScratch,
    ) {
        for output in 0..self.model.output.width() {
            sums.clear();
            sums.resize(self.plan.features.len(), 0.0);
            for tree in self.trees_of(output) {
                let route = self.plan.route(tree);
                for points in &self.plan.passes[route.passes.clone()] {
                    let goes_left = self.model.engines.walker.tests_of(tree, &value_of);
                    dispatch!(vector_level(), simd => walk.add(simd, route, points, goes_left, sums));
                }
            }
            self.write(output, sums.iter().copied(), self.expected(output), &mut values);
        }
    }

    pub fn explain<T: Value>(
        &self,
        table: Table<'_, T>,
        values: ArrayViewMut2<'_, f64>,
        memory: Memory,
    ) {
        let rows = values.nrows();
        if rows <= FEW_ROWS {
            return share_rows(
                values,
                1,
                self.cycles(rows, CYCLES_ALONE),
                |scratch, row, mut values| {
                    if memory == Memory::Anything {
                        values.fill(0.0);
                    }
                    self.explain_row(|column| table.value(row, column), values.row_mut(0), scratch);
                },
            );
        }
        let blocks = self.model.blocks_of(0..self.model.trees.len());
        let cycles = self.cycles(rows, CYCLES_IN_GROUP);
        share_rows(values, task_rows(rows), cycles, |scratch, first, mut values| {
            let (block, group): &mut (blocks::Scratch<T>, GroupScratch) = scratch;
            let coded = blocks.code(&table, first..first + values.nrows(), block);
            for (index, mut values) in values.axis_chunks_iter_mut(Axis(0), GROUP).enumerate() {
                for output in 0..self.model.output.width() {
                    self.walk_group(output, (coded, index * GROUP), group, &mut ());
                    let expected = self.expected(output);
                    for (row, mut values) in values.rows_mut().into_iter().enumerate() {
                        // Here, a wide row is still in the cache when its values are written.
                        if output == 0 && memory == Memory::Anything {
                            values.fill(0.0);
                        }
                        let sums = group.sums.iter().map(|sums| sums.0[row]);
                        self.write(output, sums, expected, &mut values);
                    }
                }
            }
        });
    }

    pub fn explain_pairs<T: Value>(
        &self,
        table: Table<'_, T>,
        values: ArrayViewMut4<'_, f64>,
        memory: Memory,
    ) {
        let rows = values.len_of(Axis(0));
        let blocks = self.model.blocks_of(0..self.model.trees.len());
        let cycles = self.cycles(rows, CYCLES_ALONE);
        share_rows(values, task_rows(rows), cycles, |scratch, first, mut values| {
            let (block, group, buffer): &mut (blocks::Scratch<T>, GroupScratch, _) = scratch;
            let coded = blocks.code(&table, first..first + values.len_of(Axis(0)), block);
            for (index, mut values) in values.axis_chunks_iter_mut(Axis(0), GROUP).enumerate() {
                if memory == Memory::Anything {
                    values.fill(0.0);
                }
                for (output, matrices) in values.axis_iter_mut(Axis(1)).enumerate() {
                    let mut matrices = Matrices::new(matrices, &self.plan.features, buffer);
                    self.walk_group(output, (coded, index * GROUP), group, &mut matrices);
                    matrices.finish(&group.sums);
                }
            }
        });
    }

    /// Leaves one output's SHAP values in the scratch space.
    fn walk_group(
        &self,
        output: usize,
        rows: (Coded<'_>, usize),
        GroupScratch { walk, sums }: &mut GroupScratch,
        pairs: &mut impl Pairs,
    ) {
        sums.clear();
        sums.resize(self.plan.features.len(), Rows::default());
        for route in self.trees_of(output).map(|tree| self.plan.route(tree)) {
            for points in &self.plan.passes[route.passes.clone()] {
                dispatch!(vector_level(), simd => walk.add(simd, (route, points), rows, sums, pairs));
            }
        }
    }
}

fn task_rows(rows: usize) -> usize {
    if rows <= GROUP {
        return GROUP;
    }
    let tasks = TASKS_PER_THREAD * rayon::current_num_threads();
    rows.div_ceil(tasks).next_multiple_of(GROUP).min(BLOCK)
}
