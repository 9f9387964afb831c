//! Small, fast crates for the work around model training, under one name.
//!
//! ```
//! use ndarray::array;
//! use trainyard::seq::{Splice, Transform};
//!
//! let frames = array![[1.0], [2.0], [3.0]];
//! let with_context = Splice { left: 1, right: 1 }.apply(frames.view())?;
//! assert_eq!(with_context.row(0), array![1.0, 1.0, 2.0]);
//! # Ok::<(), trainyard::seq::Error>(())
//! ```
//!
//! Each module is a crate of its own, `trainyard-NAME`, behind the feature `NAME`. All but `mpi`
//! and `tabular` are on by default. For one job, take that crate, or switch the default features
//! off.
//!
//! | Module | Job |
//! |---|---|
//! | `seq` | sequence buffers, scans, ragged batches and frame transforms |
//! | `cache` | segments in, shuffled minibatches out |
//! | `ctc` | decoding, loss and forced alignment |
//! | `lm` | n-gram language models |
//! | `score` | word and character errors; `score-views` adds text, JSON and HTML |
//! | `hist` | bins, histograms and split search |
//! | `boost` | gradient-boosted trees |
//! | `io` | file formats and snapshots |
//! | `mpi` | many machines; needs an MPI library |
//! | `speech` | decoding, alignment, feeding and shuffling straight from files |
//! | `tabular` | boosted trees straight from table files |
//!
//! Tables bring Arrow, which is slow to build, so you ask for them:
//!
//! | Feature | Adds |
//! |---|---|
//! | `table` | `io::table`, which reads CSV, TSV and LibSVM |
//! | `tabular` | that, and the module `tabular` |
//! | `parquet` | `io::table`, and Parquet files both there and in `tabular`; needs a C compiler |

#![forbid(unsafe_code)]

#[cfg(feature = "boost")]
pub use trainyard_boost as boost;
#[cfg(feature = "cache")]
pub use trainyard_cache as cache;
#[cfg(feature = "ctc")]
pub use trainyard_ctc as ctc;
#[cfg(feature = "hist")]
pub use trainyard_hist as hist;
#[cfg(feature = "io")]
pub use trainyard_io as io;
#[cfg(feature = "lm")]
pub use trainyard_lm as lm;
#[cfg(feature = "mpi")]
pub use trainyard_mpi as mpi;
#[cfg(feature = "score")]
pub use trainyard_score as score;
#[cfg(feature = "seq")]
pub use trainyard_seq as seq;
#[cfg(feature = "speech")]
pub use trainyard_speech as speech;
#[cfg(feature = "tabular")]
pub use trainyard_tabular as tabular;

// Only doc tests read the pages, so the package builds without them.
#[cfg(doctest)]
mod manual;
