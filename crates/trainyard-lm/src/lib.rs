//! N-gram language models: ARPA files, fast look-up and Kneser-Ney estimation.
//!
//! ```
//! use trainyard_lm::Model;
//!
//! let arpa = "\\data\\\nngram 1=3\nngram 2=1\n\
//!             \\1-grams:\n-99 <s> -0.5\n-1 </s>\n-2 hello -0.25\n\
//!             \\2-grams:\n-0.125 <s> hello\n\\end\\\n";
//! let (model, _notes) = Model::read_arpa(arpa.as_bytes())?;
//! let (log10, state) = model.score(model.start(), model.id_or_unknown("hello"));
//! assert_eq!((log10, model.score_end(state)), (-0.125, -1.25));
//! # Ok::<(), trainyard_lm::Error>(())
//! ```
//!
//! This crate opens no file. `trainyard_speech::lm` does, and also takes gzip and snapshots.

mod arpa;
mod builder;
mod error;
mod estimate;
mod huge_pages;
mod image;
pub mod limits;
mod link;
mod model;
mod note;
mod sentence;
mod table;
mod words;

pub use error::{Error, Result};
pub use estimate::{EstimateOptions, Estimator};
pub use model::{Model, State};
pub use note::Note;
pub use sentence::{Bounds, Perplexity};
pub use words::WordId;
