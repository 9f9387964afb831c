//! Boosted trees on tables with named, typed columns: Arrow record batches in memory, and CSV,
//! Parquet or LibSVM files.
//!
//! ```
//! use std::sync::Arc;
//!
//! use trainyard_boost::Params;
//! use trainyard_io::Input;
//! use trainyard_tabular::arrow_array::{ArrayRef, RecordBatch, StringArray};
//! use trainyard_tabular::{Predictor, Roles, fit};
//!
//! let column = |words: [&str; 2]| Arc::new(StringArray::from(words.repeat(50))) as ArrayRef;
//! let columns = [("sky", column(["clear", "grey"])), ("rain", column(["no", "yes"]))];
//! let days = RecordBatch::try_from_iter(columns)?;
//! let model = fit(days, &Roles::label("rain"), &Params::default())?.trained.model;
//!
//! let predictor = Predictor::new(model);
//! assert!(predictor.predict_row([("sky", "grey")])?[0] > 0.99);
//! let week = Input::from_bytes("week.csv", "Wind,Sky\n5,grey\n2,clear\n")?;
//! assert!(predictor.predict(week)?.values[[1, 0]] < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Fit`] adds validation, checkpoints, progress and other machines, and [`predict::to_csv`]
//! streams a table of any length. To drive `trainyard-boost` yourself, take the steps one by one:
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

#![forbid(unsafe_code)]

mod categories;
mod coded;
mod coder;
mod describe;
mod error;
pub mod evaluate;
mod examples;
mod extras;
mod features;
mod fit;
mod frame;
mod groups;
mod held_out;
mod labels;
mod lists;
mod model_file;
mod notes;
pub mod predict;
mod predictor;
mod roles;
mod settled;
mod shards;
mod sparse;
mod totals;
mod values;

pub use arrow_array;
pub use coded::{Coded, CodedView, Unlabelled};
pub use describe::{Description, describe};
pub use error::{Error, Result};
pub use examples::{Examples, Summary, View};
pub use fit::{Fit, Fitted, fit};
pub use frame::{Cells, Frame};
pub use held_out::HeldOut;
pub use model_file::load_model;
pub use notes::{Note, Notes};
pub use predictor::{Predictions, Predictor, Value};
pub use roles::{Plan, Roles};
pub use trainyard_io::table::{Options, Source};
