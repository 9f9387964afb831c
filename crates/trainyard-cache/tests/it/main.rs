//! The crate as its users see it.

mod common;
mod full_shuffle;
mod vectors;
