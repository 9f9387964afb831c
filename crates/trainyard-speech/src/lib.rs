//! Whole jobs on speech: decoding and aligning a model's output, and feeding or shuffling a
//! corpus.
//!
//! ```
//! use ndarray::array;
//! use trainyard_speech::{Columns, Decoder, DecoderOptions};
//!
//! // The first frame is padding.
//! let logits = array![[0.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 9.0]];
//! let tokens = ["<pad>", "H", "I"].map(String::from).to_vec();
//! let decoder = Decoder::fit(tokens, Columns::of(logits.view()), DecoderOptions::default())?;
//! let utterance = decoder.utterance(logits.view(), None)?;
//! assert_eq!(utterance.transcribe(None)?, "HI");
//! assert_eq!(utterance.align("Hi!")?[0].frames, 1..3);
//! # Ok::<(), trainyard_speech::Error>(())
//! ```
//!
//! A [`Decoder`] takes scores in memory, and a [`ModelOutput`] a file of them. [`shuffle()`] joins
//! features with their targets and mixes all frames. A [`Corpus`] is a Kaldi data folder, ready for
//! the cache.

#![forbid(unsafe_code)]

mod align;
mod breakdowns;
mod corpus;
#[cfg(feature = "table")]
mod counts_file;
mod decoder;
mod decoding;
mod error;
mod lengths;
pub mod lm;
mod model_output;
mod scoring;
mod shuffle;
mod spellings;
mod texts;
mod timed;
mod utterance;
mod wildcard;

pub use align::{AlignOptions, Alignments};
pub use breakdowns::{keywords_from, system_names};
pub use corpus::{Corpus, CorpusOptions, Statistics, Targets};
#[cfg(feature = "table")]
pub use counts_file::write_counts;
pub use decoder::{Columns, Decoder, DecoderOptions};
pub use decoding::{Decoding, HotwordFile, NGrams, SearchOptions, Transcription, Transcriptions};
pub use decoding::{Trial, Tuner, Tuning};
pub use error::{Error, Result, UnspellableWord};
pub use model_output::{ModelOutput, ModelOutputOptions, Results};
pub use scoring::for_scoring;
pub use shuffle::{Precision, ShuffleOptions, ShuffleProgress, ShuffleReport, shuffle};
pub use spellings::SpellingsFile;
pub use timed::{Timed, TimedFormat};
pub use utterance::Utterance;
