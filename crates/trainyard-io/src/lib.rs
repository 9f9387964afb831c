//! Kaldi archives, numpy files, tables, transcripts and snapshots.
//!
//! ```
//! use trainyard_io::kaldi::{Encoding, Reader, Writer};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("feats.ark.gz");
//! let mut writer = Writer::create(&path, Encoding::Binary)?;
//! writer.write_matrix("utt1", ndarray::array![[1.0f32, 2.0], [3.0, 4.0]].view())?;
//! writer.commit()?; // The file appears here, whole.
//!
//! let (key, frames) = Reader::open(&path)?.matrices::<f32>().next().unwrap()?;
//! assert_eq!((key.as_str(), frames[[1, 0]]), ("utt1", 3.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every reader takes a path, `-` for standard input, or an [`Input`], and unpacks gzip. Every
//! writer goes through an [`Output`], so a failure leaves the old file whole. Sizes are bounded by
//! the constants in [`limits`].

#![forbid(unsafe_code)]

pub mod ctm;
mod element;
mod error;
mod input;
pub mod kaldi;
mod labels;
pub mod limits;
mod lines;
pub mod npy;
mod output;
pub mod sequences;
pub mod snapshot;
#[cfg(feature = "table")]
pub mod table;
pub mod transcript;
pub mod vocabulary;

pub use element::{Element, Float};
pub use error::{Error, Place, Position, Result};
pub use input::{Input, IntoInput};
pub use labels::Labels;
pub use lines::Lines;
pub use output::{Output, OutputGroup, check_not_replacing, write_file};
