//! The pages whose Rust snippets run as doc tests.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/seq.md")]
mod seq {}

#[doc = include_str!("../../../docs/cache.md")]
mod cache {}

#[doc = include_str!("../../../docs/feeding.md")]
mod feeding {}

#[doc = include_str!("../../../docs/scoring.md")]
mod scoring {}

#[doc = include_str!("../../../docs/normalizing.md")]
mod normalizing {}

#[doc = include_str!("../../../docs/models.md")]
mod models {}

#[doc = include_str!("../../../docs/evaluating.md")]
mod evaluating {}

#[doc = include_str!("../../../docs/tables.md")]
mod tables {}

#[doc = include_str!("../../../docs/formats.md")]
mod formats {}

#[doc = include_str!("../../../docs/decoding.md")]
mod decoding {}

#[doc = include_str!("../../../docs/aligning.md")]
mod aligning {}

#[doc = include_str!("../../../docs/hist.md")]
mod hist {}

#[doc = include_str!("../../../docs/automatic.md")]
mod automatic {}

#[doc = include_str!("../../../docs/boost.md")]
mod boost {}

#[cfg(feature = "mpi")]
#[doc = include_str!("../../../docs/mpi.md")]
mod mpi {}

#[doc = include_str!("../../../docs/language-models.md")]
mod language_models {}
