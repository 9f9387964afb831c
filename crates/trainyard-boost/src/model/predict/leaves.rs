//! The leaf that each row reaches in each tree.

use std::ops::RangeBounds;

use ndarray::{Array2, ArrayViewMut2};
use trainyard_hist::{Table, Value};

use super::{BLOCK, Engine, WALKED_ROWS, check_shape, share_rows};
use crate::memory;
use crate::model::{Error, Model};

const WHAT: &str = "leaf indices";

impl Model {
    /// Each row's index into [`Tree::leaves`](crate::model::Tree::leaves), as rows by the trees of
    /// `rounds` (`..` for all). These are the numbers of LightGBM's `pred_leaf`.
    pub fn leaf_indices<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize> + Clone,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<u32>, Error> {
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        let (rows, trees) = (table.shape().rows, self.trees_of(rounds.clone())?.len());
        let zeros = memory::zeros(WHAT, rows, trees)?;
        let mut leaves = Array2::from_shape_vec((rows, trees), zeros).expect("the sizes agree");
        self.leaf_indices_into(rounds, table, leaves.view_mut())?;
        Ok(leaves)
    }

    /// Writes [`Model::leaf_indices`] over `leaves`, which may have any memory order.
    pub fn leaf_indices_into<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        table: impl Into<Table<'a, T>>,
        leaves: ArrayViewMut2<'_, u32>,
    ) -> Result<(), Error> {
        let (table, trees) = (table.into(), self.trees_of(rounds)?);
        self.schema.check_width(table.shape().columns)?;
        check_shape(WHAT, leaves.shape(), &[table.shape().rows, trees.len()])?;
        match self.choose_engine(trees.clone(), &table) {
            Engine::Walker { cycles } => {
                share_rows(leaves, WALKED_ROWS, cycles, |(), first, mut leaves| {
                    for (row, leaves) in (first..).zip(leaves.rows_mut()) {
                        let value_of = |column| table.value(row, column);
                        self.engines.walker.find_leaves(trees.clone(), value_of, leaves);
                    }
                });
            }
            Engine::Blocks { cycles } => {
                let blocks = self.blocks_of(trees);
                share_rows(leaves, BLOCK, cycles, |scratch, first, leaves| {
                    blocks.find_leaves(&table, first, leaves, scratch);
                });
            }
        }
        Ok(())
    }
}
