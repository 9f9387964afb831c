//! N-dimensional sequence buffers, scans, ragged batches and frame transforms.
//!
//! ```
//! use ndarray::array;
//! use trainyard_seq::{Layout, Normalize, Ragged, Splice, UtteranceCmvn};
//!
//! let (long, short) = (array![[1.0], [3.0]], array![[9.0]]);
//! let batch = Ragged::from_sequences([&long, &short])?
//!     .transform(&UtteranceCmvn(Normalize::Mean))?
//!     .transform(&Splice { left: 1, right: 1 })?;
//! assert_eq!(batch.get(0).unwrap(), array![[-1.0, -1.0, 1.0], [-1.0, 1.0, 1.0]]);
//! assert_eq!(batch.to_padded(Layout::BatchMajor, 0.0)?.dim(), (2, 2, 3));
//! # Ok::<(), trainyard_seq::Error>(())
//! ```
//!
//! A *frame* is the values at one point of a sequence. A sequence with one axis is an `ndarray`
//! matrix with a frame in each row, in any memory order.
//!
//! | Job | Start at |
//! |---|---|
//! | frames on a grid of any number of axes | [`SeqBuffer`] |
//! | walking a grid in any direction, recurrences | [`Scan`], [`SeqBuffer::recur`] |
//! | sequences of different lengths, padding, packing | [`Ragged`] |
//! | splicing, deltas, subsampling | [`Transform`] |
//! | mean and variance normalisation | [`UtteranceCmvn`], [`CmvnStats`], [`SlidingCmvn`] |
//! | time and frequency masks | [`SpecAugment`] |
//! | overlapping chunks | [`Chunking`] |

#![forbid(unsafe_code)]

mod batch;
mod error;
mod grid;
mod masks;
mod size;
mod transform;
mod vector;

pub use batch::{Chunking, Layout, Packed, Ragged, pad};
pub use error::{Error, Result};
pub use grid::{Cursor, Direction, Point, Predecessors, Scan, SeqBuffer, Wavefront};
pub use masks::{Masks, SpecAugment};
pub use size::PARALLEL_VALUES;
pub use transform::{
    BLOCK_FRAMES, Cmvn, CmvnStats, CompactCmvn, Deltas, Normalize, SlidingCmvn, Splice, Subsample,
    Transform, UtteranceCmvn,
};
