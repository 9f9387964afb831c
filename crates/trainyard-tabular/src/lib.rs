//! Boosted trees straight from table files: which column is what, which objective fits the labels,
//! and how a new table lines up with a model.
//!
//! ```
//! use trainyard_boost::{Params, Training};
//! use trainyard_io::{Input, table::Options};
//! use trainyard_tabular::{Examples, Frame, Roles, predict};
//!
//! let file = format!("sky,wind,rain\n{}", "clear,3,no\ngrey,3,yes\n".repeat(50));
//! let roles = Roles { label: Some("rain".into()), ..Roles::default() };
//! let frame = Frame::read(Input::from_bytes("days.csv", file)?, &Options::default(), &roles)?;
//! let examples = Examples::new(frame, None)?;
//! let params = Params { objective: examples.objective, ..Params::default() };
//! let training = Training::new(&params).schema(examples.schema.clone());
//! let model = training.fit(examples.view().dataset()?)?.model;
//!
//! let today = Input::from_bytes("today.csv", "Wind,Sky\n5,grey\n")?;
//! let mut chunks = predict::raw_scores(&model, today, &Options::default(), &[])?;
//! assert!(chunks.next().unwrap()?.raw[[0, 0]] > 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Training has three steps: [`Frame::read`] reads, [`Examples::new`] numbers the classes and
//! categories, and `trainyard-boost` fits.

#![forbid(unsafe_code)]

mod describe;
mod error;
mod examples;
mod features;
mod frame;
mod labels;
mod model_file;
pub mod predict;
mod roles;
mod shards;
mod totals;
mod values;

pub use describe::{Description, describe};
pub use error::{Error, Result};
pub use examples::{Examples, View};
pub use features::Unseen;
pub use frame::{Cells, Frame};
pub use labels::Task;
pub use model_file::load_model;
pub use roles::{Plan, Roles};
