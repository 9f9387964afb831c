//! Error counts and alignments of transcripts.
//!
//! ```
//! use trainyard_ctc::score::{Aligner, Tally};
//!
//! let mut aligner = Aligner::default();
//! let mut tally = Tally::default();
//! tally.record(aligner.align(&[1, 2, 3], &[1, 3])?.counts());
//! assert_eq!(tally.counts().deletions, 1);
//! # Ok::<(), trainyard_ctc::score::Error>(())
//! ```

mod align;
mod counts;
mod error;
mod labels;
mod rules;
mod tally;

pub use align::{Aligner, Alignment, Pair};
pub use counts::{Counts, Op};
pub use error::{Error, Side};
pub use labels::{Classes, References};
pub use rules::{Costs, Rules};
pub use tally::{Metric, Tally};
