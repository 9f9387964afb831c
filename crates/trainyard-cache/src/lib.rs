//! A frame cache: segments in, shuffled minibatches out.
//!
//! ```
//! use ndarray::{Array1, Array2};
//! use trainyard_cache::{IntoBatches, Params, Segment};
//!
//! let utterances = [300, 45, 700].map(|frames| {
//!     Segment::new(Array2::<f32>::zeros((frames, 13))).with_targets(Array1::<u32>::zeros(frames))
//! });
//! let params = Params { batch_size: 100, seed: 7, ..Params::default() };
//! for batch in utterances.iter().batches(&params, 0)? {
//!     assert!(matches!(batch?.features.dim(), (100 | 45, 13)));
//! }
//! # Ok::<(), trainyard_cache::Error>(())
//! ```
//!
//! | Type | Serves |
//! |---|---|
//! | [`Batches`] | an epoch of frames from a [`Source`], with sharding, resuming and prefetching |
//! | [`SequenceBatches`] | the same for whole sequences, bucketed by length |
//! | [`Sampler`] | the indices of those batches, from lengths alone |
//! | [`Cache`] | frames that the caller pushes in |
//! | [`FullShuffle`] | a uniform shuffle of more frames than fit in memory |

mod account;
mod augment;
mod batch;
mod batches;
mod cache;
mod digest;
mod error;
mod fill;
mod full_shuffle;
mod memory;
mod mixing;
mod params;
mod prefetch;
mod random;
mod reader;
mod segment;
mod sequences;
mod source;
mod state;
mod worker;

pub use account::Account;
pub use augment::{Augmented, SegmentSeeds};
pub use batch::{Batch, Origin};
pub use batches::{BatchOf, Batches, IntoBatches};
pub use cache::{Cache, Phase};
pub use error::{Error, SegmentName, SourceError};
pub use full_shuffle::{FullShuffle, FullShuffleParams, Shuffled};
pub use mixing::Mixing;
pub use params::{Capacity, Context, Params, SequenceParams, Shard};
pub use prefetch::Prefetch;
pub use segment::{Element, Layout, Segment, TargetDim};
pub use sequences::{Padded, Sampler, SequenceBatch, SequenceBatchOf, SequenceBatches};
pub use source::{Indexed, IntoSegment, SegmentOf, Source, Stream};
pub use state::State;
pub use worker::Worker;
