//! Binning, integer histograms and split search: all of a tree learner but the tree.
//!
//! ```
//! use trainyard_hist::{BinParams, BinnedTable, Leaves, Subset, TreeParams};
//!
//! let table = ndarray::Array2::from_shape_fn((100, 2), |(row, column)| (row >> column) as f32);
//! let gradients: Vec<f32> = (0..100).map(|row| if row < 30 { -1.0 } else { 2.0 }).collect();
//! let binned = BinnedTable::fit(&table, None, &BinParams::default())?;
//! let mut leaves = Leaves::new(&binned, &TreeParams::default())?;
//! leaves.start(&gradients, None, Subset::default())?;
//! let split = leaves.best_split(0).expect("the gradients differ").clone();
//! let right = leaves.split(0, &split.rule)?;
//! assert_eq!((split.left.count, leaves.value(0)?, leaves.value(right)?), (30, 1.0, -2.0));
//! # Ok::<(), trainyard_hist::Error>(())
//! ```
//!
//! | Job | Type |
//! |---|---|
//! | borrow raw values | [`Table`] |
//! | bin one column, a table, or a table in chunks | [`BinMapper`], [`BinnedTable`], [`Survey`] |
//! | grow trees | [`Leaves`] |
//! | sum single columns | [`Column`], [`OrderedColumn`], [`Gradients`] |
//! | spread the rows over processes | [`Cluster`] |
//!
//! Every result is the same, bit for bit, for any number of threads or ranks, any vector width and
//! any layout of the table.

mod bands;
mod binning;
mod cluster;
mod column;
mod error;
mod gradients;
mod histogram;
mod leaves;
mod memory;
mod ordered;
#[doc(hidden)]
pub mod parallel;
mod partition;
mod pool;
mod random;
mod route;
mod search;
mod sides;
mod sum;
mod table;
mod value;
mod vector;

pub use bands::SparseLayout;
pub use binning::{BinMapper, BinParams, BinnedTable, Grid, Survey};
pub use cluster::{Alone, Cluster, Shard};
pub use column::{Column, Storage};
pub use error::Error;
pub use gradients::{GradientSource, Gradients};
pub use histogram::Histogram;
pub use leaves::{Leaves, NodeParams, NodeSeeds, Subset, TreeParams};
pub use ordered::OrderedColumn;
pub use random::Draws;
pub use search::{Monotone, Rule, Split, SplitParams, Test};
pub use sum::{Scale, Sum, Totals};
pub use table::{Columns, Compressed, Csc, Csr, Shape, Table};
pub use trainyard_base::vector::level as vector_level;
pub use value::Value;

/// Most rows in a table, over all ranks.
pub const MAX_ROWS: usize = i32::MAX as usize;
/// Most columns in a table.
pub const MAX_COLUMNS: usize = 1 << 26;
/// Most leaves in a tree.
pub const MAX_LEAVES: usize = 1 << 17;
