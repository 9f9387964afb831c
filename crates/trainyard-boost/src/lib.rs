//! Gradient-boosted trees that are the same to the bit on any number of threads or machines, and
//! that read and write LightGBM's models.
//!
//! ```
//! use trainyard_boost::{Dataset, Objective, Params};
//!
//! let table = ndarray::Array2::from_shape_fn((400, 2), |(row, column)| (row >> (4 * column) & 15) as f32);
//! let labels: Vec<f64> = table.rows().into_iter().map(|x| f64::from(x[0] > x[1])).collect();
//! let params = Params { objective: Objective::Binary, ..Params::default() };
//! let model = params.fit(Dataset::new(&table, &labels))?;
//! let probabilities = model.predict(&ndarray::array![[12.0, 2.0], [2.0, 12.0]])?;
//! assert!(probabilities[[0, 0]] > 0.99 && probabilities[[1, 0]] < 0.01);
//! # Ok::<(), trainyard_boost::Error>(())
//! ```
//!
//! With [`Params::automatic`] in place of the defaults, training chooses its own parameters.
//! [`Training`] adds validation, progress, checkpoints, column names, objectives of your own and
//! other machines, and [`Stepper`] leaves the loop over rounds to you. [`Model`] predicts, and is saved through serde or as LightGBM's text.

// Unit tests share helpers with the tests of the public interface, which name the crate.
#[cfg(test)]
extern crate self as trainyard_boost;

mod dataset;
mod error;
mod exact;
mod folds;
mod loss;
mod measuring;
mod memory;
mod metric;
pub mod model;
mod params;
mod ranking;
mod training;

pub use dataset::{Dataset, Features};
pub use error::Error;
pub use folds::{Folds, Part, Scheme};
pub use loss::{ClassWeights, CustomObjective, Failure, LossParams, Objective};
pub use metric::Metric;
pub use model::Model;
pub use params::{
    Boosting, DartParams, Effort, Form, Group, Names, Parameter, Params, SamplingParams, Seeds,
    Strategy,
};
pub use ranking::query_sizes;
pub use training::{
    Beginning, Checkpoint, Choice, CrossValidated, Ending, Estimate, Evaluation, Ingredient,
    Progress, RowSet, Status, Stepper, Trained, Training,
};
pub use trainyard_hist::{
    BinParams, BinnedTable, Monotone, NodeParams, Shape, SplitParams, Table, TreeParams,
};

/// Rows in one task of a loop over rows. Fewer stay on the calling thread.
const CHUNK: usize = 1 << 14;
