//! Tests under the real `mpirun`. Run them with `cargo xtask mpi`.

mod boosting;
mod failure;
mod launch;
mod world;
