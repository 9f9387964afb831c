//! Error counts and alignments that equal Kaldi's, sclite's and jiwer's.
//!
//! ```
//! use trainyard_score::Scorer;
//!
//! let references = ["the cat sat", "on the mat"];
//! let hypotheses = ["the cat sat down", "on a mat"];
//! let report = Scorer::default().score(&references, &hypotheses)?;
//! assert_eq!(report.tally().error_rate(), Some(2.0 / 6.0));
//! assert!(report.to_string().starts_with("%WER 33.33 [ 2 / 6, 1 ins, 0 del, 1 sub ]"));
//! # Ok::<(), trainyard_score::Error>(())
//! ```
//!
//! A [`Scorer`] takes text and gives a [`Report`]. It can [`Normalize`] the text first.
//! An [`Aligner`] takes tokens of any type.
//! Both follow a set of [`Rules`], and their [`Counts`] add up in a [`Tally`]. An
//! [`Evaluation`] adds names, [`Groups`], [`Keywords`], intervals and paired tests to reports; with
//! the feature `views` it writes itself as text, JSON or HTML.

#![forbid(unsafe_code)]

mod align;
mod corpus;
mod counts;
mod error;
mod evaluation;
pub mod jiwer;
mod labels;
mod options;
mod order;
mod rules;
mod stop;
mod tally;
mod text;
#[cfg(feature = "views")]
mod views;

pub use align::{Aligner, Alignment, Pair};
pub use corpus::{
    Bootstrap, Comparison, Confusion, Interval, OwnedReport, Report, Transcript, Utterance,
};
pub use counts::{Counts, Op};
pub use error::{Error, Side};
pub use evaluation::{Evaluation, Groups, KeywordCounts, Keywords, System, short_names};
pub use labels::{Classes, References};
pub use options::{Missing, Normalize, Options, Surplus, Syntax, Unit};
pub use rules::{Costs, Rules};
pub use stop::Stop;
pub use tally::{Metric, Tally};
pub use text::{Method, Scorer, TextAlignment, is_unspaced};
#[cfg(feature = "views")]
pub use views::{Alignments, Causes, Hint, Interface, View};
