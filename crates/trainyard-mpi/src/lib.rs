//! Many machines through MPI, with the same bits as one.
//!
//! ```
//! use trainyard_boost::{Dataset, Params, Training};
//! use trainyard_mpi::World;
//!
//! fn train(world: &World) -> Result<(), trainyard_boost::Error> {
//!     let first = 100 * world.rank();
//!     let labels: Vec<f64> = (first..first + 100).map(|row| row as f64).collect();
//!     let table = ndarray::Array2::from_shape_fn((100, 1), |(row, _)| labels[row].sqrt());
//!     let params = Params::default();
//!     let trained = Training::new(&params).cluster(world).fit(Dataset::new(&table, &labels))?;
//!     assert_eq!(trained.model.rounds(), 100);
//!     Ok(())
//! }
//! train(&World::alone())?; // Under mpirun: `trainyard_mpi::run(train)`.
//! # Ok::<(), trainyard_boost::Error>(())
//! ```
//!
//! The feature `mpi` adds `run`, and needs an MPI library. Without it there is only
//! [`World::alone`], so that one program can be built for both.

#![forbid(unsafe_code)]

mod error;
#[cfg(feature = "mpi")]
mod job;
#[cfg(feature = "mpi")]
mod link;
mod world;

pub use error::Error;
#[cfg(feature = "mpi")]
pub use job::run;
pub use trainyard_hist::Cluster;
pub use world::{Traffic, World};
